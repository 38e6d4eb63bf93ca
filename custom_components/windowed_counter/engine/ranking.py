"""Finds the first of many cycles without looking at all of them."""

from collections.abc import Callable, Mapping
from heapq import heapify, heappop, heappush

from .cycle import Cycle


class Ranking[ScoreT]:
    """The cycles of a live mapping, lowest score first.

    A heap that is brought up to date only when it is read. Whoever changes a
    cycle's score adds its slot to `changed`; outdated heap entries are skipped.
    """

    def __init__(
        self, cycles: Mapping[str, Cycle], score: Callable[[Cycle], ScoreT]
    ) -> None:
        self.changed: set[str] = set()
        self._cycles = cycles
        self._score = score
        self._heap: list[tuple[ScoreT, str]] = []

    def first(self) -> Cycle | None:
        """Return the cycle with the lowest score."""
        cycles, heap, score = self._cycles, self._heap, self._score
        if len(cycles) <= 1:
            for cycle in cycles.values():
                return cycle
            heap.clear()
            return None
        if len(heap) > 3 * len(cycles):
            heap[:] = [(score(cycle), slot) for slot, cycle in cycles.items()]
            heapify(heap)
        else:
            for slot in self.changed:
                heappush(heap, (score(cycles[slot]), slot))
        self.changed.clear()
        while True:
            ranked, slot = heap[0]
            if slot in cycles and score(cycles[slot]) == ranked:
                return cycles[slot]
            heappop(heap)
