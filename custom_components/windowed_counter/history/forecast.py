"""Tells whether a counter will be on as soon as it is saved, by rehearsing the save."""

from contextlib import suppress
from functools import partial

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..engine.counter import Counter
from ..engine.filling import begin_counting, take_past
from ..engine.learning import take_lessons
from ..engine.rehearsal import rehearse
from ..runtime.clock import wall_time
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import Options
from .gap import Gap
from .jobs import async_run_cancellable
from .lessons import async_draw_lessons
from .reading import Reading


async def async_starts_on(
    hass: HomeAssistant, options: Options, runtime: Runtime | None, reading: Reading
) -> bool:
    """Return the first verdict under these options. A new counter has no runtime."""
    past = None
    with suppress(CounterError):
        past = await reading.async_past(options, runtime)
    if runtime and _may_keep_counts(runtime, options):
        runtime.refresh()
        twin = rehearse(runtime.counter, options.settings)
    else:
        # The time since the reading is unknown, so it must not pass for silence.
        now = past.end if past else wall_time()
        twin = Counter(options.settings, lambda *_: None, now)
        twin.follow_clock(now, 0, dt_util.get_default_time_zone())
        if runtime:
            live = runtime.counter
            twin.disabled, twin.seen.past_from = live.disabled, live.seen.past_from
    twin.seen.has_past = options.has_past
    begin_counting(twin, twin.now)
    ends = twin.seen.gap_ends
    if past and ends is not None and past.end < ends + twin.wall_offset:
        # The form has been open for so long that the gap ends after the reading.
        reading.close()
        past = None
        with suppress(CounterError):
            past = await reading.async_past(options, runtime)
    if past and ends is not None:
        twin.set_members(twin.now, past.known_from)
        job = partial(Gap(twin).replay, past)
        take_past(twin, twin.now, *await async_run_cancellable(hass, job))
    twin.close_gap()
    # Only a watch that reaches into the past can find a learnt window already run out.
    if past and (until := twin.seen.learns_until) and (runtime or ends is not None):
        take_lessons(
            twin, twin.now, await async_draw_lessons(hass, options, past, until)
        )
    return bool(twin.active)


def _may_keep_counts(runtime: Runtime, options: Options) -> bool:
    """Return whether the live counts can outlast an edit to these options."""
    if runtime.counter.window.expires:
        return options.fingerprint == runtime.options.fingerprint
    return options.settings.grouping == runtime.counter.settings.grouping
