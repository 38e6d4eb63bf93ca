"""Words a trigger or a clear once, for notices, the logbook and the blueprint."""

from collections.abc import Collection, Mapping
from heapq import nsmallest
from typing import Any, Final

from homeassistant.core import HomeAssistant

from ..engine.model import ALL_CLEARS
from ..engine.windows import LENGTHLESS_MODES
from ..settings.wording import describe_duration, translate, translate_number
from ..sources.names import list_names, name_of_source

_NAMED: Final = 5


def word_notice(
    hass: HomeAssistant,
    event: Mapping[str, Any],
    options: Mapping[str, Any],
    members: Collection[str] = (),
) -> dict[str, str | None]:
    """Return the `title`, the `message` and any `key_name` for an event."""
    if event["type"] == "cleared":
        kind = "all_clear" if event["cause"] in ALL_CLEARS else "turned_off"
        duration = describe_duration(hass, event["duration"])
        message = translate(hass, f"common.message_{kind}", duration=duration)
    else:
        # The recorder may still hold events from before there were several rules.
        kind = event.get("rule", "nth")
        placeholder, describe = _TIME_IN_MESSAGE.get(kind, ("span", _span))
        values = {"limit": event["count_limit"], placeholder: describe(hass, event)}
        message = translate_number(
            hass, f"message_{kind}", event["live_count"], **values
        )
    # One name more than is shown makes the list end with a sign that there are more.
    keys = _keys(event, kind, members)[: _NAMED + 1]
    names = [name_of_source(hass, options, key) for key in keys]
    notice: dict[str, str | None] = {
        "title": translate(hass, f"common.title_{kind}", name=event["name"]),
        "message": f"{message}: {list_names(names, _NAMED)}" if names else message,
    }
    return (
        notice | {"key_name": names[0] if names else None} if "key" in event else notice
    )


def _keys(event: Mapping[str, Any], kind: str, members: Collection[str]) -> list[str]:
    """Return the sources that an event is about."""
    if "key" in event:
        return [event["key"]] if event["key"] else []
    if event["type"] == "cleared" or kind == "too_rarely":
        # This verdict is on all the sources, and not just on those that counted.
        return nsmallest(_NAMED + 1, members)
    return list(event["counted_keys"])


def _span(hass: HomeAssistant, event: Mapping[str, Any]) -> str:
    if event["span"] < 1:
        return translate(hass, "common.moment")
    return describe_duration(hass, event["span"])


def _window(hass: HomeAssistant, event: Mapping[str, Any]) -> str:
    return describe_duration(hass, event["window"] or 0)


def _within(hass: HomeAssistant, event: Mapping[str, Any]) -> str:
    if event["window_mode"] in LENGTHLESS_MODES:
        return translate(hass, f"common.within_{event['window_mode']}")
    return translate(hass, "common.within", duration=_window(hass, event))


# A message tells how long its counts took, but these rules tell of their window.
_TIME_IN_MESSAGE: Final = {
    "too_rarely": ("window", _window),
    "at_most": ("within", _within),
}
