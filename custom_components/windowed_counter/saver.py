"""Restores a counter, and paces its saves."""

from collections.abc import Mapping
from typing import Any

from .clock import Clock
from .engine import snapshot
from .engine.counter import Counter
from .engine.model import NEVER, SECOND
from .store import CounterStore


class Saver:
    """Saves at most once a second, and at once for a trigger that stands alone.

    Store's own delay is a debounce, which never writes while inputs keep coming.
    """

    def __init__(
        self,
        store: CounterStore,
        saved: Mapping[str, Any] | None,
        counter: Counter,
        fingerprint: str,
    ) -> None:
        self.fingerprint = fingerprint
        self.due = NEVER
        self._store = store
        self._counter = counter
        self._saved_at = self._triggered_at = -SECOND
        if saved is None:
            self.clock = Clock(store.hass.loop)
            return
        self.clock = Clock(store.hass.loop, saved["now"], saved["wall_offset"])
        snapshot.restore_controls(counter, saved["counter"])
        if saved["fingerprint"] == fingerprint:
            snapshot.restore_counts(counter, saved["counter"], self.clock.now())

    def changed(self) -> None:
        """Ask for a save as soon as the pace allows."""
        if self.due == NEVER:
            self.due = self._saved_at + SECOND

    def triggered(self) -> None:
        """Ask for a save now, unless triggers are coming faster than saves may."""
        now = self._counter.now
        self.changed()
        if now - self._triggered_at >= SECOND:
            self.due = now
        self._triggered_at = now

    async def async_save(self) -> None:
        """Save the state as it is at the moment of the call."""
        self.due, self._saved_at = NEVER, self.clock.now()
        self.clock.follow_system_clock()
        await self._store.async_write(
            {
                "now": self._saved_at,
                "wall_offset": self.clock.offset,
                "fingerprint": self.fingerprint,
                "counter": snapshot.dump(self._counter),
            }
        )
