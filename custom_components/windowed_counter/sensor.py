"""The status sensor, the count sensor, and the time of the next change."""

from datetime import datetime
from typing import Any, override

from homeassistant.components.sensor import SensorEntity
from homeassistant.components.sensor.const import SensorDeviceClass, SensorStateClass
from homeassistant.core import Context, HomeAssistant, callback
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import DIALOG
from .engine.model import NEVER
from .entity import StatusEntity, add_or_remove
from .runner.clock import as_datetime
from .runtime.display import Status
from .runtime.runtime import Runtime, WindowedCounterConfigEntry
from .runtime.total import ShownCount

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant,
    entry: WindowedCounterConfigEntry,
    add: AddConfigEntryEntitiesCallback,
) -> None:
    """Add a counter's sensors."""
    runtime = entry.runtime_data
    add([StatusSensor(runtime)])
    for kind in (CountSensor, NextChangeSensor):
        add_or_remove(
            add, "sensor", kind(runtime), not runtime.counter.settings.is_judged
        )


class StatusSensor(StatusEntity[tuple[str, dict[str, Any]]], SensorEntity):
    """The counter itself: the target of its actions and triggers."""

    _attr_translation_key = "status"
    _attr_name = None
    _attr_device_class = SensorDeviceClass.ENUM
    # Each of these would cost the recorder a row of attributes per candidate.
    _unrecorded_attributes = frozenset(
        {
            *DIALOG,
            "count",
            "counting_since",
            "ends_at",
            "ignored_count",
            "key",
            "label",
            "last_counted",
            "last_ignored",
            "last_triggered",
            "previous_count",
        }
    )

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._attr_options = [*runtime.counter.rule.states, "disabled"]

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
        return self._shown[1] | DIALOG

    @override
    def _part(self, status: Status) -> tuple[str, dict[str, Any]]:
        return status.state, status.attributes


class CountSensor(StatusEntity[ShownCount], SensorEntity):
    """The live count. See `runtime/total.py` for when and how it is a total."""

    _attr_translation_key = "count"

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        total = runtime.display.total
        self._earlier = total.earlier
        self._attr_state_class = (
            SensorStateClass.TOTAL if total.is_total else SensorStateClass.MEASUREMENT
        )

    @override
    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        if self._earlier:
            self._shown = self._earlier.popleft()
            self.async_on_remove(self.hass.loop.call_soon(self._show_present).cancel)

    @property
    @override
    def native_value(self) -> int | None:
        return self._shown[0]

    @property
    @override
    def last_reset(self) -> datetime | None:
        return None if self._shown[1] is None else as_datetime(self._shown[1])

    @override
    def _part(self, status: Status) -> ShownCount:
        return status.shown

    @callback
    @override
    def _status_changed(self, status: Status, context: Context) -> None:
        while self._earlier:
            self._show(self._earlier.popleft(), context)
        super()._status_changed(status, context)

    def _show_present(self) -> None:
        self._status_changed(self.runtime.display.status, Context())


class NextChangeSensor(StatusEntity[int | None], SensorEntity):
    """When the counter's state will change, if nothing more happens."""

    _attr_translation_key = "next_change"
    _attr_device_class = SensorDeviceClass.TIMESTAMP
    _attr_entity_registry_enabled_default = False

    @property
    @override
    def native_value(self) -> datetime | None:
        return None if self._shown is None else as_datetime(self._shown)

    @override
    def _part(self, status: Status) -> int | None:
        counter = self.runtime.counter
        moment, _ = counter.next_change()
        is_coming = counter.now < moment < NEVER and not counter.disabled
        return moment + counter.wall_offset if is_coming else None
