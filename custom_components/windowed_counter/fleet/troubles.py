"""The life of an alert: who is in it, when it begins, and what ends it.

A device that is overdue is in trouble. If enough others are missing for what seems to
be the same cause, they are one outage. A device that is back leaves its outage, and the
outage ends when most are back.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any, Final

from ..engine.model import DAY, HOUR, MINUTE, NEVER, Cause
from .device import Device
from .model import CROWD, TOGETHER, Alert, News, Reason, Recovery, key_of_crowd

# A return is believed after this long, in which others may turn out to have come too.
_SETTLES: Final = 2 * MINUTE
# A device may come back only because its integration has replayed a cache. The alert
# then waits for a report, but for no longer than this.
_LONGEST_DOUBT: Final = 2 * DAY
# Integrations take up to a day to notice that a sleeping device is gone.
_LATECOMERS_WITHIN: Final = 2 * DAY


@dataclass(slots=True)
class _Trouble:
    key: str
    failed_at: int
    told_at: int
    # For each device, whether becoming available ends its trouble. A silent one has to
    # report.
    members: dict[str, bool] = field(default_factory=dict)
    # How many members have come back.
    back: int = 0


class Troubles:
    """The open alerts of a fleet."""

    def __init__(
        self, devices: Mapping[str, Device], tell: Callable[[int, News], None]
    ) -> None:
        self._devices = devices
        self._tell = tell
        self._open: dict[str, _Trouble] = {}
        # When `review` must next be called.
        self.due = NEVER

    def alerts(self, now: int) -> list[Alert]:
        """Describe the open alerts as they stand now, oldest first."""
        return [self._describe(now, trouble) for trouble in self._open.values()]

    # How an alert begins.

    def begin(self, now: int, device: Device) -> None:
        """Tell of a device that is overdue, unless an outage accounts for it."""
        for trouble in self._open.values():
            if self._is_latecomer(now, device, trouble):
                self._add(now, trouble, device)
                return
        failed_at, hubs = device.failed_at(), self._hubs_of([device.key])
        crowd = [device] + [
            other
            for other in self._devices.values()
            if other is not device
            and not other.trouble
            and other.is_missing(now)
            and _shares_cause(other, failed_at, hubs)
        ]
        key = device.key
        if len(crowd) >= CROWD:
            hub = key_of_crowd([each.profile for each in crowd])
            numbered = (f"{hub}#{n}" if n > 1 else hub for n in count(1))
            key = next(each for each in numbered if each not in self._open)
        trouble = self._open[key] = _Trouble(key, failed_at, now)
        for member in crowd if len(crowd) >= CROWD else [device]:
            self._add(now, trouble, member)
        self._tell(now, self._describe(now, trouble))

    def agree_with(self, now: int, episodes: Collection[str]) -> set[str]:
        """Keep or open an alert for each episode with a ground, and return the rest."""
        for key, trouble in list(self._open.items()):
            device = self._devices.get(key)
            is_void = device and not device.can_be_in_trouble(now, trouble.members[key])
            if is_void or key not in episodes:
                self.drop(now, key)
        for device in filter(None, map(self._devices.get, episodes)):
            if not device.trouble and device.can_be_in_trouble(now, False):
                trouble = _Trouble(device.key, device.failed_at(), now)
                self._open[device.key] = trouble
                self._add(now, trouble, device)
        return set(episodes) - self._open.keys()

    def _is_latecomer(self, now: int, device: Device, trouble: _Trouble) -> bool:
        if trouble.key in self._devices:
            return False
        hubs = set[str]()
        if now - trouble.failed_at < _LATECOMERS_WITHIN:
            hubs = self._hubs_of(trouble.members)
            # A hub that has passed on a report since is not to blame for this device.
            hubs -= {
                other.profile.hub
                for other in self._devices.values()
                if other.heard_at >= trouble.told_at
            }
        return _shares_cause(device, trouble.failed_at, hubs)

    def _hubs_of(self, keys: Iterable[str]) -> set[str]:
        """Return the hubs of some devices. One that others go through is its own."""
        hubs = {device.profile.hub for device in self._devices.values()}
        return {key if key in hubs else self._devices[key].profile.hub for key in keys}

    def _add(self, now: int, trouble: _Trouble, device: Device) -> None:
        is_alone = trouble.key == device.key
        is_away = device.is_mainly_away(now) if is_alone else bool(device.away)
        trouble.members[device.key] = is_away
        device.enter(trouble.key)

    def _describe(self, now: int, trouble: _Trouble) -> Alert:
        members = tuple(trouble.members)
        if (device := self._devices.get(trouble.key)) is None:
            away = sum(bool(self._devices[key].away) for key in members)
            is_away = 2 * away >= len(members)
            length = now - trouble.failed_at
            reason: Reason = "unavailable" if is_away else "silent"
            return Alert(trouble.key, members, reason, length, None)
        if device.away and trouble.members[device.key]:
            return Alert(device.key, members, device.away, now - device.went, None)
        evidence = device.evidence
        usual = evidence.silences.usual if evidence.pace == "regular" else None
        return Alert(device.key, members, "silent", device.silent_for(now), usual)

    # How it ends.

    def stir(self, now: int, device: Device) -> None:
        """Take note that a device in trouble has reported or come back."""
        if device.trouble == device.key:
            self._review_one(now, self._open[device.key])
        else:
            # The others that come back at this moment are judged with it.
            self.due = now

    def review(self, now: int) -> None:
        """End the alerts whose devices are back."""
        self.due = NEVER
        for trouble in list(self._open.values()):
            is_alone = trouble.key in self._devices
            (self._review_one if is_alone else self._review_outage)(now, trouble)

    def _review_one(self, now: int, trouble: _Trouble) -> None:
        device = self._devices[trouble.key]
        if _has_reported(device, trouble):
            self._end(now, trouble, "count")
        elif not device.away and trouble.members[device.key]:
            if not device.may_be_cached:
                if self._has_come(now, device.came_back + _SETTLES):
                    self._end(now, trouble, "count")
            elif self._has_come(now, device.stays_from + _LONGEST_DOUBT):
                self._end(now, trouble, "left")

    def _review_outage(self, now: int, trouble: _Trouble) -> None:
        back = [
            device
            for key, may_return in trouble.members.items()
            if not (device := self._devices[key]).away
            and (
                _has_reported(device, trouble)
                or (may_return and self._has_come(now, device.came_back + _SETTLES))
            )
        ]
        if trouble.back + len(back) > len(trouble.members) - len(back):
            self._end(now, trouble, "count")
            return
        for device in back:
            del trouble.members[device.key]
            trouble.back += 1
            device.start_over(now)

    def _has_come(self, now: int, moment: int) -> bool:
        """Return whether a moment has come. If not, plan a review for it."""
        if moment > now:
            self.due = min(self.due, moment)
        return moment <= now

    def release(self, now: int, device: Device, cause: Cause) -> None:
        """Take a device out of its alert, though it is not known to be back."""
        trouble = self._open[device.trouble or ""]
        if len(trouble.members) == 1:
            self._end(now, trouble, cause)
        else:
            del trouble.members[device.key]
            device.start_over(now)
            self.due = now

    def drop(self, now: int, key: str) -> None:
        """Forget an alert without a word, and give its devices a fresh deadline."""
        if trouble := self._open.pop(key, None):
            for member in trouble.members:
                self._devices[member].start_over(now)

    def _end(self, now: int, trouble: _Trouble, cause: Cause) -> None:
        self.drop(now, trouble.key)
        self._tell(now, Recovery(trouble.key, tuple(trouble.members), cause))

    def saved(self) -> list[dict[str, Any]]:
        """Return what must outlast a restart."""
        return [asdict(trouble) for trouble in self._open.values()]

    def restore(self, now: int, saved: list[dict[str, Any]]) -> None:
        """Carry on from what `saved` returned, with the devices that are still here."""
        for each in saved:
            members = {k: v for k, v in each["members"].items() if k in self._devices}
            if members:
                trouble = self._open[each["key"]] = _Trouble(**each)
                trouble.members = members
                self.due = now
            for key in members:
                self._devices[key].enter(each["key"])


def _has_reported(device: Device, trouble: _Trouble) -> bool:
    # A bridge that has no pace of its own is alive while its devices report.
    relayed_at = -NEVER if device.evidence.pace else device.relayed_at
    return max(device.heard_at, relayed_at) >= trouble.told_at


def _shares_cause(device: Device, failed_at: int, hubs: set[str]) -> bool:
    """Return whether a device failed at about a moment, or unheard behind some hubs."""
    evidence, vagueness = device.evidence, TOGETHER
    is_quick = evidence.pace == "regular" and evidence.silences.longest <= HOUR
    if is_quick and not device.away:
        vagueness += evidence.silences.longest
    if (device.away or is_quick) and abs(device.failed_at() - failed_at) <= vagueness:
        return True
    is_behind = not hubs.isdisjoint((device.profile.hub, device.key))
    return is_behind and device.is_unheard_since(failed_at)
