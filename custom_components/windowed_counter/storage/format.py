"""Describes a counter as records, and builds it again from them."""

from dataclasses import fields, replace
from datetime import tzinfo
from itertools import islice
from operator import attrgetter
from typing import Any, Final

from ..engine import seen
from ..engine.counter import Counter
from ..engine.cycle import Cycle
from ..engine.editing import Before
from ..engine.habit import Habit
from ..engine.marks import AllMarks, new_marks, newest
from ..engine.model import NEVER, Record
from ..engine.windows import CalendarWindow, Window, window_of
from .tables import Tables, marks_record

_SAVED_FIELDS: Final = tuple(
    field.name
    for field in fields(Cycle)
    if field.name not in ("key", "live", "due", "last_counted", "total")
)
_saved_values: Final = attrgetter(*_SAVED_FIELDS)
_DEFAULTS: Final = _saved_values(Cycle("", AllMarks()))
# What changes with every count has a table of its own.
_CYCLE_TABLES: Final = ("cycle", "total", "last", "marks")
_resting_values: Final = attrgetter(*_SAVED_FIELDS, "total", "last_counted")
# Describing more cycles than this at a time would hold up the caller for too long.
_CYCLES_PER_CALL: Final = 500
# The options that the next start compares with its own, to notice an edit.
_COMPARED: Final = (
    "count_limit",
    "window",
    "window_mode",
    "clear_at",
    "day_starts_at",
    "grouping",
)
# The counter's attributes that are saved as they are.
_PLAIN: Final = (
    "disabled",
    "last_triggered",
    "next_heartbeat",
    "saved_last_count",
    "previous_count",
    "retired",
)
_CONTROLS: Final = {
    "count_limit": "rule.limit",
    "window": "window.length",
    **{name: name for name in _PLAIN},
    **{name: f"seen.{name}" for name in seen.SAVED},
}
_control_values: Final = attrgetter(*_CONTROLS.values())


class CounterRecords:
    """Turns one counter into records, and back."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        self._options = {name: getattr(counter.settings, name) for name in _COMPARED}
        # The values from which the controls and the resting cycle were last described.
        self._described: tuple[Any, ...] = ()

    @property
    def has_changes(self) -> bool:
        """Return whether some cycles have changed and not yet been described."""
        return bool(self._counter.cycles.unsaved())

    def take_changes(self) -> list[Record]:
        """Return records of what has changed. Call it again while `has_changes`."""
        counter = self._counter
        records: list[Record] = []
        values = (
            _control_values(counter),
            _resting_values(counter.resting),
            self._options,
            self._period(),
            not counter.recent,
        )
        if is_new := values != self._described:
            self._described, resting = values, counter.resting
            rest = {"total": resting.total, "last_counted": resting.last_counted}
            records += (
                ("counter", "controls", self._controls()),
                ("counter", "resting", _describe(resting) | rest),
            )
        if counter.unsaved_recent or (is_new and not counter.recent):
            added = newest(counter.recent, counter.unsaved_recent)
            records.append(marks_record("recent", "", counter.recent, added))
        unsaved = counter.cycles.unsaved()
        for key in list(islice(unsaved, _CYCLES_PER_CALL)):
            gained = unsaved.pop(key)
            if (cycle := counter.cycles.get(key)) is None:
                records += ((table, key, None) for table in _CYCLE_TABLES)
                continue
            described = _describe(cycle)
            if counter.window.slides and cycle.live:
                # These move with each expiry, and a restore can work them out.
                span = _span(cycle, counter.window)
                if counter.window.learns:
                    # A restore schedules each cycle, which finds its own window's end.
                    described["ends"] = span["ends"]
                if span.items() <= described.items():
                    described = {k: v for k, v in described.items() if k not in span}
            records += (
                ("cycle", key, described),
                ("total", key, cycle.total),
                ("last", key, cycle.last_counted),
                marks_record("marks", key, cycle.live, newest(cycle.live, gained)),
            )
        counter.unsaved_recent = 0
        return records

    def note_ignored(self) -> None:
        """Have the next save take the ignored counts, which are not worth one alone."""
        cycles = self._counter.cycles
        for cycle in cycles.values():
            if cycle.ignored_count:
                cycles.note(cycle)

    def drop_set_values(self) -> None:
        """Have the next `restore` take the limit and the window from the options."""
        self._options = self._options | {"count_limit": None, "window": None}

    def restore(self, tables: Tables, zone: tzinfo, wall_offset: int) -> Before:
        """Take up saved state, in silence and as of the moment of its saving."""
        counter = self._counter
        counter.zone, counter.wall_offset = zone, wall_offset
        before = self._restore_controls(
            self._controls() | tables["counter"].get("controls", {})
        )
        resting = _with_habit(tables["counter"].get("resting", {}))
        counter.resting = replace(counter.resting, **resting)
        for recent in tables["recent"].values():
            counter.recent.extend(recent.marks())
        # Damage may have left marks whose cycle's record is lost.
        orphans: dict[str, Any] = {
            key: {} for key, held in tables["marks"].items() if held
        }
        for key, described in (orphans | tables["cycle"]).items():
            held = tables["marks"].get(key, new_marks(counter.is_distinct))
            cycle = Cycle(key, type(held)(), total=tables["total"].get(key, len(held)))
            cycle.live.extend(mark for mark in held.marks())
            values = _with_times(cycle, before.window, described) if held else described
            for name, value in _with_habit(values).items():
                setattr(cycle, name, value)
            cycle.last_counted = tables["last"].get(key)
            counter.cycles.note(cycle)
        counter.last_count = counter.saved_last_count
        counter.recall_last_count()
        # The restored marks count towards the most that a counter may hold.
        counter.cycles.count_marks()
        episodes = (
            (cycle.active_since, key)
            for key, cycle in counter.cycles.items()
            if cycle.active_since is not None
        )
        counter.active = dict.fromkeys(key for _, key in sorted(episodes))
        for window in (before.window, counter.window):
            window.follow_clock(counter.now, wall_offset, zone)
        return before

    def _period(self) -> list[int] | None:
        window = self._counter.window
        return list(window.period) if isinstance(window, CalendarWindow) else None

    def _controls(self) -> dict[str, Any]:
        values = zip(_CONTROLS, _control_values(self._counter), strict=True)
        return dict(values, options=self._options, period=self._period())

    def _restore_controls(self, controls: dict[str, Any]) -> Before:
        # Earlier releases saved fewer of the options.
        counter, options = self._counter, self._options | controls["options"]
        old = replace(counter.settings, **options | {"window": controls["window"]})
        before = Before(
            type(counter.rule)(controls["count_limit"], options["clear_at"]),
            window_of(old),
            old.grouping,
        )
        # Editing an option drops the value that an action had set over it.
        if options["count_limit"] == counter.settings.count_limit:
            counter.rule = replace(counter.rule, limit=before.rule.limit)
        if options["window"] == counter.settings.window:
            counter.window.length = before.window.length
        for window in (before.window, counter.window):
            if isinstance(window, CalendarWindow) and controls["period"]:
                window.period = tuple(controls["period"])
        for name in _PLAIN:
            setattr(counter, name, controls[name])
        for name in seen.SAVED:
            setattr(counter.seen, name, controls[name])
        return before


def _span(cycle: Cycle, window: Window) -> dict[str, Any]:
    """Return the times of a cycle that began with its oldest mark."""
    oldest = cycle.live.oldest()
    span = {"started": oldest, "ends": oldest + window.length}
    return span | {"heard_at": oldest} if window.learns else span


def _with_times(cycle: Cycle, window: Window, saved: dict[str, Any]) -> dict[str, Any]:
    """Return the saved fields of a cycle with marks, and any times that they lack."""
    span = _span(cycle, window)
    if not window.expires:
        return saved | {"phase": "counting"}
    if saved.get("phase") != "counting" or saved.get("ends", NEVER) <= span["started"]:
        # Damage has taken the record of this cycle's first count.
        return saved | span | {"phase": "counting"}
    return saved if "ends" in saved else saved | span


def _with_habit(saved: dict[str, Any]) -> dict[str, Any]:
    return (
        saved | {"habit": Habit.restored(saved["habit"])} if "habit" in saved else saved
    )


def _describe(cycle: Cycle) -> dict[str, Any]:
    """Return those of a cycle's fields that differ from a new cycle's."""
    values = zip(_SAVED_FIELDS, _saved_values(cycle), _DEFAULTS, strict=True)
    described = {name: value for name, value, default in values if value != default}
    return (
        described | {"habit": cycle.habit.saved()}
        if "habit" in described
        else described
    )
