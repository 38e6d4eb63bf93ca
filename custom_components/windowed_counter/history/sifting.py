"""Lets the database pick the few rows that matter from the millions of a whole home.

Most queries cover a short stretch of time. So memory stays small, the work can stop
between two queries, and the SQL needs no arithmetic that differs between databases.
No subquery is correlated, because MariaDB would use only half of the index for it.
"""

from collections.abc import Collection, Iterable
from typing import Any, Final

from homeassistant.components.recorder.db_schema import States
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    case,
    func,
    literal_column,
    or_,
    select,
)
from sqlalchemy.orm import aliased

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
