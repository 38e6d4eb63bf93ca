"""One entity for each device, which carries on as it did in the made-up past."""

import time
from asyncio import sleep
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, override

from homeassistant.helpers.device_registry import DeviceInfo
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import (
    AddEntitiesCallback,
    async_get_current_platform,
)
from homeassistant.helpers.event import async_track_time_interval

from .fleet import DOMAIN, DROPOUT, FLEET, HOUR, Gadget

# A counter of dropouts starts empty, so they come this much faster than in the past.
_HURRY = 200


async def async_setup_entry(_: Any, __: Any, add: AddEntitiesCallback) -> None:
    """Add the entities of the platform that is being set up."""
    platform = async_get_current_platform().domain
    add(GadgetEntity(gadget) for gadget in FLEET if gadget.platform == platform)


class GadgetEntity(Entity):
    """Reports and drops out at its device's pace."""

    _attr_has_entity_name = True
    _attr_name = None
    _attr_should_poll = False

    def __init__(self, gadget: Gadget) -> None:
        self._gadget = gadget
        self._reports = 0
        self._attr_state = gadget.state(time.time(), 0)
        self._attr_device_class = gadget.device_class
        self._attr_unit_of_measurement = gadget.unit
        self._attr_unique_id = self.entity_id = gadget.entity_id
        self._attr_device_info = DeviceInfo(
            identifiers={(DOMAIN, gadget.name)}, name=gadget.name
        )

    @override
    async def async_added_to_hass(self) -> None:
        if not self._gadget.dead_for:
            self._repeat(self._report, self._gadget.reports_every or HOUR)
        if self._gadget.drops_out_every:
            self._repeat(self._drop_out, self._gadget.drops_out_every // _HURRY)

    def _repeat(self, action: Callable[[datetime], Any], seconds: int) -> None:
        pace = timedelta(seconds=seconds)
        self.async_on_remove(async_track_time_interval(self.hass, action, pace))

    async def _report(self, now: datetime) -> None:
        self._reports += 1
        state = self._gadget.state(now.timestamp(), self._reports)
        if state != self._attr_state:
            self._attr_state = state
            self.async_write_ha_state()

    async def _drop_out(self, _: datetime) -> None:
        for self._attr_available in (False, True):
            self.async_write_ha_state()
            await sleep(DROPOUT)
