"""The original node's recorded behaviour, through the actions and the bus."""

from contextlib import suppress

import pytest
from homeassistant.exceptions import ServiceValidationError

from .home import read_lines


@pytest.mark.parametrize("trace", read_lines("traces.jsonl"), ids=lambda t: t["name"])
async def test_trace(home, trace):
    config = trace["config"]
    await home.add(
        count_limit=float(config["count_limit"]),
        window_mode=config["window_mode"],
        **{
            name: {"milliseconds": config[f"{name}_ms"]}
            for name in ("window", "cooldown", "heartbeat")
        },
    )
    for time, action, *value in trace["steps"]:
        await home.until(time / 1000)
        data = {}
        if action == "setcountlimit":
            data = {"count_limit": value[0]}
        elif action == "setwindow":
            data = {"window": {"milliseconds": value[0]}}
        with suppress(ServiceValidationError):
            await home.act(action, **data)
    await home.until(trace["until"] / 1000)

    assert [
        [
            round(event["at"] * 1000),
            *map(event.get, ("type", "ignored", "source", "state")),
            *map(event.get, ("count", "count_limit")),
            *(
                round(event[name] * 1000)
                for name in ("window", "window_remaining", "cooldown_remaining")
            ),
            *map(event.get, ("ignored_count", "disabled")),
        ]
        for event in home.events
    ] == trace["events"]
    assert home.triggers == [e for e in home.events if e["type"] == "triggered"]
