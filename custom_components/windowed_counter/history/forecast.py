"""Tells whether a counter will be on as soon as it is saved, by rehearsing the save."""

from contextlib import suppress
from functools import partial

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..engine.inputs import Filled, Learnt, Listening, Members
from ..engine.what_if import rehearsal
from ..runner.clock import wall_time
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import Options
from .fetch import PastCache
from .gap import Gap, async_draw_lessons
from .jobs import async_run_cancellable


async def async_starts_on(
    hass: HomeAssistant, options: Options, runtime: Runtime | None, cache: PastCache
) -> bool:
    """Return whether the counter would be on at once. A new one has no runtime.

    A twin of the counter is given the inputs that the real one would get at its start.
    """
    past = None
    with suppress(CounterError):
        past = await cache.async_past(options, runtime)
    if runtime and _may_keep_counts(runtime, options):
        runtime.refresh()
        twin = rehearsal.after_edit(runtime.counter, options.settings, options.has_past)
    else:
        # Nothing is known since the past was read, so that must not pass for silence.
        now = past.end if past else wall_time()
        live = runtime.counter if runtime else None
        zone = dt_util.get_default_time_zone()
        twin = rehearsal.from_nothing(
            live, options.settings, options.has_past, now, zone
        )
    twin.take(twin.now, Listening())
    ends = twin.coverage.gap_ends
    if past and ends is not None and past.end < ends + twin.wall_offset:
        # The form has been open for so long that the gap ends after the cached past.
        cache.close()
        past = None
        with suppress(CounterError):
            past = await cache.async_past(options, runtime)
    if past and ends is not None:
        twin.take(twin.now, Members(past.known_from))
        job = partial(Gap(twin).replay, past)
        replay, since = await async_run_cancellable(hass, job)
        twin.take(twin.now, replay.as_fill(twin.now, since))
    twin.take(twin.now, Filled())
    # A learnt window can have run out already only if the counter's watch began in the
    # past: because it is being edited, or because it was filled.
    if past and (until := twin.coverage.learns_until) and (runtime or ends is not None):
        lessons = await async_draw_lessons(hass, options, past, until)
        twin.take(twin.now, Learnt(lessons))
    return bool(twin.active)


def _may_keep_counts(runtime: Runtime, options: Options) -> bool:
    """Return whether the live counts can outlast an edit to these options."""
    if runtime.counter.window.expires:
        return options.fingerprint == runtime.options.fingerprint
    return options.settings.grouping == runtime.counter.settings.grouping
