"""A home's load: ten sources, each with its own helper, and a real recorder.

Each recipe runs in a process of its own, because the kernel counts bytes by process.
They all run at the same time, so they share whatever else the machine is doing.
"""

import asyncio
import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any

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


async def _measure(recipe: str, period: int, warm_up: int, times: int) -> Cost:
    async with rig(recording=True) as bench:
        states, reports = bench.hass.states, 0

        async def report(_: int) -> None:
            nonlocal reports
            turn, source = divmod(reports, len(_SOURCES))
            states.async_set(_SOURCES[source], str(turn % 2))
            reports += 1

        for _ in _SOURCES:
            await report(0)
        await _set_up(bench, recipe)
        pause = period / len(_SOURCES)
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
            if not last or (heard or float(last.state)) < warm_up + times - 1:
                raise AssertionError(f"{recipe}: {last}")
    return cost


def _run(recipe: str, period: int, warm_up: int, times: int) -> Cost:
    sys.addaudithook(keep_on_loopback)
    logging.basicConfig(level=logging.ERROR)
    return asyncio.run(_measure(recipe, period, warm_up, times), debug=False)


async def _side_by_side(
    recipes: list[str], rounds: int, pace: tuple[int, int, int]
) -> Table:
    loop, names = asyncio.get_running_loop(), [_ALONE, _STATISTICS, *recipes]
    runs = []
    for _ in range(rounds):
        with ProcessPoolExecutor(len(names)) as pool:
            jobs = [loop.run_in_executor(pool, _run, name, *pace) for name in names]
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
    return await _side_by_side(list(_OURS), rounds, (1, 75, 120))


async def calm(rounds: int) -> Table:
    """Cost per occurrence with one a minute from each source, in one round."""
    return await _side_by_side([_COUNTING], 1, (60, 1, 5))
