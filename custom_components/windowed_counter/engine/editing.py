"""What a restart or an edit does to a restored counter."""

from typing import NamedTuple

from .counter import Counter
from .model import NEVER, Grouping
from .rules.base import Rule
from .windows import CalendarWindow, Window


class Before(NamedTuple):
    """What was in force when a counter was saved."""

    rule: Rule
    window: Window
    grouping: Grouping

    @classmethod
    def of(cls, counter: Counter) -> Before:
        """Return what is in force in a counter now."""
        return cls(counter.rule, counter.window, counter.settings.grouping)


def resume(
    counter: Counter, before: Before, now: int, wall_offset: int, counts_the_same: bool
) -> None:
    """Bring a restored counter to the present, and report what has changed."""
    saved_at, rule = counter.now, counter.rule
    counter.seen.note_pause(now + counter.wall_offset, now + wall_offset)
    counter.now, counter.wall_offset = now, wall_offset
    old, new = before.window, counter.window
    if not old.expires:
        # A count with no times suits no other window, but it suits any source.
        is_alike = before.grouping == counter.settings.grouping
        counts_the_same = is_alike and not new.expires
    if not counts_the_same:
        start_afresh(counter)
    if (old.mode, old.day_starts_at) != (new.mode, new.day_starts_at):
        counter.previous_count = None
        _fit_to_period(counter)
        for cycle in counter.cycles.values():
            new.begin_learning(cycle, now)
        counter.seen.learns_until = (now, now + wall_offset) if new.learns else ()
    counter.widen(old, saved_at, "edit")
    if before.rule.clear_at != rule.clear_at:
        # An episode that is only held is left alone.
        for cycle in list(counter.cycles.values()):
            if before.rule.stays_on(cycle.count):
                rule.judge(counter, cycle, "edit")
    if counter.cycles and (period := counter.settings.heartbeat):
        # Beats keep their rhythm, and those that fell in the downtime are skipped.
        last = now if counter.next_heartbeat == NEVER else counter.next_heartbeat
        counter.next_heartbeat = counter.due = now + ((last - now) % period or period)
    else:
        counter.next_heartbeat = NEVER
    counter.follow_clock(now, wall_offset, counter.zone)
    is_edited = (before.rule.limit, old) != (rule.limit, new)
    counter.judge_all("edit" if is_edited else "time")


def start_afresh(counter: Counter) -> None:
    """Forget all counts, and end all episodes."""
    for cycle in list(counter.cycles.values()):
        counter.dismiss(cycle, "edit")
    counter.recent.clear()
    counter.resting = counter.new_cycle("")
    counter.seen.forget_counts()
    counter.previous_count, counter.last_count = None, ()
    counter.saved_last_count, counter.retired = (), {}
    counter.rule.started(counter)


def _fit_to_period(counter: Counter) -> None:
    """After an edit from a week to a day, say, keep only the counts of the day."""
    if not isinstance(window := counter.window, CalendarWindow):
        return
    window.period = (0, 0)
    window.follow_clock(counter.now, counter.wall_offset, counter.zone)
    window.begin(counter.now)
    start = window.period[0] - counter.wall_offset
    for cycle in counter.cycles.values():
        if cycle.started < start:
            cycle.live.drop_until(start - 1)
            cycle.started, cycle.unmarked = start, 0
