"""The questions that a counter can answer.

A rule only decides. It is shown a count or a cycle, and it changes nothing. The counter
asks it, and acts on the answer: with a pulse, which is a trigger that stands alone, or
with an episode, which lasts until it is cleared.
"""

from dataclasses import dataclass
from typing import ClassVar, Final, Literal, override

from .cycles import Cycle
from .model import NEVER, Grouping, RuleName, Settings, State, WindowMode
from .windows import LENGTHLESS_MODES, Window


@dataclass(frozen=True, slots=True)
class Rule:
    """Says what a count means. The base class just counts."""

    limit: int
    clear_at: int | None = None

    # The options that this rule accepts. The forms are built from these.
    groupings: ClassVar[tuple[Grouping, ...]] = ("together", "distinct", "separate")
    window_modes: ClassVar[tuple[WindowMode, ...]] = ("sliding", *LENGTHLESS_MODES)
    options: ClassVar[frozenset[str]] = frozenset({"conditions"})
    default_limit: ClassVar[int] = 3
    # The states that a cycle can be in, and the entity that shows the triggers.
    states: ClassVar[tuple[State, ...]] = ("idle", "counting")
    entity: ClassVar[Literal["event", "binary_sensor"] | None] = None
    # Whether it takes the counts that it lacks from the recorder.
    takes_past: ClassVar[bool] = False
    # Whether a pulse uses up the counts that led to it.
    starts_over: ClassVar[bool] = False
    # Whether it turns candidates away at its limit.
    turns_away: ClassVar[bool] = False
    # Whether a lack of counts ends its episodes. If so, an episode must not end while
    # the source cannot be heard.
    holds_episodes: ClassVar[bool] = False
    # Whether a lack of counts begins its episodes. If so, the counter's clock stands
    # still while nothing can be heard, so that downtime is not taken for silence.
    watches: ClassVar[bool] = False

    @property
    def all_clear(self) -> int | None:
        """Return the count that ends an episode, if any. The card shows it."""
        return None

    def pulses(self, count: int) -> bool:
        """Return whether the candidate that has made this count gives a pulse."""
        return False

    def is_full(self, count: int) -> bool:
        """Return whether candidates are turned away at this count."""
        return self.turns_away and count >= self.limit

    def begins(self, cycle: Cycle, window: Window, now: int) -> bool:
        """Return whether a cycle that is in no episode should be in one."""
        return False

    def stays_on(self, count: int) -> bool:
        """Return whether this count is bad enough for an episode to go on."""
        return False

    def first_verdict(self, cycle: Cycle, window: Window) -> int:
        """Return when a cycle must be judged even if its count does not change."""
        return NEVER

    def next_change(self, cycle: Cycle, window: Window) -> int:
        """Return when time alone will change a cycle's state. This is only shown."""
        staying = self.limit - 1 if self.is_full(cycle.count) else 0
        return cycle.counts.falls_to(staying, window)

    def keeps(self, cycle: Cycle) -> bool:
        """Return whether a cycle is worth keeping although it has no count."""
        return cycle.episode is not None

    def rank(self, cycle: Cycle) -> tuple[int, int]:
        """Return a score that is lowest for the cycle that most deserves attention."""
        return -cycle.count, -cycle.counts.ends


class Tally(Rule):
    """Just counts."""

    takes_past = True


class Nth(Rule):
    """Gives a pulse on the Nth time, and then starts over."""

    window_modes = ("sliding", "fixed", *LENGTHLESS_MODES)
    options = Rule.options | {
        "count_limit",
        "in_a_row",
        "cooldown",
        "cooldown_mode",
        "heartbeat",
        "countdown",
        "notify",
    }
    states = ("idle", "counting", "cooldown")
    entity = "event"
    starts_over = True

    @override
    def pulses(self, count: int) -> bool:
        return count >= self.limit


class AtMost(Rule):
    """Gives a pulse for each of the first N, and turns the rest away."""

    groupings = ("together", "separate")
    # It sends no notices, because it triggers whenever all is well.
    options = Rule.options | {"count_limit"}
    states = ("idle", "counting", "full")
    entity = "event"
    turns_away = True

    @override
    def pulses(self, count: int) -> bool:
        return True


class TooOften(Rule):
    """Is on from when the count reaches the limit until it has fallen well below."""

    options = Rule.options | {"count_limit", "clear_at", "in_a_row", "notify"}
    states = ("idle", "counting", "active")
    entity = "binary_sensor"
    takes_past = holds_episodes = True

    @property
    @override
    def all_clear(self) -> int:
        if self.clear_at is None or self.clear_at >= self.limit:
            return self.limit // 2
        return self.clear_at

    @override
    def begins(self, cycle: Cycle, window: Window, now: int) -> bool:
        return cycle.count >= self.limit

    @override
    def stays_on(self, count: int) -> bool:
        return count > self.all_clear

    @override
    def next_change(self, cycle: Cycle, window: Window) -> int:
        if cycle.episode is None:
            return super().next_change(cycle, window)
        if not self.stays_on(cycle.count):
            return cycle.episode.held_until
        falls = cycle.counts.falls_to(self.all_clear, window)
        return max(falls, cycle.episode.held_until)


class TooRarely(Rule):
    """Is on from when a whole window held too few, until there are enough again."""

    window_modes = ("sliding", "automatic")
    options = frozenset({"count_limit", "clear_at", "notify"})
    default_limit = 1
    states = ("idle", "counting", "active")
    entity = "binary_sensor"
    takes_past = watches = True

    @property
    @override
    def all_clear(self) -> int:
        return max(self.limit, self.clear_at or 0)

    @override
    def begins(self, cycle: Cycle, window: Window, now: int) -> bool:
        return cycle.count < self.limit and now >= self.first_verdict(cycle, window)

    @override
    def stays_on(self, count: int) -> bool:
        return count < self.all_clear

    @override
    def first_verdict(self, cycle: Cycle, window: Window) -> int:
        # Too few means nothing until a whole window has been watched.
        return cycle.watch.since + window.length_of(cycle.watch)

    @override
    def next_change(self, cycle: Cycle, window: Window) -> int:
        if cycle.episode:
            return NEVER
        first = self.first_verdict(cycle, window)
        if cycle.count < self.limit:
            return first
        return max(first, cycle.counts.falls_to(self.limit - 1, window))

    @override
    def keeps(self, cycle: Cycle) -> bool:
        return True

    @override
    def rank(self, cycle: Cycle) -> tuple[int, int]:
        return cycle.count, cycle.counts.ends


class Judged(Rule):
    """Decides nothing, because the counter's source begins and ends each episode."""

    options = frozenset()
    states = ("idle", "active")
    entity = "binary_sensor"
    watches = True

    @override
    def stays_on(self, count: int) -> bool:
        return True


RULES: Final[dict[RuleName, type[Rule]]] = {
    "nth": Nth,
    "too_often": TooOften,
    "too_rarely": TooRarely,
    "at_most": AtMost,
    "tally": Tally,
}


def rule_of(settings: Settings) -> Rule:
    """Return the rule that some settings call for."""
    rule = Judged if settings.is_judged else RULES[settings.rule]
    return rule(settings.count_limit, settings.clear_at)
