"""Turns one entity's reports into a counter's inputs."""

import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict
from itertools import product
from math import inf
from typing import Any
from zlib import crc32

from ..inputs import GoodValue, PassedOver, Presence, Signal
from ..model import Candidate, Doubt
from .base import DROPOUTS, Attributes, Detector, Finding, Stage
from .changes import ChangeDetector, StateFilter
from .numbers import Converter, NumberDetector, ThresholdFilter
from .presses import LaunchDetector, PressDetector, is_pressed
from .runs import Runs, Verdict

type Filter = StateFilter | ThresholdFilter


def detector_for(
    wanted: Filter,
    entity_id: str,
    since: int,
    convert: Converter,
    doubt: Doubt | None,
    counts_launches: bool = False,
) -> Detector:
    """Return a detector for an entity that is followed from wall time `since`."""
    if isinstance(wanted, ThresholdFilter):
        return NumberDetector(wanted, convert)
    if counts_launches:
        return LaunchDetector(wanted, entity_id, since)
    if wanted.attribute is None and is_pressed(entity_id):
        return PressDetector(wanted, entity_id, since)
    return ChangeDetector(wanted, doubt)


class Follower:
    """Follows one entity with a detector. `candidate` describes a value that counts."""

    def __init__(
        self,
        key: str,
        wanted: Filter,
        detector: Detector,
        candidate: Callable[[str], Candidate],
    ) -> None:
        self.detector = detector
        # What the detector made of the latest report.
        self.finding = Finding.NO_VALUE
        self._candidate = candidate
        # The signals are made once, because a past may hold a million of them.
        self._good_value = GoodValue(key) if wanted.in_a_row else None
        self._presences = {
            flags: Presence(key, *flags) for flags in product((False, True), repeat=2)
        }
        self._presence: tuple[bool, ...] = ()
        self._key = key
        self._runs = wanted.runs and Runs(wanted.runs)
        if self._runs:
            # A saved run is carried on only under the options that it began with.
            self._options = crc32(json.dumps(asdict(wanted), default=sorted).encode())
        # While Home Assistant starts, these keep what was reported. `_tell_runs` passes
        # it on once the start is over.
        self._is_blind = self._is_start = False
        self._is_running: bool | None = None
        self._run_value = ""

    @property
    def due(self) -> float:
        """Return the wall time at which `wake` will have something to say."""
        return self._runs.due if self._runs else inf

    def memory(self) -> dict[str, Any]:
        """Return what a later follower needs to carry on from this one."""
        memory = self.detector.memory()
        if self._runs:
            memory["run"] = [self._options, self._run_value, self._runs.memory()]
        return memory

    def recall_run(self, memory: Mapping[str, Any]) -> None:
        """Carry on the run in an earlier follower's memory, if there is one."""
        if self._runs and (run := memory.get("run")) and run[0] == self._options:
            self._run_value = self._run_value or run[1]
            if self._is_running is not None:
                # The detector has recalled the same memory, so its answer may have
                # changed.
                self._is_running = self.detector.is_running()
            self._runs.recall(run[2], self._is_running)

    def gist(self) -> Hashable:
        """Return the part of the memory that decides what will count."""
        gist = self.detector.gist()
        return (gist, *self._runs.memory().values()) if self._runs else gist

    def hear(
        self, state: str, attributes: Attributes, at: float, repeat: bool, stage: Stage
    ) -> list[Candidate | Signal]:
        """Return what comes of a report. See `Detector.observe` for the arguments."""
        detector = self.detector
        finding = self.finding = detector.observe(state, attributes, at, repeat, stage)
        inputs: list[Candidate | Signal] = []
        if self._runs:
            self._is_start |= finding is Finding.CANDIDATE or (
                finding is Finding.STARTING and detector.would_have_counted
            )
            if finding is Finding.STOPPING:
                self._runs.interrupt()
            is_deaf = finding in (Finding.PLACEHOLDER, Finding.STOPPING)
            self._is_running = None if is_deaf else detector.is_running()
            inputs = self._tell_runs(at)
        elif finding is Finding.CANDIDATE:
            inputs.append(self._candidate(detector.value))
        elif finding is Finding.OUTSIDE and self._good_value:
            inputs.append(self._good_value)
        # The presence comes last, so that a dropout is counted before its blind spell
        # begins. A sensor that turns unknown after a bad reading is treated as
        # unavailable, or that reading would hold the episode of the other sensors for
        # ever.
        is_lost = detector.is_in_range and detector.value in DROPOUTS
        presence = (state == "unavailable" or is_lost, detector.is_in_range)
        if presence != self._presence:
            self._presence = presence
            inputs.append(self._presences[presence])
        return inputs

    def lose(self) -> list[Candidate | Signal]:
        """Return what comes of the entity's having no state."""
        self.interrupt()
        self._presence = (True, self.detector.is_in_range)
        return [self._presences[self._presence]]

    def interrupt(self) -> None:
        """Take note of a restart or a reload, in which the entity was not heard."""
        self.detector.interrupt()
        self._is_running = None
        if self._runs:
            self._runs.interrupt()

    def set_blind(self, is_blind: bool, at: float) -> list[Candidate | Signal]:
        """Take note that Home Assistant is not running, or that it is again."""
        was_blind, self._is_blind = self._is_blind, is_blind
        if self._runs and is_blind:
            self._runs.interrupt()
        return self._tell_runs(at) if was_blind and not is_blind else []

    def wake(self, at: float) -> list[Candidate | Signal]:
        """Return what time has brought by a wall time."""
        return self._inputs_of(self._runs.advance(at) if self._runs else [])

    def _tell_runs(self, at: float) -> list[Candidate | Signal]:
        if self._is_blind or not self._runs:
            return []
        is_start, self._is_start = self._is_start, False
        if self._is_running:
            self._run_value = self.detector.value
        return self._inputs_of(self._runs.hear(self._is_running, is_start, at))

    def _inputs_of(self, verdicts: list[Verdict]) -> list[Candidate | Signal]:
        return [
            self._candidate(self._run_value)
            if verdict == "counts"
            else PassedOver(self._key, verdict)
            for verdict in verdicts
        ]
