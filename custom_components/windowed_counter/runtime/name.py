"""Keeps one name for a counter, whichever way the user changes it.

The name stands in the config entry's title, in its options and on its device.
"""

from collections.abc import Callable, Mapping
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import device_registry as dr

from ..sources.target import combine


@callback
def async_keep_one_name(
    hass: HomeAssistant, entry: ConfigEntry, renamed: Callable[[], None]
) -> CALLBACK_TYPE:
    """Spread each new name to the other two places, and then call `renamed`."""
    devices = dr.async_get(hass)
    name = entry.title

    @callback
    def spread(_: Event[Any] | None = None) -> None:
        nonlocal name
        own = dr.async_entries_for_config_entry(devices, entry.entry_id)
        names = (*(d.name_by_user for d in own), entry.title, entry.options.get("name"))
        before, name = name, next((n for n in names if n and n != name), name)
        write_name()
        if name != before:
            renamed()

    def write_name() -> None:
        # The device goes first, because updating the entry calls `spread` at once.
        for device in dr.async_entries_for_config_entry(devices, entry.entry_id):
            if (device.name, device.name_by_user) != (name, None):
                devices.async_update_device(device.id, name=name, name_by_user=None)
        hass.config_entries.async_update_entry(
            entry, title=name, options={**entry.options, "name": name}
        )

    async def entry_updated(*_: Any) -> None:
        spread()

    @callback
    def is_renamed_by_user(change: Mapping[str, Any]) -> bool:
        if "name_by_user" not in change.get("changes", ()):
            return False
        device = devices.async_get(change["device_id"])
        return bool(device and device.name_by_user)

    # If the names differ at first, keep the device's, because the entities show it.
    for device in dr.async_entries_for_config_entry(devices, entry.entry_id):
        name = device.name_by_user or name
    write_name()
    return combine(
        entry.add_update_listener(entry_updated),
        hass.bus.async_listen(
            dr.EVENT_DEVICE_REGISTRY_UPDATED, spread, is_renamed_by_user
        ),
    )
