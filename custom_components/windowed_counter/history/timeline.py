"""Takes the downtime out of the past, for the rule for which it does not pass."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace

from ..engine.replay import Inputs


class Timeline:
    """Turns wall times into the time of a counter that stood still in each outage."""

    def __init__(self, outages: Iterable[tuple[int, int]], shift: int = 0) -> None:
        # For each outage: when it began and ended, and the counter's time during it.
        self._begins, self._ends, self._moments = [0], [0], [shift]
        for begin, end in outages:
            self._moments.append(self.from_wall(begin))
            self._begins.append(begin)
            self._ends.append(end)

    def from_wall(self, wall: int) -> int:
        """Return the counter's time at a wall time."""
        last = bisect_right(self._begins, wall) - 1
        return self._moments[last] + max(0, wall - self._ends[last])

    def to_wall(self, moment: int) -> int:
        """Return the first wall time at which the counter's time was this."""
        last = bisect_left(self._moments, moment) - 1
        return self._ends[last] + moment - self._moments[last]

    def convert(self, inputs: Inputs) -> Inputs:
        """Return inputs that were timed by the wall, in the counter's time."""
        if self._moments == [0]:
            return inputs
        end = self.from_wall(inputs.end)
        return replace(
            inputs,
            start=self.from_wall(inputs.start),
            end=end,
            wall_offset=inputs.end - end,
            times=array("q", map(self.from_wall, inputs.times)),
        )
