"""Home Assistant conditions as a filter on candidates."""

import logging
from collections.abc import Mapping
from contextvars import copy_context
from typing import Any

from homeassistant.core import CALLBACK_TYPE, HomeAssistant
from homeassistant.helpers import condition
from homeassistant.helpers.trace import trace_clear
from homeassistant.helpers.typing import ConfigType

from ..engine.model import Candidate
from ..runtime.runtime import Runtime
from .attachment import Attachment

_LOGGER = logging.getLogger(__name__)


async def async_build_conditions(
    hass: HomeAssistant, conditions: list[ConfigType], name: str
) -> condition.ConditionsChecker:
    """Return a checker, which the caller must unload."""
    configs: list[Any] = await condition.async_validate_conditions_config(
        hass, conditions
    )
    return await condition.async_conditions_from_config(hass, configs, _LOGGER, name)


async def async_setup_conditions(runtime: Runtime) -> None:
    """Filter a counter's candidates. None passes conditions that cannot be built."""
    options = runtime.options
    if not options.conditions:
        return

    async def attach() -> CALLBACK_TYPE:
        checker = await async_build_conditions(
            runtime.hass, options.conditions, options.name
        )

        def check(candidate: Candidate, variables: Mapping[str, Any] | None) -> bool:
            trace_clear()
            return checker.async_check(
                variables={**(variables or {}), "candidate": candidate}
            )

        # Each check adds to the current trace: that of the automation which caused the
        # candidate, or one that nothing ever clears. A copied context gets its own.
        runtime.conditions = lambda *args: copy_context().run(check, *args)
        return checker.async_unload

    runtime.conditions = lambda *_: False
    await Attachment(runtime, attach, "conditions_failed").async_try()
