"""This integration beside the built-in recipes, interleaved in one run."""

from collections.abc import Mapping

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
_TIMES = 30_000

type Table = list[list[str]]
type Column = dict[str, float]


async def _compare(recipes: Mapping[str, Recipe], rounds: int, limit: int) -> Column:
    """Return each recipe's CPU above that of the source alone.

    Of several rounds the cheapest stands, since a busy machine only ever adds time.
    """
    costs: dict[str, list[Cost]] = {}
    for _ in range(rounds):
        for name, recipe in {"": source_alone, **recipes}.items():
            share = _TIMES // 10 if recipe in SLOW else _TIMES
            async with rig() as bench:
                await recipe(bench, limit)
                cost = await bench.measure(bench.pulse, share)
            if name and bench.triggers != share // limit:
                raise AssertionError(f"{name}: {bench.triggers} triggers at {limit}")
            costs.setdefault(name, []).append(cost)
    best = {name: min(runs) for name, runs in costs.items()}
    source = best.pop("")
    return {name: cost.cpu - source.cpu for name, cost in best.items()}


def _rows(columns: list[Column]) -> Table:
    """Return a row for each recipe, and one for how many times cheaper ours is."""

    def ratio(column: Column) -> str:
        theirs = [figure for name, figure in column.items() if name in BUILT_IN]
        return f"{min(theirs) / column[OURS]:.2f}" if theirs else ""

    def cell(figure: float | None) -> str:
        if figure is None:
            return ""
        return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"

    table = [[name, *(cell(c.get(name)) for c in columns)] for name in columns[0]]
    return [*table, ["Cheapest built-in ÷ ours", *map(ratio, columns)]]


async def flood(rounds: int) -> Table:
    """CPU µs per occurrence in a flood, recorder off."""
    ours: dict[str, Recipe] = {OURS: windowed_counter}
    everyone = {**ours, **BUILT_IN, "a bare state listener": bare_listener}
    runs = ((everyone, 3), (everyone, 100), (everyone, 1000), (ours, 10_000))
    columns = [await _compare(recipes, rounds, limit) for recipes, limit in runs]
    header = ["Recipe", "Limit 3", "100", "1,000", "10,000"]
    return [header, *_rows(columns)]
