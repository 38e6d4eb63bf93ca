"""Runs, counted live."""

import random

import pytest
from homeassistant.core import CoreState
from homeassistant.helpers import entity_registry as er

from custom_components.windowed_counter import sources
from custom_components.windowed_counter.settings.errors import InvalidValue
from custom_components.windowed_counter.settings.options import parse_options

from ..home import watching
from .lives import LENGTHS, SENSOR, SOURCES, Model, any_value, options_of, show

LAMP = watching(SENSOR, to=["on"], rule="tally", window=3600)


@pytest.mark.parametrize("lengths", LENGTHS, ids="+".join)
@pytest.mark.parametrize("source", SOURCES)
async def test_live_counting_agrees_with_the_model(home, source, lengths):
    rng, model = random.Random(f"{source} {lengths}"), Model(source, lengths)
    registry, entity_id, story = er.async_get(home.hass), SENSOR, []
    registry.async_get_or_create("sensor", "test", "a", suggested_object_id="a")
    value = rng.choice(SOURCES[source][1])
    show(home, value)
    await home.add(**options_of(source, lengths))
    model.hear(value)

    async def wait(seconds):
        await home.wait(seconds)
        for _ in range(seconds):
            model.tick()

    for step in range(150):
        await wait(rng.choice([1, 1, 2, 3, 4]))
        mishaps = ["restart", "boot", "kill", "edit", "rename"]
        mishap = rng.choice(mishaps) if rng.random() < 0.12 else None
        if mishap:
            model.go_blind()
        if mishap == "edit":
            await home.edit(window=3599 - step)
        elif mishap == "rename":
            old, entity_id = entity_id, f"sensor.a{step}"
            registry.async_update_entity(old, new_entity_id=entity_id)
            show(home, None, old)
            show(home, value, entity_id)
        elif mishap:
            saved = home.file.read_bytes()
            await home.unload()
            if mishap == "kill":
                home.file.write_bytes(saved)
            await wait(rng.choice([1, 6]))
            if mishap == "boot":
                home.hass.set_state(CoreState.not_running)
            show(home, value := any_value(rng, source), entity_id)
            await home.load()
            if mishap == "boot":
                await wait(2)
                await home.finish_booting()
        else:
            show(home, value := any_value(rng, source), entity_id)
        await home.settle()
        model.hear(value)
        story.append((model.now, mishap, value))
        counted = [event["at"] for event in home.events if event["type"] == "counted"]
        assert counted == model.counted, str(story[-9:])
    assert model.counted


async def test_only_a_run_that_awaits_its_verdict_has_a_timer(home):
    await home.report(SENSOR, "off")
    await home.add(**LAMP, min_duration=10, min_pause=5)
    for state, seconds, timers in (
        ("off", 0, 0),
        ("on", 0, 1),
        ("unavailable", 0, 0),
        ("off", 0, 1),
        ("off", 5, 0),
        ("on", 10, 0),
        ("off", 0, 0),
    ):
        await home.report(SENSOR, state)
        await home.wait(seconds)
        assert len(home.timers_in(sources)) == timers
    await home.wait(5)
    await home.report(SENSOR, "on")
    await home.unload()
    assert not home.timers


async def test_why_tells_of_the_runs_that_did_not_count(home):
    await home.report(SENSOR, "off")
    await home.add(**LAMP, min_duration=2, max_duration=3)
    await home.report(SENSOR, "on", "off", *["on"] * 4, "off", "on", "unknown", "off")
    recent = str(list(home.entry.runtime_data.recent))
    for reason in ("too_short", "too_long", "not_measured"):
        assert recent.count(reason) == 1
    assert home.count == 0


async def test_no_run_is_judged_while_home_assistant_stops(home):
    await home.report(SENSOR, "off")
    await home.add(**LAMP, min_duration=5)
    await home.report(SENSOR, "on")
    home.hass.set_state(CoreState.stopping)
    await home.wait(10)
    await home.report(SENSOR, "unavailable")
    assert home.keys == []


async def test_a_report_of_another_real_state_breaks_the_row(home):
    await home.report(SENSOR, "ok")
    await home.add(**watching(SENSOR, to=["bad"], count_when="report", in_a_row=True))
    await home.report(SENSOR, "bad", "bad", "ok", "bad", "unknown", "bad")
    assert not home.triggers
    await home.report(SENSOR, "bad")
    assert len(home.triggers) == 1


@pytest.mark.parametrize(
    ("options", "field", "reason"),
    [
        ({"min_duration": 5, "max_duration": 4}, "max_duration", "max_below_min"),
        ({"min_pause": 5, "to": []}, "min_pause", "runs_need_starts"),
        (
            {"max_duration": 5, "count_when": "report"},
            "max_duration",
            "runs_need_starts",
        ),
        ({"in_a_row": True}, "in_a_row", "in_a_row_needs_readings"),
        (
            {"in_a_row": True, "count_when": "report"},
            "in_a_row",
            "rule_takes_no_in_a_row",
        ),
    ],
)
async def test_contradictions_are_refused_by_name(home, options, field, reason):
    with pytest.raises(InvalidValue) as refusal:
        parse_options({"name": "Pump", **LAMP, **options})
    assert (refusal.value.field, refusal.value.reason) == (field, reason)


async def test_a_first_number_after_a_restart_starts_no_run(home):
    await home.report(SENSOR, "unknown")
    await home.add(**options_of("crossing", {"min_pause": 2}))
    await home.restart()
    await home.report(SENSOR, 800, 0, 0, 0, 800)
    assert [e["at"] for e in home.events if e["type"] == "counted"] == [6]
