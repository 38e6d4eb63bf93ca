"""Converts readings between units, with Home Assistant's converters."""

from functools import lru_cache
from math import inf

from homeassistant.components.sensor.const import UNIT_CONVERTERS
from homeassistant.util.unit_conversion import BaseUnitConverter


def convert(
    number: float, unit: str, wanted: str, device_class: str | None
) -> float | None:
    """Return a number in another unit, or None if that measures something else."""
    if (converter := _converter(unit, wanted, device_class)) is None:
        return None
    try:
        return converter.convert(number, unit or None, wanted or None)
    except ZeroDivisionError:
        # Some units are each other's inverse, such as km/kWh and kWh/100km.
        return inf


@lru_cache(maxsize=64)
def _converter(
    unit: str, wanted: str, device_class: str | None
) -> type[BaseUnitConverter] | None:
    # Only a device class can say that a bare number is a ratio, and so a percentage.
    by_class = UNIT_CONVERTERS.get(device_class) if device_class else None
    others = UNIT_CONVERTERS.values() if unit and wanted else ()
    for converter in (by_class, *others):
        if converter and {unit or None, wanted or None} <= converter.VALID_UNITS:
            return converter
    return None
