"""Counts devices that drop out together as one dropout of their hub.

Dropouts that follow each other closely are a wave. A wave is held back until it is
clear whether it is an outage, or just one or two devices. An integration may take long
to notice that each of its devices is gone, so stragglers join an outage that is still
going on, and are not counted.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Final

from ..engine.model import DAY, MINUTE, NEVER
from .device import Device
from .model import CROWD, TOGETHER, Dropped, Moved, News, key_of_crowd

_CLOSELY: Final = 2 * MINUTE
_STRAGGLERS_WITHIN: Final = 2 * DAY


@dataclass(slots=True)
class _Wave:
    began: int
    latest: int
    # The devices that went, in order, and how many of them have been counted.
    devices: list[str]
    counted: int = 0

    @property
    def is_outage(self) -> bool:
        return len(self.devices) >= CROWD

    @property
    def due(self) -> int:
        """Return when the devices that are held back are counted."""
        if self.counted == len(self.devices):
            return NEVER
        if self.counted:
            return self.latest + TOGETHER
        return (self.began if self.is_outage else self.latest) + _CLOSELY

    @property
    def closes_at(self) -> int:
        return self.latest + (_STRAGGLERS_WITHIN if self.is_outage else TOGETHER)


class Dropouts:
    """The dropouts that are held back, and the devices behind each hub's key."""

    def __init__(
        self, devices: Mapping[str, Device], tell: Callable[[int, News], None]
    ) -> None:
        self._devices = devices
        self._tell = tell
        self._waves: list[_Wave] = []
        # The devices of each hub's latest outage.
        self.crowds: dict[str, list[str]] = {}

    @property
    def due(self) -> int:
        """Return when `advance` must next be called."""
        return min((wave.due for wave in self._waves), default=NEVER)

    def drop(self, now: int, device: Device) -> None:
        """Take a dropout."""
        self._waves = [wave for wave in self._waves if self._is_open(now, wave)]
        for wave in reversed(self._waves):
            if device.key in wave.devices:
                # The device has been back in between, so the earlier wave is over.
                self._count(now, wave)
                break
            if self._takes(now, wave, device):
                wave.devices.append(device.key)
                wave.latest = now
                if wave.counted and wave.is_outage:
                    wave.counted = len(wave.devices)
                self.advance(now)
                return
        self._waves.append(wave := _Wave(now, now, [device.key]))
        if len(self._devices) < CROWD:
            self._count(now, wave)

    def advance(self, now: int) -> None:
        """Count the waves whose wait is over."""
        for wave in self._waves:
            if wave.due <= now:
                self._count(now, wave)

    def follow(self, now: int, device: Device) -> None:
        """Say for each hub of a device that has moved whether its outage goes on."""
        for key, crowd in self.crowds.items():
            if device.key in crowd:
                self._tell(now, Moved(key, self.are_away(crowd)))

    def are_away(self, keys: list[str]) -> bool:
        """Return whether most of some devices are away."""
        devices = self._watched(keys)
        return 2 * sum(bool(device.away) for device in devices) > len(devices)

    def _is_open(self, now: int, wave: _Wave) -> bool:
        if wave.due < NEVER or now - wave.latest <= _CLOSELY:
            return True
        return now <= wave.closes_at and self.are_away(wave.devices)

    def _takes(self, now: int, wave: _Wave, device: Device) -> bool:
        if len(self._devices) < CROWD:
            return False
        if now - wave.latest <= _CLOSELY and (wave.is_outage or not wave.counted):
            return True
        hubs = {each.profile.hub for each in self._watched(wave.devices)}
        is_behind = not hubs.isdisjoint((device.profile.hub, device.key))
        return is_behind and self.are_away(wave.devices)

    def _count(self, now: int, wave: _Wave) -> None:
        devices = self._watched(wave.devices[wave.counted :])
        wave.counted = len(wave.devices)
        if len(devices) < CROWD:
            for device in devices:
                self._tell(now, Dropped(device.key))
            return
        key = key_of_crowd([device.profile for device in devices])
        crowd = self.crowds[key] = [device.key for device in devices]
        self._tell(now, Dropped(key, tuple(crowd)))
        self._tell(now, Moved(key, self.are_away(crowd)))

    def _watched(self, keys: list[str]) -> list[Device]:
        return [self._devices[key] for key in keys if key in self._devices]

    def saved(self) -> dict[str, Any]:
        """Return what must outlast a restart."""
        return {"waves": list(map(asdict, self._waves)), "crowds": dict(self.crowds)}

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Carry on from what `saved` returned."""
        self._waves = [
            _Wave(**wave | {"devices": list(wave["devices"])})
            for wave in saved["waves"]
        ]
        self.crowds = {
            key: crowd for key, crowd in saved["crowds"].items() if self._watched(crowd)
        }
