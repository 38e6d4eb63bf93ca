"""Creating and editing a counter."""

from typing import get_args, override

from homeassistant.config_entries import (
    ConfigEntry,
    ConfigEntryState,
    ConfigFlow,
    ConfigFlowResult,
    OptionsFlow,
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


class CounterOptionsFlow(CounterSteps, OptionsFlow):
    """Edits everything but a counter's kind."""

    async def async_step_init(self, user_input: Input = None) -> ConfigFlowResult:
        """Start at the step that follows the choice of a kind."""
        entry = self.config_entry
        self._entry_id = entry.entry_id
        self._options = {**entry.options, "name": entry.title}
        return await self._async_source_step(self._options["kind"], None)

    @override
    def _finish(self) -> ConfigFlowResult:
        # The entry has an update listener for its name, which rules out
        # `OptionsFlowWithReload`.
        entry, entries = self.config_entry, self.hass.config_entries
        if entry.state is ConfigEntryState.LOADED:
            for listener in entry.runtime_data.review_listeners:
                listener()
        if entries.async_update_entry(
            entry, title=self._options["name"], options=self._options
        ):
            entries.async_schedule_reload(entry.entry_id)
        return self.async_create_entry(data=self._options)
