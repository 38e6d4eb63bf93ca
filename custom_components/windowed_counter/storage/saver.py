"""Restores a counter, and paces its saves."""

from collections.abc import Mapping
from typing import Any

from homeassistant.helpers.json import json_bytes, json_fragment

from ..engine import snapshot
from ..engine.counter import Counter
from ..engine.model import SECOND
from ..runtime.clock import Clock
from .store import CounterStore


class Saver:
    """Saves at most once a second, and at once for a trigger that stands alone."""

    def __init__(
        self,
        store: CounterStore,
        saved: Mapping[str, Any] | None,
        counter: Counter,
        fingerprint: str,
    ) -> None:
        self.fingerprint = fingerprint
        self.memory: dict[str, Any] = saved["memory"] if saved else {}
        self.downtime = 0
        self.pending = False
        self._store = store
        self._counter = counter
        self._saved_at = self._triggered_at = -SECOND
        if saved is None:
            self.clock = Clock(store.hass.loop)
            return
        self.clock = Clock(store.hass.loop, saved["now"], saved["wall_offset"])
        self.downtime = self.clock.now() - saved["now"]
        snapshot.restore_controls(counter, saved["counter"])
        if saved["fingerprint"] == fingerprint:
            snapshot.restore_counts(counter, saved["counter"], self.clock.now())

    def changed(self) -> None:
        """Save as soon as the pace allows, or at shutdown if that comes first."""
        # Store's delay is a debounce: asked again and again, it would never write.
        if not self.pending:
            self.pending = True
            due = self.clock.loop_time(self._saved_at + SECOND)
            self._store.async_delay_save(self._take, due - self._store.hass.loop.time())

    def triggered(self) -> None:
        """Save now, unless triggers are coming faster than saves may."""
        now = self._counter.now
        if now - self._triggered_at >= SECOND:
            self.pending = True
            # Not eagerly, because the engine is still in the middle of its trigger.
            self._store.hass.async_create_task(self.async_save(), eager_start=False)
        else:
            self.changed()
        self._triggered_at = now

    async def async_save(self) -> None:
        """Save now, and wait for it."""
        await self._store.async_save(self._take())

    def _take(self) -> json_fragment:
        self.pending, self._saved_at = False, self.clock.now()
        self.clock.follow_system_clock()
        return _encode(
            {
                "now": self._saved_at,
                "wall_offset": self.clock.offset,
                "fingerprint": self.fingerprint,
                "memory": self.memory,
                "counter": snapshot.dump(self._counter, _encode),
            }
        )


def _encode(data: dict[str, Any]) -> json_fragment:
    # A fragment escapes the indentation that would triple a long list's size.
    return json_fragment(json_bytes(data))
