"""Replays the stretch that a counter lacks, for a real fill and for a rehearsed one."""

from dataclasses import replace
from threading import Event

from ..engine.counter import Counter
from ..engine.model import DAY, HOUR
from ..engine.replay import Replay
from .past import Past


class Gap:
    """What a counter lacks at one moment. Another thread may use it."""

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
        if coverage.gap_cause == "count":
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
        """Return a replay of the gap, and from when it knows all."""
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
