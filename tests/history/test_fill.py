"""Starting full, and the agreement of backtest, fill and live counting."""

import random
from asyncio import Event
from unittest.mock import patch

import pytest
from homeassistant.components.recorder.db_schema import RecorderRuns
from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import CoreState, Event as BusEvent
from homeassistant.helpers.recorder import get_instance, session_scope
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.windowed_counter.engine.rules import RULES
from custom_components.windowed_counter.history import fill

from ..home import at, watching

DOORS = ("binary_sensor.a", "binary_sensor.b", "binary_sensor.c")
TALLY = watching("binary_sensor.a", to=["on"], rule="tally", window=100)


@pytest.fixture
def home(frozen, recorder_mock, home):
    return home


@pytest.fixture
def slow_fill():
    """Return an event that a fill waits for before it reads."""
    go, read = Event(), fill.async_read_own_past

    async def wait_and_read(*args):
        await go.wait()
        return await read(*args)

    with patch.object(fill, "async_read_own_past", wait_and_read):
        yield go


async def reboot(home, down):
    """Restart Home Assistant, as far as the counter and the recorder can tell."""
    recorder = get_instance(home.hass)

    def boot(time):
        with session_scope(hass=home.hass) as session:
            session.add(RecorderRuns(start=time, created=time))

    await home.wait(0.5)
    recorder.queue_task(BusEvent(EVENT_HOMEASSISTANT_STOP))
    await home.unload()
    await home.wait(down)
    await async_wait_recording_done(home.hass)
    await recorder.async_add_executor_job(boot, dt_util.utcnow())
    home.hass.set_state(CoreState.not_running)
    await home.load()
    await home.report(DOORS[0], "off", "on")
    await home.wait(1)
    # The recorder hears this through the bus.
    await home.finish_booting()


@pytest.mark.parametrize(
    ("rule", "grouping"),
    [(name, grouping) for name, rule in RULES.items() for grouping in rule.groupings],
)
async def test_backtest_fill_and_live_counting_agree(home, rule, grouping):
    rng, states = random.Random(f"{rule} {grouping}"), home.hass.states
    for door in DOORS:
        states.async_set(door, "off")
    options = watching(*DOORS, to=["on"], rule=rule, grouping=grouping, min_gap=1.5)
    options |= {"count_limit": 3 if grouping == "together" else 2, "window": 20}
    live = await home.add(**options)
    await home.fill()
    for step in range(250):
        await home.wait(rng.choice([0.3, 0.7, 1.1, 1.9, 9.7]))
        state = rng.choice(["on", "on", "off", "off", "unavailable", "unknown"])
        states.async_set(rng.choice(DOORS), state, {"rssi": rng.randint(1, 2)})
        if step % 80 == 79:
            await reboot(home, 45)

    report = await home.act("backtest", response=True)
    times = [at(trigger["at"]) for trigger in home.triggers]
    assert len(times) >= 3 or rule == "tally"
    assert (report["triggers"], report["times"]) == (len(times), times[-100:])
    assert report.get("held_back", 0) == sum(
        e.get("reason") == "limit" for e in home.events
    )

    await home.wait(0.5)
    new = await home.add(**options, name="New")
    await home.fill()
    for _ in range(30 if RULES[rule].starts_full else 0):
        answers = [
            await home.act(
                "query", response=True, entity_id=f"sensor.{entry.title.lower()}"
            )
            for entry in (live, new)
        ]
        old, filled = (
            [
                a["count"],
                a["window_remaining"],
                sorted(map(str, a.get("keys", a["state"]))),
            ]
            for a in answers
        )
        assert filled == old
        await home.wait(1)


async def test_a_new_tally_shows_the_past_without_events(home):
    await home.report("binary_sensor.a", "off", "on", "off")
    await home.wait(100)
    await home.report("binary_sensor.a", "on", "off", "on")
    await home.add(**TALLY)
    await home.fill()
    assert (home.count, home.events) == (2, [])
    assert home.status.attributes["counting_since"] == at(6)
    await home.restart()
    await home.fill()
    assert home.count == 2


async def test_a_new_calendar_tally_shows_today(home):
    await home.report("binary_sensor.a", "off", "on", "off")
    await home.jump(14 * 3600)
    await home.report("binary_sensor.a", "on", "off")
    await home.add(**TALLY, window_mode="day")
    await home.fill()
    assert home.count == 1
    await home.jump(38 * 3600)
    assert home.count == 0


@pytest.mark.parametrize("reloads", [False, True])
async def test_a_live_candidate_during_the_fill_counts_once(home, slow_fill, reloads):
    await home.report("binary_sensor.a", "off", "on", "off")
    await home.wait(1)
    await home.add(**TALLY)
    home.hass.states.async_set("binary_sensor.a", "on")
    await home.report("binary_sensor.a", "off", "on")
    assert home.count == 2
    if reloads:
        await home.restart(1)
    slow_fill.set()
    await home.fill()
    assert home.count == 3


async def test_a_reset_during_the_fill_stands(home, slow_fill):
    await home.report("binary_sensor.a", "off", "on", "off")
    await home.add(**TALLY)
    await home.act("reset")
    slow_fill.set()
    await home.fill()
    assert home.count == 0


async def test_an_edit_of_the_source_fills_again_and_is_no_all_clear(home):
    await home.report("binary_sensor.b", "off", "on", "off", "on")
    await home.add(**TALLY | {"rule": "too_often"}, count_limit=2)
    await home.count_keys("x", "y")
    await home.edit(target={"entity_id": ["binary_sensor.b"]})
    await home.fill()
    assert home.types == ["counted", "triggered", "cleared", "triggered"]
    assert (home.events[2]["cause"], home.count) == ("edit", 2)


async def test_a_silence_that_began_before_the_counter_counts(home):
    await home.report("binary_sensor.a", "off", "on", "off")
    await home.until(90)
    await home.add(**TALLY | {"rule": "too_rarely"})
    await home.fill()
    await home.until(200)
    assert [trigger["at"] for trigger in home.triggers] == [102]


@pytest.mark.parametrize(
    "options", [{"count_when": "report"}, {"conditions": ["{{ true }}"]}]
)
async def test_it_starts_empty_where_the_past_cannot_be_known(home, options):
    await home.report("binary_sensor.a", "off", "on", "off")
    await home.add(**TALLY, **options)
    await home.fill()
    assert (home.count, home.status.attributes["counting_since"]) == (0, at(3))


async def test_start_up_does_not_wait_for_it(home):
    await home.finish_booting()
    await home.report("binary_sensor.a", "off", "on", "off")
    home.hass.set_state(CoreState.not_running)
    await home.add(**TALLY)
    await home.fill()
    assert home.count == 0
    await home.finish_booting()
    await home.fill()
    assert home.count == 1
