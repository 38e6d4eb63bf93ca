"""Serves the dashboard card."""

from pathlib import Path
from typing import Final

from homeassistant.components.frontend import add_extra_js_url
from homeassistant.components.http import StaticPathConfig  # type: ignore[attr-defined]
from homeassistant.core import HomeAssistant
from homeassistant.loader import async_get_loaded_integration

from ..const import DOMAIN

_CARD: Final = Path(__file__).with_name("windowed-counter-card.js")


async def async_setup_card(hass: HomeAssistant) -> None:
    """Have every dashboard load the card."""
    url = f"/{DOMAIN}/{_CARD.name}"
    await hass.http.async_register_static_paths([StaticPathConfig(url, str(_CARD))])
    # Browsers cache the file for weeks, so each release has an address of its own.
    add_extra_js_url(
        hass, f"{url}?v={async_get_loaded_integration(hass, DOMAIN).version}"
    )
