"""What every running counter has: an engine, a clock, one timer and a file.

A helper adds entities and bus events to this, and an automation adds nothing.
"""

from collections.abc import Iterator
from typing import Final, Protocol

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..engine.counter import Counter
from ..engine.cycle import Cycle
from ..engine.editing import Before
from ..engine.model import (
    MAX_LIVE_KEYS,
    MAX_LIVE_MARKS,
    EventType,
    Fields,
    Record,
    Settings,
)
from ..engine.problems import Problems
from ..engine.rules import RULES
from ..storage.format import CounterRecords
from ..storage.journal import Journal
from ..storage.saver import Saver
from .clock import Clock
from .timer import Timer

_LIMITS: Final = {"key_limit": MAX_LIVE_KEYS, "too_many_counts": MAX_LIVE_MARKS}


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
    ) -> None:
        tables = journal.tables
        clock = tables["runtime"].get("clock")
        clock = clock and [tables["time"].get("", 0), *clock]
        self.clock = Clock(hass.loop, clock, RULES[settings.rule].watches)
        self.counter = Counter(settings, self._heard, self.clock.saved_at)
        self.records = CounterRecords(self.counter)
        self.saver = Saver(hass, journal, self._take_changes, problems)
        self.timer = Timer(hass.loop, self.clock, holder.wake)
        self._holder = holder
        self._problems = problems

    def restore(self) -> Before:
        """Take up what was saved, which may be a lot. The counter must then resume."""
        clock, zone = self.clock, dt_util.get_default_time_zone()
        clock.has_stepped = False
        clock.take_skipped()
        return self.records.restore(self.saver.journal.tables, zone, clock.saved_offset)

    def follow_clock(self, now: int) -> None:
        """Take up a step of the system clock, or a new time zone."""
        clock, counter = self.clock, self.counter
        clock.has_stepped, was_blind = False, counter.seen.is_blind
        if skipped := clock.take_skipped():
            counter.set_blind(max(counter.now, now - skipped), True)
        counter.follow_clock(now, clock.offset, dt_util.get_default_time_zone())
        counter.set_blind(now, was_blind)
        self.timer.cancel()
        self.saver.changed()

    def report_limits(self) -> None:
        """Report each limit that the counter has reached, and clear the others."""
        counter = self.counter
        reached = counter.is_out_of_keys, counter.now < counter.seen.short_until
        for (problem, limit), is_reached in zip(_LIMITS.items(), reached, strict=True):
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
