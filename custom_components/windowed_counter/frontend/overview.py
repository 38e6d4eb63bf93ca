"""What a card is told about a counter that judges devices."""

from typing import Any, Final

from homeassistant.auth.models import User

from ..fleet.model import Standing
from ..runtime.runtime import Runtime
from ..sources.names import name_of_key
from .basics import describe_counter, describe_key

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
        picture = describe_counter(runtime, self._user, runtime.clock.now())
        assert runtime.devices
        alerts, standings = runtime.devices.overview()
        standings = sorted(standings, key=lambda each: each.key)
        devices = {each.key: _row(runtime, each) for each in standings}
        sent, self._sent = self._sent, devices
        before = sent or {}
        return picture | {
            "is_whole": sent is None,
            "alerts": [
                describe_key(runtime, self._user, alert.key)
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
