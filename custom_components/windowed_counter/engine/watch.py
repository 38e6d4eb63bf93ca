"""One cycle's watch for silence, and what an automatic window has learnt from it."""

from dataclasses import dataclass

from .habit import Habit
from .model import NEVER

_NO_HABIT = Habit()


@dataclass(slots=True)
class Watch:
    """Since when a cycle has been watched. Only these methods change it."""

    since: int = 0
    # For an automatic window: when the cycle last counted, and its usual silences.
    heard_at: int = -NEVER
    habit: Habit = _NO_HABIT

    @property
    def has_pace(self) -> bool:
        """Return whether enough silences have been learnt to go by."""
        return self.habit.shows_a_pace(self.heard_at)

    def restart(self, since: int) -> None:
        """Measure silence from this moment on."""
        self.since = since

    def begin_learning(self, now: int, habit: Habit) -> None:
        """Learn from now on, starting from a habit."""
        self.heard_at, self.habit = now, habit

    def learn(self, now: int, window: int) -> None:
        """Learn the silence that a count has just ended.

        One that lasted longer than the window was a fault, and does not become usual.
        """
        silence = now - max(self.heard_at, self.since)
        self.heard_at = now
        self.habit = self.habit.learn(now, silence, silence >= window)

    def skip_to(self, now: int) -> None:
        """Take note that there were counts until now, and so no silence to learn."""
        self.heard_at = now

    def skip_pause(self, now: int) -> None:
        """Take note that the counter was off from the last restart until now."""
        self.habit = self.habit.skip(now - self.since)

    def take_past(self, earlier: Watch, began: int, is_whole: bool) -> None:
        """Add the silences that were recorded before live learning `began`.

        The silence since the last recorded count has not ended, and the source may be
        dead, so it is not learnt here. `is_whole` says that the recorder has kept every
        count. The next live count can then measure that silence from its true start.
        """
        if is_whole and self.since <= earlier.heard_at and self.heard_at <= began:
            self.heard_at = earlier.heard_at
            self.habit = earlier.habit.merge(self.habit)
        else:
            self.habit = earlier.habit.skip(began - earlier.heard_at).merge(self.habit)
