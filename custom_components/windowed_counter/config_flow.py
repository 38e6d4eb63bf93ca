"""Creating and editing a counter."""

from functools import partialmethod
from typing import get_args, override

from homeassistant.config_entries import (
    ConfigEntry,
    ConfigEntryState,
    ConfigFlow,
    ConfigFlowResult,
    OptionsFlow,
)
from homeassistant.core import callback
from homeassistant.setup import async_setup_component

from .const import DOMAIN
from .engine.rules import RULES
from .flow.presets import PRESETS
from .flow.steps import Answer, CounterSteps
from .runtime.registries import async_save_options
from .settings.options import DEFAULTS, LONGEST_AUTOMATIC, Kind, tidy_options


class CounterConfigFlow(CounterSteps, ConfigFlow, domain=DOMAIN):
    """Creates a counter."""

    VERSION = 1

    @staticmethod
    @callback
    @override
    def async_get_options_flow(config_entry: ConfigEntry) -> CounterOptionsFlow:
        return CounterOptionsFlow()

    @override
    async def async_step_user(self, user_input: Answer = None) -> ConfigFlowResult:
        choices = [*PRESETS, *RULES, "inline"]
        return self.async_show_menu(step_id="user", menu_options=choices)

    async def async_step_inline(self, user_input: Answer = None) -> ConfigFlowResult:
        """Load the integration, so that the editor lists its condition and trigger."""
        await async_setup_component(self.hass, DOMAIN, {})
        return self.async_abort(reason="inline")

    async def _async_choose(
        self, rule: str, user_input: Answer = None
    ) -> ConfigFlowResult:
        self._options = {"rule": rule}
        return await self.async_step_kind()

    async_step_nth = partialmethod(_async_choose, "nth")
    async_step_too_often = partialmethod(_async_choose, "too_often")
    async_step_too_rarely = partialmethod(_async_choose, "too_rarely")
    async_step_at_most = partialmethod(_async_choose, "at_most")
    async_step_tally = partialmethod(_async_choose, "tally")

    async def async_step_kind(self, user_input: Answer = None) -> ConfigFlowResult:
        """Ask what to count."""
        kinds = list(get_args(Kind.__value__))
        return self.async_show_menu(step_id="kind", menu_options=kinds)

    @override
    def _finish(self) -> ConfigFlowResult:
        options = self._options
        is_endless = options.get("window_mode") == "until_reset"
        return self.async_create_entry(
            title=options["name"],
            data={},
            options=options,
            description="until_reset" if is_endless else None,
        )


class CounterOptionsFlow(CounterSteps, OptionsFlow):
    """Edits everything but a counter's rule and kind."""

    async def async_step_init(self, user_input: Answer = None) -> ConfigFlowResult:
        """Start at the step that follows the choice of a kind."""
        entry = self.config_entry
        is_running = entry.state is ConfigEntryState.LOADED
        stored = entry.runtime_data.options_in_force() if is_running else entry.options
        self._entry_id = entry.entry_id
        self._options = tidy_options(
            {"rule": DEFAULTS["rule"], **stored, "name": entry.title}
        )
        if stored.get("window_mode") == "automatic":
            self._options.setdefault("window", LONGEST_AUTOMATIC)
        return await self._async_source_step(self._options["kind"])

    @override
    def _finish(self) -> ConfigFlowResult:
        async_save_options(self.hass, self.config_entry, self._options)
        return self.async_create_entry(data=self._options)
