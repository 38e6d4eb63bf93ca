"""Decides which of an entity's reports are candidates.

Live states and recorded rows pass through the same detectors. An entity that is
unavailable, unknown or missing is in a gap: it has no value, so the value from
before the gap is what the next one is compared with. A missing entity makes no report.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from math import inf, isfinite, nan
from typing import Any, ClassVar, Final, Literal, override

from .model import SECOND

type CountWhen = Literal["crossing", "reading"]

DROPOUTS: Final = frozenset({"unavailable", "unknown"})

# The state of these entities is the time of their last press.
_PRESS_PREFIXES: Final = ("button.", "event.", "input_button.", "scene.")
_PRESS_REPORTED_WITHIN: Final = 2 * SECOND


@lru_cache(maxsize=256)
def canonical(text: str) -> str:
    """Spell a state so that `Not home` equals `not_home`, and `21.0` equals `21`."""
    return text.strip().casefold().replace(" ", "_").removesuffix(".0")


@dataclass(frozen=True, slots=True)
class StateRule:
    """Which changes of state count. States are canonical; none means any."""

    attribute: str | None = None
    from_states: frozenset[str] = frozenset()
    to_states: frozenset[str] = frozenset()

    counts_repeats: ClassVar = False


@dataclass(frozen=True, slots=True)
class ThresholdRule:
    """Which numbers count."""

    attribute: str | None = None
    above: float = -inf
    below: float = inf
    count_when: CountWhen = "crossing"
    hysteresis: float = 0.0

    @property
    def counts_repeats(self) -> bool:
        """Return whether a report that changes nothing can be a candidate."""
        return self.count_when == "reading"


class Detector(ABC):
    """Follows one entity."""

    # The attribute that holds the value, where the state does not.
    attribute: str | None

    @abstractmethod
    def observe(
        self, state: str, attributes: Mapping[str, Any], at: float, repeat: bool
    ) -> str | None:
        """Take a report, and return its value if it is a candidate, else None.

        `at` is wall time. `repeat` says that nothing at all changed in this report.
        """

    def _value(self, state: str, attributes: Mapping[str, Any]) -> str:
        if self.attribute is None or state == "unavailable":
            return state
        value = attributes.get(self.attribute)
        return "unknown" if value is None else str(value)


class _Changes(Detector):
    """Counts changes from one real value to another, and named dropouts."""

    def __init__(self, rule: StateRule) -> None:
        self.attribute = rule.attribute
        self._from = rule.from_states
        self._to = rule.to_states
        self._last: str | None = None
        self._may_drop_out = False

    @override
    def observe(
        self, state: str, attributes: Mapping[str, Any], at: float, repeat: bool
    ) -> str | None:
        text = self._value(state, attributes) if self.attribute else state
        new = canonical(text)
        if new in DROPOUTS:
            return new if self._drops_out(new) else None
        old, self._last, self._may_drop_out = self._last, new, True
        if old is None or old == new or not self._matches(old, new):
            return None
        return text

    def _matches(self, old: str | None, new: str) -> bool:
        return (not self._to or new in self._to) and (
            not self._from or old in self._from
        )

    def _drops_out(self, gap: str) -> bool:
        if self._may_drop_out and gap in self._to and self._matches(self._last, gap):
            self._may_drop_out = False
            return True
        return False


class _Presses(_Changes):
    """Counts each new timestamp; an event's type stands in for its state."""

    def __init__(self, rule: StateRule, since: int, is_event: bool) -> None:
        super().__init__(rule)
        self.attribute = "event_type" if is_event else None
        self._since = since
        self._pressed: int | None = None

    @override
    def observe(
        self, state: str, attributes: Mapping[str, Any], at: float, repeat: bool
    ) -> str | None:
        try:
            pressed = round(datetime.fromisoformat(state).timestamp() * 1000)
        except ValueError:
            if state == "unknown" and self._pressed is None:
                # Never pressed, yet present.
                self._may_drop_out = True
                return None
            return state if self._drops_out(state) else None
        self._may_drop_out = True
        is_new = self._is_new(pressed, at)
        if not is_new and self._pressed is not None:
            return None
        value = self._value(state, attributes)
        old, self._last = self._last, canonical(value)
        self._pressed = pressed
        return value if is_new and self._matches(old, self._last) else None

    def _is_new(self, pressed: int, at: float) -> bool:
        fresh = abs(at - pressed) <= _PRESS_REPORTED_WITHIN
        if self._pressed is None:
            return fresh and (pressed >= self._since or at < self._since)
        clock_went_back = at < self._pressed
        return pressed > self._pressed or (
            clock_went_back and fresh and pressed != self._pressed
        )


class _Numbers(Detector):
    """Counts entries into a range, or readings inside it."""

    def __init__(self, rule: ThresholdRule) -> None:
        self.attribute = rule.attribute
        self._rule = rule
        # Rounded, so that 0.3 below 55.1 is the 54.8 that a sensor reports.
        self._rearm_at_most = round(rule.above - rule.hysteresis, 12)
        self._rearm_at_least = round(rule.below + rule.hysteresis, 12)
        self._last: float | None = None
        self._armed = True

    @override
    def observe(
        self, state: str, attributes: Mapping[str, Any], at: float, repeat: bool
    ) -> str | None:
        try:
            number = float(text := self._value(state, attributes))
        except ValueError:
            number = nan
        if not isfinite(number):
            return None
        last, self._last = self._last, number
        rule = self._rule
        if not rule.above < number < rule.below:
            if not self._rearm_at_most < number < self._rearm_at_least:
                self._armed = True
            return None
        armed, self._armed = self._armed, False
        counts = armed if rule.count_when == "crossing" else repeat or number != last
        return text if counts and last is not None else None


def detector_for(
    rule: StateRule | ThresholdRule, entity_id: str, since: int
) -> Detector:
    """Return a detector for an entity that is followed from wall time `since`."""
    if isinstance(rule, ThresholdRule):
        return _Numbers(rule)
    if rule.attribute is None and entity_id.startswith(_PRESS_PREFIXES):
        return _Presses(rule, since, entity_id.startswith("event."))
    return _Changes(rule)
