"""Backtests on a real SQLite recorder."""

import random
from unittest.mock import patch

import pytest
from homeassistant.components.recorder.db_schema import RecorderRuns
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED, EVENT_HOMEASSISTANT_STOP
from homeassistant.core import Context, Event
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import entity_registry as er, label_registry as lr
from homeassistant.helpers.recorder import get_instance, session_scope
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)
from sqlalchemy.exc import OperationalError

from custom_components.windowed_counter.history.database import Database

from ..cases import cases, play
from ..home import DOMAIN, at, watching

SENSORS = ("sensor.a", "sensor.b", "sensor.c")

pytestmark = pytest.mark.usefixtures("recorded_home")


async def backtest(home, **data):
    return await home.act("backtest", response=True, **data)


@pytest.mark.parametrize("grouping", ["together", "distinct", "separate"])
@pytest.mark.parametrize(
    "options",
    [
        watching(*SENSORS, to=["60", "unavailable"], cooldown=4),
        watching(*SENSORS, attribute="level", window_mode="fixed", min_gap=1.5),
        watching(*SENSORS, kind="threshold", above=55, hysteresis=3),
        watching(*SENSORS, kind="threshold", above=55, count_when="reading"),
        watching(
            "event.a", "event.b", to=["long"], cooldown=3, cooldown_mode="until_quiet"
        ),
    ],
    ids=["state", "attribute", "crossing", "reading", "presses"],
)
async def test_it_finds_the_triggers_that_live_counting_did(home, options, grouping):
    rng = random.Random(f"{options} {grouping}")
    states = home.hass.states
    await home.add(**options, grouping=grouping, count_limit=2, window=12)
    pressed = {}
    for _ in range(300):
        await home.wait(rng.randint(1, 1500) / 1000)
        entity_id = rng.choice(options["target"]["entity_id"])
        old = states.get(entity_id)
        state = rng.choice(["50", "54", "60", "61"])
        attributes = {
            "level": rng.randint(1, 2),
            "event_type": rng.choice(["short", "long"]),
        }
        if entity_id.startswith("event"):
            replayed = entity_id in pressed and rng.random() < 0.3
            state = pressed[entity_id] = (
                pressed[entity_id] if replayed else at(home.now)
            )
        if (noise := rng.random()) < 0.05:
            states.async_remove(entity_id)
        elif noise < 0.2:
            states.async_set(entity_id, rng.choice(["unavailable", "unknown"]))
        else:
            if noise < 0.4 and old:
                state, attributes = old.state, {**old.attributes, "rssi": rng.random()}
            # Forced, since a plain repeat leaves no row.
            repeat = bool(old) and (old.state, old.attributes) == (state, attributes)
            states.async_set(entity_id, state, attributes, force_update=repeat)

    before, heard = home.status, len(home.events)
    report = await backtest(home)
    assert len(home.triggers) >= 5
    assert report["times"] == [at(trigger["at"]) for trigger in home.triggers][-100:]
    assert report["triggers"] == len(home.triggers)
    assert report["candidates"] == home.types.count("counted") + len(home.triggers)
    assert (home.status, len(home.events)) == (before, heard)


async def test_the_report_and_its_overrides(home):
    await home.report("switch.a", "off")
    await home.until(8 * 86_400)
    await home.report("switch.a", *["on", "off"] * 5)
    await home.add(**watching("switch.a"), to=["on"])
    assert await backtest(home) == {
        "summary": "1 trigger in the last 7 days",
        "candidates": 5,
        "triggers": 1,
        "at_least": False,
        "times": [at(8 * 86_400 + 5)],
        "peak": 3,
        "busiest": 5,
        "covered_from": at(86_400 + 10),
        "left_out": [],
    }
    await home.act("setcountlimit", count_limit=1)
    for overrides, triggers in (
        ({}, 5),
        ({"cooldown": "00:00:03"}, 3),
        ({"duration": 4}, 2),
        ({"count_limit": 2, "window": 2}, 0),
        ({"count_limit": 2, "window_mode": " Fixed"}, 2),
    ):
        assert (await backtest(home, **overrides))["triggers"] == triggers
    day = await backtest(home, duration={"hours": 24})
    assert day["summary"] == "5 triggers in the last 1 day"


async def test_it_owns_up_to_short_history(home, hass_admin_user):
    await home.until(3600)
    await home.report("sensor.a", *range(60, 211))
    await home.wait(2 * 86_400)
    await home.add(
        **watching("sensor.a", "sensor.new", kind="threshold"),
        above=55,
        count_when="reading",
        count_limit=1,
    )
    report = await backtest(home, context=Context(user_id=hass_admin_user.id))
    assert report["summary"] == (
        "150 triggers in the last 2 days (all the history there is)"
        " (no history for sensor.new)"
    )
    assert (report["covered_from"], report["at_least"]) == (at(3601), False)
    assert (len(report["times"]), report["times"][-1]) == (100, at(3751))


@pytest.mark.parametrize(
    ("options", "readings", "summary"),
    [
        ({}, "50 60 60 60 60 60 60", "Cannot tell"),
        ({}, "50 60 60 60 50", "Cannot tell"),
        ({}, "50 50 60 61 62 50 50", "1 trigger in"),
        ({}, "50 60 61 62 62 62 62", "At least 1 trigger in"),
        ({"cooldown": 2, "cooldown_mode": "until_quiet"}, "50 60 61 62 62", "Cannot"),
        ({"window_mode": "fixed"}, "50 60 61 62 62", "Cannot tell"),
        ({"in_a_row": True}, "50 60 61 50 50 62 63 64", "1 trigger in"),
    ],
)
async def test_repeated_readings_get_a_number_only_where_it_is_true(
    home, options, readings, summary
):
    await home.add(
        **watching("sensor.a", kind="threshold"),
        above=55,
        count_when="reading",
        **options,
    )
    await home.report("sensor.a", *readings.split())
    report = await backtest(home)
    assert report["summary"].startswith(summary)
    assert report["triggers"] == (None if summary.startswith("Cannot") else 1)
    assert report["at_least"] == summary.startswith("At least")


@cases("sources.jsonl")
async def test_the_cases_have_the_same_result_in_the_backtest(home, case):
    verbs = {step[1] for step in case["steps"]}
    # The recorder leaves out the attribute that marks a placeholder.
    if "boot" in verbs or "restored" in str(case):
        pytest.skip("the history does not hold what happened")
    await play(home, case)
    report = await backtest(home)
    if case["name"] == "same-scene-number-again":
        assert report["triggers"] is None
    else:
        assert report["times"] == list(map(at, case["triggers"]))


async def test_one_counters_fault_does_not_cost_the_others_their_answers(home):
    await home.report("sensor.a", "1", "2")
    await home.add(name="Other")
    await home.add(**watching("sensor.a"))
    both = {"entity_id": ["sensor.pump", "sensor.other"]}
    reports = await home.hass.services.async_call(
        DOMAIN, "backtest", both, True, return_response=True
    )
    assert reports["sensor.pump"]["candidates"] == 1
    assert reports["sensor.other"]["error"] == "kind_has_no_history"


async def test_a_database_error_is_translated(home):
    await home.add(**watching("sensor.a"))
    error = OperationalError("SELECT", {}, Exception("database is locked"))
    with (
        patch.object(Database, "read_numbers", side_effect=error),
        pytest.raises(
            ServiceValidationError, match=r"could not be read \(database is l"
        ),
    ):
        await backtest(home)


@pytest.mark.parametrize("ending", ["shutdown", "crash"])
async def test_a_restart_is_no_candidate(home, ending):
    recorder = get_instance(home.hass)

    def boot(time):
        with session_scope(hass=home.hass) as session:
            session.add(RecorderRuns(start=time, created=time))

    await home.report("switch.a", "off", "on", "off")
    await home.wait(1)
    if ending == "shutdown":
        recorder.queue_task(Event(EVENT_HOMEASSISTANT_STOP))
        await home.report("switch.a", "unavailable")
    await home.wait(60)
    await async_wait_recording_done(home.hass)
    await recorder.async_add_executor_job(boot, dt_util.utcnow())
    await home.report("switch.a", "unavailable", "on", "unavailable", "on")
    await home.wait(1)
    recorder.queue_task(Event(EVENT_HOMEASSISTANT_STARTED))
    await home.report("switch.a", "unavailable")

    await home.add(**watching("switch.a"), to=["on", "unavailable"], count_limit=1)
    assert (await backtest(home))["times"] == [at(2), at(home.now)]


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, {}, "no history of triggers and actions"),
        (
            watching("sensor.a", conditions=["{{ true }}"]),
            {},
            "conditions cannot be replayed",
        ),
        (watching("sensor.a", "sensor.secret"), {}, "set to exclude sensor.secret"),
        (
            watching(*(f"sensor.n{n}" for n in range(5))),
            {},
            "sensor.n1, sensor.n2… yet",
        ),
        (watching("sensor.a", attribute="level"), {}, "no history of that attribute"),
        ({"kind": "state", "target": {"area_id": "void"}}, {}, "holds no entities"),
        (watching("sensor.a"), {"duration": -1}, "The duration must be"),
        (watching("sensor.a"), {"count_limit": 2.5}, "whole number"),
        (watching("sensor.a"), {"window_mode": "round"}, "one of: sliding, fixed"),
    ],
)
async def test_no_misleading_zero(home, options, data, message):
    await home.report("sensor.a", "1", "2")
    await home.report("sensor.secret", "1", "2")
    await home.add(**options)
    with pytest.raises(ServiceValidationError, match=message):
        await backtest(home, **data)


async def test_an_excluded_member_of_a_label_is_named(home):
    label = lr.async_get(home.hass).async_create("Watched").label_id
    registry = er.async_get(home.hass)
    for name in ("a", "secret"):
        registry.async_get_or_create("sensor", "test", name, suggested_object_id=name)
        registry.async_update_entity(f"sensor.{name}", labels={label})
        await home.report(f"sensor.{name}", "1", "2")
    await home.add(kind="state", target={"label_id": label})
    report = await backtest(home)
    assert (report["candidates"], report["left_out"]) == (1, ["sensor.secret"])


async def test_too_many_rows_are_refused(home):
    await home.report("sensor.a", *range(6))
    await home.add(**watching("sensor.a"))
    home.limit(rows=5)
    with pytest.raises(ServiceValidationError, match=r"more than 5 rows.*shorter"):
        await backtest(home)
    assert (await backtest(home, duration=4.5))["candidates"] == 5
