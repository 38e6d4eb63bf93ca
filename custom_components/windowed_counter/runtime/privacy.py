"""Keeps what a counter knows from users who may not read it, and from the recorder."""

from contextlib import suppress
from typing import Any

from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_READ
from homeassistant.core import Event, HomeAssistant, valid_entity_id

from ..const import EVENT_CLEARED, EVENT_OTHER, EVENT_QUERY, EVENT_TRIGGERED


def sees_states(user: User) -> bool:
    """Return whether a user may see candidates' states, which can be any entity's."""
    return user.permissions.access_all_entities(POLICY_READ)


def sees_key(user: User, key: str) -> bool:
    """Return whether a user may see a key."""
    return not valid_entity_id(key) or user.permissions.check_entity(key, POLICY_READ)


def as_seen_by(user: User | None, answer: Any) -> Any:
    """Return an action's answer without the keys and states that a user may not see."""
    if user is None or sees_states(user):
        return answer

    def hide_key(part: dict[str, Any]) -> dict[str, Any]:
        key = part.get("key")
        return part | {"key": None} if key and not sees_key(user, key) else part

    answer = hide_key(answer)
    if candidate := answer.get("candidate"):
        answer = answer | {"candidate": hide_key(candidate) | {"state": None}}
    if "keys" in answer:
        answer = answer | {"keys": list(map(hide_key, answer["keys"]))}
    return answer


def limit_recording(hass: HomeAssistant) -> None:
    """Keep the frequent events, and each candidate's state and data, from the recorder.

    An event is redacted only as the recorder turns it into a row, so the user's filters
    apply as usual. Excluding its type and queuing a copy would not do, because a purge
    with `apply_filter` deletes every row of an excluded type.
    """
    # There may be no recorder, and it has no public way to do either.
    with suppress(ImportError, KeyError, AttributeError):
        from homeassistant.helpers.recorder import get_instance

        rows = get_instance(hass).event_data_manager
        serialize = rows.serialize_from_event
        rows.serialize_from_event = lambda event: serialize(_redacted(event))  # type: ignore[method-assign]
    with suppress(ImportError, KeyError, AttributeError):
        from homeassistant.helpers.recorder import get_instance

        get_instance(hass).exclude_event_types.update((EVENT_OTHER, EVENT_QUERY))


def _redacted(event: Event) -> Event:
    if event.event_type not in (EVENT_TRIGGERED, EVENT_CLEARED):
        return event
    # Anyone can fire an event of these types, with any data.
    if not isinstance(candidate := event.data.get("candidate"), dict):
        return event
    kept = {"key": candidate.get("key")}
    return Event(event.event_type, {**event.data, "candidate": kept})
