"""Starting full, and the agreement of backtest, fill and live counting."""

import random
from asyncio import Event
from unittest.mock import patch

import pytest
from homeassistant.core import CoreState
from homeassistant.helpers import entity_registry as er, label_registry as lr
from homeassistant.helpers.recorder import get_instance
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.windowed_counter.engine.rules import RULES
from custom_components.windowed_counter.runtime import feeding

from ..home import at, watching
from .harness import reboot

DOORS = ("binary_sensor.a", "binary_sensor.b", "binary_sensor.c")
TALLY = watching("binary_sensor.a", to=["on"], rule="tally", window=100)

pytestmark = pytest.mark.usefixtures("recorded_home")


@pytest.fixture
def slow_fill():
    """Return an event that a fill waits for once it has read."""
    go, read = Event(), feeding.async_read_own_past

    async def read_and_wait(*args):
        past = await read(*args)
        go.has_read.set()
        await go.wait()
        return past

    go.has_read = Event()

    with patch.object(feeding, "async_read_own_past", read_and_wait):
        yield go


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
    for _ in range(30 if RULES[rule].takes_past else 0):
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
    await home.fill()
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


async def pulse(home, times, every, door=DOORS[0]):
    """Open and close a door so many times, each after so many seconds."""
    for _ in range(times):
        await home.wait(every)
        for state in ("on", "off"):
            home.hass.states.async_set(door, state)
    await home.wait(1)


async def add(home, *doors, **options):
    await home.add(**TALLY | watching(*doors or DOORS[:1]) | options)
    await home.fill()


@pytest.mark.parametrize("how", ["edit", "setwindow"])
@pytest.mark.parametrize("rule", ["tally", "too_rarely"])
async def test_a_longer_window_takes_what_it_lacks(home, how, rule):
    await home.report(DOORS[0], "off")
    await pulse(home, 20, 10)
    await add(home, rule=rule, window=41)
    await pulse(home, 3, 10)
    if how == "edit":
        await home.edit(window=120, count_limit=8)
    else:
        await home.act("setwindow", window=120)
    await home.fill()
    assert (home.count, home.triggers) == (12, [])
    assert home.status.attributes["counting_since"] == at(home.now - 120)


async def test_a_longer_watch_leaves_out_the_downtime(home):
    await home.report(DOORS[0], "off")
    await pulse(home, 20, 10)
    await add(home, rule="too_rarely", window=45)
    await reboot(home, 1000)
    await home.act("setwindow", window=120)
    await home.fill()
    assert (home.count, home.triggers) == (12, [])


async def test_a_day_becomes_a_week(home):
    await home.report(DOORS[0], "off")
    await add(home, window_mode="day")
    await pulse(home, 9, 8 * 3600)
    assert home.count == 2
    await home.edit(window_mode="week")
    await home.fill()
    assert home.count == 9


@pytest.mark.parametrize("actions", [["reset"], ["disable", "enable"], ["disable"]])
async def test_no_past_is_taken_from_before_a_reset_or_the_switch(home, actions):
    await home.report(DOORS[0], "off")
    await add(home, rule="too_often", count_limit=9)
    await pulse(home, 5, 1)
    for action in actions:
        await home.act(action)
    await pulse(home, 2, 1)
    await home.edit(**watching(*DOORS), count_limit=3)
    await home.fill()
    assert (home.count, home.triggers) == (0 if actions == ["disable"] else 2, [])


async def test_the_time_switched_off_is_no_silence(home):
    await home.report(DOORS[0], "off")
    await home.report(DOORS[1], "off")
    await add(home, rule="too_rarely")
    await home.act("disable")
    await home.until(1000)
    await home.act("enable")
    await home.until(1020)
    await home.edit(**watching(*DOORS[:2]))
    await home.fill()
    await home.until(1200)
    assert [trigger["at"] for trigger in home.triggers] == [1100]


@pytest.mark.parametrize(
    ("grouping", "times"), [("together", [600]), ("separate", [500, 600])]
)
async def test_an_excluded_member_is_known_from_now(home, grouping, times):
    for door in (DOORS[0], "binary_sensor.secret"):
        await home.report(door, "off")
    await home.until(450)
    await pulse(home, 1, 0)
    await home.until(500)
    doors = DOORS[0], "binary_sensor.secret"
    await add(home, *doors, rule="too_rarely", count_limit=2, grouping=grouping)
    assert (home.count, home.status.attributes["counting_since"]) == (1, at(500))
    await home.until(700)
    assert [trigger["at"] for trigger in home.triggers] == times


@pytest.mark.parametrize("grouping", ["together", "separate"])
async def test_one_that_died_before_the_oldest_row_is_not_new(home, grouping):
    with patch.object(get_instance(home.hass), "enabled", False):
        await home.report(DOORS[0], "off")
        await async_wait_recording_done(home.hass)
    await home.until(500)
    await add(home, rule="too_rarely", grouping=grouping)
    assert home.verdict.state == "on"
    assert home.status.attributes["counting_since"] == at(400)


@pytest.mark.parametrize("during", [False, True])
@pytest.mark.parametrize(
    ("options", "before", "after", "count"),
    [
        ({}, "off", "on", 1),
        ({}, "on", "on", 0),
        ({"kind": "threshold", "above": 5, "to": []}, "1", "9", 1),
        ({"kind": "threshold", "above": 5, "to": []}, "8", "9", 0),
    ],
)
async def test_one_that_is_unavailable_loses_no_change(
    home, slow_fill, during, options, before, after, count
):
    await home.report(DOORS[0], before, "unavailable")
    await home.add(**TALLY | options)
    if not during:
        slow_fill.set()
        await home.fill()
    await home.report(DOORS[0], after)
    slow_fill.set()
    await home.fill()
    assert home.count == count


@pytest.mark.parametrize(
    ("change", "keys"),
    [({"new_entity_id": DOORS[2]}, DOORS[1:]), ({"labels": set()}, DOORS[1:2])],
)
async def test_a_change_of_members_during_the_fill(home, slow_fill, change, keys):
    label = lr.async_get(home.hass).async_create("Doors").label_id
    registry = er.async_get(home.hass)
    for name in "ab":
        door = registry.async_get_or_create(
            "binary_sensor", "test", name, suggested_object_id=name
        ).entity_id
        registry.async_update_entity(door, labels={label})
        await home.report(door, "off")
    await home.until(500)
    for door in DOORS[:2]:
        await pulse(home, 1, 1, door)
    options = {"target": {"label_id": label}, "rule": "too_rarely"}
    await home.add(**TALLY | options, grouping="separate")
    await slow_fill.has_read.wait()
    registry.async_update_entity(DOORS[0], **change)
    await home.settle()
    slow_fill.set()
    await home.fill()
    listed = (await home.act("query", response=True))["keys"]
    assert {key["key"]: key["count"] for key in listed} == dict.fromkeys(keys, 1)
    assert home.triggers == []


async def test_a_window_that_grows_during_the_fill(home, slow_fill):
    await home.report(DOORS[0], "off")
    await pulse(home, 10, 1000)
    await home.add(**TALLY)
    await slow_fill.has_read.wait()
    await home.act("setwindow", window=9000)
    slow_fill.set()
    await home.fill()
    assert home.count == 9


async def test_verdicts_come_although_the_fill_fails(home, caplog):
    await home.report(DOORS[0], "off")
    with patch.object(feeding, "async_read_own_past", side_effect=ValueError):
        await add(home, rule="too_often", count_limit=2)
    await pulse(home, 2, 1)
    assert home.verdict.state == "on"
    assert "could not take its past" in caplog.text


async def test_a_backtest_holds_episodes_as_live_counting_does(home):
    await home.report(DOORS[0], "off")
    await add(home, rule="too_often", count_limit=3)
    await pulse(home, 3, 1)
    await home.report(DOORS[0], None)
    await home.wait(300)
    await home.report(DOORS[0], "off")
    await home.wait(300)
    assert (await home.act("backtest", response=True))["longest_episode"] == 403
    await pulse(home, 3, 1)
    await reboot(home, 1000)
    await home.wait(300)
    first, second = (e["duration"] for e in home.events if e["type"] == "cleared")
    assert (first, second) == (403, 1104.5)
    report = await home.act("backtest", response=True)
    assert (report["triggers"], report["longest_episode"]) == (2, second)


async def test_a_restart_makes_up_no_repeat(home):
    await home.report("sensor.damp", "50", "60", "61", "62")
    sources = watching("sensor.damp", kind="threshold", above=55, count_when="reading")
    await home.add(**sources)
    await reboot(home, 10)
    await home.report("sensor.damp", "50")
    report = await home.act("backtest", response=True)
    assert (report["triggers"], report["at_least"]) == (1, False)


async def test_a_backtest_doubts_what_a_cache_may_have_sent(home):
    await home.report("sensor.damp", "50")
    await home.add(**watching("sensor.damp", rule="too_rarely", count_when="report"))
    await home.act("setwindow", window=100)
    await home.report("sensor.damp", "unavailable", "50", "50")
    await home.wait(20)
    await home.report("sensor.damp", "51")
    report = await home.act("backtest", response=True)
    # The backtest also has the first value, which came before the counter did.
    assert (report["candidates"], home.count) == (2, 1)


@pytest.mark.parametrize("how", ["edit", "setwindow", "later"])
async def test_a_longer_watch_leaves_out_the_time_it_was_unloaded(home, how):
    await home.report(DOORS[0], "off")
    await add(home, rule="too_rarely", window=205)
    await pulse(home, 60, 10)
    await home.unload()
    await pulse(home, 15, 10)
    if how == "edit":
        options = {**home.entry.options, "window": 455}
        home.hass.config_entries.async_update_entry(home.entry, options=options)
    await home.load()
    await pulse(home, 30 if how == "later" else 0, 10)
    if how != "edit":
        await home.act("setwindow", window=455)
    await home.fill()
    assert home.count == 46
