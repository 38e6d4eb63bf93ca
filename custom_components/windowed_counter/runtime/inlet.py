"""Connects a counter to its sources, which know it only as a `Sink`."""

from collections.abc import Mapping
from typing import Final

from homeassistant.core import callback
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)

from ..const import DOMAIN
from ..devices.watch import DeviceWatch
from ..settings.options import DeviceSource, EntitySource, TriggerSource
from ..sources.entities import EntityWatcher
from ..sources.sink import Memory
from ..sources.triggers import async_start_triggers
from .runtime import Runtime

_LAST_VALUES: Final = f"{DOMAIN}_last_values_{{}}"


async def async_start_sources(runtime: Runtime) -> None:
    """Feed a counter until its config entry is unloaded."""
    hass, entry, repairs = runtime.hass, runtime.entry, runtime.repairs
    await runtime.conditions.async_start(entry)
    match runtime.options.source:
        case EntitySource() as source:
            watcher = EntityWatcher(hass, entry, source, runtime, repairs)
            entry.async_on_unload(watcher.async_start(runtime.was_away))
            runtime.review_listeners.append(watcher.accept_changes)
            signal = _LAST_VALUES.format(entry.entry_id)
            entry.async_on_unload(
                async_dispatcher_connect(hass, signal, watcher.take_last_values)
            )
        case DeviceSource() as source:
            runtime.devices = DeviceWatch(runtime, source)
        case TriggerSource() as source:
            await async_start_triggers(hass, entry, source, runtime, repairs)


@callback
def async_tell_last_values(
    runtime: Runtime, memories: Mapping[str, Memory], wall: int
) -> None:
    """Tell a counter's sources what the recorder knew of each entity at a wall time."""
    signal = _LAST_VALUES.format(runtime.entry.entry_id)
    async_dispatcher_send(runtime.hass, signal, memories, wall)
