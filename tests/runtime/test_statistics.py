"""A calendar counter's long-term statistics add up to what was counted."""

from datetime import timedelta

import pytest
from homeassistant.components.recorder.statistics import statistics_during_period
from homeassistant.helpers.recorder import get_instance
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
    do_adhoc_statistics,
)

from ..home import DAY, START, watching

DOOR = watching("binary_sensor.a", to=["on"], rule="tally")


@pytest.fixture
def home(frozen, recorder_mock, home):
    home.hass.states.async_set("binary_sensor.a", "off")
    return home


async def open_door(home, times):
    await home.report("binary_sensor.a", *["on", "off"] * times)


async def recorded_sum(home):
    """Compile the present five minutes, and return the sum at their end."""
    start = home.now // 300 * 300
    await home.until(start + 300)
    await async_wait_recording_done(home.hass)
    do_adhoc_statistics(home.hass, start=START + timedelta(seconds=start))
    await async_wait_recording_done(home.hass)
    found = await get_instance(home.hass).async_add_executor_job(
        statistics_during_period,
        *(home.hass, START, None, {"sensor.pump_count"}, "5minute", None, {"sum"}),
    )
    return found["sensor.pump_count"][-1]["sum"]


async def add(home, **options):
    await home.add(**DOOR | {"window_mode": "day"} | options)
    await home.fill()


async def test_each_day_adds_its_counts(home):
    await add(home)
    sums = []
    for day, counts in enumerate((0, 7, 0, 3)):
        await home.jump(day * DAY + 60)
        await open_door(home, counts)
        sums.append(await recorded_sum(home))
    assert sums == [0, 7, 7, 10]


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_reset_takes_nothing_away(home, restarts):
    await add(home)
    await open_door(home, 7)
    await home.act("reset")
    await open_door(home, 2)
    if restarts:
        await home.restart(5)
    assert (await recorded_sum(home), home.count) == (9, 2)


@pytest.mark.parametrize("limit", [1, 3])
async def test_a_trigger_takes_nothing_away(home, limit):
    await add(home, rule="nth", count_limit=limit)
    await open_door(home, 10)
    assert await recorded_sum(home) == 10


@pytest.mark.parametrize(
    ("mode", "edit"),
    [
        ("day", {"window_mode": "week"}),
        ("week", {"window_mode": "day"}),
        ("day", {"target": {"entity_id": ["binary_sensor.a", "binary_sensor.b"]}}),
    ],
)
async def test_an_edit_that_keeps_the_count_adds_nothing(home, mode, edit):
    await home.jump(2 * DAY)
    await add(home, window_mode=mode)
    await open_door(home, 7)
    assert await recorded_sum(home) == 7
    await home.edit(**edit)
    await home.fill()
    await open_door(home, 1)
    assert (await recorded_sum(home), home.count) == (8, 8)


async def test_the_first_fill_adds_only_what_happened_today(home):
    await open_door(home, 20)
    await home.jump(3 * DAY)
    await open_door(home, 4)
    await add(home, window_mode="month")
    await open_door(home, 1)
    assert (await recorded_sum(home), home.count) == (5, 25)


@pytest.mark.parametrize(("rule", "count"), [("tally", 9), ("too_often", 4)])
async def test_separate_keys_are_a_measurement(home, rule, count):
    await add(home, rule=rule, grouping="separate")
    await home.count_keys(*"aaaabbbcc")
    attributes = home.hass.states.get("sensor.pump_count").attributes
    assert (home.count, attributes["state_class"]) == (count, "measurement")
