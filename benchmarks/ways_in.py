"""Every other way in, at a usual size and at ten times that."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from homeassistant.helpers import entity_registry as er, label_registry as lr

from custom_components.windowed_counter.const import DOMAIN
from custom_components.windowed_counter.engine.rules import RULES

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


async def _flood(rule: str) -> float:
    async with rig() as bench:
        await add_ours(bench, 100, rule=rule, **_WATCH)
        await bench.hass.async_block_till_done(wait_background_tasks=True)
        cost = await bench.measure(bench.pulse, _TIMES)
        answer = await _ask(bench, None)
    if answer["count"] + answer["ignored_count"] + 100 * bench.triggers < _TIMES:
        raise AssertionError(f"{rule}: {answer}")
    return cost.cpu


async def _separate(keys: int, rule: str) -> float:
    """Time the counts that follow each key's first. `at_most` holds them all back."""
    limit = 1 if rule == "at_most" else 100
    async with rig() as bench:
        await add_ours(bench, limit, kind="action", rule=rule, grouping="separate")
        for number in range(keys):
            await _action(keys, bench, number)
        cost = await bench.measure(partial(_action, keys, bench), _TIMES)
        answer = await _ask(bench, "key 0")
    if answer["count"] + answer["ignored_count"] != 1 + _TIMES // keys:
        raise AssertionError(f"{rule}: {answer}")
    return cost.cpu


async def _ask(bench: Rig, key: str | None) -> Any:
    data = {"entity_id": "sensor.counter", "key": key}
    answers = await bench.hass.services.async_call(
        DOMAIN, "query", data, blocking=True, return_response=True
    )
    return (answers or {})["sensor.counter"]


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


async def rules(rounds: int) -> Table:
    """CPU µs per occurrence in a flood by rule, the source's own cost included."""
    table = [
        ["Rule", "One sensor, limit 100", "`count` action, 1,000 keys", "10,000 keys"]
    ]
    # The rules take turns, because later runs in one process tend to be slower.
    costs: dict[str, list[tuple[float, ...]]] = {rule: [] for rule in RULES}
    for _ in range(rounds):
        for rule, runs in costs.items():
            keyed = [await _separate(keys, rule) for keys in (1000, 10_000)]
            runs.append((await _flood(rule), *keyed))
    for rule, runs in costs.items():
        table.append([f"`{rule}`", *(f"{min(r):.1f}" for r in zip(*runs, strict=True))])
    return table
