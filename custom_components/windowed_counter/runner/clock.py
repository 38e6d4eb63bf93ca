"""A counter's own time, which never runs backwards, and its one timer.

It runs with the event loop, and carries on across restarts. When the system clock steps
forward, time has passed unseen: the host was suspended, or it booted with a stale clock
and has only now heard from NTP. When the system clock steps back, no time is undone,
and a step forward within a day may just be putting that right.
"""

import time
from asyncio import AbstractEventLoop, TimerHandle
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Final

from ..const import EARLY
from ..engine.model import DAY, NEVER, SECOND

# Two clocks cannot be read at one instant, so a smaller difference is not a step.
_STEP: Final = 100
_SOON: Final = SECOND // 4


def wall_time() -> int:
    """Return the system clock in milliseconds."""
    return round(time.time() * 1000)


def as_datetime(wall: int) -> datetime:
    """Return a wall time in UTC."""
    return datetime.fromtimestamp(wall / 1000, UTC)


@lru_cache(maxsize=256)
def as_iso(wall: int | None) -> str | None:
    """Return a wall time, if there is one, as ISO 8601 text."""
    return None if wall is None else as_datetime(wall).isoformat()


class Clock:
    """Tells a counter's time in milliseconds."""

    def __init__(
        self, loop: AbstractEventLoop, saved: Sequence[int] | None, can_pause: bool
    ) -> None:
        """Carry on from what `state` returned.

        A clock that `can_pause` measures only the time in which the counter can count.
        It stands still through downtime and steps, and until it is told to `run`.
        """
        wall = wall_time()
        # `offset` is wall time minus this clock's time. `_set_back` is how far the
        # system clock has gone back and not come forward again.
        self.saved_at, self.offset, self._set_back, *rest = saved or (0, wall, 0)
        # If the system clock has not come forward again by this moment, its step back
        # is taken to have been right.
        self._lapses_at = rest[0] if rest else self.saved_at + DAY
        self.saved_offset = self.offset
        # How long the counter has been away, by the system clock.
        self.downtime = wall - self.offset - self.saved_at
        # Whether the system clock has stepped since the last call of `take_step`.
        self.has_stepped = False
        self._skipped = 0
        self.is_paused = self._can_pause = can_pause
        self._loop = loop
        self._paused_at = self.saved_at
        self._zero = loop.time() - self.saved_at / 1000
        # The clock was set back by more than this downtime, so the downtime is real
        # time and not the clock being put right.
        if 0 <= self.downtime < self._set_back and not can_pause:
            self._zero -= self.downtime / 1000
        else:
            self._follow(self.downtime)

    def now(self) -> int:
        """Return the time."""
        # If this thread is held up between the two readings, that looks like a step
        # back and then forward again, which does no harm.
        wall = time.time()
        now = self.read()
        if abs(step := wall * 1000 - now - self.offset) > _STEP:
            self._follow(round(step))
            return self.read()
        return now

    def note_step(self) -> None:
        """Have a change of the time zone dealt with like a step of the clock."""
        self.has_stepped = True

    def take_step(self) -> int:
        """Return how much time has passed in steps since the last call."""
        skipped, self._skipped, self.has_stepped = self._skipped, 0, False
        return skipped

    def run(self) -> None:
        """End a pause."""
        self._zero = self._loop.time() - self.read() / 1000
        self.is_paused = False

    def pause(self) -> None:
        """Stand still, if this is a clock that can."""
        self._paused_at, self.is_paused = self.read(), self._can_pause

    def loop_time(self, moment: int) -> float:
        """Return the event loop's time for a moment."""
        return self._zero + (moment - EARLY) / 1000

    def state(self) -> list[int]:
        """Return what a later clock needs to carry on from this one."""
        state = [self.now(), self.offset, self._set_back]
        return [*state, self._lapses_at] if self._set_back else state

    def read(self) -> int:
        """Return the time, without looking for a step of the system clock."""
        if self.is_paused:
            return self._paused_at
        return round((self._loop.time() - self._zero) * 1000)

    def _follow(self, step: int) -> None:
        now = self.read()
        if now >= self._lapses_at:
            self._set_back = 0
        # Only a step that is larger than all before it starts that day anew.
        if -step > self._set_back:
            self._lapses_at = now + DAY
        passed = 0 if self._can_pause else max(0, step - self._set_back)
        self._set_back = max(0, self._set_back - step)
        self._zero -= passed / 1000
        self._skipped += passed
        self.offset += step - passed
        self.has_stepped = True


class Timer:
    """Wakes a counter no later than it asks. It may also wake it earlier."""

    def __init__(
        self, loop: AbstractEventLoop, clock: Clock, wake: Callable[[], None]
    ) -> None:
        self._loop = loop
        self._clock = clock
        self._wake = wake
        self._handle: TimerHandle | None = None
        self._due = NEVER
        self._is_stopped = False

    def wake_by(self, due: int, now: int) -> None:
        """Make sure of a wake-up by this time, or of none if it is `NEVER`."""
        # A timer that fires too early does no harm, and moving it costs more. An idle
        # counter cancels its timer unless that is about to fire, since in a flood the
        # counter is idle after each trigger and busy again at once.
        if due < self._due or (due == NEVER and self._due > now + _SOON):
            self.cancel()
            if due != NEVER and not (self._is_stopped or self._clock.is_paused):
                self._due = due
                self._handle = self._loop.call_at(
                    self._clock.loop_time(due), self._fire
                )

    def cancel(self) -> None:
        """Forget the time that was asked for."""
        if self._handle:
            self._handle.cancel()
        self._handle, self._due = None, NEVER

    def stop(self) -> None:
        """Never wake the counter again."""
        self._is_stopped = True
        self.cancel()

    def _fire(self) -> None:
        self._handle, self._due = None, NEVER
        self._wake()
