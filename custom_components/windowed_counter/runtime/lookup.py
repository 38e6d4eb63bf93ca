"""Finds counters by their entities."""

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.typing import ConfigType

from ..const import DOMAIN
from ..sources.target import Target
from .runtime import Runtime


def entry_of(hass: HomeAssistant, entity_id: str) -> ConfigEntry | None:
    """Return the config entry of the counter that an entity belongs to, if any."""
    entity = er.async_get(hass).async_get(entity_id)
    if entity is None or entity.platform != DOMAIN:
        return None
    return hass.config_entries.async_get_entry(entity.config_entry_id or "")


def counters_in(hass: HomeAssistant, target: ConfigType) -> list[Runtime]:
    """Return the running counters whose status sensors are in a target."""
    return [
        entry.runtime_data
        for entity_id in sorted(Target(hass, target).members)
        if (entry := entry_of(hass, entity_id))
        and entry.state is ConfigEntryState.LOADED
        and entry.runtime_data.entity_id == entity_id
    ]
