"""Finds readings inside a range, or crossings into it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from math import inf, isfinite, nan
from typing import Any, ClassVar, Final, Literal, override

from .base import DROPOUTS, Attributes, Detector, Finding
from .runs import RunLengths

type ThresholdCountWhen = Literal["crossing", "reading"]
type Converter = Callable[[float, str, str, str | None], float | None]
"""Takes a number, its unit, another unit and a device class. It returns the number in
the other unit, or None if the two units do not measure the same thing."""

_TEXTS_TOLERATED: Final = 2


@dataclass(frozen=True, slots=True)
class ThresholdFilter:
    """Which numbers count."""

    attribute: str | None = None
    above: float = -inf
    below: float = inf
    count_when: ThresholdCountWhen = "crossing"
    hysteresis: float = 0.0
    in_a_row: bool = False
    runs: RunLengths | None = None

    counts_dropouts: ClassVar = False

    @property
    def counts_repeats(self) -> bool:
        """Return whether a report that changes nothing can be a candidate."""
        return self.count_when == "reading"


class NumberDetector(Detector):
    """Compares an entity's numbers with bounds, in the unit that it first reported."""

    def __init__(self, wanted: ThresholdFilter, convert: Converter) -> None:
        super().__init__(wanted.attribute)
        self._above, self._below = wanted.above, wanted.below
        self._each_reading = wanted.counts_repeats
        # These are rounded so that 0.3 below 55.1 is the 54.8 that a sensor reports.
        self._rearm_at_most = round(wanted.above - wanted.hysteresis, 12)
        self._rearm_at_least = round(wanted.below + wanted.hysteresis, 12)
        self._convert = convert
        self._last: float | None = None
        # A value that enters the range is a crossing only while this is true.
        self._armed = True
        # `_armed` is only a guess until a number has been outside the band of the
        # hysteresis.
        self._is_guess = True
        # The unit of the bounds is None until the first number, and "" for no unit.
        self.unit: str | None = None
        # The entity's present unit, if the bounds' unit cannot be converted to it.
        self.foreign_unit: str | None = None
        self._texts_in_a_row = 0
        self._text = self._previous_text = ""

    @property
    def stubborn_text(self) -> str | None:
        """Return the text that the entity keeps reporting in place of a number."""
        return self._text if self._texts_in_a_row > _TEXTS_TOLERATED else None

    def accept_unit(self) -> None:
        """Take the bounds to be in the foreign unit from now on."""
        if self.foreign_unit is not None:
            self.unit, self.foreign_unit = self.foreign_unit, None

    def settle_guess(self, memory: Mapping[str, Any]) -> None:
        """Learn from the past which side a number within the hysteresis came from."""
        if self._is_guess:
            self._is_guess, self._armed = False, memory["armed"]
            self._armed = self._armed_after(memory["last"])

    @override
    def interrupt(self) -> None:
        # A value that was taken during start-up and has lasted until now was a real
        # one, so it may arm the detector.
        self._armed = self._armed_after(self._last)

    @override
    def memory(self) -> dict[str, Any]:
        return {
            "bounds": self._bounds(),
            "last": self._last,
            "armed": self._armed,
            "unit": self.unit,
            "foreign_unit": self.foreign_unit,
            "text": self.stubborn_text,
        }

    @override
    def recall(self, memory: Mapping[str, Any]) -> None:
        self._keep(memory.get("last"))
        if memory.get("text"):
            self._text, self._texts_in_a_row = memory["text"], _TEXTS_TOLERATED + 1
        if memory["bounds"] == self._bounds():
            self._is_guess, self._armed = False, memory["armed"]
            self.unit, self.foreign_unit = (
                memory.get("unit"),
                memory.get("foreign_unit"),
            )

    @override
    def gist(self) -> Hashable:
        last = self._last
        return (
            last if self.is_in_range else (last is None, self._armed_after(last)),
            self.unit,
            self.foreign_unit,
            self._texts_in_a_row > _TEXTS_TOLERATED,
        )

    @override
    def is_running(self) -> bool | None:
        return not self._armed_after(self._last) if isfinite(self._parse()) else None

    @override
    def _take_baseline(self, attributes: Attributes) -> bool:
        # `_armed` stays as it is, because a template that starts at 0 and then gets
        # its real value has never been at 0. The next report brings it up to date.
        if isfinite(number := self._parse()):
            self._keep(self._in_unit_of_bounds(number, attributes))
        return self._is_inside(self._last or 0) and isfinite(number)

    @override
    def _judge(self, attributes: Attributes, repeat: bool) -> Finding:
        if not isfinite(number := self._parse()):
            return self._judge_text(repeat)
        foreign_unit = self.foreign_unit
        number = self._in_unit_of_bounds(number, attributes)
        last = self._last
        self._keep(number)
        was_armed = self._armed = self._armed_after(last)
        self._armed = self._armed_after(number)
        if self.foreign_unit != foreign_unit:
            self._armed = not self._is_inside(number)
            return Finding.NEW_UNIT
        if number == last and not repeat:
            return Finding.UNCHANGED
        if not self._is_inside(number):
            return Finding.OUTSIDE
        if last is None:
            return Finding.BASELINE
        if self._each_reading or was_armed:
            return Finding.CANDIDATE
        return Finding.NOT_REARMED

    def _keep(self, number: float | None) -> None:
        self._last = number
        if number is not None:
            is_inside = self._is_inside(number)
            self.is_in_range = self._each_reading and is_inside
            is_near = self._rearm_at_most < number < self._rearm_at_least
            self._is_guess &= is_near and not is_inside

    def _judge_text(self, repeat: bool) -> Finding:
        text = self.value.strip()
        previous, self._previous_text = self._previous_text, text
        if not text or text in DROPOUTS:
            return Finding.NO_VALUE
        if repeat or text != previous:
            self._text = text
            self._texts_in_a_row += 1
        return Finding.NOT_A_NUMBER

    def _parse(self) -> float:
        try:
            number = float(self.value)
        except ValueError:
            return nan
        if isfinite(number):
            self._previous_text, self._texts_in_a_row = "", 0
        return number

    def _in_unit_of_bounds(self, number: float, attributes: Attributes) -> float:
        unit = (
            "" if self.attribute else str(attributes.get("unit_of_measurement") or "")
        )
        if self.unit is None:
            self.unit = unit
        self.foreign_unit = None
        if unit == self.unit:
            return number
        device_class = attributes.get("device_class")
        if (converted := self._convert(number, unit, self.unit, device_class)) is None:
            self.foreign_unit = unit
            return number
        # Without rounding, 68 °F would be a hair above a bound of 20 °C.
        return round(converted, 9)

    def _is_inside(self, number: float) -> bool:
        return self._above < number < self._below

    def _armed_after(self, number: float | None) -> bool:
        if number is None:
            return self._armed
        if not self._rearm_at_most < number < self._rearm_at_least:
            return True
        return self._armed and not self._is_inside(number)

    def _bounds(self) -> str:
        return f"{self._above} {self._below}"
