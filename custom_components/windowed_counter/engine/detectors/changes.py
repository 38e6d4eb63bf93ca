"""Finds changes of state, or reports of a state."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Final, Literal, override

from ..model import Doubt
from .base import DROPOUTS, Attributes, Detector, Finding
from .runs import RunLengths

type StateCountWhen = Literal["change", "report"]

_DECIMAL: Final = re.compile(r"[+-]?\d+\.\d+")


@lru_cache(maxsize=256)
def canonical(text: str) -> str:
    """Spell a state so that `Not home` equals `not_home`, and `21.00` equals `21`."""
    text = text.strip().casefold().replace(" ", "_")
    return text.rstrip("0").removesuffix(".") if _DECIMAL.fullmatch(text) else text


@dataclass(frozen=True, slots=True)
class StateFilter:
    """Which states count. They are spelled canonically, and an empty set means any."""

    attribute: str | None = None
    from_states: frozenset[str] = frozenset()
    to_states: frozenset[str] = frozenset()
    count_when: StateCountWhen = "change"
    in_a_row: bool = False
    runs: RunLengths | None = None

    @property
    def counts_repeats(self) -> bool:
        """Return whether a report that changes nothing can be a candidate."""
        return self.count_when == "report"

    @property
    def counts_dropouts(self) -> bool:
        """Return whether going unavailable or unknown can be a candidate."""
        return not DROPOUTS.isdisjoint(self.to_states)


class ChangeDetector(Detector):
    """Finds the values that a filter wants, and the dropouts that it names."""

    def __init__(self, wanted: StateFilter, doubt: Doubt | None = None) -> None:
        super().__init__(wanted.attribute)
        self._from = wanted.from_states
        self._to = wanted.to_states
        self._each_report = wanted.counts_repeats
        self._in_a_row = wanted.in_a_row
        self._last: str | None = None
        # A dropout counts only if the entity has had a value since its last one.
        self._may_drop_out = False
        # After `unknown`, the same value again is a new report. After `unavailable`
        # or a restart, it may just be the old one coming back.
        self._was_unknown = False
        self._was_away = False
        # True from a restart or a reload until the entity has a value again.
        self._is_waking = False
        # For a rule that takes reports for signs of life, these say when the entity
        # came back from a reload or a dropout. Its first values may come from a cache.
        self._doubt = doubt if wanted.counts_repeats else None
        self._is_unloaded = self._is_out = False
        self._came_back = 0.0

    @override
    def interrupt(self) -> None:
        self._was_away = self._is_waking = self._is_unloaded = True
        self._was_unknown = False

    @override
    def memory(self) -> dict[str, Any]:
        # What is None is not saved, which keeps the usual memory short.
        return {
            "last": self._last,
            "has_dropped_out": not self._may_drop_out or None,
            "was_away": self._was_away or None,
            "is_waking": self._is_waking or None,
            "is_out": self._is_out or None,
            "came_back": self._came_back or None,
        }

    @override
    def recall(self, memory: Mapping[str, Any]) -> None:
        self._last = memory.get("last")
        self._may_drop_out = not (self._last is None or memory.get("has_dropped_out"))
        self._was_away = bool(memory.get("was_away"))
        self._is_waking = bool(memory.get("is_waking"))
        self._is_out = bool(memory.get("is_out"))
        self._came_back = memory.get("came_back", 0.0)

    @override
    def gist(self) -> Hashable:
        last = self._last
        is_named = not self._to or last in self._to or last in self._from
        return (last if is_named else last is None), self._may_drop_out, self._is_out

    @override
    def is_running(self) -> bool | None:
        value = canonical(self.value)
        if value not in DROPOUTS:
            return value in self._to
        # An entity that has no value after a restart has not dropped out anew. At most,
        # a dropout from before the restart goes on.
        if self._is_waking:
            return (value in self._to and not self._may_drop_out) or None
        return None if DROPOUTS.isdisjoint(self._to) else value in self._to

    @override
    def _take_baseline(self, attributes: Attributes) -> bool:
        return self._judge(attributes, repeat=False) is Finding.CANDIDATE

    @override
    def _judge(self, attributes: Attributes, repeat: bool) -> Finding:
        new = canonical(self.value)
        if self._doubt and (
            self._is_unloaded or (self._is_out and new not in DROPOUTS)
        ):
            self._came_back, self._is_unloaded = self.at, False
        if new in DROPOUTS:
            return self._drop_out(new)
        old, self._last = self._last, new
        was_away, is_report = self._was_away, repeat or self._was_unknown
        self._note_presence()
        if not new:
            return Finding.AT_REST
        if self._in_a_row and new not in self._to:
            return Finding.OUTSIDE
        if self._doubt:
            counts_anyway = not self._doubt(self._came_back, self.at)
            is_report |= was_away
        else:
            counts_anyway = self._each_report and not was_away
        if old is None and not counts_anyway:
            return Finding.BASELINE
        if old == new and not (counts_anyway and is_report):
            return Finding.UNCHANGED
        return self._match(old, new)

    def _note_presence(self) -> None:
        self._may_drop_out = True
        self._was_away = self._was_unknown = self._is_waking = self._is_out = False

    def _match(self, old: str | None, new: str) -> Finding:
        if (self._to and new not in self._to) or (self._from and old not in self._from):
            return Finding.NOT_WANTED
        return Finding.CANDIDATE

    def _drop_out(self, state: str) -> Finding:
        # After a restart, an entity often has no value although its device is fine, so
        # that is no dropout. But `unknown` shows that the device was reached, so going
        # from there to `unavailable` is one.
        is_real = not self._is_waking or (self._was_unknown and state == "unavailable")
        if state == "unknown":
            self._was_unknown = True
        else:
            self._was_away = True
            self._is_out |= is_real and self._doubt is not None
        if not (is_real and self._may_drop_out and state in self._to):
            return Finding.NO_VALUE
        finding = self._match(self._last, state)
        self._may_drop_out = finding is not Finding.CANDIDATE
        return finding
