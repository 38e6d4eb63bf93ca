"""What every running counter has: an engine, a clock, one timer and a file.

A helper adds entities and bus events to this, and an automation adds nothing.
"""

from collections.abc import Iterator
from typing import Final, Protocol

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..engine.counter import Counter
from ..engine.cycles import Cycle
from ..engine.inputs import Blindness, ClockSet
from ..engine.model import (
    USUAL_LIMITS,
    EventType,
    Fields,
    Limits,
    Record,
    Settings,
)
from ..engine.rules import RULES
from ..engine.snapshot import InForce
from ..settings.errors import Problems
from ..storage.format import CounterRecords
from ..storage.journal import Journal
from ..storage.saver import Saver
from .clock import Clock, Timer

# The limits of all counters, if they are not the usual ones.
LIMITS: Final[HassKey[Limits]] = HassKey(f"{DOMAIN}_limits")


class Holder(Protocol):
    """What a core needs from the helper or the automation that holds it."""

    def heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        """Take one of the engine's events, and do not call back into the engine."""

    def wake(self) -> None:
        """Bring the counter up to the present, because its timer has fired."""

    def take_changes(self) -> list[Record]:
        """Return records of what the holder keeps in the counter's file."""


class Core:
    """Keeps an engine in step with the time, and its file in step with the engine."""

    def __init__(
        self,
        hass: HomeAssistant,
        holder: Holder,
        settings: Settings,
        journal: Journal,
        problems: Problems,
        has_past: bool = False,
    ) -> None:
        tables = journal.tables
        clock = tables["runtime"].get("clock")
        clock = clock and [tables["time"].get("", 0), *clock]
        self.clock = Clock(hass.loop, clock, RULES[settings.rule].watches)
        limits = hass.data.get(LIMITS, USUAL_LIMITS)
        self.counter = Counter(
            settings, self._heard, self.clock.saved_at, has_past, limits
        )
        self.records = CounterRecords(self.counter)
        self.saver = Saver(hass, journal, self._take_changes, problems)
        self.timer = Timer(hass.loop, self.clock, holder.wake)
        self._holder = holder
        self._problems = problems

    def restore(self) -> InForce:
        """Take up what was saved, which may be a lot. The counter must then resume."""
        clock, zone = self.clock, dt_util.get_default_time_zone()
        clock.has_stepped = False
        clock.take_skipped()
        return self.records.restore(self.saver.journal.tables, zone, clock.saved_offset)

    def follow_clock(self, now: int) -> None:
        """Take up a step of the system clock, or a new time zone."""
        clock, counter = self.clock, self.counter
        clock.has_stepped, was_blind = False, counter.hearing.is_blind
        if skipped := clock.take_skipped():
            counter.take(max(counter.now, now - skipped), Blindness(True))
        counter.take(now, ClockSet(clock.offset, dt_util.get_default_time_zone()))
        counter.take(now, Blindness(was_blind))
        self.timer.cancel()
        self.saver.changed()

    def report_limits(self) -> None:
        """Report each limit that the counter has reached, and clear the others."""
        counter = self.counter
        cycles, is_short = counter.cycles, counter.now < counter.coverage.short_until
        for problem, limit, is_reached in (
            ("key_limit", cycles.limits.keys, cycles.is_out_of_keys),
            ("too_many_counts", cycles.limits.marks, is_short),
        ):
            if is_reached:
                self._problems.report(problem, limit=f"{limit:,}")
            else:
                self._problems.clear(problem)

    def _heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        self.saver.heard(event, fields, self.counter.settings)
        self._holder.heard(event, cycle, fields)

    def _take_changes(self) -> Iterator[list[Record]]:
        """Yield what is still to be saved, in batches."""
        records, has_more = self._holder.take_changes(), True
        while has_more:
            now, *clock = self.clock.state()
            records += ("time", "", now), ("runtime", "clock", clock)
            records += self.records.take_changes()
            # A flood adds a change between each two batches, so this is asked first.
            has_more = self.records.has_changes
            yield records
            records = []
