"""The engine against a brute-force model, and its bounds."""

import ast
import json
import random
import sys
from itertools import product

import pytest

from custom_components.windowed_counter.engine.lasting import LastingCounter
from custom_components.windowed_counter.engine.model import NEVER, Settings
from custom_components.windowed_counter.engine.saved import Saved, in_pieces

from ..home import ROOT
from .brute_force import Model

OF_THE_COUNTER = {"query", "disabled", "enabled", "countlimitset", "windowset"}


def candidate(key):
    return {"key": key, "state": None, "data": None}


class Subject:
    """The engine, reporting in the model's terms."""

    def __init__(self, settings):
        self.events = []
        self.saved = Saved()
        self.counter = LastingCounter(settings, self._heard)

    def _heard(self, event, cycle, fields):
        slot, detail = cycle.key, None
        if fields and fields.get("ignored"):
            event, slot = f"ignored {event}", None
        elif event in OF_THE_COUNTER:
            slot = None
        elif event == "counted":
            detail = cycle.count
        elif event in ("triggered", "windowexpired"):
            detail = fields["total"]
        self.events.append((self.counter.now, event, slot, detail))

    def run_to(self, now):
        """Wake only when asked to, as the runtime's timer does."""
        while self.counter.due <= now:
            self.counter.advance(self.counter.due)
        self.counter.advance(now)

    def save(self):
        for record in self.counter.take_changes():
            for piece in in_pieces(record):
                self.saved.apply(json.loads(json.dumps(piece)))

    def save_and_restore(self):
        self.save()
        old = self.counter
        self.counter = LastingCounter(old.settings, self._heard, old.now)
        self.counter.restore(self.saved, old.zone, old.wall_offset)
        self.counter.resume(old.now, old.wall_offset, True)
        assert self.counter.cycles == old.cycles


def by_key(events):
    """Sort away the order of different keys at one instant, which is not specified."""
    return sorted(events, key=lambda event: (event[0], event[2] or ""))


def random_step(rng, keys, separate):
    one_or_all = rng.choice([None, *keys]) if separate else None
    steps = {
        ("count", rng.choice(keys)): 30,
        ("stop", one_or_all): 1,
        ("reset", one_or_all): 1,
        ("set_disabled", rng.random() < 0.25): 2,
        ("set_count_limit", rng.randint(1, 6)): 1,
        ("set_window", rng.randint(1, 40)): 1,
    }
    return rng.choices(list(steps), list(steps.values()))[0]


@pytest.mark.parametrize(
    ("window_mode", "grouping", "cooldown_mode"),
    list(
        product(
            ["sliding", "fixed"],
            ["together", "distinct", "separate"],
            ["fixed", "until_quiet"],
        )
    ),
)
def test_agrees_with_brute_force(window_mode, grouping, cooldown_mode):
    rng = random.Random(f"{window_mode} {grouping} {cooldown_mode}")
    seen = set()
    for _ in range(40):
        settings = Settings(
            count_limit=rng.randint(1, 6),
            window=rng.randint(1, 40),
            window_mode=window_mode,
            cooldown=rng.choice([0, 3, 15]),
            cooldown_mode=cooldown_mode,
            heartbeat=rng.choice([0, 4]),
            min_gap=rng.choice([0, 0, 3]),
            grouping=grouping,
        )
        subject, model = Subject(settings), Model(settings)
        keys = "abcdefg"[: rng.randint(1, 7)]
        restores = rng.choice([0, 0.1])
        for _ in range(150):
            for _ in range(rng.choice([0, 0, 1, 1, 2, 5, 20])):
                model.tick()
            subject.run_to(model.now)
            if rng.random() < restores:
                subject.save_and_restore()
            method, value = random_step(rng, keys, grouping == "separate")
            getattr(model, method)(value)
            getattr(subject.counter, method)(
                model.now, candidate(value) if method == "count" else value
            )

            if rng.random() < 0.3:
                subject.save()

            cycle = subject.counter.cycle()
            live = cycle.phase != "idle"
            assert ((cycle.count, cycle.ends) if live else None) == model.shown()
            assert (subject.counter.due != NEVER) == live

        if grouping == "separate":
            assert by_key(subject.events) == by_key(model.events)
        else:
            assert subject.events == model.events
        seen.update(event[1] for event in model.events)
    assert {"triggered", "windowexpired", "cooldownended", "query"} <= seen


def test_a_stall_gives_one_heartbeat_and_keeps_the_rhythm():
    subject = Subject(Settings(3, 1000, heartbeat=10))
    subject.counter.count(0, candidate("a"))
    subject.counter.advance(95)
    subject.run_to(100)
    assert [event[:2] for event in subject.events[1:]] == [
        (95, "query"),
        (100, "query"),
    ]


def test_memory_does_not_grow_with_the_number_of_candidates():
    counter = LastingCounter(
        Settings(5, 10**9, min_gap=2, grouping="separate"), lambda *_: None
    )
    for now in range(20_000):
        # Three keys that stay, and a stream of keys that each trigger and go.
        key = str(now) if now < 3 else f"passing {now // 10}"
        counter.count(now, candidate(key))
        counter.cycle()
        if now % 100 == 0:
            counter.take_changes()
    counter.take_changes()
    assert len(vars(counter.cycles)["_sizes"]) <= 4
    rankings = vars(counter.cycles)["_rankings"]
    assert all(len(vars(r)["_heap"]) + len(r.changed) < 30 for r in rankings)
    assert len(vars(counter)["_recent"]) <= 2


def test_the_minimum_gap_remembers_only_so_many_keys():
    counter = LastingCounter(Settings(1, 1, min_gap=10**9), lambda *_: None)
    for key in range(10_001):
        counter.count(0, candidate(str(key)))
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
