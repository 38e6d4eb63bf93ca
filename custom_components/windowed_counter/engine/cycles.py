"""A counter's live cycles, and the indexes that keep 10,000 of them as quick as one."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from operator import attrgetter
from typing import Any

from .cycle import Cycle
from .model import NEVER


class _Ranking:
    """The keys of the cycles in a heap, lowest score first.

    The heap is brought up to date only when it is read. A cycle that has changed is
    pushed again, and its outdated places in the heap are skipped.
    """

    def __init__(self, score: Callable[[Cycle], Any]) -> None:
        self.changed: set[str] = set()
        self._score = score
        self._heap: list[tuple[Any, str]] = []

    def first(self, cycles: dict[str, Cycle]) -> Cycle:
        heap, score = self._heap, self._score
        if len(heap) > 3 * len(cycles):
            heap[:] = [(score(cycle), key) for key, cycle in cycles.items()]
            heapify(heap)
        else:
            for key in self.changed:
                heappush(heap, (score(cycles[key]), key))
        self.changed.clear()
        while True:
            ranked, key = heap[0]
            if key in cycles and score(cycles[key]) == ranked:
                return cycles[key]
            heappop(heap)


class Cycles(dict[str, Cycle]):
    """The live cycles by key. Whoever changes one must pass it to `note`."""

    def __init__(self, rank: Callable[[Cycle], Any]) -> None:
        # How many marks all the cycles hold.
        self.marks_held = 0
        # For each cycle that has changed since the last save, how many marks it gained.
        self.unsaved: dict[str, int] = {}
        self._sizes: dict[str, int] = {}
        self._unranked: set[str] = set()
        self._by_due = _Ranking(attrgetter("due"))
        self._by_rank = _Ranking(rank)
        self._by_age = _Ranking(lambda cycle: cycle.started if cycle.live else NEVER)
        self._rankings = (self._by_due, self._by_rank, self._by_age)

    def note(self, cycle: Cycle, new_marks: int = 0) -> None:
        """Add a cycle, or take note that it has changed."""
        key, size = cycle.key, len(cycle.live)
        self[key] = cycle
        self.marks_held += size - self._sizes.get(key, 0)
        self._sizes[key] = size
        self.unsaved[key] = self.unsaved.get(key, 0) + new_marks
        self._unranked.add(key)

    def remove(self, key: str) -> None:
        """Forget a cycle."""
        del self[key]
        self.marks_held -= self._sizes.pop(key)
        self.unsaved[key] = 0
        self._unranked.discard(key)
        for ranking in self._rankings:
            ranking.changed.discard(key)

    def soonest(self) -> Cycle | None:
        """Return the cycle that is due first."""
        return self._first(self._by_due)

    def foremost(self) -> Cycle | None:
        """Return the cycle that the rule ranks first."""
        return self._first(self._by_rank)

    def oldest(self) -> Cycle | None:
        """Return the cycle that holds the oldest mark."""
        return self._first(self._by_age)

    def _first(self, ranking: _Ranking) -> Cycle | None:
        if len(self) <= 1:
            for cycle in self.values():
                return cycle
            return None
        if self._unranked:
            for each in self._rankings:
                each.changed |= self._unranked
            self._unranked.clear()
        return ranking.first(self)
