"""The switch that lets candidates in."""

from typing import Any, override

from homeassistant.components.switch import SwitchEntity
from homeassistant.const import EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .engine.inputs import Switch
from .entity import StatusEntity
from .runtime.display import Status
from .runtime.runtime import WindowedCounterConfigEntry

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant,
    entry: WindowedCounterConfigEntry,
    add: AddConfigEntryEntitiesCallback,
) -> None:
    """Add a counter's switch."""
    add([EnabledSwitch(entry.runtime_data)])


class EnabledSwitch(StatusEntity[bool], SwitchEntity):
    """The gate."""

    _attr_translation_key = "enabled"
    # Otherwise turning off an area would turn off the counters in it.
    _attr_entity_category = EntityCategory.CONFIG

    @property
    @override
    def is_on(self) -> bool:
        return self._shown

    @override
    async def async_turn_on(self, **kwargs: Any) -> None:
        self.runtime.command(self._context, Switch(is_on=True))

    @override
    async def async_turn_off(self, **kwargs: Any) -> None:
        self.runtime.command(self._context, Switch(is_on=False))

    @override
    def _part(self, status: Status) -> bool:
        return status.state != "disabled"
