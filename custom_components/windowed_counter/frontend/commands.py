"""The card's websocket commands, and who may call them."""

from functools import partial
from typing import Any, Final

import voluptuous as vol
from homeassistant.auth.permissions.const import POLICY_READ
from homeassistant.components.websocket_api import async_register_command, decorators
from homeassistant.components.websocket_api.connection import ActiveConnection
from homeassistant.components.websocket_api.const import ERR_NOT_FOUND
from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import Unauthorized
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import VolDictType

from ..const import DOMAIN
from ..runtime.lookup import entry_of
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from .excluding import async_exclude, async_include
from .feed import Feed
from .tuning import Tuner, async_apply

_ENTITY: Final[VolDictType] = {vol.Required("entity_id"): cv.entity_id}
_DEVICE: Final[VolDictType] = {vol.Required("device_id"): str}
# The values are checked with the other options, whose errors are translated.
_CHANGES: Final[VolDictType] = {
    vol.Required("changes"): {vol.In(("count_limit", "window")): object}
}


@callback
def async_register_commands(hass: HomeAssistant) -> None:
    """Register the commands."""
    for command in (_subscribe, _tune, _try, _apply, _exclude, _include):
        async_register_command(hass, command)


@decorators.websocket_command(
    {
        vol.Required("type"): f"{DOMAIN}/subscribe",
        vol.Optional("with_recent", default=False): bool,
        **_ENTITY,
    }
)
@callback
def _subscribe(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    """Send a picture of a counter now, and again whenever it changes."""
    entity_id, user = msg["entity_id"], connection.user
    if not user.permissions.check_entity(entity_id, POLICY_READ):
        raise Unauthorized(entity_id=entity_id, permission=POLICY_READ)
    send = partial(connection.send_event, msg["id"])
    connection.send_result(msg["id"])
    feed = Feed(hass, entity_id, user, msg["with_recent"], send)
    connection.subscriptions[msg["id"]] = feed.close


@decorators.require_admin
@decorators.websocket_command({vol.Required("type"): f"{DOMAIN}/tune", **_ENTITY})
@callback
def _tune(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    """Read a counter's history, and keep it until the caller unsubscribes."""

    def send(answer: dict[str, Any]) -> None:
        # The frontend does not tell a card the ID of its subscription.
        connection.send_event(msg["id"], {"tuning": msg["id"], **answer})

    tuner = Tuner(_tunable(hass, msg["entity_id"]), send)
    connection.subscriptions[msg["id"]] = tuner
    connection.send_result(msg["id"])
    tuner.send_chart({})


@decorators.require_admin
@decorators.websocket_command(
    {
        vol.Required("type"): f"{DOMAIN}/try",
        vol.Required("tuning"): int,
        **_CHANGES,
    }
)
@callback
def _try(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    """Have the `tune` subscription with this ID send a chart for other settings."""
    if isinstance(tuner := connection.subscriptions.get(msg["tuning"]), Tuner):
        connection.send_result(msg["id"])
        tuner.send_chart(msg["changes"])
    else:
        connection.send_error(msg["id"], ERR_NOT_FOUND, "That tuning is not open.")


@decorators.require_admin
@decorators.websocket_command(
    {vol.Required("type"): f"{DOMAIN}/apply", **_ENTITY, **_CHANGES}
)
@callback
def _apply(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    """Save a limit or a window in a counter's options."""
    async_apply(_tunable(hass, msg["entity_id"]), msg["changes"])
    connection.send_result(msg["id"])


@decorators.require_admin
@decorators.websocket_command(
    {vol.Required("type"): f"{DOMAIN}/exclude", **_ENTITY, **_DEVICE}
)
@callback
def _exclude(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    """Have a counter stop watching a device."""
    async_exclude(hass, _entry(hass, msg["entity_id"]), msg["device_id"])
    connection.send_result(msg["id"])


@decorators.require_admin
@decorators.websocket_command(
    {vol.Required("type"): f"{DOMAIN}/include", **_ENTITY, **_DEVICE}
)
@callback
def _include(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    """Have a counter watch a device that had been left out."""
    async_include(hass, _entry(hass, msg["entity_id"]), msg["device_id"])
    connection.send_result(msg["id"])


def _entry(hass: HomeAssistant, entity_id: str) -> ConfigEntry:
    if (entry := entry_of(hass, entity_id)) is None:
        raise CounterError("no_counter")
    return entry


def _tunable(hass: HomeAssistant, entity_id: str) -> Runtime:
    """Return an entity's counter, or refuse if it has nothing to tune."""
    entry = _entry(hass, entity_id)
    if entry.state is not ConfigEntryState.LOADED:
        raise CounterError("no_counter")
    runtime: Runtime = entry.runtime_data
    if runtime.counter.settings.is_judged:
        raise CounterError("nothing_to_tune")
    return runtime
