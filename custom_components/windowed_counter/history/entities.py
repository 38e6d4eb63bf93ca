"""Passes recorded rows through the same detectors that judge live reports."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial
from heapq import heappop, heappush
from itertools import count
from math import inf
from threading import Event
from typing import TYPE_CHECKING, Final

from homeassistant.core import HomeAssistant
from homeassistant.util.json import json_loads_object

from ..engine.counter import Counter
from ..engine.detectors.base import Attributes, Finding, Stage
from ..engine.detectors.follower import Filter, Follower, detector_for
from ..engine.detectors.numbers import NumberDetector, ThresholdFilter
from ..engine.inputs import Input, Joined, PassedOver, Presence, Signal, Woke
from ..engine.model import Candidate, Doubt, Settings
from ..settings.errors import CounterError
from ..settings.options import EntitySource
from ..sources.names import list_names
from ..sources.target import Target
from ..sources.units import convert
from .jobs import async_query, only_recorded
from .past import Past
from .timeline import Turn, downtimes_between

if TYPE_CHECKING:
    from .database import Database, Row

_NO_ATTRIBUTES: Final[Attributes] = {}


async def async_read_entities(
    hass: HomeAssistant,
    source: EntitySource,
    settings: Settings,
    entry_id: str | None,
    span: tuple[int, int],
    units: Mapping[str, str],
    unsettled: Collection[str],
) -> Past:
    """Read every row of a target's entities."""
    target = Target(hass, source.target)
    members = target.sources(entry_id)
    recorded = only_recorded(hass, members)
    if not members:
        raise CounterError("no_entities")
    # The recorder leaves out the attribute that tells of an automation run.
    launched = {each for each in members if target.counts_launches(each, source.wanted)}
    excluded = (members - recorded) | launched
    past = Past.empty(span, members)
    # A detector's `doubt` depends on when its counter last woke up. This counter counts
    # nothing, and is only told of each of Home Assistant's stops and starts.
    stand_in = Counter(settings)
    doubt = stand_in.doubt
    readers = {
        member: _Reader(
            hass,
            member,
            source.wanted,
            past,
            units.get(member),
            doubt,
            past.end - (member in unsettled),
        )
        for member in sorted(members - excluded)
    }
    reach = source.wanted.runs.reach if source.wanted.runs else None
    await async_query(hass, partial(_read, past, readers, stand_in, reach))
    if launched:
        past.flaw = CounterError("launches_have_no_history")
    elif excluded == members or excluded & target.selected.referenced:
        past.flaw = CounterError("not_recorded", names=list_names(sorted(excluded), 3))
    elif past.left_out == members:
        reason = "no_attribute_history" if source.wanted.attribute else "no_history"
        past.flaw = CounterError(reason, names=list_names(sorted(members), 3))
    return past


def _read(
    past: Past,
    readers: Mapping[str, _Reader],
    stand_in: Counter,
    reach: int | None,
    database: Database,
    cancelled: Event,
) -> None:
    """Give each reader its rows, and Home Assistant's stops and starts, in order."""
    start, numbers = past.start / 1000, database.read_numbers(readers)
    if reach is not None:
        # A run that counts after the start may have begun before it. If its entity was
        # away, the run's verdict had to wait, however long that took.
        start = database.read_last_heard(numbers, start) - reach / 1000
    by_number = {number: readers[name] for number, name in numbers.items()}
    with_attributes = any(reader.needs_attributes for reader in readers.values())
    turns = deque(database.read_turns(start))
    past.downtimes = downtimes_between(turns, past.start, past.end)
    turns.append(Turn(inf, "running"))
    stage: Stage = "running"
    agenda = _Agenda(past.end)

    def pass_turns(until: float) -> Stage:
        now = stage
        while until >= turns[0].time:
            turn = turns.popleft()
            now, at = turn.stage, round(turn.time * 1000)
            stand_in.take(0, Woke(at))
            agenda.advance(at)
            for reader in by_number.values():
                reader.turn(now, at)
                agenda.add(reader)
        return now

    for batch in database.read_rows(list(numbers), start, with_attributes):
        if cancelled.is_set():
            return
        for row in batch:
            if row[1] >= turns[0].time:
                stage = pass_turns(row[1])
            reader = by_number[row[0]]
            if reader.has_runs:
                agenda.advance(round(row[1] * 1000))
                reader.hear(row, stage)
                agenda.add(reader)
            else:
                reader.hear(row, stage)
    pass_turns(past.end / 1000)
    agenda.advance(past.end)
    past.weave([signal for reader in readers.values() for signal in reader.finish()])


class _Agenda:
    """Wakes each reader when its run is due for a verdict, in the order of time."""

    def __init__(self, end: int) -> None:
        self._end = end
        self._numbers = count()
        self._waiting: list[tuple[float, int, _Reader]] = []

    def add(self, reader: _Reader) -> None:
        if (due := reader.follower.due) <= self._end and due != reader.planned:
            reader.planned = due
            heappush(self._waiting, (due, next(self._numbers), reader))

    def advance(self, at: int) -> None:
        while self._waiting and self._waiting[0][0] <= at:
            due, _, reader = heappop(self._waiting)
            reader.planned = inf
            reader.wake(round(due))
            self.add(reader)


_decode = lru_cache(maxsize=256)(json_loads_object)


class _Reader:
    """Adds what one entity's rows hold to the past."""

    def __init__(
        self,
        hass: HomeAssistant,
        entity_id: str,
        wanted: Filter,
        past: Past,
        unit: str | None,
        doubt: Doubt | None,
        end: int,
    ) -> None:
        self._entity_id = entity_id
        self._wanted = wanted
        self._past = past
        self._end = end
        self._detector = detector_for(wanted, entity_id, past.start, convert, doubt)
        self.needs_attributes = bool(self._detector.attribute) or isinstance(
            wanted, ThresholdFilter
        )
        live = self._live = hass.states.get(entity_id)
        self._last_reported = live.last_reported_timestamp if live else 0.0
        if isinstance(self._detector, NumberDetector) and not wanted.attribute:
            shown = live.attributes.get("unit_of_measurement") if live else None
            self._detector.unit = shown if unit is None else unit
        # All of an entity's candidates are one object, because a million objects would
        # stall the garbage collector, and the event loop with it.
        candidate = Candidate(entity_id)
        self.follower = Follower(entity_id, wanted, self._detector, lambda _: candidate)
        self.has_runs = wanted.runs is not None
        # When the agenda will next wake this reader.
        self.planned = inf
        self._first_row: int | None = None
        self._previous: Sequence[object] = ()
        self._row: Row | None = None

    def hear(self, row: Row, stage: Stage) -> None:
        """Take the entity's next row."""
        _, time, state, last_changed, last_reported, attributes_id, encoded = row
        at, past = round(time * 1000), self._past
        if at > self._end:
            return
        repeat = last_changed is None and self._previous == (state, attributes_id)
        self._previous, self._row = (state, attributes_id), row
        if state is None:
            self._row = None
            self._add(at, self.follower.lose())
            return
        attributes = _decode(encoded) if encoded else _NO_ATTRIBUTES
        if self._first_row is None and self._wanted.attribute in (None, *attributes):
            self._first_row = max(at, past.start)
        if items := self.follower.hear(state, attributes, at, repeat, stage):
            self._add(at, items)
            if state == "unavailable" and at >= past.start:
                past.may_hold_reloads |= isinstance(items[0], Candidate)
        if last_reported and last_reported > time:
            self._repeated(last_reported)

    def turn(self, stage: Stage, at: int) -> None:
        """Take note that Home Assistant has gone into another stage."""
        if stage == "starting":
            if self._previous:
                self.follower.interrupt()
            # After a boot, the next row is no repeat.
            self._previous, self._row = (), None
        if at <= self._end:
            self._add(at, self.follower.set_blind(stage != "running", at))

    def wake(self, at: int) -> None:
        """Add the verdict on a run that has become due."""
        self._add(at, self.follower.wake(at))

    def finish(self) -> list[tuple[int, Input]]:
        """Use the present state too, and return the signals that the entity joined."""
        past, entity_id, live = self._past, self._entity_id, self._live
        if self._row and self._last_reported > self._row[1]:
            self._repeated(self._last_reported)
        past.memories[entity_id] = self.follower.memory()
        known, signals = past.end, list[Signal]([Joined(entity_id)])
        if self._first_row is not None:
            known = self._first_row
            past.left_out.discard(entity_id)
            past.covered_from = min(past.covered_from, known)
        if live and not self._wanted.counts_repeats:
            # Even with no rows, nothing has counted since the value last changed.
            changed = live.last_updated if self._wanted.attribute else live.last_changed
            if (still := max(round(changed.timestamp() * 1000), past.start)) < known:
                known = still
                signals.append(Presence(entity_id, live.state == "unavailable"))
        past.known_from[entity_id] = known
        return [(known, signal) for signal in signals]

    def _add(self, at: int, items: Sequence[Input]) -> None:
        past = self._past
        for item in items:
            is_wanted = at >= past.start and not isinstance(item, PassedOver)
            if is_wanted or isinstance(item, Presence):
                past.inputs.add(max(at, past.start), item)

    def _repeated(self, until: float) -> None:
        """Take note that the newest row was repeated, most recently at `until`."""
        past, row, at = self._past, self._row, until * 1000
        if row and self._wanted.counts_repeats and at >= past.start:
            attributes = _decode(row[6]) if row[6] else _NO_ATTRIBUTES
            finding = self._detector.observe(row[2], attributes, at, True)
            # Where bad readings must come in a row, a repeat of a good one may have
            # undone another sensor's count.
            breaks_row = finding is Finding.OUTSIDE and self._wanted.in_a_row
            if finding is Finding.CANDIDATE or (breaks_row and past.has_several):
                # What was written and repeated within one start-up never counted.
                past.hides_repeats = past.hides_repeats or not any(
                    began <= row[1] * 1000 and at < ended
                    for began, ended in past.downtimes
                )
