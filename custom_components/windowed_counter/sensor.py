"""The status sensor and the count sensor."""

from typing import Any, override

from homeassistant.components.sensor import SensorEntity
from homeassistant.components.sensor.const import SensorDeviceClass, SensorStateClass
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .entity import StatusEntity
from .runtime.runtime import WindowedCounterConfigEntry
from .runtime.status import Status

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant,
    entry: WindowedCounterConfigEntry,
    add: AddConfigEntryEntitiesCallback,
) -> None:
    """Add a counter's sensors."""
    add([StatusSensor(entry.runtime_data), CountSensor(entry.runtime_data)])


class StatusSensor(StatusEntity[tuple[str, dict[str, Any]]], SensorEntity):
    """The counter itself: the target of its actions and triggers."""

    _attr_translation_key = "status"
    _attr_name = None
    _attr_device_class = SensorDeviceClass.ENUM
    _attr_options = ["idle", "counting", "cooldown", "disabled"]  # noqa: RUF012
    # Each of these would cost the recorder a row of attributes per candidate.
    _unrecorded_attributes = frozenset(
        {
            "count",
            "ends_at",
            "ignored_count",
            "key",
            "label",
            "last_ignored",
            "last_triggered",
        }
    )

    @override
    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        self.runtime.entity_id = self.entity_id

    @property
    @override
    def native_value(self) -> str:
        return self._shown[0]

    @property
    @override
    def extra_state_attributes(self) -> dict[str, Any]:
        return self._shown[1]

    @override
    def _part(self, status: Status) -> tuple[str, dict[str, Any]]:
        return status.state, status.attributes


class CountSensor(StatusEntity[int], SensorEntity):
    """The live count."""

    _attr_translation_key = "count"
    _attr_state_class = SensorStateClass.MEASUREMENT

    @property
    @override
    def native_value(self) -> int:
        return self._shown

    @override
    def _part(self, status: Status) -> int:
        count: int = status.attributes["count"]
        return count
