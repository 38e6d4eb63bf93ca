"""What format version 1 stored, in real files."""

import errno
import json
from datetime import datetime
from functools import reduce
from operator import getitem
from unittest.mock import patch

import pytest
from homeassistant.config_entries import ConfigEntryState

from ..home import DOMAIN, FIXTURES

RELEASED = json.loads((FIXTURES / "v1.json").read_text())


@pytest.fixture
def hass_storage():
    """Leave Store as it is, in place of the plugin's mock."""


@pytest.fixture
def start(home, tmp_path):
    """Return a function that starts a released counter, and returns its old file."""

    async def start(name="state", alter=str, **edits):
        released = RELEASED[name]
        file = tmp_path / ".storage" / released["store"]["key"]
        file.parent.mkdir(exist_ok=True)
        file.write_text(alter(json.dumps(released["store"])))
        home.begin_at(datetime.fromisoformat(released["saved_at"]))
        entry = released["entry"]
        await home.add(entry_id=entry["entry_id"], **entry["options"] | edits)
        assert entry["version"] == home.entry.version
        return file

    return start


def altered(path, value):
    def alter(text):
        stored = json.loads(text)
        *parents, last = (int(p) if p.isdigit() else p for p in path.split("/"))
        reduce(getitem, parents, stored)[last] = value
        return json.dumps(stored)

    return alter


@pytest.mark.parametrize("name", RELEASED)
async def test_it_opens_whole_and_stays_so(home, start, name):
    file = await start(name)
    for _ in range(2):
        assert home.status.state == RELEASED[name]["state"]
        attributes = RELEASED[name]["attributes"]
        assert {name: home.status.attributes[name] for name in attributes} == attributes
        assert (home.events, home.issues.keys() - {"source_missing"}) == ([], set())
        assert not file.exists()
        await home.kill()


async def test_the_total_includes_counts_that_have_expired(home, start):
    await start(alter=altered("data/counter/cycles/0/total", 40))
    await home.kill()
    await home.wait(3600)
    assert [e["total"] for e in home.events if e["type"] == "windowexpired"] == [40]


async def test_counts_of_other_options_are_not_taken_over(home, start):
    await start(to=["off"])
    assert (home.count, home.status.attributes["count_limit"]) == (0, 9)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        *(
            lambda _, text=text: text
            for text in ("", "[]", "null", "{}", "7", '{"version": 1}')
        ),
        altered("version", "1"),
        altered("version", 0),
        altered("data", None),
        altered("data", []),
        altered("data/now", "soon"),
        altered("data/counter/window/live", 0),
        altered("data/counter/recent", 3),
        altered("data/counter/resting/phase", "counting"),
        altered("data/counter/cycles/0", {}),
        altered("data/counter/cycles/0/ends", 10**13),
        altered("data/counter/cycles/0/live", []),
        altered("data/counter/cycles/0/live", [["a"]]),
        altered("data/counter/cycles/0/live", [["a", "b"]]),
        altered("data/counter/cycles/0/live", [["a", 10**9]]),
    ],
)
async def test_a_damaged_file_is_kept_and_reported(home, start, damage):
    home.hass.states.async_set("binary_sensor.a", "off")
    file = await start(alter=damage)
    assert home.count == 0
    assert list(home.issues) in (["store_damaged"], ["storage_corruption"])
    await home.act("count")
    await home.restart()
    assert (home.count, len(home.issues)) == (1, 1)
    kept = [path.read_text() for path in file.parent.glob("*.corrupt.*")]
    assert kept == [damage(json.dumps(RELEASED["state"]["store"]))]

    await home.hass.config_entries.async_remove(home.entry.entry_id)
    assert not list(file.parent.glob(f"{DOMAIN}*"))


@pytest.mark.parametrize("field", ["version", "minor_version"])
async def test_a_newer_file_is_never_overwritten(home, start, field):
    file = await start("action", altered(field, 2))
    newer = file.read_text()
    await home.count_keys(*"abc")
    await home.restart(5)
    assert (len(home.triggers), list(home.issues)) == (1, ["store_newer"])
    assert file.read_text() == newer


async def test_a_read_error_that_passes_loses_nothing(home, start):
    with patch("homeassistant.util.json.open", side_effect=OSError(errno.EIO, "I/O")):
        await start()
    assert home.entry.state is ConfigEntryState.SETUP_RETRY
    await home.hass.config_entries.async_reload(home.entry.entry_id)
    assert home.count == 4


async def test_the_old_file_stays_until_the_new_one_is_written(home, start):
    with patch("os.fsync", side_effect=OSError(errno.ENOSPC, "full")):
        file = await start()
        await home.act("count")
        assert (home.count, file.exists()) == (5, True)
    await home.wait(12)
    await home.kill()
    assert (home.count, file.exists()) == (5, False)
