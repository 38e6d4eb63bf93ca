"""Reads single values as people type them, for the forms and the actions alike."""

import re
from contextlib import suppress
from datetime import timedelta
from math import isfinite, isnan, nan
from typing import Any, Final, TypeAliasType, get_args

import voluptuous as vol
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.json import json_bytes
from homeassistant.util.json import json_loads

from ..engine.model import DAY, HOUR, MINUTE, SECOND
from .errors import InvalidValue

MAX_COUNT_LIMIT: Final = 100_000
MAX_DURATION: Final = 366 * DAY
MAX_KEY_LENGTH: Final = 255
MAX_DATA_BYTES: Final = 8 * 1024
MAX_DATA_DEPTH: Final = 100

_MILLISECOND: Final = timedelta(milliseconds=1)
_SIZES: Final = {
    "days": DAY,
    "hours": HOUR,
    "minutes": MINUTE,
    "seconds": SECOND,
    "milliseconds": 1,
}
# How people shorten those units. Home Assistant reads none of these.
_UNITS: Final = {
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND),
    "ms": 1,
}
# Each duration's shortest value, and whether it may be off.
DURATIONS: Final = {
    "window": (1, False),
    "cooldown": (1, True),
    "min_gap": (1, True),
    "min_pause": (1, True),
    "min_duration": (1, True),
    "max_duration": (1, True),
    "heartbeat": (SECOND, True),
    "duration": (SECOND, False),
}


def as_number(value: Any) -> float:
    """Return a value as a number, or NaN."""
    with suppress(ValueError, TypeError, OverflowError):
        return nan if isinstance(value, bool) else float(value)
    return nan


def as_milliseconds(value: Any) -> float:
    """Return any Home Assistant duration in milliseconds, or NaN."""
    with suppress(vol.Invalid, ValueError, OverflowError):
        if not isinstance(value, bool):
            period: timedelta = cv.time_period(
                value.strip() if isinstance(value, str) else value
            )
            # The form's boxes keep a minus sign, and 1 h and -5 min is surely a slip.
            parts = value.values() if isinstance(value, dict) else ()
            if period < timedelta() or not any(float(part) < 0 for part in parts):
                return period / _MILLISECOND
    return nan


def parse_number(field: str, value: Any) -> float:
    """Return a finite number."""
    if not isfinite(number := as_number(value)):
        raise InvalidValue(field, "invalid_number", value=value)
    return number


def parse_whole(field: str, value: Any, least: int, most: int) -> int:
    """Return a whole number within bounds."""
    number = as_number(value)
    if not (number.is_integer() and least <= number <= most):
        raise InvalidValue(field)
    return int(number)


def parse_count_limit(value: Any) -> int:
    """Return a count limit."""
    return parse_whole("count_limit", value, 1, MAX_COUNT_LIMIT)


def parse_clear_at(value: Any) -> int | None:
    """Return the count at which an episode ends, if one is given."""
    if parse_text(value) is None:
        return None
    return parse_whole("clear_at", value, 0, MAX_COUNT_LIMIT)


def as_duration(milliseconds: int) -> dict[str, int]:
    """Return a duration in whole units, as a duration selector needs it."""
    value = {}
    for unit, size in _SIZES.items():
        value[unit], milliseconds = divmod(milliseconds, size)
    return {unit: number for unit, number in value.items() if number} or {"seconds": 0}


def parse_duration(field: str, value: Any) -> int:
    """Return one of `DURATIONS` in milliseconds."""
    shortest, optional = DURATIONS[field]
    milliseconds = as_milliseconds(value)
    if optional and (milliseconds == 0 or value in (None, "", {})):
        return 0
    if not shortest <= milliseconds <= MAX_DURATION:
        if _is_misspelt(value):
            example = f"{field}: {_duration_meant_by(value)}"
            raise InvalidValue(field, "not_a_duration", value=value, example=example)
        raise InvalidValue(field)
    return round(milliseconds)


def _is_misspelt(duration: Any) -> bool:
    """Return whether it has a number, in a form that Home Assistant cannot read."""
    if not re.search(r"\d", str(duration)):
        return False
    if isinstance(duration, dict):
        return not duration.keys() <= _SIZES.keys()
    return isinstance(duration, str) and isnan(as_milliseconds(duration))


def _duration_meant_by(value: Any) -> str:
    """Return text such as `1h 30m` as YAML, or else an example."""
    found = re.findall(r"(\d{1,9}(?:[.,]\d+)?) *([a-z]+)", str(value).lower())
    total = sum(float(n.replace(",", ".")) * _UNITS.get(unit, nan) for n, unit in found)
    parts = as_duration(round(total) if total >= 1 else HOUR)
    return f"{{ {', '.join(f'{unit}: {n}' for unit, n in parts.items())} }}"


def parse_time_of_day(field: str, value: Any) -> int:
    """Return a time such as `09:00` in milliseconds since midnight, its default."""
    try:
        at = cv.time(parse_text(value) or "00:00")
    except vol.Invalid as err:
        if type(value) is not int or not 0 <= value < DAY // SECOND:
            raise InvalidValue(field) from err
        example = f'{field}: "{_time_meant_by(value)}"'
        raise InvalidValue(
            field, "time_needs_quotes", value=value, example=example
        ) from err
    return at.hour * HOUR + at.minute * MINUTE + at.second * SECOND


def _time_meant_by(number: int) -> str:
    """YAML reads an unquoted `18:00` as 1080, and `18:00:00` as 64800."""
    if number < 24:
        return f"{number:02}:00"
    first, last = divmod(number, 60)
    if first < 24:
        return f"{first:02}:{last:02}"
    return f"{first // 60:02}:{first % 60:02}:{last:02}"


def parse_choice(field: str, value: Any, choices: TypeAliasType) -> Any:
    """Return one of a literal type's values."""
    allowed = get_args(choices.__value__)
    if (choice := str(value).strip().lower().replace(" ", "_")) not in allowed:
        raise InvalidValue(
            field, "invalid_choice", option=field, choices=", ".join(allowed)
        )
    return choice


def parse_flag(field: str, value: Any) -> bool:
    """Return a yes or no."""
    try:
        return cv.boolean(value or False)
    except vol.Invalid as err:
        choices = "true, false"
        raise InvalidValue(
            field, "invalid_choice", option=field, choices=choices
        ) from err


def printable(text: str) -> str:
    """Replace any half of a surrogate pair, which UTF-8 cannot encode."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def parse_text(value: Any) -> str | None:
    """Return trimmed text, or None if there is none."""
    return None if value is None else str(value).strip() or None


def parse_texts(value: Any) -> list[str]:
    """Return one text or several as a trimmed list."""
    return [text for text in map(parse_text, cv.ensure_list(value)) if text]


def parse_key(value: Any) -> str | None:
    """Return the key given to an action."""
    key = parse_text(value)
    if key and (isinstance(value, list | dict) or len(key) > MAX_KEY_LENGTH):
        raise InvalidValue("key")
    if key and key != printable(key):
        raise InvalidValue("key", "key_not_unicode")
    return key


def parse_data(value: Any) -> Any:
    """Return a private, plain JSON copy of the data given to `count`."""
    if value is None:
        return None
    try:
        encoded = json_bytes(value)
    except TypeError as err:
        raise InvalidValue("data", error=err) from err
    if len(encoded) > MAX_DATA_BYTES:
        raise InvalidValue("data", "data_too_large", size=len(encoded))
    data = json_loads(encoded)
    if _is_deeper_than(data, MAX_DATA_DEPTH):
        raise InvalidValue("data", "data_too_deep", limit=MAX_DATA_DEPTH)
    return data


def _is_deeper_than(data: Any, levels: int) -> bool:
    if not isinstance(data, list | dict):
        return False
    items = data.values() if isinstance(data, dict) else data
    return levels == 0 or any(_is_deeper_than(item, levels - 1) for item in items)
