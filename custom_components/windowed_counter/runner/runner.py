"""Runs one counter: keeps it in step with the time, and its file in step with it.

A helper adds entities and bus events to this. An inline counter adds next to nothing.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Final

from homeassistant.core import HomeAssistant, callback
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..engine.counter import Counter
from ..engine.cycles import Cycle
from ..engine.inputs import Blindness, ClockSet, Closing, Restarted
from ..engine.model import USUAL_LIMITS, EventType, Fields, Limits, Record, Settings
from ..engine.rules import RULES
from ..storage.format import CounterRecords
from ..storage.journal import Journal
from ..storage.saver import Saver
from .clock import Clock, Timer
from .repairs import Repairs

# The limits of all counters, if they are not the usual ones.
LIMITS: Final[HassKey[Limits]] = HassKey(f"{DOMAIN}_limits")


class Runner(ABC):
    """A counter with a clock, one timer and a file."""

    def __init__(
        self,
        hass: HomeAssistant,
        settings: Settings,
        journal: Journal,
        repairs: Repairs,
        has_past: bool = False,
    ) -> None:
        self.hass, self.repairs = hass, repairs
        self._open(settings, journal, has_past)

    def _open(self, settings: Settings, journal: Journal, has_past: bool) -> None:
        hass, tables = self.hass, journal.tables
        saved = tables["runtime"].get("clock")
        saved = saved and [tables["time"].get("", 0), *saved]
        clock = self.clock = Clock(hass.loop, saved, RULES[settings.rule].watches)
        limits = hass.data.get(LIMITS, USUAL_LIMITS)
        self.counter = Counter(settings, self._hear, clock.saved_at, has_past, limits)
        self.records = CounterRecords(self.counter)
        self.saver = Saver(hass, journal, self._take_changes, self.repairs)
        self._timer = Timer(hass.loop, clock, self._wake)

    # Its life.

    def restore(self, now: int, counts_the_same: bool = True) -> None:
        """Take up what was saved, and bring it to the present. This can be slow."""
        clock, zone = self.clock, dt_util.get_default_time_zone()
        clock.take_step()
        tables = self.saver.journal.tables
        before = self.records.restore(tables, zone, clock.saved_offset)
        self._restored()
        self.counter.take(now, Restarted(before, clock.offset, counts_the_same))

    @callback
    def stop(self, *_: Any) -> None:
        """Let nothing more happen by itself."""
        self._timer.stop()

    async def async_close(self, *_: Any) -> None:
        """Stop, and finish saving before anything reads or deletes the file."""
        self.stop()
        self.counter.take(self.counter.now, Closing())
        await self.saver.async_close()

    # Time.

    @callback
    def refresh(self, *_: Any) -> None:
        """Bring everything up to the present."""
        self._catch_up()
        self._publish()

    @callback
    def follow_time_zone(self, *_: Any) -> None:
        """Take up a new time zone, if there is one."""
        if self.counter.zone != dt_util.get_default_time_zone():
            self.clock.note_step()
            self.refresh()
            self._time_zone_changed()

    def _catch_up(self) -> int:
        """Let everything happen that is due, and return the time."""
        now = self._now()
        if self.clock.has_stepped:
            self._follow_step(now)
        if now >= self.counter.due:
            self._before_due()
        self.counter.advance(now)
        return now

    def _follow_step(self, now: int) -> None:
        """Take up a step of the system clock. The time it skipped was not heard."""
        counter, was_blind = self.counter, self.counter.hearing.is_blind
        if skipped := self.clock.take_step():
            counter.take(max(counter.now, now - skipped), Blindness(True))
        counter.take(now, ClockSet(self.clock.offset, dt_util.get_default_time_zone()))
        counter.take(now, Blindness(was_blind))
        self._timer.cancel()
        self.saver.changed()

    # What the counter says, and what is saved.

    def _hear(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        self.saver.heard(event, fields, self.counter.settings)
        self._heard(event, cycle, fields)

    def _report_limits(self) -> None:
        """Report each limit that the counter has reached, and clear the others."""
        counter, cycles = self.counter, self.counter.cycles
        is_short = counter.now < counter.coverage.short_until
        for problem, limit, is_reached in (
            ("key_limit", cycles.limits.keys, cycles.is_out_of_keys),
            ("too_many_counts", cycles.limits.marks, is_short),
        ):
            if is_reached:
                self.repairs.report(problem, limit=f"{limit:,}")
            else:
                self.repairs.clear(problem)

    def _take_changes(self) -> Iterator[list[Record]]:
        """Yield what is still to be saved, in batches."""
        records, has_more = self._own_records(), True
        while has_more:
            now, *clock = self.clock.state()
            records += ("time", "", now), ("runtime", "clock", clock)
            records += self.records.take_changes()
            # This is read before yielding. In a flood there is always a new change
            # afterwards, and the loop would never end.
            has_more = self.records.has_changes
            yield records
            records = []

    # What a helper and an inline counter do differently.

    @abstractmethod
    def _heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        """Take one of the counter's events, and give the counter no input meanwhile."""

    @abstractmethod
    def _publish(self) -> None:
        """Act on what the counter has said: plan a save, and set the timer."""

    @abstractmethod
    def _own_records(self) -> list[Record]:
        """Return records of what is saved besides the counter and its clock."""

    def _now(self) -> int:
        """Return the time, before anything happens that is due by then."""
        return self.clock.now()

    def _wake(self) -> None:
        """Do what the timer was set for."""
        self.refresh()

    def _restored(self) -> None:  # noqa: B027
        """Look at the counter as it was saved, before it comes to the present."""

    def _time_zone_changed(self) -> None:  # noqa: B027
        """Show again whatever tells a local time."""

    def _before_due(self) -> None:  # noqa: B027
        """Get ready for the events that time alone is about to bring."""
