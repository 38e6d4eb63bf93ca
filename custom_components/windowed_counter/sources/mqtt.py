"""Knows the one common kind of sensor whose repeats never reach Home Assistant."""

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_platform, entity_registry as er


def drops_repeats(hass: HomeAssistant, entity_id: str) -> bool:
    """Return whether an entity is an MQTT one that ignores an unchanged value."""
    for platform in entity_platform.async_get_platforms(hass, "mqtt"):
        if entity := platform.entities.get(entity_id):
            return not entity.force_update
    entry = er.async_get(hass).async_get(entity_id)
    return entry is not None and entry.platform == "mqtt"
