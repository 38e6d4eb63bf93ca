"""Asks the recorder for the silences that came before an automatic window began."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from threading import Event

from homeassistant.core import HomeAssistant

from ..engine.detectors.base import Finding
from ..engine.detectors.changes import StateFilter
from ..engine.detectors.follower import Filter, detector_for
from ..engine.habit import REMEMBERS
from ..engine.inputs import Joined, Unbroken
from ..engine.model import HOUR, Candidate
from ..engine.replay import study
from ..engine.watch import Watch
from ..fleet.model import NO_VALUE, Changed, Wrote
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import EntitySource, Options
from ..sources.target import Target
from ..sources.units import convert
from .jobs import async_run_cancellable
from .outline import Outline, Question, async_read_outline
from .past import Past, replayable_source
from .reading import async_read_own_past


async def async_read_lessons(
    runtime: Runtime, until: Sequence[int]
) -> dict[str, Watch]:
    """Return what a counter can learn up to a moment, given in both of its times."""
    settings = replace(runtime.options.settings, window=runtime.counter.window.length)
    options, end = replace(runtime.options, settings=settings), until[1]
    source = replayable_source(options)
    if not isinstance(source, EntitySource):
        past = await async_read_own_past(runtime, options, (end - REMEMBERS, end))
    elif _wants_any_change(source) and not settings.min_gap:
        past = await _async_read_outline(runtime, source, (end - REMEMBERS, end))
    else:
        wanted = source.wanted
        if isinstance(wanted, StateFilter):
            # A recorded repeat may have come from a reload, so only changes are taken.
            wanted = replace(wanted, count_when="change")
        changes = replace(options, source=replace(source, wanted=wanted))
        past = await _async_read_newest(runtime, changes, end)
    if isinstance(source, EntitySource) and source.wanted.counts_repeats:
        _add_last_reports(runtime.hass, past, source.wanted)
    return await async_draw_lessons(runtime.hass, options, past, until)


async def async_draw_lessons(
    hass: HomeAssistant, options: Options, past: Past, until: Sequence[int]
) -> dict[str, Watch]:
    """Return what a past teaches, in the time of the counter that `until` is from."""
    if past.may_hold_reloads:
        # Live counting leaves those out, so its silences are longer than these.
        return {}

    def run(cancelled: Event) -> dict[str, Watch]:
        (moment, wall), start = until, past.covered_from
        inputs = past.inputs.between(start, wall, start)
        inputs = past.timeline(options.settings, wall, moment).convert(inputs)
        return study(options.settings, inputs, options.has_past, cancelled)

    lessons = await async_run_cancellable(hass, run) if past.known() else {}
    return {key: lessons[key] for key in lessons.keys() - past.left_out}


def _wants_any_change(source: EntitySource) -> bool:
    return source.wanted in (StateFilter(), StateFilter(count_when="report"))


async def _async_read_outline(
    runtime: Runtime, source: EntitySource, span: tuple[int, int]
) -> Past:
    hass, target = runtime.hass, Target(runtime.hass, source.target)
    members = target.sources(runtime.entry.entry_id)
    keys = {
        each: each
        for each in members
        if not target.counts_launches(each, source.wanted)
    }
    outline = await async_read_outline(hass, Question(span, keys, keys, compares=True))
    past = Past.outlined(span, members, outline)
    await async_run_cancellable(hass, partial(_add_changes, past, outline))
    return past


def _add_changes(past: Past, outline: Outline, cancelled: Event) -> None:
    """Make a candidate of each change from one real value to another."""
    # These are made once, as the garbage collector would have to visit each of them.
    candidate, unbroken = cache(Candidate), cache(Unbroken)
    for time, item in outline.until(cancelled):
        if isinstance(item, Changed):
            if item.silence:
                past.inputs.add(time, unbroken(item.entity_id))
            past.inputs.add(time, candidate(item.entity_id))
        elif isinstance(item, Wrote) and len({item.before, item.state} - NO_VALUE) == 2:
            past.inputs.add(time, candidate(item.entity_id))
    past.weave([(since, Joined(key)) for key, since in past.known()])


def _add_last_reports(hass: HomeAssistant, past: Past, wanted: Filter) -> None:
    """Add each source's latest repeat, which shows that it was alive until then."""
    for entity_id, since in past.known():
        state = hass.states.get(entity_id)
        if state and state.last_reported_timestamp > state.last_changed_timestamp:
            # One that came after the end shows as much of the time up to the end.
            at = min(round(state.last_reported_timestamp * 1000), past.end)
            detector = detector_for(wanted, entity_id, past.start, convert, None)
            for is_repeat in (False, True):
                finding = detector.observe(state.state, state.attributes, at, is_repeat)
            if finding is Finding.CANDIDATE and at >= since:
                place = bisect_right(past.inputs.times, at)
                past.inputs.times.insert(place, at)
                past.inputs.items.insert(place, Candidate(entity_id))


async def _async_read_newest(runtime: Runtime, options: Options, end: int) -> Past:
    """Read every row, as a filter needs, for as far back as there are not too many."""
    length = REMEMBERS
    while True:
        try:
            return await async_read_own_past(runtime, options, (end - length, end))
        except CounterError as err:
            if err.reason != "too_many_rows" or (length := length // 2) < HOUR:
                raise
