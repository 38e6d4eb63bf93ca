"""The larger jobs, at a usual size and at ten times that."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from homeassistant.setup import async_setup_component

from custom_components.windowed_counter.const import DOMAIN
from custom_components.windowed_counter.engine.model import Candidate
from custom_components.windowed_counter.engine.rules import RULES
from custom_components.windowed_counter.flow.forms import rule_form
from custom_components.windowed_counter.flow.preview import Preview
from custom_components.windowed_counter.frontend.tuning import Tuner

from .compare import Table
from .rig import SOURCE, Rig, rig

type Figures = dict[str, float]

_WATCH: dict[str, Any] = {"kind": "state", "target": {"entity_id": [SOURCE]}}


async def _timed(job: Awaitable[Any]) -> tuple[float, float]:
    """Return a job's milliseconds, and the event loop's longest wait meanwhile."""
    started = last = time.perf_counter()
    task, longest = asyncio.ensure_future(job), 0.0
    while not task.done():
        await asyncio.wait([task], timeout=0.002)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    task.result()
    return (last - started) * 1000, longest * 1000


def _count_shown(bench: Rig, name: str = "counter") -> int:
    state = bench.hass.states.get(f"sensor.{name}_count")
    return int(state.state) if state else -1


async def _start_up(counters: int) -> Figures:
    with TemporaryDirectory() as folder:
        async with rig(folder=folder) as bench:
            for number in range(counters):
                await bench.add_counter(f"n{number}", **_WATCH)
            await bench.pulse(0)
        async with rig(folder=folder) as bench:
            took, _ = await _timed(async_setup_component(bench.hass, DOMAIN, {}))
            if any(_count_shown(bench, f"n{n}") != 2 for n in range(counters)):
                raise AssertionError("start-up lost a count")
    return {"Start-up, by counters": took}


async def _large_file(what: str, size: int, data: Any, **options: Any) -> Figures:
    async with rig() as bench:
        entries = bench.hass.config_entries
        entry_id = await bench.add_counter(kind="action", rule="tally", **options)
        runtime = entries.async_get_known_entry(entry_id).runtime_data
        for number in range(size):
            runtime.count(Candidate(f"key {number}", data=data), None)
            await asyncio.sleep(0)

        async def save_and_rewrite() -> None:
            # The next save finds the file gone, and so writes all of it again.
            runtime.saver.journal.path.unlink()
            await entries.async_unload(entry_id)

        # The registries are saved 10 s late, and these counts are synced after 30 s.
        await asyncio.sleep(33)
        lone = await bench.measure(
            lambda _: bench.hass.services.async_call(
                DOMAIN, "count", {"entity_id": "sensor.counter", "key": "key 0"}, True
            ),
            90,
            pause=1,
        )
        runtime.count(Candidate("key 1"), None)
        rewrite = await _timed(save_and_rewrite())
        load = await _timed(entries.async_setup(entry_id))
        if runtime is entries.async_get_known_entry(entry_id).runtime_data or (
            _count_shown(bench) != runtime.counter.shown_count()
        ):
            raise AssertionError(f"{what} did not load whole")
    return {
        f"Bytes for one more count each second, by {what}": lone.written,
        f"Rewriting the file, by {what}": rewrite[0],
        f"Loading the file, by {what}": load[0],
        f"The loop's longest wait in those, by {what}": max(rewrite[1], load[1]),
    }


async def _many_counts(size: int) -> Figures:
    return await _large_file("live counts", size, None)


async def _many_keys(size: int) -> Figures:
    return await _large_file("keys of 8 KiB", size, "x" * 8000, grouping="separate")


async def _tune(bench: Rig, candidates: int, **options: Any) -> tuple[float, float]:
    """Time the slower of two redraws of the card's chart, each with a new window."""
    entry_id = await bench.add_counter("Tuned", **_WATCH, **options)
    await bench.hass.async_block_till_done(wait_background_tasks=True)
    runtime = bench.hass.config_entries.async_get_known_entry(entry_id).runtime_data
    tuner = Tuner(runtime, lambda _: None)
    if (await tuner.async_chart({}))["figures"]["candidates"] < candidates - 1:
        raise AssertionError(f"tuning {options} missed rows")
    return max([await _timed(tuner.async_chart({"window": s})) for s in (10, 3600)])


async def _history(rows: int) -> Figures:
    async with rig(recording=True) as bench:
        hass = bench.hass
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

        async def fill() -> None:
            # Every second row is a candidate, which keeps within the most live counts.
            window = {"days": 7 * min(1, 400_000 / rows)}
            await bench.add_counter(**_WATCH, to=["on"], rule="tally", window=window)
            await hass.async_block_till_done(wait_background_tasks=True)

        timings = {"Starting full, by rows": await _timed(fill())}
        if _count_shown(bench) < min(rows, 400_000) * 0.45:
            raise AssertionError(f"the fill found only {_count_shown(bench)}")

        # From here on, every row is a candidate.
        await bench.add_counter("Nth", **_WATCH)
        timings["Backtest, by rows"] = await _timed(
            hass.services.async_call(
                DOMAIN, "backtest", {"entity_id": "sensor.nth"}, True, None, None, True
            )
        )
        options = {**_WATCH, "rule": "nth"}
        preview = Preview(hass, rule_form(options, False, True), options, None)
        if (await preview.async_row({}))["attributes"]["candidates"] < rows - 1:
            raise AssertionError("the preview missed rows")
        edited = preview.async_row({"count_limit": 200})
        timings["Preview after an edit, by rows"] = await _timed(edited)
        for rule in RULES:
            timings[f"Tuning `{rule}`, by rows"] = await _tune(bench, rows, rule=rule)
        timings["Tuning `too_often` where half of the rows count"] = await _tune(
            bench, rows // 2, rule="too_often", to=["on"]
        )
    longest = max(wait for _, wait in timings.values())
    figures = {name: took for name, (took, _) in timings.items()}
    return figures | {"The loop's longest wait in those, by rows": longest}


_JOBS: dict[Callable[[int], Awaitable[Figures]], int] = {
    _start_up: 50,
    _many_counts: 25_000,
    _many_keys: 1000,
    _history: 100_000,
}


async def jobs(rounds: int) -> Table:
    """Elapsed milliseconds, except for the bytes. There is one round."""
    table = [["Job", "Size", "Figure", "At ten times the size"]]
    for job, size in _JOBS.items():
        small, large = await job(size), await job(10 * size)
        table += (
            [name, f"{size:,}", f"{small[name]:,.0f}", f"{large[name]:,.0f}"]
            for name in small
        )
    return table
