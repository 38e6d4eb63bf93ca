"""The journal: when it is written, and what is left of it after any mishap."""

import asyncio
import errno
import json
import os
import zlib
from datetime import datetime
from unittest.mock import patch

import pytest
from homeassistant.config_entries import ConfigEntryState

from custom_components.windowed_counter.engine.model import Candidate
from custom_components.windowed_counter.storage.journal import Journal

from ..home import DOMAIN, FIXTURES, watching
from .helpers import MEGABYTE, lengthen
from .past_home import add_devices

RELEASED = {
    name: saved
    for version in ("v2.json", "v3.json", "v4.json")
    for name, saved in json.loads((FIXTURES / version).read_text()).items()
}


@pytest.fixture
def syncs(home):
    """Return the times at which a file is synced."""
    times = []
    with patch("os.fsync", lambda _: times.append(home.now)):
        yield times


async def count_each_second(home, seconds):
    for _ in range(seconds):
        await home.act("count")
        await home.wait(1)


@pytest.mark.parametrize("name", RELEASED)
async def test_a_released_file_opens_whole(home, tmp_path, name):
    released = RELEASED[name]
    (tmp_path / ".storage").mkdir()
    (tmp_path / ".storage" / f"{DOMAIN}.{name}.journal").write_text(released["file"])
    home.begin_at(datetime.fromisoformat(released["saved_at"]))
    for entity_id, state in released.get("sources", {}).items():
        await home.report(entity_id, state)
    if "devices" in released:
        for device in add_devices(home.hass).values():
            device.write(released["devices"][device.id])
    await home.add(entry_id=name, **released["options"])
    assert home.status.state == released["state"]
    attributes = released["attributes"]
    assert {name: home.status.attributes[name] for name in attributes} == attributes
    assert not home.events
    if "keys" in released:
        keys = (await home.act("query", response=True))["keys"]
        told = {each["key"]: [each["state"], each["window"]] for each in keys}
        assert told == released["keys"]
    await home.restart()
    assert home.file.read_text().startswith('{"version":4}\n')
    assert home.status.state == released["state"]
    assert "store_damaged" not in home.issues


def test_a_rounded_press_is_upgraded_once(tmp_path):
    text = b'[["memory","event.a",{"pressed":7}],["memory","b.b",{"pressed":null}]]\n'
    path = tmp_path / "file"
    path.write_bytes(b'{"version":2}\n%x %s' % (zlib.crc32(text), text))
    for _ in range(2):
        loaded = Journal(path)
        assert loaded.load() is None
        loaded.tidy()
        memories = loaded.tables["memory"].values()
        assert [memory["pressed"] for memory in memories] == [7.5, None]


async def test_a_kill_loses_at_most_the_last_second(home):
    await home.add(count_limit=1000)
    for _ in range(37):
        await home.act("count")
        await home.wait(0.1)
    await home.kill()
    assert 27 <= home.count <= 37
    assert home.file.stat().st_mode & 0o077 == 0


async def test_a_kill_keeps_the_last_value_and_a_renewed_cooldown(home):
    await home.add(
        **watching("switch.a"),
        to=["on"],
        count_limit=1,
        cooldown=5,
        cooldown_mode="until_quiet",
    )
    await home.report("switch.a", "off", "on", "off", "on", "off", "unknown")
    await home.kill()
    await home.wait(10)
    await home.report("switch.a", "on")
    assert [(e["type"], e["at"]) for e in home.events[3:5]] == [
        ("cooldownended", 9),
        ("triggered", 17),
    ]


async def test_a_lone_count_and_a_command_are_synced_at_once(home, syncs):
    await home.add(count_limit=1000)
    for second, action in ((100, "count"), (200, "count"), (205, "reset")):
        await home.until(second)
        syncs.clear()
        await home.act(action)
        assert syncs == [second]
        await home.wait(4)
        assert syncs == [second]


async def test_a_count_after_a_quiet_spell_is_synced_though_another_just_was(
    home, syncs
):
    await home.add(count_limit=1000)
    await count_each_second(home, 2)
    await home.until(40)
    await home.act("count")
    assert 30 < syncs[-2] < syncs[-1] == 40


async def test_steady_counts_are_synced_twice_a_minute(home, syncs):
    await home.add(count_limit=1000)
    await home.until(100)
    syncs.clear()
    await count_each_second(home, 100)
    await home.wait(1000)
    assert len(syncs) == 5
    assert 199 < syncs[-1] < 259


async def test_a_run_of_triggers_is_synced_about_once_a_second(home, syncs):
    await home.add(count_limit=1)
    await home.until(100)
    syncs.clear()
    for _ in range(50):
        await home.act("count")
        await home.wait(0.1)
    await home.wait(100)
    assert (syncs[0], 104.9 <= syncs[-1] < 106, len(syncs) <= 8) == (100, True, True)


async def test_ignored_candidates_and_far_readings_are_not_written(home):
    await home.add(
        **watching("sensor.a", kind="threshold"), above=50, count_limit=1, cooldown=999
    )
    await home.report("sensor.a", 1, 60, 2)
    await home.wait(60)
    saved = home.file.read_bytes()
    await count_each_second(home, 5)
    await home.report("sensor.a", 3, 4, 5)
    assert home.file.read_bytes() == saved


async def test_a_source_that_chatters_in_a_cooldown_is_seldom_written(home):
    await home.add(**watching("sensor.a"), count_limit=1, cooldown=999)
    await home.report("sensor.a", *range(100), "unknown")
    await home.wait(11)
    assert len(home.file.read_bytes().splitlines()) < 30
    await home.kill(999)
    await home.report("sensor.a", 99, 100)
    assert [trigger["candidate"]["state"] for trigger in home.triggers] == ["1", "100"]


async def test_a_count_adds_the_same_few_bytes_however_many_are_live(home):
    await home.add(count_limit=100_000)
    for _ in range(20_000):
        home.entry.runtime_data.count(Candidate("a"), None)
    await home.wait(1)
    size = home.file.stat().st_size
    await count_each_second(home, 10)
    assert home.file.stat().st_size - size < 10 * 55
    await home.kill()
    assert home.count == 20_010


async def test_a_count_in_a_full_sliding_window_is_one_short_line(home):
    await home.add(**watching("sensor.a"), rule="tally", window=10)
    await home.report("sensor.a", *range(20))
    await home.wait(1)
    saved = home.file.read_bytes()
    await home.report("sensor.a", 20)
    await home.wait(1)
    (line,) = home.file.read_bytes().removeprefix(saved).splitlines()
    assert (line.count(b"sensor.a"), len(line) < 80) == (1, True)
    cycle = home.entry.runtime_data.counter.cycle()
    await home.kill()
    assert home.entry.runtime_data.counter.cycle() == cycle


async def test_a_flood_of_many_keys_does_not_hold_off_its_save(home):
    await home.add(count_limit=1000, grouping="separate")
    await home.wait(60)
    runtime, size = home.entry.runtime_data, home.file.stat().st_size
    for number in range(100_000):
        runtime.count(Candidate(str(number % 2000)), None)
        if number >= 2000:
            await asyncio.sleep(0)
            if home.file.stat().st_size > size:
                break
    assert number < 50_000


async def test_a_file_cut_at_any_byte_holds_all_before_the_cut(home, tmp_path):
    await home.add(count_limit=1000)
    await count_each_second(home, 1)
    first, ends = home.file.stat().st_size, []
    for _ in range(4):
        await count_each_second(home, 1)
        ends.append(home.file.stat().st_size)
    whole, cut = home.file.read_bytes(), tmp_path / "cut"
    for size in range(len(whole) + 1):
        cut.write_bytes(whole[:size])
        loaded = Journal(cut)
        assert loaded.load() is None
        marks = loaded.tables["marks"].get("", ())
        if size < first:
            assert len(marks) <= 1
        else:
            assert len(marks) == 1 + sum(end - 1 <= size for end in ends)


@pytest.mark.parametrize(
    ("kept", "tail", "count"),
    [(0, b"", 0), (5, b"", 0), (-5, b"", 2), (-5, bytes(40), 2)],
)
async def test_a_cut_file_can_be_added_to(home, kept, count, tail):
    await home.add(count_limit=1000)
    await count_each_second(home, 3)
    home.file.write_bytes(home.file.read_bytes()[:kept] + tail)
    await home.kill()
    await count_each_second(home, 1)
    await home.kill()
    assert (home.count, home.issues) == (count + 1, {})


async def test_a_damaged_line_costs_only_what_it_held(home):
    await home.add(count_limit=1000)
    for key in ("a", "flipped", "c"):
        await home.count_keys(key)
        await home.wait(1)
    bad = home.file.read_bytes().replace(b"flipped", b"flopped")
    home.file.write_bytes(bad)
    await home.kill()
    assert (home.count, home.problem) == (2, "store_damaged")
    (kept,) = home.file.parent.glob("*.corrupt.*")
    assert (str(kept), kept.read_bytes()) == (home.issues["store_damaged"]["path"], bad)

    await home.hass.config_entries.async_remove(home.entry.entry_id)
    await home.wait(60)
    assert (list(home.file.parent.glob(f"{DOMAIN}*")), home.issues) == ([], {})


async def test_a_newer_file_is_never_overwritten(home):
    await home.add()
    await home.wait(1)
    home.file.write_text('{"version":5}\n')
    await home.kill()
    await home.count_keys(*"abc")
    await home.restart(5)
    assert (len(home.triggers), home.problem) == (1, "store_newer")
    assert home.file.read_text() == '{"version":5}\n'


async def test_a_read_error_that_passes_loses_nothing(home):
    await home.add()
    await home.act("count")
    await home.unload()
    with patch("pathlib.Path.open", side_effect=OSError(errno.EIO, "I/O error")):
        await home.hass.config_entries.async_setup(home.entry.entry_id)
    assert home.entry.state is ConfigEntryState.SETUP_RETRY
    await home.hass.config_entries.async_reload(home.entry.entry_id)
    assert (home.count, home.issues) == (1, {})


async def test_a_failing_disk_is_reported_once_and_then_caught_up(home, caplog):
    await home.add(count_limit=1000)
    await count_each_second(home, 1)
    full = OSError(errno.ENOSPC, "No space left")
    with patch("os.open", side_effect=full):
        await count_each_second(home, 30)
        assert home.issues["save_failed"]["error"] == "No space left"
        assert caplog.text.count("No space left") == 1
        await home.restart()
        await home.wait(1)
        assert (home.count, home.problem) == (31, "save_failed")
    await home.wait(12)
    assert (home.issues, home.problem) == ({}, None)
    await home.kill()
    assert home.count == 31


async def test_a_deleted_file_is_written_again(home):
    await home.add(count_limit=1000)
    await count_each_second(home, 1)
    home.file.unlink()
    await count_each_second(home, 1)
    await home.kill()
    assert (home.count, home.issues) == (2, {})


async def test_the_file_stays_short(home):
    await home.add(count_limit=1000, window=10)
    sizes = []
    # Data that differs each time has to be saved each time, which makes 1.6 MB.
    for number in range(200):
        await home.act("count", data=f"{number:08000}")
        await home.wait(1)
        sizes.append(home.file.stat().st_size)
    assert 0.4 * MEGABYTE < max(sizes) < 0.6 * MEGABYTE
    await home.kill()
    assert home.count == 9


def test_saves_during_a_rewrite_are_in_both_files(tmp_path):
    def load():
        loaded = Journal(tmp_path / "file")
        loaded.load()
        return loaded.tables["t"]

    writer, fsync, seen = Journal(tmp_path / "file"), os.fsync, []
    writer.tidy()

    def save_meanwhile(descriptor):
        if not seen:
            writer.queue.append([("t", "late", 2)])
            writer.append()
            seen.append(load())
        fsync(descriptor)

    writer.queue.append([("t", "early", 1)])
    writer.append()
    lengthen(writer)
    with patch("os.fsync", save_meanwhile):
        writer.tidy()
    assert seen == [load()] == [{"early": 1, "late": 2}]
