"""The logbook's line for a trigger."""

from collections.abc import Callable
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback

from .const import DOMAIN, EVENT_TRIGGERED
from .settings.wording import describe_duration, translate
from .sources.names import list_names, name_of_key


@callback
def async_describe_events(
    hass: HomeAssistant,
    describe_event: Callable[[str, str, Callable[[Event], dict[str, Any]]], None],
) -> None:
    """Say why a counter triggered: `3 in 42 s: Hall, Kitchen`."""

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
            message += ": " + list_names([name_of_key(hass, key) for key in keys[:6]])
        return {
            "name": data["name"],
            "message": message,
            "entity_id": data["entity_id"],
        }

    describe_event(DOMAIN, EVENT_TRIGGERED, describe)
