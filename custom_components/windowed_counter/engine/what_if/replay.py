"""Works out what a counter would have made of past inputs.

`TimedInputs` holds those inputs, and three things can be asked of them. A `Replay` says
what the counter would have done, a `Density` how many counts its window would have
held, and `study` what an automatic window would have learnt.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from itertools import chain, islice
from operator import itemgetter
from threading import Event
from typing import Final

from ..counter import Counter
from ..cycles import Cycle
from ..inputs import ClockSet, Filled, Input, Joined, Skipped
from ..marks import Marks, new_marks
from ..model import NEVER, USUAL_LIMITS, Candidate, EventType, Fields, Limits, Settings
from ..watch import Watch
from ..windows import AutomaticWindow, window_of

_BATCH: Final = 2000


@dataclass(slots=True)
class TimedInputs:
    """What a counter would have been given between two moments, oldest first."""

    start: int
    end: int
    # The calendar needs these, to turn a moment into a date.
    wall_offset: int = 0
    zone: tzinfo = UTC
    times: array[int] = field(default_factory=lambda: array("q"))
    items: list[Input] = field(default_factory=list)

    def add(self, time: int, item: Input) -> None:
        """Add the newest input."""
        self.times.append(time)
        self.items.append(item)

    def insert(self, time: int, item: Input) -> None:
        """Put one input in its place, after the inputs of the same moment."""
        place = bisect_right(self.times, time)
        self.times.insert(place, time)
        self.items.insert(place, item)

    def weave(self, signals: Iterable[tuple[int, Input]]) -> None:
        """Put each signal in its place, before the inputs of the same moment."""
        times, items, done = self.times, self.items, 0
        self.times, self.items = array("q"), []
        for time, signal in sorted(signals, key=itemgetter(0)):
            place = bisect_left(times, time)
            self.times += times[done:place]
            self.items += items[done:place]
            self.add(time, signal)
            done = place
        self.times += times[done:]
        self.items += items[done:]

    def between(self, start: int, end: int, counts_from: int) -> TimedInputs:
        """Return the inputs up to `end`, with no candidate from before `counts_from`.

        A signal from before then is still in force, so it is moved to `start`.
        """
        first, last = (
            bisect_left(self.times, counts_from),
            bisect_right(self.times, end),
        )
        earlier = islice(self.items, min(first, last))
        items: list[Input] = [
            item for item in earlier if not isinstance(item, Candidate)
        ]
        times = array("q", [start]) * len(items) + self.times[first:last]
        items += self.items[first:last]
        return replace(self, start=start, end=end, times=times, items=items)

    def without_counts(self, spans: Iterable[tuple[int, int]]) -> TimedInputs:
        """Return the inputs without the candidates that lie within some spans."""
        times, items = self.times[:], self.items[:]
        for began, ended in spans:
            part = slice(bisect_right(times, began), bisect_left(times, ended))
            pairs = zip(times[part], items[part], strict=True)
            kept = [pair for pair in pairs if not isinstance(pair[1], Candidate)]
            times[part] = array("q", (time for time, _ in kept))
            items[part] = [item for _, item in kept]
        return replace(self, times=times, items=items)

    def until(self, cancelled: Event) -> Iterator[tuple[int, Input]]:
        """Return the inputs with their times, but stop early once nobody waits."""
        # A batch is not gathered into a list. Holding thousands of pairs would wake the
        # garbage collector, which stops every thread.
        pairs = zip(self.times, self.items, strict=True)
        starts = range(0, len(self.times), _BATCH)
        return chain.from_iterable(
            islice(pairs, _BATCH) for _ in starts if not cancelled.is_set()
        )


class Replay:
    """A counter that is fed from the past, and what it did."""

    def __init__(
        self,
        settings: Settings,
        inputs: TimedInputs,
        cancelled: Event,
        known: int = -NEVER,
        limits: Limits = USUAL_LIMITS,
    ) -> None:
        """Give the inputs to a new counter.

        `known` is the moment from which every source's past is known. A count that the
        sources share is not watched for silence before it.
        """
        self.trigger_times = array("q")
        self.held_back = self.peak = self.longest_episode = 0
        # How many candidates came from each key, and how often each cycle triggered.
        self.candidates: defaultdict[str | None, int] = defaultdict(int)
        self.triggers: defaultdict[str, int] = defaultdict(int)
        settings = replace(settings, heartbeat=0)
        # A counter watches from the moment at which it is made.
        counter = self.counter = Counter(
            settings, self._heard, max(known, inputs.start), limits=limits
        )
        counter.take(inputs.start, ClockSet(inputs.wall_offset, inputs.zone))
        # Episodes begin and end between inputs, so the counter must wake on time.
        wakes = counter.rule.all_clear is not None
        for time, item in inputs.until(cancelled):
            while wakes and counter.due < time:
                counter.advance(counter.due)
            if isinstance(item, Candidate):
                self.candidates[item.key] += 1
            if counter.take(time, item) == "limit":
                self.held_back += 1
        while counter.due <= inputs.end:
            counter.advance(counter.due)
        for cycle in counter.cycles.values():
            if cycle.episode:
                self._note_episode(inputs.end - cycle.episode.began)

    def as_fill(self, now: int, since: int) -> Filled:
        """Return the counts that are still live, as an input for the real counter."""
        counter = self.counter
        counter.advance(now)
        return Filled(counter.cycles.values(), since, counter.coverage.short_until)

    def _heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        if fields is None:
            if (count := cycle.count) > self.peak:
                self.peak = count
        elif event == "triggered":
            self.peak = max(self.peak, fields["live_count"])
            self.trigger_times.append(self.counter.now)
            self.triggers[cycle.key] += 1
        elif event == "cleared":
            self._note_episode(round(fields["duration"] * 1000))

    def _note_episode(self, duration: int) -> None:
        self.longest_episode = max(self.longest_episode, duration)


class Density:
    """How many counts a window would have held, whatever the limit.

    `edges` cut the time into the stretches of a chart.
    """

    def __init__(
        self,
        settings: Settings,
        inputs: TimedInputs,
        edges: Sequence[int],
        cancelled: Event,
    ) -> None:
        # The highest and lowest count of any key, in the stretch before each edge.
        self.highs: list[int] = []
        self.lows: list[int] = []
        # The longest silence of each key, or of all keys where they count as one.
        silences = self.silences = defaultdict[str, int](int)
        self._window = window_of(settings)
        self._window.follow_clock(inputs.start, inputs.wall_offset, inputs.zone)
        self._live: defaultdict[str, Marks] = defaultdict(
            lambda: new_marks(settings.is_distinct)
        )
        separate = settings.is_separate
        last_heard = {} if separate else {"": inputs.start}
        upcoming = iter(edges)
        edge, high, low = next(upcoming, NEVER), 0, NEVER

        for time, item in inputs.until(cancelled):
            while time > edge:
                high, low = self._close_stretch(edge, high, low)
                edge = next(upcoming, NEVER)
            if not isinstance(item, Candidate):
                if separate and isinstance(item, Joined):
                    self._live[item.key].clear()
                    last_heard[item.key] = time
                elif isinstance(item, Skipped):
                    last_heard[item.key if separate else ""] = time
                continue
            key = item.key or ""
            group = key if separate else ""
            if (silence := time - last_heard.get(group, time)) > silences[group]:
                silences[group] = silence
            last_heard[group] = time
            live = self._live[group]
            live.drop_until(self._expired_until(time))
            if len(live) < low:
                low = len(live)
            live.append((key, time))
            if len(live) > high:
                high = len(live)

        while edge != NEVER:
            high, low = self._close_stretch(edge, high, low)
            edge = next(upcoming, NEVER)
        self.busiest = max([high, *self.highs])
        for group, time in last_heard.items():
            silences[group] = max(silences[group], inputs.end - time)
        self.longest_silence = max(silences.values(), default=0)

    def _expired_until(self, now: int) -> int:
        self._window.begin(now)
        return self._window.expired_until(now)

    def _close_stretch(self, edge: int, high: int, low: int) -> tuple[int, int]:
        """Note a stretch's extremes, and return those that the next begins with."""
        expired = self._expired_until(edge)
        for live in self._live.values():
            live.drop_until(expired)
        counts = [len(live) for live in self._live.values()] or [0]
        self.highs.append(high)
        self.lows.append(min(low, *counts))
        return max(counts), min(counts)


def study(
    settings: Settings, inputs: TimedInputs, is_whole: bool, cancelled: Event
) -> dict[str, Watch]:
    """Return the watch that each cycle would have had after some inputs.

    `is_whole` says that the recorder keeps every candidate. If it does not, no silence
    is taken for a fault, because it may have been full of candidates.
    """
    window = AutomaticWindow("automatic", settings.window)
    watches: dict[str, Watch] = {}
    counted: dict[str, int] = {}
    for time, item in inputs.until(cancelled):
        if isinstance(item, Candidate):
            source = item.key or ""
        elif isinstance(item, Joined | Skipped):
            source = item.key
        else:
            continue
        key = source if settings.is_separate else ""
        if (watch := watches.get(key)) is None:
            watch = watches[key] = Watch(time, time)
        if isinstance(item, Skipped):
            watch.skip_to(time)
        elif (
            isinstance(item, Candidate)
            and time - counted.get(source, -NEVER) >= settings.min_gap
        ):
            counted[source] = time
            watch.learn(time, window.length_of(watch) if is_whole else NEVER)
    return watches
