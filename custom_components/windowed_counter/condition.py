"""The automation conditions. The one that asks a helper for room is defined here."""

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
from homeassistant.helpers.template import Template
from homeassistant.helpers.typing import ConfigType, TemplateVarsType

from .const import DOMAIN
from .inline.at_most import AtMostCondition
from .runtime.lookup import counters_in
from .settings.errors import CounterError
from .settings.values import parse_key

_SCHEMA: Final = vol.Schema(
    {
        vol.Required("target"): cv.TARGET_FIELDS,
        vol.Optional("options"): {vol.Optional("key"): cv.template_complex},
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
        try:
            counters = counters_in(self._hass, self._target)
            keys = {parse_key(key) for key in self._keys(kwargs.get("variables"))}
        except (TemplateError, CounterError) as err:
            raise _error(err) from err
        return all(runtime.would_count(key) for runtime in counters for key in keys)

    def _keys(self, variables: TemplateVarsType) -> list[Any]:
        """Return the keys that the `count` action may be given for this one.

        An action gets plain text as it is, but a template's `1.10` as the number 1.1.
        """
        if not isinstance(key := self._key, Template):
            return [key]
        text = key.async_render(variables, parse_result=False)
        return [text, key.async_render(variables)]


def _error(cause: Any) -> ConditionErrorMessage:
    return ConditionErrorMessage(f"{DOMAIN}.would_count", str(cause))


async def async_get_conditions(hass: HomeAssistant) -> dict[str, type[Condition]]:
    """Return the conditions by name."""
    return {"would_count": WouldCount, "at_most": AtMostCondition}
