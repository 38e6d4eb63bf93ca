"""Checks the options of the inline condition and trigger, as a helper's are checked."""

import json
import re
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, Final

import voluptuous as vol
from homeassistant.core import HomeAssistant
from homeassistant.helpers.template import is_template_string
from homeassistant.helpers.translation import async_load_integrations
from homeassistant.helpers.typing import ConfigType

from ..const import DOMAIN
from ..engine.model import Settings
from ..settings.errors import InvalidValue
from ..settings.fingerprint import fingerprint
from ..settings.values import parse_text

# Text that was surely meant as a template. `kitchen` and `light.kitchen` are not.
_EXPRESSION: Final = re.compile(
    r"""
    (?<![\w.])(trigger|this|repeat|wait|context|states)(\.[a-z_]|\[)  # a variable
    | \b[a-z_]+\(['")]  # a call, such as now() or states('sun.sun')
    | ^\{.*\}$  # single braces
    """,
    re.VERBOSE,
)


def name_for(identity: Mapping[str, Any]) -> str:
    """Return the name of the counter, and so of the file, that belongs to something."""
    return fingerprint(identity)[:32]


def window_in(settings: Settings) -> list[Any]:
    """Return all that tells one window from another."""
    return [settings.window_mode, settings.window, settings.day_starts_at]


def check_window(settings: Settings) -> None:
    """Refuse a window that only a reset can end, as there is nothing to reset."""
    if settings.window_mode == "until_reset":
        raise InvalidValue("window_mode", "inline_has_no_reset")


def _check_braces(options: Mapping[str, Any]) -> None:
    """Refuse a key or a name that looks as if it varies, but is always the same."""
    key = parse_text(options.get("key")) or ""
    if not is_template_string(key) and _EXPRESSION.search(key):
        example = _as_key(f"{{{{ {key.strip('{} ')} }}}}")
        raise InvalidValue("key", "key_needs_braces", example=example)
    if is_template_string(name := parse_text(options.get("name")) or ""):
        raise InvalidValue("name", "name_is_template", example=_as_key(name))


def _as_key(template: str) -> str:
    return f"key: {json.dumps(template, ensure_ascii=False)}"


async def async_validate(
    hass: HomeAssistant,
    config: ConfigType,
    names: Collection[str],
    check: Callable[[Mapping[str, Any]], Awaitable[object]],
) -> ConfigType:
    """Refuse a bad option by its name. Good ones stay as they were typed."""
    options = {vol.Optional(name): object for name in names}
    checked: ConfigType = vol.Schema({vol.Required("options"): options})(config)
    try:
        _check_braces(checked["options"])
        await check(checked["options"])
    except InvalidValue as err:
        await async_load_integrations(hass, {DOMAIN})
        message = f"{err.field}: {err.translated(hass)}"
        raise vol.Invalid(message, ["options", err.field]) from err
    return checked
