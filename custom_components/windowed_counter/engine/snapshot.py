"""A counter's state as plain values, for starting another counter from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .coverage import Coverage
from .cycles import Cycle
from .habit import Habit
from .hearing import Hearing
from .marks import Mark
from .model import NEVER, Grouping
from .rules import Rule
from .windows import Window


class InForce(NamedTuple):
    """What a counter went by before a restart or an edit."""

    rule: Rule
    window: Window
    grouping: Grouping


@dataclass(slots=True)
class Snapshot:
    """What a counter takes over. Its attributes of the same names explain these."""

    coverage: Coverage
    hearing: Hearing
    # The limit and the window's length, which an action may have set over the options.
    limit: int
    length: int
    # The wall times between which a calendar window's counts were made.
    period: Sequence[int] | None = None
    disabled: bool = False
    next_heartbeat: int = NEVER
    last_triggered: int | None = None
    last_count: Sequence[int] = ()
    previous_count: int | None = None
    cycles: Iterable[Cycle] = ()
    resting: Cycle | None = None
    retired: Mapping[str, Habit] = field(default_factory=dict)
    recent: Iterable[Mark] = ()
