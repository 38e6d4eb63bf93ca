"""Real files: damaged, newer, and on a disk that takes no more."""

import errno
import json
from functools import reduce
from operator import getitem
from unittest.mock import patch

import pytest

from ..home import DOMAIN


@pytest.fixture
def hass_storage():
    """Leave Store as it is, in place of the plugin's mock."""


@pytest.fixture
def hass_config_dir(tmp_path):
    return str(tmp_path)


@pytest.fixture
async def file(home, tmp_path):
    """Return the file of a counter that has one count and is not running."""
    entry = await home.add()
    await home.count_keys("a")
    await home.hass.config_entries.async_unload(entry.entry_id)
    return tmp_path / ".storage" / f"{DOMAIN}.{entry.entry_id}"


async def start(home):
    assert await home.hass.config_entries.async_setup(home.entry.entry_id)
    await home.settle()


def altered(path, value):
    def alter(text):
        stored = json.loads(text)
        *parents, last = (int(p) if p.isdigit() else p for p in path.split("/"))
        reduce(getitem, parents, stored)[last] = value
        return json.dumps(stored)

    return alter


async def test_a_sound_file_opens_and_is_private(home, file):
    await start(home)
    assert (home.count, home.issues) == (1, {})
    assert file.stat().st_mode & 0o077 == 0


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
async def test_a_damaged_file_is_kept_and_reported(home, file, damage):
    bad = damage(file.read_text())
    file.write_text(bad)
    await start(home)

    assert home.count == 0
    assert list(home.issues) in (["store_damaged"], ["storage_corruption"])
    await home.act("count")
    await home.restart()
    assert (home.count, len(home.issues)) == (1, 1)
    assert [kept.read_text() for kept in file.parent.glob("*.corrupt.*")] == [bad]


async def test_a_damaged_file_that_cannot_be_moved_is_not_overwritten(home, file):
    file.write_text("[]")
    with patch("pathlib.Path.rename", side_effect=OSError(errno.EROFS, "read-only")):
        await start(home)
    await home.act("count")
    assert (home.count, file.read_text()) == (1, "[]")
    assert home.issues["store_damaged"]["path"] == str(file)


@pytest.mark.parametrize("field", ["version", "minor_version"])
async def test_a_newer_file_is_never_overwritten(home, file, field):
    newer = altered(field, 2)(file.read_text())
    file.write_text(newer)
    await start(home)
    await home.count_keys(*"abc")
    await home.restart(5)
    assert (len(home.triggers), list(home.issues)) == (1, ["store_newer"])
    assert file.read_text() == newer


@pytest.mark.parametrize("error", [errno.ENOSPC, errno.EROFS])
async def test_a_disk_that_fails_does_not_stop_the_counting(home, file, error):
    await start(home)
    before = file.read_text()
    with patch("atomicwrites._proper_fsync", side_effect=OSError(error, "no")):
        for _ in range(4):
            await home.act("count")
            await home.wait(1)
    assert (len(home.triggers), home.count, file.read_text()) == (1, 2, before)
    await home.restart()
    assert home.count == 2


async def test_deleting_the_counter_deletes_all_that_it_stored(home, file):
    file.write_text("[]")
    await start(home)
    await home.count_keys("a", "b")
    await home.hass.config_entries.async_remove(home.entry.entry_id)
    await home.wait(5)
    assert (list(file.parent.glob(f"{DOMAIN}*")), home.issues) == ([], {})
