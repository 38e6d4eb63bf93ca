"""What a card is told about a counter. All times are the server's wall times in ms.

A counter that counts is shown by a `Picture`, and one that judges devices by
`Overviews`. Both begin with the same few facts.
"""

from bisect import bisect_left
from collections.abc import Sequence
from heapq import nsmallest
from itertools import islice
from operator import itemgetter
from typing import Any, Final

from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_CONTROL
from homeassistant.helpers import device_registry as dr

from ..devices.roster import left_out
from ..engine.cycles import Cycle
from ..engine.marks import AllMarks, Mark
from ..engine.model import NEVER
from ..engine.windows import CalendarWindow
from ..fleet.model import SEVERAL, Standing, hub_of
from ..runtime.privacy import sees_key, sees_states
from ..runtime.runtime import Runtime
from ..settings.options import DeviceSource
from ..sources.names import name_of_key, name_of_source

# Up to this many marks are drawn one by one. More are drawn as about this many bars.
MOST_MARKS: Final = 60
MOST_SOURCES: Final = 20
_MOST_COOLING: Final = 5
_MOST_MEMBERS: Final = 100
_LONGEST_STATE: Final = 100
# The parts of a device's standing that the card shows, and that seldom change.
_SHOWN: Final = (
    "is_safety",
    "trouble",
    "unjudged",
    "silence_limit",
    "away_limit",
    "pace",
    "away",
)


def _describe_counter(runtime: Runtime, user: User, now: int) -> dict[str, Any]:
    """Return what every picture begins with."""
    source = runtime.options.source
    return {
        "now": now + runtime.clock.offset,
        "is_paused": runtime.clock.is_paused,
        "entity_id": runtime.entity_id,
        "name": runtime.entry.title,
        "is_judged": runtime.counter.settings.is_judged,
        "is_disabled": runtime.counter.disabled,
        "problem": runtime.repairs.problem,
        "may_control": user.permissions.check_entity(runtime.entity_id, POLICY_CONTROL),
        "is_admin": user.is_admin,
        "left_out": [
            _describe_key(runtime, user, key) for key in left_out(runtime.hass, source)
        ]
        if user.is_admin and isinstance(source, DeviceSource)
        else [],
    }


def _describe_key(runtime: Runtime, user: User, key: str) -> dict[str, Any]:
    """Return a key and its name, but neither for an entity that the user lacks."""
    if not sees_key(user, key):
        return {}
    hass = runtime.hass
    named = {"key": key, "name": name_of_source(hass, runtime.entry.options, key)}
    if not isinstance(runtime.options.source, DeviceSource):
        return named
    hub = hub_of(key)
    device = dr.async_get(hass).async_get(hub or key)
    return named | {
        "is_hub": hub is not None,
        "device_id": device and device.id,
        "integration": None if device or hub == SEVERAL else hub,
    }


def _marks_of(cycle: Cycle) -> Sequence[Mark]:
    """Return a cycle's marks, oldest first, as a sequence that can be searched."""
    live = cycle.counts.marks
    return live if isinstance(live, AllMarks) else list(live.items())


def gather(marks: Sequence[Mark], span: int) -> tuple[int, list[tuple[int, int]]]:
    """Return the length of one bar, and the start and the count of each bar.

    A few marks each get a bar of no length. The bars begin at multiples of their
    length, so they keep their counts while they slide.
    """
    if len(marks) <= MOST_MARKS:
        return 0, [(time, 1) for _, time in marks]
    length = max(span, marks[-1][1] - marks[0][1]) // MOST_MARKS + 1
    bars, first = [], 0
    while first < len(marks):
        start = marks[first][1] // length * length
        following = bisect_left(marks, start + length, first + 1, key=itemgetter(1))
        bars.append((start, following - first))
        first = following
    return length, bars


class Picture:
    """A counter at one moment, as far as one user may see it."""

    def __init__(self, runtime: Runtime, user: User) -> None:
        self._runtime = runtime
        self._counter = counter = runtime.counter
        self._user = user
        self.now = runtime.clock.now()
        self._is_separate = counter.settings.is_separate
        window = counter.window
        self.period = (
            window.period_at(self.now) if isinstance(window, CalendarWindow) else None
        )

    def take(self, with_recent: bool) -> dict[str, Any]:
        """Return the picture. Its size does not depend on how much has been counted."""
        counter = self._counter
        settings = counter.settings
        is_settable = counter.is_settable
        cycles, leader, next_change = self._cycles()
        picture = _describe_counter(self._runtime, self._user, self.now) | {
            "rule": settings.rule,
            "watches": counter.rule.watches,
            "lets_through": counter.rule.turns_away,
            "limit": counter.count_limit,
            "is_limit_fixed": settings.needs_limit_of_one,
            "all_clear_at": counter.rule.all_clear,
            "window": counter.window.seconds and counter.window.length,
            "window_mode": settings.window_mode,
            "day_starts_at": settings.day_starts_at,
            "previous_count": None if self._is_separate else counter.previous_count,
            "cooldown": settings.cooldown,
            "last_trigger": self._last_trigger(),
            "cycles": [self._cycle(cycle) for cycle in cycles],
            "leader": leader,
            "next_change": self._wall_if_ever(next_change),
            "is_settable": is_settable,
            "members": self._members() if is_settable and self._is_separate else [],
            "sources": len(counter.cycles) if self._is_separate else None,
        }
        return picture | {"recent": self._recent()} if with_recent else picture

    def _cycles(self) -> tuple[list[Cycle], int, int]:
        """Return the cycles to list, which one decides the next change, and when."""
        counter = self._counter
        rank = self._urgency if counter.rule.watches else counter.rank
        cycles = nsmallest(MOST_SOURCES, counter.cycles.values(), rank)
        moment, deciding = counter.next_change()
        # Where several would change together, as at midnight, the worst one leads.
        alike = (
            index
            for index, cycle in enumerate(cycles)
            if counter.state_of(cycle) == counter.state_of(deciding)
            and counter.next_change_of(cycle) == moment
        )
        if (leader := next(alike, len(cycles))) == len(cycles):
            cycles.append(deciding)
        # A cycle in a cooldown has a count of zero, so it ranks last.
        listed = {cycle.key for cycle in cycles}
        cooling = (
            cycle
            for cycle in reversed(counter.cycles.values())
            if cycle.counts.phase == "cooldown" and cycle.key not in listed
        )
        return [*cycles, *islice(cooling, _MOST_COOLING)], leader, moment

    def _members(self) -> list[dict[str, Any]]:
        """List the target's members, because one that has no count has no cycle."""
        keys = nsmallest(_MOST_MEMBERS, self._counter.hearing.members or ())
        return [source for key in keys if (source := self._source(key))]

    def _urgency(self, cycle: Cycle) -> tuple[bool, int]:
        """Return a score that is lowest for the earliest deadline, missed or not."""
        if cycle.episode is not None:
            return False, cycle.episode.began
        return True, self._counter.next_change_of(cycle)

    def _cycle(self, cycle: Cycle) -> dict[str, Any]:
        counter, wall = self._counter, self._wall
        marks = _marks_of(cycle) if counter.window.expires else []
        period = self.period
        if cycle.counts.phase == "counting" and counter.settings.window_mode == "fixed":
            period = (wall(cycle.counts.started), wall(cycle.counts.ends))
        window = counter.window.length_of(cycle.watch)
        bar_length, bars = gather(marks, period[1] - period[0] if period else window)
        return {
            "source": self._source(cycle.key),
            "window": counter.window.seconds and window,
            "usual_silence": counter.window.usual_silence(cycle.watch),
            "state": counter.state_of(cycle),
            "count": cycle.count,
            "ends": self._wall_if_ever(cycle.counts.ends),
            "below_limit_at": self._below_limit_at(cycle),
            "active_since": cycle.episode and cycle.episode.began_wall,
            "waits_for": (wait := counter.waits_for(cycle)),
            "held_until": wall(cycle.episode.held_until)
            if cycle.episode and wait == "time"
            else None,
            "watched_from": self._watched_from(cycle),
            "last_heard": self._last_heard(cycle, marks),
            "period": period,
            "bar_length": bar_length,
            "bars": [(wall(start), count) for start, count in bars],
            # These candidates were turned away, or they triggered.
            "notable": [each for each in self._outcomes(cycle) if each[1] != "counted"],
        }

    def _outcomes(self, cycle: Cycle) -> list[tuple[int, str]]:
        """Return the time and the outcome of a cycle's recent candidates."""
        return [
            (time, outcome)
            for time, key, _, outcome in self._runtime.recent
            if outcome != "silence"
            and (not self._is_separate or (key or "") == cycle.key)
        ]

    def _watched_from(self, cycle: Cycle) -> int | None:
        """Return since when the count is complete, if the rule cares about the past."""
        rule = self._counter.rule
        if rule.watches:
            return self._wall(cycle.watch.since)
        return self._counter.coverage.since if rule.takes_past else None

    def _last_heard(self, cycle: Cycle, marks: Sequence[Mark]) -> int | None:
        """Return when a watch for silence last counted, if it has since it began."""
        if not self._counter.rule.watches:
            return None
        if times := [time for time, what in self._outcomes(cycle) if what == "counted"]:
            return times[-1]
        if marks:
            return self._wall(marks[-1][1])
        # The last count to expire was the oldest live one, and so the cycle's start.
        is_same_watch = cycle.counts.started >= cycle.watch.since
        return (
            self._wall(cycle.counts.started)
            if cycle.counts.last_counted and is_same_watch
            else None
        )

    def _below_limit_at(self, cycle: Cycle) -> int | None:
        """Return when the count will fall below the limit, if nothing more comes."""
        limit, window = self._counter.count_limit, self._counter.window
        if limit is None or cycle.count < limit or not window.expires:
            return None
        return self._wall(cycle.counts.falls_to(limit - 1, window))

    def _last_trigger(self) -> dict[str, Any] | None:
        """Return when the counter last triggered, and for which source if known."""
        counter = self._counter
        if (triggered := counter.last_triggered) is None:
            return None
        keys = [
            key
            for time, key, _, outcome in self._runtime.recent
            if time == triggered and outcome in ("triggered", "silence")
        ]
        source = self._source(keys[-1]) if keys and self._is_separate else None
        return {"time": triggered, "source": source}

    def _recent(self) -> list[dict[str, Any]]:
        has_states = sees_states(self._user)
        return [
            {
                "time": time,
                "source": self._source(key),
                "state": state[:_LONGEST_STATE] if state and has_states else None,
                "outcome": outcome,
            }
            for time, key, state, outcome in reversed(self._runtime.recent)
        ]

    def _source(self, key: str | None) -> dict[str, Any] | None:
        return _describe_key(self._runtime, self._user, key) if key else None

    def _wall(self, moment: int) -> int:
        return moment + self._runtime.clock.offset

    def _wall_if_ever(self, moment: int) -> int | None:
        return self._wall(moment) if moment < NEVER else None


class Overviews:
    """The pictures for one card. A home can have many devices, so none is sent twice.

    The first picture is whole. After it, `devices` holds only those that differ, and
    None for each that has left. `ages` has a number for every device, in the order of
    their keys.
    """

    def __init__(self, user: User) -> None:
        self._user = user
        self._sent: dict[str, dict[str, Any]] | None = None

    def start_over(self) -> None:
        """Make the next picture whole, because the card has dropped the last one."""
        self._sent = None

    def take(self, runtime: Runtime) -> dict[str, Any]:
        """Return the next picture."""
        picture = _describe_counter(runtime, self._user, runtime.clock.now())
        assert runtime.devices
        alerts, standings = runtime.devices.overview()
        standings = sorted(standings, key=lambda each: each.key)
        devices = {each.key: _row(runtime, each) for each in standings}
        sent, self._sent = self._sent, devices
        before = sent or {}
        return picture | {
            "is_whole": sent is None,
            "alerts": [
                _describe_key(runtime, self._user, alert.key)
                | {
                    "reason": alert.reason,
                    "since": picture["now"] - alert.length,
                    "usual": alert.usual,
                }
                for alert in alerts
            ],
            "devices": {
                key: devices.get(key)
                for key in before | devices
                if devices.get(key) != before.get(key)
            },
            "ages": [_age(each) for each in standings],
        }


def _row(runtime: Runtime, standing: Standing) -> dict[str, Any]:
    shown = {name: value for name in _SHOWN if (value := getattr(standing, name))}
    return {"name": name_of_key(runtime.hass, standing.key), **shown}


def _age(standing: Standing) -> int | None:
    """Return for how many seconds a device has been away, or else silent."""
    age = standing.away_for if standing.away else standing.silent_for
    return None if age is None else age // 1000
