"""The automation condition that asks a counter whether it has room."""

from typing import Any, Final, Unpack, override

import voluptuous as vol
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ConditionErrorMessage, TemplateError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.condition import (
    Condition,
    ConditionCheckParams,
    ConditionConfig,
)
from homeassistant.helpers.typing import ConfigType

from .const import DOMAIN
from .runtime.lookup import counters_in
from .settings.errors import InvalidValue
from .settings.values import parse_key
from .settings.wording import translate

_SCHEMA: Final = vol.Schema(
    {
        vol.Required("target"): cv.TARGET_FIELDS,
        vol.Optional("options"): {vol.Optional("key"): cv.template},
    }
)


class WouldCount(Condition):
    """Passes if every counter in the target would count a candidate now.

    It takes no place in the window, because the automation editor polls conditions.
    """

    @classmethod
    @override
    async def async_validate_config(
        cls, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        checked: ConfigType = _SCHEMA(config)
        return checked

    def __init__(self, hass: HomeAssistant, config: ConditionConfig) -> None:
        super().__init__(hass, config)
        self._target = config.target or {}
        self._key = (config.options or {}).get("key")

    @override
    def _async_check(self, **kwargs: Unpack[ConditionCheckParams]) -> bool:
        if not (counters := counters_in(self._hass, self._target)):
            raise _error(translate(self._hass, "exceptions.no_counter.message"))
        try:
            # The result is parsed as an action's data is, so both give the same key.
            key = parse_key(
                self._key and self._key.async_render(kwargs.get("variables"))
            )
        except (TemplateError, InvalidValue) as err:
            raise _error(err) from err
        return all(runtime.would_count(key) for runtime in counters)


def _error(cause: Any) -> ConditionErrorMessage:
    return ConditionErrorMessage(f"{DOMAIN}.would_count", str(cause))


async def async_get_conditions(hass: HomeAssistant) -> dict[str, type[Condition]]:
    """Return the conditions by name."""
    return {"would_count": WouldCount}
