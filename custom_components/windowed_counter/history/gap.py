"""Works out what a counter lacks: the counts in its gap, and its earlier silences."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from threading import Event

from homeassistant.core import HomeAssistant

from ..engine.counter import Counter
from ..engine.detectors.base import Finding
from ..engine.detectors.changes import StateFilter
from ..engine.detectors.follower import Filter, detector_for
from ..engine.habit import REMEMBERS
from ..engine.inputs import Joined, Skipped
from ..engine.model import DAY, HOUR, Candidate
from ..engine.watch import Watch
from ..engine.what_if.replay import Replay, study
from ..fleet.model import NO_VALUE, Changed, Wrote
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import EntitySource, Options
from ..sources.target import Target
from ..sources.units import convert
from .fetch import async_read_own_past
from .jobs import async_run_cancellable
from .outline import Outline, OutlineRequest, async_read_outline
from .past import Past, replayable_source


class Gap:
    """The part of a counter's window for which it has no counts.

    This copies what it needs from the counter, so that another thread may use it.
    """

    def __init__(self, counter: Counter) -> None:
        coverage, window, rule = counter.coverage, counter.window, counter.rule
        self._settings = replace(
            counter.settings, count_limit=rule.limit, window=window.length
        )
        if window.learns:
            # The longest window keeps every count that a learnt one can need.
            self._settings = replace(self._settings, window_mode="sliding")
        self._ends, self._since = coverage.gap_ends or 0, coverage.since or 0
        self._past_from = coverage.past_from
        self._pauses = [
            (began, ended) for began, ended in coverage.pauses if rule.watches
        ]
        # The past is read up to a moment whose wall time is known for certain. For a
        # new count that is its beginning, and for a longer window it is the present.
        if coverage.is_first_gap:
            self._moment, end, self._has_hole = self._ends, self._since, False
        else:
            self._moment, end = counter.now, counter.wall_time
            # Live counting may have begun only after the gap's end.
            self._has_hole = self._since > self._ends + counter.wall_offset + 1
        length = max(0, self._moment - window.start(self._moment))
        self._window_start = end - length
        # Hysteresis and a minimum gap depend on what came before the window. Whether an
        # episode is on now also depends on how it began.
        lead = HOUR if rule.all_clear is None else max(length, DAY)
        lead += sum(ended - began for began, ended in self._pauses)
        self.span = min(end, max(self._window_start - lead, coverage.past_from)), end

    def replay(self, past: Past, cancelled: Event) -> tuple[Replay, int]:
        """Return a replay of the gap, and since when the count will be complete."""
        start, end = self.span
        timeline = past.timeline(self._settings, end, self._moment, self._pauses)
        inputs = past.inputs.between(start, end, max(start, self._past_from + 1))
        inputs = timeline.convert(inputs.without_counts(self._pauses))
        inputs = inputs.between(min(inputs.start, self._ends), self._ends, inputs.start)
        known = max(start, *past.known_from.values())
        watched = min(timeline.from_wall(known), self._ends)
        replay = Replay(self._settings, inputs, cancelled, watched)
        since = min(self._since, max(known, self._window_start))
        return replay, self._since if self._has_hole else since


async def async_read_lessons(
    runtime: Runtime, until: Sequence[int]
) -> dict[str, Watch]:
    """Return what an automatic window can learn from the recorder, for each key.

    `until` is where learning ends, as the counter's time and as the wall time.
    """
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
    """Return what an automatic window learns from a past that has been read."""
    if past.may_hold_reloads:
        # Live counting ignores reloads, so it would see longer silences than this past.
        return {}

    def job(cancelled: Event) -> dict[str, Watch]:
        (moment, wall), start = until, past.covered_from
        inputs = past.inputs.between(start, wall, start)
        inputs = past.timeline(options.settings, wall, moment).convert(inputs)
        return study(options.settings, inputs, options.has_past, cancelled)

    lessons = await async_run_cancellable(hass, job) if past.known() else {}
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
    outline = await async_read_outline(
        hass, OutlineRequest(span, keys, keys, compares=True)
    )
    past = Past.outlined(span, members, outline)
    await async_run_cancellable(hass, partial(_add_changes, past, outline))
    return past


def _add_changes(past: Past, outline: Outline, cancelled: Event) -> None:
    """Make a candidate of each change from one real value to another."""
    # These are made once, as the garbage collector would have to visit each of them.
    candidate, skipped = cache(Candidate), cache(Skipped)
    for time, item in outline.until(cancelled):
        if isinstance(item, Changed):
            if item.silence:
                past.inputs.add(time, skipped(item.entity_id))
            past.inputs.add(time, candidate(item.entity_id))
        elif isinstance(item, Wrote) and len({item.before, item.state} - NO_VALUE) == 2:
            past.inputs.add(time, candidate(item.entity_id))
    past.weave([(since, Joined(key)) for key, since in past.known()])


def _add_last_reports(hass: HomeAssistant, past: Past, wanted: Filter) -> None:
    """Add each source's latest repeat, which shows that it was alive until then."""
    for entity_id, since in past.known():
        state = hass.states.get(entity_id)
        if state and state.last_reported_timestamp > state.last_changed_timestamp:
            # A repeat after the past's end also shows that it was alive at that end.
            at = min(round(state.last_reported_timestamp * 1000), past.end)
            detector = detector_for(wanted, entity_id, past.start, convert, None)
            for is_repeat in (False, True):
                finding = detector.observe(state.state, state.attributes, at, is_repeat)
            if finding is Finding.CANDIDATE and at >= since:
                past.inputs.insert(at, Candidate(entity_id))


async def _async_read_newest(runtime: Runtime, options: Options, end: int) -> Past:
    """Read every row of the newest past. Halve its length while it has too many."""
    length = REMEMBERS
    while True:
        try:
            return await async_read_own_past(runtime, options, (end - length, end))
        except CounterError as err:
            if err.reason != "too_many_rows" or (length := length // 2) < HOUR:
                raise
