"""The steps that creating and editing a counter have in common."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partialmethod
from typing import TYPE_CHECKING, Any, Final, override

from homeassistant.config_entries import ConfigEntryBaseFlow, ConfigFlowResult
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.translation import async_get_translations
from homeassistant.loader import Integration, async_get_integrations

from ..const import DOMAIN
from ..engine.detectors.changes import StateFilter, canonical
from ..engine.detectors.presses import is_pressed
from ..settings.errors import InvalidValue
from ..settings.options import (
    DeviceSource,
    EntitySource,
    TriggerSource,
    check_clear_at,
    parse_name,
    parse_notify,
    parse_options,
    parse_source,
    tidy_options,
)
from ..settings.parts import async_check_triggers, check_filled_in
from ..settings.values import parse_text, parse_texts
from ..settings.wording import translate
from ..sources.names import list_names
from ..sources.target import Target
from . import checks, preview
from .checks import drops_repeats
from .presets import NOT_FOR_REPORTS, PRESETS, hears_devices
from .vocabulary import Vocabulary

# The forms are built on Home Assistant's selectors, and this module is imported to set
# a counter up. So only a step that shows a form imports them.
if TYPE_CHECKING:
    from .fields import Form, Refusal

type Answer = dict[str, Any] | None
type _Check = Callable[[dict[str, Any]], Awaitable[None]]

_ON_OFF_DOMAINS: Final = frozenset(
    {"binary_sensor", "fan", "input_boolean", "light", "siren", "switch"}
)


class CounterSteps(ConfigEntryBaseFlow):
    """Asks what to count, which states if need be, and then how many in how long."""

    _options: dict[str, Any]
    # This is None until the counter has been created.
    _entry_id: str | None = None
    # The answers that were last called doubtful.
    _doubted: dict[str, Any] | None = None
    # The present step's last answer, if it was not accepted.
    _refusal: Refusal | None = None

    @abstractmethod
    def _finish(self) -> ConfigFlowResult:
        """Store the options."""

    async def _async_preset_step(
        self, step: str, user_input: Answer = None
    ) -> ConfigFlowResult:
        from . import forms

        hass = self.hass
        if user_input is None:
            await async_get_translations(hass, hass.config.language, "common", [DOMAIN])
            self._options = PRESETS[step] | {
                "name": translate(hass, f"common.name_{step}")
            }
        form = forms.preset_form(self._options, await self._async_integrations())
        return await self._async_last_step(step, form, user_input, self._check_preset)

    async def _async_source_step(
        self, kind: str, user_input: Answer = None
    ) -> ConfigFlowResult:
        from . import forms

        self._options["kind"] = kind
        form = forms.source_form(self._options, await self._async_integrations())
        if shown := await self._async_ask(kind, form, user_input, self._check_source):
            return shown
        if kind == "device" and self._entry_id is None:
            self._options["grouping"] = "separate"
            if self._options.get("count_when") == "report":
                self._options |= PRESETS["quiet_devices"]
        if kind != "state":
            return await self._async_rule_step()
        if self._entry_id is None:
            self._suggest_state()
        return await self.async_step_states()

    async def async_step_states(self, user_input: Answer = None) -> ConfigFlowResult:
        """Ask which states count."""
        from . import forms

        example = min(self._members(), default=None)
        attribute = parse_text(self._options.get("attribute"))
        if example and example.startswith("event."):
            attribute = attribute or "event_type"
        form = forms.states_form(self._options, example, attribute)
        shown = await self._async_ask("states", form, user_input, self._check_states)
        return shown or await self._async_rule_step()

    async def _async_rule_step(self, user_input: Answer = None) -> ConfigFlowResult:
        from . import forms

        options, is_new = self._options, self._entry_id is None
        form = forms.rule_form(options, self._has_several_sources(), is_new)
        step = "rule_devices" if hears_devices(options) else f"rule_{options['rule']}"
        return await self._async_last_step(step, form, user_input, self._check_rule)

    async def _async_last_step(
        self, step: str, form: Form, user_input: Answer, check: _Check
    ) -> ConfigFlowResult:
        preview.async_open(self.hass, self.flow_id, form, self._options, self._entry_id)
        shown = await self._async_ask(step, form, user_input, check, True)
        return shown or self._finish()

    # Home Assistant finds a step's words and its method by the step's name.
    async_step_state = partialmethod(_async_source_step, "state")
    async_step_threshold = partialmethod(_async_source_step, "threshold")
    async_step_trigger = partialmethod(_async_source_step, "trigger")
    async_step_action = partialmethod(_async_source_step, "action")
    async_step_device = partialmethod(_async_source_step, "device")
    async_step_flaky_devices = partialmethod(_async_preset_step, "flaky_devices")
    async_step_quiet_devices = partialmethod(_async_preset_step, "quiet_devices")
    async_step_rule_nth = async_step_rule_tally = _async_rule_step
    async_step_rule_too_often = async_step_rule_too_rarely = _async_rule_step
    async_step_rule_at_most = async_step_rule_devices = _async_rule_step

    @staticmethod
    @override
    async def async_setup_preview(hass: HomeAssistant) -> None:
        preview.async_setup_preview(hass)

    @callback
    @override
    def async_remove(self) -> None:
        preview.async_close(self.hass, self.flow_id)

    async def _async_ask(
        self,
        step: str,
        form: Form,
        user_input: Answer,
        check: _Check,
        is_last: bool = False,
    ) -> ConfigFlowResult | None:
        """Show a form, or return None once `check` accepts and tidies its answers."""
        from .fields import GO_BACK, Refusal

        options, error, is_whole = self._options, None, True
        if user_input is not None:
            is_whole = bool(user_input.get(GO_BACK))
            if self._refusal:
                user_input = self._refusal.amended(user_input)
            options = form.merge(options, user_input)
            try:
                await check(options)
            except InvalidValue as err:
                error = err
            if isinstance(error, checks.DoubtfulValue) and not is_whole:
                error = None if options == self._doubted else error
                self._doubted = options
            if error is None and not is_whole:
                self._options, self._refusal = options, None
                return None
            self._refusal = Refusal(form, user_input, options, error) if error else None
            # The frontend leaves out a section that was empty when it was shown. So we
            # forget an emptied field now, or the next answer would bring it back.
            for name in form.rare.keys() - options.keys():
                self._options.pop(name, None)
        refusal = self._refusal
        if refusal and not is_whole:
            schema = refusal.schema()
        else:
            schema = form.schema(options, error.field if error else "")
        is_recorded = options["kind"] in ("state", "threshold", "device")
        return self.async_show_form(
            step_id=step,
            data_schema=schema,
            errors=refusal.errors(is_whole) if refusal else {},
            description_placeholders={
                **(error.details if error else {}),
                "notice": await self._async_notice() if is_last and is_whole else "",
            },
            last_step=is_last,
            preview=DOMAIN if is_last and is_recorded and is_whole else None,
        )

    async def _async_integrations(self) -> dict[str, str]:
        """Return the names of the integrations that have devices, or are left out."""
        hass, options = self.hass, self._options
        if options["kind"] != "device":
            return {}
        domains = {
            entry.domain
            for entry in hass.config_entries.async_entries()
            if entry.domain != DOMAIN
            and dr.async_entries_for_config_entry(dr.async_get(hass), entry.entry_id)
        }.union(parse_texts(options.get("exclude_integrations")))
        return {
            domain: found.name if isinstance(found, Integration) else domain
            for domain, found in (await async_get_integrations(hass, domains)).items()
        }

    def _members(self) -> set[str]:
        if self._options["kind"] == "device":
            return set()
        return Target(self.hass, self._options.get("target", {})).sources(
            self._entry_id
        )

    def _has_several_sources(self) -> bool:
        options = self._options
        if options["kind"] != "device" and (target := options.get("target")):
            return target.keys() != {"entity_id"} or len(self._members()) > 1
        # Devices, triggers and actions bring keys of their own.
        return True

    def _suggest_state(self) -> None:
        """Suggest `on`, or else a door would count both its opening and its closing."""
        domains = {member.partition(".")[0] for member in self._members()}
        if (
            domains
            and domains <= _ON_OFF_DOMAINS
            and not self._options.get("attribute")
        ):
            self._options.setdefault("to", ["on"])

    async def _async_notice(self) -> str:
        """Return what the user should know before saving."""
        hass, notices = self.hass, []
        await async_get_translations(hass, hass.config.language, "common", [DOMAIN])
        if fate := self._fate_of_counts():
            notices.append(translate(hass, f"common.{fate}"))
        if self._options.get("window_mode") == "until_reset":
            notices.append(translate(hass, "common.set_count_hint"))
        if self._options.get("count_when") in ("reading", "report") and (
            deaf := sorted(
                member
                for member in self._members()
                if drops_repeats(hass, member) and not is_pressed(member)
            )
        ):
            names = list_names(deaf, 3)
            notices.append(translate(hass, "common.drops_repeats", names=names))
        return "\n\n".join(notices)

    def _fate_of_counts(self) -> str | None:
        """Return the notice that says what saving an edit does to the counts."""
        if entry := self.hass.config_entries.async_get_entry(self._entry_id or ""):
            with suppress(InvalidValue):
                before, after = map(parse_options, (entry.options, self._options))
                if before.settings.window_mode == "until_reset":
                    # Only a new grouping or type of window, in this step, clears it.
                    return "keeps_count"
                if before.fingerprint != after.fingerprint:
                    return "clears_counts"
        return None

    async def _check_source(self, options: dict[str, Any]) -> None:
        options["name"] = parse_name(options)
        if options["kind"] == "threshold" and "count_when" not in options:
            raise InvalidValue("count_when", "no_count_when")
        check_filled_in("triggers", options.get("triggers"))
        match parse_source(options):
            case EntitySource(target=target, wanted=wanted):
                options["target"] = target
                if wanted.attribute:
                    options["attribute"] = self._spell_attribute(
                        target, wanted.attribute
                    )
                if isinstance(source := parse_source(options), EntitySource):
                    await checks.async_check_entities(self.hass, source)
            case TriggerSource() as triggers:
                await async_check_triggers(self.hass, triggers.triggers)
                checks.doubt_key(triggers)
            case DeviceSource() as devices:
                if devices.count_when == "report":
                    for name in NOT_FOR_REPORTS:
                        options.pop(name, None)
                checks.doubt_devices(self.hass, devices)

    async def _check_preset(self, options: dict[str, Any]) -> None:
        options["name"] = parse_name(options)
        await self._check_rule(options)
        await self._check_source(options)

    def _spell_attribute(self, target: dict[str, Any], typed: str) -> str:
        """Return `current_temperature` for what the UI calls Current temperature."""
        states = map(self.hass.states.get, Target(self.hass, target).members)
        names = {name for state in states if state for name in state.attributes}
        alike = (name for name in names if canonical(str(name)) == canonical(typed))
        return typed if typed in names else str(next(alike, typed))

    async def _check_states(self, options: dict[str, Any]) -> None:
        vocabulary = await Vocabulary(self.hass, self._members()).async_load()
        for name in options.keys() & {"to", "from"}:
            states = (
                state
                for typed in parse_texts(options[name])
                for state in vocabulary.spell(typed, options.get("attribute"))
            )
            options[name] = list(dict.fromkeys(states))
        match parse_source(options):
            case EntitySource(target, StateFilter() as wanted):
                is_fixed = target.keys() == {"entity_id"}
                checks.check_states(self.hass, vocabulary, wanted, is_fixed)

    async def _check_rule(self, options: dict[str, Any]) -> None:
        check_filled_in("conditions", options.get("conditions"))
        checks.check_length(options)
        parsed = parse_options(options)
        if self._entry_id:
            checks.check_statistics(self._options, parsed.settings)
        check_clear_at(parsed.settings)
        if notify := parse_notify(options):
            options["notify"] = notify
        else:
            options.pop("notify", None)
        await checks.async_check_conditions(self.hass, parsed.conditions)
        options.update(tidy_options(options))
        # Doubts come last, because a second submit skips every check after a doubt.
        checks.doubt_empty_states(options.get("conditions"))
        checks.doubt_reach(parsed)
