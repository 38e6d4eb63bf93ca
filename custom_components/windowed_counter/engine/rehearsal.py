"""Tries an edit on a copy of a counter, and leaves the live one alone."""

from copy import deepcopy
from dataclasses import replace

from .counter import Counter
from .editing import Before, resume
from .marks import new_marks
from .model import Settings


def rehearse(live: Counter, settings: Settings) -> Counter:
    """Return a silent copy, as it would be after an edit that keeps the counts."""
    twin = Counter(settings, lambda *_: None, live.now)
    twin.disabled, twin.active = live.disabled, dict(live.active)
    twin.follow_clock(live.now, live.wall_offset, live.zone)
    twin.seen = deepcopy(live.seen)
    twin.window.begin(live.now)
    for cycle in live.cycles.values():
        copy = replace(cycle, live=new_marks(live.is_distinct))
        copy.live.extend(cycle.live.marks())
        twin.cycles.plan(copy, cycle.due)
    resume(twin, Before.of(live), live.now, live.wall_offset, True)
    return twin
