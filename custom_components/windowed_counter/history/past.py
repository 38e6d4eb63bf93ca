"""A counter's past, whether it was read row by row or as an outline."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from homeassistant.util import dt as dt_util

from ..engine.inputs import Blindness, Input
from ..engine.model import Settings
from ..engine.rules import RULES
from ..engine.what_if.replay import TimedInputs
from ..settings.errors import CounterError
from ..settings.options import DeviceSource, EntitySource, Options
from ..sources.sink import Memory
from .outline import Outline
from .timeline import Timeline


@dataclass(slots=True)
class Past:
    """What a counter would have heard between two wall times."""

    start: int
    end: int
    # When the first row of any member was written, if that is after the start.
    covered_from: int
    inputs: TimedInputs
    # For each member of the target, the time from which all that it did is known.
    known_from: dict[str, int]
    # The members of the target that have no usable row.
    left_out: set[str]
    # What each member's detector knew at the end.
    memories: dict[str, Memory] = field(default_factory=dict)
    # The times between which Home Assistant was down, stopping or starting.
    downtimes: list[tuple[int, int]] = field(default_factory=list)
    # Why a backtest would mislead. A counter can still take the counts that there are.
    flaw: CounterError | None = None
    # True if an entity repeated a value that counts. The recorder keeps no row for a
    # repeat, so nobody can tell how many there were.
    hides_repeats: bool = False
    # True if going unavailable was counted. The recorder does not keep the mark that
    # tells a reloading integration from a device that has dropped out.
    may_hold_reloads: bool = False
    # True if the candidates are only enough changes of value to show the silences.
    is_outline: bool = False

    @classmethod
    def empty(cls, span: tuple[int, int], members: Collection[str]) -> Past:
        """Return a past that knows nothing yet."""
        start, end = span
        inputs = TimedInputs(start, end, zone=dt_util.get_default_time_zone())
        return cls(start, end, end, inputs, dict.fromkeys(members, end), set(members))

    @classmethod
    def outlined(
        cls, span: tuple[int, int], members: Collection[str], outline: Outline
    ) -> Past:
        """Return a past that knows what an outline covers, but has no inputs yet."""
        past = cls.empty(span, members)
        past.downtimes = outline.downtimes
        past.known_from |= outline.known_from
        past.left_out -= outline.known_from.keys()
        past.covered_from = min(past.known_from.values(), default=past.end)
        return past

    @property
    def has_several(self) -> bool:
        """Return whether the target has more than one member."""
        return len(self.known_from) > 1

    def known(self) -> list[tuple[str, int]]:
        """Return the members that have rows, each with the time of its first."""
        return [
            each for each in self.known_from.items() if each[0] not in self.left_out
        ]

    def weave(self, signals: list[tuple[int, Input]]) -> None:
        """Add these signals to the inputs, and one for each end of a downtime."""
        for began, ended in self.downtimes:
            signals += [(began, Blindness(True)), (ended, Blindness(False))]
        self.inputs.weave(signals)

    def timeline(
        self,
        settings: Settings,
        wall: int = 0,
        moment: int = 0,
        pauses: Iterable[tuple[int, int]] = (),
    ) -> Timeline:
        """Return the time of a counter whose clock showed `moment` at a wall time.

        A clock that stops for downtime also stops for the counter's own `pauses`.
        """
        downtimes = [*self.downtimes, *pauses] if RULES[settings.rule].watches else []
        return Timeline.showing(moment, wall, downtimes)


def replayable_source(options: Options) -> EntitySource | DeviceSource:
    """Return a counter's source, or say why its past cannot be known."""
    if not isinstance(options.source, EntitySource | DeviceSource):
        raise CounterError("kind_has_no_history")
    if options.conditions:
        raise CounterError("conditions_have_no_history")
    return options.source
