"""The ways in which counts expire."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from itertools import islice
from typing import Final, override

from .cycle import Cycle
from .habit import Habit
from .model import DAY, NEVER, Settings, WindowMode
from .periods import period_around

CALENDAR_MODES: Final[tuple[WindowMode, ...]] = ("day", "week", "month", "year")
# These windows have no length.
LENGTHLESS_MODES: Final[tuple[WindowMode, ...]] = (*CALENDAR_MODES, "until_reset")


@dataclass
class Window:
    """A fixed window: all of a cycle's counts expire one length after its first."""

    mode: WindowMode
    length: int
    day_starts_at: int = 0

    # Whether each count expires by itself, so that the time of each one matters.
    slides = False
    # Whether time ever takes a count away.
    expires = True
    # Whether each cycle finds its own length.
    learns = False

    @property
    def seconds(self) -> float | None:
        """Return the length in seconds, if this kind of window has one."""
        return self.length / 1000

    @property
    def longest_hold(self) -> int:
        """Return for how long a blind spell may hold an episode afterwards."""
        return self.length

    def length_of(self, cycle: Cycle, now: int) -> int:
        """Return the length that is in force for one cycle."""
        return self.length

    def usual_silence(self, cycle: Cycle) -> int | None:
        """Return a cycle's longest silence on a usual day, if that has been learnt."""
        return None

    def begin_learning(self, cycle: Cycle, since: int) -> None:
        """Take note that a cycle has been watched since this moment."""

    def learn(self, cycle: Cycle, now: int) -> None:
        """Take note of a count that is about to be made."""

    def start(self, now: int) -> int:
        """Return where the window that ends now begins."""
        return now - self.length

    def end(self, now: int) -> int:
        """Return when a first count that is made now will expire."""
        return now + self.length

    def expired_until(self, now: int) -> int:
        """Return the latest time at which a count that has now expired was made."""
        return self.start(now)

    def falls_to(self, cycle: Cycle, count: int) -> int:
        """Return when a cycle will hold no more than this, if nothing more comes."""
        return cycle.ends

    def begin(self, now: int) -> None:
        """Get ready for a cycle's first count."""

    def ends(self, cycle: Cycle, now: int) -> int:
        """Drop the counts that expire one by one, and return when the next falls."""
        return cycle.started + self.length

    def follow_clock(self, now: int, wall_offset: int, zone: tzinfo) -> None:
        """Take note of the system clock and the time zone."""


class SlidingWindow(Window):
    """Each count expires one length after it was made."""

    slides = True

    @override
    def falls_to(self, cycle: Cycle, count: int) -> int:
        marks, going = cycle.live.marks(), len(cycle.live) - count
        if going <= 0:
            return cycle.ends
        # The mark is sought from the nearer end, as there may be very many.
        nearer = iter(marks) if going <= count else reversed(marks)
        mark = next(islice(nearer, min(going - 1, count), None))
        return mark[1] + cycle.ends - cycle.started

    @override
    def ends(self, cycle: Cycle, now: int) -> int:
        live, cycle.unmarked, length = cycle.live, 0, self.length_of(cycle, now)
        live.drop_until(now - length)
        if not live:
            return now
        cycle.started = live.oldest()
        return cycle.started + length


class AutomaticWindow(SlidingWindow):
    """Each cycle's window is learnt from its silences, and is at most the length."""

    learns = True

    @override
    def length_of(self, cycle: Cycle, now: int) -> int:
        if not cycle.habit.shows_a_pace(cycle.heard_at):
            return self.length
        return min(self.length, cycle.habit.silence_limit)

    @override
    def usual_silence(self, cycle: Cycle) -> int | None:
        return cycle.habit.usual if cycle.habit.shows_a_pace(cycle.heard_at) else None

    @override
    def begin_learning(self, cycle: Cycle, since: int) -> None:
        cycle.habit, cycle.heard_at = Habit(), since

    @override
    def learn(self, cycle: Cycle, now: int) -> None:
        silence = now - max(cycle.heard_at, cycle.watched_from)
        is_fault = silence >= self.length_of(cycle, now)
        cycle.habit, cycle.heard_at = cycle.habit.learn(now, silence, is_fault), now


class CalendarWindow(Window):
    """All counts expire when the day, the week, the month or the year is over."""

    def __init__(self, mode: WindowMode, length: int, day_starts_at: int = 0) -> None:
        super().__init__(mode, length, day_starts_at)
        self._wall_offset = 0
        self._zone: tzinfo = UTC
        # The wall times between which the live counts were made.
        self.period = (0, 0)
        # When that period ends, in the counter's own time.
        self.deadline = -NEVER

    @property
    @override
    def seconds(self) -> None:
        return None

    @property
    @override
    def longest_hold(self) -> int:
        return DAY

    @override
    def start(self, now: int) -> int:
        return self.period_at(now)[0] - self._wall_offset

    @override
    def end(self, now: int) -> int:
        return self.period_at(now)[1] - self._wall_offset

    @override
    def expired_until(self, now: int) -> int:
        return self.start(now) - 1

    def period_at(self, now: int) -> tuple[int, int]:
        """Return the wall times at which the present period begins and ends."""
        return self.period if now < self.deadline else self._period_around(now)

    @override
    def begin(self, now: int) -> None:
        if now >= self.deadline:
            self.period = self._period_around(now)
            self.deadline = self.period[1] - self._wall_offset

    @override
    def ends(self, cycle: Cycle, now: int) -> int:
        return self.deadline if cycle.count else now

    @override
    def follow_clock(self, now: int, wall_offset: int, zone: tzinfo) -> None:
        self._wall_offset, self._zone = wall_offset, zone
        start, end = self.period
        if now + wall_offset < end:
            # A new time zone moves the end. A clock that has been set back to before
            # the period may soon be put right, so the period is kept for that case.
            end = self._period_around(now)[1]
            if now + wall_offset >= start:
                self.period = (start, end)
        self.deadline = end - wall_offset

    def _period_around(self, now: int) -> tuple[int, int]:
        wall = now + self._wall_offset
        return period_around(wall, self.mode, self.day_starts_at, self._zone)


class EndlessWindow(Window):
    """Nothing expires, so the count is only a number."""

    expires = False

    @property
    @override
    def seconds(self) -> None:
        return None

    @override
    def start(self, now: int) -> int:
        return -NEVER

    @override
    def ends(self, cycle: Cycle, now: int) -> int:
        return NEVER


_KINDS: Final[dict[WindowMode, type[Window]]] = {
    "sliding": SlidingWindow,
    "automatic": AutomaticWindow,
    "fixed": Window,
    "until_reset": EndlessWindow,
    **dict.fromkeys(CALENDAR_MODES, CalendarWindow),
}


def window_of(settings: Settings) -> Window:
    """Return the window that some settings call for."""
    mode = settings.window_mode
    # A source that judges each key itself also does the learning.
    kind = SlidingWindow if settings.is_judged else _KINDS[mode]
    return kind(mode, settings.window, settings.day_starts_at)
