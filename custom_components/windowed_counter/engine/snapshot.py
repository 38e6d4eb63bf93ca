"""A counter's whole state as plain data, and back."""

from collections.abc import Callable, Mapping
from typing import Any

from .counter import Counter
from .cycle import Cycle
from .model import NEVER

_CYCLE_FIELDS = (
    "slot",
    "phase",
    "ends",
    "total",
    "last_counted",
    "ignored_count",
    "last_ignored",
)


def dump(
    counter: Counter, encode: Callable[[dict[str, Any]], object]
) -> dict[str, Any]:
    """Return a copy of the counter's state that later inputs leave alone.

    Live cycles are passed through `encode`, but only those that have changed.
    """
    for cycle in counter.cycles.values():
        if cycle.saved is None:
            cycle.saved = encode(_dump_cycle(cycle))
    settings = counter.settings
    counter.recent.drop_until(counter.now - settings.min_gap)
    beat = counter.next_heartbeat
    return {
        "count_limit": {"option": settings.count_limit, "live": counter.count_limit},
        "window": {"option": settings.window, "live": counter.window},
        "disabled": counter.disabled,
        "last_triggered": counter.last_triggered,
        "next_heartbeat": None if beat == NEVER else beat,
        "recent": list(counter.recent.entries()),
        "resting": _dump_cycle(counter.resting),
        "cycles": [cycle.saved for cycle in counter.cycles.values()],
    }


def restore_controls(counter: Counter, saved: Mapping[str, Any]) -> None:
    """Restore what holds whatever is counted: the gate and the `set…` values."""
    counter.disabled = saved["disabled"]
    counter.last_triggered = saved["last_triggered"]
    for name in ("count_limit", "window"):
        # Editing an option drops the value that an action had set over it.
        if saved[name]["option"] == getattr(counter.settings, name):
            setattr(counter, name, saved[name]["live"])


def restore_counts(counter: Counter, saved: Mapping[str, Any], now: int) -> None:
    """Restore the cycles in silence; the next `advance` reports any that ran out."""
    counter.now = now
    counter.recent.extend(map(tuple, saved["recent"]))
    counter.resting = _load_cycle(counter, saved["resting"])
    for cycle in saved["cycles"]:
        counter.resume(_load_cycle(counter, cycle), saved["window"]["live"])
    if counter.cycles and (period := counter.settings.heartbeat):
        # Beats keep their rhythm, and those that fell in the downtime are skipped.
        wait = ((saved["next_heartbeat"] or now) - now) % period or period
        counter.next_heartbeat = now + wait
        counter.due = min(counter.due, counter.next_heartbeat)


def _dump_cycle(cycle: Cycle) -> dict[str, Any]:
    saved = {name: getattr(cycle, name) for name in _CYCLE_FIELDS}
    saved["live"] = list(cycle.live.entries())
    return saved


def _load_cycle(counter: Counter, saved: Mapping[str, Any]) -> Cycle:
    cycle = counter.new_cycle(saved["slot"])
    for name in _CYCLE_FIELDS:
        setattr(cycle, name, saved[name])
    cycle.live.extend(map(tuple, saved["live"]))
    return cycle
