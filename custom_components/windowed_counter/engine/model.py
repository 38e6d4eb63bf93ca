"""The vocabulary that the engine shares with its callers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple

# These are literals and not enums, because they reach users' templates as they are.
type RuleName = Literal["nth", "too_often", "too_rarely", "at_most", "tally"]
type WindowMode = Literal[
    "sliding", "fixed", "day", "week", "month", "year", "until_reset", "automatic"
]
type CooldownMode = Literal["fixed", "until_quiet"]
type Grouping = Literal["together", "distinct", "separate"]
type Phase = Literal["idle", "counting", "cooldown"]
type State = Phase | Literal["active", "full"]
type Reason = Literal["disabled", "cooldown", "min_gap", "key_limit", "limit"]
"""Why a candidate was ignored."""
type Cause = Literal["count", "time", "command", "edit", "left"]
"""Why a cycle is judged. An episode that ends for the first two gets an all-clear."""
type Wait = Literal["start", "source", "reading", "time"]
"""What an episode waits for although its count is low enough: Home Assistant's start,
an unavailable source, a good reading, or the end of its hold."""
type EventType = Literal[
    "counted",
    "triggered",
    "cleared",
    "windowexpired",
    "stopped",
    "reset",
    "disabled",
    "enabled",
    "countlimitset",
    "windowset",
    "countset",
    "query",
    "cooldownstarted",
    "cooldownended",
]
type Record = Sequence[Any]
"""One change in the saved state: a table, a key and a value. None deletes the key."""

type Fields = Mapping[str, Any] | None
"""What one event has besides the fields that all events have."""
type Doubt = Callable[[float, float], bool]
"""Takes the wall times at which an entity came back and at which it repeated its value.
It returns whether that value may come from a cache, and not from the device."""

ALL_CLEARS: Final[tuple[Cause, ...]] = ("count", "time")

SECOND: Final = 1000
MINUTE: Final = 60 * SECOND
HOUR: Final = 60 * MINUTE
DAY: Final = 24 * HOUR
NEVER: Final = 2**62

MAX_COUNT: Final = 10**12


class Limits(NamedTuple):
    """How much one counter may hold, and read from the recorder at a time."""

    keys: int = 10_000
    marks: int = 250_000
    rows: int = 2_000_000


USUAL_LIMITS: Final = Limits()


class Candidate(NamedTuple):
    """One occurrence that asks to be counted."""

    key: str | None
    state: str | None = None
    data: Any = None

    def as_dict(self) -> dict[str, Any]:
        """Return the fields as events and templates show them."""
        return {"key": self.key, "state": self.state, "data": self.data}


@dataclass(frozen=True, slots=True)
class Settings:
    """The options that the engine takes. A zero cooldown, heartbeat or gap is off."""

    count_limit: int
    window: int
    window_mode: WindowMode = "sliding"
    cooldown: int = 0
    cooldown_mode: CooldownMode = "fixed"
    heartbeat: int = 0
    min_gap: int = 0
    grouping: Grouping = "together"
    rule: RuleName = "nth"
    clear_at: int | None = None
    # How long after midnight, by the local clock, a calendar window's day begins.
    day_starts_at: int = 0
    # Whether only each key's latest candidate matters, as for a counter of devices.
    # Such candidates come all the time, so they fire no `counted` event.
    latest_only: bool = False

    @property
    def is_separate(self) -> bool:
        """Return whether each key has a cycle of its own."""
        return self.grouping == "separate"

    @property
    def is_distinct(self) -> bool:
        """Return whether a key's new mark takes the place of its last one."""
        return self.grouping == "distinct" or self.latest_only

    @property
    def is_judged(self) -> bool:
        """Return whether a fleet of devices decides each episode (see `Judged`)."""
        return self.latest_only and self.is_separate

    @property
    def needs_limit_of_one(self) -> bool:
        """Return whether only the latest count means anything."""
        return self.latest_only or self.window_mode == "automatic"
