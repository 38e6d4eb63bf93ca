"""The five questions that a counter can answer. Each is a few lines of verdict."""

from dataclasses import dataclass
from typing import ClassVar, Final, override

from .model import Grouping, RuleName, State, WindowMode

_CALENDAR: Final[tuple[WindowMode, ...]] = ("day", "week", "month")


@dataclass(frozen=True, slots=True)
class Rule:
    """Says what a count means. The base class just counts."""

    limit: int
    clear_at: int | None = None

    # What the options may hold.
    groupings: ClassVar[tuple[Grouping, ...]] = ("together", "distinct", "separate")
    window_modes: ClassVar[tuple[WindowMode, ...]] = ("sliding", *_CALENDAR)
    options: ClassVar[frozenset[str]] = frozenset({"conditions"})
    default_limit: ClassVar[int] = 3
    # The states that a cycle can be in.
    states: ClassVar[tuple[State, ...]] = ("idle", "counting")
    # Whether it gives pulses, and whether each pulse erases the count.
    has_pulses: ClassVar[bool] = False
    starts_over: ClassVar[bool] = False
    # Whether it has episodes, which begin with `triggered` and end with `cleared`.
    has_episodes: ClassVar[bool] = False
    # Whether it watches for silence. Time passes for it only while it can count.
    watches: ClassVar[bool] = False
    # Whether a new counter takes its first counts from the recorder.
    starts_full: ClassVar[bool] = False

    def is_full(self, count: int) -> bool:
        """Return whether candidates are held back at this count."""
        return False

    def pulses(self, count: int) -> bool:
        """Return whether the candidate that makes this count gives a pulse."""
        return False

    def is_active(self, count: int, was_active: bool, has_watched: bool) -> bool:
        """Return whether an episode is on at this count."""
        return False

    def rank(self, count: int) -> int:
        """Return a number that is lowest for the count that most deserves attention."""
        return -count


class Nth(Rule):
    """Triggers on the Nth time, and then starts over."""

    window_modes = ("sliding", "fixed", *_CALENDAR)
    options = frozenset({"conditions", "count_limit", "cooldown", "in_a_row"})
    states = ("idle", "counting", "cooldown")
    has_pulses = starts_over = True

    @override
    def pulses(self, count: int) -> bool:
        return count >= self.limit


class TooOften(Rule):
    """Is on from when the count reaches the limit until it has fallen well below."""

    options = frozenset({"conditions", "count_limit", "clear_at", "in_a_row"})
    states = ("idle", "counting", "active")
    has_episodes = starts_full = True

    @override
    def is_active(self, count: int, was_active: bool, has_watched: bool) -> bool:
        if not was_active:
            return count >= self.limit
        if self.clear_at is None or self.clear_at >= self.limit:
            return count > self.limit // 2
        return count > self.clear_at


class TooRarely(Rule):
    """Is on from when a whole window held too few, until there are enough again."""

    window_modes = ("sliding",)
    options = frozenset({"count_limit", "clear_at"})
    default_limit = 1
    states = ("idle", "counting", "active")
    has_episodes = watches = starts_full = True

    @override
    def is_active(self, count: int, was_active: bool, has_watched: bool) -> bool:
        if was_active:
            return count < max(self.limit, self.clear_at or 0)
        return has_watched and count < self.limit

    @override
    def rank(self, count: int) -> int:
        return count


class AtMost(Rule):
    """Lets the first N through, and holds back the rest."""

    groupings = ("together", "separate")
    options = frozenset({"conditions", "count_limit"})
    states = ("idle", "counting", "full")
    has_pulses = True

    @override
    def is_full(self, count: int) -> bool:
        return count >= self.limit

    @override
    def pulses(self, count: int) -> bool:
        return True


class Tally(Rule):
    """Just counts."""

    starts_full = True


RULES: Final[dict[RuleName, type[Rule]]] = {
    "nth": Nth,
    "too_often": TooOften,
    "too_rarely": TooRarely,
    "at_most": AtMost,
    "tally": Tally,
}
