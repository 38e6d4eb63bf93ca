"""The engine against a brute-force model, and its bounds."""

import ast
import random
import sys
from datetime import UTC, timedelta
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo

import pytest

from custom_components.windowed_counter.engine.counter import Counter
from custom_components.windowed_counter.engine.model import (
    DAY,
    HOUR,
    NEVER,
    Settings,
)
from custom_components.windowed_counter.engine.rules import RULES
from custom_components.windowed_counter.storage.format import CounterRecords

from ..home import ROOT
from .brute_force import Model
from .helpers import EPOCH, Subject, candidate


def by_key(events):
    """Sort away the order of different keys at one instant, which is not specified."""
    return sorted(events, key=lambda event: (event[0], event[2] or ""))


def random_step(rng, keys, separate, tick):
    one_or_all = rng.choice([None, *keys]) if separate else None
    steps = {
        ("count", rng.choice(keys)): 30,
        ("stop", one_or_all): 1,
        ("reset", one_or_all): 1,
        ("set_disabled", rng.random() < 0.25): 2,
        ("set_count_limit", rng.randint(1, 6)): 1,
        ("set_window", rng.randint(1, 40) * tick): 1,
        ("set_members", tuple(key for key in keys if rng.random() < 0.5)): 1,
        ("set_presence", (rng.choice(keys), rng.random() < 0.3, rng.random() < 0.2)): 8,
        ("set_blind", rng.random() < 0.3): 2,
    }
    return rng.choices(list(steps), list(steps.values()))[0]


# For each mode: the length of a tick, the time zone, and what one period's dates share.
CLOCKS = {
    "sliding": (1, UTC, ""),
    "fixed": (1, UTC, ""),
    "day": (HOUR, ZoneInfo("Europe/Berlin"), "%F"),
    "week": (6 * HOUR, UTC, "%G %V"),
    "month": (DAY, UTC, "%Y %m"),
    "year": (DAY, UTC, "%Y"),
    "until_reset": (1, UTC, ""),
}
EXPECTED = {
    "nth": {"triggered", "cooldownended"},
    "too_often": {"triggered", "cleared"},
    "too_rarely": {"triggered", "cleared"},
    "at_most": {"triggered"},
    "tally": {"counted"},
}


@pytest.mark.parametrize(
    ("rule", "mode", "grouping"),
    [
        (name, *choices)
        for name, rule in RULES.items()
        for choices in product(rule.window_modes, rule.groupings)
        # That one has tests of its own.
        if "automatic" not in choices
    ],
)
def test_agrees_with_brute_force(rule, mode, grouping):
    rng = random.Random(f"{rule} {mode} {grouping}")
    tick, zone, period = CLOCKS[mode]

    @cache
    def period_of(time):
        return (EPOCH + timedelta(milliseconds=time)).astimezone(zone).strftime(period)

    seen = set()
    for _ in range(20):
        settings = Settings(
            rule=rule,
            count_limit=rng.randint(1, 6),
            clear_at=rng.choice([None, rng.randint(0, 6)]),
            window=rng.randint(1, 40) * tick,
            window_mode=mode,
            cooldown=rng.choice([0, 3, 15]) * tick * (rule == "nth"),
            cooldown_mode=rng.choice(["fixed", "until_quiet"]),
            heartbeat=rng.choice([0, 4]) * tick,
            min_gap=rng.choice([0, 0, 3]) * tick,
            grouping=grouping,
        )
        subject, model = Subject(settings, zone), Model(settings, period_of)
        keys = "abcdefg"[: rng.randint(1, 7)]
        restores = rng.choice([0, 0.1])
        for _ in range(150):
            for _ in range(rng.choice([0, 0, 1, 1, 2, 5, 20])):
                model.tick(tick)
            subject.run_to(model.now)
            if rng.random() < restores:
                subject.save_and_restore()
            method, value = random_step(rng, keys, grouping == "separate", tick)
            if mode == "until_reset" and grouping != "distinct" and rng.random() < 0.05:
                slot = rng.choice(keys) if grouping == "separate" else ""
                method, value = "set_count", (slot, rng.randint(0, 7))
            getattr(model, method)(value)
            subject.take(model.now, method, value)
            if rng.random() < 0.3:
                subject.save()

            counter = subject.counter
            assert counter.shown_count() == model.shown_count()
            assert counter.cycles.keys() == model.tallies.keys()
            assert set(counter.active) == {
                k for k, t in model.tallies.items() if t.active
            }
            assert (counter.previous_count or 0) == model.previous_count
            assert counter.cycles or counter.previous_count or counter.due == NEVER

        if grouping == "separate":
            assert by_key(subject.events) == by_key(model.events)
        else:
            assert subject.events == model.events
        seen.update(event[1] for event in model.events)
    assert {"query", *EXPECTED[rule]} <= seen
    assert ("windowexpired" in seen) == (mode != "until_reset")


def test_a_stall_gives_one_heartbeat_and_keeps_the_rhythm():
    subject = Subject(Settings(3, 1000, heartbeat=10))
    subject.counter.take(0, candidate("a"))
    subject.counter.advance(95)
    subject.run_to(100)
    assert [event[:2] for event in subject.events[1:]] == [
        (95, "query"),
        (100, "query"),
    ]


def test_memory_does_not_grow_with_the_number_of_candidates():
    counter = Counter(
        Settings(5, 10**9, min_gap=2, grouping="separate"), lambda *_: None
    )
    for now in range(20_000):
        # Three keys that stay, and a stream of keys that each trigger and go.
        key = str(now) if now < 3 else f"passing {now // 10}"
        counter.take(now, candidate(key))
        counter.cycle()
        if now % 100 == 0:
            CounterRecords(counter).take_changes()
    CounterRecords(counter).take_changes()
    assert len(vars(counter.cycles)["_sizes"]) <= 4
    rankings = vars(counter.cycles)["_rankings"]
    assert all(len(vars(r)["_heap"]) + len(r.changed) < 30 for r in rankings)
    assert len(counter.recent) <= 2


def test_the_minimum_gap_remembers_only_so_many_keys():
    counter = Counter(Settings(1, 1, min_gap=10**9))
    for key in range(10_001):
        counter.take(0, candidate(str(key)))
    assert [counter.refusal(key) for key in "01"] == [None, "min_gap"]


def test_the_engine_imports_only_the_standard_library():
    imported = set()
    engine = ROOT / "custom_components/windowed_counter/engine"
    for path in engine.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level > len(
                path.relative_to(engine).parts
            ):
                imported.add("..")
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    assert {name.split(".")[0] for name in imported} <= sys.stdlib_module_names
    assert "heapq" in imported
    assert not imported & {"time", "asyncio"}
