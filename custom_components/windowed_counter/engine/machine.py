"""The state of a counter, and the steps that change it. All five rules share them.

A counter holds cycles. `separate` grouping runs one for each key, and the other
groupings run one for all keys. A cycle goes through these phases:

    idle --first count--> counting --last count expires, stop or reset--> idle
    counting --a pulse of `nth`--> idle, or cooldown --time or stop--> idle

An idle cycle is forgotten, unless the rule keeps it. The last one to be forgotten is
kept as `resting`, and stands for the counter while it has no other.

Every input (see `counter.py`) does the same three things. It lets whatever is due
happen first, because windows are half-open. It changes a cycle, and calls `schedule`
to work out when that cycle next needs attention. Then it tells the rule, which decides
what comes of it. The window says when counts expire, and `seen` what may have been
missed.

Each event goes to the listener with its cycle as it stands just after that event. The
listener copies what it needs, and must not call back into the counter.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, tzinfo
from typing import Any

from .cycle import Cycle
from .cycles import Cycles
from .habit import Habit
from .marks import LatestMarks, new_marks, newest
from .model import INTERNAL, NEVER, Cause, EventType, Fields, Settings
from .rules import rule_of
from .seen import Seen
from .windows import CalendarWindow, window_of

type Listener = Callable[[EventType, Cycle, Fields], None]
"""Hears an event's type, its cycle, and any fields that this event adds."""


class Machine:
    """Moves cycles through their phases, and tells a listener what happens."""

    def __init__(self, settings: Settings, listener: Listener, now: int = 0) -> None:
        self.settings = settings
        self.emit = listener
        self.rule = rule_of(settings)
        self.window = window_of(settings)
        self.is_separate = settings.grouping == "separate"
        # Whether a key's new mark takes the place of its last one.
        self.is_distinct = settings.grouping == "distinct" or settings.latest_only
        self.disabled = False
        self.now = now
        # Nothing happens by itself before this time.
        self.due = self.next_heartbeat = NEVER
        # Wall time minus the counter's own time, and the time zone of the calendar.
        self.wall_offset = 0
        self.zone: tzinfo = UTC
        # This one is a wall time, so that setting the clock does not move it.
        self.last_triggered: int | None = None
        # The counter's time and the wall time of the last count, and those that are
        # saved. The marks tell of any later count, so a count need not save more.
        self.last_count: Sequence[int] = ()
        self.saved_last_count: Sequence[int] = ()
        # The count at the end of the last period, or at the last reset.
        self.previous_count: int | None = None
        # True from the moment a key is turned away until there is room again.
        self.is_out_of_keys = False
        self.seen = Seen(self.is_separate)
        self.cycles = Cycles(self.rank)
        self.resting = self.new_cycle("")
        # The keys that are in an episode, longest first. The values mean nothing.
        self.active: dict[str, None] = {}
        # The keys that were counted within the minimum gap, and how many are unsaved.
        self.recent = LatestMarks()
        self.unsaved_recent = 0
        # What had been learnt of each key that a reset has dropped.
        self.retired: dict[str, Sequence[Any]] = {}
        self.rule.started(self)

    @property
    def wall_time(self) -> int:
        """Return the present as a wall time."""
        return self.now + self.wall_offset

    def cycle(self, key: str | None = None) -> Cycle:
        """Return a key's cycle or, with no key, the one that the rule ranks first."""
        if key is None:
            return self.cycles.foremost() or self.resting
        key = key if self.is_separate else ""
        return self.cycles.get(key) or self.new_cycle(key)

    def advance(self, now: int, cause: Cause = "time") -> None:
        """Let everything happen that is due by `now`."""
        self.now = now
        if now < self.due:
            return
        window = self.window
        if isinstance(window, CalendarWindow) and now >= window.deadline:
            self._note_period(window)
        while (cycle := self.cycles.soonest()) and cycle.due <= now:
            self.attend(cycle, cause)
        if self.previous_count:
            window.begin(now)
        if self.next_heartbeat <= now:
            # One beat stands for all that a stall made it miss.
            period, missed = self.settings.heartbeat, now - self.next_heartbeat
            self.next_heartbeat = now + period - missed % period
            self.emit("query", self.cycle(), INTERNAL)
        self.due = min(
            cycle.due if cycle else NEVER, self.next_heartbeat, self._lapse()
        )

    def shown_count(self) -> int:
        """Return the worst cycle's count or, with no limit to rank by, the sum."""
        if self.settings.is_judged:
            return len(self.active)
        if "count_limit" in self.rule.options:
            return self.cycle().count
        return self.cycles.count_all()

    def recall_last_count(self) -> None:
        """Take the time of the last count from the marks, if one of them is later."""
        held = (newest(cycle.live, 1) for cycle in self.cycles.values())
        times = [time for marks in held for _, time in marks]
        if times and not (self.last_count and self.last_count[0] >= max(times)):
            self.last_count = (max(times), max(times) + self.wall_offset)

    def _note_period(self, window: CalendarWindow) -> None:
        """Keep the count of the period that has just ended, before it expires."""
        is_last = window.period_at(self.now)[0] <= window.period[1]
        self.previous_count = self.shown_count() if is_last else 0

    def _lapse(self) -> int:
        """Return when another period's end will outdate the previous count."""
        window = self.window
        if self.previous_count and isinstance(window, CalendarWindow):
            return window.deadline
        return NEVER

    # The life of a cycle.

    def new_cycle(self, key: str) -> Cycle:
        """Return an idle cycle that the counter does not hold."""
        return Cycle(key, new_marks(self.is_distinct))

    def open(self, key: str) -> Cycle:
        """Return a new cycle, which the counter holds once it is scheduled."""
        if self.settings.heartbeat and not self.cycles:
            self.next_heartbeat = self.now + self.settings.heartbeat
            self.due = min(self.due, self.next_heartbeat)
        cycle = self.new_cycle(key)
        self.rule.watch(cycle, self.now)
        self.window.begin_learning(cycle, self.now)
        if kept := self.retired.get(key):
            cycle.habit = Habit.restored(kept)
        return cycle

    def schedule(self, cycle: Cycle) -> None:
        """Drop a cycle's expired counts, and work out when it is next due."""
        if cycle.phase == "counting":
            cycle.ends = self.window.ends(cycle, self.now)
        due = self.rule.next_due(self, cycle)
        self.cycles.plan(cycle, due)
        if due < self.due:
            self.due = due

    def schedule_all(self) -> None:
        """Schedule each cycle anew, and leave due those that need a new verdict."""
        self.due = min(self.due, self._lapse())
        for cycle in self.cycles.values():
            was_due, count = cycle.due <= self.now, cycle.count
            self.schedule(cycle)
            if was_due or cycle.count != count:
                self.cycles.plan(cycle, self.now)
                self.due = self.now

    def attend(self, cycle: Cycle, cause: Cause) -> None:
        """Deal with a cycle that is due."""
        self.schedule(cycle)
        if cycle.ends > self.now:
            self.rule.judge(self, cycle, cause)
        elif cycle.phase == "cooldown":
            self.empty(cycle)
            self.emit("cooldownended", cycle, INTERNAL)
        else:
            self.empty(cycle)
            fields = INTERNAL | {"total": cycle.total}
            self.rule.judge(self, cycle, cause, "windowexpired", fields)
        if cycle.phase == "idle":
            self.settle(cycle)

    def judge_all(self, cause: Cause) -> None:
        """Bring every cycle's verdict up to date."""
        self.advance(self.now, cause)
        for cycle in list(self.cycles.values()):
            self.rule.judge(self, cycle, cause)

    def close_gap(self) -> None:
        """Stop waiting for the recorder, and give the verdicts that have waited."""
        if self.seen.gap_ends is not None:
            self.seen.gap_ends = None
            self.judge_all(self.seen.gap_cause)

    def empty(self, cycle: Cycle) -> None:
        """Make a cycle idle. It must be settled afterwards."""
        self.saved_last_count = self.last_count
        cycle.live = new_marks(self.is_distinct)
        cycle.phase, cycle.ends, cycle.unmarked = "idle", NEVER, 0

    def settle(self, cycle: Cycle) -> None:
        """Schedule a cycle, or forget it if nothing is left of it."""
        if cycle.phase != "idle" or self.rule.keeps(cycle):
            self.schedule(cycle)
        else:
            self._forget(cycle)

    def dismiss(self, cycle: Cycle, cause: Cause) -> None:
        """Forget a cycle, whatever it holds."""
        self.end_episode(cycle, cause)
        self.empty(cycle)
        self._forget(cycle)

    def _forget(self, cycle: Cycle) -> None:
        self.cycles.remove(cycle.key)
        self.resting = cycle
        self.is_out_of_keys = False
        if not self.cycles:
            self.next_heartbeat, self.due = NEVER, self._lapse()

    def rank(self, cycle: Cycle) -> tuple[bool, tuple[int, int]]:
        """Return a score that is lowest for the worst cycle. Episodes come first."""
        return cycle.active_since is None, self.rule.rank(cycle)

    # Triggers and episodes.

    def trigger(self, cycle: Cycle) -> dict[str, Any]:
        """Take note of a trigger, and return the fields of its event."""
        self.last_triggered = self.wall_time
        fields = {"total": cycle.total, "live_count": cycle.count, "marks": cycle.live}
        # The marks that have been given up can no longer tell when the count began.
        return (
            fields | {"span": (self.now - cycle.started) / 1000}
            if cycle.unmarked
            else fields
        )

    def begin_episode(
        self,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
    ) -> None:
        """Begin an episode, after reporting `event`."""
        cycle.active_since, cycle.peak = self.now, cycle.count
        cycle.active_wall = self.wall_time
        self.active[cycle.key] = None
        self.cycles.note(cycle)
        if event:
            self.emit(event, cycle, fields)
        self.emit("triggered", cycle, self.trigger(cycle) | _source(cause))
        self.rule.look(self, cycle)

    def end_episode(
        self,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
        more: Fields = None,
    ) -> None:
        """End a cycle's episode, if it has one, after reporting `event`."""
        since, cycle.active_since = cycle.active_since, None
        if event:
            self.emit(event, cycle, fields)
        if since is None:
            return
        del self.active[cycle.key]
        self.cycles.note(cycle)
        # The counter's clock may have stood still, and the system's may have gone back.
        began = min(since, cycle.active_wall - self.wall_offset)
        cycle.active_wall, cycle.unseen_from, cycle.held_until = 0, None, -NEVER
        duration = (self.now - began) / 1000
        ended = {"cause": cause, "peak": cycle.peak, "duration": duration}
        self.emit("cleared", cycle, {**ended, **_source(cause), **(more or {})})


def _source(cause: Cause) -> dict[str, str]:
    return INTERNAL if cause == "time" else {}
