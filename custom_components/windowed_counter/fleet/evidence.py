"""What a device has shown of itself, and so what can be expected of it.

A device earns a watch by its evidence: it is always there, it reports by itself, or
people set it off every day. It then keeps that watch. A bad spell makes its limit
longer, but never takes the limit away.
"""

from collections.abc import Mapping
from typing import Any, Final

from ..engine.habit import REMEMBERS, Habit
from ..engine.model import DAY, HOUR, NEVER
from .model import Pace
from .traits import Traits

# A device must have been known for this long before it is taken to be always there.
_SETTLES: Final = 3 * DAY
# An absence of up to this length is a hiccup, and says nothing of a device's routine.
_BRIEF: Final = 4 * HOUR
_MOST_OF_TIME_AWAY: Final = 0.1
_NIGHTS_NEEDED: Final = 5
_DAYS_OF_USE_NEEDED: Final = 6
_DAYS_FOR_A_MEDIAN: Final = 7


class Evidence:
    """The habits of one device, and the watches that they have earned it."""

    def __init__(self, traits: Traits) -> None:
        self.traits = traits
        self.first_seen: int | None = None
        self.silences = self.absences = Habit()
        self.pace: Pace | None = None
        # Whether a long absence is a fault.
        self.is_expected = False
        self._has_repeated = False

    def seems_to_stay(self, now: int) -> bool:
        """Return whether the device has been there nearly always since it was seen."""
        traits, absences = self.traits, self.absences
        if self.first_seen is None or traits.is_carried:
            return False
        share = 0 if traits.is_switched else _MOST_OF_TIME_AWAY
        known_for = min(REMEMBERS, max(0, now - self.first_seen))
        is_seldom_away = absences.time_in_spells_over(_BRIEF) <= share * known_for
        return traits.is_safety or is_seldom_away

    def is_good_company(self, now: int) -> bool:
        """Return whether its coming or going says something of those that do so too."""
        # A light or a player that appeared less than a day ago may only have been
        # switched on.
        is_known = not self.traits.is_switched or self._has_stayed_a_day(now)
        return is_known and self.seems_to_stay(now)

    def _has_stayed_a_day(self, now: int) -> bool:
        return self.first_seen is not None and now - self.first_seen >= DAY

    def silence_limit(self) -> int | None:
        """Return for how long the device may be silent, if it has a pace."""
        least = 2 * DAY if self.pace == "daily_use" else 0
        return self.pace and max(least, self.silences.silence_limit)

    def away_limit(self, went: int, is_sure: bool) -> int | None:
        """Return for how long it may be away. With `is_sure` it needs no evidence."""
        traits = self.traits
        if is_sure or self.is_expected or traits.is_safety:
            return max(DAY if traits.is_switched else HOUR, 2 * self.absences.longest)
        # A device that has stayed for a day is no visitor, so a whole day's absence is
        # a fault even before more is known.
        is_likely = self._has_stayed_a_day(went) and self.seems_to_stay(went)
        return DAY if is_likely and not traits.is_switched else None

    def arrive(self, now: int) -> None:
        """Take note that the device is there for the first time."""
        self.first_seen = now

    def learn_absence(self, now: int, length: int, is_accident: bool) -> None:
        """Take note of an absence that has ended."""
        if not (self.is_expected or self.traits.is_safety):
            # A newcomer that is away for longer than it was there is a visitor.
            is_accident &= now - 2 * length >= (self.first_seen or 0)
        self.absences = self.absences.learn(now, length, is_accident)
        if self.pace is None:
            self.silences = self.silences.skip(length)

    def learn_silence(self, now: int, length: int, is_accident: bool) -> None:
        """Take note of a silence that a report has ended."""
        if not self.silences.days and length > 2 * DAY:
            # The device may have been dead when it was first seen.
            return
        self.silences = self.silences.learn(now, length, is_accident)
        if self.pace != "regular" and self.seems_to_stay(now):
            self._earn(self._find_pace(now) or self.pace)

    def _earn(self, pace: Pace | None) -> None:
        self.pace = pace
        self.is_expected |= pace == "regular"

    def learn_repeat(self, silence: int) -> bool:
        """Take note of a repeated value, and return whether its silence was a real one.

        The recorder keeps no repeats, so its long silences may have been full of them.
        """
        is_first, self._has_repeated = not self._has_repeated, True
        is_long = max(silence, self.silences.longest) > self.traits.slowest_pace
        if is_first and is_long and self.pace is None:
            self.silences = Habit()
            return False
        return True

    def forget_pace(self) -> None:
        """Learn the silences anew, because the entity that ended them is gone."""
        self.silences, self.pace = Habit(), None

    def inherit(self, silences: Habit, heard_at: int) -> None:
        """Prefer silences that were learnt live, if they show a pace."""
        self.first_seen = min(
            heard_at, NEVER if self.first_seen is None else self.first_seen
        )
        if self.seems_to_stay(heard_at):
            recorded, self.silences = self.silences, silences
            if pace := self._find_pace(heard_at):
                self._earn(pace)
                self._has_repeated = True
            else:
                self.silences = recorded

    def review(self, now: int) -> bool:
        """Take note of a time without absences, and return whether that was news."""
        before = self.absences, self.is_expected
        self.absences = self.absences.forget_old(now)
        if not self.is_expected and self.first_seen is not None:
            has_settled = now - self.first_seen >= _SETTLES
            self.is_expected = has_settled and (
                self.seems_to_stay(now) or self._sleeps_daily()
            )
        return before != (self.absences, self.is_expected)

    def _sleeps_daily(self) -> bool:
        """Return whether it is away for about as long each night, as an inverter is."""
        nights = [length for _, length in self.absences.days if length > _BRIEF]
        return (
            not (self.traits.is_carried or self.traits.is_switched)
            and len(nights) >= _NIGHTS_NEEDED
            and max(nights) <= min(DAY, 1.5 * min(nights))
        )

    def _find_pace(self, heard_at: int) -> Pace | None:
        if self._reports_by_itself(heard_at):
            return "regular"
        return "daily_use" if self._is_used_daily() else None

    def _reports_by_itself(self, heard_at: int) -> bool:
        silences, traits = self.silences, self.traits
        if not silences.shows_a_pace(heard_at):
            return False
        if silences.longest <= traits.slowest_pace:
            return True
        if traits.senses_people or len(silences.days) < _DAYS_FOR_A_MEDIAN:
            return False
        # A few lost reports do not spoil a pace, and a slow meter is known by its beat.
        usual = silences.usual
        on_the_beat = sum(abs(each - usual) <= usual / 100 for _, each in silences.days)
        is_clockwork = traits.only_measures and on_the_beat >= 0.8 * len(silences.days)
        return usual <= (DAY if is_clockwork else 0.95 * traits.slowest_pace)

    def _is_used_daily(self) -> bool:
        silences = self.silences
        return (
            self.traits.senses_people
            and len(silences.days) >= _DAYS_OF_USE_NEEDED
            and _BRIEF < silences.longest <= DAY
        )

    def saved(self) -> dict[str, Any]:
        """Return what must outlast a restart."""
        return {
            "first_seen": self.first_seen,
            "silences": self.silences.saved(),
            "absences": self.absences.saved(),
            "pace": self.pace,
            "is_expected": self.is_expected,
            "has_repeated": self._has_repeated,
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Carry on from what `saved` returned."""
        self.first_seen = saved["first_seen"]
        self.silences = Habit.restored(saved["silences"])
        self.absences = Habit.restored(saved["absences"])
        self.pace, self.is_expected = saved["pace"], saved["is_expected"]
        self._has_repeated = saved["has_repeated"]
