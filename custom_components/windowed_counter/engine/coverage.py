"""How far back a counter knows, and what it has asked the recorder for.

A new counter, or one whose window has grown, lacks the counts of the time before. That
is its gap. While the recorder is asked for them, no episode begins or ends.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from .model import NEVER, Cause

_MOST_PAUSES: Final = 50


@dataclass(slots=True)
class Coverage:
    """The edges of what a counter knows. Only these methods change it."""

    # Whether the recorder has the past of the counter's sources.
    has_past: bool = False
    # No count is missing from this wall time on. It is None until the sources listen.
    since: int | None = None
    # No past is taken from before this wall time, such as that of the last reset.
    past_from: int = 0
    # The moment at which the gap ends, if there is one, and what opened it.
    gap_ends: int | None = None
    gap_cause: Cause = "count"
    # Until this time the count is too low, because live counts had to be dropped.
    short_until: int = -NEVER
    # An automatic window has yet to learn from the recorder what came before this
    # moment. It is given in the counter's time and as a wall time.
    learns_until: Sequence[int] = ()
    # The wall times between which the counter's clock has lately stood still.
    pauses: Sequence[Sequence[int]] = ()

    @property
    def is_first_gap(self) -> bool:
        """Return whether the gap is a new counter's, and not a longer window's."""
        return self.gap_cause == "count"

    def open_gap(self, ends: int, wall: int, cause: Cause, may_fill: bool) -> None:
        """Take note that the counts up to a moment, at this wall time, are missing."""
        self.since = max(self.since or 0, wall)
        if self.gap_ends is not None:
            self.gap_ends = max(self.gap_ends, ends)
        elif may_fill and self.has_past and self.past_from < wall:
            self.gap_ends, self.gap_cause = ends, cause

    def extend(self, since: int, short_until: int) -> None:
        """Take note that the recorder has supplied all counts from `since` on."""
        self.since = since
        self.short_until = max(self.short_until, short_until)

    def close_gap(self) -> bool:
        """Stop waiting for the recorder, and return whether there was a gap."""
        had_gap, self.gap_ends = self.gap_ends is not None, None
        return had_gap

    def learn_until(self, *moment: int) -> None:
        """Ask for the silences up to a moment, or with none stop asking."""
        self.learns_until = moment

    def fall_short(self, until: int) -> None:
        """Take note that the count is too low until a time, as some were dropped."""
        self.short_until = until

    def restart(self, wall: int) -> None:
        """Take note that counting starts now, and that no earlier count is wanted."""
        self.since = self.past_from = wall

    def note_reset(self, wall: int, is_of_all: bool) -> None:
        """Take note of a reset, which the recorder's past must not undo."""
        self.past_from = wall
        if is_of_all:
            self.since, self.short_until = wall, -NEVER

    def note_pause(self, began: int, ended: int) -> None:
        """Take note that the counter's clock stood still between two wall times."""
        if self.since is None or not self.has_past or ended <= began:
            return
        kept = [each for each in self.pauses if each[1] <= began]
        if kept and kept[-1][1] == began:
            began = kept.pop()[0]
        if len(kept) >= _MOST_PAUSES:
            # Recorded times cannot be turned into the counter's times across a
            # forgotten pause, so nothing before it is used.
            self.past_from = max(self.past_from, kept.pop(0)[1])
        self.pauses = [*kept, [began, ended]]

    def forget(self) -> None:
        """Take note that the counter has begun to count something else."""
        self.since = self.gap_ends = None
        self.short_until = -NEVER
