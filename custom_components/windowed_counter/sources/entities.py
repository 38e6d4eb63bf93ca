"""Candidates from entities: the kinds `state` and `threshold`."""

from collections.abc import Mapping
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED, EVENT_STATE_REPORTED
from homeassistant.core import Context, CoreState, callback
from homeassistant.helpers.start import async_at_started

from ..engine.detector import DROPOUTS, Detector, detector_for
from ..engine.model import Candidate
from ..runtime.clock import wall_time
from ..runtime.loop_guard import FeedbackLoop
from ..runtime.runtime import Runtime
from ..settings.options import EntitySource, parse_options
from .missing import async_check_missing
from .router import Router
from .target import Target


class EntityWatcher:
    """Gives each member of a target a detector, and feeds it that entity's reports."""

    def __init__(self, runtime: Runtime, source: EntitySource) -> None:
        self._hass = runtime.hass
        self._runtime = runtime
        self._rule = source.rule
        self._target = Target(runtime.hass, source.target)
        self._detectors: dict[str, Detector] = {}
        self._routers = [Router.shared(runtime.hass, EVENT_STATE_CHANGED)]
        if source.rule.counts_repeats:
            self._routers.append(Router.shared(runtime.hass, EVENT_STATE_REPORTED))

    @callback
    def async_start(self) -> None:
        """Watch until the config entry is unloaded."""
        on_unload = self._runtime.entry.async_on_unload
        on_unload(lambda: self._watch(set(), {}))
        on_unload(self._target.async_track(self._registry_changed))
        self._registry_changed({})
        on_unload(async_at_started(self._hass, self._check_missing))

    def inspect(self, report: Mapping[str, Any]) -> Candidate | None:
        """Pass a report through its entity's detector."""
        entity_id, new = report["entity_id"], report["new_state"]
        # A report that changes nothing has no old state of its own.
        old = report.get("old_state", new)
        if new is None or old is None:
            if entity_id in self._target.selected.referenced:
                self._check_missing()
            if new is None:
                return None
        state, attributes = new.state, new.attributes
        repeat = old is not None and old.state == state and old.attributes == attributes
        value = self._detectors[entity_id].observe(
            state, attributes, new.last_updated_timestamp * 1000, repeat
        )
        if value is None or (
            value in DROPOUTS and self._hass.state is not CoreState.running
        ):
            return None
        return {"key": entity_id, "state": value, "data": None}

    def deliver(self, candidate: Candidate, cause: Context) -> None:
        """Count a candidate."""
        try:
            self._runtime.count(candidate, cause)
        except FeedbackLoop:
            # The guard has told the user.
            return

    @callback
    def _check_missing(self, *_: Any) -> None:
        async_check_missing(self._runtime, self._target)

    @callback
    def _registry_changed(self, change: Mapping[str, Any]) -> None:
        carried = {}
        if old := change.get("old_entity_id"):
            self._follow_rename(old, change["entity_id"])
            # Its last value carries over, so the move itself is no change.
            carried[change["entity_id"]] = self._detectors.get(old)
        self._watch(self._target.entity_ids(self._runtime.entry.entry_id), carried)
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
        self._runtime.rename_key(old, new, parse_options(entry.options))

    def _watch(self, members: set[str], carried: Mapping[str, Detector | None]) -> None:
        for entity_id in members - self._detectors.keys():
            detector = carried.get(entity_id) or self._baseline(entity_id)
            self._detectors[entity_id] = detector
            for router in self._routers:
                router.add(entity_id, self)
        for entity_id in self._detectors.keys() - members:
            del self._detectors[entity_id]
            for router in self._routers:
                router.remove(entity_id, self)

    def _baseline(self, entity_id: str) -> Detector:
        now = wall_time()
        detector = detector_for(self._rule, entity_id, now)
        if state := self._hass.states.get(entity_id):
            detector.observe(state.state, state.attributes, now, False)
        return detector
