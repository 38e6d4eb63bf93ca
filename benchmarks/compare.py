"""This integration beside the built-in recipes, interleaved in one run."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from .recipes import (
    BUILT_IN,
    GLUED,
    SLOW,
    Recipe,
    bare_listener,
    source_alone,
    windowed_counter,
)
from .rig import Cost, rig

OURS = "**Windowed counter**"
_CHEAPEST = {"cheapest built-in": BUILT_IN}

type Table = list[list[str]]
type Column = dict[str, float]


class _Figures(NamedTuple):
    rows: Column
    cpu: Column


async def _compare(
    recipes: Mapping[str, Recipe],
    rounds: int,
    limit: int,
    times: int,
    *,
    recording: bool = False,
    pause: float = 0,
) -> _Figures:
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
    return _Figures(
        {name: cost.rows - source.rows for name, cost in best.items()},
        {name: cost.cpu - source.cpu for name, cost in best.items()},
    )


def _rows(columns: list[Column], rivals: Mapping[str, Container[str]]) -> Table:
    """Return a row for each recipe, and one for our ratio to each set of rivals."""

    def ratio(column: Column, names: Container[str]) -> str:
        theirs = [figure for name, figure in column.items() if name in names]
        return f"{column[OURS] / min(theirs):.3f}" if theirs else ""

    def cell(figure: float | None) -> str:
        if figure is None:
            return ""
        return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"

    table = [[name, *(cell(c.get(name)) for c in columns)] for name in columns[0]]
    for label, names in rivals.items():
        table.append([f"Ours ÷ {label}", *(ratio(c, names) for c in columns)])
    return table


async def flood(rounds: int) -> Table:
    """CPU µs per occurrence in a flood, recorder off."""
    ours: dict[str, Recipe] = {OURS: windowed_counter}
    everyone = {**ours, **BUILT_IN, "a bare state listener": bare_listener}
    runs = ((everyone, 3), (everyone, 100), (everyone, 1000), (ours, 10_000))
    columns = [
        (await _compare(recipes, rounds, limit, 90_000)).cpu for recipes, limit in runs
    ]
    header = ["Recipe", "Limit 3", "100", "1,000", "10,000"]
    return [header, *_rows(columns, _CHEAPEST)]


async def recorded(rounds: int) -> Table:
    """CPU µs and recorder rows per occurrence, with SQLite."""
    everyone: dict[str, Recipe] = {OURS: windowed_counter, **BUILT_IN}
    # No CPU figure: ours is lost in the noise of recording the source's flood.
    columns = [(await _compare(everyone, rounds, 1000, 2000, recording=True)).rows]
    for limit in (3, 1000):
        columns += await _compare(
            everyone, rounds, limit, 60, recording=True, pause=0.3
        )
    header = [
        "Recipe",
        "Flood, limit 1,000: rows",
        "Every 300 ms, limit 3: rows",
        "µs",
        "Every 300 ms, limit 1,000: rows",
        "µs",
    ]
    return [header, *_rows(columns, {**_CHEAPEST, "counter + timer": {GLUED}})]
