"""Saved state, as tables of plain data that records change one value at a time."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from typing import Any, Final

from ..engine.marks import AllMarks, LatestMarks, Mark, Marks, new_marks
from ..engine.model import Record

# The values in these tables are marks. A record for one adds the newest marks and says
# how many are live, so it stays small however many there are. It also gives the time of
# the oldest, so that no dead mark takes the place of one whose record was lost.
_MARK_TABLES: Final = ("marks", "recent")
# A damaged record costs no more marks than this.
_MARKS_PER_RECORD: Final = 32


def marks_record(table: str, key: str, held: Marks, added: list[Mark]) -> Record:
    """Return the record for marks that have gained `added` since their last record."""
    value = (isinstance(held, LatestMarks), len(held), added)
    return (table, key, (*value, held.oldest()) if len(held) > len(added) else value)


def in_pieces(record: Record) -> Iterator[Record]:
    """Yield a record, in several pieces if it adds many marks."""
    table, key, value = record[:3]
    if table not in _MARK_TABLES or not value or len(value[2]) <= _MARKS_PER_RECORD:
        yield record
        return
    one_per_key, size, added, *oldest = value
    *pieces, last = batched(added, _MARKS_PER_RECORD, strict=False)
    for piece in pieces:
        yield (table, key, (one_per_key, None, piece))
    yield (table, key, (one_per_key, size, last, *(oldest or [added[0][1]])))


class Tables(defaultdict[str, dict[str, Any]]):
    """The state that a series of records adds up to."""

    def __init__(self) -> None:
        super().__init__(dict)

    def apply(self, record: Record) -> bool:
        """Make a record's change, and return whether it changed anything."""
        table, key, value = record
        values = self[table]
        if value is None:
            return values.pop(key, None) is not None
        if table not in _MARK_TABLES:
            is_new: bool = values.get(key) != value
            values[key] = value
            return is_new
        one_per_key, size, added, *oldest = value
        held = values.get(key)
        if held is None or isinstance(held, LatestMarks) != one_per_key:
            held = values[key] = new_marks(one_per_key)
        before = len(held)
        # Marks only go back in time when they are all given anew.
        if isinstance(held, AllMarks) and added and held and added[0][1] < held[-1][1]:
            held.clear()
        held.extend((sys.intern(name), time) for name, time in added)
        if oldest:
            held.drop_until(oldest[0] - 1)
        while size is not None and len(held) > size:
            held.drop_oldest()
        return bool(added) or len(held) != before

    def records(self) -> list[Record]:
        """Return records that add up to this state, and that later ones leave alone."""
        return [
            marks_record(table, key, value, [mark for mark in value.marks()])  # noqa: C416
            if table in _MARK_TABLES
            else (table, key, value)
            for table, values in self.items()
            for key, value in values.items()
        ]
