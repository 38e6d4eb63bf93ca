"""Boils a cycle's marks down to the few that a timeline can draw."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from typing import Final

from ..engine.cycles import Cycle
from ..engine.marks import AllMarks, Mark

# Up to this many marks are drawn one by one. More are drawn as about this many bars.
MOST_MARKS: Final = 60


def marks_of(cycle: Cycle) -> Sequence[Mark]:
    """Return a cycle's marks, oldest first, as a sequence that can be searched."""
    live = cycle.counts.marks
    return live if isinstance(live, AllMarks) else list(live.items())


def gather(marks: Sequence[Mark], span: int) -> tuple[int, list[tuple[int, int]]]:
    """Return the length of one bar, and the start and the count of each bar.

    A few marks each get a bar of no length. The bars begin at multiples of their
    length, so they keep their counts while they slide.
    """
    if len(marks) <= MOST_MARKS:
        return 0, [(time, 1) for _, time in marks]
    length = max(span, marks[-1][1] - marks[0][1]) // MOST_MARKS + 1
    bars, first = [], 0
    while first < len(marks):
        start = marks[first][1] // length * length
        following = bisect_left(marks, start + length, first + 1, key=itemgetter(1))
        bars.append((start, following - first))
        first = following
    return length, bars
