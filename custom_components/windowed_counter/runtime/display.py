"""Keeps the entities current without letting a flood reach the recorder."""

from collections.abc import Callable
from typing import Final

from homeassistant.core import Context

from ..engine.counter import Counter
from ..engine.model import MAX_LIVE_KEYS
from ..settings.options import Countdown
from .clock import Clock
from .envelope import Envelope
from .repairs import Repairs
from .status import Status, build_status, next_refresh

# The promised lag is 250 ms, which has to cover a late timer too.
_INTERVAL: Final = 230
# Writes that a quiet counter may make back to back, so each quick click shows.
_BURST: Final = 5


class Display:
    """Hands the status to the entities, and says when it must next do so."""

    def __init__(
        self, counter: Counter, clock: Clock, countdown: Countdown, repairs: Repairs
    ) -> None:
        self.status: Status = ("idle", {})
        self.status_listeners: list[Callable[[Status, Context], None]] = []
        self.trigger_listeners: list[Callable[[Envelope, Context], None]] = []
        self.stale = True
        self.due = 0
        self._counter = counter
        self._clock = clock
        self._countdown: Countdown = countdown
        self._repairs = repairs
        self._full = False
        self._next_allowed = -_BURST * _INTERVAL

    def changed(self) -> None:
        """Ask for a write as soon as the pace allows."""
        if not self.stale:
            self.stale = True
            self.due = min(self.due, self._next_allowed)

    def commanded(self) -> None:
        """Ask for a write now, at no cost to the next candidate's."""
        self.due = 0
        self._next_allowed -= _INTERVAL

    def write(self, context: Context) -> None:
        """Write now, if there is anything new to show."""
        counter = self._counter
        now, cycle = counter.now, counter.cycle()
        self.stale = False
        self.due = next_refresh(cycle, now, self._countdown)
        status = build_status(counter, cycle, self._clock, self._countdown)
        status[1]["problem"] = self._repairs.problem
        if status != self.status:
            self.status = status
            earliest = max(self._next_allowed, now - (_BURST - 1) * _INTERVAL)
            self._next_allowed = min(earliest, now) + _INTERVAL
            for listener in self.status_listeners:
                listener(status, context)
        if counter.full != self._full:
            self._full = counter.full
            if counter.full:
                self._repairs.report("key_limit", limit=f"{MAX_LIVE_KEYS:,}")
            else:
                self._repairs.clear("key_limit")

    def announce(self, envelope: Envelope, context: Context) -> None:
        """Show a trigger."""
        for listener in self.trigger_listeners:
            listener(envelope, context)
