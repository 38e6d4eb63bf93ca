"""Bad bits and zeros in a real file: they are reported, and cost only what they hit."""

import json
import random
from itertools import accumulate

import pytest

from custom_components.windowed_counter.engine.marks import AllMarks
from custom_components.windowed_counter.storage.journal import Journal
from custom_components.windowed_counter.storage.tables import (
    Tables,
    in_pieces,
    marks_record,
)

from ..home import FIXTURES


def load(path, data):
    """Return a file's tables, and whether a copy was kept of it."""
    path.write_bytes(data)
    journal = Journal(path)
    if copy := journal.load():
        assert copy.read_bytes() == data
        copy.unlink()
    return journal.tables, bool(copy)


def flip(data, place, bit):
    return data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :]


def marks_in(tables):
    return [mark for held in tables["marks"].values() for mark in held.marks()]


async def count(home, numbers):
    for number in numbers:
        await home.count_keys(f"key {number}")
        await home.wait(1)


@pytest.fixture
async def whole(home):
    """Return a file with 80 counts in its rewritten part, and 20 appended."""
    await home.add(count_limit=1000, window=3600)
    await count(home, range(80))
    home.file.unlink()
    await home.act("disable")
    await home.act("enable")
    await count(home, range(80, 100))
    return home.file.read_bytes()


async def test_damage_is_reported_and_costs_only_the_lines_it_hit(whole, tmp_path):
    path, chance = tmp_path / "damaged", random.Random(1)
    truth, _ = load(path, whole)
    marks, lines = marks_in(truth), whole.splitlines(keepends=True)
    ends = list(accumulate(map(len, lines)))
    assert len(marks) == 100

    harms = [(place, place + 1, bit) for place in range(14) for bit in range(8)]
    harms += [(end - 1, end, 0) for end in ends[:-1]]
    harms += [(end - size, end, None) for end in ends[:-1] for size in (1, 9)]
    for _ in range(400):
        start = chance.randrange(len(whole) - 2)
        stop = min(start + chance.choice((1, 16, 512)), len(whole) - 1)
        harms += [(start, start + 1, chance.randrange(8)), (start, stop, None)]

    for start, stop, bit in harms:
        zeroed = whole[:start] + bytes(stop - start) + whole[stop:]
        tables, is_kept = load(path, zeroed if bit is None else flip(whole, start, bit))
        spared = b"".join(
            line
            for line, end in zip(lines, ends, strict=True)
            if stop <= end - len(line) or start >= end - 1
        )
        assert is_kept
        assert marks_in(tables) == [
            mark for mark in marks if b'"%s",%d' % (mark[0].encode(), mark[1]) in spared
        ]
        for name in ("time", "runtime", "counter", "cycle"):
            assert tables[name].keys() == truth[name].keys()


@pytest.mark.parametrize("line", [0, 1])
async def test_a_bad_bit_at_the_start_loses_nothing(home, line):
    await home.add(count_limit=1000, window=3600)
    await count(home, range(5))
    home.file.unlink()
    await home.act("disable")
    data = home.file.read_bytes()
    home.file.write_bytes(flip(data, 11 + 30 * line, 2))
    await home.kill(100)
    await home.act("query")
    heard = home.events[-1]
    assert (home.count, home.problem, heard["disabled"]) == (5, "store_damaged", True)
    assert heard["window_remaining"] == 3495


async def test_zeros_at_the_end_are_forgiven_only_after_the_rewrite(whole, tmp_path):
    for kept, is_damage in ((0, True), (5, True), (900, True), (-300, False)):
        data = whole[:kept].ljust(len(whole), b"\0")
        assert load(tmp_path / "damaged", data)[1] is is_damage


@pytest.mark.parametrize("mode", ["fixed", "sliding"])
@pytest.mark.parametrize("is_second_cycle", [False, True])
async def test_a_lost_first_count_costs_no_later_one(home, mode, is_second_cycle):
    await home.add(count_limit=1000, window=100, window_mode=mode)
    if is_second_cycle:
        await count(home, [0])
        await home.act("reset")
    await home.wait(200)
    start = home.file.stat().st_size
    await count(home, [1])
    stop = home.file.stat().st_size
    await count(home, [2, 3])
    data = home.file.read_bytes()
    home.file.write_bytes(data[:start] + bytes(stop - start) + data[stop:])
    await home.kill()
    assert (home.count, home.problem) == (2, "store_damaged")


def test_a_bad_header_costs_a_version_2_file_nothing(tmp_path):
    data = json.loads((FIXTURES / "v2.json").read_text())["nth"]["file"].encode()
    truth, _ = load(tmp_path / "file", data)
    for place in range(14):
        for bit in range(8):
            assert load(tmp_path / "file", flip(data, place, bit)) == (truth, True)


def test_a_lost_record_brings_back_no_dead_mark():
    saved, old = Tables(), [("a", 1), ("a", 2)]
    saved.apply(marks_record("marks", "", AllMarks(old), old))
    # The record of a reset and of two more counts is lost.
    live = AllMarks([("a", 5), ("a", 6), ("a", 7)])
    saved.apply(marks_record("marks", "", live, [("a", 7)]))
    assert marks_in(saved) == [("a", 7)]


def test_a_lost_piece_of_the_past_leaves_the_marks_in_order():
    saved, live = Tables(), [("a", time) for time in range(100)]
    saved.apply(marks_record("marks", "", AllMarks(live[-1:]), live[-1:]))
    _, *pieces = in_pieces(marks_record("marks", "", AllMarks(live), live))
    for piece in pieces:
        saved.apply(piece)
    assert marks_in(saved) == live[32:]
