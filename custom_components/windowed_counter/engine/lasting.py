"""A counter that outlives its process, and can start with counts from the past."""

from dataclasses import fields, replace
from datetime import tzinfo
from itertools import islice
from operator import attrgetter
from typing import Any, Final, override

from .counter import Counter
from .cycle import Cycle
from .machine import Listener
from .marks import AllMarks, newest
from .model import MAX_LIVE_KEYS, MAX_LIVE_MARKS, NEVER, EventType, Phase, Settings
from .saved import Record, Saved, marks_record
from .windows import CalendarWindow

_SAVED_FIELDS: Final = tuple(
    field.name
    for field in fields(Cycle)
    if field.name not in ("key", "live", "due", "last_counted")
)
_saved_values: Final = attrgetter(*_SAVED_FIELDS)
_DEFAULTS: Final = _saved_values(Cycle("", AllMarks()))
# Describing more cycles than this at a time would hold up the caller for too long.
_CYCLES_PER_CALL: Final = 500
# The options that decide a verdict. An edit of one of them is no recovery.
_DECIDING: Final = ("count_limit", "window", "window_mode", "clear_at")


class LastingCounter(Counter):
    """Adds saving, restoring and starting full to the state machine."""

    def __init__(self, settings: Settings, listener: Listener, now: int = 0) -> None:
        super().__init__(settings, listener, now)
        # The wall time from which the count knows all that happened.
        self.counting_since: int | None = None
        # While the past is still to be read, the moment at which it ends.
        self.past_ends: int | None = None
        # The options under which the live limit and window were set.
        self._options = {name: getattr(settings, name) for name in _DECIDING}
        self._saved_options = self._options

    @property
    def has_changes(self) -> bool:
        """Return whether some cycles have changed and not yet been described."""
        return bool(self.cycles.unsaved())

    def take_changes(self) -> list[Record]:
        """Return records of what has changed. Call it again while `has_changes`."""
        resting = _describe(self._resting) | {
            "last_counted": self._resting.last_counted
        }
        records: list[Record] = [
            ("counter", "controls", self._controls()),
            ("counter", "resting", resting),
        ]
        if self._unsaved_recent or not self._recent:
            added = newest(self._recent, self._unsaved_recent)
            records.append(marks_record("recent", "", self._recent, added))
        unsaved = self.cycles.unsaved()
        for key in list(islice(unsaved, _CYCLES_PER_CALL)):
            gained = unsaved.pop(key)
            if (cycle := self.cycles.get(key)) is None:
                records += ((table, key, None) for table in ("cycle", "last", "marks"))
                continue
            records += (
                ("cycle", key, _describe(cycle)),
                ("last", key, cycle.last_counted),
                marks_record("marks", key, cycle.live, newest(cycle.live, gained)),
            )
        self._unsaved_recent = 0
        return records

    def note_ignored(self) -> None:
        """Have the next save take the ignored counts, which are not worth one alone."""
        for cycle in self.cycles.values():
            if cycle.ignored_count:
                self.cycles.note(cycle)

    def restore(self, saved: Saved, zone: tzinfo, wall_offset: int) -> None:
        """Take up saved state, in silence and as of the moment of its saving."""
        self.zone, self.wall_offset = zone, wall_offset
        tables = saved.tables
        if (controls := tables["counter"].get("controls")) is None:
            return
        self._restore_controls(controls)
        self._resting = replace(self._resting, **tables["counter"].get("resting", {}))
        for recent in tables["recent"].values():
            self._recent.extend(recent.marks())
        for key, described in tables["cycle"].items():
            held = tables["marks"].get(key, AllMarks())
            cycle = Cycle(key, type(held)(), **described)
            cycle.live.extend(mark for mark in held.marks())
            cycle.last_counted = tables["last"].get(key)
            self.cycles.note(cycle)
        # The restored marks count towards the most that a counter may hold.
        self.cycles.count_marks()
        episodes = (
            (cycle.active_since, key)
            for key, cycle in self.cycles.items()
            if cycle.active_since is not None
        )
        self.active = dict.fromkeys(key for _, key in sorted(episodes))
        self.window.follow_clock(self.now, wall_offset, zone)

    def resume(self, now: int, wall_offset: int, counts_the_same: bool) -> None:
        """Carry on after `restore`, and report what has changed in the meantime."""
        before, self._saved_options = self._saved_options, self._options
        self.now, self.wall_offset = now, wall_offset
        if not counts_the_same:
            self._start_afresh()
        if before["window_mode"] != self.settings.window_mode:
            self._fit_to_period()
        if self.cycles and (period := self.settings.heartbeat):
            # Beats keep their rhythm, and those that fell in the downtime are skipped.
            last = now if self._next_heartbeat == NEVER else self._next_heartbeat
            self._next_heartbeat = self.due = now + ((last - now) % period or period)
        else:
            self._next_heartbeat = NEVER
        self.follow_clock(now, wall_offset, self.zone)
        self._judge_all("time" if before == self._options else "edit")

    def drop_set_values(self, now: int) -> None:
        """Have the next `restore` take the limit and the window from the options."""
        self._saved_options = self._options | {"count_limit": None, "window": None}

    def begin_counting(self, now: int, with_past: bool) -> None:
        """Take note that sources have begun to feed a new count."""
        if self.counting_since is None:
            self.counting_since = now + self.wall_offset
            self.past_ends = now if with_past and self.rule.starts_full else None

    def take_past(self, now: int, past: Counter | None, since: int = 0) -> None:
        """Put the counts of a replayed past before the live ones. None is no past."""
        self.advance(now)
        ends, self.past_ends = self.past_ends, None
        if ends is None or past is None:
            return
        self.counting_since = since
        past.advance(now)
        self.window.begin(now)
        for key, earlier in past.cycles.items():
            if key in self.cycles or len(self.cycles) < MAX_LIVE_KEYS:
                cycle = self.cycles.get(key) or self._open(key)
                # A watch that the gate has restarted in the meantime stays restarted.
                if cycle.watched_from <= ends:
                    cycle.watched_from = earlier.watched_from
                self._prepend(cycle, earlier)
                self._judge(cycle, "count", was_active=key in past.active)
        self.short_until = max(self.short_until, past.short_until)
        while self.window.slides and self.cycles.count_marks() > MAX_LIVE_MARKS:
            self._shed_a_mark(self._resting)

    @override
    def _cancel(
        self, now: int, key: str | None, event: EventType, phases: tuple[Phase, ...]
    ) -> None:
        super()._cancel(now, key, event, phases)
        if key is None:
            self.counting_since, self.past_ends = now + self.wall_offset, None

    def _prepend(self, cycle: Cycle, earlier: Cycle) -> None:
        if earlier.count:
            earlier.live.extend(cycle.live.marks())
            cycle.live, cycle.started = earlier.live, earlier.started
            cycle.phase = "counting"
            cycle.unmarked += earlier.unmarked
            cycle.total += earlier.total
            cycle.last_counted = cycle.last_counted or earlier.last_counted
        self.cycles.note(cycle, len(cycle.live))
        self._schedule(cycle)

    def _start_afresh(self) -> None:
        for cycle in list(self.cycles.values()):
            self._dismiss(cycle, "edit")
        self._recent.clear()
        self._resting = self._new_cycle("")
        self.counting_since = self.past_ends = None
        self.short_until = -NEVER
        if self.rule.watches and not self._separate:
            self._schedule(self._open(""))

    def _fit_to_period(self) -> None:
        """After an edit from a week to a day, say, keep only the counts of the day."""
        if not isinstance(window := self.window, CalendarWindow):
            return
        window.period = (0, 0)
        window.follow_clock(self.now, self.wall_offset, self.zone)
        window.begin(self.now)
        start = window.period[0] - self.wall_offset
        for cycle in self.cycles.values():
            if cycle.started < start:
                cycle.live.drop_until(start - 1)
                cycle.started, cycle.unmarked = start, 0

    def _controls(self) -> dict[str, Any]:
        window = self.window
        return {
            "options": self._saved_options,
            "count_limit": self.rule.limit,
            "window": window.length,
            "period": list(window.period)
            if isinstance(window, CalendarWindow)
            else None,
            "disabled": self.disabled,
            "last_triggered": self.last_triggered,
            "next_heartbeat": self._next_heartbeat,
            "short_until": self.short_until,
            "counting_since": self.counting_since,
            "past_ends": self.past_ends,
        }

    def _restore_controls(self, controls: dict[str, Any]) -> None:
        options = self._saved_options = controls["options"]
        # Editing an option drops the value that an action had set over it.
        if options["count_limit"] == self.settings.count_limit:
            self.rule = replace(self.rule, limit=controls["count_limit"])
        if options["window"] == self.settings.window:
            self.window.length = controls["window"]
        if isinstance(self.window, CalendarWindow) and controls["period"]:
            self.window.period = tuple(controls["period"])
        self.disabled = controls["disabled"]
        self.last_triggered = controls["last_triggered"]
        self._next_heartbeat = controls["next_heartbeat"]
        self.short_until = controls["short_until"]
        self.counting_since = controls["counting_since"]
        self.past_ends = controls["past_ends"]


def _describe(cycle: Cycle) -> dict[str, Any]:
    """Return those of a cycle's fields that differ from a new cycle's."""
    values = zip(_SAVED_FIELDS, _saved_values(cycle), _DEFAULTS, strict=True)
    return {name: value for name, value, default in values if value != default}
