"""The state machine.

A cycle begins with a counted candidate and ends in one of these ways:

    counting --limit reached--> idle, or cooldown --time or stop--> idle
    counting --window over, stop or reset--> idle

`separate` grouping runs one cycle per key; the others run one for all keys. Only
live cycles are kept, plus the last to end, which stands for the idle counter.

Windows are half-open, so every input first lets whatever is due happen. Each event
goes to the listener with its cycle as it stands just after that event. The listener
copies what it needs and must not call back into the counter.
"""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

from .cycle import Cycle, EveryEntry, LatestPerKey
from .model import MAX_LIVE_KEYS, NEVER, Candidate, EventType, Phase, Settings
from .ranking import Ranking

type Listener = Callable[[EventType, Cycle, Mapping[str, Any] | None], None]
"""Hears an event's type, its cycle, and any fields that this event adds."""

_IGNORED = {"ignored": True}
_INTERNAL = {"source": "internal"}


def _distance_from_trigger(cycle: Cycle) -> tuple[int, int]:
    """Rank the highest count first, and then the latest deadline."""
    return -cycle.count, -cycle.ends


class Counter:
    """Counts candidates against one rule."""

    def __init__(self, settings: Settings, listener: Listener) -> None:
        self.settings = settings
        self.count_limit = settings.count_limit
        self.window = settings.window
        self.disabled = False
        self.now = 0
        # Nothing happens by itself before this time.
        self.due = NEVER
        self.next_heartbeat = NEVER
        self.last_triggered: int | None = None
        # True from the moment a key is turned away until there is room again.
        self.full = False
        self.cycles: dict[str, Cycle] = {}
        # What was counted within the minimum gap.
        self.recent = LatestPerKey()
        self._emit = listener
        self._sliding = settings.window_mode == "sliding"
        self._separate = settings.grouping == "separate"
        self._live = LatestPerKey if settings.grouping == "distinct" else EveryEntry
        self._by_deadline = Ranking(self.cycles, attrgetter("ends"))
        self._by_nearness = Ranking(self.cycles, _distance_from_trigger)
        self.resting = self.new_cycle("")

    def new_cycle(self, slot: str) -> Cycle:
        """Return an idle cycle that suits this counter's grouping."""
        return Cycle(slot, self._live())

    def cycle(self, key: str | None = None) -> Cycle:
        """Return a key's cycle or, with no key, the one nearest to triggering."""
        if key is None:
            return self._by_nearness.first() or self.resting
        return self.cycles.get(key) or self.new_cycle(key)

    def count(self, now: int, candidate: Candidate) -> None:
        """Count a candidate, or ignore it."""
        self.now = now
        if now >= self.due:
            self.advance(now)
        key = candidate["key"] or ""
        slot = key if self._separate else ""
        cycle = self.cycles.get(slot)
        settings = self.settings

        if self.disabled:
            return self._ignore(cycle, candidate)
        if cycle is not None and cycle.phase == "cooldown":
            if settings.cooldown_mode == "until_quiet" and settings.cooldown:
                self._schedule(cycle, now + settings.cooldown)
            return self._ignore(cycle, candidate)
        if cycle is None and len(self.cycles) >= MAX_LIVE_KEYS:
            self.full = True
            return self._ignore(cycle, candidate)
        if settings.min_gap:
            self.recent.drop_until(now - settings.min_gap)
            if key in self.recent:
                return self._ignore(cycle, candidate)
            self.recent.append((key, now))
            if len(self.recent) > MAX_LIVE_KEYS:
                self.recent.popitem(last=False)

        if cycle is None:
            cycle = self._begin(slot)
        live = cycle.live
        live.append((key, now))
        cycle.total += 1
        cycle.last_counted = candidate
        cycle.saved = None
        if len(live) >= self.count_limit:
            return self._trigger(cycle)
        if self._sliding and self._live is LatestPerKey:
            # The repeat may have renewed the oldest key.
            self._schedule(cycle, live.oldest() + self.window)
        self._by_nearness.changed.add(slot)
        return self._emit("counted", cycle, None)

    def stop(self, now: int, key: str | None = None) -> None:
        """End one key's cycle, or all, even in a cooldown."""
        self._cancel(now, key, "stopped", ("counting", "cooldown"))

    def reset(self, now: int, key: str | None = None) -> None:
        """End one key's cycle, or all, but leave a cooldown alone."""
        self._cancel(now, key, "reset", ("counting",))

    def break_run(self, now: int, key: str) -> None:
        """Reset the cycle that a key counts in, if that has a count."""
        self.advance(now)
        slot = key if self._separate else ""
        if self.cycle(slot).count:
            self.reset(now, slot)

    def set_disabled(self, now: int, disabled: bool) -> None:
        """Close or open the gate."""
        self.advance(now)
        fields = _IGNORED if disabled == self.disabled else None
        self.disabled = disabled
        self._emit("disabled" if disabled else "enabled", self.cycle(), fields)

    def set_count_limit(self, now: int, count_limit: int) -> None:
        """Change the limit, and trigger each cycle that already meets it."""
        self.advance(now)
        self.count_limit = count_limit
        self._emit("countlimitset", self.cycle(), {"value": count_limit})
        while (cycle := self.cycle()).count >= count_limit:
            self._trigger(cycle)

    def set_window(self, now: int, window: int) -> None:
        """Change the window, and expire whatever no longer fits in it."""
        self.advance(now)
        previous, self.window = self.window, window
        for cycle in self.cycles.values():
            self.resume(cycle, previous)
        self._emit("windowset", self.cycle(), {"value": window / 1000})
        self.advance(now)

    def reject(self, now: int, event: EventType, value: object) -> None:
        """Report an attempt to set an invalid value."""
        self.advance(now)
        self._emit(event, self.cycle(), _IGNORED | {"value": value})

    def query(self, now: int, key: str | None = None) -> None:
        """Report a cycle."""
        self.advance(now)
        self._emit("query", self.cycle(key), None)

    def rename(self, now: int, old: str, new: str) -> None:
        """Carry a key's counts over to its new name."""
        self.advance(now)
        if old in self.cycles:
            cycle = self.cycles[old]
            self._forget(cycle)
            cycle.slot = new
            self.resume(cycle, self.window)
        for held in (self.recent, *(cycle.live for cycle in self.cycles.values())):
            entries = [(new if key == old else key, at) for key, at in held.entries()]
            held.clear()
            held.extend(entries)
        for cycle in (self.resting, *self.cycles.values()):
            cycle.saved = None
            if cycle.last_counted and cycle.last_counted["key"] == old:
                cycle.last_counted = {**cycle.last_counted, "key": new}

    def advance(self, now: int) -> None:
        """Let everything happen that is due by `now`."""
        self.now = now
        if now < self.due:
            return
        while (cycle := self._by_deadline.first()) and cycle.ends <= now:
            if cycle.phase == "cooldown":
                self._end(cycle, "cooldownended", _INTERNAL)
            elif not (self._sliding and self._decay(cycle)):
                fields = {"source": "internal", "total": cycle.total}
                self._end(cycle, "windowexpired", fields)
            if not self.cycles:
                return
        if self.next_heartbeat <= now:
            # One beat stands for all that a stall made it miss.
            period = self.settings.heartbeat
            self.next_heartbeat = now + period - (now - self.next_heartbeat) % period
            self._emit("query", self.cycle(), _INTERNAL)
        self.due = min(cycle.ends if cycle else NEVER, self.next_heartbeat)

    def resume(self, cycle: Cycle, previous_window: int) -> None:
        """Carry on with a live cycle whose deadline came from another window."""
        self.cycles[cycle.slot] = cycle
        if cycle.phase == "cooldown":
            self._schedule(cycle, cycle.ends)
        elif not self._sliding:
            self._schedule(cycle, cycle.ends + self.window - previous_window)
        elif not self._decay(cycle):
            self._schedule(cycle, self.now)

    def _begin(self, slot: str) -> Cycle:
        if self.settings.heartbeat and not self.cycles:
            self.next_heartbeat = self.due = self.now + self.settings.heartbeat
        cycle = self.cycles[slot] = Cycle(slot, self._live(), "counting")
        self._schedule(cycle, self.now + self.window)
        return cycle

    def _ignore(self, cycle: Cycle | None, candidate: Candidate) -> None:
        cycle = cycle or self.resting
        cycle.ignored_count += 1
        cycle.last_ignored = self.now
        cycle.saved = None
        self._emit("counted", cycle, {"ignored": True, "candidate": candidate})

    def _trigger(self, cycle: Cycle) -> None:
        self.last_triggered = self.now
        if not self.settings.cooldown:
            self._end(cycle, "triggered", None)
            return
        cycle.phase = "idle"
        self._emit("triggered", cycle, None)
        cycle.live.clear()
        cycle.phase = "cooldown"
        self._schedule(cycle, self.now + self.settings.cooldown)
        self._emit("cooldownstarted", cycle, _INTERNAL)

    def _decay(self, cycle: Cycle) -> bool:
        """Drop a sliding cycle's expired entries; return whether any are left."""
        cycle.live.drop_until(self.now - self.window)
        if not cycle.live:
            return False
        self._schedule(cycle, cycle.live.oldest() + self.window)
        return True

    def _cancel(
        self, now: int, key: str | None, event: EventType, phases: tuple[Phase, ...]
    ) -> None:
        self.advance(now)
        chosen = self.cycles.values() if key is None else [self.cycle(key)]
        if not (genuine := [cycle for cycle in chosen if cycle.phase in phases]):
            self._emit(event, self.cycle(key), _IGNORED)
        for cycle in genuine:
            cycle.ignored_count = 0
            cycle.last_ignored = None
            self._end(cycle, event, None)

    def _schedule(self, cycle: Cycle, ends: int) -> None:
        cycle.ends = ends
        cycle.saved = None
        self._by_deadline.changed.add(cycle.slot)
        self._by_nearness.changed.add(cycle.slot)
        if ends < self.due:
            self.due = ends

    def _forget(self, cycle: Cycle) -> None:
        del self.cycles[cycle.slot]
        self._by_deadline.changed.discard(cycle.slot)
        self._by_nearness.changed.discard(cycle.slot)

    def _end(
        self, cycle: Cycle, event: EventType, fields: Mapping[str, Any] | None
    ) -> None:
        self._forget(cycle)
        self.resting = cycle
        self.full = False
        if not self.cycles:
            self.due = self.next_heartbeat = NEVER
        cycle.phase = "idle"
        self._emit(event, cycle, fields)
        # Only now, because a trigger's listener reads the entries that caused it.
        cycle.live.clear()
