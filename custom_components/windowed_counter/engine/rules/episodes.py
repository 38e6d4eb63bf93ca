"""What the rules share whose triggers last until they are cleared."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, override

from ..cycle import Cycle
from ..model import ALL_CLEARS, Cause, EventType, Fields, State
from .base import Rule

if TYPE_CHECKING:
    from ..machine import Machine


class EpisodeRule(Rule, ABC):
    """Begins an episode with `triggered`, and ends it with `cleared`."""

    states: ClassVar[tuple[State, ...]] = ("idle", "counting", "active")
    entity = "binary_sensor"
    starts_full = True

    @abstractmethod
    def begins(self, machine: Machine, cycle: Cycle) -> bool:
        """Return whether a cycle that is in no episode should be in one."""

    def ends(self, machine: Machine, cycle: Cycle, cause: Cause) -> bool:
        """Return whether a cycle's episode is over. Only an all-clear can be held."""
        if self.stays_on(cycle.count):
            return False
        return cause not in ALL_CLEARS or not self.waits_for(machine, cycle)

    @override
    def counted(self, machine: Machine, cycle: Cycle) -> None:
        self.judge(machine, cycle, "count", "counted")

    @override
    def judge(
        self,
        machine: Machine,
        cycle: Cycle,
        cause: Cause,
        event: EventType | None = None,
        fields: Fields = None,
    ) -> None:
        is_known = machine.seen.gap_ends is None
        if cycle.active_since is not None:
            cycle.peak = max(cycle.peak, cycle.count)
            if machine.disabled or (is_known and self.ends(machine, cycle, cause)):
                machine.end_episode(cycle, cause, event, fields)
                machine.settle(cycle)
                return
        elif is_known and not machine.disabled and self.begins(machine, cycle):
            # A candidate gives one event only, so `triggered` replaces `counted`.
            first = None if event == "counted" else event
            machine.begin_episode(cycle, cause, first, fields)
            return
        if event:
            machine.emit(event, cycle, fields)
