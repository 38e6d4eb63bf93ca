"""The rule that watches for silence."""

from typing import TYPE_CHECKING, Final, override

from ..cycle import Cycle
from ..model import MAX_LIVE_KEYS, MINUTE, NEVER, Doubt
from .episodes import EpisodeRule

if TYPE_CHECKING:
    from ..machine import Machine

_LONGEST_DOUBT: Final = 2 * MINUTE


class TooRarely(EpisodeRule):
    """Is on from when a whole window held too few, until there are enough again."""

    window_modes = ("sliding", "automatic")
    options = frozenset({"count_limit", "clear_at"})
    default_limit = 1
    watches = True

    @property
    @override
    def all_clear(self) -> int:
        return max(self.limit, self.clear_at or 0)

    @override
    def stays_on(self, count: int) -> bool:
        return count < self.all_clear

    @override
    def begins(self, machine: Machine, cycle: Cycle) -> bool:
        has_watched = machine.now >= _watched_at(machine, cycle)
        return has_watched and cycle.count < self.limit

    @override
    def rank(self, cycle: Cycle) -> tuple[int, int]:
        return cycle.count, cycle.ends

    @override
    def keeps(self, cycle: Cycle) -> bool:
        return True

    @override
    def next_due(self, machine: Machine, cycle: Cycle) -> int:
        watched = _watched_at(machine, cycle)
        is_sooner = not machine.disabled and machine.now < watched < cycle.ends
        return watched if is_sooner else cycle.ends

    @override
    def next_change(self, machine: Machine, cycle: Cycle) -> int:
        if cycle.active_since is not None:
            return NEVER
        watched = _watched_at(machine, cycle)
        if cycle.count < self.limit:
            return watched
        return max(watched, machine.window.falls_to(cycle, self.limit - 1))

    @override
    def doubt(self, machine: Machine) -> Doubt:
        def is_doubtful(came_back: float, at: float) -> bool:
            span = min(_LONGEST_DOUBT, machine.window.length / 10)
            return abs(at - came_back) < span or abs(at - machine.seen.woke_at) < span

        return is_doubtful

    @override
    def counted(self, machine: Machine, cycle: Cycle) -> None:
        is_quiet = machine.settings.latest_only
        self.judge(machine, cycle, "count", None if is_quiet else "counted")

    @override
    def started(self, machine: Machine) -> None:
        if not machine.is_separate:
            machine.schedule(machine.open(""))

    @override
    def watch(self, cycle: Cycle, since: int) -> None:
        cycle.watched_from = since

    @override
    def joined(self, machine: Machine, key: str) -> None:
        if not machine.is_separate:
            return
        cycle = machine.cycles.get(key)
        if cycle is None and len(machine.cycles) >= MAX_LIVE_KEYS:
            machine.is_out_of_keys = True
        elif not (cycle := cycle or machine.open(key)).is_member:
            cycle.is_member = True
            machine.schedule(cycle)


def _watched_at(machine: Machine, cycle: Cycle) -> int:
    """Return when a cycle has been watched for a whole window."""
    return cycle.watched_from + machine.window.length_of(cycle, machine.now)
