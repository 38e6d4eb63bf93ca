"""Needs from the field, each with its right result."""

import pytest

from .home import at, read_lines


@pytest.mark.parametrize("case", read_lines("cases.jsonl"), ids=lambda c: c["name"])
async def test_case(home, case):
    set_state = home.hass.states.async_set
    for entity_id, state in case["initial"].items():
        set_state(entity_id, state)
    await home.add(**case["options"])
    presses = {}

    for time, *step in case["steps"]:
        await home.until(time)
        match step:
            case ["state", *report]:
                set_state(*report)
            case ["press", entity_id, event_type]:
                presses[entity_id] = (at(time), {"event_type": event_type})
                set_state(entity_id, *presses[entity_id])
            case ["replay", entity_id]:
                set_state(entity_id, *presses[entity_id])
            case ["event", event_type, data]:
                await home.fire(event_type, **data)
            case ["count", *key]:
                await home.count_keys(*key or [None])
            case ["restart", seconds]:
                await home.restart(seconds)
            case ["edit", options]:
                await home.edit(**options)
            case ["expect_count", count]:
                assert home.count == count
            case ["expect_state", state]:
                assert home.status.state == state
            case ["expect_expired", when, total]:
                expired = [e for e in home.events if e["type"] == "windowexpired"]
                assert [(e["at"], e["total"]) for e in expired] == [(when, total)]
            case _:
                pytest.fail(f"unknown step {step}")
        await home.settle()

    assert [trigger["at"] for trigger in home.triggers] == case["triggers"]
