"""Finds presses: the uses of an entity whose state is the time of its last use."""

from collections.abc import Hashable, Mapping
from datetime import datetime
from typing import Any, Final, override

from ..model import SECOND
from .base import Attributes, Finding, Stage
from .changes import ChangeDetector, StateFilter, canonical

PRESSED_DOMAINS: Final = frozenset(
    {
        "ai_task",
        "button",
        "conversation",
        "event",
        "infrared",
        "input_button",
        "notify",
        "radio_frequency",
        "scene",
        "stt",
        "tag",
        "tts",
        "wake_word",
    }
)
_REPORTED_WITHIN: Final = 2 * SECOND
_TICK: Final = 0.001
_BURST_STEP: Final = 1.5


def is_pressed(entity_id: str) -> bool:
    """Return whether an entity's state is the time at which it was last used."""
    return entity_id.partition(".")[0] in PRESSED_DOMAINS


class PressDetector(ChangeDetector):
    """Finds each new time. For an event entity, the event's type is the value."""

    def __init__(self, wanted: StateFilter, entity_id: str, since: int) -> None:
        super().__init__(wanted)
        self.attribute = "event_type" if entity_id.startswith("event.") else None
        self._since = since
        # Milliseconds, with their fraction, as several presses may fall into one.
        self._pressed: float | None = None
        # How far the system clock had come at that press. An earlier time now means
        # that the clock was set back.
        self._reached = 0.0

    @override
    def memory(self) -> dict[str, Any]:
        return {**super().memory(), "pressed": self._pressed}

    @override
    def recall(self, memory: Mapping[str, Any]) -> None:
        super().recall(memory)
        self._pressed = memory.get("pressed")
        self._reached = self._pressed or 0.0

    @override
    def gist(self) -> Hashable:
        return self._pressed

    @override
    def observe(
        self,
        state: str,
        attributes: Attributes,
        at: float,
        repeat: bool = False,
        stage: Stage = "running",
    ) -> Finding:
        try:
            pressed = datetime.fromisoformat(state).timestamp() * 1000
        except ValueError:
            if state == "unknown" and self._pressed is None:
                # The entity is present, and has never been pressed.
                self._note_presence()
                return Finding.NO_VALUE
            dropout = "unavailable" if state == "unavailable" else "unknown"
            placeholder = {"restored": attributes.get("restored")}
            return super().observe(dropout, placeholder, at, repeat, stage)
        self._note_presence()
        is_fresh = abs(at - pressed) <= _REPORTED_WITHIN
        is_new = self._is_new(pressed, at, is_fresh)
        if not is_new and self._pressed is not None:
            return Finding.OLD_PRESS
        # In a burst, an event entity runs ahead of the clock by 1 ms for each press.
        in_burst = abs(pressed - (self._pressed or 0)) < _BURST_STEP
        self._reached = at if is_fresh or in_burst else pressed
        self.value = self._read(state, attributes)
        old, self._last, self._pressed = self._last, canonical(self.value), pressed
        if stage == "joining" or not is_new or not (is_fresh or stage == "running"):
            return Finding.OLD_PRESS
        return self._match(old, self._last)

    def _is_new(self, pressed: float, at: float, is_fresh: bool) -> bool:
        """Tell a new press from a restored one, even if the clock has been set back."""
        if self._pressed is None:
            return is_fresh and (round(pressed) >= self._since or at < self._since)
        clock_went_back = at < self._reached
        return pressed > self._pressed or (
            clock_went_back and is_fresh and pressed != self._pressed
        )


class LaunchDetector(PressDetector):
    """Finds each run of an automation or a script, which says when it last began."""

    def __init__(self, wanted: StateFilter, entity_id: str, since: int) -> None:
        super().__init__(wanted, entity_id, since)
        self._runs_going_on = 0

    @override
    def observe(
        self,
        state: str,
        attributes: Attributes,
        at: float,
        repeat: bool = False,
        stage: Stage = "running",
    ) -> Finding:
        if state != "unavailable":
            state = str(attributes.get("last_triggered") or "unknown")
        finding = super().observe(state, attributes, at, repeat, stage)
        before, self._runs_going_on = self._runs_going_on, attributes.get("current", 0)
        # Two runs can begin before the clock has ticked.
        is_same_instant = abs(at - (self._pressed or 0)) < _TICK
        if is_same_instant and self._runs_going_on > before and stage != "joining":
            return Finding.CANDIDATE
        return finding
