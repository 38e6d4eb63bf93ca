"""Automation triggers that target a counter."""

from collections.abc import Mapping
from typing import Any, ClassVar, Final, override

import voluptuous as vol
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.trigger import (
    Trigger,
    TriggerActionRunner,
    TriggerConfig,
    TriggerNotTriggeredReporter,
)
from homeassistant.helpers.typing import ConfigType

from .const import EVENT_CLEARED, EVENT_OTHER, EVENT_TRIGGERED
from .engine.model import EventType
from .sources.target import Target, combine

_SCHEMA: Final = vol.Schema(
    {vol.Required("target"): cv.TARGET_FIELDS, vol.Optional("options"): {}}
)


class CounterTrigger(Trigger):
    """Fires for one type of event, with its envelope as the trigger's variables."""

    _bus_event: ClassVar[str] = EVENT_OTHER
    _type: ClassVar[EventType]

    @classmethod
    @override
    async def async_validate_config(
        cls, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        checked: ConfigType = _SCHEMA(config)
        return checked

    def __init__(self, hass: HomeAssistant, config: TriggerConfig) -> None:
        super().__init__(hass, config)
        self._target = Target(hass, config.target or {})

    @override
    async def async_attach_runner(
        self,
        run_action: TriggerActionRunner,
        did_not_trigger: TriggerNotTriggeredReporter | None = None,
    ) -> CALLBACK_TYPE:
        target = self._target

        @callback
        def matches(data: Mapping[str, Any]) -> bool:
            return (
                data.get("type") == self._type
                and data.get("entity_id") in target.members
            )

        @callback
        def fire(event: Event) -> None:
            data = event.data
            run_action(dict(data), f"{data['entity_id']} {self._type}", event.context)

        return combine(
            target.async_track(lambda _: None),
            self._hass.bus.async_listen(self._bus_event, fire, matches),
        )


class Triggered(CounterTrigger):
    """The counter gave a pulse, or an episode began."""

    _bus_event = EVENT_TRIGGERED
    _type = "triggered"


class Cleared(CounterTrigger):
    """An episode ended."""

    _bus_event = EVENT_CLEARED
    _type = "cleared"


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
    }
