"""A counter's own timeline, which setting the system clock does not move."""

import time
from asyncio import AbstractEventLoop
from datetime import UTC, datetime
from functools import lru_cache
from typing import Final

# Two clocks cannot be read at one instant; a smaller difference is not a step.
_STEP: Final = 100
# Timers aim at the start of their millisecond, which rounding already counts as it.
_EARLY: Final = 0.4


def wall_time() -> int:
    """Return the system clock in milliseconds."""
    return round(time.time() * 1000)


def as_datetime(wall: int) -> datetime:
    """Return a wall time in UTC."""
    return datetime.fromtimestamp(wall / 1000, UTC)


@lru_cache(maxsize=256)
def as_iso(wall: int) -> str:
    """Return a wall time as ISO 8601 text."""
    return as_datetime(wall).isoformat()


class Clock:
    """Milliseconds that run with the event loop, and carry on across restarts."""

    def __init__(
        self, loop: AbstractEventLoop, saved_at: int = 0, offset: int | None = None
    ) -> None:
        wall = wall_time()
        # A system clock that boots in the past must not wind the timeline back.
        start = saved_at if offset is None else max(saved_at, wall - offset)
        # Wall time minus this clock's time.
        self.offset = wall - start
        self._loop = loop
        self._zero = loop.time() - start / 1000

    def now(self) -> int:
        """Return the time."""
        return round((self._loop.time() - self._zero) * 1000)

    def loop_time(self, moment: int) -> float:
        """Return the event loop's time for a moment."""
        return self._zero + (moment - _EARLY) / 1000

    def follow_system_clock(self) -> bool:
        """Take up any step of the system clock; return whether there was one."""
        offset = wall_time() - self.now()
        if stepped := abs(offset - self.offset) > _STEP:
            self.offset = offset
        return stepped

    def iso(self, moment: int | None) -> str | None:
        """Return a moment, if there is one, as ISO 8601 text."""
        return None if moment is None else as_iso(moment + self.offset)
