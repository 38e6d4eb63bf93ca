"""A custom integration that gives the demo some devices."""

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant

from .fleet import FLEET


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    """Add the devices."""
    platforms = {"notify", *(gadget.platform for gadget in FLEET)}
    await hass.config_entries.async_forward_entry_setups(entry, platforms)
    return True
