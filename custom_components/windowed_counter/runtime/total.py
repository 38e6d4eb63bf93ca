"""Makes a calendar window's count a total that long-term statistics can add up.

The statistics add each rise of the sensor, and subtract each fall unless `last_reset`
has moved. So whenever the count goes back to zero, the sensor first shows how far it
got, and `last_reset` then moves. At all other times `last_reset` stays where it is.
"""

from collections import deque
from typing import Final

from ..engine.counter import Counter
from ..engine.cycles import Cycle
from ..engine.model import EventType, Fields
from ..engine.windows import CalendarWindow

type ShownCount = tuple[int | None, int | None]
"""The count sensor's value, if it is known, and the wall time of its `last_reset`."""

# Nothing takes these values away while the sensor is disabled.
_MOST_WAITING: Final = 1000


class Total:
    """What the count sensor shows. It is a total only for one count in a calendar."""

    def __init__(self, counter: Counter) -> None:
        self.is_total = isinstance(counter.window, CalendarWindow) and (
            not counter.settings.is_separate
        )
        self.since: int | None = None
        # The sensor must show these values before the present one.
        self.earlier: deque[ShownCount] = deque(maxlen=_MOST_WAITING)
        self._counter = counter
        # This is None until the sensor has had its first value.
        self._count: int | None = None

    def restore(self, since: int | None) -> None:
        """Carry on with a counter that has been restored, but has not yet resumed."""
        counter = self._counter
        if self.is_total and (since or counter.cycles):
            self._count = counter.cycle().count
            self.since = since or self._period_start()

    def heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        """Follow the count through an event."""
        if self.is_total and self._is_settled():
            if fields and "live_count" in fields:
                self._follow(fields["live_count"])
            self._follow(cycle.count, event == "windowexpired")

    def shown(self) -> ShownCount:
        """Return what the sensor should show now."""
        counter = self._counter
        if not self.is_total:
            return counter.shown_count(), None
        if self._is_settled():
            self._follow(counter.cycle().count)
        return self._count, self.since

    def _is_settled(self) -> bool:
        """Return whether the count is not about to be filled from nothing."""
        coverage = self._counter.coverage
        if coverage.since is None:
            return not coverage.has_past
        return coverage.gap_ends is None or not coverage.is_first_gap

    def _follow(self, count: int, has_expired: bool = False) -> None:
        counter = self._counter
        if not self._count:
            self.since = max(self.since or 0, self._period_start())
        elif not count:
            self.earlier.append((self._count, self.since))
            wall = self._period_start() if has_expired else counter.wall_time
            self.since = max(wall, (self.since or 0) + 1)
        if self._count is None and count:
            # The statistics count from the first value, so that is what came earlier.
            self.earlier.append((count - self._count_today(), self.since))
        self._count = count

    def _count_today(self) -> int:
        counter = self._counter
        today = CalendarWindow("day", 0)
        today.follow_clock(counter.now, counter.wall_offset, counter.zone)
        start = today.start(counter.now)
        return sum(time >= start for _, time in counter.cycle().counts.marks.marks())

    def _period_start(self) -> int:
        counter = self._counter
        return counter.window.start(counter.now) + counter.wall_offset
