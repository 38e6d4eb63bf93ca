"""Boils a cycle's marks down to the few that a timeline can draw."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from typing import Final

from ..engine.cycle import Cycle
from ..engine.marks import AllMarks, Mark, newest
from ..engine.model import SECOND

# Up to this many marks are drawn one by one. More are drawn as about this many bars.
MOST_MARKS: Final = 60
_CHEAP_TO_COPY: Final = 2000
_COPY_LASTS: Final = 10 * SECOND


class Lanes:
    """Gives one feed the marks of a cycle as a sequence that can be searched."""

    def __init__(self) -> None:
        # True if the marks that were last given out were from an earlier moment.
        self.is_behind = False
        self._copied: object = None
        self._copy: list[Mark] = []
        self._copied_at = 0

    def marks_of(self, cycle: Cycle, now: int) -> Sequence[Mark]:
        """Return a cycle's marks, oldest first.

        The marks of `distinct` grouping have to be copied. A large copy is used for a
        while, so that a flood does not pay for one with each picture.
        """
        live, self.is_behind = cycle.live, False
        if isinstance(live, AllMarks):
            return live
        is_large = live is self._copied and len(live) > _CHEAP_TO_COPY
        if is_large and now < self._copied_at + _COPY_LASTS:
            copy = self._copy
            self.is_behind = (len(live), newest(live, 1)) != (len(copy), copy[-1:])
        else:
            self._copied, self._copy, self._copied_at = live, list(live.items()), now
        return self._copy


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
