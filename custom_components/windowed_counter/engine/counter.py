"""What can be asked of a counter, and done to it. `machine.py` says how it works."""

from collections.abc import Collection
from dataclasses import replace
from datetime import tzinfo
from heapq import nsmallest
from operator import itemgetter
from typing import Final

from .cycle import Cycle
from .machine import Machine
from .marks import rename_marks
from .model import (
    MAX_COUNT,
    MAX_LIVE_KEYS,
    MAX_LIVE_MARKS,
    NEVER,
    Candidate,
    Cause,
    EventType,
    Fields,
    Reason,
    State,
)
from .windows import Window

_IGNORED: Final = {"ignored": True}


class Counter(Machine):
    """Takes candidates and commands, and answers questions."""

    # Questions, which change nothing.

    @property
    def count_limit(self) -> int | None:
        """Return the limit in force, if the rule has one."""
        return self.rule.limit if "count_limit" in self.rule.options else None

    @property
    def needs_key(self) -> bool:
        """Return whether a candidate with no key would begin a watch of nobody."""
        return self.is_separate and self.rule.watches

    def state_of(self, cycle: Cycle) -> State:
        """Return a cycle's phase, or the rule's verdict if it has one."""
        if cycle.active_since is not None:
            return "active"
        return "full" if self.rule.is_full(cycle.count) else cycle.phase

    def state(self) -> State:
        """Return the state of the counter as a whole."""
        return "active" if self.active else self.state_of(self.cycle())

    def next_change(self) -> tuple[int, Cycle]:
        """Return when time alone will change the state, and the deciding cycle."""
        state, rule = self.state(), self.rule
        # One silent key turns a watch on. Any other state lasts while a key is in it.
        is_watching = rule.watches and not self.active
        changes = [
            (rule.next_change(self, cycle), cycle)
            for cycle in self.cycles.values()
            if is_watching or self.state_of(cycle) == state
        ]
        pick = min if is_watching else max
        return pick(changes, key=itemgetter(0), default=(NEVER, self.resting))

    def worst(self, number: int) -> list[Cycle]:
        """Return up to this many cycles by rank, but those in an episode first."""
        return nsmallest(number, self.cycles.values(), key=self.rank)

    def refusal(self, key: str) -> Reason | None:
        """Return why a candidate with this key would be ignored now, if it would."""
        if self.disabled:
            return "disabled"
        cycle = self.cycles.get(key if self.is_separate else "")
        if cycle is not None and cycle.phase == "cooldown":
            return "cooldown"
        gap = self.settings.min_gap
        if gap and self.recent.get(key, -NEVER) > self.now - gap:
            return "min_gap"
        if cycle is None:
            return "key_limit" if len(self.cycles) >= MAX_LIVE_KEYS else None
        count = cycle.count
        return "limit" if self.rule.is_full(count) or count >= MAX_COUNT else None

    # Inputs.

    def count(self, now: int, candidate: Candidate) -> Reason | None:
        """Count a candidate, or ignore it and return why."""
        self.now = now
        if now >= self.due:
            self.advance(now)
        key = candidate["key"] or ""
        cycle = self.cycles.get(key if self.is_separate else "")
        if reason := self.refusal(key):
            self._ignore(cycle, candidate, reason)
            return reason
        if self.settings.min_gap:
            self._note_recent(key)

        cycle = cycle or self.open(key if self.is_separate else "")
        if learns := self.window.learns:
            self.window.learn(cycle, now)
        if is_first := cycle.phase == "idle":
            self._begin(cycle)
        elif not (self.window.expires or self.is_distinct):
            # The latest mark stays, to tell when and where the last count was made.
            cycle.unmarked += len(cycle.live)
            cycle.live.clear()
        cycle.live.append((key, now))
        cycle.total += 1
        cycle.last_counted = candidate
        self.last_count = (now, now + self.wall_offset)
        self.cycles.note(cycle, 1)
        # A repeat may have renewed the oldest mark, or changed what has been learnt.
        if is_first or self.is_distinct or learns:
            self.schedule(cycle)

        self.rule.counted(self, cycle)
        cycles = self.cycles
        if cycles.most_marks > MAX_LIVE_MARKS and cycles.count_marks() > MAX_LIVE_MARKS:
            self.shed_a_mark(cycle)
        return None

    def stop(self, now: int, key: str | None = None) -> None:
        """End one key's cycle, or all, even in a cooldown."""
        self._cancel(now, key, "stopped")

    def reset(self, now: int, key: str | None = None) -> None:
        """End one key's cycle, or all, but leave a cooldown alone."""
        self._cancel(now, key, "reset")

    def break_row(self, now: int, key: str) -> None:
        """Reset the cycle that a key counts in, because a good value has come."""
        self.advance(now)
        if (cycle := self.cycle(key)).count or cycle.active_since is not None:
            self._cancel_cycle(cycle, "reset", "count")

    def set_disabled(self, now: int, disabled: bool) -> None:
        """Turn the switch. Off ends all episodes, and on starts every watch over."""
        self.advance(now)
        event: EventType = "disabled" if disabled else "enabled"
        if disabled == self.disabled:
            self.emit(event, self.cycle(), _IGNORED)
            return
        self.disabled, self.seen.gap_ends = disabled, None
        if not disabled:
            self.seen.since = self.seen.past_from = self.wall_time
        self.emit(event, self.cycle(), None)
        for cycle in self.cycles.values():
            if self.window.learns and not disabled:
                # The time for which the switch was off has not been watched.
                cycle.habit = cycle.habit.skip(now - cycle.watched_from)
            self.rule.watch(cycle, now)
        self.schedule_all()
        self.judge_all("command")

    def set_count_limit(self, now: int, count_limit: int) -> None:
        """Change the limit, and apply it to the counts that are live."""
        self.advance(now)
        self.rule = replace(self.rule, limit=count_limit)
        self.emit("countlimitset", self.cycle(), {"value": count_limit})
        self.rule.limit_set(self)
        self.judge_all("command")

    def set_count(self, now: int, key: str, count: int) -> None:
        """Put a number in place of a count that never expires, and judge it."""
        self.advance(now)
        cycle = self.cycles.get(key)
        is_cooling = cycle is not None and cycle.phase == "cooldown"
        if is_cooling or (cycle is None and len(self.cycles) >= MAX_LIVE_KEYS):
            self.emit("countset", self.cycle(key), _IGNORED | {"value": count})
            return
        cycle = cycle or self.open(key)
        if count and cycle.phase == "idle":
            self._begin(cycle)
        self.empty(cycle)
        cycle.unmarked = cycle.total = count
        cycle.phase = "counting" if count else "idle"
        self.emit("countset", cycle, {"value": count})
        self.settle(cycle)
        self.rule.limit_set(self)
        self.rule.judge(self, cycle, "command")

    def set_window(self, now: int, window: int) -> None:
        """Change the window, and expire whatever no longer fits in it."""
        self.advance(now)
        before = replace(self.window)
        self.window.length = window
        self.widen(before, now, "command")
        self.schedule_all()
        self.emit("windowset", self.cycle(), {"value": window / 1000})
        self.judge_all("command")

    def widen(self, before: Window, moment: int, cause: Cause) -> None:
        """Take note of what is missing, if the window has outgrown the one before."""
        start, now = before.start(moment), self.now
        if self.seen.since is None or self.window.start(now) >= start:
            return
        ends, wall = before.expired_until(moment), start + self.wall_offset
        self.seen.open_gap(ends, wall, cause, not self.disabled)
        for cycle in self.cycles.values():
            if cycle.watched_from < start:
                self.rule.watch(cycle, start)

    def reject(self, now: int, event: EventType, value: object) -> None:
        """Report an attempt to set an invalid value."""
        self.advance(now)
        self.emit(event, self.cycle(), _IGNORED | {"value": value})

    def query(self, now: int, key: str | None = None) -> None:
        """Report a cycle."""
        self.advance(now)
        self.emit("query", self.cycle(key), None)

    def flag(self, now: int, candidate: Candidate) -> None:
        """Begin a key's episode, because its source says so."""
        self.advance(now)
        cycle = self.open(candidate["key"] or "")
        cycle.last_counted = candidate
        self.schedule(cycle)
        self.begin_episode(cycle, "time")

    def unflag(self, now: int, key: str, cause: Cause, fields: Fields = None) -> None:
        """Forget a key and end any episode of it, because its source says so."""
        self.advance(now)
        if cycle := self.cycles.get(key):
            self.end_episode(cycle, cause, more=fields)
            self.dismiss(cycle, cause)

    def join(self, now: int, key: str) -> None:
        """Take note of a member of the target."""
        self.advance(now)
        self._add_member(key)
        self._look(key)

    def leave(self, now: int, key: str) -> None:
        """Take note that a member has left the target."""
        self.advance(now)
        self._drop_member(key)
        self._look(key, "left")

    def set_members(self, now: int, keys: Collection[str]) -> None:
        """Take note of all the members, and forget those that have left."""
        self.advance(now)
        self.seen.members = self.seen.members or set()
        for key in sorted({*self.seen.members, *self.cycles}.difference(keys)):
            self._drop_member(key)
        for key in sorted(keys):
            self._add_member(key)
        self._look(None, "left")

    def set_presence(self, now: int, key: str, is_out: bool, in_range: bool) -> None:
        """Take note of whether a member can be heard, and of its last reading."""
        self.advance(now)
        seen = self.seen
        if key not in (seen.members or ()):
            return
        is_good_reading = key in seen.in_range and not in_range
        (seen.out.add if is_out else seen.out.discard)(key)
        (seen.in_range.add if in_range else seen.in_range.discard)(key)
        if self.active:
            self._look(key, "count" if is_good_reading else "time")

    def set_blind(self, now: int, is_blind: bool) -> None:
        """Take note that the counter cannot hear any source, or that it can again."""
        self.advance(now)
        self.seen.is_blind, self.saved_last_count = is_blind, self.last_count
        self._look(None)

    def rename(self, now: int, old: str, new: str) -> None:
        """Carry a key's counts over to its new name."""
        self.advance(now)
        rename_marks(self.recent, old, new)
        self.unsaved_recent = len(self.recent)
        if old in self.cycles and new in self.cycles:
            self.dismiss(self.cycles[new], "left")
        if cycle := self.cycles.get(old if self.is_separate else ""):
            rename_marks(cycle.live, old, new)
            self.cycles.remove(cycle.key)
            cycle.key = new if self.is_separate else ""
            self.cycles.note(cycle, len(cycle.live))
            self.schedule(cycle)
        for keys in (self.seen.members or set(), self.seen.out, self.seen.in_range):
            if old in keys:
                keys.remove(old)
                keys.add(new)
        self.active = {new if key == old else key: None for key in self.active}
        for each in (cycle, self.resting):
            if each and each.last_counted and each.last_counted["key"] == old:
                each.last_counted = {**each.last_counted, "key": new}

    def follow_clock(self, now: int, wall_offset: int, zone: tzinfo) -> None:
        """Take note of the system clock and the time zone, if they have changed."""
        self.seen.note_pause(now + self.wall_offset, now + wall_offset)
        self.now, self.wall_offset, self.zone = now, wall_offset, zone
        self.window.follow_clock(now, wall_offset, zone)
        self.schedule_all()

    # The steps that inputs are made of.

    def _begin(self, cycle: Cycle) -> None:
        self.window.begin(self.now)
        cycle.phase, cycle.started = "counting", self.now
        cycle.total, cycle.ignored_count, cycle.last_ignored = 0, 0, None

    def _look(self, key: str | None, cause: Cause = "time") -> None:
        """Tell the rule that more or less is seen of one source, or of all."""
        keys = [key] if key is not None and self.is_separate else list(self.active)
        for each in keys:
            if each in self.active:
                self.rule.look(self, self.cycles[each], cause)

    def _add_member(self, key: str) -> None:
        seen = self.seen
        members = seen.members = seen.members or set()
        if key not in members:
            members.add(key)
            # It is out until it has been heard from.
            seen.out.add(key)
        self.rule.joined(self, key)

    def _drop_member(self, key: str) -> None:
        for keys in (self.seen.members or set(), self.seen.out, self.seen.in_range):
            keys.discard(key)
        if (cycle := self.cycles.get(key)) and cycle.is_member:
            self.dismiss(cycle, "left")

    def _cancel(self, now: int, key: str | None, event: EventType) -> None:
        self.advance(now)
        chosen = self.cycles.values() if key is None else [self.cycles.get(key)]
        live = [
            cycle
            for cycle in chosen
            if cycle and (event == "stopped" or cycle.phase != "cooldown")
        ]
        if not live:
            self.emit(event, self.cycle(key), None if self.rule.watches else _IGNORED)
        if any(cycle.count for cycle in live):
            self.previous_count = self.shown_count() if key is None else live[0].count
        if self.window.learns:
            self._retire(live)
        for cycle in live:
            self._cancel_cycle(cycle, event, "command")
        self.seen.past_from = self.wall_time
        if key is None:
            self.seen.since, self.seen.short_until = self.seen.past_from, -NEVER
        self.close_gap()

    def _retire(self, cycles: list[Cycle]) -> None:
        """Keep what was learnt of the keys that are watched only until a reset."""
        retired = self.retired | {
            cycle.key: cycle.habit.saved()
            for cycle in cycles
            if self.is_separate and not cycle.is_member
        }
        self.retired = dict(list(retired.items())[-MAX_LIVE_KEYS:])

    def _cancel_cycle(self, cycle: Cycle, event: EventType, cause: Cause) -> None:
        cycle.ignored_count, cycle.last_ignored = 0, None
        self.rule.watch(cycle, self.now)
        self.empty(cycle)
        self.end_episode(cycle, cause, event)
        if self.is_separate and not cycle.is_member:
            self.dismiss(cycle, cause)
        else:
            self.settle(cycle)

    def _ignore(
        self, cycle: Cycle | None, candidate: Candidate, reason: Reason
    ) -> None:
        settings = self.settings
        if cycle is None:
            cycle = self.resting
            self.is_out_of_keys |= reason == "key_limit"
        else:
            renews = settings.cooldown_mode == "until_quiet" and settings.cooldown
            if reason == "cooldown" and renews:
                cycle.ends = self.now + settings.cooldown
                self.schedule(cycle)
        cycle.ignored_count += 1
        cycle.last_ignored = self.wall_time
        fields = {"ignored": True, "reason": reason, "candidate": candidate}
        self.emit("counted", cycle, fields)

    def _note_recent(self, key: str) -> None:
        recent = self.recent
        recent.drop_until(self.now - self.settings.min_gap)
        recent.append((key, self.now))
        self.unsaved_recent += 1
        if len(recent) > MAX_LIVE_KEYS:
            recent.drop_oldest()

    def shed_a_mark(self, latest: Cycle) -> None:
        """Make room, because the counter holds too many marks."""
        if not (self.window.slides or self.is_distinct):
            # These counts all expire together, so a number is enough for them.
            if len(latest.live) > 1:
                latest.live.drop_oldest()
                latest.unmarked += 1
                self.cycles.note(latest)
            return
        cycle = self.cycles.oldest() or latest
        self.seen.short_until = cycle.ends
        cycle.live.drop_oldest()
        self.attend(cycle, "left")
