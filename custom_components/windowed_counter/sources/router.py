"""Brings entities' reports to the counters that watch them.

It stands in for `async_track_state_change_event` so that reports are judged in the
bus's filter. Most are no candidate, and then the bus neither builds nor dispatches an
event, which costs more than the counting does.
"""

import logging
from collections.abc import Mapping
from typing import Any, Protocol

from homeassistant.core import CALLBACK_TYPE, Context, Event, HomeAssistant, callback
from homeassistant.util.event_type import EventType
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..engine.model import Candidate

_LOGGER = logging.getLogger(__name__)


class Watcher(Protocol):
    """One counter's end of the route."""

    def inspect(self, report: Mapping[str, Any]) -> Candidate | None:
        """Take note of a report, and return any candidate in it."""

    def deliver(self, candidate: Candidate, cause: Context) -> None:
        """Count a candidate."""


class Router:
    """One bus listener for all counters, for as long as any has a use for it."""

    def __init__(self, hass: HomeAssistant, event_type: EventType[Any]) -> None:
        self._hass = hass
        self._event_type = event_type
        self._watchers: dict[str, list[Watcher]] = {}
        self._found: list[tuple[Watcher, Candidate]] = []
        self._stop_listening: CALLBACK_TYPE

    @classmethod
    def shared(cls, hass: HomeAssistant, event_type: EventType[Any]) -> Router:
        """Return the router for a type of event."""
        key: HassKey[Router] = HassKey(f"{DOMAIN}_{event_type}")
        return hass.data.setdefault(key, cls(hass, event_type))

    def add(self, entity_id: str, watcher: Watcher) -> None:
        """Start routing an entity's reports to a watcher."""
        if not self._watchers:
            self._stop_listening = self._hass.bus.async_listen(
                self._event_type, self._deliver, self._inspect
            )
        self._watchers.setdefault(entity_id, []).append(watcher)

    def remove(self, entity_id: str, watcher: Watcher) -> None:
        """Undo `add`."""
        self._watchers[entity_id].remove(watcher)
        if not self._watchers[entity_id]:
            del self._watchers[entity_id]
        if not self._watchers:
            self._stop_listening()

    @callback
    def _inspect(self, report: Mapping[str, Any]) -> bool:
        for watcher in self._watchers.get(report["entity_id"], ()):
            if candidate := watcher.inspect(report):
                self._found.append((watcher, candidate))
        return bool(self._found)

    @callback
    def _deliver(self, event: Event[Any]) -> None:
        found, self._found = self._found, []
        for watcher, candidate in found:
            try:
                watcher.deliver(candidate, event.context)
            except Exception:
                # One counter's fault must not cost the others their count.
                _LOGGER.exception("Could not count %s", candidate["key"])
