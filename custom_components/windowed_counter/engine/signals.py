"""What sources tell a counter besides candidates, whether live or from the past."""

from dataclasses import dataclass
from typing import override

from .counter import Counter
from .model import Candidate

type Input = Candidate | Signal


class Signal:
    """An input that is not a candidate."""

    def apply(self, counter: Counter, now: int) -> None:
        """Tell a counter, if it needs to know."""

    def concerns(self, counter: Counter) -> bool:
        """Return whether telling a counter may change what it shows or saves."""
        return bool(counter.cycles)


@dataclass(frozen=True, slots=True)
class Joined(Signal):
    """The counter has begun to watch a source."""

    key: str

    @override
    def apply(self, counter: Counter, now: int) -> None:
        counter.join(now, self.key)

    @override
    def concerns(self, counter: Counter) -> bool:
        return True


@dataclass(frozen=True, slots=True)
class Presence(Signal):
    """A source has come or gone, or its reading has entered or left the range."""

    key: str
    is_out: bool
    is_in_range: bool = False

    @override
    def apply(self, counter: Counter, now: int) -> None:
        counter.set_presence(now, self.key, self.is_out, self.is_in_range)

    @override
    def concerns(self, counter: Counter) -> bool:
        return bool(counter.active)


@dataclass(frozen=True, slots=True)
class BrokenRow(Signal):
    """A good value has ended a row of bad ones."""

    key: str

    @override
    def apply(self, counter: Counter, now: int) -> None:
        counter.break_row(now, self.key)


@dataclass(frozen=True, slots=True)
class Blindness(Signal):
    """Home Assistant has gone down, or has finished starting."""

    is_blind: bool

    @override
    def apply(self, counter: Counter, now: int) -> None:
        counter.set_blind(now, self.is_blind)


@dataclass(frozen=True, slots=True)
class PassedOver(Signal):
    """A run has ended without counting. Only a user who asks why needs to know."""

    key: str
    reason: str
