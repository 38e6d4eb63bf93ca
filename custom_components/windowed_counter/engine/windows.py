"""The ways in which counts expire. A window is asked, and changes no count itself."""

from bisect import bisect_left
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Final, Self, cast, override

from .habit import Habit
from .model import DAY, NEVER, SECOND, Settings, WindowMode
from .watch import Watch


def period_around(
    wall: int, mode: WindowMode, day_starts_at: int, zone: tzinfo
) -> tuple[int, int]:
    """Return the wall times at which a period begins and ends."""
    day = datetime.fromtimestamp(wall / 1000, zone).date()
    if wall < _start_of(day, day_starts_at, zone):
        day -= timedelta(days=1)
    if mode == "year":
        first, following = date(day.year, 1, 1), date(day.year + 1, 1, 1)
    elif mode == "month":
        first = day.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    elif mode == "week":
        first = day - timedelta(days=day.weekday())
        following = first + timedelta(weeks=1)
    else:
        first, following = day, day + timedelta(days=1)
    return _start_of(first, day_starts_at, zone), _start_of(
        following, day_starts_at, zone
    )


def _start_of(day: date, day_starts_at: int, zone: tzinfo) -> int:
    """Return the first wall time at which the local clock has reached a day's start."""
    local = datetime.combine(day, time()) + timedelta(milliseconds=day_starts_at)
    latest, earliest = (
        round(local.replace(tzinfo=zone, fold=fold).timestamp()) for fold in (0, 1)
    )
    # When summer time skips the day's start, the day starts at the jump. For any other
    # time this range is empty.
    skipped = range(earliest, latest)

    def shown(second: int) -> datetime:
        return datetime.fromtimestamp(second, zone).replace(tzinfo=None)

    return (latest - len(skipped) + bisect_left(skipped, local, key=shown)) * SECOND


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
    # For a calendar: the wall times between which the live counts were made, and when
    # that period ends in the counter's own time.
    period = cast("tuple[int, int] | None", None)
    deadline = NEVER

    @property
    def seconds(self) -> float | None:
        """Return the length in seconds, if this kind of window has one."""
        return self.length / 1000

    @property
    def longest_hold(self) -> int:
        """Return for how long a blind spell may hold an episode afterwards."""
        return self.length

    def with_length(self, length: int) -> Self:
        """Return the same kind of window with another length."""
        other = copy(self)
        other.length = length
        return other

    def length_of(self, watch: Watch) -> int:
        """Return the length that is in force for one cycle."""
        return self.length

    def usual_silence(self, watch: Watch) -> int | None:
        """Return a cycle's longest silence on a usual day, if that has been learnt."""
        return None

    def begin_learning(self, watch: Watch, now: int, habit: Habit | None) -> None:
        """Have a cycle learn from now on, starting from any earlier habit."""

    def learn(self, watch: Watch, now: int) -> bool:
        """Have a cycle learn from a count, and return whether its length may change."""
        return False

    def start(self, now: int) -> int:
        """Return where the window that ends now begins."""
        return now - self.length

    def end(self, now: int) -> int:
        """Return when a first count that is made now will expire."""
        return now + self.length

    def expired_until(self, now: int) -> int:
        """Return the latest time at which a count that has now expired was made."""
        return self.start(now)

    def ends(self, started: int, length: int) -> int:
        """Return when the oldest of a cycle's counts expires."""
        return started + length

    def period_at(self, now: int) -> tuple[int, int] | None:
        """Return the wall times at which any calendar period begins and ends now."""
        return None

    def has_just_ended(self, now: int) -> bool:
        """Return whether the live counts are from the period before the present."""
        present = self.period_at(now)
        return bool(present and self.period and present[0] <= self.period[1])

    def begin(self, now: int) -> None:
        """Move on to the present calendar period, if the last one is over."""

    def start_over(self, now: int, wall_offset: int, zone: tzinfo) -> int:
        """Take over from another kind of window, and return where counts begin."""
        return -NEVER

    def restore(
        self, period: Sequence[int] | None, now: int, wall_offset: int, zone: tzinfo
    ) -> None:
        """Take up the calendar period in which restored counts were made."""

    def follow_clock(self, now: int, wall_offset: int, zone: tzinfo) -> None:
        """Take note of the system clock and the time zone."""


class SlidingWindow(Window):
    """Each count expires one length after it was made."""

    slides = True


class AutomaticWindow(SlidingWindow):
    """Each cycle's window is learnt from its silences, and is at most the length."""

    learns = True

    @override
    def length_of(self, watch: Watch) -> int:
        return min(self.length, watch.habit.silence_limit if watch.has_pace else NEVER)

    @override
    def usual_silence(self, watch: Watch) -> int | None:
        return watch.habit.usual if watch.has_pace else None

    @override
    def begin_learning(self, watch: Watch, now: int, habit: Habit | None) -> None:
        watch.begin_learning(now, habit or Habit())

    @override
    def learn(self, watch: Watch, now: int) -> bool:
        watch.learn(now, self.length_of(watch))
        return True


class CalendarWindow(Window):
    """All counts expire when the day, the week, the month or the year is over."""

    def __init__(self, mode: WindowMode, length: int, day_starts_at: int = 0) -> None:
        super().__init__(mode, length, day_starts_at)
        self._wall_offset = 0
        self._zone: tzinfo = UTC
        self.period: tuple[int, int] = (0, 0)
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

    @override
    def period_at(self, now: int) -> tuple[int, int]:
        return self.period if now < self.deadline else self._period_around(now)

    @override
    def begin(self, now: int) -> None:
        if now >= self.deadline:
            self.period = self._period_around(now)
            self.deadline = self.period[1] - self._wall_offset

    @override
    def ends(self, started: int, length: int) -> int:
        return self.deadline

    @override
    def start_over(self, now: int, wall_offset: int, zone: tzinfo) -> int:
        self.restore((0, 0), now, wall_offset, zone)
        self.begin(now)
        return self.start(now)

    @override
    def restore(
        self, period: Sequence[int] | None, now: int, wall_offset: int, zone: tzinfo
    ) -> None:
        if period:
            self.period = period[0], period[1]
        self.follow_clock(now, wall_offset, zone)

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
    def ends(self, started: int, length: int) -> int:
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
