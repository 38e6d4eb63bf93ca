"""A cycle, and the two ways in which it holds its live candidates."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Reversible
from dataclasses import dataclass

from .model import Candidate, Phase

type Entry = tuple[str, int]
"""A key and the time at which it was counted."""


class EveryEntry(deque[Entry]):
    """Every entry, oldest first."""

    __slots__ = ()

    def entries(self) -> Reversible[Entry]:
        """Return the entries, oldest first."""
        return self

    def oldest(self) -> int:
        """Return the time of the oldest entry."""
        return self[0][1]

    def drop_until(self, time: int) -> None:
        """Forget the entries made at `time` or earlier."""
        while self and self[0][1] <= time:
            self.popleft()


class LatestPerKey(OrderedDict[str, int]):
    """Each key's latest entry, oldest first."""

    __slots__ = ()

    def append(self, entry: Entry) -> None:
        """Add an entry in place of its key's previous one."""
        key, time = entry
        self[key] = time
        self.move_to_end(key)

    def extend(self, entries: Iterable[Entry]) -> None:
        """Add entries in order."""
        for entry in entries:
            self.append(entry)

    def entries(self) -> Reversible[Entry]:
        """Return the entries, oldest first."""
        return self.items()

    def oldest(self) -> int:
        """Return the time of the oldest entry."""
        return next(iter(self.values()))

    def drop_until(self, time: int) -> None:
        """Forget the entries made at `time` or earlier."""
        while self and self.oldest() <= time:
            self.popitem(last=False)


@dataclass(slots=True)
class Cycle:
    """One run from a first count, through any cooldown, back to idle."""

    # The key that owns this cycle; empty where all keys share one.
    slot: str
    live: EveryEntry | LatestPerKey
    phase: Phase = "idle"
    # When the window closes, the oldest entry expires or the cooldown ends.
    ends: int = 0
    total: int = 0
    last_counted: Candidate | None = None
    ignored_count: int = 0
    last_ignored: int | None = None
    # Its saved form, until it next changes; a save then passes quickly over many keys.
    saved: object = None

    @property
    def count(self) -> int:
        """Return the live count."""
        return len(self.live) if self.phase == "counting" else 0
