"""A counter's one timer."""

from asyncio import AbstractEventLoop, TimerHandle
from collections.abc import Callable
from typing import Final

from ..engine.model import NEVER, SECOND
from .clock import Clock

_SOON: Final = SECOND // 4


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
        # An early timer is cheaper to leave than to move. A flood goes idle at each
        # trigger, so a timer that is about to fire is left even then.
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
