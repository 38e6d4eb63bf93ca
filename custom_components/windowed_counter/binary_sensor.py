"""The binary sensor that is on during an episode."""

from typing import Any, override

from homeassistant.components.binary_sensor import (  # type: ignore[attr-defined]
    BinarySensorDeviceClass,
    BinarySensorEntity,
)
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import DIALOG
from .entity import StatusEntity
from .runtime.display import Status
from .runtime.runtime import WindowedCounterConfigEntry

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant,
    entry: WindowedCounterConfigEntry,
    add: AddConfigEntryEntitiesCallback,
) -> None:
    """Add a binary sensor, if the counter's rule has episodes."""
    if entry.runtime_data.counter.rule.entity == "binary_sensor":
        add([ActiveSensor(entry.runtime_data)])


class ActiveSensor(StatusEntity[list[str] | None], BinarySensorEntity):
    """Is on while something happens too often or too rarely, for any key."""

    _attr_translation_key = "active"
    _attr_name = None
    _unrecorded_attributes = frozenset(DIALOG)
    _attr_device_class = BinarySensorDeviceClass.PROBLEM

    @property
    @override
    def is_on(self) -> bool:
        return self._shown is not None

    @property
    @override
    def extra_state_attributes(self) -> dict[str, Any]:
        return {"active_keys": self._shown or [], **DIALOG}

    @override
    def _part(self, status: Status) -> list[str] | None:
        return status.active_keys
