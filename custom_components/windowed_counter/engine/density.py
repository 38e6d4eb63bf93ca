"""How crowded and how quiet the past was, had nothing been reset or ignored.

It does not depend on the limit, so it tells a user which limit to choose.
"""

from collections import defaultdict
from collections.abc import Sequence
from threading import Event

from .inputs import Joined, Unbroken
from .marks import Marks, new_marks
from .model import NEVER, Candidate, Settings
from .replay import Inputs
from .windows import window_of


class Density:
    """The counts that one window held, overall and between each two of some moments."""

    def __init__(
        self, settings: Settings, inputs: Inputs, edges: Sequence[int], cancelled: Event
    ) -> None:
        # The highest and lowest count of any key, in the stretch before each edge.
        self.highs: list[int] = []
        self.lows: list[int] = []
        # The longest silence of each key, or of all keys where they count as one.
        silences = self.silences = defaultdict[str, int](int)
        self._window = window_of(settings)
        self._window.follow_clock(inputs.start, inputs.wall_offset, inputs.zone)
        self._live: defaultdict[str, Marks] = defaultdict(
            lambda: new_marks(settings.grouping == "distinct")
        )
        separate = settings.grouping == "separate"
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
                elif isinstance(item, Unbroken):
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
