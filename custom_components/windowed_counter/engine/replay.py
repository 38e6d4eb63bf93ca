"""Runs past candidates through a fresh counter."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

from .counter import Counter
from .cycle import Cycle
from .model import Candidate, EventType, Settings

TIMES_KEPT: Final = 100


@dataclass(slots=True)
class Outcome:
    """What a rule would have done."""

    triggers: int = 0
    peak: int = 0
    times: deque[int] = field(default_factory=lambda: deque(maxlen=TIMES_KEPT))


def replay(settings: Settings, candidates: Iterable[tuple[int, Candidate]]) -> Outcome:
    """Count timed candidates, which come oldest first."""
    outcome = Outcome()

    def note(event: EventType, cycle: Cycle, _: Mapping[str, Any] | None) -> None:
        if (count := len(cycle.live)) > outcome.peak:
            outcome.peak = count
        if event == "triggered":
            outcome.triggers += 1
            outcome.times.append(counter.now)

    counter = Counter(replace(settings, heartbeat=0), note)
    count = counter.count
    for time, candidate in candidates:
        count(time, candidate)
    return outcome
