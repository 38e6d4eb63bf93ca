"""Lets an automatic window learn from the time before it began to watch."""

from threading import Event

from .counter import Counter
from .cycle import Cycle
from .marks import AllMarks
from .model import NEVER, Settings
from .replay import Inputs, Unbroken
from .signals import Joined
from .windows import AutomaticWindow


def study(
    settings: Settings, inputs: Inputs, is_whole: bool, cancelled: Event
) -> dict[str, Cycle]:
    """Return what each key's cycle would have learnt from some inputs.

    Unless these are the `whole` of the candidates, no silence is taken for a fault.
    Unseen candidates in it might have lengthened the window several times over.
    """
    window = AutomaticWindow("automatic", settings.window)
    is_separate = settings.grouping == "separate"
    cycles: dict[str, Cycle] = {}
    counted: dict[str, int] = {}
    for time, item in inputs.until(cancelled):
        if isinstance(item, dict):
            source = item["key"] or ""
        elif isinstance(item, Joined | Unbroken):
            source = item.key
        else:
            continue
        key = source if is_separate else ""
        if (cycle := cycles.get(key)) is None:
            cycle = cycles[key] = Cycle(key, AllMarks(), watched_from=time)
            window.begin_learning(cycle, time)
        if isinstance(item, Unbroken):
            cycle.heard_at = time
        elif (
            isinstance(item, dict)
            and time - counted.get(source, -NEVER) >= settings.min_gap
        ):
            counted[source] = time
            if is_whole:
                window.learn(cycle, time)
            else:
                cycle.habit = cycle.habit.learn(time, time - cycle.heard_at)
                cycle.heard_at = time
    return cycles


def take_lessons(counter: Counter, now: int, lessons: dict[str, Cycle]) -> None:
    """Add what the past has taught to what live counting has, and judge the result."""
    counter.advance(now)
    seen = counter.seen
    if seen.learns_until and counter.window.learns:
        began = seen.learns_until[0]
        for key, earlier in lessons.items():
            if cycle := counter.cycles.get(key):
                _merge(cycle, earlier, began, seen.has_past)
                counter.cycles.note(cycle)
        counter.schedule_all()
        counter.judge_all("time")
    seen.learns_until = ()


def _merge(cycle: Cycle, earlier: Cycle, began: int, is_whole: bool) -> None:
    # The source may have been dead since its last recorded count, so that silence is
    # not learnt here. If the watch reaches back over it, live counting will judge it.
    if is_whole and cycle.watched_from <= earlier.heard_at and cycle.heard_at <= began:
        cycle.heard_at = earlier.heard_at
        cycle.habit = earlier.habit.merge(cycle.habit)
    else:
        cycle.habit = earlier.habit.skip(began - earlier.heard_at).merge(cycle.habit)
