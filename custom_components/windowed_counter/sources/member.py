"""Listens to one member of a target, and passes on what its detector finds."""

import logging
import time
from collections.abc import Callable, Hashable, Mapping
from math import inf
from typing import Any

from homeassistant.core import (
    CALLBACK_TYPE,
    Context,
    CoreState,
    Event,
    EventStateChangedData,
    EventStateReportedData,
    HomeAssistant,
    State,
    callback,
)
from homeassistant.helpers.event import (
    async_call_later,
    async_track_state_change_event,
    async_track_state_report_event,
)

from ..const import EARLY
from ..engine.detectors.base import Finding, Stage
from ..engine.detectors.follower import Filter, Follower, detector_for
from ..engine.detectors.numbers import NumberDetector, ThresholdFilter
from ..engine.inputs import Signal
from ..engine.model import Candidate
from ..settings.errors import Problems
from ..settings.values import printable
from .names import name_of_key
from .sink import Memory, Sink
from .target import combine
from .units import convert

_LOGGER = logging.getLogger(__name__)


def units_of_bounds(memories: Mapping[str, Memory]) -> dict[str, str]:
    """Return the unit of the bounds, for each entity that has shown one."""
    units = {name: memory.get("unit") for name, memory in memories.items()}
    return {name: unit for name, unit in units.items() if unit is not None}


class Member:
    """One entity that a counter watches."""

    def __init__(
        self,
        hass: HomeAssistant,
        name: str,
        entity_id: str,
        wanted: Filter,
        sink: Sink,
        problems: Problems,
        since: int,
        counts_launches: bool,
    ) -> None:
        self._hass = hass
        self._counter_name = name
        self._entity_id = entity_id
        self._wanted = wanted
        self._sink = sink
        self._problems = problems
        self._since = since
        self.detector = detector_for(
            wanted, entity_id, since, convert, sink.doubt, counts_launches
        )
        # Only a detector of numbers has a unit, and can find problems with the values.
        self.numbers = (
            self.detector if isinstance(self.detector, NumberDetector) else None
        )
        self.follower = Follower(entity_id, wanted, self.detector, self._candidate)
        # The entity's ID before the user renamed it.
        self.former_id: str | None = None
        self._saved_gist: Hashable = self.follower.gist()
        # Whether the entity's next write is caused by an edit in a registry.
        self._is_edited = False
        # The wall time at which a run must be judged, and how to cancel that.
        self._due = inf
        self._cancel_wake: CALLBACK_TYPE | None = None
        # An entity's first value cannot be judged until the recorder has supplied the
        # one before it, so it is kept here with its wall time.
        self._has_value = False
        self._first: tuple[State, float] | None = None

    def recall(self, memory: Memory) -> None:
        """Carry on from what was known of the entity."""
        self.former_id = memory.get("former_id")
        if memory.get("attribute") == self._wanted.attribute:
            self.detector.recall(memory)
            self.follower.recall_run(memory)
            self._saved_gist = self.follower.gist()
            self._has_value = "last" in memory

    def take_last_value(self, memory: Memory, wall: int) -> None:
        """Carry on from what the recorder knew at a wall time, if nothing was known."""
        memory = {name: value for name, value in memory.items() if value is not None}
        first, self._first = self._first, None
        if "last" not in memory:
            return
        if self.numbers:
            self.numbers.settle_guess(memory)
        self.follower.recall_run(memory)
        self._pass_on([], None)
        if not self._has_value:
            self._has_value = True
            self.detector.recall(memory)
            self.save()
        elif first and not self._wanted.runs and round(first[1]) >= wall:
            # The entity reported while the recorder was being read, so that report is
            # judged now.
            (state, at), wanted = first, self._wanted
            judge = detector_for(wanted, self._entity_id, self._since, convert, None)
            judge.recall(memory)
            if judge.observe(state.state, state.attributes, at) is Finding.CANDIDATE:
                self._sink.take(self._candidate(judge.value), state.context)

    def memory(self) -> Memory:
        """Return what is known of the entity. What is not known is left out."""
        known = self.follower.memory()
        known |= {"attribute": self._wanted.attribute, "former_id": self.former_id}
        return {name: value for name, value in known.items() if value is not None}

    def save(self) -> None:
        """Have the sink remember what is known, and report what is wrong with it."""
        self._saved_gist = self.follower.gist()
        self._sink.remember(self._entity_id, self.memory)
        self._report_problems()

    @callback
    def async_listen(
        self, may_have_come_or_gone: Callable[[Event[EventStateChangedData]], None]
    ) -> None:
        """Take the present state as the baseline, and listen until `stop`."""
        hass, entity_id = self._hass, self._entity_id
        self._may_have_come_or_gone = may_have_come_or_gone
        self.follower.set_blind(hass.state is not CoreState.running, self._since)
        if state := hass.states.get(entity_id):
            self._observe(state, self._since, False, "joining", state.context)
        else:
            self._pass_on(self.follower.lose(), None)
        self._report_problems()
        stops = [async_track_state_change_event(hass, entity_id, self._changed)]
        # Even a threshold that counts crossings hears repeats, so that it can warn of a
        # sensor that keeps reporting text.
        if self._wanted.counts_repeats or isinstance(self._wanted, ThresholdFilter):
            stops.append(
                async_track_state_report_event(hass, entity_id, self._repeated)
            )
        self._stop_listening = combine(*stops)

    @callback
    def stop(self) -> None:
        """Stop listening, and clear the entity's problems."""
        self._stop_listening()
        self._wake_at(inf)
        self._problems.clear("not_a_number", self._entity_id)
        self._problems.clear("unit_changed", self._entity_id)

    @callback
    def started(self) -> None:
        """Judge the run that is found once Home Assistant has started."""
        self._pass_on(self.follower.set_blind(False, time.time() * 1000), None)

    @callback
    def expect_edit(self) -> None:
        """Take note of an edit in a registry, which makes the entity write its state.

        That write is dispatched right after the registry's event, if it comes at all.
        """
        self._is_edited = True
        self._hass.loop.call_soon(setattr, self, "_is_edited", False)

    @callback
    def _repeated(self, event: Event[EventStateReportedData]) -> None:
        state = event.data["new_state"]
        self._heard(state, state, event)

    @callback
    def _changed(self, event: Event[EventStateChangedData]) -> None:
        old, new = event.data["old_state"], event.data["new_state"]
        if old is None or new is None or "unavailable" in (old.state, new.state):
            self._may_have_come_or_gone(event)
        if new is None:
            self._pass_on(self.follower.lose(), event.context)
        else:
            self._heard(old, new, event)

    def _heard(self, old: State | None, new: State, event: Event[Any]) -> None:
        stage = stage_of(self._hass.state)
        repeat = bool(
            old and old.state == new.state and old.attributes == new.attributes
        )
        if self._is_edited:
            self._is_edited = False
            if repeat or (old and _unit(old) != _unit(new)):
                stage = "joining"
        at = event.time_fired_timestamp * 1000
        self._observe(new, at, repeat, stage, event.context)

    def _observe(
        self, state: State, at: float, repeat: bool, stage: Stage, cause: Context
    ) -> None:
        follower = self.follower
        inputs = follower.hear(state.state, state.attributes, at, repeat, stage)
        if not self._has_value and self.detector.memory()["last"] is not None:
            self._has_value = True
            if stage == "running" and follower.finding is not Finding.CANDIDATE:
                self._first = state, at
        _LOGGER.debug(
            "%s heard %s report %r: %s",
            self._counter_name,
            self._entity_id,
            state.state,
            follower.finding,
        )
        self._pass_on(inputs, cause)

    def _pass_on(self, inputs: list[Candidate | Signal], cause: Context | None) -> None:
        for item in inputs:
            self._sink.take(item, cause)
        # This comes last, so that it can share the save that a count has asked for.
        if self.follower.gist() != self._saved_gist:
            self.save()
        if self._wanted.runs:
            self._wake_at(self.follower.due)

    def _wake_at(self, due: float) -> None:
        if due == self._due:
            return
        if self._cancel_wake:
            self._cancel_wake()
        self._due, self._cancel_wake = due, None
        if due < inf:
            delay = (due - EARLY) / 1000 - time.time()
            self._cancel_wake = async_call_later(self._hass, delay, self._wake)

    @callback
    def _wake(self, _: object) -> None:
        due, self._due, self._cancel_wake = self._due, inf, None
        if self._hass.state is CoreState.running:
            self._pass_on(self.follower.wake(due), None)

    def _candidate(self, value: str) -> Candidate:
        return Candidate(self._entity_id, printable(value), None)

    def _report_problems(self) -> None:
        if (detector := self.numbers) is None:
            return
        entity_id, problems = self._entity_id, self._problems
        if (text := detector.stubborn_text) is None:
            problems.clear("not_a_number", entity_id)
        else:
            source = name_of_key(self._hass, entity_id)
            problems.report("not_a_number", entity_id, source=source, text=text)
        if detector.foreign_unit is None:
            problems.clear("unit_changed", entity_id)
        else:
            source = name_of_key(self._hass, entity_id)
            old, new = detector.unit or "-", detector.foreign_unit or "-"
            problems.report("unit_changed", entity_id, source=source, old=old, new=new)


def stage_of(state: CoreState) -> Stage:
    """Return the stage that Home Assistant is in."""
    if state is CoreState.running:
        return "running"
    is_early = state in (CoreState.not_running, CoreState.starting)
    return "starting" if is_early else "stopping"


def _unit(state: State) -> Any:
    return state.attributes.get("unit_of_measurement")
