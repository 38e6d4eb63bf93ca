"""The trigger `repeated`, which is the rule `nth` over any other triggers."""

from collections.abc import Mapping
from dataclasses import astuple
from functools import partial
from typing import Any, Final, override

from homeassistant.core import CALLBACK_TYPE, Context, HomeAssistant
from homeassistant.helpers.trigger import (
    TriggerActionRunner,
    TriggerConfig,
    TriggerNotTriggeredReporter,
)
from homeassistant.helpers.typing import ConfigType

from ..engine.model import Candidate
from ..runner.notices import word_notice
from ..runner.users import UsedTrigger, User, name_users
from ..settings.options import Options, TriggerSource, parse_options
from ..settings.parts import async_check_triggers, check_filled_in
from ..sources.triggers import async_start_triggers
from .counters import InlineCounter, async_inline_counters
from .options import async_validate, check_window, name_for

_OPTIONS: Final = (
    "triggers",
    "count_limit",
    "window",
    "window_mode",
    "grouping",
    "key",
    "cooldown",
)
# The trigger's variables that come from the same envelope as a helper's events.
_FIELDS: Final = ("total", "span", "counted_keys")


def _parse(raw: Mapping[str, Any]) -> tuple[Options, TriggerSource]:
    options = parse_options({**raw, "kind": "trigger"})
    check_window(options.settings)
    assert isinstance(options.source, TriggerSource)
    return options, options.source


class Repeated(UsedTrigger):
    """Fires when its inner triggers have fired N times within a window."""

    @classmethod
    @override
    async def async_validate_config(
        cls, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        async def check(options: Mapping[str, Any]) -> None:
            check_filled_in("triggers", options.get("triggers"))
            await async_check_triggers(hass, _parse(options)[1].triggers)

        return await async_validate(hass, config, _OPTIONS, check)

    def __init__(self, hass: HomeAssistant, config: TriggerConfig) -> None:
        super().__init__(hass, config)
        self._raw = config.options or {}

    @override
    async def async_attach_runner(
        self,
        run_action: TriggerActionRunner,
        did_not_trigger: TriggerNotTriggeredReporter | None = None,
    ) -> CALLBACK_TYPE:
        hass, (options, source) = self._hass, _parse(self._raw)
        # An inner trigger's ID reaches the automation, so here every detail matters.
        inner = {name: self._raw.get(name) for name in ("triggers", "key")}
        name = name_for(inner | {"settings": astuple(options.settings)})
        inline = (await async_inline_counters(hass)).get(name, options.settings)
        shared = inline.user = inline.user or _Shared(hass, inline, self._raw)
        shared.attach(run_action, self._user)
        if len(shared.actions) == 1:
            owner = inline.owner
            await async_start_triggers(hass, owner, source, shared, owner.repairs)
        return partial(shared.detach, run_action)


class _Shared:
    """The one count of all the triggers that have equal options."""

    def __init__(
        self, hass: HomeAssistant, inline: InlineCounter, options: Mapping[str, Any]
    ) -> None:
        self.actions: dict[TriggerActionRunner, User | None] = {}
        self._hass = hass
        self._inline = inline
        self._options = options

    def attach(self, action: TriggerActionRunner, user: User | None) -> None:
        self.actions[action] = user
        self._inline.owner.add_user(user)

    def detach(self, action: TriggerActionRunner) -> None:
        self._inline.owner.remove_user(self.actions.pop(action))
        if not self.actions:
            self._inline.owner.unload()

    def take(
        self,
        item: Candidate,
        cause: Context | None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        self._inline.count(item)
        if not (envelope := self._inline.triggered):
            return
        found = {name: envelope[name] for name in _FIELDS} | {
            "key": item.key,
            "last": (variables or {}).get("trigger"),
        }
        for action, user in list(self.actions.items()):
            named = envelope | {"name": name_users([user])}
            notice = word_notice(self._hass, named, self._options)
            action(found | notice, f"{envelope['live_count']} times", cause)
