"""A card's end of the websocket."""

import pytest
from aiohttp.web import WebSocketResponse
from homeassistant.auth.models import Group
from pytest_homeassistant_custom_component.common import CLIENT_ID, MockUser

from ..home import DOMAIN


class Card:
    def __init__(self, home, socket):
        self.home = home
        self.socket = socket
        self._events = []

    async def call(self, command, **fields):
        """Send a command, and return its answer. Events are kept for later."""
        await self.socket.send_json_auto_id({"type": command, **fields})
        while (message := await self.socket.receive_json())["type"] == "event":
            self._events.append(message["event"])
        return message

    async def ask(self, command, entity_id="sensor.pump", **fields):
        return await self.call(f"{DOMAIN}/{command}", entity_id=entity_id, **fields)

    async def events(self):
        """Return the events that have been sent since this was last called."""
        await self.home.settle()
        await self.call("ping")
        events, self._events = self._events, []
        return events

    async def watch(self, **fields):
        """Subscribe, and return the first picture."""
        answer = await self.ask("subscribe", **fields)
        assert answer["success"]
        self.subscription = answer["id"]
        (picture,) = await self.events()
        return picture

    async def latest(self):
        """Let the feed's pause pass, and return the last picture that it sent."""
        await self.home.settle()
        await self.home.wait(1)
        return (await self.events())[-1]


@pytest.fixture
def open_card(home, hass_ws_client, monkeypatch):
    """Return a function that connects as an admin, or as a user with a policy."""
    # A jump of the clock would make the server's ping look unanswered.
    monkeypatch.setattr(WebSocketResponse, "_send_heartbeat", lambda _: None)

    async def open_card(policy=None):
        if policy is None:
            return Card(home, await hass_ws_client(home.hass))
        auth = home.hass.auth
        user = MockUser(groups=[Group(name="Some", policy={"entities": policy})])
        user.add_to_hass(home.hass)
        token = await auth.async_create_refresh_token(user, CLIENT_ID)
        access = auth.async_create_access_token(token)
        return Card(home, await hass_ws_client(home.hass, access))

    return open_card


@pytest.fixture
async def card(open_card):
    return await open_card()
