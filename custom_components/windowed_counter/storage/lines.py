"""Turns records into the lines of a file, and finds them again after any damage.

A line is a checksum and a JSON list of records. Damage costs the whole of a line, so
lines are short, and the records that all others depend on are written twice.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Final

from ..engine.model import Record
from .tables import in_pieces

_LINE_BYTES: Final = 1024
# Home Assistant's JSON library refuses some text and deep nesting. This one takes all.
_encode: Final = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode_start: Final = json.JSONDecoder().raw_decode
_LINE_START: Final = re.compile(r" (?=\[\[)")
# Without these tables no count can be read. They hold the clock, the switch and phases.
_ESSENTIAL: Final = ("time", "runtime", "counter", "cycle")

# The records of one count are joined into a short one, which begins with this sign.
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


def lines_of_changes(records: list[Record]) -> list[bytes]:
    """Return the lines of one save."""
    lines = list(_lines(shorten(records)))
    again = [record for record in records if record[0] in _ESSENTIAL]
    # Each save gives the time anew, but the others are only written when they change.
    if len(lines) > 1 or any(record[0] != "time" for record in again):
        lines += _lines(again)
    return lines


def lines_of_state(records: list[Record]) -> Iterator[bytes]:
    """Yield the lines of a whole state, with its two copies of the essentials apart."""
    twice = list(_lines(record for record in records if record[0] in _ESSENTIAL))
    yield from twice
    yield from _lines(record for record in records if record[0] not in _ESSENTIAL)
    yield from twice


def line_of(texts: list[str]) -> bytes:
    """Return the line for some records that are JSON already."""
    text = f"[{','.join(texts)}]\n".encode()
    return b"%x %s" % (zlib.crc32(text), text)


def read_line(line: bytes) -> list[Record] | None:
    """Return a line's records, or None if it is not sound."""
    checksum, _, text = line.partition(b" ")
    return json.loads(text) if checksum == b"%x" % zlib.crc32(text) else None


def salvage(line: bytes) -> list[Record]:
    """Return the records of any sound lines that a lost newline has run together."""
    records: list[Record] = []
    text = line.decode("latin-1")
    for space in _LINE_START.finditer(text):
        with suppress(ValueError):
            found, end = _decode_start(text, space.end())
            checksum = zlib.crc32(line[space.end() : end] + b"\n")
            if line.endswith(b"%x " % checksum, 0, space.end()):
                records += found
    return records


def _lines(records: Iterable[Record]) -> Iterator[bytes]:
    texts: list[str] = []
    size = 0
    for record in records:
        for piece in in_pieces(record):
            text = _encode(piece)
            if texts and size + len(text) > _LINE_BYTES:
                yield line_of(texts)
                texts, size = [], 0
            texts.append(text)
            size += len(text)
    if texts:
        yield line_of(texts)
