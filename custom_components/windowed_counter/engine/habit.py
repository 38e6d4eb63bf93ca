"""Learns how long a source's spells of silence, or of being away, usually are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low
from typing import Any, Final, Self

from .model import DAY, HOUR, MINUTE

REMEMBERS: Final = 21 * DAY
# A pace is known from the silences of so many days, or from one day of hourly reports.
_DAYS_NEEDED: Final = 4
_HOURLY: Final = 70 * MINUTE
_ACCIDENTS_IN_A_HABIT: Final = 3

type Spells = tuple[tuple[int, int], ...]
"""Pairs of a day's number and the length of a spell that ended on it, oldest first."""


@dataclass(frozen=True)
class Habit:
    """The longest spell of each recent day. Learning returns a new habit.

    A spell that raised an alert, or that several sources shared, is an accident. It is
    kept apart and teaches nothing, or else each fault would hide the next. The third
    accident shows that the source does this all the time.
    """

    days: Spells = ()
    accidents: Spells = ()
    # When the first spell began.
    since: int | None = None

    def __bool__(self) -> bool:
        return bool(self.days or self.accidents)

    @cached_property
    def longest(self) -> int:
        """Return the longest spell that was no accident."""
        return max((length for _, length in self.days), default=0)

    @property
    def usual(self) -> int:
        """Return the longest spell of a usual day."""
        return median_low([length for _, length in self.days] or [0])

    @property
    def silence_limit(self) -> int:
        """Return for how long a source with these silences may be silent."""
        return max(2 * HOUR, 3 * self.longest)

    def shows_a_pace(self, heard_at: int) -> bool:
        """Return whether these silences, up to a report, are enough to go by."""
        if len(self.days) >= _DAYS_NEEDED:
            return True
        is_a_day_old = self.since is not None and heard_at - self.since >= DAY
        return is_a_day_old and self.longest <= _HOURLY

    def time_in_spells_over(self, shortest: int) -> int:
        """Return how long the longer spells took in all, leaving out rare accidents."""
        are_many = len(self.accidents) >= _ACCIDENTS_IN_A_HABIT
        spells = self.days + (self.accidents if are_many else ())
        return sum(length for _, length in spells if length > shortest)

    def learn(self, ended: int, length: int, is_accident: bool = False) -> Self:
        """Return the habit after one more spell."""
        day, days = ended // DAY, self.days
        if days and days[-1][0] == day and days[-1][1] >= length:
            # Today has had a spell as long already, as is true for nearly every report.
            return self
        accidents = _recent(self.accidents, day)
        if is_accident and length > self.longest:
            accidents += ((day, length),)
            if len(accidents) < _ACCIDENTS_IN_A_HABIT:
                return replace(self, accidents=accidents)
            length = sorted(each for _, each in accidents)[-_ACCIDENTS_IN_A_HABIT]
        began = ended - length if self.since is None else self.since
        return self.merge(Habit(((day, length),), (), began), accidents)

    def merge(self, other: Habit, accidents: Spells | None = None) -> Self:
        """Return what this habit and another have learnt together."""
        # Sorting puts each day's longest spell last, where the dictionary keeps it.
        days = tuple(dict(sorted(self.days + other.days)).items())
        if days:
            # A source that reports once a week still needs its four days.
            days = max(_recent(days, days[-1][0]), days[-_DAYS_NEEDED:], key=len)
        if accidents is None:
            accidents = tuple(sorted(self.accidents + other.accidents))
        starts = [each for each in (self.since, other.since) if each is not None]
        return type(self)(days, accidents, min(starts, default=None))

    def forget_old(self, now: int) -> Self:
        """Return the habit without the spells that are long past."""
        day = now // DAY
        kept = _recent(self.days, day), _recent(self.accidents, day)
        is_same = kept == (self.days, self.accidents)
        return self if is_same else type(self)(*kept, self.since)

    def skip(self, unwatched: int) -> Self:
        """Return the habit after a time in which nobody was watching."""
        since = self.since
        return self if since is None else replace(self, since=since + unwatched)

    def saved(self) -> list[Any]:
        """Return the habit as it stands in a file."""
        spells = (list(map(list, each)) for each in (self.days, self.accidents))
        return [*spells, self.since]

    @classmethod
    def restored(cls, saved: Sequence[Any]) -> Self:
        """Return the habit that `saved` described."""
        days, accidents, since = saved
        return cls(tuple(map(tuple, days)), tuple(map(tuple, accidents)), since)


def _recent(spells: Spells, today: int) -> Spells:
    return tuple(spell for spell in spells if spell[0] > today - REMEMBERS // DAY)
