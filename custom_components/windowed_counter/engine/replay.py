"""Runs past candidates through a fresh counter."""

from array import array
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

from .counter import Counter
from .cycle import Cycle
from .model import Candidate, EventType, Settings

TIMES_KEPT: Final = 100


@dataclass(slots=True)
class Inputs:
    """Past inputs, oldest first. Each is a candidate, or the key of a broken run."""

    times: array[int] = field(default_factory=lambda: array("q"))
    items: list[Candidate | str] = field(default_factory=list)

    def add(self, time: int, item: Candidate | str) -> None:
        """Add the newest input."""
        self.times.append(time)
        self.items.append(item)

    def has_breaks(self) -> bool:
        """Return whether any run was broken."""
        return any(isinstance(item, str) for item in self.items)


@dataclass(slots=True)
class Outcome:
    """What a rule would have done."""

    candidates: int = 0
    triggers: int = 0
    peak: int = 0
    times: deque[int] = field(default_factory=lambda: deque(maxlen=TIMES_KEPT))


def replay(settings: Settings, inputs: Inputs) -> Outcome:
    """Run past inputs through a fresh counter."""
    outcome = Outcome()

    def note(event: EventType, cycle: Cycle, fields: Mapping[str, Any] | None) -> None:
        if (count := (fields or {}).get("live_count", cycle.count)) > outcome.peak:
            outcome.peak = count
        if event == "triggered":
            outcome.triggers += 1
            outcome.times.append(counter.now)

    counter = Counter(replace(settings, heartbeat=0), note)
    for time, item in zip(inputs.times, inputs.items, strict=True):
        if isinstance(item, str):
            counter.break_run(time, item)
        else:
            outcome.candidates += 1
            counter.count(time, item)
    return outcome
