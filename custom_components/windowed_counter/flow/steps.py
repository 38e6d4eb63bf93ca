"""The steps that creating and editing a counter have in common."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, override

import voluptuous as vol
from homeassistant.config_entries import ConfigEntryBaseFlow, ConfigFlowResult
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.translation import async_get_translations
from homeassistant.helpers.trigger import async_validate_trigger_config

from ..const import DOMAIN
from ..engine.detectors import detector_for
from ..engine.detectors.base import DROPOUTS
from ..engine.detectors.changes import StateFilter, canonical
from ..settings.errors import InvalidValue
from ..settings.options import (
    DEFAULTS,
    EntitySource,
    TriggerSource,
    parse_name,
    parse_options,
    parse_source,
)
from ..settings.values import DURATIONS, parse_text, parse_texts
from ..settings.wording import translate
from ..sources.conditions import async_build_condition
from ..sources.mqtt import drops_repeats
from ..sources.names import list_names
from ..sources.target import Target
from ..sources.units import convert
from . import preview
from .forms import RULE_FORM, SOURCE_FORMS, Form, as_duration, states_form

type Input = dict[str, Any] | None


class CounterSteps(ConfigEntryBaseFlow):
    """Asks what to count, then (for states) which changes, then for the rule."""

    _options: dict[str, Any]
    _entry_id: str | None = None

    @abstractmethod
    def _finish(self) -> ConfigFlowResult:
        """Store the options."""

    async def async_step_state(self, user_input: Input = None) -> ConfigFlowResult:
        """Ask which entities' changes to count."""
        return await self._async_source_step("state", user_input)

    async def async_step_threshold(self, user_input: Input = None) -> ConfigFlowResult:
        """Ask which readings to count."""
        return await self._async_source_step("threshold", user_input)

    async def async_step_trigger(self, user_input: Input = None) -> ConfigFlowResult:
        """Ask which triggers to count."""
        return await self._async_source_step("trigger", user_input)

    async def async_step_action(self, user_input: Input = None) -> ConfigFlowResult:
        """Ask for the name of a counter that only the action feeds."""
        return await self._async_source_step("action", user_input)

    async def async_step_states(self, user_input: Input = None) -> ConfigFlowResult:
        """Ask which states count."""
        members = Target(self.hass, self._options["target"]).sources(self._entry_id)
        example = min(members, default=None)
        wanted = StateFilter(attribute=parse_text(self._options.get("attribute")))
        form = states_form(
            example, detector_for(wanted, example or "", 0, convert).attribute
        )
        shown = await self._async_ask("states", form, user_input, self._check_states)
        return shown or await self.async_step_rule()

    async def async_step_rule(self, user_input: Input = None) -> ConfigFlowResult:
        """Ask how many, and within how long."""
        self.hass.data.setdefault(preview.PREVIEWS, {}).setdefault(
            self.flow_id, preview.Preview(self.hass, self._options, self._entry_id)
        )
        shown = await self._async_ask("rule", RULE_FORM, user_input, self._check_rule)
        return shown or self._finish()

    @staticmethod
    @override
    async def async_setup_preview(hass: HomeAssistant) -> None:
        preview.async_setup_preview(hass)

    @callback
    @override
    def async_remove(self) -> None:
        self.hass.data.get(preview.PREVIEWS, {}).pop(self.flow_id, None)

    async def _async_source_step(
        self, kind: str, user_input: Input
    ) -> ConfigFlowResult:
        self._options["kind"] = kind
        form = SOURCE_FORMS[kind]
        if shown := await self._async_ask(kind, form, user_input, self._check_source):
            return shown
        if kind == "state":
            return await self.async_step_states()
        return await self.async_step_rule()

    async def _async_ask(
        self,
        step: str,
        form: Form,
        user_input: Input,
        check: Callable[[dict[str, Any]], Awaitable[None]],
    ) -> ConfigFlowResult | None:
        """Show a form, or return None once `check` accepts and tidies its answers."""
        options, errors, details = self._options, {}, {}
        if user_input is not None:
            options = form.merge(options, user_input)
            try:
                await check(options)
            except InvalidValue as err:
                # An error inside the collapsed section would go unseen.
                errors[err.field if err.field in form.common else "base"] = err.reason
                details = err.details
            else:
                self._options = options
                return None
        last = form is RULE_FORM
        return self.async_show_form(
            step_id=step,
            data_schema=form.schema(options),
            errors=errors,
            description_placeholders={**details, "notice": await self._async_notice()},
            last_step=last,
            preview=DOMAIN if last else None,
        )

    async def _async_notice(self) -> str:
        """Warn of sensors whose repeats are to count, but are never heard."""
        hass, options = self.hass, self._options
        if options.get("count_when") not in ("reading", "report"):
            return ""
        members = Target(hass, options["target"]).sources(self._entry_id)
        if not (deaf := sorted(m for m in members if drops_repeats(hass, m))):
            return ""
        await async_get_translations(hass, hass.config.language, "common", [DOMAIN])
        return translate(hass, "common.drops_repeats", names=list_names(deaf, 3))

    async def _check_source(self, options: dict[str, Any]) -> None:
        options["name"] = parse_name(options)
        if options["kind"] == "threshold" and "count_when" not in options:
            raise InvalidValue("count_when", "no_count_when")
        match parse_source(options):
            case EntitySource(target):
                options["target"] = target
            case TriggerSource(triggers):
                try:
                    await async_validate_trigger_config(self.hass, triggers)
                except (vol.Invalid, HomeAssistantError) as err:
                    raise InvalidValue("triggers", error=err) from err

    async def _check_states(self, options: dict[str, Any]) -> None:
        for name in options.keys() & {"to", "from"}:
            options[name] = parse_texts(options[name])
        if not DROPOUTS.isdisjoint(map(canonical, options.get("from", ()))):
            raise InvalidValue("from", "gap_in_from")
        parse_source(options)

    async def _check_rule(self, options: dict[str, Any]) -> None:
        parsed = parse_options(options)
        try:
            _, checker = await async_build_condition(self.hass, parsed.conditions)
        except (vol.Invalid, HomeAssistantError) as err:
            raise InvalidValue("conditions", error=err) from err
        checker.async_unload()
        options.update(DEFAULTS | options, count_limit=parsed.settings.count_limit)
        for name in options.keys() & DURATIONS:
            if not isinstance(options[name], dict):
                options[name] = as_duration(getattr(parsed.settings, name))
