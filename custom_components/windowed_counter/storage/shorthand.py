"""Writes the records of a lone count as one, because that is what most saves hold.

The short record is a list: "+", the mark's key, its time, the kind of cycle, the number
of live marks, the age of the oldest, the cycle's total, the delay until the save, the
candidate's state and data, and the entity's memory. What has not changed is null, or
left off the end. Nothing in it refers to an earlier line, which damage may have taken.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Final

from ..engine.model import Record

_COUNT: Final = "+"
_MOST_RECORDS: Final = 8
_CANDIDATE: Final = {"key", "state", "data"}
# These add up to the kind of cycle.
_IS_SEPARATE, _IS_DISTINCT = 1, 2


def shorten(records: list[Record]) -> list[Record]:
    """Return records that `expand` turns into these, in some order."""
    if len(records) > _MOST_RECORDS:
        return records
    values = {(table, key): value for table, key, value in records if value is not None}
    slots = [key for table, key in values if table == "marks"]
    if len(slots) != 1 or len(values) != len(records):
        return records
    slot = slots[0]
    one_per_key, size, added, *oldest = values.pop(("marks", slot))
    if len(added) != 1 or slot not in ("", added[0][0]):
        return records
    key, time = added[0]
    now, last = values.pop(("time", ""), None), values.get(("last", slot))
    rest = None
    if last and last.keys() == _CANDIDATE and last["key"] == (key or None):
        del values["last", slot]
        rest = _trim([last["state"], last["data"]])
    short = [
        _COUNT,
        key,
        time,
        bool(slot) * _IS_SEPARATE + one_per_key * _IS_DISTINCT,
        size,
        time - oldest[0] if oldest else 0,
        values.pop(("total", slot), None),
        None if now is None else now - time,
        rest,
        values.pop(("memory", key), None),
    ]
    return [_trim(short), *((*place, value) for place, value in values.items())]


def expand(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the records that a line's records stand for."""
    for record in records:
        if record[0] != _COUNT:
            yield record
            continue
        _, key, time, kind, size, age, total, delay, rest, memory = _pad(record, 10)
        slot = key if kind & _IS_SEPARATE else ""
        yield "marks", slot, (kind >= _IS_DISTINCT, size, [(key, time)], time - age)
        if total is not None:
            yield "total", slot, total
        if delay is not None:
            yield "time", "", time + delay
        if rest is not None:
            state, data = _pad(rest, 2)
            yield "last", slot, {"key": key or None, "state": state, "data": data}
        if memory is not None:
            yield "memory", key, memory


def _trim(values: list[Any]) -> list[Any]:
    while values and values[-1] is None:
        values.pop()
    return values


def _pad(values: Record, length: int) -> list[Any]:
    return [*values, *[None] * (length - len(values))]
