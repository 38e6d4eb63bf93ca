"""Everything that a counter can be told, as plain data. `Counter.take` takes them all.

Live sources, the user's actions and the recorder's past all speak in these terms.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import dataclass_transform

from .cycles import Cycle
from .model import Candidate, Cause, EventType, Fields, Settings
from .snapshot import InForce, Snapshot
from .watch import Watch


@dataclass_transform(frozen_default=True)
def _input[T](kind: type[T]) -> type[T]:
    return dataclass(frozen=True, slots=True)(kind)


# Commands come from the user. Each fires an event, even if it changes nothing.


@_input
class Reset:
    """End one key's cycle, or all, but leave a cooldown alone."""

    key: str | None = None


@_input
class Stop:
    """End one key's cycle, or all, even in a cooldown."""

    key: str | None = None


@_input
class Switch:
    """Turn the switch. Off ends all episodes, and on starts every watch over."""

    is_on: bool


@_input
class SetLimit:
    """Change the limit, and apply it to the counts that are live."""

    limit: int


@_input
class SetWindow:
    """Change the window's length, and expire whatever no longer fits in it."""

    length: int


@_input
class SetCount:
    """Put a number in place of a count that never expires."""

    key: str
    count: int


@_input
class Reject:
    """Report an attempt to set an invalid value."""

    event: EventType
    value: object


@_input
class Query:
    """Report one key's cycle, or the one that most deserves a look."""

    key: str | None = None


type Command = Reset | Stop | Switch | SetLimit | SetWindow | SetCount | Reject | Query

# Signals are what sources say besides their candidates.


@_input
class Members:
    """These are all the members of the target."""

    keys: Collection[str]


@_input
class Joined:
    """A member has joined the target."""

    key: str


@_input
class Left:
    """A member has left the target."""

    key: str


@_input
class Renamed:
    """A member has a new key."""

    old: str
    new: str


@_input
class Presence:
    """A member has become unavailable or is back, or has a new kind of reading.

    `is_bad` says that readings are counted, and that its last one was in the range.
    """

    key: str
    is_unavailable: bool
    is_bad: bool = False


@_input
class GoodValue:
    """A good value has come, which resets a count of bad ones in a row."""

    key: str


@_input
class Skipped:
    """A key had candidates until now, which a replay has skipped to save time."""

    key: str


@_input
class PassedOver:
    """A run has ended without counting. Only a user who asks why needs to know."""

    key: str
    reason: str


@_input
class Flagged:
    """A fleet of devices begins an episode for this candidate's key."""

    candidate: Candidate


@_input
class Unflagged:
    """A fleet of devices ends a key's episode. The fields go into the event."""

    key: str
    cause: Cause
    fields: Fields = None


type Signal = (
    Members
    | Joined
    | Left
    | Renamed
    | Presence
    | GoodValue
    | Skipped
    | PassedOver
    | Flagged
    | Unflagged
)

# The remaining inputs come from the runner, at turns in the counter's own life.


@_input
class Restored:
    """Take up a saved state without firing any event. `Restarted` must follow."""

    saved: Snapshot
    wall_offset: int
    zone: tzinfo


@_input
class Restarted:
    """Come to the present, under options that may have been edited meanwhile."""

    before: InForce
    wall_offset: int
    counts_the_same: bool = True


@_input
class Edited:
    """Switch to the window of new settings, and keep the counts that fit in it."""

    settings: Settings


@_input
class Listening:
    """The sources have begun to listen. A new counter lacks all earlier counts."""


@_input
class Filled:
    """The recorder has answered. Its past was replayed in another counter's cycles."""

    cycles: Collection[Cycle] | None = None
    # These are the `since` and the `short_until` of that counter's `Coverage`.
    since: int = 0
    short_until: int = 0


@_input
class Learnt:
    """This is what each key's automatic window learns from the recorder."""

    lessons: Mapping[str, Watch]


@_input
class Blindness:
    """Home Assistant or the counter has gone down, or has finished starting."""

    is_blind: bool


@_input
class Woke:
    """The counter is back, at this wall time, after being away."""

    wall: int


@_input
class ClockSet:
    """The system clock or the time zone has changed."""

    wall_offset: int
    zone: tzinfo


@_input
class Closing:
    """The last save is about to be made."""


@_input
class Deleted:
    """The user has deleted the counter."""


type Turn = (
    Restored
    | Restarted
    | Edited
    | Listening
    | Filled
    | Learnt
    | Blindness
    | Woke
    | ClockSet
    | Closing
    | Deleted
)

type Input = Candidate | Command | Signal | Turn
