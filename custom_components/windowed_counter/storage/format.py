"""Spells out what a counter's file holds of its engine, in both directions.

Every name in quotes here stands in users' files. The engine's own names can change
freely, but a change to one of these needs a new version and a migration.

The table `counter` holds the `controls`, which belong to no key, and the `resting`
cycle. `recent` holds the marks of the minimum gap. For each key, `cycle` holds what
seldom changes, and `total`, `last` and `marks` hold what changes with each count.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import Any, Final

from ..engine.counter import Counter
from ..engine.counts import Counts
from ..engine.coverage import Coverage
from ..engine.cycles import Cycle
from ..engine.episode import Episode
from ..engine.habit import Habit
from ..engine.hearing import Hearing
from ..engine.inputs import Restored
from ..engine.marks import Marks, new_marks, newest
from ..engine.model import NEVER, Candidate, Record
from ..engine.snapshot import InForce, Snapshot
from ..engine.watch import Watch
from ..engine.windows import Window, window_of
from .tables import Tables, marks_record

CYCLE_TABLES: Final = ("cycle", "total", "last", "marks")
# Describing more cycles than this at a time would hold up the caller for too long.
_CYCLES_PER_CALL: Final = 500
# A cycle's record leaves out the fields that have these values.
_USUAL: Final[dict[str, Any]] = {
    "phase": "idle",
    "started": 0,
    "ends": NEVER,
    "unmarked": 0,
    "ignored_count": 0,
    "last_ignored": None,
    "active_since": None,
    "active_wall": 0,
    "peak": 0,
    "unseen_from": None,
    "held_until": -NEVER,
    "watched_from": 0,
    "is_member": False,
    "habit": None,
    "heard_at": -NEVER,
}


class CounterRecords:
    """Turns one counter into records, and back."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        settings = counter.settings
        # The next start compares these with its own options, to notice an edit.
        self._options: dict[str, Any] = {
            "count_limit": settings.count_limit,
            "window": settings.window,
            "window_mode": settings.window_mode,
            "clear_at": settings.clear_at,
            "day_starts_at": settings.day_starts_at,
            "grouping": settings.grouping,
        }
        # The time of the last count is saved only when the marks no longer tell it, so
        # that a count need not write more than its mark.
        self._last_count: Sequence[int] = ()
        self._retired: Mapping[str, Habit] = {}
        self._saved_retired: dict[str, Any] = {}

    @property
    def has_changes(self) -> bool:
        """Return whether some cycles have changed and not yet been described."""
        return self._counter.cycles.has_unsaved

    def drop_set_values(self) -> None:
        """Have the next `restore` take the limit and the window from the options."""
        self._options = self._options | {"count_limit": None, "window": None}

    # From the counter to records. The journal drops those that change nothing.

    def take_changes(self) -> list[Record]:
        """Return records of what may have changed. Repeat it while `has_changes`."""
        counter, records = self._counter, list[Record]()
        has_lost_marks = counter.hearing.is_blind or not counter.last_count
        for key, gained in counter.cycles.take_unsaved(_CYCLES_PER_CALL):
            cycle = counter.cycles.get(key)
            has_lost_marks |= not (cycle and cycle.counts.marks)
            records += self._cycle_records(key, cycle, gained)
        if has_lost_marks:
            self._last_count = counter.last_count
        resting = counter.cycles.resting
        rest = {
            "total": resting.counts.total,
            "last_counted": _last_of(resting),
        }
        added = counter.recent.take_unsaved()
        return [
            ("counter", "controls", self._controls()),
            ("counter", "resting", _describe(resting) | rest),
            marks_record("recent", "", counter.recent, added),
            *records,
        ]

    def _controls(self) -> dict[str, Any]:
        counter, coverage = self._counter, self._counter.coverage
        if counter.cycles.retired != self._retired:
            self._retired = dict(counter.cycles.retired)
            self._saved_retired = {k: each.saved() for k, each in self._retired.items()}
        return {
            "count_limit": counter.rule.limit,
            "window": counter.window.length,
            "disabled": counter.disabled,
            "last_triggered": counter.last_triggered,
            "next_heartbeat": counter.next_heartbeat,
            "saved_last_count": list(self._last_count),
            "previous_count": counter.previous_count,
            "retired": self._saved_retired,
            "since": coverage.since,
            "past_from": coverage.past_from,
            "woke_at": counter.hearing.woke_at,
            "gap_ends": coverage.gap_ends,
            "gap_cause": coverage.gap_cause,
            "short_until": coverage.short_until,
            "learns_until": list(coverage.learns_until),
            "pauses": list(coverage.pauses),
            "options": self._options,
            "period": counter.window.period and list(counter.window.period),
        }

    def _cycle_records(
        self, key: str, cycle: Cycle | None, gained: int
    ) -> list[Record]:
        if cycle is None:
            return [(table, key, None) for table in CYCLE_TABLES]
        counts, window, described = cycle.counts, self._counter.window, _describe(cycle)
        if window.slides and counts.marks:
            # These move with each expiry, and a restore can work them out.
            times = _times_of(counts.marks, window)
            if window.learns:
                # A restore schedules each cycle, which finds its own window's end.
                described["ends"] = times["ends"]
            if times.items() <= described.items():
                described = {k: v for k, v in described.items() if k not in times}
        return [
            ("cycle", key, described),
            ("total", key, counts.total),
            ("last", key, _last_of(cycle)),
            marks_record("marks", key, counts.marks, newest(counts.marks, gained)),
        ]

    # From records to the counter.

    def restore(self, tables: Tables, zone: tzinfo, wall_offset: int) -> InForce:
        """Give the counter its saved state, and return what was in force then."""
        counter, settings = self._counter, self._counter.settings
        # Damage may have taken the controls, and earlier releases saved fewer.
        controls = self._controls() | tables["counter"].get("controls", {})
        options = self._options | controls["options"]
        old = replace(settings, **options | {"window": controls["window"]})
        rule = type(counter.rule)(controls["count_limit"], options["clear_at"])
        before = InForce(rule, window_of(old), old.grouping)
        before.window.restore(controls["period"], counter.now, wall_offset, zone)
        # Editing an option drops the value that an action had set over it.
        limit, length = settings.count_limit, settings.window
        resting = tables["counter"].get("resting", {})
        self._last_count = controls["saved_last_count"]
        saved = Snapshot(
            coverage=Coverage(
                has_past=counter.coverage.has_past,
                since=controls["since"],
                past_from=controls["past_from"],
                gap_ends=controls["gap_ends"],
                gap_cause=controls["gap_cause"],
                short_until=controls["short_until"],
                learns_until=controls["learns_until"],
                pauses=controls["pauses"],
            ),
            hearing=Hearing(settings.is_separate, controls["woke_at"]),
            limit=rule.limit if options["count_limit"] == limit else limit,
            length=before.window.length if options["window"] == length else length,
            period=controls["period"],
            disabled=controls["disabled"],
            next_heartbeat=controls["next_heartbeat"],
            last_triggered=controls["last_triggered"],
            last_count=controls["saved_last_count"],
            previous_count=controls["previous_count"],
            cycles=self._read_cycles(tables, before.window),
            resting=_read_cycle("", new_marks(settings.is_distinct), resting),
            retired={
                k: Habit.restored(each) for k, each in controls["retired"].items()
            },
            recent=[
                mark for each in tables["recent"].values() for mark in each.marks()
            ],
        )
        counter.take(counter.now, Restored(saved, wall_offset, zone))
        return before

    def _read_cycles(self, tables: Tables, window: Window) -> Iterator[Cycle]:
        # Damage may have left marks whose cycle's record is lost.
        orphans: dict[str, Any] = {k: {} for k, held in tables["marks"].items() if held}
        for key, described in (orphans | tables["cycle"]).items():
            held = tables["marks"].get(
                key, new_marks(self._counter.settings.is_distinct)
            )
            marks = type(held)()
            # Copying one by one lets other threads run, which a single call would not.
            marks.extend(mark for mark in held.marks())
            # The first two format versions kept the total in the cycle's own record.
            total = described.get("total", len(marks))
            rest = {
                "total": tables["total"].get(key, total),
                "last_counted": tables["last"].get(key),
            }
            saved = _with_times(marks, window, described) if marks else described
            yield _read_cycle(key, marks, saved | rest)


def _last_of(cycle: Cycle) -> dict[str, Any] | None:
    last = cycle.counts.last_counted
    return last and {"key": last.key, "state": last.state, "data": last.data}


def _describe(cycle: Cycle) -> dict[str, Any]:
    counts, watch = cycle.counts, cycle.watch
    fields: dict[str, Any] = {
        "phase": counts.phase,
        "started": counts.started,
        "ends": counts.ends,
        "unmarked": counts.unmarked,
        "ignored_count": counts.ignored_count,
        "last_ignored": counts.last_ignored,
        "watched_from": watch.since,
        "is_member": cycle.is_member,
        "habit": watch.habit.saved() if watch.habit else None,
        "heard_at": watch.heard_at,
    }
    if episode := cycle.episode:
        fields |= {
            "active_since": episode.began,
            "active_wall": episode.began_wall,
            "peak": episode.peak,
            "unseen_from": episode.blind_from,
            "held_until": episode.held_until,
        }
    return {name: value for name, value in fields.items() if value != _USUAL[name]}


def _read_cycle(key: str, marks: Marks, described: dict[str, Any]) -> Cycle:
    saved = _USUAL | described
    counts = Counts(
        marks,
        phase=saved["phase"],
        started=saved["started"],
        ends=saved["ends"],
        unmarked=saved["unmarked"],
        total=saved.get("total", 0),
        last_counted=(last := saved.get("last_counted"))
        and Candidate(last["key"], last["state"], last["data"]),
        ignored_count=saved["ignored_count"],
        last_ignored=saved["last_ignored"],
    )
    episode = None
    if saved["active_since"] is not None:
        episode = Episode(
            began=saved["active_since"],
            began_wall=saved["active_wall"],
            peak=saved["peak"],
            blind_from=saved["unseen_from"],
            held_until=saved["held_until"],
        )
    habit = Habit.restored(saved["habit"]) if saved["habit"] else Habit()
    watch = Watch(saved["watched_from"], saved["heard_at"], habit)
    return Cycle(key, counts, watch, episode, saved["is_member"])


def _times_of(marks: Marks, window: Window) -> dict[str, Any]:
    """Return the times of a cycle that began with its oldest mark."""
    oldest = marks.oldest()
    times = {"started": oldest, "ends": oldest + window.length}
    return times | {"heard_at": oldest} if window.learns else times


def _with_times(marks: Marks, window: Window, saved: dict[str, Any]) -> dict[str, Any]:
    """Return the saved fields of a cycle with marks, and any times that they lack."""
    times = _times_of(marks, window)
    if not window.expires:
        return saved | {"phase": "counting"}
    if saved.get("phase") != "counting" or saved.get("ends", NEVER) <= times["started"]:
        # Damage has taken the record of this cycle's first count.
        return saved | times | {"phase": "counting"}
    return saved if "ends" in saved else saved | times
