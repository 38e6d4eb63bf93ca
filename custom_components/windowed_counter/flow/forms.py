"""The forms' fields, and the mapping between a form and the flat options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final, TypeAliasType, get_args

import voluptuous as vol
from homeassistant.data_entry_flow import section
from homeassistant.helpers import selector

from ..engine.detectors.base import DROPOUTS
from ..engine.detectors.changes import StateCountWhen
from ..engine.detectors.numbers import ThresholdCountWhen
from ..engine.model import DAY, MINUTE, SECOND, CooldownMode, Grouping, WindowMode
from ..settings.options import DEFAULTS, Countdown
from ..settings.values import MAX_COUNT_LIMIT

ADVANCED: Final = "advanced"
_REQUIRED: Final = frozenset({"name", "target", "triggers"})

type Fields = Mapping[str, selector.Selector[Any]]


class _AsTyped:
    """Makes a selector pass its input on untouched.

    The stock ones refuse bad input in untranslated words, and some return objects
    that would fail the write of every integration's config entries.
    """

    def __call__(self, data: Any) -> Any:
        return data


class _Number(_AsTyped, selector.NumberSelector): ...


class _Duration(_AsTyped, selector.DurationSelector): ...


class _Target(_AsTyped, selector.TargetSelector): ...


class _States(_AsTyped, selector.StateSelector): ...


class _Texts(_AsTyped, selector.TextSelector): ...


class _Template(_AsTyped, selector.TemplateSelector): ...


class _Triggers(_AsTyped, selector.TriggerSelector): ...


class _Conditions(_AsTyped, selector.ConditionSelector): ...


@dataclass(frozen=True, slots=True)
class Form:
    """One step's fields; the rare ones go in a collapsed section."""

    common: Fields
    rare: Fields = field(default_factory=dict)

    def schema(self, options: Mapping[str, Any]) -> vol.Schema:
        """Return the form, filled in with `options`."""
        schema = _markers(self.common, options)
        if self.rare:
            schema[vol.Optional(ADVANCED)] = section(
                vol.Schema(_markers(self.rare, options)), {"collapsed": True}
            )
        return vol.Schema(schema)

    def merge(
        self, options: Mapping[str, Any], user_input: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return `options` with this form's answers; an emptied field is dropped."""
        merged = _answered(options, self.common, user_input)
        if isinstance(rare := user_input.get(ADVANCED), Mapping):
            merged = _answered(merged, self.rare, rare)
        return merged


def as_duration(milliseconds: int) -> dict[str, int]:
    """Return a duration selector's value."""
    value = {}
    sizes = {"days": DAY, "hours": 60 * MINUTE, "minutes": MINUTE, "seconds": SECOND}
    for unit, size in sizes.items():
        value[unit], milliseconds = divmod(milliseconds, size)
    return {**value, "milliseconds": milliseconds}


def _answered(
    options: Mapping[str, Any], fields: Fields, answers: Mapping[str, Any]
) -> dict[str, Any]:
    merged = dict(options)
    for name in fields:
        if name not in DEFAULTS and answers.get(name) in (None, "", [], {}):
            merged.pop(name, None)
        elif name in answers:
            merged[name] = answers[name]
    return merged


def _markers(fields: Fields, options: Mapping[str, Any]) -> dict[vol.Marker, Any]:
    markers: dict[vol.Marker, Any] = {}
    for name, picker in fields.items():
        marker: vol.Marker
        if name in DEFAULTS:
            marker = vol.Required(name, default=options.get(name, DEFAULTS[name]))
        else:
            # An empty suggestion keeps the frontend from choosing for the user.
            value = options.get(name)
            marker = (vol.Required if name in _REQUIRED else vol.Optional)(
                name, description={"suggested_value": value}
            )
        markers[marker] = picker
    return markers


def _choice(name: str, choices: TypeAliasType) -> selector.SelectSelector:
    return selector.SelectSelector(
        {
            "options": list(get_args(choices.__value__)),
            "translation_key": name,
            "mode": selector.SelectSelectorMode.LIST,
        }
    )


_BOX: Final = selector.NumberSelectorMode.BOX
_NUMBER: Final = _Number({"mode": _BOX, "step": "any"})
_DURATION: Final = _Duration({"enable_day": True, "enable_millisecond": True})
_TEXT: Final = selector.TextSelector()

SOURCE_FORMS: Final = {
    "state": Form({"name": _TEXT, "target": _Target()}, {"attribute": _TEXT}),
    "threshold": Form(
        {
            "name": _TEXT,
            "target": _Target(),
            "above": _NUMBER,
            "below": _NUMBER,
            "count_when": _choice("count_when", ThresholdCountWhen),
            "in_a_row": selector.BooleanSelector(),
        },
        {"hysteresis": _NUMBER, "attribute": _TEXT},
    ),
    "trigger": Form({"name": _TEXT, "triggers": _Triggers()}, {"key": _Template()}),
    "action": Form({"name": _TEXT}),
}
RULE_FORM: Final = Form(
    {
        "count_limit": _Number({"mode": _BOX, "min": 1, "max": MAX_COUNT_LIMIT}),
        "window": _DURATION,
        "cooldown": _DURATION,
    },
    {
        "grouping": _choice("grouping", Grouping),
        "window_mode": _choice("window_mode", WindowMode),
        "cooldown_mode": _choice("cooldown_mode", CooldownMode),
        "min_gap": _DURATION,
        "conditions": _Conditions(),
        "heartbeat": _Duration({"enable_day": True}),
        "countdown": _choice("countdown", Countdown),
    },
)


def states_form(example: str | None, attribute: str | None) -> Form:
    """Return the form for `to` and `from`, which offers an example entity's states."""
    when = {"count_when": _choice("count_when", StateCountWhen)}
    if example is None:
        return Form(
            {**dict.fromkeys(("to", "from"), _Texts({"multiple": True})), **when}
        )
    config = selector.StateSelectorConfig(entity_id=example, multiple=True)
    if attribute:
        config["attribute"] = attribute
    real_states = _States({**config, "hide_states": sorted(DROPOUTS)})
    return Form({"to": _States(config), "from": real_states, **when})
