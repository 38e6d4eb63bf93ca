"""The backtest under the form."""

from unittest.mock import patch

import pytest

from custom_components.windowed_counter.history import past

from ..home import DOMAIN, at

WATCH = {"name": "Pump", "target": {"entity_id": ["switch.a"]}}


@pytest.fixture
async def preview(recorded_home, hass_ws_client):
    """Return a function that asks for a preview, and returns the error or the row."""

    async def ask(form, user_input, flow_type="config_flow", token=None):
        client = await hass_ws_client(recorded_home.hass, *[token] if token else [])
        await client.send_json_auto_id(
            {
                "type": f"{DOMAIN}/start_preview",
                "flow_id": form["flow_id"],
                "flow_type": flow_type,
                "user_input": user_input,
            }
        )
        result = await client.receive_json()
        return result.get("error") or (await client.receive_json())["event"]

    return ask


async def test_it_follows_the_input_and_reads_history_once(preview, home):
    await home.report("switch.a", *["off", "on"] * 6)
    await home.until(120)
    form = await home.create("state", WATCH, {"to": ["on"]})
    assert form["preview"] == DOMAIN

    with patch.object(past, "read_rows", wraps=past.read_rows) as read:
        rows = [
            await preview(form, {"count_limit": n, "window": 60}) for n in (3, 6, 7)
        ]
    period = "in the last 1 min 59 s (all the history there is)"
    assert [(row["state"], row["attributes"]["friendly_name"]) for row in rows] == [
        (f"2 triggers {period}", "Peak count 3, last trigger 2027-03-01 10:30"),
        (f"1 trigger {period}", "Peak count 6, last trigger 2027-03-01 10:30"),
        (f"0 triggers {period}", "Peak count 6"),
    ]
    assert rows[0]["attributes"]["times"] == [at(6), at(12)]
    assert read.call_count == 1


async def test_it_works_while_editing(preview, home):
    await home.report("switch.a", "off", "on", "off")
    await home.create("state", WATCH, {}, {})
    form = await home.configure(WATCH, {})
    row = await preview(form, {"count_limit": 1, "window": 1}, "options_flow")
    assert row["state"].startswith("2 triggers")


@pytest.mark.parametrize(
    ("user_input", "message"),
    [
        ({"count_limit": 3, "window": 60}, "no history for switch.a"),
        ({"count_limit": 0, "window": 60}, "whole number"),
        ({"count_limit": None}, "whole number"),
        (
            {"count_limit": 3, "window": 9, "advanced": {"conditions": ["{{ 1 }}"]}},
            "conditions",
        ),
    ],
)
async def test_it_says_why_there_is_no_answer(preview, home, user_input, message):
    form = await home.create("state", WATCH, {})
    assert message in (await preview(form, user_input))["state"]


async def test_it_is_for_admins_and_open_flows(
    preview, home, hass_read_only_access_token
):
    form = await home.create("state", WATCH, {})
    refused = await preview(form, {}, token=hass_read_only_access_token)
    assert refused["code"] == "unauthorized"
    home.hass.config_entries.flow.async_abort(form["flow_id"])
    assert (await preview(form, {}))["translation_key"] == "no_such_flow"
