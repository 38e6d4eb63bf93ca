"""Creating and editing a counter."""

from typing import get_args, override

from homeassistant.config_entries import (
    ConfigEntry,
    ConfigFlow,
    ConfigFlowResult,
    OptionsFlowWithReload,
)
from homeassistant.core import callback

from .const import DOMAIN
from .flow.steps import CounterSteps, Input
from .settings.options import Kind


class CounterConfigFlow(CounterSteps, ConfigFlow, domain=DOMAIN):
    """Creates a counter."""

    VERSION = 1

    @staticmethod
    @callback
    @override
    def async_get_options_flow(config_entry: ConfigEntry) -> CounterOptionsFlow:
        return CounterOptionsFlow()

    @override
    async def async_step_user(self, user_input: Input = None) -> ConfigFlowResult:
        self._options = {}
        kinds = list(get_args(Kind.__value__))
        return self.async_show_menu(step_id="user", menu_options=kinds)

    @override
    def _finish(self) -> ConfigFlowResult:
        options = self._options
        return self.async_create_entry(title=options["name"], data={}, options=options)


class CounterOptionsFlow(CounterSteps, OptionsFlowWithReload):
    """Edits everything but a counter's kind."""

    async def async_step_init(self, user_input: Input = None) -> ConfigFlowResult:
        """Start at the step that follows the choice of a kind."""
        entry = self.config_entry
        self._entry_id = entry.entry_id
        self._options = {"name": entry.title, **entry.options}
        return await self._async_source_step(self._options["kind"], None)

    @override
    def _finish(self) -> ConfigFlowResult:
        self.hass.config_entries.async_update_entry(
            self.config_entry, title=self._options["name"]
        )
        return self.async_create_entry(data=self._options)
