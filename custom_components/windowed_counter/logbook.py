"""The logbook's lines for triggers, clears and commands."""

from collections.abc import Callable, Mapping
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback

from .const import DOMAIN, EVENT_CLEARED, EVENT_COMMAND, EVENT_TRIGGERED
from .runtime.lookup import entry_of
from .settings.wording import describe_duration, translate
from .sources.names import list_names, name_of_source


@callback
def async_describe_events(
    hass: HomeAssistant,
    describe_event: Callable[[str, str, Callable[[Event], dict[str, Any]]], None],
) -> None:
    """Say what a counter did and why, such as `3 in 42 s: Hall, Kitchen`."""

    @callback
    def describe(event: Event) -> dict[str, Any]:
        data = event.data
        message = _message(hass, data)
        if keys := [data["key"]] if data.get("key") else data.get("counted_keys"):
            entry = entry_of(hass, data["entity_id"])
            options = entry.options if entry else {}
            message += ": " + list_names(
                [name_of_source(hass, options, k) for k in keys]
            )
        return {
            "name": data["name"],
            "message": message,
            "entity_id": data["entity_id"],
        }

    for event_type in (EVENT_TRIGGERED, EVENT_CLEARED, EVENT_COMMAND):
        describe_event(DOMAIN, event_type, describe)


def _message(hass: HomeAssistant, data: Mapping[str, Any]) -> str:
    line, seconds = data["type"], data.get("value", 0)
    if line == "cleared":
        is_recovery = data["cause"] in ("count", "time")
        line, seconds = "recovered" if is_recovery else "cleared", data["duration"]
    elif line == "triggered" and data.get("rule") == "too_rarely":
        line, seconds = "too_rarely", data["window"]
    elif line == "triggered":
        seconds = data["span"]
    return translate(
        hass,
        f"common.logbook_{line}",
        count=data.get("live_count", data.get("value")),
        duration=describe_duration(hass, seconds),
    )
