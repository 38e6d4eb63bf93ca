"""Candidates from entities: the kinds `state` and `threshold`."""

from collections.abc import Mapping
from typing import Any

from homeassistant.core import CALLBACK_TYPE, CoreState, Event, callback
from homeassistant.helpers.event import (
    async_track_state_change_event,
    async_track_state_report_event,
)
from homeassistant.helpers.start import async_at_started

from ..clock import wall_time
from ..engine.detector import DROPOUTS, Detector, detector_for
from ..loop_guard import FeedbackLoop
from ..options import EntitySource, parse_options
from ..runtime import Runtime
from ..target import Target
from .missing import async_check_missing


class EntityWatcher:
    """Gives each member of a target a detector, and feeds it that entity's reports."""

    def __init__(self, runtime: Runtime, source: EntitySource) -> None:
        self._hass = runtime.hass
        self._runtime = runtime
        self._rule = source.rule
        self._target = Target(runtime.hass, source.target)
        self._detectors: dict[str, Detector] = {}
        self._listeners: dict[str, list[CALLBACK_TYPE]] = {}

    @callback
    def async_start(self) -> None:
        """Watch until the config entry is unloaded."""
        on_unload = self._runtime.entry.async_on_unload
        on_unload(lambda: self._watch(set()))
        on_unload(self._target.async_track(self._registry_changed))
        self._registry_changed({})
        on_unload(async_at_started(self._hass, self._check_missing))

    @callback
    def _check_missing(self, *_: Any) -> None:
        async_check_missing(self._runtime, self._target)

    @callback
    def _registry_changed(self, change: Mapping[str, Any]) -> None:
        if old := change.get("old_entity_id"):
            self._follow_rename(old, change["entity_id"])
        self._watch(self._target.entity_ids(self._runtime.entry.entry_id))
        self._check_missing()

    def _follow_rename(self, old: str, new: str) -> None:
        entry, before = self._runtime.entry, self._target.config
        self._target.rename(old, new)
        if self._target.config != before:
            self._hass.config_entries.async_update_entry(
                entry, options={**entry.options, "target": self._target.config}
            )
        elif old not in self._detectors:
            return
        if old in self._detectors:
            # Its last value carries over, so the move itself is no change.
            self._detectors[new] = self._detectors[old]
        self._runtime.rename_key(old, new, parse_options(entry.options))

    def _watch(self, entity_ids: set[str]) -> None:
        for entity_id in self._detectors.keys() - entity_ids:
            del self._detectors[entity_id]
            for remove in self._listeners.pop(entity_id, ()):
                remove()
        trackers: list[Any] = [async_track_state_change_event]
        if self._rule.counts_repeats:
            trackers.append(async_track_state_report_event)
        for entity_id in entity_ids - self._listeners.keys():
            if entity_id not in self._detectors:
                self._detectors[entity_id] = self._baseline(entity_id)
            self._listeners[entity_id] = [
                track(self._hass, entity_id, self._reported) for track in trackers
            ]

    def _baseline(self, entity_id: str) -> Detector:
        now = wall_time()
        detector = detector_for(self._rule, entity_id, now)
        if state := self._hass.states.get(entity_id):
            detector.observe(state.state, state.attributes, now, False)
        return detector

    @callback
    def _reported(self, event: Event[Any]) -> None:
        data = event.data
        entity_id, new = data["entity_id"], data["new_state"]
        # A report that changes nothing has no old state of its own.
        old = data.get("old_state", new)
        if new is None or old is None:
            if entity_id in self._target.selected.referenced:
                self._check_missing()
            if new is None:
                return
        value = self._detectors[entity_id].observe(
            new.state,
            new.attributes,
            event.time_fired_timestamp * 1000,
            old is not None
            and old.state == new.state
            and old.attributes == new.attributes,
        )
        if value is None or (
            value in DROPOUTS and self._hass.state is not CoreState.running
        ):
            return
        try:
            self._runtime.count(
                {"key": entity_id, "state": value, "data": None}, event.context
            )
        except FeedbackLoop:
            # The guard has told the user.
            return
