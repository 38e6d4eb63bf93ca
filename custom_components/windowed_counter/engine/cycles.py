"""A counter's cycles, and the indexes that keep 10,000 of them as quick as one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from heapq import heapify, heappop, heappush
from itertools import islice
from operator import attrgetter
from typing import Any

from .counts import Counts
from .episode import Episode
from .habit import Habit
from .marks import new_marks
from .model import NEVER, Limits
from .watch import Watch


@dataclass(slots=True)
class Cycle:
    """What a counter knows of one key, or of all keys where they count as one."""

    # It is empty where all keys share one cycle.
    key: str
    counts: Counts
    watch: Watch = field(default_factory=Watch)
    episode: Episode | None = None
    # Whether the cycle must end when its key leaves the target.
    is_member: bool = False
    # When the counter must next look at this cycle.
    due: int = NEVER

    @property
    def count(self) -> int:
        """Return the live count."""
        return self.counts.size

    def copy(self) -> Cycle:
        """Return a cycle that can change without changing this one."""
        counts = replace(self.counts, marks=self.counts.marks.copy())
        episode = self.episode and replace(self.episode)
        return Cycle(self.key, counts, replace(self.watch), episode, self.is_member)


class _Ranking:
    """The keys of the cycles in a heap, lowest score first.

    The heap is brought up to date only when it is read. A cycle that has changed is
    pushed again, and its outdated places in the heap are skipped.
    """

    def __init__(self, score: Callable[[Cycle], Any]) -> None:
        self.changed: set[str] = set()
        self._score = score
        self._heap: list[tuple[Any, str]] = []

    def first(self, cycles: dict[str, Cycle]) -> Cycle | None:
        if len(cycles) <= 1:
            for cycle in cycles.values():
                return cycle
            return None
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
    """The live cycles by key. The counter passes each one that it changes to `note`.

    Noting is done for every count, so it only writes the key down. The indexes catch up
    with the notes when they are next asked.
    """

    def __init__(
        self, rank: Callable[[Cycle], Any], is_distinct: bool, limits: Limits
    ) -> None:
        self.limits = limits
        self._is_distinct = is_distinct
        # The keys that are in an episode, the oldest first. The values mean nothing.
        self.active: dict[str, None] = {}
        # Events and entities describe this cycle while the counter has no other. It is
        # the one that was forgotten last. Candidates that are ignored and have no cycle
        # are added up in it.
        self.resting = self.new("")
        # What had been learnt of each key that a reset has dropped.
        self.retired: dict[str, Habit] = {}
        # True from the moment a key is turned away until there is room again.
        self.is_out_of_keys = False

        # An upper bound on the number of marks, which is cheaper to keep than the
        # number.
        self._most_marks = 0
        # For each cycle that has changed, how many marks it has gained.
        self._notes: dict[str, int] = {}
        self._unsaved: dict[str, int] = {}
        # Each cycle's marks and count, and their sums.
        self._sizes: dict[str, tuple[int, int]] = {}
        self._marks = self._count = 0
        # This ranking is read at every expiry, so `plan` updates it without
        # `_catch_up`.
        self._by_due = _Ranking(attrgetter("due"))
        self._by_rank = _Ranking(rank)
        self._by_age = _Ranking(_age)
        self._rankings = (self._by_rank, self._by_age)

    @property
    def has_room(self) -> bool:
        """Return whether another key can have a cycle."""
        return len(self) < self.limits.keys

    def new(self, key: str) -> Cycle:
        """Return an idle cycle. It is added by passing it to `note`."""
        return Cycle(key, Counts(new_marks(self._is_distinct)))

    def note(self, cycle: Cycle, new_marks: int = 0) -> None:
        """Add a cycle, or take note that it has changed."""
        key = cycle.key
        self[key] = cycle
        self._notes[key] = self._notes.get(key, 0) + new_marks
        self._most_marks += new_marks

    def plan(self, cycle: Cycle, due: int) -> None:
        """Take note of a cycle, and of when it is next due."""
        cycle.due = due
        self.note(cycle)
        self._by_due.changed.add(cycle.key)

    def note_member(self, cycle: Cycle) -> None:
        """Take note that a cycle's key is in the target."""
        cycle.is_member = True

    def set_episode(self, cycle: Cycle, episode: Episode | None) -> None:
        """Put a cycle into an episode, or with None take it out."""
        cycle.episode = episode
        self.note(cycle)
        if episode:
            self.active[cycle.key] = None
        else:
            del self.active[cycle.key]

    def note_ignored(self) -> None:
        """Have the ignored counts saved. They never cause a save by themselves."""
        for cycle in self.values():
            if cycle.counts.ignored_count:
                self.note(cycle)

    def turn_away(self) -> None:
        """Take note that there was no room for a key."""
        self.is_out_of_keys = True

    def retire(self, cycle: Cycle) -> None:
        """Keep what has been learnt of a cycle that a reset is about to drop."""
        if cycle.watch.habit:
            self.retired[cycle.key] = cycle.watch.habit
        if len(self.retired) > self.limits.keys:
            del self.retired[next(iter(self.retired))]

    def forget(self, cycle: Cycle) -> None:
        """Drop a cycle, which makes room for another."""
        self._remove(cycle.key)
        self.resting, self.is_out_of_keys = cycle, False

    def clear_resting(self) -> None:
        """Forget even the cycle that was forgotten last."""
        self.resting = self.new("")

    def rename(self, old: str, new: str, is_separate: bool) -> Cycle | None:
        """Carry a key's counts over to its new name, and return their cycle."""
        self.resting.counts.rename(old, new)
        self.active = {new if key == old else key: None for key in self.active}
        if cycle := self.get(old if is_separate else ""):
            cycle.counts.rename(old, new)
            self._remove(cycle.key)
            cycle.key = new if is_separate else ""
            self.note(cycle, len(cycle.counts.marks))
        return cycle

    def restore(
        self,
        cycles: Iterable[Cycle],
        resting: Cycle | None,
        retired: Mapping[str, Habit],
    ) -> None:
        """Take up the cycles of another counter."""
        self.resting, self.retired = resting or self.new(""), dict(retired)
        for cycle in cycles:
            self.note(cycle)
        # The restored marks count towards the limit.
        self._catch_up()
        began = [
            (each.episode.began, key) for key, each in self.items() if each.episode
        ]
        self.active = dict.fromkeys(key for _, key in sorted(began))

    def _remove(self, key: str) -> None:
        self.pop(key, None)
        self._notes[key] = 0
        self._by_due.changed.discard(key)

    def has_too_many_marks(self) -> bool:
        """Return whether the cycles hold more marks than they may."""
        most = self.limits.marks
        return self._most_marks > most and self.count_marks() > most

    def count_marks(self) -> int:
        """Return how many marks all the cycles hold."""
        self._catch_up()
        return self._marks

    def count_all(self) -> int:
        """Return the sum of the cycles' counts."""
        self._catch_up()
        return self._count

    @property
    def has_unsaved(self) -> bool:
        """Return whether `take_unsaved` would return a key."""
        return bool(self._notes or self._unsaved)

    def take_unsaved(self, most: int) -> list[tuple[str, int]]:
        """Return some keys that have changed, and how many marks each has gained."""
        self._catch_up()
        keys = list(islice(self._unsaved, most))
        return [(key, self._unsaved.pop(key)) for key in keys]

    def soonest(self) -> Cycle | None:
        """Return the cycle that is due first."""
        return self._by_due.first(self)

    def foremost(self) -> Cycle:
        """Return the cycle that most deserves attention."""
        return self._first(self._by_rank) or self.resting

    def oldest(self) -> Cycle | None:
        """Return the cycle that holds the oldest mark."""
        return self._first(self._by_age)

    def _first(self, ranking: _Ranking) -> Cycle | None:
        if len(self) > 1:
            self._catch_up()
        return ranking.first(self)

    def _catch_up(self) -> None:
        for key, gained in self._notes.items():
            self._unsaved[key] = self._unsaved.get(key, 0) + gained
            marks, count = self._sizes.pop(key, (0, 0))
            self._marks -= marks
            self._count -= count
            if (cycle := self.get(key)) is None:
                for ranking in self._rankings:
                    ranking.changed.discard(key)
                continue
            self._sizes[key] = len(cycle.counts.marks), cycle.count
            self._count += cycle.count
            self._marks += len(cycle.counts.marks)
            for ranking in self._rankings:
                ranking.changed.add(key)
        self._notes.clear()
        self._most_marks = self._marks


def _age(cycle: Cycle) -> int:
    return cycle.counts.started if cycle.counts.marks else NEVER
