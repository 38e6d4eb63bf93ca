"""The state machine, which all five rules share.

A counter holds cycles. `separate` grouping runs one for each key, and the other
groupings run one for all keys. A cycle goes through these phases:

    idle --first count--> counting --last count expires, stop or reset--> idle
    counting --a pulse of `nth`--> idle, or cooldown --time or stop--> idle

An idle cycle is forgotten, unless the rule watches it for silence. The last one to be
forgotten is kept as `resting`, and stands for the counter while it has no other.

Every input (see `counter.py`) does the same three things. It lets whatever is due
happen first, because windows are half-open. It changes a cycle, and calls `_schedule`
to work out when that cycle next needs attention. Then it asks the rule what the new
count means. The window says when counts expire, and the rule changes nothing itself.

Each event goes to the listener with its cycle as it stands just after that event. The
listener copies what it needs, and must not call back into the counter.
"""

from collections.abc import Callable, Mapping
from datetime import UTC, tzinfo
from typing import Any, Final

from .cycle import Cycle
from .cycles import Cycles
from .marks import new_marks
from .model import (
    NEVER,
    Cause,
    EventType,
    Settings,
)
from .rules import RULES
from .windows import new_window

type Fields = Mapping[str, Any] | None
type Listener = Callable[[EventType, Cycle, Fields], None]
"""Hears an event's type, its cycle, and any fields that this event adds."""

_INTERNAL: Final = {"source": "internal"}


class Machine:
    """Moves cycles through their phases, and tells a listener what happens."""

    def __init__(self, settings: Settings, listener: Listener, now: int = 0) -> None:
        self.settings = settings
        self.rule = RULES[settings.rule](settings.count_limit, settings.clear_at)
        self.window = new_window(settings.window_mode, settings.window)
        self.disabled = False
        self.now = now
        # Nothing happens by itself before this time.
        self.due = NEVER
        # Wall time minus the counter's own time, and the time zone of the calendar.
        self.wall_offset = 0
        self.zone: tzinfo = UTC
        # This one is a wall time, so that setting the clock does not move it.
        self.last_triggered: int | None = None
        # True from the moment a key is turned away until there is room again.
        self.is_out_of_keys = False
        # Until this time the count is too low, because live counts had to be dropped.
        self.short_until = -NEVER
        self.cycles = Cycles(self._rank)
        # The keys that are in an episode, longest first. The values mean nothing.
        self.active: dict[str, None] = {}
        self._emit = listener
        self._separate = settings.grouping == "separate"
        self._distinct = settings.grouping == "distinct"
        self._next_heartbeat = NEVER
        self._resting = self._new_cycle("")
        if self.rule.watches and not self._separate:
            self._schedule(self._open(""))

    def cycle(self, key: str | None = None) -> Cycle:
        """Return a key's cycle or, with no key, the one that the rule ranks first."""
        if key is None:
            return self.cycles.foremost() or self._resting
        key = key if self._separate else ""
        return self.cycles.get(key) or self._new_cycle(key)

    def advance(self, now: int, cause: Cause = "time") -> None:
        """Let everything happen that is due by `now`."""
        self.now = now
        if now < self.due:
            return
        while (cycle := self.cycles.soonest()) and cycle.due <= now:
            self._attend(cycle, cause)
        if self._next_heartbeat <= now:
            # One beat stands for all that a stall made it miss.
            period, missed = self.settings.heartbeat, now - self._next_heartbeat
            self._next_heartbeat = now + period - missed % period
            self._emit("query", self.cycle(), _INTERNAL)
        self.due = min(cycle.due if cycle else NEVER, self._next_heartbeat)

    # The life of a cycle.

    def _new_cycle(self, key: str) -> Cycle:
        return Cycle(key, new_marks(self._distinct))

    def _rank(self, cycle: Cycle) -> tuple[int, bool, int]:
        return self.rule.rank(cycle.count), cycle.active_since is None, -cycle.ends

    def _open(self, key: str) -> Cycle:
        if self.settings.heartbeat and not self.cycles:
            self._next_heartbeat = self.due = self.now + self.settings.heartbeat
        cycle = self._new_cycle(key)
        if self.rule.watches:
            cycle.watched_from = self.now
        return cycle

    def _schedule(self, cycle: Cycle) -> None:
        """Drop a cycle's expired counts, and work out when it is next due."""
        now = self.now
        if cycle.phase == "counting":
            cycle.ends = self.window.ends(cycle, now)
        due = cycle.ends
        if self.rule.watches and not self.disabled:
            watched = cycle.watched_from + self.window.length
            if now < watched < due:
                due = watched
        self.cycles.plan(cycle, due)
        if due < self.due:
            self.due = due

    def _schedule_all(self) -> None:
        for cycle in self.cycles.values():
            # `_attend` must still see a watch that has ended unnoticed.
            was_due = cycle.due <= self.now and self.rule.has_episodes
            count = cycle.count
            self._schedule(cycle)
            if was_due or (cycle.count != count and self.rule.has_episodes):
                self.cycles.plan(cycle, self.now)
                self.due = self.now

    def _attend(self, cycle: Cycle, cause: Cause) -> None:
        """Deal with a cycle that is due."""
        self._schedule(cycle)
        if cycle.ends > self.now:
            if self.rule.has_episodes:
                self._judge(cycle, cause)
        elif cycle.phase == "cooldown":
            self._empty(cycle)
            self._emit("cooldownended", cycle, _INTERNAL)
        else:
            self._empty(cycle)
            self._judge(
                cycle, cause, "windowexpired", _INTERNAL | {"total": cycle.total}
            )

    def _empty(self, cycle: Cycle) -> None:
        """Make a cycle idle, and forget it unless it is watched for silence."""
        cycle.live = new_marks(self._distinct)
        cycle.phase, cycle.ends, cycle.unmarked = "idle", NEVER, 0
        if self.rule.watches:
            self._schedule(cycle)
        else:
            self._forget(cycle)

    def _forget(self, cycle: Cycle) -> None:
        self.cycles.remove(cycle.key)
        self._resting = cycle
        self.is_out_of_keys = False
        if not self.cycles:
            self.due = self._next_heartbeat = NEVER

    def _dismiss(self, cycle: Cycle, cause: Cause) -> None:
        """Forget a cycle, whatever it holds."""
        self._clear(cycle, cause)
        self._empty(cycle)
        if cycle.key in self.cycles:
            self._forget(cycle)

    # What the rule makes of a count.

    def _pulse(self, cycle: Cycle) -> None:
        fields = self._trigger(cycle)
        if not self.rule.starts_over:
            # The earlier counts have had their own triggers.
            key = next(reversed(cycle.live.marks()))[0]
            self._emit(
                "triggered", cycle, fields | {"counted_keys": [key] if key else []}
            )
            return
        heartbeat = self._next_heartbeat
        self._empty(cycle)
        self._emit("triggered", cycle, fields)
        if self.settings.cooldown:
            self._resting = self._new_cycle("")
            self._next_heartbeat, self.due = heartbeat, min(self.due, heartbeat)
            cycle.phase, cycle.ends = "cooldown", self.now + self.settings.cooldown
            self._schedule(cycle)
            self._emit("cooldownstarted", cycle, _INTERNAL)

    def _trigger(self, cycle: Cycle) -> dict[str, Any]:
        """Take note of a trigger, and return the fields of its event."""
        self.last_triggered = self.now + self.wall_offset
        return {"total": cycle.total, "live_count": cycle.count, "marks": cycle.live}

    def _judge_all(self, cause: Cause) -> None:
        self.advance(self.now, cause)
        if self.rule.has_episodes:
            for cycle in self.cycles.values():
                self._judge(cycle, cause)

    def _judge(
        self,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
        *,
        was_active: bool = False,
    ) -> None:
        """Begin or end an episode if the rule says so, after reporting `event`."""
        count, rule = cycle.count, self.rule
        is_active = cycle.active_since is not None
        has_watched = self.now >= cycle.watched_from + self.window.length
        should_be = rule.is_active(count, is_active or was_active, has_watched)
        if should_be and self.disabled and rule.watches:
            should_be = False
        if should_be == is_active:
            if is_active and count > cycle.peak:
                cycle.peak = count
            if event:
                self._emit(event, cycle, fields)
        elif is_active:
            self._clear(cycle, cause, event, fields)
        else:
            cycle.active_since, cycle.peak = self.now, count
            self.active[cycle.key] = None
            self.cycles.note(cycle)
            # A candidate gives one event only, so `triggered` replaces `counted`.
            if event and event != "counted":
                self._emit(event, cycle, fields)
            by_time = _INTERNAL if cause == "time" else {}
            self._emit("triggered", cycle, self._trigger(cycle) | by_time)

    def _clear(
        self,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
    ) -> None:
        """End a cycle's episode, if it has one, after reporting `event`."""
        since, cycle.active_since = cycle.active_since, None
        if event:
            self._emit(event, cycle, fields)
        if since is None:
            return
        del self.active[cycle.key]
        if cycle.key in self.cycles:
            self.cycles.note(cycle)
        ended = {
            "cause": cause,
            "peak": cycle.peak,
            "duration": (self.now - since) / 1000,
        }
        self._emit("cleared", cycle, ended | (_INTERNAL if cause == "time" else {}))
