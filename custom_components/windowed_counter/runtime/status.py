"""What the entities show: the state, its attributes and the label."""

from itertools import islice
from typing import Any, Final, NamedTuple

from homeassistant.util import dt as dt_util

from ..engine.counter import Counter
from ..engine.cycles import Cycle
from ..engine.model import DAY, MINUTE, NEVER, SECOND
from ..runner.clock import as_datetime, as_iso
from ..runner.envelope import KEYS_LISTED
from ..settings.options import Countdown
from .total import Reading

# What ends, worded for a clock time and for a countdown.
_COOLDOWN: Final = ("Cooldown ends at", "Cooldown:")
_OLDEST: Final = ("Oldest expires at", "Oldest expires:")
_WINDOW: Final = ("Window ends at", "Window:")


class Status(NamedTuple):
    """All that a counter's entities show."""

    # The status sensor's state and attributes.
    state: str
    attributes: dict[str, Any]
    # The keys that are in an episode, or None if there is no episode.
    active_keys: list[str] | None
    # What the count sensor shows.
    reading: Reading


def shown_state(counter: Counter) -> str:
    """Return the status sensor's state."""
    return "disabled" if counter.disabled else counter.state()


def build_status(
    counter: Counter, countdown: Countdown, problem: str | None, reading: Reading
) -> Status:
    """Describe a counter by the cycle that most deserves attention."""
    settings, window, cycle = counter.settings, counter.window, counter.cycle()
    label = _label(counter, cycle, countdown)
    attributes = {
        "label": f"Disabled | {label}" if counter.disabled else label,
        "rule": settings.rule,
        "count": counter.shown_count(),
        "count_limit": counter.count_limit,
        "window": window.seconds,
        "window_mode": settings.window_mode,
        "cooldown": settings.cooldown / 1000,
        "ends_at": as_iso(
            cycle.counts.ends + counter.wall_offset
            if cycle.counts.ends < NEVER
            else None
        ),
        "ignored_count": cycle.counts.ignored_count,
        "last_ignored": as_iso(cycle.counts.last_ignored),
        "last_triggered": as_iso(counter.last_triggered),
        "last_counted": as_iso(counter.last_count[1] if counter.last_count else None),
        "previous_count": counter.previous_count,
        "problem": problem,
    }
    if settings.grouping == "separate":
        is_of_one_key = counter.cycles and cycle.count == attributes["count"]
        attributes["key"] = (cycle.key or None) if is_of_one_key else None
    if counter.rule.starts_full:
        attributes["counting_since"] = as_iso(counter.coverage.since)
    active = counter.active
    return Status(
        shown_state(counter),
        attributes,
        list(islice(filter(None, active), KEYS_LISTED)) if active else None,
        reading,
    )


def next_refresh(counter: Counter, countdown: Countdown) -> int:
    """Return when the label must next be looked at, if no input comes first."""
    now, ends = counter.now, counter.cycle().counts.ends
    if ends == NEVER:
        return now + MINUTE if counter.cycles and counter.due < NEVER else NEVER
    remaining = ends - now
    if countdown == "second" or (countdown == "minute" and remaining <= MINUTE):
        return now + (remaining % SECOND or SECOND)
    if countdown == "off" and DAY <= remaining < DAY + MINUTE:
        # The label is about to lose its date.
        return ends - DAY + 1
    # With no countdown this writes nothing, but it notices a step of the system clock.
    return now + (remaining % MINUTE or MINUTE)


def _label(counter: Counter, cycle: Cycle, countdown: Countdown) -> str:
    state = counter.state()
    if state == "idle":
        return "Ready"
    count = counter.shown_count()
    limit = f"/{counter.count_limit}" if counter.count_limit else ""
    parts = [] if state == "cooldown" else [f"{state.title()}: {count}{limit}"]
    if cycle.counts.ends < NEVER:
        parts.append(_ending(counter, cycle, countdown))
    return " | ".join(parts)


def _ending(counter: Counter, cycle: Cycle, countdown: Countdown) -> str:
    captions = _OLDEST if counter.window.slides else _WINDOW
    at, left = _COOLDOWN if cycle.counts.phase == "cooldown" else captions
    remaining = cycle.counts.ends - counter.now
    if countdown == "off":
        local = dt_util.as_local(as_datetime(cycle.counts.ends + counter.wall_offset))
        date = f"{local.date()} " if remaining >= DAY else ""
        return f"{at} {date}{local.time().isoformat('seconds')}"
    seconds = -(-remaining // SECOND)
    return f"{left} {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
