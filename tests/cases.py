"""Plays the scenarios in the fixtures' JSON lines files."""

from datetime import datetime

import pytest
from homeassistant.core import CoreState

from .home import read_lines


def cases(*names):
    """Return a mark that runs a test once for each case in these files."""
    found = [case for name in names for case in read_lines(name)]
    return pytest.mark.parametrize("case", found, ids=lambda case: case["name"])


def set_states(home, states):
    for entity_id, state in states.items():
        report = state if isinstance(state, list) else [state]
        home.hass.states.async_set(entity_id, *report)


async def play(home, case):
    """Set a case's counter up, take its steps, and check what it expects on the way."""
    if "start" in case:
        await home.hass.config.async_set_time_zone(case["time_zone"])
        home.begin_at(datetime.fromisoformat(case["start"]))
    set_states(home, case["initial"])
    await home.add(**case["options"])
    # Any recorder is read in real time, which the frozen clock must not outrun.
    await home.fill()
    presses = {}

    for time, *step in case["steps"]:
        await home.until(time)
        match step:
            case ["state", entity_id, *report]:
                set_states(home, {entity_id: report})
            case ["press", entity_id, event_type]:
                presses[entity_id] = [home.iso_now, {"event_type": event_type}]
                set_states(home, {entity_id: presses[entity_id]})
            case ["replay", entity_id]:
                set_states(home, {entity_id: presses[entity_id]})
            case ["event", event_type, data]:
                await home.fire(event_type, **data)
            case ["count", *key]:
                await home.count_keys(*key or [None])
            case ["action", name, data]:
                await home.act(name, **data)
            case ["restart", seconds]:
                await home.restart(seconds)
            case ["boot", seconds, states]:
                await home.unload()
                await home.wait(seconds)
                home.hass.set_state(CoreState.not_running)
                set_states(home, states)
                await home.load()
            case ["started"]:
                await home.finish_booting()
            case ["edit", options]:
                await home.edit(**options)
            case _:
                await check(home, step)
        await home.settle()

    assert [trigger["at"] for trigger in home.triggers] == case["triggers"]
    clears = [event for event in home.events if event["type"] == "cleared"]
    assert [clear["at"] for clear in clears] == case.get("clears", [])
    if "causes" in case:
        assert [clear["cause"] for clear in clears] == case["causes"]


async def check(home, step):
    match step:
        case ["expect_count", count]:
            assert home.count == count
        case ["expect_state", state]:
            assert home.status.state == state
        case ["expect_active", active]:
            assert home.verdict.state == ("on" if active else "off")
        case ["expect_keys", keys]:
            assert sorted(home.verdict.attributes["active_keys"]) == keys
        case ["expect_live", key, count]:
            assert (await home.act("query", response=True, key=key))["count"] == count
        case ["expect_repair", is_open]:
            assert bool(home.issues) == bool(home.problem) == is_open
        case ["expect_expired", when, total]:
            expired = [e for e in home.events if e["type"] == "windowexpired"]
            assert [(e["at"], e["total"]) for e in expired] == [(when, total)]
        case _:
            pytest.fail(f"unknown step {step}")
