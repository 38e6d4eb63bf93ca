"""The state machine, which all five rules share.

A counter holds cycles. `separate` grouping runs one for each key, and the other
groupings run one for all keys. A cycle goes through these phases:

    idle --first count--> counting --last count expires, stop or reset--> idle
    counting --a pulse of `nth`--> idle, or cooldown --time or stop--> idle

An idle cycle is forgotten, unless the rule watches it for silence. The last one to be
forgotten is kept as `resting`, and stands for the counter while it has no other.

Every input does the same three things. It lets whatever is due happen first, because
windows are half-open. It changes a cycle, and calls `_schedule` to work out when that
cycle next needs attention. Then it asks the rule what the new count means. The window
says when counts expire, and the rule never changes anything itself.

Each event goes to the listener with its cycle as it stands just after that event. The
listener copies what it needs, and must not call back into the counter.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import UTC, tzinfo
from heapq import nsmallest
from typing import Any, Final

from .cycle import Cycle
from .cycles import Cycles
from .marks import LatestMarks, new_marks, rename_marks
from .model import (
    MAX_LIVE_KEYS,
    MAX_LIVE_MARKS,
    NEVER,
    Candidate,
    Cause,
    EventType,
    Phase,
    Reason,
    Settings,
    State,
)
from .rules import RULES
from .windows import new_window

type Fields = Mapping[str, Any] | None
type Listener = Callable[[EventType, Cycle, Fields], None]
"""Hears an event's type, its cycle, and any fields that this event adds."""

_IGNORED: Final = {"ignored": True}
_INTERNAL: Final = {"source": "internal"}


class Counter:
    """Counts candidates, and tells a listener what comes of them."""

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
        # The keys that were counted within the minimum gap.
        self._recent = LatestMarks()
        self._unsaved_recent = 0
        self._resting = self._new_cycle("")
        if self.rule.watches and not self._separate:
            self._schedule(self._open(""))

    # Questions, which change nothing.

    @property
    def count_limit(self) -> int | None:
        """Return the limit in force, if the rule has one."""
        return self.rule.limit if "count_limit" in self.rule.options else None

    def cycle(self, key: str | None = None) -> Cycle:
        """Return a key's cycle or, with no key, the one that the rule ranks first."""
        if key is None:
            return self.cycles.foremost() or self._resting
        key = key if self._separate else ""
        return self.cycles.get(key) or self._new_cycle(key)

    def state_of(self, cycle: Cycle) -> State:
        """Return a cycle's phase, or the rule's verdict if it has one."""
        if cycle.active_since is not None:
            return "active"
        return "full" if self.rule.is_full(cycle.count) else cycle.phase

    def state(self) -> State:
        """Return the state of the counter as a whole."""
        return "active" if self.active else self.state_of(self.cycle())

    def worst(self, number: int) -> list[Cycle]:
        """Return up to this many cycles by rank, but those in an episode first."""
        return nsmallest(
            number,
            self.cycles.values(),
            key=lambda cycle: (cycle.active_since is None, self._rank(cycle)),
        )

    def refusal(self, key: str) -> Reason | None:
        """Return why a candidate with this key would be ignored now, if it would."""
        if self.disabled:
            return "disabled"
        cycle = self.cycles.get(key if self._separate else "")
        if cycle is not None and cycle.phase == "cooldown":
            return "cooldown"
        gap = self.settings.min_gap
        if gap and self._recent.get(key, -NEVER) > self.now - gap:
            return "min_gap"
        if cycle is None:
            return "key_limit" if len(self.cycles) >= MAX_LIVE_KEYS else None
        return "limit" if self.rule.is_full(cycle.count) else None

    # Inputs.

    def count(self, now: int, candidate: Candidate) -> Reason | None:
        """Count a candidate, or ignore it and return why."""
        self.now = now
        if now >= self.due:
            self.advance(now)
        key = candidate["key"] or ""
        cycle = self.cycles.get(key if self._separate else "")
        if reason := self.refusal(key):
            self._ignore(cycle, candidate, reason)
            return reason
        if self.settings.min_gap:
            self._note_recent(key)

        cycle = cycle or self._open(key if self._separate else "")
        is_first = cycle.phase == "idle"
        if is_first:
            self.window.begin(now)
            cycle.phase, cycle.started = "counting", now
            cycle.total, cycle.ignored_count, cycle.last_ignored = 0, 0, None
        cycle.live.append((key, now))
        cycle.total += 1
        cycle.last_counted = candidate
        self.cycles.note(cycle, 1)
        # With `distinct`, a repeat may have renewed the oldest mark.
        if is_first or self._distinct:
            self._schedule(cycle)

        if self.rule.has_episodes:
            self._judge(cycle, "count", "counted")
        elif self.rule.pulses(cycle.count):
            self._pulse(cycle)
        else:
            self._emit("counted", cycle, None)
        cycles = self.cycles
        if cycles.most_marks > MAX_LIVE_MARKS and cycles.count_marks() > MAX_LIVE_MARKS:
            self._shed_a_mark(cycle)
        return None

    def stop(self, now: int, key: str | None = None) -> None:
        """End one key's cycle, or all, even in a cooldown."""
        self._cancel(now, key, "stopped", ("counting", "cooldown"))

    def reset(self, now: int, key: str | None = None) -> None:
        """End one key's cycle, or all, but leave a cooldown alone."""
        self._cancel(now, key, "reset", ("counting",))

    def break_run(self, now: int, key: str) -> None:
        """Reset the cycle that a key counts in, because a good reading has come."""
        self.advance(now)
        if (cycle := self.cycle(key)).count:
            self._cancel_cycle(cycle, "reset", "count")

    def set_disabled(self, now: int, disabled: bool) -> None:
        """Close or open the gate. Either one starts a watch for silence over."""
        self.advance(now)
        event: EventType = "disabled" if disabled else "enabled"
        if disabled == self.disabled:
            self._emit(event, self.cycle(), _IGNORED)
            return
        self.disabled = disabled
        self._emit(event, self.cycle(), None)
        if self.rule.watches:
            for cycle in self.cycles.values():
                cycle.watched_from = now
                self._schedule(cycle)
                self._clear(cycle, "command")

    def set_count_limit(self, now: int, count_limit: int) -> None:
        """Change the limit, and apply it to the counts that are live."""
        self.advance(now)
        self.rule = replace(self.rule, limit=count_limit)
        self._emit("countlimitset", self.cycle(), {"value": count_limit})
        while self.rule.starts_over and self.rule.pulses(self.cycle().count):
            self._pulse(self.cycle())
        self._judge_all("command")

    def set_window(self, now: int, window: int) -> None:
        """Change the window, and expire whatever no longer fits in it."""
        self.advance(now)
        self.window.length = window
        self._schedule_all()
        self._emit("windowset", self.cycle(), {"value": window / 1000})
        self._judge_all("command")

    def reject(self, now: int, event: EventType, value: object) -> None:
        """Report an attempt to set an invalid value."""
        self.advance(now)
        self._emit(event, self.cycle(), _IGNORED | {"value": value})

    def query(self, now: int, key: str | None = None) -> None:
        """Report a cycle."""
        self.advance(now)
        self._emit("query", self.cycle(key), None)

    def join(self, now: int, key: str) -> None:
        """Watch a member of the target for silence, even before its first count."""
        self.advance(now)
        has_room = key in self.cycles or len(self.cycles) < MAX_LIVE_KEYS
        if not (self.rule.watches and self._separate):
            return
        if not has_room:
            self.is_out_of_keys = True
        elif not (cycle := self.cycles.get(key) or self._open(key)).is_member:
            cycle.is_member = True
            self._schedule(cycle)

    def set_members(self, now: int, keys: Collection[str]) -> None:
        """Watch the members of the target, and forget those that have left it."""
        self.advance(now)
        for cycle in list(self.cycles.values()):
            if cycle.is_member and cycle.key not in keys:
                self._dismiss(cycle, "left")
        for key in sorted(keys):
            self.join(now, key)

    def rename(self, now: int, old: str, new: str) -> None:
        """Carry a key's counts over to its new name."""
        self.advance(now)
        rename_marks(self._recent, old, new)
        self._unsaved_recent = len(self._recent)
        if old in self.cycles and new in self.cycles:
            self._dismiss(self.cycles[new], "left")
        if cycle := self.cycles.get(old if self._separate else ""):
            rename_marks(cycle.live, old, new)
            self.cycles.remove(cycle.key)
            cycle.key = new if self._separate else ""
            self.cycles.note(cycle, len(cycle.live))
            self._schedule(cycle)
        self.active = {new if key == old else key: None for key in self.active}
        for each in (cycle, self._resting):
            if each and each.last_counted and each.last_counted["key"] == old:
                each.last_counted = {**each.last_counted, "key": new}

    def follow_clock(self, now: int, wall_offset: int, zone: tzinfo) -> None:
        """Take note of the system clock and the time zone, if they have changed."""
        self.now, self.wall_offset, self.zone = now, wall_offset, zone
        self.window.follow_clock(now, wall_offset, zone)
        self._schedule_all()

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
            self.window.trim(cycle, now)
            cycle.ends = self.window.ends(cycle) if cycle.count else now
        cycle.due = cycle.ends
        if self.rule.watches and not self.disabled:
            watched = cycle.watched_from + self.window.length
            if now < watched < cycle.due:
                cycle.due = watched
        self.cycles.note(cycle)
        if cycle.due < self.due:
            self.due = cycle.due

    def _schedule_all(self) -> None:
        for cycle in self.cycles.values():
            # `_attend` must still see a watch that has ended unnoticed.
            was_due = cycle.due <= self.now and self.rule.has_episodes
            count = cycle.count
            self._schedule(cycle)
            if was_due or (cycle.count != count and self.rule.has_episodes):
                cycle.due = self.due = self.now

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

    def _cancel(
        self, now: int, key: str | None, event: EventType, phases: tuple[Phase, ...]
    ) -> None:
        self.advance(now)
        watches = self.rule.watches
        chosen = self.cycles.values() if key is None else [self.cycles.get(key)]
        live = [
            cycle for cycle in chosen if cycle and (watches or cycle.phase in phases)
        ]
        if not live:
            self._emit(event, self.cycle(key), None if watches else _IGNORED)
        for cycle in live:
            self._cancel_cycle(cycle, event, "command")
        if key is None:
            self.short_until = -NEVER

    def _cancel_cycle(self, cycle: Cycle, event: EventType, cause: Cause) -> None:
        cycle.ignored_count, cycle.last_ignored = 0, None
        if self.rule.watches:
            cycle.watched_from = self.now
        self._empty(cycle)
        self._clear(cycle, cause, event)
        if self.rule.watches and self._separate and not cycle.is_member:
            self._forget(cycle)

    def _ignore(
        self, cycle: Cycle | None, candidate: Candidate, reason: Reason
    ) -> None:
        settings = self.settings
        if cycle is None:
            cycle = self._resting
            self.is_out_of_keys |= reason == "key_limit"
        else:
            renews = settings.cooldown_mode == "until_quiet" and settings.cooldown
            if reason == "cooldown" and renews:
                cycle.ends = cycle.due = self.now + settings.cooldown
                self.due = min(self.due, cycle.due)
                self.cycles.note(cycle)
        cycle.ignored_count += 1
        cycle.last_ignored = self.now + self.wall_offset
        fields = {"ignored": True, "reason": reason, "candidate": candidate}
        self._emit("counted", cycle, fields)

    def _note_recent(self, key: str) -> None:
        recent = self._recent
        recent.drop_until(self.now - self.settings.min_gap)
        recent.append((key, self.now))
        self._unsaved_recent += 1
        if len(recent) > MAX_LIVE_KEYS:
            recent.drop_oldest()

    def _shed_a_mark(self, latest: Cycle) -> None:
        """Make room, because the counter holds too many marks."""
        if not (self.window.slides or self._distinct):
            # These counts all expire together, so a number is enough for them.
            if len(latest.live) > 1:
                latest.live.drop_oldest()
                latest.unmarked += 1
                self.cycles.note(latest)
            return
        cycle = self.cycles.oldest() or latest
        self.short_until = cycle.ends
        cycle.live.drop_oldest()
        self._attend(cycle, "left")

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
