"""Finds and runs the event loop's timers while the clock is frozen."""

import math
from functools import partial

from homeassistant.core import HassJob
from homeassistant.util.async_ import get_scheduled_timer_handles

from custom_components import windowed_counter

# The loop keeps seconds since 1970 in floats, which are off by up to a microsecond.
ROUNDING = 1e-5


def pending(loop):
    return [each for each in get_scheduled_timer_handles(loop) if not each.cancelled()]


def calls(timer, package):
    """Return whether a timer calls code in a package, itself or through a helper."""
    called = (timer._callback, *timer._args)  # noqa: SLF001
    prefix = f"{package.__name__}."
    return any(f"{_module_of(each)}.".startswith(prefix) for each in called)


def _module_of(called):
    if isinstance(called, HassJob):
        return _module_of(called.target)
    if isinstance(called, partial):
        return _module_of(called.func)
    # Home Assistant's trackers of time keep what they will call in an attribute.
    tracker = getattr(called, "__self__", called)
    if type(tracker).__module__ == "homeassistant.helpers.event":
        return _module_of(getattr(tracker, "action", None) or tracker.job)
    return getattr(called, "__module__", None)


def _is_housekeeping(timer):
    """Return whether Home Assistant sets this timer again and again for itself."""
    called = timer._callback  # noqa: SLF001
    if isinstance(job := getattr(called, "job", None), HassJob):
        called = job.target
    tracker = getattr(called, "__self__", None)
    repeats = type(tracker).__module__ == "homeassistant.helpers.event"
    return repeats and not calls(timer, windowed_counter)


def milliseconds_to_next(loop):
    """Return how long it is until the next timer, or infinity if there is none.

    Housekeeping, such as the recorder's commits, does not count, or a wait of a year
    would take millions of steps. It runs whenever the clock stops for something else.
    """
    timers = [each for each in pending(loop) if not _is_housekeeping(each)]
    if not timers:
        return math.inf
    wait = min(timers).when() - loop.time()
    return max(1, math.ceil((wait - ROUNDING) * 1000)) if wait > 0 else 0


def run_due(loop):
    """Run the timers whose time has come, the earliest first."""
    now = loop.time() + ROUNDING
    for timer in sorted(each for each in pending(loop) if each.when() <= now):
        if not timer.cancelled():
            timer._run()  # noqa: SLF001
            timer.cancel()
