"""The vocabulary that the engine shares with its callers."""

from dataclasses import dataclass
from typing import Any, Final, Literal, TypedDict

# Literals rather than enums: these values reach users' templates as they are.
type WindowMode = Literal["sliding", "fixed"]
type CooldownMode = Literal["fixed", "until_quiet"]
type Grouping = Literal["together", "distinct", "separate"]
type Phase = Literal["idle", "counting", "cooldown"]
type EventType = Literal[
    "counted",
    "triggered",
    "windowexpired",
    "stopped",
    "reset",
    "disabled",
    "enabled",
    "countlimitset",
    "windowset",
    "query",
    "cooldownstarted",
    "cooldownended",
]

SECOND: Final = 1000
MINUTE: Final = 60 * SECOND
DAY: Final = 24 * 60 * MINUTE
NEVER: Final = 2**62

MAX_LIVE_KEYS: Final = 10_000


class Candidate(TypedDict):
    """One occurrence that asks to be counted."""

    key: str | None
    state: str | None
    data: Any


@dataclass(frozen=True, slots=True)
class Settings:
    """A counter's rule. A zero cooldown, heartbeat or gap is off."""

    count_limit: int
    window: int
    window_mode: WindowMode = "sliding"
    cooldown: int = 0
    cooldown_mode: CooldownMode = "fixed"
    heartbeat: int = 0
    min_gap: int = 0
    grouping: Grouping = "together"
