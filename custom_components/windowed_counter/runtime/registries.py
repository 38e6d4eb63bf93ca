"""Keeps a counter in step with what the user does to its name, device and options.

The name stands in the config entry's title, in its options and on its device.
"""

from collections.abc import Callable, Mapping
from typing import Any

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import device_registry as dr, entity_registry as er

from ..const import DOMAIN
from ..sources.target import combine
from .runtime import Runtime


def status_id(runtime: Runtime) -> str:
    """Ask the registry for the status sensor, as a disabled one is never added."""
    registry, unique_id = er.async_get(runtime.hass), f"{runtime.entry.entry_id}_status"
    return registry.async_get_entity_id("sensor", DOMAIN, unique_id) or ""


@callback
def async_follow_registries(runtime: Runtime) -> CALLBACK_TYPE:
    """Reload when the device is disabled or enabled, and follow a new entity ID."""
    hass, entry_id = runtime.hass, runtime.entry.entry_id

    def is_disabled() -> bool:
        devices = dr.async_entries_for_config_entry(dr.async_get(hass), entry_id)
        return any(d.disabled_by is dr.DeviceEntryDisabler.USER for d in devices)

    @callback
    def is_turned(change: Mapping[str, Any]) -> bool:
        return "disabled_by" in change.get("changes", ()) and (
            is_disabled() != runtime.is_disabled
        )

    @callback
    def reload(_: Event[Any]) -> None:
        hass.config_entries.async_schedule_reload(entry_id)

    @callback
    def is_renamed(change: Mapping[str, Any]) -> bool:
        return change.get("old_entity_id") == runtime.entity_id

    @callback
    def rename(event: Event[Any]) -> None:
        runtime.entity_id = event.data["entity_id"]

    runtime.is_disabled = is_disabled()
    return combine(
        hass.bus.async_listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, reload, is_turned),
        hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, rename, is_renamed),
    )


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


@callback
def async_save_options(
    hass: HomeAssistant, entry: ConfigEntry, options: Mapping[str, Any]
) -> None:
    """Put options in force, over any limit or window that an action had set.

    `OptionsFlowWithReload` cannot do the reload, because the entry has an update
    listener for its name, and because a save must take effect even if nothing differs.
    """
    if entry.state is ConfigEntryState.LOADED:
        runtime = entry.runtime_data
        runtime.records.drop_set_values()
        for listener in runtime.options_listeners:
            listener()
    hass.config_entries.async_update_entry(
        entry, title=options["name"], options=options
    )
    hass.config_entries.async_schedule_reload(entry.entry_id)
