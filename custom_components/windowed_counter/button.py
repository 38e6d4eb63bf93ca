"""The button that resets a count which never expires."""

from typing import override

from homeassistant.components.button import ButtonEntity
from homeassistant.const import EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .engine.inputs import Reset
from .entity import CounterEntity, add_or_remove
from .runtime.runtime import WindowedCounterConfigEntry

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant,
    entry: WindowedCounterConfigEntry,
    add: AddConfigEntryEntitiesCallback,
) -> None:
    """Add the button, if the count never expires."""
    runtime = entry.runtime_data
    add_or_remove(
        add, "button", ResetButton(runtime), not runtime.counter.window.expires
    )


class ResetButton(CounterEntity, ButtonEntity):
    """Does what the action Reset does."""

    _attr_translation_key = "reset"
    # Otherwise pressing all the buttons of an area would wipe the count.
    _attr_entity_category = EntityCategory.CONFIG

    @override
    async def async_press(self) -> None:
        self.runtime.command(self._context, Reset())
