"""Diagnostics give nothing private away."""

import json

import pytest
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.helpers import device_registry as dr
from pytest_homeassistant_custom_component.components.diagnostics import (
    get_diagnostics_for_config_entry,
)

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


@pytest.mark.parametrize(
    ("how", "state"),
    [("entry", "not_loaded"), ("device", "loaded"), ("failure", "setup_error")],
)
async def test_a_counter_that_does_not_run_has_diagnostics(
    home, hass_client, how, state
):
    hass = home.hass
    entry = await home.add(count_limit=0 if how == "failure" else 3)
    if how == "entry":
        await hass.config_entries.async_set_disabled_by(
            entry.entry_id, ConfigEntryDisabler.USER
        )
    elif how == "device":
        devices = dr.async_get(hass)
        (device,) = dr.async_entries_for_config_entry(devices, entry.entry_id)
        devices.async_update_device(device.id, disabled_by=dr.DeviceEntryDisabler.USER)
        await home.settle()
        await home.restart()
    report = await get_diagnostics_for_config_entry(hass, hass_client, entry)
    assert (report["options"]["name"], report["setup"]["state"]) == ("Pump", state)
    assert report["setup"]["error"] == (
        "invalid_count_limit" if how == "failure" else None
    )
