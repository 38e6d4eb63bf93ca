"""Decides which of an entity's runs count, by how long they and their pauses last.

    rest --a start--> run --it stops--> pause --`min_pause` is over--> rest
                       ^------it resumes------'

While the entity cannot be heard, nothing is judged. Whatever is found afterwards has
either lasted all along, or began at a moment that nobody saw. All times are wall times.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from math import inf
from typing import Any, Literal

type Verdict = Literal["counts", "too_short", "too_long", "not_measured"]


@dataclass(frozen=True, slots=True)
class RunLengths:
    """Which runs count. A length of zero is off."""

    min_pause: int = 0
    min_duration: int = 0
    max_duration: int = 0

    @property
    def reach(self) -> int:
        """Return how long before a verdict the reports that decide it can lie."""
        # One pause tells a start from a resumption, and another ends the run.
        return 2 * self.min_pause + max(self.min_duration, self.max_duration)


@dataclass(slots=True)
class _State:
    # This is None until the entity has been heard for the first time.
    phase: Literal["rest", "run", "pause"] | None = None
    began: float = 0.0
    paused: float = 0.0
    # Whether the run is still to be judged, and whether its ends were really seen.
    is_open: bool = False
    saw_start: bool = False
    saw_stop: bool = False
    # Whether the entity cannot be heard at present.
    is_unseen: bool = False


class Runs:
    """Follows the runs of one entity."""

    def __init__(self, lengths: RunLengths) -> None:
        self._lengths = lengths
        self._state = _State()
        # True while only the entity's first state is known. The recorder may then still
        # tell when the present run began.
        self._knows_nothing = True

    @property
    def due(self) -> float:
        """Return when time alone will bring a verdict."""
        state, lengths = self._state, self._lengths
        if state.is_unseen or not state.is_open:
            return inf
        if state.phase == "pause":
            return state.paused + lengths.min_pause
        return inf if lengths.max_duration else state.began + lengths.min_duration

    def memory(self) -> dict[str, Any]:
        """Return what a later follower needs to carry on."""
        return asdict(self._state)

    def recall(self, memory: Mapping[str, Any], is_running: bool | None) -> None:
        """Carry on from an earlier follower, unless more has been seen since."""
        known = _State(**memory)
        is_outdated = is_running is not None and known.phase in (
            None,
            "pause" if is_running else "run",
        )
        if self._knows_nothing and not is_outdated:
            known.is_unseen &= is_running is None
            known.is_unseen |= self._state.is_unseen
            self._state, self._knows_nothing = known, False

    def interrupt(self) -> None:
        """Take note that the entity has not been heard for some time."""
        self._state.is_unseen = True

    def advance(self, at: float) -> list[Verdict]:
        """Return what time has brought by this moment."""
        state = self._state
        if state.is_unseen:
            return []
        if state.phase == "pause" and at >= state.paused + self._lengths.min_pause:
            was_open, state.is_open, state.phase = state.is_open, False, "rest"
            return [self._judge_ended()] if was_open else []
        if at >= self.due:
            state.is_open = False
            return ["counts"]
        return []

    def hear(self, is_running: bool | None, is_start: bool, at: float) -> list[Verdict]:
        """Take what a report shows. `is_running` is None if it shows nothing."""
        state, verdicts = self._state, self.advance(at)
        is_seen, state.is_unseen = not state.is_unseen, is_running is None
        if is_running is None:
            return verdicts
        if state.phase == "pause":
            verdicts += self.advance(at)
        before = state.phase
        if before is None:
            state.phase = "run" if is_running else "rest"
        elif is_running and before == "pause":
            state.phase = "run"
        elif is_running and before == "rest" and is_start:
            state.phase, state.began = "run", at
            state.is_open, state.saw_start = True, is_seen
        elif not is_running and before == "run":
            state.phase, state.paused, state.saw_stop = "pause", at, is_seen
        self._knows_nothing &= before in (None, state.phase)
        return verdicts + self.advance(at)

    def _judge_ended(self) -> Verdict:
        state, lengths = self._state, self._lengths
        length = round(state.paused - state.began)
        # A length below zero means that the clock has been set back.
        if not (state.saw_start and state.saw_stop) or length < 0:
            return "not_measured"
        if length < lengths.min_duration:
            return "too_short"
        return "too_long" if 0 < lengths.max_duration < length else "counts"
