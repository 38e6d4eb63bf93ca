"""What the entities show, and when. Each of their writes is a row on the disk."""

from collections.abc import Callable
from itertools import islice
from typing import Any, Final, NamedTuple

from homeassistant.core import Context
from homeassistant.util import dt as dt_util

from ..engine.counter import Counter
from ..engine.cycles import Cycle
from ..engine.model import DAY, MINUTE, NEVER, SECOND, EventType, Fields
from ..engine.windows import CalendarWindow
from ..runner.clock import as_datetime, as_iso
from ..runner.envelope import KEYS_LISTED
from ..runner.repairs import Repairs
from ..settings.options import Countdown
from ..storage.budget import Budget
from .total import ShownCount, Total

# Each budget allows a burst of so many writes, and then one in so many milliseconds.
# News may be 250 ms late in a flood, of which 20 are left for a late timer.
_NEWS: Final = (10, 230)
_DETAILS: Final = (60, 10 * SECOND)
# Candidates of which only the latest matters never stop coming.
_FEW_DETAILS: Final = (30, 15 * MINUTE)

# What ends, worded for a clock time and for a countdown.
_COOLDOWN: Final = ("Cooldown ends at", "Cooldown:")
_OLDEST: Final = ("Oldest expires at", "Oldest expires:")
_WINDOW: Final = ("Window ends at", "Window:")


class Status(NamedTuple):
    """All that a counter's entities show."""

    # The status sensor's state and attributes.
    state: str
    attributes: dict[str, Any]
    # The keys that are in an episode, or None if there is no episode.
    active_keys: list[str] | None
    # What the count sensor shows.
    shown: ShownCount


def shown_state(counter: Counter) -> str:
    """Return the status sensor's state."""
    return "disabled" if counter.disabled else counter.state()


def build_status(
    counter: Counter, countdown: Countdown, problem: str | None, shown: ShownCount
) -> Status:
    """Describe a counter by the cycle that most deserves attention."""
    settings, window, cycle = counter.settings, counter.window, counter.cycle()
    label = _label(counter, cycle, countdown)
    attributes = {
        "label": f"Disabled | {label}" if counter.disabled else label,
        "rule": settings.rule,
        "count": counter.shown_count(),
        "count_limit": counter.count_limit,
        "window": window.seconds,
        "window_mode": settings.window_mode,
        "cooldown": settings.cooldown / 1000,
        "ends_at": as_iso(
            cycle.counts.ends + counter.wall_offset
            if cycle.counts.ends < NEVER
            else None
        ),
        "ignored_count": cycle.counts.ignored_count,
        "last_ignored": as_iso(cycle.counts.last_ignored),
        "last_triggered": as_iso(counter.last_triggered),
        "last_counted": as_iso(counter.last_count[1] if counter.last_count else None),
        "previous_count": counter.previous_count,
        "problem": problem,
    }
    if settings.is_separate:
        is_of_one_key = counter.cycles and cycle.count == attributes["count"]
        attributes["key"] = (cycle.key or None) if is_of_one_key else None
    if counter.rule.takes_past:
        attributes["counting_since"] = as_iso(counter.coverage.since)
    active = counter.active
    return Status(
        shown_state(counter),
        attributes,
        list(islice(filter(None, active), KEYS_LISTED)) if active else None,
        shown,
    )


def next_refresh(counter: Counter, countdown: Countdown) -> int:
    """Return when the label must next be looked at, if no input comes first."""
    now, ends = counter.now, counter.cycle().counts.ends
    if ends == NEVER:
        return now + MINUTE if counter.cycles and counter.due < NEVER else NEVER
    remaining = ends - now
    if countdown == "second" or (countdown == "minute" and remaining <= MINUTE):
        return now + (remaining % SECOND or SECOND)
    if countdown == "off" and DAY <= remaining < DAY + MINUTE:
        # The label is about to lose its date.
        return ends - DAY + 1
    # With no countdown this writes nothing, but it notices a step of the system clock.
    return now + (remaining % MINUTE or MINUTE)


def _label(counter: Counter, cycle: Cycle, countdown: Countdown) -> str:
    state = counter.state()
    if state == "idle":
        return "Ready"
    count = counter.shown_count()
    limit = f"/{counter.count_limit}" if counter.count_limit else ""
    parts = [] if state == "cooldown" else [f"{state.title()}: {count}{limit}"]
    if cycle.counts.ends < NEVER:
        parts.append(_ending(counter, cycle, countdown))
    return " | ".join(parts)


def _ending(counter: Counter, cycle: Cycle, countdown: Countdown) -> str:
    captions = _OLDEST if counter.window.slides else _WINDOW
    at, left = _COOLDOWN if cycle.counts.phase == "cooldown" else captions
    remaining = cycle.counts.ends - counter.now
    if countdown == "off":
        local = dt_util.as_local(as_datetime(cycle.counts.ends + counter.wall_offset))
        date = f"{local.date()} " if remaining >= DAY else ""
        return f"{at} {date}{local.time().isoformat('seconds')}"
    seconds = -(-remaining // SECOND)
    return f"{left} {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


class Display:
    """Hands the status to the entities.

    News, which is a change of state, a trigger or a clear, is shown at once outside a
    flood. Details, such as a new count, are shown late if a source keeps chattering.
    """

    def __init__(
        self, counter: Counter, countdown: Countdown, repairs: Repairs
    ) -> None:
        self.listeners: list[Callable[[Status, Context], None]] = []
        # When the next write is due, and whether anything has changed since the last.
        self.due = NEVER
        self.is_stale = False
        # What has happened since the last call of `changed`.
        self.has_news = self.state_may_differ = False
        # When the label may have changed by itself, and when a calendar window ends.
        self.next_look = self.period_ends = NEVER
        self.total = Total(counter)
        self._counter = counter
        self._countdown: Countdown = countdown
        self._repairs = repairs
        is_endless = counter.settings.latest_only and not counter.settings.is_judged
        details = _FEW_DETAILS if is_endless else _DETAILS
        self._news, self._details = Budget(*_NEWS), Budget(*details)
        self._budget: Budget | None = None
        self.status = build_status(counter, countdown, None, (None, None))

    def describe(self) -> Status:
        """Return the status as it is now, whether or not it has been shown."""
        problem, shown = self._repairs.problem, self.total.shown()
        return build_status(self._counter, self._countdown, problem, shown)

    def heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        """Take note of an event, for the next call of `changed`."""
        self.total.heard(event, cycle, fields)
        # Working out the state takes time, and most counts cannot have changed it.
        if event != "counted" or cycle.counts.total == 1:
            self.state_may_differ = True
            self.has_news |= event in ("triggered", "cleared")

    def changed(self) -> None:
        """Ask for a write as soon as its budget allows."""
        is_news, state_may_differ = self.has_news, self.state_may_differ
        self.has_news = self.state_may_differ = False
        self.is_stale = True
        if self._budget is self._news:
            return
        counter = self._counter
        if (
            is_news
            or (state_may_differ and shown_state(counter) != self.status.state)
            # A period's final count must be on show before the period ends.
            or counter.now >= self.period_ends - SECOND
        ):
            self._ask(self._news)
        elif self._budget is None:
            self._ask(self._details)
            if self.period_ends < NEVER:
                self.due = min(self.due, self.period_ends - SECOND)

    def show_now(self) -> None:
        """Ask for a write that waits for no budget, and draws on none."""
        self.due, self._budget = -NEVER, None

    def look_again(self) -> None:
        """Move a countdown on, if its time has come. It draws on no budget."""
        if self._counter.now >= self.next_look:
            self.next_look = next_refresh(self._counter, self._countdown)
            if self._countdown != "off":
                self.show_now()

    def write(self, context: Context) -> None:
        """Write now, if there is anything new to show."""
        counter, status = self._counter, self.describe()
        budget, self._budget, self.is_stale = self._budget, None, False
        self.due, self.next_look = NEVER, next_refresh(counter, self._countdown)
        window, self.period_ends = counter.window, NEVER
        # A cooldown can outlast the period, which then has no final count to show.
        if isinstance(window, CalendarWindow) and window.deadline > counter.now:
            self.period_ends = window.deadline if counter.cycles else NEVER
        if budget and status != self.status:
            budget.spend(counter.now)
        self.status = status
        # Each entity writes only if its own part has changed.
        for listener in self.listeners:
            listener(status, context)

    def _ask(self, budget: Budget) -> None:
        if self.due > -NEVER:
            self._budget = budget
            self.due = min(self.due, round(max(budget.next_allowed, self._counter.now)))
