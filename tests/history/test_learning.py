"""An automatic window learns from the recorder."""

from asyncio import Event
from unittest.mock import patch

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.windowed_counter.history.fetch import PastCache
from custom_components.windowed_counter.history.forecast import async_starts_on
from custom_components.windowed_counter.runtime import feeding
from custom_components.windowed_counter.settings.options import parse_options

from ..devices import Device
from ..home import watching
from .harness import reboot

HOUR, DAY = 3600, 86_400
AUTOMATIC = {"rule": "too_rarely", "window_mode": "automatic", "grouping": "separate"}
CHANGES = watching("sensor.a", **AUTOMATIC)
REPORTS = CHANGES | {"count_when": "report"}
READINGS = CHANGES | {"kind": "threshold", "count_when": "reading", "above": 0}
DEVICES = AUTOMATIC | {"kind": "device", "count_when": "report"}

pytestmark = pytest.mark.usefixtures("recorded_home")


async def live(home, hours, *entity_ids):
    """Give each entity a new value after each of these pauses."""
    for pause in (0, *hours):
        await home.jump(home.now + pause * HOUR)
        for entity_id in entity_ids or ["sensor.a"]:
            home.hass.states.async_set(entity_id, str(home.now + 1))
    await async_wait_recording_done(home.hass)


async def add(home, options):
    await home.add(**options)
    await home.fill()


async def hours_of(home, key="sensor.a"):
    return (await home.act("query", response=True, key=key))["window"] / HOUR


@pytest.mark.parametrize(
    "options", [CHANGES, REPORTS, READINGS, REPORTS | {"min_gap": 1}]
)
@pytest.mark.parametrize("grouping", ["separate", "together"])
async def test_each_kind_learns(home, options, grouping):
    await live(home, [4] * 10 + [5] + [4] * 10)
    await add(home, options | {"grouping": grouping})
    key = {"key": "sensor.a"} if grouping == "separate" else {}
    for _ in range(2):
        assert (await home.act("query", response=True, **key))["window"] == 15 * HOUR
        await home.restart()
    assert not home.triggers


async def check_devices_learn(home):
    devices = [Device(home.hass, name) for name in ("a", "b", "c", "d", "e", "secret")]
    for step in range(1, 85):
        await home.jump(home.now + HOUR)
        for device in devices[step % 3 > 0 :]:
            device.report()
    await async_wait_recording_done(home.hass)
    await add(home, DEVICES)
    assert [await hours_of(home, each.id) for each in devices[:2]] == [9, 3]
    secret = await home.act("query", response=True, key=devices[5].id)
    assert secret["window"] is None


async def test_devices_learn_unless_excluded(home):
    await check_devices_learn(home)


async def test_the_watch_for_reports_starts_now_and_the_open_silence_is_no_pace(home):
    await live(home, [2] * 40)
    await home.wait(9 * HOUR)
    await add(home, REPORTS)
    began = home.now
    assert await hours_of(home) == 6
    await home.jump(began + 6 * HOUR - 1)
    await home.wait(2)
    assert [each["at"] for each in home.triggers] == [began + 6 * HOUR]


@pytest.mark.parametrize(
    ("options", "hours"),
    [
        (REPORTS, 27),
        (REPORTS | {"min_gap": 1}, 27),
        (READINGS, 27),
        (READINGS | {"below": 80 * HOUR}, 6),
        (CHANGES, 6),
    ],
)
async def test_a_repeat_that_counts_shows_that_the_source_was_alive(
    home, options, hours
):
    await live(home, [2] * 40)
    await home.wait(9 * HOUR)
    home.hass.states.async_set("sensor.a", home.hass.states.get("sensor.a").state)
    await home.wait(HOUR)
    await add(home, options)
    assert await hours_of(home) == hours


async def test_changes_that_stopped_long_ago_are_found_at_once_as_foretold(home):
    await live(home, [2] * 40)
    await home.wait(9 * HOUR)
    options = parse_options(CHANGES)
    assert await async_starts_on(home.hass, options, None, PastCache(home.hass))
    await add(home, CHANGES)
    assert (await hours_of(home), len(home.triggers)) == (6, 1)


@pytest.mark.parametrize(
    ("options", "faults", "hours"),
    [(CHANGES, 2, 6), (CHANGES, 3, 60), (REPORTS, 1, 60)],
)
async def test_a_silence_that_is_surely_a_fault_teaches_nothing_until_the_third(
    home, options, faults, hours
):
    await live(home, [2] * 40 + [20, 2] * faults)
    await add(home, options)
    assert await hours_of(home) == hours


@pytest.mark.parametrize(("pause", "before", "after"), [(4, 12, 8), (1, 20, 4)])
async def test_a_short_history_counts_as_watched(home, pause, before, after):
    """A pace needs silences from four days, or a day of hourly counts."""
    await live(home, [pause] * before)
    await add(home, REPORTS)
    await live(home, [pause])
    assert await hours_of(home) == 72
    await live(home, [pause] * after)
    assert await hours_of(home) == 3 * pause


async def test_a_chatty_source_learns_no_silence_that_it_never_had(home):
    await live(home, [1 / 12] * 300)
    await add(home, REPORTS)
    assert home.entry.runtime_data.counter.cycle().watch.habit.longest == 300_000
    assert await hours_of(home) == 2


async def test_a_forced_update_is_no_change(home):
    for step in range(100):
        await home.jump(home.now + HOUR)
        home.hass.states.async_set("sensor.a", str(step // 5), force_update=True)
    await async_wait_recording_done(home.hass)
    await add(home, CHANGES)
    assert await hours_of(home) == 15


async def test_downtime_is_not_silence_and_an_edit_learns(home):
    await add(home, REPORTS | {"window_mode": "sliding", "window": 3 * DAY})
    await live(home, [4] * 20)
    await reboot(home, DAY)
    await home.wait(HOUR)
    await live(home, [4])
    await home.edit(window_mode="automatic")
    await home.fill()
    assert (await hours_of(home), home.triggers) == (12, [])


async def test_a_restart_in_the_middle_loses_nothing_that_either_has_learnt(home):
    await live(home, [4] * 20, "sensor.a", "sensor.b")

    async def never(*_):
        await Event().wait()

    with patch.object(feeding, "async_read_lessons", never):
        await home.add(**REPORTS | watching("sensor.a", "sensor.b"))
        await home.jump(home.now + 7 * HOUR)
        await live(home, [], "sensor.b")
    await home.restart(HOUR)
    await home.fill()
    assert [await hours_of(home, key) for key in ("sensor.a", "sensor.b")] == [12, 21]


@pytest.mark.parametrize(
    ("options", "rows", "hours"),
    [(CHANGES, 0, 12), (READINGS, 30, 12), (READINGS, 0, 72)],
)
async def test_too_many_rows_leave_what_can_be_read(home, options, rows, hours):
    await live(home, [4] * 60)
    home.limit(rows=rows)
    await add(home, options)
    assert (await hours_of(home), home.triggers) == (hours, [])


async def test_dropouts_teach_nothing_as_they_may_be_reloads(home):
    for _ in range(10):
        await home.report("sensor.a", "1", "unavailable")
        await home.wait(9 * HOUR)
    await add(home, CHANGES | {"to": ["unavailable"]})
    assert await hours_of(home) == 72


async def test_an_edit_raises_no_alarm_for_a_source_that_only_repeats(home):
    await add(home, REPORTS | {"window_mode": "sliding", "window": 3 * DAY})
    await live(home, [1] * 60)
    for _ in range(3):
        await home.jump(home.now + 5 * HOUR)
        await home.report("sensor.a", home.hass.states.get("sensor.a").state)
    await home.jump(home.now + 3 * HOUR)
    await home.edit(window_mode="automatic")
    await home.fill()
    assert (round(await hours_of(home)), home.triggers) == (45, [])
