"""Two ways to hold marks. A mark is the key and the time of one live count."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Reversible
from itertools import islice

type Mark = tuple[str, int]
type Marks = AllMarks | LatestMarks


class AllMarks(deque[Mark]):
    """Every mark, oldest first."""

    __slots__ = ()

    def marks(self) -> Reversible[Mark]:
        """Return the marks, oldest first."""
        return self

    def oldest(self) -> int:
        """Return the time of the oldest mark."""
        return self[0][1]

    def drop_oldest(self) -> None:
        """Forget the oldest mark."""
        self.popleft()

    def drop_until(self, time: int) -> None:
        """Forget the marks made at `time` or earlier."""
        while self and self[0][1] <= time:
            self.popleft()


class LatestMarks(OrderedDict[str, int]):
    """Each key's latest mark, oldest first."""

    __slots__ = ()

    def append(self, mark: Mark) -> None:
        """Add a mark in place of its key's previous one."""
        key, time = mark
        self[key] = time
        self.move_to_end(key)

    def extend(self, marks: Iterable[Mark]) -> None:
        """Add marks in order."""
        for mark in marks:
            self.append(mark)

    def marks(self) -> Reversible[Mark]:
        """Return the marks, oldest first."""
        return self.items()

    def oldest(self) -> int:
        """Return the time of the oldest mark."""
        return next(iter(self.values()))

    def drop_oldest(self) -> None:
        """Forget the oldest mark."""
        self.popitem(last=False)

    def drop_until(self, time: int) -> None:
        """Forget the marks made at `time` or earlier."""
        while self and self.oldest() <= time:
            self.popitem(last=False)


class RecentKeys(LatestMarks):
    """When each key last counted, for as long as a minimum gap needs to know."""

    _unsaved = 0

    def note(self, key: str, now: int, gap: int, most: int) -> None:
        """Take note of a count, and forget the keys that are too old or too many."""
        self.drop_until(now - gap)
        self.append((key, now))
        self._unsaved += 1
        if len(self) > most:
            self.drop_oldest()

    def rename(self, old: str, new: str) -> None:
        """Know a key by another name."""
        rename_marks(self, old, new)
        self._unsaved = len(self)

    def take_unsaved(self) -> list[Mark]:
        """Return the marks that have been added since the last call."""
        unsaved, self._unsaved = self._unsaved, 0
        return newest(self, unsaved)


def new_marks(one_per_key: bool) -> Marks:
    """Return an empty holder of marks."""
    return LatestMarks() if one_per_key else AllMarks()


def newest(held: Marks, number: int) -> list[Mark]:
    """Return up to this many of the newest marks, oldest first."""
    return list(islice(reversed(held.marks()), number))[::-1]


def rename_marks(held: Marks, old: str, new: str) -> None:
    """Give one key's marks another key."""
    marks = [(new, mark[1]) if mark[0] == old else mark for mark in held.marks()]
    held.clear()
    held.extend(marks)
