"""Everything that knows the recorder's tables. All access goes through `jobs.py`.

We query the tables ourselves, because the history API can neither count rows before it
loads them nor stream them, and it does not say when Home Assistant restarted. Queries
block, so they are made in the recorder's executor.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from math import inf
from typing import Any, Final

from homeassistant.components.recorder.db_schema import (
    Events,
    EventTypes,
    RecorderRuns,
    StateAttributes,
    States,
    StatesMeta,
)
from homeassistant.components.recorder.entity_options import is_entity_recorded
from homeassistant.components.recorder.models import process_timestamp
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED, EVENT_HOMEASSISTANT_STOP
from homeassistant.core import HomeAssistant
from homeassistant.helpers.recorder import get_instance, session_scope
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    case,
    func,
    literal_column,
    null,
    or_,
    select,
)
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import aliased

from ..engine.detectors.base import DROPOUTS
from ..settings.errors import CounterError
from .timeline import Turn

__all__ = [
    "Database",
    "Row",
    "Stretch",
    "connect",
    "get_instance",
    "is_entity_recorded",
]

# Holding few rows at a time keeps the garbage collector from stopping every thread.
_BATCH: Final = 200
_STAGES: Final = ("stopping", "starting", "running")
# In seconds. A start-up that seems to have taken longer may belong to a later boot.
_LONGEST_START: Final = 3600

type Row = Sequence[Any]
"""An entity's number, the row's time, the state, when the state last changed, when it
was last reported, the attributes' number, and the attributes as JSON."""

type Stretch = tuple[int, int]
"""A part of the past in milliseconds. It includes its start, but not its end."""

_OLD: Final = aliased(States)
_FOLLOWS_OLD: Final = States.old_state_id == _OLD.state_id
_TIME: Final = States.last_updated_ts
# The recorder leaves `last_changed_ts` empty in a row that changed the value.
_IS_NEW_VALUE: Final = (
    bindparam("start") <= _TIME,
    bindparam("end") > _TIME,
    States.last_changed_ts.is_(None),
)


class Database:
    """A connection to the recorder's database, and the questions that we ask of it.

    The recorder gives each entity a number. Its times are floats, in seconds, and ours
    are whole milliseconds.
    """

    def __init__(self, connection: Connection, most_rows: int) -> None:
        self._connection = connection
        self._most_rows = most_rows

    def read_numbers(self, entity_ids: Iterable[str]) -> dict[int, str]:
        """Return the IDs of the entities that the recorder knows, by their numbers."""
        named = select(StatesMeta.metadata_id, StatesMeta.entity_id).where(
            StatesMeta.entity_id.in_(entity_ids)
        )
        return {
            number: str(entity_id)
            for number, entity_id in self._connection.execute(named)
        }

    def read_last_heard(self, numbers: Iterable[int], start: float) -> float:
        """Return `start`, or an earlier time if some entities were away at `start`.

        Of those that came back, it is when the first to go last had a real value.
        """
        time, heard = States.last_updated_ts, start
        for number in numbers:
            rows = select(time, States.state, States.old_state_id)
            own = rows.where(States.metadata_id == number).limit(1)
            real, latest = (
                self._connection.execute(
                    query.where(time < start).order_by(time.desc())
                ).first()
                for query in (own.where(States.state.not_in(DROPOUTS)), own)
            )
            following = self._connection.execute(
                own.where(time >= start).order_by(time)
            ).first()
            # The first row after a restart follows no other.
            if real and following and (real != latest or following[2] is None):
                heard = min(heard, real[0])
        return heard

    def read_rows(
        self, numbers: list[int], start: float, with_attributes: bool
    ) -> Iterator[Sequence[Row]]:
        """Yield batches of each entity's last rows before `start`, and all after it."""
        most = self._most_rows
        in_range = (States.metadata_id.in_(numbers), States.last_updated_ts >= start)
        some = select(States.metadata_id).where(*in_range).limit(most + 1).subquery()
        counted = self._connection.execute(select(func.count()).select_from(some))
        if counted.scalar_one() > most:
            raise CounterError("too_many_rows", limit=f"{most:,}")

        rows = select(
            States.metadata_id,
            States.last_updated_ts,
            States.state,
            States.last_changed_ts,
            States.last_reported_ts,
            States.attributes_id,
            StateAttributes.shared_attrs if with_attributes else null(),
        ).select_from(States)
        if with_attributes:
            rows = rows.outerjoin(
                StateAttributes, States.attributes_id == StateAttributes.attributes_id
            )
        latest = rows.where(States.last_updated_ts < start).order_by(
            States.last_updated_ts.desc()
        )
        # An entity that had dropped out is compared with the value that it had before.
        real = latest.where(States.state.not_in(DROPOUTS))
        earlier = {
            self._connection.execute(
                query.where(States.metadata_id == number).limit(1)
            ).first()
            for number in numbers
            for query in (real, latest)
        }
        yield sorted(filter(None, earlier), key=lambda row: row[1])
        ordered = rows.where(*in_range).order_by(
            States.last_updated_ts, States.state_id
        )
        with self._connection.execute(
            ordered.execution_options(yield_per=_BATCH)
        ) as result:
            yield from result.partitions()

    def read_turns(self, start: float) -> list[Turn]:
        """Return each stop, boot and finished start-up since `start`, oldest first."""
        events = (
            select(Events.time_fired_ts, EventTypes.event_type)
            .join(EventTypes, Events.event_type_id == EventTypes.event_type_id)
            .where(
                EventTypes.event_type.in_(
                    [EVENT_HOMEASSISTANT_STARTED, EVENT_HOMEASSISTANT_STOP]
                ),
                Events.time_fired_ts >= start,
            )
        )
        found = [
            Turn(
                time, "running" if event == EVENT_HOMEASSISTANT_STARTED else "stopping"
            )
            for time, event in self._connection.execute(events)
        ]
        starts = self._connection.scalars(select(RecorderRuns.start))
        boots = sorted(process_timestamp(each).timestamp() for each in starts)
        found += [Turn(booted, "starting") for booted in boots if booted >= start]
        found.sort(key=_order)
        for turn, following in list(pairwise([Turn(start, "running"), *found])):
            is_own_boot = following.time - turn.time < _LONGEST_START
            if following.stage == "running" and not (
                turn.stage == "stopping" or (turn.stage == "starting" and is_own_boot)
            ):
                found += self._stop_between(turn.time, following.time)
        found.sort(key=_order)

        turns: list[Turn] = []
        for turn, following in zip(
            found, [*found[1:], Turn(inf, "stopping")], strict=False
        ):
            # The recorder can be set to leave out the event that ends a start-up.
            has_no_end = turn.stage == "starting" and following.stage != "running"
            is_first_boot = turn.stage == "starting" and turn.time == boots[0]
            if is_first_boot and has_no_end:
                continue
            has_stopped = turns and turns[-1].stage == "stopping"
            if turn.stage == "starting" and not (has_stopped or is_first_boot):
                turns += self._crash_before(turn.time)
            turns.append(turn)
            if has_no_end:
                turns.append(Turn(turn.time, "running"))
        return turns

    def _stop_between(self, earliest: float, started: float) -> list[Turn]:
        """Find the stop before a start-up whose boot has not been recorded.

        We can tell only if a stop removed the entities, and nothing but their first
        states was written from then on.
        """
        time = States.last_updated_ts
        last = self._connection.execute(
            select(time, States.state)
            .where(time > earliest, time < started, States.old_state_id.is_not(None))
            .order_by(time.desc(), States.state_id.desc())
            .limit(1)
        ).first()
        if last is None or last[1] is not None:
            return []
        return [Turn(last[0], "stopping"), Turn(last[0], "starting")]

    def _crash_before(self, booted: float) -> list[Turn]:
        """Take the last row that any entity wrote for the moment of a crash."""
        last = self._connection.scalar(
            select(func.max(States.last_updated_ts)).where(
                States.last_updated_ts < booted
            )
        )
        return [] if last is None else [Turn(min(last + 0.001, booted), "stopping")]

    def read_oldest(self) -> int | None:
        """Return the time of the oldest row of any entity."""
        oldest = self._connection.scalar(select(func.min(_TIME)))
        return None if oldest is None else round(oldest * 1000)

    def read_nearest(
        self, numbers: Collection[int], time: int, is_before: bool
    ) -> Iterable[Any]:
        """Return each entity's last row before a time, or else its first from then on.

        Each is a number, a time, a state, and when that state began if it was earlier.
        """
        if not numbers:
            return ()
        edge = _seconds(time)
        nearest = (
            select(
                States.metadata_id,
                (func.max if is_before else func.min)(_TIME).label("at"),
            )
            .where(_is_one_of(numbers), edge > _TIME if is_before else edge <= _TIME)
            .group_by(States.metadata_id)
            .subquery()
        )
        # Of several rows with one time, the one that is wanted comes last.
        return self._connection.execute(
            select(States.metadata_id, _TIME, States.state, States.last_changed_ts)
            .join(
                nearest,
                (States.metadata_id == nearest.c.metadata_id) & (nearest.c.at == _TIME),
            )
            .order_by(States.state_id if is_before else States.state_id.desc())
        )

    def summary_reader(
        self, numbers: Collection[int], odd_states: Iterable[str], compares: bool
    ) -> Callable[[Stretch], Iterable[Any]]:
        """Return a function that sums up each entity's new values in a stretch.

        Each of its rows has the entity's number, the first and the last time, how many
        values there were, and how many were odd or had no row before them. An entity
        that forces its updates makes a repeat look like a new value. A reader that
        `compares` each row with the one before can tell them apart, but is slower.
        """
        is_odd = or_(
            States.old_state_id.is_(None),
            States.state.is_(None),
            States.state.in_(sorted(odd_states)),
        )
        query = (
            select(
                States.metadata_id,
                func.min(_TIME),
                func.max(_TIME),
                func.count(),
                func.count(case((is_odd, 1))),
            )
            .where(_is_one_of(numbers), *_IS_NEW_VALUE)
            .group_by(States.metadata_id)
        )
        if compares:
            differs = States.state != _OLD.state
            query = query.outerjoin(_OLD, _FOLLOWS_OLD).where(is_odd | differs)
        return partial(self._ask, query)

    def read_values(self, numbers: Collection[int], stretch: Stretch) -> Iterable[Any]:
        """Return all new values of some entities in a stretch, oldest first.

        Each is a number, a time, a state and the state before. States may be None.
        """
        if not numbers:
            return ()
        query = (
            select(States.metadata_id, _TIME, States.state, _OLD.state)
            .outerjoin(_OLD, _FOLLOWS_OLD)
            .where(_is_one_of(numbers), *_IS_NEW_VALUE)
            .order_by(_TIME, States.state_id)
        )
        return self._ask(query, stretch)

    def _ask(self, query: Select[Any], stretch: Stretch) -> Iterable[Any]:
        start, end = map(_seconds, stretch)
        # The rows are not put in a list, as that would wake the garbage collector.
        return self._connection.execute(query, {"start": start, "end": end})


@contextmanager
def connect(hass: HomeAssistant, most_rows: int) -> Iterator[Database]:
    """Open the database for reading. A failure of SQL becomes a translated error."""
    try:
        with session_scope(hass=hass, read_only=True) as session:
            yield Database(session.connection(), most_rows)
    except SQLAlchemyError as err:
        raise CounterError("database_error", error=getattr(err, "orig", err)) from err


def _order(turn: Turn) -> tuple[float, int]:
    return turn.time, _STAGES.index(turn.stage)


def _seconds(time: int) -> float:
    """Return the earliest time in seconds that would be rounded to this millisecond."""
    return (time - 0.5) / 1000


def _is_one_of(numbers: Collection[int]) -> ColumnElement[bool]:
    """Write the numbers into the SQL, which is faster than a thousand parameters."""
    listed = ", ".join(f"{number:d}" for number in sorted(numbers))
    return States.metadata_id.bool_op("IN")(literal_column(f"({listed})"))
