"""Every other way in, at a usual size and at ten times that."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from homeassistant.helpers import entity_registry as er, label_registry as lr
from homeassistant.setup import async_setup_component

from custom_components.windowed_counter.const import DOMAIN
from custom_components.windowed_counter.flow.forms import rule_form
from custom_components.windowed_counter.flow.preview import Preview

from .compare import Table
from .recipes import TURNS_ON, add_ours
from .rig import SOURCE, Rig, rig

_TIMES = 20_000
_WATCH: dict[str, Any] = {
    "kind": "state",
    "target": {"entity_id": [SOURCE]},
    "to": ["on"],
}


async def _readings(bench: Rig, _: int) -> None:
    bench.hass.states.async_set(SOURCE, "60")
    bench.hass.states.async_set(SOURCE, "50")


async def _action(keys: int, bench: Rig, number: int) -> None:
    data = {"entity_id": "sensor.counter", "key": f"key {number % keys}"}
    await bench.hass.services.async_call(DOMAIN, "count", data, blocking=True)


async def _way_in(
    limit: int,
    occur: Callable[[Rig, int], Awaitable[None]] = Rig.pulse,
    **options: Any,
) -> float:
    async with rig() as bench:
        await add_ours(bench, limit, **options)
        await occur(bench, 0)
        cost = await bench.measure(partial(occur, bench), _TIMES)
    if bench.triggers < _TIMES // limit:
        raise AssertionError(f"{options}: {bench.triggers} triggers")
    return cost.cpu


async def _separate(keys: int) -> float:
    async with rig() as bench:
        await add_ours(bench, 100, kind="action", grouping="separate")
        cost = await bench.measure(partial(_action, keys, bench), _TIMES)
        state = bench.hass.states.get("sensor.counter_count")
    if not state or int(state.state) != _TIMES // keys:
        raise AssertionError(f"separate: {state}")
    return cost.cpu


async def _label(size: int) -> float:
    async with rig() as bench:
        label = lr.async_get(bench.hass).async_create("Watched").label_id
        registry = er.async_get(bench.hass)
        members = []
        for number in range(size):
            entity = registry.async_get_or_create("binary_sensor", "bench", str(number))
            registry.async_update_entity(entity.entity_id, labels={label})
            bench.hass.states.async_set(entity.entity_id, "off")
            members.append(entity.entity_id)
        await add_ours(bench, 100, **{**_WATCH, "target": {"label_id": [label]}})
        cost = await bench.measure(lambda n: bench.pulse(n, members[n % size]), _TIMES)
    if bench.triggers != _TIMES // 100:
        raise AssertionError(f"label: {bench.triggers} triggers")
    return cost.cpu


async def _start_up(counters: int) -> float:
    with TemporaryDirectory() as folder:
        async with rig(folder=folder) as bench:
            for number in range(counters):
                await bench.add_counter(f"Counter {number}", **_WATCH)
            await bench.pulse(0)
        async with rig(folder=folder) as bench:
            started = time.process_time()
            await async_setup_component(bench.hass, DOMAIN, {})
            cpu = time.process_time() - started
            counting = [
                s for s in bench.hass.states.async_all() if s.state == "counting"
            ]
    if len(counting) != counters:
        raise AssertionError(f"start-up: {len(counting)} restored")
    return cpu * 1000


async def _one_save(size: int, **options: Any) -> float:
    async with rig() as bench:
        await add_ours(bench, 100_000, kind="action", **options)
        for number in range(size):
            await _action(size, bench, number)
        cost = await bench.measure(partial(_action, size, bench), 10, pause=1.1)
    return cost.cpu / 1000


async def _sized_jobs(times: int) -> list[float]:
    return [
        await _start_up(50 * times),
        await _one_save(1000 * times),
        await _one_save(1000 * times, grouping="separate"),
        *await _backtest(100_000 * times),
    ]


async def _timed(job: Awaitable[Any]) -> tuple[float, float]:
    """Return a job's milliseconds, and the event loop's longest wait meanwhile."""
    task, longest = asyncio.ensure_future(job), 0.0
    started = last = time.perf_counter()
    while not task.done():
        await asyncio.wait([task], timeout=0.005)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    if "triggers in" not in str(task.result()):
        raise AssertionError(f"backtest: {task.result()}")
    return (last - started) * 1000, longest * 1000


async def _backtest(rows: int) -> list[float]:
    async with rig(recording=True) as bench:
        await bench.measure(bench.pulse, 1)
        rng, now = Random(0), time.time()
        with closing(sqlite3.connect(bench.database)) as database, database:
            database.executemany(
                "INSERT INTO states (metadata_id, last_updated_ts, state)"
                " VALUES (1, ?, ?)",
                (
                    (
                        now - 600_000 * (n + rng.random()) / rows - 60,
                        ("on", "off")[n % 2],
                    )
                    for n in range(rows, 0, -1)
                ),
            )
        # Every row is a candidate.
        options = {**_WATCH, "rule": "nth", "to": []}
        await bench.add_counter(**options)
        call = bench.hass.services.async_call(
            DOMAIN,
            "backtest",
            {"entity_id": "sensor.counter"},
            True,
            return_response=True,
        )
        first, held = await _timed(call)
        preview = Preview(bench.hass, rule_form(options, False, True), options, None)
        await preview.async_row({})
        again = [
            await _timed(preview.async_row({"count_limit": limit, "window": window}))
            for limit, window in ((1, 900), (3, 900), (3, 1), (500, 900))
        ]
    return [
        first,
        max(took for took, _ in again),
        max(held, *(wait for _, wait in again)),
    ]


_ON = {"condition": "state", "entity_id": SOURCE, "state": "on"}
_PER_OCCURRENCE: dict[str, tuple[int, Callable[[int], Awaitable[float]]]] = {
    "`state`, by limit": (100, partial(_way_in, **_WATCH)),
    "`threshold`, by limit": (
        100,
        partial(_way_in, occur=_readings, **{**_WATCH, "kind": "threshold"}, above=55),
    ),
    "`trigger`, by limit": (100, partial(_way_in, kind="trigger", triggers=[TURNS_ON])),
    "`state` with a condition, by limit": (
        100,
        partial(_way_in, **_WATCH, conditions=[_ON]),
    ),
    "`count` action, by limit": (
        100,
        partial(_way_in, occur=partial(_action, 1), kind="action"),
    ),
    "`count` action, `distinct`, by limit": (
        100,
        partial(
            _way_in, occur=partial(_action, 5000), kind="action", grouping="distinct"
        ),
    ),
    "`count` action, `separate`, by keys": (1000, _separate),
    "A label, by its entities": (100, _label),
}


async def ways_in(rounds: int) -> Table:
    """CPU µs per occurrence in a flood, the source's own cost included."""
    table = [["Way in", "Size", "Cost", "At ten times the size"]]
    for name, (size, run) in _PER_OCCURRENCE.items():
        runs = [(await run(size), await run(10 * size)) for _ in range(rounds)]
        table.append(
            [name, f"{size:,}", *(f"{min(r):.1f}" for r in zip(*runs, strict=True))]
        )
    return table


async def jobs(rounds: int) -> Table:
    """Milliseconds: CPU for start-up and saves, and elapsed time for the rest."""
    small, large = [], []
    for _ in range(rounds):
        small.append(await _sized_jobs(1))
        large.append(await _sized_jobs(10))
    names = (
        ("Start-up, by counters", "50"),
        ("A lone candidate and its save, by live counts", "1,000"),
        ("A lone candidate and its save, by `separate` keys", "1,000"),
        ("Backtest, by rows", "100,000"),
        ("Preview after an edit (the slowest of four rules)", "100,000"),
        ("The event loop's longest wait during a backtest or preview", "100,000"),
    )
    return [
        ["Job", "Size", "Time", "At ten times the size"],
        *(
            [
                *name,
                *(f"{min(run[row] for run in runs):,.0f}" for runs in (small, large)),
            ]
            for row, name in enumerate(names)
        ),
    ]
