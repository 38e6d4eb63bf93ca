"""The plain data that goes into a fleet, and that comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple

from ..engine.model import MINUTE, Cause

# The key of several devices that fail together begins with this.
HUB: Final = "hub:"
# This word ends that key if they share neither a device nor an integration.
SEVERAL: Final = "several"
# So many devices make an outage.
CROWD: Final = 3
# Devices that come or go within this time have done so together.
TOGETHER: Final = 10 * MINUTE
# An entity has no value in these states.
NO_VALUE: Final = frozenset({None, "unavailable", "unknown"})
# With these states, an integration says that it has lost a device.
GONE: Final = frozenset(
    spell(word) for word in ("dead", "offline") for spell in (str, str.title, str.upper)
)
# A device comes or goes only through these states, or through a connectivity sensor.
TELLING: Final = NO_VALUE | GONE

type Job = Literal["judge", "reports", "dropouts", "outages", "flakiness"]
"""What a counter wants of its fleet.

- `judge`: an `Alert` when devices have stopped working, and later their `Recovery`.
- `reports`: each sign of life, as `Heard`.
- `dropouts`: each dropout, as `Dropped`.
- `outages`: the same, but devices that drop out together are one `Dropped`.
- `flakiness`: the same again, but without the devices that are meant to come and go.
"""

type Away = Literal["unavailable", "dead", "disconnected"]
type Reason = Away | Literal["silent"]
type Pace = Literal["regular", "daily_use"]
"""How a device shows that it works: it reports by itself, or people set it off."""

type Unjudged = Literal["carried", "often_away", "new", "never_seen", "studying"]
"""Why a device is not judged. `studying` lasts only while the recorder is read."""


class Terms(NamedTuple):
    """What the counter's options ask of a fleet."""

    job: Job
    window: int
    # Whether each device's deadline is learnt. Otherwise it is the window.
    learns: bool


class Entity(NamedTuple):
    """What the registry says about one of a device's entities."""

    entity_id: str
    device_class: str | None = None
    category: str | None = None


@dataclass(frozen=True, slots=True)
class Profile:
    """What the registries say about one device."""

    key: str
    integration: str
    # The device that it is connected through, then that one's, and so on.
    via: tuple[str, ...]
    entities: tuple[Entity, ...]
    # Whether the counter's target names it or labels it.
    is_chosen: bool = False

    @property
    def hub(self) -> str:
        """Return the device that it is connected through, or else its integration."""
        return self.via[0] if self.via else self.integration


# What goes in.


class Wrote(NamedTuple):
    """An entity has written a state, or has been removed."""

    entity_id: str
    state: str | None
    # Whether its integration is being unloaded or set up, which no device can help.
    is_reload: bool = False
    # The state before this one. It is needed only after a `Changed`.
    before: str | None = None


class Changed(NamedTuple):
    """An entity has gone from one ordinary value to another, whichever they were.

    The recorder is asked for only a few of a chatty device's changes. So `silence` says
    for how long the device was silent before this one, if some have been skipped.
    """

    entity_id: str
    silence: int | None = None


class Resumed(NamedTuple):
    """Entities could not be heard for a while, and these are their states now."""

    states: Mapping[str, str | None]
    # Whether Home Assistant has just started.
    is_start: bool = False


type Input = Wrote | Changed | Resumed

# What comes out.


class Heard(NamedTuple):
    """A device has given a sign of life."""

    key: str


class Dropped(NamedTuple):
    """A device has dropped out, or several have under the key of their hub."""

    key: str
    devices: tuple[str, ...] = ()


class Moved(NamedTuple):
    """A device has gone away or come back, or most of those under a hub's key have."""

    key: str
    is_away: bool


class Alert(NamedTuple):
    """One device has stopped working, or several have under the key of their hub."""

    key: str
    devices: tuple[str, ...]
    reason: Reason
    # For how long that has been seen, and how often a silent device usually reports.
    length: int
    usual: int | None


class Recovery(NamedTuple):
    """An alert is over. Only the causes `count` and `time` mean that all is well."""

    key: str
    devices: tuple[str, ...]
    cause: Cause


type News = Heard | Dropped | Moved | Alert | Recovery


class Standing(NamedTuple):
    """How one device is doing, and how it is watched."""

    key: str
    # Whether it senses leaks, smoke, gas or carbon monoxide.
    is_safety: bool
    # The key of the alert that it is part of.
    trouble: str | None = None
    # Why it is not judged at all.
    unjudged: Unjudged | None = None
    # For how long it may be silent, and away. None means that this is not judged.
    silence_limit: int | None = None
    away_limit: int | None = None
    # How its silence limit was learnt, and its longest silence on a usual day.
    pace: Pace | None = None
    usual: int | None = None
    # Why it is away, if it is, and for how long.
    away: Away | None = None
    away_for: int = 0
    # The time since its last report, or None if none has been heard.
    silent_for: int | None = None
    # The longest silence that has been seen, whether or not it has ended.
    longest_silence: int = 0


class Overview(NamedTuple):
    """The open alerts as they stand now, oldest first, and every watched device."""

    alerts: list[Alert]
    devices: list[Standing]


def hub_of(key: str) -> str | None:
    """Return the device's ID, the integration or the word in a hub's key."""
    return key.removeprefix(HUB).partition("#")[0] if key.startswith(HUB) else None


def key_of_crowd(profiles: Sequence[Profile]) -> str:
    """Return the key that names what some devices share."""
    paths = [(each.key, *each.via, each.integration) for each in profiles]
    shared = (step for step in paths[0] if all(step in path for path in paths))
    return HUB + next(shared, SEVERAL)
