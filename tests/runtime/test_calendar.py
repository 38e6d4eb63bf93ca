"""Windows of a day, a week or a month."""

from datetime import timedelta

import pytest
from pytest_homeassistant_custom_component.common import async_capture_events

from ..home import MIDNIGHT, START, at


def counts_shown(writes):
    states = [
        w.data["new_state"]
        for w in writes
        if w.data["entity_id"] == "sensor.pump_count"
    ]
    return [
        (int(state.state), state.attributes["last_reset"][5:10])
        for state in states
        if state.state != "unavailable"
    ]


@pytest.mark.parametrize(("mode", "days"), [("day", 0), ("week", 6), ("month", 30)])
async def test_it_ends_at_midnight(home, mode, days):
    await home.add(rule="tally", window_mode=mode)
    await home.act("count")
    assert home.status.attributes["ends_at"] == at(MIDNIGHT + days * 86_400)
    sensor = home.hass.states.get("sensor.pump_count").attributes
    assert (sensor["state_class"], sensor["last_reset"]) == (
        "total",
        at(MIDNIGHT - 86_400),
    )


@pytest.mark.parametrize("while_down", [False, True])
@pytest.mark.parametrize(
    ("zone", "hours"), [("Asia/Tokyo", 4.5), ("America/New_York", 18.5)]
)
async def test_a_new_time_zone_moves_the_end_and_keeps_the_count(
    home, zone, hours, while_down
):
    await home.add(rule="tally", window_mode="day")
    await home.act("count")
    if while_down:
        await home.unload()
    await home.hass.config.async_update(time_zone=zone)
    if while_down:
        await home.load()
    await home.jump(hours * 3600 - 1)
    assert home.count == 1
    await home.wait(1)
    assert home.count == 0


async def test_a_cooldown_runs_on_past_midnight(home):
    await home.jump(MIDNIGHT - 10)
    await home.add(count_limit=1, window_mode="day", cooldown=60)
    await home.act("count")
    await home.wait(100)
    assert (home.events[-1]["type"], home.events[-1]["at"]) == (
        "cooldownended",
        MIDNIGHT + 50,
    )


async def test_a_cooldown_past_midnight_still_keeps_to_the_budget(home):
    await home.jump(MIDNIGHT - 10)
    await home.add(count_limit=1, window_mode="day", cooldown=3600)
    await home.act("count")
    await home.wait(120)
    writes = async_capture_events(home.hass, "state_changed")
    for _ in range(200):
        await home.act("count")
        await home.wait(1)
    assert len(writes) <= 60 + 21


@pytest.mark.parametrize("stalls", [False, True])
async def test_the_final_count_is_shown_though_the_budget_is_spent(home, stalls):
    await home.jump(MIDNIGHT - 5)
    await home.add(rule="tally", window_mode="day")
    await home.count_keys(*[None] * 100)
    writes = async_capture_events(home.hass, "state_changed")
    await (home.jump if stalls else home.until)(MIDNIGHT + 1)
    assert counts_shown(writes) == [(100, "03-01"), (0, "03-02")]
    assert stalls or writes[0].time_fired < START + timedelta(seconds=MIDNIGHT)


async def test_the_final_count_is_shown_after_a_kill_before_midnight(home):
    await home.add(rule="tally", window_mode="day")
    await home.count_keys(*[None] * 100)
    await home.wait(1)
    await home.unload()
    writes = async_capture_events(home.hass, "state_changed")
    await home.jump(MIDNIGHT + 600)
    await home.load()
    assert counts_shown(writes) == [(100, "03-01"), (0, "03-02")]


@pytest.mark.parametrize(("mode", "count"), [("day", 1), ("month", 2)])
async def test_an_edit_to_another_period_keeps_the_counts_within_it(home, mode, count):
    await home.add(rule="tally", window_mode="week")
    await home.act("count")
    await home.jump(MIDNIGHT + 1)
    await home.act("count")
    await home.edit(window_mode=mode)
    assert home.count == count
