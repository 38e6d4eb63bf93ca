"""The dashboard card: its scripts in `www`, and the commands that they call."""

from homeassistant.core import HomeAssistant

from .commands import async_register_commands
from .serving import async_serve_scripts


async def async_setup_card(hass: HomeAssistant) -> None:
    """Answer the card's commands, and have every page load the card."""
    async_register_commands(hass)
    if "frontend" in hass.config.components:
        await async_serve_scripts(hass)
