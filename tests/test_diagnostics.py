"""Diagnostics give nothing private away."""

import json

from custom_components.windowed_counter.diagnostics import (
    async_get_config_entry_diagnostics,
)

from .home import at, watching


async def test_wanted_states_and_templates_are_hidden(home):
    held = {"condition": "state", "entity_id": "a.b", "state": "secret"}
    entry = await home.add(
        **watching("sensor.keypad", to=["secret"], **{"from": ["secret too"]}),
        conditions=[
            {**held, "for": "{{ 'secret' | count }}"},
            {**held, "for": {"minutes": 5, "seconds": "{{ 'secret' | count }}"}},
            {**held, "enabled": "{{ 'secret' != '' }}"},
        ],
    )
    report = await async_get_config_entry_diagnostics(home.hass, entry)
    assert "secret" not in json.dumps(report)
    assert report["options"]["conditions"][1]["for"]["minutes"] == 5


async def test_secrets_keys_and_data_are_hidden(home):
    entry = await home.add(
        kind="trigger",
        grouping="separate",
        triggers=[
            {"triggers": [{"trigger": "webhook", "webhook_id": "secret"}]},
            {
                "trigger": "event",
                "event_type": "login",
                "event_data": {"pin": "secret"},
            },
        ],
        key="{{ 'secret' }}",
        conditions=["{{ 'secret' != '' }}"],
    )
    await home.act("count", key="secret", data="secret")
    report = await async_get_config_entry_diagnostics(home.hass, entry)

    assert "secret" not in json.dumps(report)
    assert report["options"]["triggers"][1]["event_type"] == "login"
    assert (report["state"], report["attributes"]["count"]) == ("counting", 1)
    assert report["recent_candidates"] == [{"time": at(0), "outcome": "counted"}]
