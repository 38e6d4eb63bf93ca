"""The counter: every input that it takes, and every step that follows from one.

Theory of operation
===================

A counter holds cycles. `separate` grouping runs one for each key, and the other
groupings run one for all keys. A cycle has three parts: its live `Counts`, its
`Episode` if it is in one, and its `Watch` for silence. Each part is changed only by
the file that defines it, and only when this file says so.

Every input (see `inputs.py`) comes in at `take`. A candidate takes these three steps,
and the other inputs take those that they need.

1. It lets whatever is due happen first (`advance`). So a count that expires at the
   very moment of a new one is gone before that is counted.
2. It changes a cycle, and works out when that cycle is next due (`_schedule`).
3. It asks the rule what the count now means, and acts on that (`_judge`, `_pulse`).

A cycle with nothing left in it is forgotten, unless the rule keeps it. The `Window`
says when counts expire, `Hearing` which sources can be heard, and `Coverage` how far
back the counter knows.

A rule answers with a pulse, which is a trigger that stands alone, or with an episode,
which lasts from a `triggered` event to a `cleared` one. Only `_begin_episode` and
`_end_episode` fire those two for an episode. A command, an edit or its source's leaving
ends an episode at once. Otherwise it ends when the rule no longer says `stays_on`, and
none of these stands in the way:

- The recorder is being asked for counts that the counter lacks (`Coverage`).
- Its source cannot be heard, or that source's last reading is bad (`Hearing`).
- Its source has not been heard for long enough since it came back (`Episode`).

The counter has no clock. Its caller gives the time with each input, and calls
`advance` when `due` has come. Each event goes to the listener, with its cycle as it
stands just after that event. The listener copies what it needs, and must not give the
counter an input.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from heapq import nsmallest
from operator import itemgetter
from typing import Any, Final

from . import inputs
from .coverage import Coverage
from .cycles import Cycle, Cycles
from .episode import Episode
from .hearing import Hearing
from .marks import RecentKeys, newest
from .model import (
    ALL_CLEARS,
    MAX_COUNT,
    MINUTE,
    NEVER,
    USUAL_LIMITS,
    Candidate,
    Cause,
    Doubt,
    EventType,
    Fields,
    Limits,
    Reason,
    Settings,
    State,
    Wait,
)
from .rules import rule_of
from .snapshot import InForce, Snapshot
from .watch import Watch
from .windows import Window, window_of

type Listener = Callable[[EventType, Cycle, Fields], None]
"""Hears an event's type, its cycle, and any fields that this event adds."""

_IGNORED: Final = {"ignored": True}
_BY_TIME: Final = {"source": "internal"}
_LONGEST_DOUBT: Final = 2 * MINUTE


class Counter:
    """Takes inputs, tells a listener what comes of them, and answers questions."""

    def __init__(
        self,
        settings: Settings,
        listener: Listener = lambda *_: None,
        now: int = 0,
        has_past: bool = False,
        limits: Limits = USUAL_LIMITS,
    ) -> None:
        self.settings = settings
        self.rule, self.window = rule_of(settings), window_of(settings)
        self.disabled = False
        self._emit = listener

        self.now = now
        # Nothing happens by itself before this time.
        self.due = self.next_heartbeat = NEVER
        # Wall time minus the counter's own time, and the time zone of the calendar.
        self.wall_offset = 0
        self.zone: tzinfo = UTC

        self.cycles = Cycles(self.rank, settings.is_distinct, limits)
        self.coverage = Coverage(has_past)
        self.hearing = Hearing(settings.is_separate)
        # The keys that were counted within the minimum gap.
        self.recent = RecentKeys()
        # When the last trigger was. It is a wall time, so that it stays true if the
        # counter's own clock stands still.
        self.last_triggered: int | None = None
        # The counter's time and the wall time of the last count.
        self.last_count: Sequence[int] = ()
        # The count at the end of the last calendar period, or at the last reset.
        self.previous_count: int | None = None
        self._open_shared_watch()

    # Questions, which change nothing.

    @property
    def wall_time(self) -> int:
        """Return the present as a wall time."""
        return self.now + self.wall_offset

    @property
    def active(self) -> Collection[str]:
        """Return the keys that are in an episode, the oldest episode first."""
        return self.cycles.active

    @property
    def count_limit(self) -> int | None:
        """Return the limit in force, if the rule has one."""
        return self.rule.limit if "count_limit" in self.rule.options else None

    @property
    def needs_key(self) -> bool:
        """Return whether each candidate must have a key.

        A counter that watches each key for silence would otherwise wait for ever for
        the empty key to come again.
        """
        return self.settings.is_separate and self.rule.watches

    @property
    def is_settable(self) -> bool:
        """Return whether a count is a plain number, which needs no marks to be kept."""
        return not (self.window.expires or self.settings.is_distinct)

    @property
    def in_force(self) -> InForce:
        """Return the rule, the window and the grouping as they are now."""
        return InForce(self.rule, self.window, self.settings.grouping)

    @property
    def doubt(self) -> Doubt | None:
        """Return a test for values that may come from a cache, if that matters.

        It matters to a rule that takes each report for a sign of life.
        """

        def is_doubtful(came_back: float, at: float) -> bool:
            span = min(_LONGEST_DOUBT, self.window.length / 10)
            return abs(at - came_back) < span or abs(at - self.hearing.woke_at) < span

        return is_doubtful if self.rule.watches else None

    def cycle(self, key: str | None = None) -> Cycle:
        """Return a key's cycle or, with no key, the one that most deserves a look."""
        if key is None:
            return self.cycles.foremost()
        key = key if self.settings.is_separate else ""
        return self.cycles.get(key) or self.cycles.new(key)

    def worst(self, number: int) -> list[Cycle]:
        """Return up to this many cycles, those that most deserve attention first."""
        return nsmallest(number, self.cycles.values(), key=self.rank)

    def state_of(self, cycle: Cycle) -> State:
        """Return `active` or `full` if a cycle is either, and otherwise its phase."""
        if cycle.episode:
            return "active"
        return "full" if self.rule.is_full(cycle.count) else cycle.counts.phase

    def state(self) -> State:
        """Return the state of the counter as a whole."""
        return "active" if self.cycles.active else self.state_of(self.cycle())

    def shown_count(self) -> int:
        """Return the highest or lowest count, or the sum for a rule with no limit."""
        if self.settings.is_judged:
            return len(self.active)
        return self.cycle().count if self.count_limit else self.cycles.count_all()

    def refusal(self, key: str) -> Reason | None:
        """Return why a candidate with this key would be ignored now, if it would."""
        if self.disabled:
            return "disabled"
        cycle = self.cycles.get(key if self.settings.is_separate else "")
        if cycle and cycle.counts.phase == "cooldown":
            return "cooldown"
        gap = self.settings.min_gap
        if gap and self.recent.get(key, -NEVER) > self.now - gap:
            return "min_gap"
        if cycle is None:
            return None if self.cycles.has_room else "key_limit"
        count = cycle.count
        return "limit" if self.rule.is_full(count) or count >= MAX_COUNT else None

    def waits_for(self, cycle: Cycle) -> Wait | None:
        """Return why an episode goes on although its count is low enough to end it."""
        episode, rule = cycle.episode, self.rule
        if not (episode and rule.holds_episodes) or rule.stays_on(cycle.count):
            return None
        is_held = self.now < episode.held_until
        return self.hearing.wait_of(cycle.key) or ("time" if is_held else None)

    def next_change_of(self, cycle: Cycle) -> int:
        """Return when time alone will change a cycle's state, or `NEVER`."""
        may_be_held = cycle.episode and self.rule.holds_episodes
        if may_be_held and self.hearing.wait_of(cycle.key):
            return NEVER
        return self.rule.next_change(cycle, self.window)

    def next_change(self) -> tuple[int, Cycle]:
        """Return when time alone will change the state, and the deciding cycle."""
        state = self.state()
        # A counter that watches for silence turns on as soon as its first key does. Any
        # other state lasts until the last key has left it.
        is_watching = self.rule.watches and not self.active
        changes = [
            (self.next_change_of(cycle), cycle)
            for cycle in self.cycles.values()
            if is_watching or self.state_of(cycle) == state
        ]
        pick = min if is_watching else max
        return pick(changes, key=itemgetter(0), default=(NEVER, self.cycles.resting))

    def rank(self, cycle: Cycle) -> tuple[bool, tuple[int, int]]:
        """Return a score that is lowest for the cycle that most deserves a look."""
        return cycle.episode is None, self.rule.rank(cycle)

    # Inputs. Nothing changes a counter but `take` and `advance`.

    def take(self, now: int, item: inputs.Input) -> Reason | None:
        """Take an input. For a candidate that is ignored, return why."""
        match item:
            case Candidate():
                self.advance(now)
                return self._count(item)
            case inputs.Restored(saved, wall_offset, zone):
                self._restore(saved, wall_offset, zone)
            case inputs.Restarted(before, wall_offset, counts_the_same):
                self._resume(now, before, wall_offset, counts_the_same)
            case inputs.ClockSet(wall_offset, zone):
                self._follow_clock(now, wall_offset, zone)
            case _:
                # Any other input leaves the clock as it is, so whatever is due by now
                # can happen first.
                self.advance(now)
                self._apply(item)
        return None

    def _apply(self, item: inputs.Input) -> None:
        match item:
            case inputs.Presence(key, is_unavailable, is_bad):
                self._set_presence(key, is_unavailable, is_bad)
            case inputs.GoodValue(key):
                if (cycle := self.cycle(key)).count or cycle.episode:
                    self._cancel_cycle(cycle, "reset", "count")
            case inputs.Skipped(key):
                self.cycle(key).watch.skip_to(self.now)
            case inputs.Members(keys):
                self._set_members(keys)
            case inputs.Joined(key):
                self._add_member(key)
                self._review_holds(key)
            case inputs.Left(key):
                self._drop_member(key)
                self._review_holds(key, "left")
            case inputs.Renamed(old, new):
                self._rename(old, new)
            case inputs.Flagged(candidate):
                self._flag(candidate)
            case inputs.Unflagged(key, cause, fields) if key in self.cycles:
                self._dismiss(self.cycles[key], cause, fields)

            case inputs.Reset(key):
                self._cancel(key, "reset")
            case inputs.Stop(key):
                self._cancel(key, "stopped")
            case inputs.Switch(is_on):
                self._set_disabled(not is_on)
            case inputs.SetLimit(limit):
                self._set_count_limit(limit)
            case inputs.SetWindow(length):
                self._set_window(length)
            case inputs.SetCount(key, count):
                self._set_count(key, count)
            case inputs.Reject(event, value):
                self._emit(event, self.cycle(), _IGNORED | {"value": value})
            case inputs.Query(key):
                self._emit("query", self.cycle(key), None)

            case inputs.Blindness(is_blind):
                self.hearing.set_blind(is_blind)
                self._review_holds(None)
            case inputs.Woke(wall):
                self.hearing.wake(wall)
            case inputs.Listening() if self.coverage.since is None:
                self.coverage.open_gap(
                    self.now, self.wall_time, "count", not self.disabled
                )
                self._ask_for_silences()
            case inputs.Filled(cycles, since, short_until):
                self._fill(cycles, since, short_until)
            case inputs.Learnt(lessons):
                self._learn(lessons)
            case inputs.Edited(settings):
                before = self.in_force
                self.settings, self.window = settings, window_of(settings)
                self._resume(self.now, before, self.wall_offset, True)
            case inputs.Closing():
                self.cycles.note_ignored()
            case inputs.Deleted():
                self._start_afresh()

    def advance(self, now: int, cause: Cause = "time") -> None:
        """Let everything happen that is due by `now`."""
        self.now = now
        if now < self.due:
            return
        window = self.window
        if now >= window.deadline:
            # A calendar period is over, so its count becomes the previous count. If a
            # whole period has passed since, that one had no counts.
            self.previous_count = (
                self.shown_count() if window.has_just_ended(now) else 0
            )
        while (cycle := self.cycles.soonest()) and cycle.due <= now:
            self._attend(cycle, cause)
        if self.previous_count:
            # The new period must end too, so that the previous count can become zero.
            window.begin(now)
        if self.next_heartbeat <= now:
            # After a stall, one heartbeat is fired, and not all that were missed.
            period, missed = self.settings.heartbeat, now - self.next_heartbeat
            self.next_heartbeat = now + period - missed % period
            self._emit("query", self.cycle(), _BY_TIME)
        self.due = min(cycle.due if cycle else NEVER, self.next_heartbeat, self._lapse)

    @property
    def _lapse(self) -> int:
        """Return when the previous count becomes zero, if nothing is counted."""
        return self.window.deadline if self.previous_count else NEVER

    def _follow_clock(self, now: int, wall_offset: int, zone: tzinfo) -> None:
        self._set_clock(now, wall_offset)
        self.zone = zone
        self.window.follow_clock(now, wall_offset, zone)
        self._schedule_all()

    def _set_clock(self, now: int, wall_offset: int) -> None:
        self.coverage.note_pause(now + self.wall_offset, now + wall_offset)
        self.now, self.wall_offset = now, wall_offset

    # The life of a cycle.

    def _open(self, key: str) -> Cycle:
        """Return a new cycle. It is added to `cycles` when it is first scheduled."""
        if self.settings.heartbeat and not self.cycles:
            self.next_heartbeat = self.now + self.settings.heartbeat
            self.due = min(self.due, self.next_heartbeat)
        cycle = self.cycles.new(key)
        self._restart_watch(cycle, self.now)
        self.window.begin_learning(cycle.watch, self.now, self.cycles.retired.get(key))
        return cycle

    def _open_shared_watch(self) -> None:
        """Open the one shared cycle now, if the rule must notice that nothing comes."""
        if self.rule.watches and not self.settings.is_separate:
            self._schedule(self._open(""))

    def _restart_watch(self, cycle: Cycle, since: int) -> None:
        if self.rule.watches:
            cycle.watch.restart(since)

    def _schedule(self, cycle: Cycle) -> None:
        """Drop a cycle's expired counts, and work out when it is next due."""
        now, window, counts = self.now, self.window, cycle.counts
        counts.expire(now, window, window.length_of(cycle.watch))
        due = counts.ends
        if cycle.episode and now < cycle.episode.held_until < due:
            due = cycle.episode.held_until
        first = self.rule.first_verdict(cycle, window)
        if now < first < due and not self.disabled:
            due = first
        self.cycles.plan(cycle, due)
        self.due = min(self.due, due)

    def _schedule_all(self) -> None:
        """Schedule each cycle anew. One whose count has changed is due at once."""
        self.due = min(self.due, self._lapse)
        for cycle in self.cycles.values():
            was_due, count = cycle.due <= self.now, cycle.count
            self._schedule(cycle)
            if was_due or cycle.count != count:
                self.cycles.plan(cycle, self.now)
                self.due = self.now

    def _attend(self, cycle: Cycle, cause: Cause) -> None:
        """Let a cycle's counts or its cooldown expire, and judge what is left."""
        counts = cycle.counts
        self._schedule(cycle)
        if counts.ends > self.now:
            self._judge(cycle, cause)
        elif counts.phase == "cooldown":
            counts.empty()
            self._emit("cooldownended", cycle, _BY_TIME)
        else:
            counts.empty()
            fields = _BY_TIME | {"total": counts.total}
            self._judge(cycle, cause, "windowexpired", fields)
        if counts.phase == "idle":
            self._settle(cycle)

    def _settle(self, cycle: Cycle) -> None:
        """Schedule a cycle, or forget it if nothing is left of it."""
        if cycle.counts.phase != "idle" or self.rule.keeps(cycle):
            self._schedule(cycle)
        else:
            self._forget(cycle)

    def _dismiss(self, cycle: Cycle, cause: Cause, more: Fields = None) -> None:
        """End a cycle's episode, drop its counts, and forget it."""
        self._end_episode(cycle, cause, more=more)
        cycle.counts.empty()
        self._forget(cycle)

    def _forget(self, cycle: Cycle) -> None:
        self.cycles.forget(cycle)
        if not self.cycles:
            self.next_heartbeat, self.due = NEVER, self._lapse

    # Pulses.

    def _pulse(self, cycle: Cycle) -> None:
        """Fire a trigger, and start over or cool down if the rule calls for it."""
        counts, fields = cycle.counts, self._note_trigger(cycle)
        if not self.rule.starts_over:
            # This rule gave each earlier count a pulse too, so the event names only the
            # newest key.
            keys = [key for key, _ in newest(counts.marks, 1) if key]
            self._emit("triggered", cycle, fields | {"counted_keys": keys})
            return
        counts.empty()
        self._emit("triggered", cycle, fields)
        if cooldown := self.settings.cooldown:
            self.cycles.clear_resting()
            counts.cool_down(self.now + cooldown)
            self._emit("cooldownstarted", cycle, _BY_TIME)
        self._settle(cycle)

    def _pulse_at_limit(self) -> None:
        """Give the pulses that a new limit, or a count that was set, has made due."""
        while self.rule.starts_over and self.rule.pulses((cycle := self.cycle()).count):
            self._pulse(cycle)

    def _note_trigger(self, cycle: Cycle) -> dict[str, Any]:
        """Take note of a trigger, and return the fields of its event."""
        counts, self.last_triggered = cycle.counts, self.wall_time
        fields = {
            "total": counts.total,
            "live_count": counts.size,
            "marks": counts.marks,
        }
        if counts.unmarked:
            # The oldest marks were given up to save memory, so the event cannot work
            # out the span from them.
            return fields | {"span": (self.now - counts.started) / 1000}
        return fields

    # The life of an episode: it is judged, it begins, it may be held, and it ends.

    def _judge(
        self,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
    ) -> None:
        """Begin or end a cycle's episode if the rule says so, after firing `event`."""
        # No verdict is given while the recorder is asked for missing counts.
        is_known = self.coverage.gap_ends is None
        if cycle.episode:
            cycle.episode.note_count(cycle.count)
            if self.disabled or (is_known and self._is_over(cycle, cause)):
                self._end_episode(cycle, cause, event, fields)
                self._settle(cycle)
                return
        elif (
            is_known
            and not self.disabled
            and self.rule.begins(cycle, self.window, self.now)
        ):
            # A candidate gives one event only, so `triggered` replaces `counted`.
            self._begin_episode(
                cycle, cause, None if event == "counted" else event, fields
            )
            return
        if event:
            self._emit(event, cycle, fields)

    def _judge_all(self, cause: Cause) -> None:
        self.advance(self.now, cause)
        for cycle in list(self.cycles.values()):
            self._judge(cycle, cause)

    def _begin_episode(
        self,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
    ) -> None:
        self.cycles.set_episode(cycle, Episode(self.now, self.wall_time, cycle.count))
        if event:
            self._emit(event, cycle, fields)
        self._emit("triggered", cycle, self._note_trigger(cycle) | _source(cause))
        # Its source may be out of hearing already, as when a dropout was counted.
        self._review_hold(cycle, "time")

    def _review_hold(self, cycle: Cycle, cause: Cause) -> None:
        """Judge an episode again, because its source has come or gone."""
        episode, hearing = cycle.episode, self.hearing
        if not (episode and self.rule.holds_episodes):
            return
        if hearing.is_separate and cycle.key in (hearing.members or ()):
            # This is saved, so that the episode also ends if its source leaves the
            # target while the counter is not loaded.
            self.cycles.note_member(cycle)
        is_bad = self.rule.stays_on(cycle.count)
        if hearing.misses(cycle.key):
            episode.lose_sight(self.now, earns_hold=is_bad)
        else:
            episode.regain_sight(self.now, self.window.longest_hold)
        # Here the cause is "count" only if a good reading has come.
        if cause == "count" and not (is_bad or hearing.is_blind):
            episode.release()
        self._schedule(cycle)
        if not self.waits_for(cycle):
            self._judge(cycle, cause)

    def _review_holds(self, key: str | None, cause: Cause = "time") -> None:
        """Review the episodes that depend on one source, or with no key all."""
        is_of_one = key is not None and self.settings.is_separate
        for each in [key or ""] if is_of_one else list(self.active):
            if each in self.active:
                self._review_hold(self.cycles[each], cause)

    def _is_over(self, cycle: Cycle, cause: Cause) -> bool:
        """Return whether an episode should end.

        An all-clear waits until the source has been heard for long enough. A command or
        an edit does not wait.
        """
        if self.rule.stays_on(cycle.count):
            return False
        return cause not in ALL_CLEARS or not self.waits_for(cycle)

    def _end_episode(
        self,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
        more: Fields = None,
    ) -> None:
        """End any episode, after firing `event`. `more` are fields for `cleared`."""
        if episode := cycle.episode:
            self.cycles.set_episode(cycle, None)
        if event:
            self._emit(event, cycle, fields)
        if episode:
            duration = episode.duration(self.now, self.wall_offset) / 1000
            ended = {"cause": cause, "peak": episode.peak, "duration": duration}
            self._emit("cleared", cycle, {**ended, **_source(cause), **(more or {})})

    def _flag(self, candidate: Candidate) -> None:
        """Begin a key's episode, because the fleet of devices has asked for it."""
        cycle = self._open(candidate.key or "")
        cycle.counts.describe(candidate)
        self._schedule(cycle)
        self._begin_episode(cycle, "time")

    # Candidates.

    def _count(self, candidate: Candidate) -> Reason | None:
        """Count a candidate, or ignore it and return why."""
        settings, window, cycles = self.settings, self.window, self.cycles
        now, key = self.now, candidate.key or ""
        cycle = cycles.get(key if settings.is_separate else "")
        if reason := self.refusal(key):
            self._ignore(cycle, candidate, reason)
            return reason

        if settings.min_gap:
            self.recent.note(key, now, settings.min_gap, cycles.limits.keys)
        cycle = cycle or self._open(key if settings.is_separate else "")
        counts = cycle.counts
        has_learnt = window.learn(cycle.watch, now)
        if is_first := counts.phase == "idle":
            window.begin(now)
            counts.begin(now)
        while self.is_settable and counts.marks:
            # Only the latest mark is needed, to tell when the last count was made.
            counts.unmark_oldest()
        counts.add(now, key, candidate)
        self.last_count = (now, now + self.wall_offset)
        cycles.note(cycle, 1)
        # Only these counts can move the next expiry, so the others skip this work.
        if is_first or settings.is_distinct or has_learnt:
            self._schedule(cycle)

        if self.rule.pulses(counts.size):
            self._pulse(cycle)
        else:
            self._judge(cycle, "count", None if settings.latest_only else "counted")
        if cycles.has_too_many_marks():
            self._shed_a_mark(cycle)
        return None

    def _ignore(
        self, cycle: Cycle | None, candidate: Candidate, reason: Reason
    ) -> None:
        settings = self.settings
        renews = settings.cooldown_mode == "until_quiet" and settings.cooldown
        if cycle and reason == "cooldown" and renews:
            cycle.counts.cool_down(self.now + settings.cooldown)
            self._schedule(cycle)
        if reason == "key_limit":
            self.cycles.turn_away()
        cycle = cycle or self.cycles.resting
        cycle.counts.ignore(self.wall_time)
        self._emit(
            "counted", cycle, _IGNORED | {"reason": reason, "candidate": candidate}
        )

    def _shed_a_mark(self, latest: Cycle) -> None:
        """Make room, because the counter holds too many marks."""
        if self.window.slides or self.settings.is_distinct:
            cycle = self.cycles.oldest() or latest
            self.coverage.fall_short(cycle.counts.ends)
            cycle.counts.drop_oldest()
            self._attend(cycle, "left")
        elif len(latest.counts.marks) > 1:
            # In this window all counts expire together, so a count can stay without its
            # mark.
            latest.counts.unmark_oldest()
            self.cycles.note(latest)

    # Commands.

    def _cancel(self, key: str | None, event: EventType) -> None:
        """Reset or stop one key's cycle, or all. Only a stop ends a cooldown."""
        chosen = self.cycles.values() if key is None else [self.cycles.get(key)]
        live = [
            cycle
            for cycle in chosen
            if cycle and (event == "stopped" or cycle.counts.phase != "cooldown")
        ]
        if not live:
            self._emit(event, self.cycle(key), None if self.rule.watches else _IGNORED)
        if any(cycle.count for cycle in live):
            self.previous_count = self.shown_count() if key is None else live[0].count
        for cycle in live:
            self._cancel_cycle(cycle, event, "command")
        self.coverage.note_reset(self.wall_time, is_of_all=key is None)
        self._close_gap()

    def _cancel_cycle(self, cycle: Cycle, event: EventType, cause: Cause) -> None:
        cycle.counts.forget_ignored()
        cycle.counts.empty()
        self._restart_watch(cycle, self.now)
        self._end_episode(cycle, cause, event)
        if self.settings.is_separate and not cycle.is_member:
            self.cycles.retire(cycle)
            self._forget(cycle)
        else:
            self._settle(cycle)

    def _set_disabled(self, disabled: bool) -> None:
        event: EventType = "disabled" if disabled else "enabled"
        if disabled == self.disabled:
            self._emit(event, self.cycle(), _IGNORED)
            return
        self.disabled = disabled
        self.coverage.close_gap()
        if not disabled:
            self.coverage.restart(self.wall_time)
        self._emit(event, self.cycle(), None)
        for cycle in self.cycles.values():
            if not disabled:
                cycle.watch.skip_pause(self.now)
            self._restart_watch(cycle, self.now)
        self._schedule_all()
        self._judge_all("command")

    def _set_count_limit(self, count_limit: int) -> None:
        self.rule = replace(self.rule, limit=count_limit)
        self._emit("countlimitset", self.cycle(), {"value": count_limit})
        self._pulse_at_limit()
        self._judge_all("command")

    def _set_window(self, length: int) -> None:
        before, self.window = self.window, self.window.with_length(length)
        self._widen(before, self.now, "command")
        self._schedule_all()
        self._emit("windowset", self.cycle(), {"value": length / 1000})
        self._judge_all("command")

    def _set_count(self, key: str, count: int) -> None:
        cycle = self.cycles.get(key)
        if cycle.counts.phase == "cooldown" if cycle else not self.cycles.has_room:
            self._emit("countset", self.cycle(key), _IGNORED | {"value": count})
            return
        cycle = cycle or self._open(key)
        if count and cycle.counts.phase == "idle":
            cycle.counts.begin(self.now)
        cycle.counts.set_to(count)
        self._emit("countset", cycle, {"value": count})
        self._settle(cycle)
        self._pulse_at_limit()
        self._judge(cycle, "command")

    # What sources say of themselves.

    def _set_members(self, keys: Collection[str]) -> None:
        """Take note of all the members, and forget those that have left."""
        known = {*self.hearing.expect_members(), *self.cycles}
        for key in sorted(known.difference(keys)):
            self._drop_member(key)
        for key in sorted(keys):
            self._add_member(key)
        self._review_holds(None, "left")

    def _add_member(self, key: str) -> None:
        self.hearing.add(key)
        if not self.needs_key:
            return
        # A member that never reports must be missed too, so it gets its cycle now.
        cycle = self.cycles.get(key)
        if cycle is None and not self.cycles.has_room:
            self.cycles.turn_away()
        elif not (cycle := cycle or self._open(key)).is_member:
            self.cycles.note_member(cycle)
            self._schedule(cycle)

    def _drop_member(self, key: str) -> None:
        self.hearing.remove(key)
        if (cycle := self.cycles.get(key)) and cycle.is_member:
            self._dismiss(cycle, "left")

    def _set_presence(self, key: str, is_unavailable: bool, is_bad: bool) -> None:
        if key in (self.hearing.members or ()):
            is_good_reading = self.hearing.set_presence(key, is_unavailable, is_bad)
            self._review_holds(key, "count" if is_good_reading else "time")

    def _rename(self, old: str, new: str) -> None:
        self.recent.rename(old, new)
        self.hearing.rename(old, new)
        if old in self.cycles and new in self.cycles:
            self._dismiss(self.cycles[new], "left")
        if cycle := self.cycles.rename(old, new, self.settings.is_separate):
            self._schedule(cycle)

    # The recorder's past.

    def _ask_for_silences(self) -> None:
        """Have an automatic window learn from all that was recorded until now."""
        moment = (self.now, self.wall_time) if self.window.learns else ()
        self.coverage.learn_until(*moment)

    def _widen(self, before: Window, moment: int, cause: Cause) -> None:
        """Ask for the missing counts, if the new window reaches further back."""
        start = before.start(moment)
        if self.coverage.since is None or self.window.start(self.now) >= start:
            return
        ends, wall = before.expired_until(moment), start + self.wall_offset
        self.coverage.open_gap(ends, wall, cause, not self.disabled)
        for cycle in self.cycles.values():
            self._restart_watch(cycle, max(start, cycle.watch.since))

    def _fill(
        self, past: Collection[Cycle] | None, since: int, short_until: int
    ) -> None:
        """Take the counts that were missing from the cycles of a replayed past."""
        coverage = self.coverage
        if past is not None and coverage.gap_ends is not None:
            coverage.extend(since, short_until)
            self.window.begin(self.now)
            for earlier in past:
                self._prepend(earlier, coverage.gap_ends)
            while self.window.slides and self.cycles.has_too_many_marks():
                self._shed_a_mark(self.cycles.resting)
            self._recall_last_count()
            # A new counter takes over each episode that began in the replayed past,
            # unless the count has fallen far enough to end it.
            began = [(each.episode.began, each.key) for each in past if each.episode]
            for _, key in sorted(began) if coverage.is_first_gap else ():
                if (cycle := self.cycles.get(key)) and self.rule.stays_on(cycle.count):
                    self._begin_episode(cycle, "count")
        self._close_gap()

    def _prepend(self, earlier: Cycle, gap_ends: int) -> None:
        """Put a past cycle's counts before the live ones of its key."""
        if earlier.counts.ends <= self.now and not self.window.slides:
            # The calendar period of these counts has ended since they were replayed.
            earlier.counts.empty()
        cycle, members = self.cycles.get(earlier.key), self.hearing.members
        if cycle is None:
            is_known = members is None or earlier.key in members
            has_left = self.settings.is_separate and not is_known
            if has_left or not (earlier.count and self.cycles.has_room):
                return
            cycle = self._open(earlier.key)
        if cycle.watch.since <= gap_ends:
            self._restart_watch(cycle, earlier.watch.since)
        cycle.counts.prepend(earlier.counts)
        self.cycles.note(cycle, len(cycle.counts.marks))
        self._schedule(cycle)

    def _close_gap(self) -> None:
        """Stop waiting for the recorder, and give the verdicts that have waited."""
        if self.coverage.close_gap():
            self._judge_all(self.coverage.gap_cause)

    def _learn(self, lessons: Mapping[str, Watch]) -> None:
        """Add what the past has taught an automatic window, and judge the result."""
        coverage = self.coverage
        if coverage.learns_until and self.window.learns:
            for key in lessons.keys() & self.cycles.keys():
                watch, began = self.cycles[key].watch, coverage.learns_until[0]
                watch.take_past(lessons[key], began, coverage.has_past)
            self._schedule_all()
            self._judge_all("time")
        coverage.learn_until()

    # Restarts and edits.

    def _restore(self, saved: Snapshot, wall_offset: int, zone: tzinfo) -> None:
        """Take up a saved state as it was, without firing any event."""
        self.wall_offset, self.zone = wall_offset, zone
        self.coverage, self.hearing = saved.coverage, saved.hearing
        self.rule = replace(self.rule, limit=saved.limit)
        self.window = self.window.with_length(saved.length)
        self.window.restore(saved.period, self.now, wall_offset, zone)
        self.disabled, self.next_heartbeat = saved.disabled, saved.next_heartbeat
        self.last_triggered, self.last_count = saved.last_triggered, saved.last_count
        self.previous_count = saved.previous_count
        self.recent.extend(saved.recent)
        self.cycles.restore(saved.cycles, saved.resting, saved.retired)
        self._recall_last_count()

    def _recall_last_count(self) -> None:
        """Take the time of the last count from the marks, if one of them is later."""
        held = (newest(cycle.counts.marks, 1) for cycle in self.cycles.values())
        times = [time for marks in held for _, time in marks]
        if times and not (self.last_count and self.last_count[0] >= max(times)):
            self.last_count = (max(times), max(times) + self.wall_offset)

    def _resume(
        self, now: int, before: InForce, wall_offset: int, counts_the_same: bool
    ) -> None:
        """Come to the present after a restart or an edit, and judge all cycles."""
        saved_at, old, new = self.now, before.window, self.window
        self._set_clock(now, wall_offset)
        if not old.expires:
            # A count that never expires has no marks, so it cannot move to another kind
            # of window. It does outlast a change of its sources.
            counts_the_same = (
                before.grouping == self.settings.grouping and not new.expires
            )
        if not counts_the_same:
            self._start_afresh()
        if (old.mode, old.day_starts_at) != (new.mode, new.day_starts_at):
            self._change_kind_of_window()
        self._widen(old, saved_at, "edit")
        if before.rule.clear_at != self.rule.clear_at:
            for cycle in list(self.cycles.values()):
                # A new all-clear count may end an episode now. If the count was low
                # enough for the old all-clear too, the episode is being held, and it
                # stays held.
                if before.rule.stays_on(cycle.count):
                    self._judge(cycle, "edit")
        self._resume_heartbeat()
        self._follow_clock(now, wall_offset, self.zone)
        is_edited = (before.rule.limit, old) != (self.rule.limit, new)
        self._judge_all("edit" if is_edited else "time")

    def _start_afresh(self) -> None:
        """Forget all counts, and end all episodes."""
        for cycle in list(self.cycles.values()):
            self._dismiss(cycle, "edit")
        self.cycles.restore((), None, {})
        self.recent.clear()
        self.coverage.forget()
        self.previous_count, self.last_count = None, ()
        self._open_shared_watch()

    def _change_kind_of_window(self) -> None:
        """After an edit from a week to a day, say, keep only the counts of the day."""
        self.previous_count = None
        start = self.window.start_over(self.now, self.wall_offset, self.zone)
        for cycle in self.cycles.values():
            cycle.counts.keep_from(start)
            self.window.begin_learning(cycle.watch, self.now, None)
        self._ask_for_silences()

    def _resume_heartbeat(self) -> None:
        """Keep the heartbeat's rhythm, and skip the beats that fell in the downtime."""
        now, period = self.now, self.settings.heartbeat
        if self.cycles and period:
            last = now if self.next_heartbeat == NEVER else self.next_heartbeat
            self.next_heartbeat = self.due = now + ((last - now) % period or period)
        else:
            self.next_heartbeat = NEVER


def _source(cause: Cause) -> dict[str, str]:
    """Return the field that marks an event as caused by time, if it was."""
    return _BY_TIME if cause == "time" else {}
