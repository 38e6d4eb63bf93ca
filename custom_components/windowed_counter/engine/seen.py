"""What a counter has seen, because "I saw nothing" is not "nothing happened".

Whatever blinds a counter moves this one value. The rules ask it before they give a
verdict that rests on an absence, and the recorder is asked to close its gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

from .model import NEVER, Cause

# The other fields describe the present, so sources tell them again after a restart.
SAVED: Final = (
    "since",
    "past_from",
    "woke_at",
    "gap_ends",
    "gap_cause",
    "short_until",
    "learns_until",
    "pauses",
)
_MOST_PAUSES: Final = 50


@dataclass(slots=True)
class Seen:
    """How far back a counter knows, and what it cannot see at present."""

    # Whether each key has a cycle of its own, and whether the recorder has its past.
    is_separate: bool
    has_past: bool = False

    # The wall time from which the count knows all. It is None until sources listen.
    since: int | None = None
    # The wall time of the last reset or switching on. No past is taken from before it.
    past_from: int = 0
    # The wall time at which the counter last came back after being away.
    woke_at: int = 0
    # The recorder is being asked for the counts up to this moment, and verdicts wait.
    gap_ends: int | None = None
    gap_cause: Cause = "count"
    # Until this time the count is too low, because live counts had to be dropped.
    short_until: int = -NEVER
    # An automatic window has yet to learn from the recorder what came before this
    # moment. It is given in the counter's time and as a wall time.
    learns_until: Sequence[int] = ()
    # The wall times between which the counter's clock has lately stood still.
    pauses: Sequence[Sequence[int]] = ()

    # Whether the counter is unloaded, or Home Assistant is down or starting.
    is_blind: bool = False
    # The members of the target, if there is one. Of these, some are unavailable or
    # missing, and some have a last reading that counts.
    members: set[str] | None = None
    out: set[str] = field(default_factory=set)
    in_range: set[str] = field(default_factory=set)

    def misses(self, key: str) -> bool:
        """Return whether nothing can be heard at present for a cycle with this key."""
        if self.is_blind or self.members is None:
            return self.is_blind
        return key in self.out if self.is_separate else self.out >= self.members

    def has_bad_reading(self, key: str) -> bool:
        """Return whether a source of this cycle is there, and reads in the range."""
        if self.is_separate:
            return key in self.in_range
        return not self.in_range <= self.out

    def open_gap(self, ends: int, wall: int, cause: Cause, may_fill: bool) -> None:
        """Take note that the counts up to a moment, at this wall time, are missing."""
        self.since = max(self.since or 0, wall)
        if self.gap_ends is not None:
            self.gap_ends = max(self.gap_ends, ends)
        elif may_fill and self.has_past and self.past_from < wall:
            self.gap_ends, self.gap_cause = ends, cause

    def note_pause(self, began: int, ended: int) -> None:
        """Take note that the counter's clock stood still between two wall times."""
        if self.since is None or not self.has_past or ended <= began:
            return
        kept = [each for each in self.pauses if each[1] <= began]
        if kept and kept[-1][1] == began:
            began = kept.pop()[0]
        if len(kept) >= _MOST_PAUSES:
            # No past can be placed on the clock beyond a pause that is not known.
            self.past_from = max(self.past_from, kept.pop(0)[1])
        self.pauses = [*kept, [began, ended]]

    def forget_counts(self) -> None:
        """Take note that the counter has begun to count something else."""
        self.since = self.gap_ends = None
        self.short_until = -NEVER
