"""Checks the triggers and conditions that a user has put together, and compares them.

The automation editor rewrites what it opens, and lets users add names and notes. So
each is first spelled in one plain way. That spelling is never executed or stored.
"""

from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Any, Final

import voluptuous as vol
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.template import is_template_string
from homeassistant.helpers.trigger import async_validate_trigger_config

from .errors import InvalidValue
from .values import as_milliseconds

type Part = dict[str, Any]

_FOR_THE_READER: Final = frozenset({"alias", "metadata", "note"})
# Each of these says the same as leaving the field out.
_IMPLIED: Final = {"enabled": True, "for": 0, "match": "all", "offset": 0}


def is_enabled(item: Any) -> bool:
    """Return whether a trigger or a condition is enabled. A template may enable it."""
    return not isinstance(item, Mapping) or item.get("enabled") is not False


def plain_parts(items: Any) -> list[Part]:
    """Return the enabled ones of some triggers or conditions, each spelled plainly."""
    return [plain_part(item) for item in cv.ensure_list(items) if is_enabled(item)]


def plain_part(item: Any) -> Part:
    """Return a trigger or a condition without shorthand, names and notes."""
    part = _fields(_longhand(item))
    return {name: part[name] for name in part.keys() - _FOR_THE_READER}


def within(part: Part) -> Iterator[Part]:
    """Yield a plain part, and all those that it holds at any depth."""
    yield part
    for inner in (*part.get("conditions", ()), *part.get("triggers", ())):
        yield from within(inner)


def _longhand(item: Any) -> Part:
    part = dict(item) if isinstance(item, Mapping) else {"condition": item}
    if "platform" in part:
        part["trigger"] = part.pop("platform")
    match part.get("condition"):
        case list(inner):
            part |= {"condition": "and", "conditions": inner}
        case str(template) if "{" in template:
            part |= {"condition": "template", "value_template": template}
    for word in part.keys() & {"and", "or", "not"}:
        part |= {"condition": word, "conditions": part.pop(word)}
    return part


def _fields(fields: Mapping[str, Any]) -> Part:
    plain = {name: _value(name, value) for name, value in fields.items()}
    # An empty target is kept, because the form refuses it.
    return {
        name: value
        for name, value in plain.items()
        if name == "target" or value != _IMPLIED.get(name, {})
    }


def _value(name: str, value: Any) -> Any:
    if name in ("conditions", "triggers"):
        return plain_parts(value)
    if name in ("for", "offset") and isfinite(length := as_milliseconds(value)):
        return length
    # Any other mapping, such as an event's data, is the user's and must match exactly.
    if name in ("options", "target") and isinstance(value, Mapping):
        return _fields(value)
    if name == "entity_id" and isinstance(value, str):
        value = [entity_id.strip() for entity_id in value.split(",")]
    if isinstance(value, list):
        return value[0] if len(value) == 1 else sorted(value, key=str)
    return value


# The automation editor starts a trigger or a condition with these fields empty.
_MUST_BE_FILLED: Final = (
    "at",
    "condition",
    "device_id",
    "entity_id",
    "event_type",
    "target",
    "topic",
    "trigger",
    "value_template",
    "webhook_id",
    "zone",
)


def check_filled_in(field: str, items: Any) -> None:
    """Refuse a trigger or a condition that the user has not finished."""
    for number, part in numbered_parts(items):
        if _has_blank(part):
            raise InvalidValue(field, f"blank_in_{field}", number=number)
        if part.get("condition") == "state" and part.get("state") == []:
            raise InvalidValue(field, "no_state_in_condition", number=number)
        template = str(part.get("value_template") or "").strip()
        always_holds = "condition" in part and template.lower() == "true"
        if template and not (is_template_string(template) or always_holds):
            raise InvalidValue(field, "no_braces", template=template)


async def async_check_triggers(hass: HomeAssistant, triggers: list[Any]) -> None:
    """Refuse triggers that cannot attach, or that are all disabled."""
    if not any(map(is_enabled, triggers)):
        raise InvalidValue("triggers", "no_triggers")
    try:
        await async_validate_trigger_config(hass, triggers)
    except (vol.Invalid, HomeAssistantError) as err:
        raise InvalidValue("triggers", error=err) from err


def numbered_parts(items: Any) -> list[tuple[int, Part]]:
    """Return all enabled parts, each with the number of the row that holds it."""
    return [
        (number, part)
        for number, item in enumerate(cv.ensure_list(items), 1)
        if is_enabled(item)
        for part in within(plain_part(item))
    ]


def _has_blank(part: Part) -> bool:
    # The template of an MQTT or a numeric state trigger is optional.
    optional = {"value_template"} if "topic" in part or "entity_id" in part else set()
    values = (part[name] for name in part.keys() & set(_MUST_BE_FILLED) - optional)
    return not all(each.strip() if isinstance(each, str) else each for each in values)
