"""What the entities show: the state, its attributes and the label."""

from typing import Any, Final

from homeassistant.util import dt as dt_util

from ..engine.counter import Counter
from ..engine.cycle import Cycle
from ..engine.model import DAY, MINUTE, NEVER, SECOND
from ..settings.options import Countdown
from .clock import Clock, as_datetime

type Status = tuple[str, dict[str, Any]]
"""The status sensor's state and attributes."""

# What ends, worded for a clock time and for a countdown.
_CAPTIONS: Final = {
    "fixed": ("Window ends at", "Window:"),
    "sliding": ("Oldest expires at", "Oldest expires:"),
    "cooldown": ("Cooldown ends at", "Cooldown:"),
}


def build_status(
    counter: Counter, cycle: Cycle, clock: Clock, countdown: Countdown
) -> Status:
    """Describe the cycle on show."""
    settings = counter.settings
    idle = cycle.phase == "idle"
    label = "Ready" if idle else _label(counter, cycle, clock, countdown)
    attributes = {
        "label": f"Disabled | {label}" if counter.disabled else label,
        "count": cycle.count,
        "count_limit": counter.count_limit,
        "window": counter.window / 1000,
        "window_mode": settings.window_mode,
        "cooldown": settings.cooldown / 1000,
        "ends_at": None if idle else clock.iso(cycle.ends),
        "ignored_count": cycle.ignored_count,
        "last_ignored": clock.iso(cycle.last_ignored),
        "last_triggered": clock.iso(counter.last_triggered),
    }
    if settings.grouping == "separate":
        attributes["key"] = None if idle else cycle.slot or None
    return "disabled" if counter.disabled else cycle.phase, attributes


def next_refresh(cycle: Cycle, now: int, countdown: Countdown) -> int:
    """Return when the label must next be looked at, if no input comes first."""
    if cycle.phase == "idle":
        return NEVER
    remaining = cycle.ends - now
    if countdown == "second" or (countdown == "minute" and remaining <= MINUTE):
        return now + (remaining % SECOND or SECOND)
    if countdown == "off" and DAY <= remaining < DAY + MINUTE:
        return cycle.ends - DAY + 1
    # With no countdown this writes nothing, unless the system clock has been set.
    return now + (remaining % MINUTE or MINUTE)


def _label(counter: Counter, cycle: Cycle, clock: Clock, countdown: Countdown) -> str:
    counting = cycle.phase == "counting"
    at, left = _CAPTIONS[counter.settings.window_mode if counting else "cooldown"]
    remaining = cycle.ends - counter.now
    if countdown == "off":
        local = dt_util.as_local(as_datetime(cycle.ends + clock.offset))
        date = f"{local.date()} " if remaining >= DAY else ""
        ending = f"{at} {date}{local.time().isoformat('seconds')}"
    else:
        seconds = -(-remaining // SECOND)
        ending = (
            f"{left} {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        )
    if counting:
        return f"Counting: {cycle.count}/{counter.count_limit} | {ending}"
    return ending
