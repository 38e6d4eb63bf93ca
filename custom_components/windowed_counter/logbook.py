"""The logbook's lines for triggers, clears and commands."""

from collections.abc import Callable, Mapping
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback

from .const import DOMAIN, EVENT_CLEARED, EVENT_COMMAND, EVENT_TRIGGERED
from .runner.notices import word_notice
from .runtime.lookup import entry_of
from .settings.wording import describe_duration, translate
from .sources.names import name_of_source


@callback
def async_describe_events(
    hass: HomeAssistant,
    describe_event: Callable[[str, str, Callable[[Event], dict[str, Any]]], None],
) -> None:
    """Say what a counter did and why, in the words of its notices."""

    @callback
    def describe(event: Event) -> dict[str, Any]:
        data = event.data
        return {
            "name": data["name"],
            "message": data.get("message") or _message(hass, data),
            "entity_id": data["entity_id"],
        }

    for event_type in (EVENT_TRIGGERED, EVENT_CLEARED, EVENT_COMMAND):
        describe_event(DOMAIN, event_type, describe)


def _message(hass: HomeAssistant, data: Mapping[str, Any]) -> str | None:
    """Word a command, or an event that an earlier release recorded with no words."""
    entry = entry_of(hass, data["entity_id"])
    options: Mapping[str, Any] = entry.options if entry else {}
    if "command" not in data:
        return word_notice(hass, data, options)["message"]
    value = data.get("value", 0)
    message = translate(
        hass,
        f"common.logbook_{data['type']}",
        count=value,
        duration=describe_duration(hass, value),
    )
    key = data["key"]
    return f"{message}: {name_of_source(hass, options, key)}" if key else message
