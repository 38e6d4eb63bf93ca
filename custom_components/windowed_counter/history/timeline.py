"""Finds Home Assistant's downtime, and takes it out of a counter's time.

The clock of a counter that watches for silence stands still while nothing can be heard.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from ..engine.detectors.base import Stage
from ..engine.what_if.replay import TimedInputs


@dataclass(frozen=True, slots=True)
class Turn:
    """A moment, in seconds, at which Home Assistant went into another stage."""

    time: float
    stage: Stage


def downtimes_between(
    turns: Iterable[Turn], start: int, end: int
) -> list[tuple[int, int]]:
    """Return the wall times between which Home Assistant was not running."""
    downtimes, began = [], None
    for turn in turns:
        at = round(min(turn.time * 1000, end))
        if turn.stage != "running":
            began = began or at
        elif began:
            if at >= start:
                downtimes.append((max(began, start), at))
            began = None
    return [*downtimes, (max(began, start), end)] if began else downtimes


class Timeline:
    """Turns wall times into the time of a counter that stood still in each downtime."""

    def __init__(self, downtimes: Iterable[tuple[int, int]], shift: int = 0) -> None:
        # For each downtime: when it began and ended, and the counter's time during it.
        self._begins, self._ends, self._moments = [0], [0], [shift]
        for begin, end in sorted(downtimes):
            if begin < self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], end)
                continue
            self._moments.append(self.from_wall(begin))
            self._begins.append(begin)
            self._ends.append(end)

    @classmethod
    def showing(
        cls, moment: int, wall: int, downtimes: Collection[tuple[int, int]]
    ) -> Timeline:
        """Return the time of a counter whose clock showed `moment` at a wall time."""
        return cls(downtimes, moment - cls(downtimes).from_wall(wall))

    def from_wall(self, wall: int) -> int:
        """Return the counter's time at a wall time."""
        last = bisect_right(self._begins, wall) - 1
        return self._moments[last] + max(0, wall - self._ends[last])

    def to_wall(self, moment: int) -> int:
        """Return the first wall time at which the counter's time was this."""
        last = bisect_left(self._moments, moment) - 1
        return self._ends[last] + moment - self._moments[last]

    def convert(self, inputs: TimedInputs) -> TimedInputs:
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
