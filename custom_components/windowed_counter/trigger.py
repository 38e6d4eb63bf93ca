"""The automation triggers. Those that target a helper are defined here."""

from collections.abc import Mapping
from typing import Any, ClassVar, Final, override

import voluptuous as vol
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.translation import async_load_integrations
from homeassistant.helpers.trigger import (
    Trigger,
    TriggerActionRunner,
    TriggerConfig,
    TriggerNotTriggeredReporter,
)
from homeassistant.helpers.typing import ConfigType

from .const import DOMAIN, EVENT_CLEARED, EVENT_OTHER, EVENT_TRIGGERED
from .engine.model import ALL_CLEARS, EventType
from .inline.repeated import Repeated
from .runner.users import UsedTrigger
from .runtime.lookup import async_report_if_empty, entry_id_of, entry_ids_in
from .sources.target import combine

_ONLY: Final = "all_clear_only"


class CounterTrigger(UsedTrigger):
    """Fires for one type of event, with its envelope as the trigger's variables."""

    _bus_event: ClassVar[str] = EVENT_OTHER
    _type: ClassVar[EventType]
    _options: ClassVar[dict[Any, Any]] = {}

    @classmethod
    @override
    async def async_validate_config(
        cls, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        schema = {
            vol.Required("target"): cv.TARGET_FIELDS,
            vol.Optional("options"): cls._options,
        }
        checked: ConfigType = vol.Schema(schema)(config)
        return checked

    def __init__(self, hass: HomeAssistant, config: TriggerConfig) -> None:
        super().__init__(hass, config)
        self._target = config.target or {}
        self._causes = ALL_CLEARS if (config.options or {}).get(_ONLY) else None

    @override
    async def async_attach_runner(
        self,
        run_action: TriggerActionRunner,
        did_not_trigger: TriggerNotTriggeredReporter | None = None,
    ) -> CALLBACK_TYPE:
        hass, target, causes = self._hass, self._target, self._causes
        # With no counter at all, nothing else has loaded the words for the repair.
        await async_load_integrations(hass, {DOMAIN})

        @callback
        def matches(data: Mapping[str, Any]) -> bool:
            return (
                data.get("type") == self._type
                and (causes is None or data.get("cause") in causes)
                and entry_id_of(hass, str(data.get("entity_id")))
                in entry_ids_in(hass, target)
            )

        @callback
        def fire(event: Event) -> None:
            data = event.data
            run_action(dict(data), f"{data['entity_id']} {self._type}", event.context)

        return combine(
            async_report_if_empty(hass, target, self._user),
            hass.bus.async_listen(self._bus_event, fire, matches),
        )


class Triggered(CounterTrigger):
    """The counter gave a pulse, or an episode began."""

    _bus_event = EVENT_TRIGGERED
    _type = "triggered"


class Cleared(CounterTrigger):
    """An episode ended."""

    _bus_event = EVENT_CLEARED
    _type = "cleared"
    _options: ClassVar = {vol.Optional(_ONLY): cv.boolean}


class WindowExpired(CounterTrigger):
    """A cycle ran out without a trigger."""

    _type = "windowexpired"


class CooldownStarted(CounterTrigger):
    """A cooldown began."""

    _type = "cooldownstarted"


class CooldownEnded(CounterTrigger):
    """A cooldown ran out."""

    _type = "cooldownended"


async def async_get_triggers(hass: HomeAssistant) -> dict[str, type[Trigger]]:
    """Return the triggers by name."""
    return {
        "triggered": Triggered,
        "cleared": Cleared,
        "window_expired": WindowExpired,
        "cooldown_started": CooldownStarted,
        "cooldown_ended": CooldownEnded,
        "repeated": Repeated,
    }
