"""Asks for the preview under a form, with a recorder or without one."""

import pytest

from ..home import DOMAIN


@pytest.fixture
def preview(recorded_home, ask):
    return ask


@pytest.fixture
async def ask(home, hass_ws_client):
    """Return a function that asks for a preview, and returns the error or the row."""

    async def ask(form, user_input, flow_type="config_flow", token=None):
        client = await hass_ws_client(home.hass, *[token] if token else [])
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
