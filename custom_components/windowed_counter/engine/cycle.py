"""A cycle: what a counter knows of one key, or of all keys where they count as one."""

from dataclasses import dataclass

from .habit import Habit
from .marks import Marks
from .model import NEVER, Candidate, Phase

_NO_HABIT = Habit()


@dataclass(slots=True)
class Cycle:
    """One run from a first count, through any cooldown, back to idle."""

    # The key that owns this cycle. It is empty where all keys share one cycle.
    key: str
    live: Marks
    phase: Phase = "idle"
    # When the first count was made, or the oldest live one in a sliding window.
    started: int = 0
    # When the count next falls, or the cooldown ends.
    ends: int = NEVER
    # When the counter must next look at this cycle.
    due: int = NEVER
    # Live counts whose marks were given up to save memory.
    unmarked: int = 0
    # All that the cycle has counted, including what has expired.
    total: int = 0
    last_counted: Candidate | None = None
    ignored_count: int = 0
    # This one is a wall time.
    last_ignored: int | None = None
    # When the present episode began, if there is one, also as a wall time.
    active_since: int | None = None
    active_wall: int = 0
    peak: int = 0
    # When the episode's present blind spell began, or `NEVER` if it earns no hold.
    unseen_from: int | None = None
    # Time cannot end the episode before this moment.
    held_until: int = -NEVER
    # When the watch for silence began, and whether the key is in the target.
    watched_from: int = 0
    is_member: bool = False
    # For an automatic window: the key's usual silences, and when it was last counted.
    habit: Habit = _NO_HABIT
    heard_at: int = -NEVER

    @property
    def count(self) -> int:
        """Return the live count."""
        return len(self.live) + self.unmarked
