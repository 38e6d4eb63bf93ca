"""A home's load: ten sources, each with its own helper, and a real recorder.

Each recipe runs in a process of its own, because the kernel counts bytes by process.
They all run at the same time, so they share whatever else the machine is doing.
"""

import asyncio
import logging
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from math import inf
from statistics import median
from typing import Any, NamedTuple

from custom_components.windowed_counter.const import DOMAIN
from custom_components.windowed_counter.engine.inputs import ClockSet
from devtools.launcher import keep_on_loopback

from .compare import Table
from .recipes import WINDOW
from .rig import Cost, Rig, rig

_SOURCES = [f"sensor.source_{number}" for number in range(10)]
_ALONE, _STATISTICS = "the sources alone", "`statistics`"
_COUNTING = "`nth`, limit 1,000"
_OURS: dict[str, dict[str, Any]] = {
    _COUNTING: {"count_limit": 1000},
    "`nth`, limit 1, cooling down": {"count_limit": 1, "cooldown": {"hours": 1}},
    "`too_often`, limit 1,000": {"rule": "too_often", "count_limit": 1000},
    "`too_rarely`": {"rule": "too_rarely"},
    "`tally`": {"rule": "tally"},
    "`at_most`, limit 3, full": {"rule": "at_most", "count_limit": 3},
    "`at_most`, limit 1,000, letting all through": {
        "rule": "at_most",
        "count_limit": 1000,
    },
}


class _Load(NamedTuple):
    """Seconds between a source's reports, and how many it makes in each stage."""

    period: int
    warm_up: int
    times: int
    # The counts that are live from the start, and expire as fast as new ones come.
    live: int = 0


_EMPTY, _FULL = _Load(1, 75, 60), _Load(1, 15, 60, live=900)


async def _set_up(bench: Rig, recipe: str) -> None:
    if recipe == _STATISTICS:
        statistic = {"platform": "statistics", "state_characteristic": "count"}
        await bench.set_up(
            "sensor",
            [
                {**statistic, "name": f"n{n}", "entity_id": source, "max_age": WINDOW}
                for n, source in enumerate(_SOURCES)
            ],
        )
    elif recipe in _OURS:
        for n, source in enumerate(_SOURCES):
            options = {"kind": "state", "target": {"entity_id": [source]}}
            await bench.add_counter(f"n{n}", window=WINDOW, **options, **_OURS[recipe])


def _backdate(bench: Rig, period: int) -> None:
    """Spread each counter's counts over the past, as it dates them by its own clock."""
    for place, entry in enumerate(bench.hass.config_entries.async_entries(DOMAIN)):
        counter = entry.runtime_data.counter
        # The sources take turns, so their counts must not all expire together.
        turn = place * period * 1000 // len(_SOURCES)
        for cycle in counter.cycles.values():
            marks = [
                (key, at + turn - (len(cycle.counts.marks) - number) * period * 1000)
                for number, (key, at) in enumerate(cycle.counts.marks)
            ]
            cycle.counts.marks.clear()
            cycle.counts.marks.extend(marks)
            counter.cycles.note(cycle, len(marks))
        # Any news of the clock makes a counter work out its deadlines anew.
        counter.take(counter.now, ClockSet(counter.wall_offset, counter.zone))


async def _measure(recipe: str, load: _Load) -> Cost:
    period, warm_up, times, live = load
    async with rig(recording=True) as bench:
        states, reports = bench.hass.states, 0

        async def report(_: int, age: float = 0) -> None:
            nonlocal reports
            turn, source = divmod(reports, len(_SOURCES))
            when = time.time() - age
            states.async_set(_SOURCES[source], str(turn % 2), timestamp=when)
            reports += 1

        for _ in _SOURCES:
            await report(0, (live + 1) * period)
        await _set_up(bench, recipe)
        pause = period / len(_SOURCES)
        for left in range(live * len(_SOURCES), 0, -1):
            await report(0, left * pause)
            await asyncio.sleep(0)
        if live:
            _backdate(bench, period)
            await bench.empty_log()
        for _ in range(warm_up * len(_SOURCES)):
            await report(0)
            await asyncio.sleep(pause)
        cost = await bench.measure(report, times * len(_SOURCES), pause, rest=0)
        if recipe != _ALONE:
            # Each helper must have heard its source, or its figure would mean nothing.
            await asyncio.sleep(11)
            last = states.get("sensor.n9")
            shown = last.attributes if last else {}
            heard = shown.get("count", 0) + shown.get("ignored_count", 0)
            # A full window has lost some counts in that wait, and must be losing them.
            least, most = (live - 50, live) if live else (warm_up + times - 1, inf)
            if not last or not least <= (heard or float(last.state)) <= most:
                raise AssertionError(f"{recipe}: {last}")
    return cost


def _run(recipe: str, load: _Load) -> Cost:
    sys.addaudithook(keep_on_loopback)
    logging.basicConfig(level=logging.ERROR)
    return asyncio.run(_measure(recipe, load), debug=False)


async def _side_by_side(recipes: list[str], rounds: int, load: _Load) -> Table:
    loop, names = asyncio.get_running_loop(), [_ALONE, _STATISTICS, *recipes]
    runs = []
    for _ in range(rounds):
        with ProcessPoolExecutor(len(names)) as pool:
            jobs = [loop.run_in_executor(pool, _run, name, load) for name in names]
            alone, *costs = await asyncio.gather(*jobs)
        runs.append(
            [[a - b for a, b in zip(cost, alone, strict=True)] for cost in costs]
        )
    # For each recipe, the median of each figure over the rounds.
    theirs, *ours = (
        [median(figures) for figures in zip(*costs, strict=True)]
        for costs in zip(*runs, strict=True)
    )

    def cells(figures: list[float]) -> list[str]:
        cost, rival = Cost(*figures), Cost(*theirs)
        return [
            f"{cost.cpu:,.0f} ({cost.recorder_cpu:,.0f})",
            f"{cost.written:,.0f} ({cost.recorder_written:,.0f})",
            f"{cost.rows:.2f}",
            f"{cost.cpu / rival.cpu:.2f}",
            f"{cost.written / rival.written:.2f}",
            f"{cost.rows / rival.rows:.2f}",
        ]

    return [
        ["Recipe", "CPU µs", "Bytes", "Rows", "CPU ÷", "Bytes ÷", "Rows ÷"],
        *(
            [name, *cells(f)]
            for name, f in zip(names[1:], [theirs, *ours], strict=True)
        ),
    ]


async def chatter(rounds: int) -> Table:
    """Cost per occurrence at one a second from each source, beside `statistics`."""
    return await _side_by_side(list(_OURS), rounds, _EMPTY)


async def full(rounds: int) -> Table:
    """Cost per occurrence at one a second, with 900 live counts in each window."""
    return await _side_by_side([_COUNTING], rounds, _FULL)


async def short(rounds: int) -> Table:
    """Cost per occurrence at one a second, in one short round of both loads."""
    loads = {"nearly empty": _EMPTY, "900 live": _FULL}
    tables = await asyncio.gather(
        *(_side_by_side([_COUNTING], 1, load) for load in loads.values())
    )
    rows = zip(loads, tables, strict=True)
    return [
        ["Windows", *tables[0][0]],
        *([name, *row] for name, table in rows for row in table[1:]),
    ]


async def calm(rounds: int) -> Table:
    """Cost per occurrence with one a minute from each source, in one round."""
    return await _side_by_side([_COUNTING], 1, _Load(60, 1, 5))
