"""Reads the recorder's tables. Everything here runs in the recorder's executor.

It queries the tables itself: the history API can neither count rows before it loads
them nor stream them, and it does not say where Home Assistant restarted.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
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
from homeassistant.components.recorder.models import process_timestamp
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED, EVENT_HOMEASSISTANT_STOP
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
from sqlalchemy.orm import aliased

from ..engine.detectors.base import DROPOUTS, Stage
from ..settings.errors import CounterError

MAX_ROWS: Final = 2_000_000
# Holding few rows at a time keeps the garbage collector from stopping every thread.
_BATCH: Final = 200
_CYCLE: Final = ("stopping", "starting", "running")
# In seconds. A start-up that seems to have taken longer may belong to a later boot.
_LONGEST_START: Final = 3600

type Row = Sequence[Any]
"""An entity's number, the row's time, the state, when the state last changed, when it
was last reported, the attributes' number, and the attributes as JSON."""


@dataclass(frozen=True, slots=True)
class Turn:
    """A moment, in seconds, at which Home Assistant went into another stage."""

    time: float
    stage: Stage


def read_numbers(database: Connection, entity_ids: Iterable[str]) -> dict[int, str]:
    """Return the IDs of those entities that the recorder knows, by their numbers."""
    named = select(StatesMeta.metadata_id, StatesMeta.entity_id).where(
        StatesMeta.entity_id.in_(entity_ids)
    )
    return {number: str(entity_id) for number, entity_id in database.execute(named)}


def read_last_heard(
    database: Connection, numbers: Iterable[int], start: float
) -> float:
    """Return the earliest last value of the entities that came back after `start`."""
    time, heard = States.last_updated_ts, start
    for number in numbers:
        rows = select(time, States.state, States.old_state_id)
        own = rows.where(States.metadata_id == number).limit(1)
        real, latest = (
            database.execute(query.where(time < start).order_by(time.desc())).first()
            for query in (own.where(States.state.not_in(DROPOUTS)), own)
        )
        following = database.execute(own.where(time >= start).order_by(time)).first()
        # The first row after a restart follows no other.
        if real and following and (real != latest or following[2] is None):
            heard = min(heard, real[0])
    return heard


def read_rows(
    database: Connection, numbers: list[int], start: float, with_attributes: bool
) -> Iterator[Sequence[Row]]:
    """Yield each entity's last rows before `start`, then all later rows, in batches."""
    in_range = (States.metadata_id.in_(numbers), States.last_updated_ts >= start)
    some = select(States.metadata_id).where(*in_range).limit(MAX_ROWS + 1).subquery()
    if database.execute(select(func.count()).select_from(some)).scalar_one() > MAX_ROWS:
        raise CounterError("too_many_rows", limit=f"{MAX_ROWS:,}")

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
        database.execute(query.where(States.metadata_id == number).limit(1)).first()
        for number in numbers
        for query in (real, latest)
    }
    yield sorted(filter(None, earlier), key=lambda row: row[1])
    ordered = rows.where(*in_range).order_by(States.last_updated_ts, States.state_id)
    with database.execute(ordered.execution_options(yield_per=_BATCH)) as result:
        yield from result.partitions()


def read_turns(database: Connection, start: float) -> list[Turn]:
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
    marks = [
        Turn(time, "running" if event == EVENT_HOMEASSISTANT_STARTED else "stopping")
        for time, event in database.execute(events)
    ]
    runs = database.scalars(select(RecorderRuns.start))
    boots = sorted(process_timestamp(run).timestamp() for run in runs)
    marks += [Turn(booted, "starting") for booted in boots if booted >= start]
    marks.sort(key=_order)
    for mark, following in list(pairwise([Turn(start, "running"), *marks])):
        is_own_boot = following.time - mark.time < _LONGEST_START
        if following.stage == "running" and not (
            mark.stage == "stopping" or (mark.stage == "starting" and is_own_boot)
        ):
            marks += _stop_between(database, mark.time, following.time)
    marks.sort(key=_order)

    turns: list[Turn] = []
    for mark, following in zip(
        marks, [*marks[1:], Turn(inf, "stopping")], strict=False
    ):
        # The recorder can be set to leave out the event that ends a start-up.
        has_no_end = mark.stage == "starting" and following.stage != "running"
        is_first_boot = mark.stage == "starting" and mark.time == boots[0]
        if is_first_boot and has_no_end:
            continue
        has_stopped = turns and turns[-1].stage == "stopping"
        if mark.stage == "starting" and not (has_stopped or is_first_boot):
            turns += _crash_before(database, mark.time)
        turns.append(mark)
        if has_no_end:
            turns.append(Turn(mark.time, "running"))
    return turns


def _order(turn: Turn) -> tuple[float, int]:
    return turn.time, _CYCLE.index(turn.stage)


def _stop_between(database: Connection, earliest: float, started: float) -> list[Turn]:
    """Find the stop before a start-up of which only the end has been recorded.

    It shows if the entities were removed, and wrote only first states after that.
    """
    time = States.last_updated_ts
    last = database.execute(
        select(time, States.state)
        .where(time > earliest, time < started, States.old_state_id.is_not(None))
        .order_by(time.desc(), States.state_id.desc())
        .limit(1)
    ).first()
    if last is None or last[1] is not None:
        return []
    return [Turn(last[0], "stopping"), Turn(last[0], "starting")]


def _crash_before(database: Connection, booted: float) -> list[Turn]:
    """Take the last row that any entity wrote for the moment of a crash."""
    last = database.scalar(
        select(func.max(States.last_updated_ts)).where(States.last_updated_ts < booted)
    )
    return [] if last is None else [Turn(min(last + 0.001, booted), "stopping")]


type Stretch = tuple[int, int]
"""The first millisecond of some time, and the one after its last."""

_OLD: Final = aliased(States)
_FOLLOWS_OLD: Final = States.old_state_id == _OLD.state_id
_TIME: Final = States.last_updated_ts
# A row has a time of its last change only if it left the value as it was.
_IS_NEW_VALUE: Final = (
    bindparam("start") <= _TIME,
    bindparam("end") > _TIME,
    States.last_changed_ts.is_(None),
)


def read_oldest(database: Connection) -> int | None:
    """Return the time of the oldest row of any entity."""
    oldest = database.scalar(select(func.min(_TIME)))
    return None if oldest is None else round(oldest * 1000)


def read_nearest(
    database: Connection, numbers: Collection[int], time: int, is_before: bool
) -> Iterable[Any]:
    """Return each entity's last row before a time, or else its first from then on.

    Each is a number, a time, a state, and when that began if the row did not begin it.
    """
    if not numbers:
        return ()
    edge = _seconds(time)
    nearest = (
        select(
            States.metadata_id, (func.max if is_before else func.min)(_TIME).label("at")
        )
        .where(_is_one_of(numbers), edge > _TIME if is_before else edge <= _TIME)
        .group_by(States.metadata_id)
        .subquery()
    )
    # Of several rows with one time, the one that is wanted comes last.
    return database.execute(
        select(States.metadata_id, _TIME, States.state, States.last_changed_ts)
        .join(
            nearest,
            (States.metadata_id == nearest.c.metadata_id) & (nearest.c.at == _TIME),
        )
        .order_by(States.state_id if is_before else States.state_id.desc())
    )


def summary_query(
    numbers: Collection[int], odd_states: Iterable[str], compares: bool
) -> Select[Any]:
    """Return the query that sums up each entity's new values in a stretch.

    It gives a number, the first and the last time, how many there were, and whether any
    is odd or has no row before it. An entity that forces its updates makes a repeat
    look like a new value. To tell them apart, a query `compares` rows, which is slower.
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
        return query.outerjoin(_OLD, _FOLLOWS_OLD).where(is_odd | differs)
    return query


def values_query(numbers: Collection[int]) -> Select[Any]:
    """Return the query for all new values of some entities in a stretch, in order.

    It gives a number, a time, a state and the state before. Either state may be None.
    """
    return (
        select(States.metadata_id, _TIME, States.state, _OLD.state)
        .outerjoin(_OLD, _FOLLOWS_OLD)
        .where(_is_one_of(numbers), *_IS_NEW_VALUE)
        .order_by(_TIME, States.state_id)
    )


def ask(database: Connection, query: Select[Any], stretch: Stretch) -> Iterable[Any]:
    """Return what a query finds in a stretch."""
    start, end = map(_seconds, stretch)
    # Holding many rows at once would wake the garbage collector.
    return database.execute(query, {"start": start, "end": end})


def _seconds(time: int) -> float:
    """Return the earliest of the recorder's times that is rounded to a millisecond."""
    return (time - 0.5) / 1000


def _is_one_of(numbers: Collection[int]) -> ColumnElement[bool]:
    """Put numbers into the SQL, where a thousand cost less than as parameters."""
    listed = ", ".join(f"{number:d}" for number in sorted(numbers))
    return States.metadata_id.bool_op("IN")(literal_column(f"({listed})"))
