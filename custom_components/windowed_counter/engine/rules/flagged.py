"""The rule of a counter whose source judges each key itself."""

from typing import TYPE_CHECKING, override

from ..cycle import Cycle
from .episodes import EpisodeRule

if TYPE_CHECKING:
    from ..machine import Machine


class Flagged(EpisodeRule):
    """Only keeps episodes, which `Counter.flag` begins and `Counter.unflag` ends."""

    options = frozenset()
    states = ("idle", "active")
    starts_full = False
    watches = True

    @override
    def stays_on(self, count: int) -> bool:
        return True

    @override
    def begins(self, machine: Machine, cycle: Cycle) -> bool:
        return False
