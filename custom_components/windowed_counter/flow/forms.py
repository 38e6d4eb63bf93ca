"""Which fields each step shows. A rule's forms hold only what that rule uses."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Final, get_args, override

from homeassistant.helpers import selector

from ..engine.detectors.base import DROPOUTS
from ..engine.model import CooldownMode
from ..engine.rules import RULES
from ..engine.windows import CALENDAR_MODES, LENGTHLESS_MODES
from ..settings.errors import InvalidValue
from ..settings.options import (
    DEFAULTS,
    LONGEST_AUTOMATIC,
    RUN_OPTIONS,
    Countdown,
)
from ..settings.values import MAX_COUNT_LIMIT, as_number, parse_duration
from . import fields
from .fields import Form
from .presets import FLAKY_CLEAR_AT, NOT_FOR_REPORTS, hears_devices

_BOX: Final = selector.NumberSelectorMode.BOX
_NUMBER: Final = fields.Number({"mode": _BOX, "step": "any"})
_TEXT: Final = selector.TextSelector()
# The window that a new counter of each rule starts with.
_USUAL_WINDOWS: Final = {
    "too_often": {"hours": 1},
    "too_rarely": {"hours": 12},
    "at_most": {"hours": 1},
    "tally": {"days": 1},
}


class _RuleForm(Form):
    """Adapts a value that the user has left alone to the ones that were changed."""

    @override
    def merge(
        self, options: Mapping[str, Any], user_input: Mapping[str, Any]
    ) -> dict[str, Any]:
        merged = super().merge(options, user_input)
        if merged.get("window_mode") in LENGTHLESS_MODES:
            if "window" in merged and not merged["window"]:
                merged["window"] = options.get("window", DEFAULTS["window"])
        elif options.get("window_mode") == "until_reset" and "window" not in user_input:
            # The new type needs a length, and the user has not seen the stored one.
            merged["window"] = None
        if merged.get("window_mode") == "automatic" != options.get("window_mode"):
            with suppress(InvalidValue):
                usual = parse_duration("window", self.defaults["window"])
                if parse_duration("window", merged["window"]) == usual:
                    merged["window"] = LONGEST_AUTOMATIC
        if (
            options.get("kind") == "device"
            and options.get("clear_at") == merged.get("clear_at") == FLAKY_CLEAR_AT
            and as_number(merged.get("count_limit")) <= FLAKY_CLEAR_AT
        ):
            # The user has not chosen this all-clear, and so must not be refused for it.
            del merged["clear_at"]
        return merged


def preset_form(options: Mapping[str, Any], integrations: Mapping[str, str]) -> Form:
    """Return the only form of a ready-made counter of devices."""
    rule = rule_form(options, has_several=False, is_new=True)
    common, rare = {"name": _TEXT, **rule.common}, _device_pickers(integrations)
    if hears_devices(options):
        rare["window"] = common.pop("window")
    rare |= {name: picker for name, picker in rule.rare.items() if name != "grouping"}
    return _RuleForm(common, rare, rule.defaults, optional=rule.optional)


def source_form(options: Mapping[str, Any], integrations: Mapping[str, str]) -> Form:
    """Return the form that asks where candidates come from."""
    match options["kind"]:
        case "device":
            pickers = {"name": _TEXT, **_device_pickers(integrations)}
            is_automatic = options.get("window_mode") == "automatic"
            if not RULES[options["rule"]].watches or (
                is_automatic and hears_devices(options)
            ):
                return Form(pickers)
            choice = _choice("device_count_when", ("report", "dropout"))
            return Form(pickers, {"count_when": choice}, {"count_when": "report"})
        case "state":
            return Form(
                {"name": _TEXT, "target": fields.Targets()}, {"attribute": _TEXT}
            )
        case "threshold":
            common: dict[str, Any] = {
                "name": _TEXT,
                "target": fields.Targets(),
                # Neither is chosen for the user, as the wrong one may never trigger.
                "count_when": _choice("count_when", ("reading", "crossing")),
                "above": _NUMBER,
                "below": _NUMBER,
            }
            rare: dict[str, Any] = {"hysteresis": _NUMBER, "attribute": _TEXT}
            return Form(common, rare | _rows_and_runs(options))
        case "trigger":
            common = {"name": _TEXT, "triggers": fields.Triggers()}
            return Form(common, {"key": fields.Template()})
    return Form({"name": _TEXT})


def states_form(
    options: Mapping[str, Any], example: str | None, attribute: str | None
) -> Form:
    """Return the form for `to` and `from`, which offers an example entity's states."""
    pickers: dict[str, Any] = dict.fromkeys(
        ("to", "from"), fields.Texts({"multiple": True})
    )
    if example:
        config = selector.StateSelectorConfig(entity_id=example, multiple=True)
        if attribute:
            config["attribute"] = attribute
        pickers["to"] = fields.States(config)
        pickers["from"] = fields.States({**config, "hide_states": sorted(DROPOUTS)})
    pickers["count_when"] = _choice("count_when", ("change", "report"))
    return Form(pickers, _rows_and_runs(options), {"count_when": "change"})


def rule_form(options: Mapping[str, Any], has_several: bool, is_new: bool) -> Form:
    """Return the form that asks how many, and within how long."""
    rule = RULES[options["rule"]]
    defaults = DEFAULTS | {
        "count_limit": rule.default_limit,
        "window": _USUAL_WINDOWS.get(options["rule"], DEFAULTS["window"]),
    }
    modes: Iterable[str] = rule.window_modes
    groupings: Iterable[str] = rule.groupings
    is_calendar = options.get("window_mode") in CALENDAR_MODES
    is_lengthless = options.get("window_mode") in LENGTHLESS_MODES
    if not is_new:
        # Calendar windows keep another kind of statistics, so an edit cannot switch.
        modes = [mode for mode in modes if (mode in CALENDAR_MODES) == is_calendar]
    if is_calendar and not is_new:
        # So do separate counts in a calendar window.
        is_separate = options.get("grouping") == "separate"
        groupings = [each for each in groupings if (each == "separate") == is_separate]
    shown = {**defaults, **options}
    pickers: dict[str, Any] = {
        "count_limit": fields.Number({"mode": _BOX, "min": 1, "max": MAX_COUNT_LIMIT}),
        "window": _duration(shown["window"]),
        "cooldown": _duration(shown.get("cooldown")),
        "grouping": _choice("grouping", groupings),
        "window_mode": _choice("window_mode", modes),
        "notify": fields.Entities({"domain": "notify", "multiple": True}),
        "day_starts_at": fields.Time(),
        "clear_at": fields.Number({"mode": _BOX, "min": 0, "max": MAX_COUNT_LIMIT}),
        "cooldown_mode": _choice("cooldown_mode", get_args(CooldownMode.__value__)),
        "min_gap": _duration(shown.get("min_gap")),
        "conditions": fields.Conditions(),
        "heartbeat": _duration(shown.get("heartbeat")),
        "countdown": _choice("countdown", get_args(Countdown.__value__)),
    }
    used = {"grouping", "min_gap", *rule.options}
    if hears_devices(options):
        used -= NOT_FOR_REPORTS
    if not is_lengthless:
        used.add("window")
    if len(list(modes)) > 1:
        used.add("window_mode")
    if any(mode in CALENDAR_MODES for mode in modes):
        used.add("day_starts_at")
    common = {"count_limit", "window", "cooldown", "notify"}
    if has_several and (is_new or not hears_devices(options)):
        common.add("grouping")
    has_limit = "count_limit" in rule.options
    if not has_limit or is_lengthless:
        common.add("window_mode")
    may_lack_length = any(mode in LENGTHLESS_MODES for mode in modes)
    return _RuleForm(
        {name: pickers[name] for name in pickers if name in used & common},
        {name: pickers[name] for name in pickers if name in used - common},
        {name: value for name, value in defaults.items() if name in used},
        hidden={"window": pickers["window"]} if is_lengthless else {},
        optional=("window",) if may_lack_length and not is_lengthless else (),
    )


def _device_pickers(integrations: Mapping[str, str]) -> dict[str, Any]:
    """Return the fields that choose devices, given each integration's name."""
    choices = [
        selector.SelectOptionDict(value=domain, label=name)
        for domain, name in integrations.items()
    ]
    mode = selector.SelectSelectorMode.DROPDOWN
    return {
        "target": fields.Targets(),
        "exclude": fields.Targets(),
        "exclude_integrations": fields.Choice(
            {"options": choices, "multiple": True, "sort": True, "mode": mode}
        ),
    }


def _rows_and_runs(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the rare fields that states and thresholds have in common."""
    runs = {name: _duration(options.get(name)) for name in RUN_OPTIONS}
    if "in_a_row" in RULES[options["rule"]].options:
        return {"in_a_row": selector.BooleanSelector(), **runs}
    return runs


def _choice(name: str, choices: Iterable[str]) -> fields.Choice:
    mode = selector.SelectSelectorMode.DROPDOWN
    return fields.Choice(
        {"options": list(choices), "translation_key": name, "mode": mode}
    )


def _duration(value: Any) -> fields.Duration:
    """Return boxes for hours, minutes and seconds, and for any other unit in use.

    Five boxes do not fit on a phone, and 48 hours or 0.5 seconds can be typed in three.
    """
    units = value if isinstance(value, Mapping) else {}
    has_days, has_milliseconds = (
        bool(units.get("days")),
        bool(units.get("milliseconds")),
    )
    return fields.Duration(
        {
            "enable_day": has_days,
            "enable_second": has_milliseconds
            or not has_days
            or bool(units.get("seconds")),
            "enable_millisecond": has_milliseconds,
        }
    )
