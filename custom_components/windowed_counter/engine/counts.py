"""The live counts of one cycle, and the phase that they are in."""

from dataclasses import dataclass
from itertools import islice

from .marks import Marks, rename_marks
from .model import NEVER, Candidate, Phase
from .windows import Window


@dataclass(slots=True)
class Counts:
    """Goes through these phases, and only by its own methods.

    idle --a first count--> counting --the last count expires, or a reset--> idle
    idle --a pulse with a cooldown--> cooldown --time or a stop--> idle
    """

    marks: Marks
    phase: Phase = "idle"
    # When the first count was made, or the oldest live one in a sliding window.
    started: int = 0
    # When the count next falls, or the cooldown ends.
    ends: int = NEVER
    # Live counts that have no mark, because nothing depends on their times.
    unmarked: int = 0
    # All that has been counted since the first count, including what has expired.
    total: int = 0
    last_counted: Candidate | None = None
    ignored_count: int = 0
    # The wall time at which a candidate was last ignored.
    last_ignored: int | None = None

    @property
    def size(self) -> int:
        """Return how many counts are live."""
        return len(self.marks) + self.unmarked

    def falls_to(self, size: int, window: Window) -> int:
        """Return when no more than this many will be live, if nothing more comes."""
        marks, going = self.marks.marks(), len(self.marks) - size
        if going <= 0 or not window.slides:
            return self.ends
        # There may be very many marks, so the search starts at the nearer end.
        nearer = iter(marks) if going <= size else reversed(marks)
        mark = next(islice(nearer, min(going - 1, size), None))
        return mark[1] + self.ends - self.started

    def begin(self, now: int) -> None:
        """Get ready for a first count."""
        self.phase, self.started, self.total = "counting", now, 0
        self.forget_ignored()

    def add(self, now: int, key: str, candidate: Candidate) -> None:
        """Count a candidate."""
        self.marks.append((key, now))
        self.total += 1
        self.last_counted = candidate

    def describe(self, candidate: Candidate) -> None:
        """Have events show a candidate, without counting it."""
        self.last_counted = candidate

    def set_to(self, size: int) -> None:
        """Put a plain number in place of the counts."""
        self.empty()
        self.unmarked = self.total = size
        self.phase = "counting" if size else "idle"

    def prepend(self, earlier: Counts) -> None:
        """Put counts from the past before these."""
        if earlier.size:
            earlier.marks.extend(self.marks.marks())
            self.marks, self.started = earlier.marks, earlier.started
            self.phase = "counting"
            self.unmarked += earlier.unmarked
            self.total += earlier.total
            self.last_counted = self.last_counted or earlier.last_counted

    def expire(self, now: int, window: Window, length: int) -> None:
        """Drop the counts that expire one by one, and work out when the next falls."""
        if self.phase != "counting":
            return
        if window.slides:
            self.unmarked = 0
            self.marks.drop_until(now - length)
            if self.marks:
                self.started = self.marks.oldest()
        self.ends = window.ends(self.started, length) if self.size else now

    def keep_from(self, start: int) -> None:
        """Drop the counts that were made before a moment."""
        if self.started < start:
            self.marks.drop_until(start - 1)
            self.started, self.unmarked = start, 0

    def unmark_oldest(self) -> None:
        """Give up the oldest mark to save memory, but keep its count."""
        self.marks.drop_oldest()
        self.unmarked += 1

    def drop_oldest(self) -> None:
        """Give up the oldest count to save memory."""
        self.marks.drop_oldest()

    def empty(self) -> None:
        """Drop all the counts, and end any cooldown."""
        # The old marks are not cleared, because a trigger's event may still list them.
        self.marks = type(self.marks)()
        self.phase, self.ends, self.unmarked = "idle", NEVER, 0

    def cool_down(self, until: int) -> None:
        """Begin a cooldown, or make it last longer."""
        self.phase, self.ends = "cooldown", until

    def ignore(self, wall: int) -> None:
        """Take note of a candidate that was not counted."""
        self.ignored_count += 1
        self.last_ignored = wall

    def forget_ignored(self) -> None:
        """Count the ignored candidates from zero again."""
        self.ignored_count, self.last_ignored = 0, None

    def rename(self, old: str, new: str) -> None:
        """Give one key's counts another key."""
        rename_marks(self.marks, old, new)
        if self.last_counted and self.last_counted.key == old:
            self.last_counted = self.last_counted._replace(key=new)
