"""Translated sentences that the server has to put together itself."""

from typing import Final

from homeassistant.core import HomeAssistant
from homeassistant.helpers.translation import async_get_cached_translations

from ..const import DOMAIN

_UNITS: Final = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


def translate(hass: HomeAssistant, path: str, /, **values: object) -> str:
    """Return a string from the translation files, in the server's language."""
    category = path.partition(".")[0]
    strings = async_get_cached_translations(
        hass, hass.config.language, category, DOMAIN
    )
    return strings[f"component.{DOMAIN}.{path}"].format(**values)


def translate_number(hass: HomeAssistant, things: str, number: int) -> str:
    """Return so many things, such as `1 trigger` or `3 triggers`."""
    return translate(
        hass, f"common.{things}{'_one' if number == 1 else ''}", number=number
    )


def describe_duration(hass: HomeAssistant, seconds: float) -> str:
    """Return a duration in at most two units, such as `3 min 20 s`."""
    if seconds < 10:
        return translate(hass, "common.seconds", number=f"{round(seconds, 2):g}")
    left = round(seconds)
    parts = []
    for unit, size in [(unit, size) for unit, size in _UNITS if size <= left][:2]:
        number, left = divmod(left, size)
        if number:
            name = "days_one" if (unit, number) == ("days", 1) else unit
            parts.append(translate(hass, f"common.{name}", number=number))
    return " ".join(parts)
