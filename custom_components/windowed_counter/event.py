"""The event entity that fires on each trigger."""

from typing import override

from homeassistant.components.event import EventEntity
from homeassistant.core import Context, HomeAssistant, callback
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .entity import CounterEntity
from .runner.envelope import Envelope
from .runtime.runtime import WindowedCounterConfigEntry

PARALLEL_UPDATES = 0

_DETAILS = ("total", "span", "counted_keys")


async def async_setup_entry(
    hass: HomeAssistant,
    entry: WindowedCounterConfigEntry,
    add: AddConfigEntryEntitiesCallback,
) -> None:
    """Add an event entity, if the counter's rule has pulses."""
    if entry.runtime_data.counter.rule.entity == "event":
        add([TriggeredEvent(entry.runtime_data)])


class TriggeredEvent(CounterEntity, EventEntity):
    """The latest trigger."""

    _attr_translation_key = "triggered"
    _attr_event_types = ["triggered"]  # noqa: RUF012
    # The recorder has these already, in the bus event.
    _unrecorded_attributes = frozenset(_DETAILS)

    @override
    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        self._listen(self.runtime.outbox.trigger_listeners, self._triggered)

    @callback
    def _triggered(self, envelope: Envelope, context: Context) -> None:
        self._trigger_event("triggered", {name: envelope[name] for name in _DETAILS})
        self._write(context)
