"""Leaves a device out of a counter or puts it back, as an admin may ask on the card."""

from typing import Any

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import device_registry as dr

from ..engine.inputs import Stop
from ..runtime.registries import async_save_options
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import DeviceSource, parse_source


@callback
def async_exclude(hass: HomeAssistant, entry: ConfigEntry, device_id: str) -> None:
    """Add a device to `exclude`, even while the counter reloads from the one before."""
    options = _options_of(entry)
    source = parse_source(options)
    if not (
        isinstance(source, DeviceSource) and dr.async_get(hass).async_get(device_id)
    ):
        raise CounterError("not_a_watched_device")
    if device_id not in (others := source.exclude.get("device_id", [])):
        options["exclude"] = source.exclude | {"device_id": [*others, device_id]}
        if entry.state is ConfigEntryState.LOADED:
            _forget_counts(entry.runtime_data, device_id)
        async_save_options(hass, entry, options | {"name": entry.title})


@callback
def async_include(hass: HomeAssistant, entry: ConfigEntry, device_id: str) -> None:
    """Take a device off `exclude`, if it is there."""
    options = _options_of(entry)
    if not isinstance(source := parse_source(options), DeviceSource):
        raise CounterError("not_a_watched_device")
    if device_id in (devices := source.exclude.get("device_id", [])):
        others = [each for each in devices if each != device_id]
        exclude = source.exclude | {"device_id": others}
        options["exclude"] = {kind: ids for kind, ids in exclude.items() if ids}
        async_save_options(hass, entry, options | {"name": entry.title})


def _options_of(entry: ConfigEntry) -> dict[str, Any]:
    is_loaded = entry.state is ConfigEntryState.LOADED
    return dict(entry.runtime_data.options_in_force() if is_loaded else entry.options)


def _forget_counts(runtime: Runtime, key: str) -> None:
    """Drop a device's counts, which would otherwise keep its row on the card."""
    cycle = runtime.counter.cycles.get(key)
    if cycle and not cycle.is_member:
        runtime.command(None, Stop(key))
