"""The logbook's line for a trigger."""

from collections.abc import Callable
from typing import Any, Final

from homeassistant.core import Event, HomeAssistant, callback, valid_entity_id

from .const import DOMAIN, EVENT_TRIGGERED
from .settings.wording import describe_duration, translate

_SOURCES_NAMED: Final = 5


@callback
def async_describe_events(
    hass: HomeAssistant,
    describe_event: Callable[[str, str, Callable[[Event], dict[str, Any]]], None],
) -> None:
    """Say why a counter triggered: `3 in 42 s: Hall, Kitchen`."""

    def name_of(key: str) -> str:
        state = hass.states.get(key) if valid_entity_id(key) else None
        return state.name if state else key

    @callback
    def describe(event: Event) -> dict[str, Any]:
        data = event.data
        message = translate(
            hass,
            "common.logbook",
            count=data["live_count"],
            duration=describe_duration(hass, data["span"]),
        )
        if keys := data["counted_keys"]:
            message += ": " + ", ".join(map(name_of, keys[:_SOURCES_NAMED]))
            message += "…" if keys[_SOURCES_NAMED:] else ""
        return {
            "name": data["name"],
            "message": message,
            "entity_id": data["entity_id"],
        }

    describe_event(DOMAIN, EVENT_TRIGGERED, describe)
