"""This integration beside the built-in recipes, interleaved in one run."""

from collections.abc import Iterator, Mapping

from .recipes import (
    BUILT_IN,
    SLOW,
    Recipe,
    bare_listener,
    source_alone,
    windowed_counter,
)
from .rig import Cost, rig

OURS = "**Windowed counter**"

type Table = list[list[str]]


async def _compare(
    recipes: Mapping[str, Recipe],
    rounds: int,
    limit: int,
    times: int,
    *,
    recording: bool = False,
    pause: float = 0,
) -> dict[str, Cost]:
    """Return each recipe's cost above that of the source alone.

    Of several rounds the cheapest stands, since a busy machine only ever adds time.
    """
    costs: dict[str, list[Cost]] = {}
    for _ in range(rounds):
        for name, recipe in {"": source_alone, **recipes}.items():
            share = times // 10 if recipe in SLOW and times > 10_000 else times
            async with rig(recording) as bench:
                await recipe(bench, limit)
                cost = await bench.measure(bench.pulse, share, pause)
            if name and bench.triggers != share // limit:
                raise AssertionError(f"{name}: {bench.triggers} triggers at {limit}")
            costs.setdefault(name, []).append(cost)
    best = {name: min(runs) for name, runs in costs.items()}
    source = best.pop("")
    return {n: Cost(c.cpu - source.cpu, c.rows - source.rows) for n, c in best.items()}


def _rows(columns: list[dict[str, Cost]], with_rows: bool) -> Iterator[list[str]]:
    def cell(cost: Cost | None) -> str:
        if cost is None:
            return ""
        return (
            f"{cost.cpu:,.0f} µs, {cost.rows:.3f} rows"
            if with_rows
            else f"{cost.cpu:,.1f}"
        )

    def ratio(costs: dict[str, Cost]) -> str:
        rivals = [cost.cpu for name, cost in costs.items() if name in BUILT_IN]
        return f"{costs[OURS].cpu / min(rivals):.3f}" if rivals else ""

    for name in columns[0]:
        yield [name, *(cell(costs.get(name)) for costs in columns)]
    yield ["Windowed counter ÷ cheapest built-in", *map(ratio, columns)]


async def flood(rounds: int) -> Table:
    """CPU µs per occurrence in a flood, recorder off."""
    ours: dict[str, Recipe] = {OURS: windowed_counter}
    everyone = {**ours, **BUILT_IN, "a bare state listener": bare_listener}
    columns = [
        await _compare(everyone, rounds, 3, 90_000),
        await _compare(everyone, rounds, 100, 90_000),
        await _compare(everyone, rounds, 1000, 90_000),
        await _compare(ours, rounds, 10_000, 90_000),
    ]
    header = ["Recipe", "Limit 3", "100", "1,000", "10,000"]
    return [header, *_rows(columns, with_rows=False)]


async def recorded(rounds: int) -> Table:
    """CPU and recorder rows per occurrence, with SQLite."""
    everyone: dict[str, Recipe] = {OURS: windowed_counter, **BUILT_IN}
    columns = [
        await _compare(everyone, rounds, 1000, 2000, recording=True),
        await _compare(everyone, rounds, 3, 30, recording=True, pause=0.3),
        await _compare(everyone, rounds, 1000, 30, recording=True, pause=0.3),
    ]
    header = [
        "Recipe",
        "Flood, limit 1,000",
        "Every 300 ms, limit 3",
        "Every 300 ms, limit 1,000",
    ]
    return [header, *_rows(columns, with_rows=True)]
