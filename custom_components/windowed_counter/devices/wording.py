"""Words the notices of device counters. They say what was seen, and for how long."""

from collections.abc import Mapping
from typing import Any

from homeassistant.core import HomeAssistant

from ..engine.model import MINUTE, Candidate
from ..fleet.model import Alert, hub_of
from ..settings.wording import describe_duration, translate, translate_number
from ..sources.names import list_names, name_of_key


def as_candidate(alert: Alert) -> Candidate:
    """Return an alert as a counter keeps it, and puts it in its events."""
    data: dict[str, Any] = {"length": alert.length / 1000}
    if alert.usual is not None:
        data["usual"] = alert.usual / 1000
    if hub_of(alert.key):
        data["devices"] = list(alert.devices)
    return Candidate(alert.key, alert.reason, data)


def word_alert(hass: HomeAssistant, alert: Alert) -> str:
    """Return the message for an alert."""
    return _word_trouble(hass, as_candidate(alert).as_dict())


def word_device_notice(hass: HomeAssistant, event: Mapping[str, Any]) -> dict[str, Any]:
    """Return the words and the `devices` of a trigger or a clear about one key."""
    candidate, key = event["candidate"] or {}, event.get("key") or ""
    data = candidate["data"] if isinstance(candidate.get("data"), dict) else {}
    notice: dict[str, Any] = {}
    if hub_of(key):
        notice["devices"] = event.get("devices", data.get("devices", []))
    if event["type"] != "triggered" or not key:
        return notice
    if event["rule"] == "too_rarely" and "length" in data:
        notice["title"] = translate(hass, "common.title_stopped", name=event["name"])
        notice["message"] = _word_trouble(hass, candidate)
    elif event["rule"] == "too_often" and candidate.get("state") == "unavailable":
        name = name_of_key(hass, key)
        notice["message"] = translate_number(
            hass,
            "outage_dropouts" if hub_of(key) else "device_dropouts",
            event["live_count"],
            device=name,
            hub=name,
            span=_roughly(hass, event["span"]),
        )
    return notice


def _word_trouble(hass: HomeAssistant, candidate: Mapping[str, Any]) -> str:
    reason, data = candidate["state"], candidate["data"]
    name, duration = name_of_key(hass, candidate["key"]), _roughly(hass, data["length"])
    if devices := data.get("devices"):
        words = "common.outage_silent" if reason == "silent" else "common.outage_away"
        return translate(
            hass,
            "common.outage_with_names",
            summary=translate(hass, words, number=len(devices), hub=name),
            duration=duration,
            names=list_names(sorted(name_of_key(hass, each) for each in devices)),
        )
    words = f"common.device_{reason}{'_usual' if 'usual' in data else ''}"
    usual = _roughly(hass, data.get("usual", 0))
    return translate(hass, words, device=name, duration=duration, usual=usual)


def _roughly(hass: HomeAssistant, seconds: float) -> str:
    """Return a duration with no seconds, unless it is shorter than a minute."""
    step = MINUTE / 1000
    return describe_duration(
        hass, step * round(seconds / step) if seconds > step else seconds
    )
