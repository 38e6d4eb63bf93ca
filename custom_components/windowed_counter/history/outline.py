"""Reads an outline of the past, which is enough to see silences and dropouts.

A home's week has millions of rows. So the time is cut into stretches, and the database
sums up each one. Only a key's first and last change in a stretch are kept. An entity is
read row by row only in a stretch in which it came, went or lost its value.
"""

from array import array
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from operator import itemgetter
from threading import Event
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from homeassistant.core import HomeAssistant

from ..engine.model import MINUTE
from ..fleet.model import GONE, NO_VALUE, Changed, Input, Resumed, Wrote
from .jobs import async_query, only_recorded
from .timeline import downtimes_between

if TYPE_CHECKING:
    from .database import Database, Stretch

# The longest stretch. An automatic window is always far longer, so it learns nothing
# from the silences that a stretch can hide.
COARSEST: Final = 30 * MINUTE
# Every row that begins or ends one of these states is read.
_ODD: Final = NO_VALUE | GONE


def grain_for(window: int) -> int:
    """Return the length below which a silence does not matter to a window."""
    return max(MINUTE, min(COARSEST, window // 2))


@dataclass(frozen=True, slots=True)
class OutlineRequest:
    """What is to be read between two wall times."""

    span: tuple[int, int]
    # The key of each entity: its device, or else itself.
    keys: Mapping[str, str]
    # The entities whose ordinary changes are wanted. Only the first and the last of a
    # key are given for each stretch.
    voices: Collection[str]
    # The entities of which every change is wanted.
    links: Collection[str] = ()
    # The length of a stretch from a wall time on. Earlier ones are `COARSEST`.
    grain: int = COARSEST
    fine_from: int = 0
    # Whether a forced update must be told from a change.
    compares: bool = False


@dataclass(slots=True)
class Outline:
    """What some entities did, in wall time and oldest first."""

    # It starts no earlier than the recorder's oldest row.
    start: int
    end: int
    # The times between which Home Assistant was down, stopping or starting.
    downtimes: list[tuple[int, int]] = field(default_factory=list)
    # For each key that has rows, the time from which its state is known.
    known_from: dict[str, int] = field(default_factory=dict)
    # A change is kept as its entity's ID and a number. A hundred thousand objects would
    # wake the garbage collector, which stops every thread.
    _times: array[int] = field(default_factory=lambda: array("q"))
    _items: list[Wrote | Resumed | str] = field(default_factory=list)
    _silences: array[int] = field(default_factory=lambda: array("q"))

    def add(self, time: int, item: Wrote | Resumed | str, silence: int = 0) -> None:
        """Add the newest input. An entity's ID stands for its `Changed`."""
        self._times.append(time)
        self._items.append(item)
        self._silences.append(silence)

    def until(self, cancelled: Event) -> Iterator[tuple[int, Input]]:
        """Yield the inputs with their times, but stop early once nobody waits."""
        for time, item, silence in zip(
            self._times, self._items, self._silences, strict=True
        ):
            if cancelled.is_set():
                return
            yield (
                time,
                Changed(item, silence or None) if isinstance(item, str) else item,
            )


class _Live(NamedTuple):
    """An entity's present state. Another thread may read this copy."""

    state: str
    changed: int
    # When it was last written again with nothing new, if it was.
    repeated: int | None


def _live_states(hass: HomeAssistant, entity_ids: Collection[str]) -> dict[str, _Live]:
    return {
        state.entity_id: _Live(
            state.state,
            round(state.last_changed_timestamp * 1000),
            round(state.last_reported_timestamp * 1000)
            if state.last_reported_timestamp > state.last_updated_timestamp
            else None,
        )
        for state in filter(None, map(hass.states.get, entity_ids))
    }


async def async_read_outline(hass: HomeAssistant, request: OutlineRequest) -> Outline:
    """Read the rows. An entity that has none is known by its present state."""
    recorded = only_recorded(hass, request.keys)
    reader = _Reader(request, _live_states(hass, request.keys))
    await async_query(hass, partial(reader.read, recorded))
    return reader.outline


class _Burst:
    """The ordinary changes of one key that follow each other within a stretch."""

    __slots__ = ("entity_ids", "first", "first_id", "last", "last_id", "most")

    def __init__(self, entity_id: str, first: float, last: float, count: int) -> None:
        self.first, self.last, self.most = first, last, count
        self.first_id = self.last_id = entity_id
        self.entity_ids = {entity_id}

    def add(self, entity_id: str, first: float, last: float, count: int) -> None:
        """Take in an entity's changes, of which there have been `count` in all."""
        self.entity_ids.add(entity_id)
        if first < self.first:
            self.first, self.first_id = first, entity_id
        if last > self.last:
            self.last, self.last_id = last, entity_id
        # A device often writes all its entities at once, so their sum would mislead.
        if count > self.most:
            self.most = count

    def ends(self, valued: set[str]) -> Iterator[_Found]:
        """Yield the first change, and the last with the mean interval between the two.

        `valued` holds the entities whose latest input had a value. That value is out of
        date once they change, so each of them gets a change of its own and is taken out
        of the set. Otherwise a restart that restores the newer value would look like a
        change.
        """
        first, last = round(self.first * 1000), round(self.last * 1000)
        yield first, self.first_id, 0
        if outdated := self.entity_ids & valued:
            valued -= outdated
            named = {self.first_id, self.last_id if last > first else self.first_id}
            for entity_id in sorted(outdated - named):
                yield first, entity_id, 0
        if last > first:
            yield last, self.last_id, max(1, (last - first) // max(1, self.most - 1))


type _Found = tuple[int, Wrote | str, int]
"""The arguments of `Outline.add`."""


class _Reader:
    """Makes an outline, one stretch after another."""

    def __init__(self, request: OutlineRequest, live: dict[str, _Live]) -> None:
        self.outline = Outline(*request.span)
        self._request, self._live = request, live
        # By the recorder's numbers for them: the entities, and the key of each voice.
        self._entity_ids: dict[int, str] = {}
        self._voices: dict[int, str] = {}
        # The entities whose next row is wanted, whatever it holds.
        self._followed: set[int] = set()
        # The entities whose latest input has held a value.
        self._valued = set(request.keys)
        # Inputs that no row of a new value will give, oldest first.
        self._unwritten: deque[tuple[int, Wrote]] = deque()

    def read(self, recorded: set[str], database: Database, cancelled: Event) -> None:
        """Read the rows of those entities that are recorded."""
        outline, request = self.outline, self._request
        # Rows that have been purged must not pass for a silence.
        outline.start = min(
            max(outline.start, database.read_oldest() or 0), outline.end
        )
        turns = database.read_turns(request.span[0] / 1000)
        outline.downtimes = downtimes_between(turns, outline.start, outline.end)
        self._entity_ids = database.read_numbers(recorded)
        for number, entity_id in self._entity_ids.items():
            if entity_id in request.links:
                self._followed.add(number)
            elif entity_id in request.voices:
                self._voices[number] = request.keys[entity_id]
        self._begin(self._read_beginnings(database))
        read_summary = database.summary_reader(
            self._entity_ids, filter(None, _ODD), request.compares
        )
        rows_from = min(outline.known_from.values(), default=outline.end + 1)
        for stretch, is_downtime in self._stretches():
            if cancelled.is_set():
                return
            if is_downtime:
                self._read_downtime(database, stretch)
                continue
            found = list[_Found](self._unwritten_before(stretch[1]))
            if stretch[1] > rows_from:
                summary = read_summary(stretch)
                # A state that is known from the present comes after the rows.
                found[:0] = self._sift(database, stretch, summary)
            for each in sorted(found, key=itemgetter(0)):
                outline.add(*each)

    def _read_beginnings(self, database: Database) -> dict[str, tuple[int, str | None]]:
        """Return from when each entity with rows is known, and its state then.

        The state is None if a row that will be read later gives it.
        """
        outline, entity_ids = self.outline, self._entity_ids
        beginnings = {
            entity_ids[number]: (outline.start, state)
            for number, _, state, _ in database.read_nearest(
                entity_ids, outline.start, True
            )
        }
        others = [n for n, each in entity_ids.items() if each not in beginnings]
        for number, time, state, changed in database.read_nearest(
            others, outline.start, False
        ):
            # If this row changed only attributes, the one with the value was purged.
            since = max(outline.start, round((changed or time) * 1000))
            beginnings[entity_ids[number]] = since, state if changed else None
        for number, entity_id in entity_ids.items():
            since, state = beginnings.get(entity_id, (outline.end + 1, None))
            if since <= outline.end:
                key, known = self._request.keys[entity_id], outline.known_from
                known[key] = min(since, known.get(key, since))
            if state in _ODD:
                self._followed.add(number)
        return beginnings

    def _begin(self, beginnings: Mapping[str, tuple[int, str | None]]) -> None:
        """Add the states at the start, and queue the inputs that have no row."""
        outline, live = self.outline, self._live
        present = {name: (each.changed, each.state) for name, each in live.items()}
        states, later = {}, []
        for entity_id, (since, state) in {**present, **beginnings}.items():
            if state is not None and since <= outline.start:
                states[entity_id] = state
            elif state is not None:
                later.append((since, Wrote(entity_id, state)))
        outline.add(outline.start, Resumed(states))
        later += [
            (repeated, Wrote(entity_id, state, before=state))
            for entity_id, (state, _, repeated) in live.items()
            if repeated and repeated >= outline.start and state not in _ODD
        ]
        self._unwritten = deque(sorted(later, key=itemgetter(0)))

    def _unwritten_before(self, end: int) -> Iterator[tuple[int, Wrote, int]]:
        while self._unwritten and self._unwritten[0][0] < end:
            yield *self._unwritten.popleft(), 0

    def _stretches(self) -> Iterator[tuple[Stretch, bool]]:
        """Cut the time into stretches, and say of each whether it is downtime."""
        outline, request = self.outline, self._request
        time, end = outline.start, outline.end + 1
        for began, ended in [*outline.downtimes, (end, end)]:
            fine = min(max(time, request.fine_from), began)
            edges = [*range(time, fine, COARSEST), *range(fine, began, request.grain)]
            for stretch in pairwise([*edges, began]):
                yield stretch, False
            if began < end:
                yield (max(time, began), ended + 1), True
            time = ended + 1

    def _read_downtime(self, database: Database, stretch: Stretch) -> None:
        """Add only the states with which Home Assistant came out of a downtime."""
        states: dict[str, str | None] = {
            wrote.entity_id: wrote.state
            for _, wrote, _ in self._unwritten_before(stretch[1])
            if wrote.before is None
        }
        for _, _, wrote in self._read_values(database, stretch, self._entity_ids):
            states[wrote.entity_id] = wrote.state
        self._valued.update(states)
        self.outline.add(stretch[1] - 1, Resumed(states, is_start=True))

    def _read_values(
        self, database: Database, stretch: Stretch, numbers: Collection[int]
    ) -> Iterator[tuple[int, float, Wrote]]:
        for number, time, state, before in database.read_values(numbers, stretch):
            entity_id = self._entity_ids[number]
            if state in _ODD:
                self._followed.add(number)
            elif entity_id not in self._request.links:
                self._followed.discard(number)
            yield number, time, Wrote(entity_id, state, state is None, before)

    def _sift(
        self, database: Database, stretch: Stretch, summary: Iterable[Any]
    ) -> Iterator[_Found]:
        """Yield what a stretch holds. Only what is unusual in it is read row by row."""
        entity_ids, voices, followed = self._entity_ids, self._voices, self._followed
        bursts: dict[str, _Burst] = {}
        unusual = set()
        for number, first, last, count, odd in summary:
            if odd or number in followed:
                unusual.add(number)
            elif (key := voices.get(number)) is None:
                continue
            elif burst := bursts.get(key):
                burst.add(entity_ids[number], first, last, count)
            else:
                bursts[key] = _Burst(entity_ids[number], first, last, count)
        if unusual:
            keys = {self._request.keys[entity_ids[number]] for number in unusual}
            unusual.update(number for number, key in voices.items() if key in keys)
            bursts = {key: burst for key, burst in bursts.items() if key not in keys}
            yield from self._thin_out(self._read_values(database, stretch, unusual))
        for burst in bursts.values():
            yield from burst.ends(self._valued)

    def _thin_out(self, values: Iterator[tuple[int, float, Wrote]]) -> Iterator[_Found]:
        """Yield each telling row, and a key's first and last change between them.

        A row is telling if it may be a device's going or return. It ends the key's
        burst, so that changes while a device was away are kept apart from the changes
        that show that it works.
        """
        request = self._request
        bursts: dict[str, tuple[_Burst, dict[int, int]]] = {}
        for number, time, wrote in values:
            entity_id, state, _, before = wrote
            key = request.keys[entity_id]
            is_telling = state in _ODD or before in _ODD or entity_id in request.links
            is_repeat = state is not None and state == before
            if is_repeat and (is_telling or request.compares):
                continue
            if is_telling:
                if key in bursts:
                    yield from bursts.pop(key)[0].ends(self._valued)
                self._valued.add(entity_id)
                yield round(time * 1000), wrote, 0
            elif number in self._voices:
                if key not in bursts:
                    bursts[key] = _Burst(entity_id, time, time, 1), {}
                burst, counts = bursts[key]
                counts[number] = counts.get(number, 0) + 1
                burst.add(entity_id, time, time, counts[number])
        for burst, _ in bursts.values():
            yield from burst.ends(self._valued)
