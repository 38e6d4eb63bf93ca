"""Turns a counter's stored options into frozen, checked settings."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from math import inf
from typing import Any, Final, Literal

import voluptuous as vol
from homeassistant.core import valid_entity_id
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.target import TargetSelection
from homeassistant.helpers.template import Template
from homeassistant.helpers.typing import ConfigType

from ..engine.detectors.changes import StateCountWhen, StateFilter, canonical
from ..engine.detectors.follower import Filter
from ..engine.detectors.numbers import ThresholdCountWhen, ThresholdFilter
from ..engine.detectors.runs import RunLengths
from ..engine.model import CooldownMode, Grouping, RuleName, Settings, WindowMode
from ..engine.rules import RULES, Rule, rule_of
from ..engine.windows import CALENDAR_MODES, LENGTHLESS_MODES
from ..fleet.model import Job
from .errors import InvalidValue
from .fingerprint import chosen_fields, fingerprint, unordered, what_fires
from .parts import plain_parts
from .values import (
    DURATIONS,
    as_duration,
    as_number,
    parse_choice,
    parse_clear_at,
    parse_count_limit,
    parse_duration,
    parse_flag,
    parse_number,
    parse_text,
    parse_texts,
    parse_time_of_day,
)

type Kind = Literal["state", "threshold", "trigger", "action", "device"]
type DeviceCountWhen = Literal["dropout", "report"]
type Countdown = Literal["off", "minute", "second"]

DEFAULTS: Final[dict[str, Any]] = {
    "rule": "nth",
    "window": {"minutes": 15},
    "window_mode": "sliding",
    "cooldown_mode": "fixed",
    "countdown": "off",
    "grouping": "together",
}
RUN_OPTIONS: Final = ("min_pause", "min_duration", "max_duration")
LONGEST_AUTOMATIC: Final = {"days": 3}
_TARGET: Final = vol.Schema(cv.TARGET_FIELDS)


@dataclass(frozen=True, slots=True)
class EntitySource:
    """What a `state` or `threshold` counter watches."""

    target: ConfigType
    wanted: Filter


@dataclass(frozen=True, slots=True)
class TriggerSource:
    """What a `trigger` counter listens to."""

    triggers: list[ConfigType]
    key: Template | None


@dataclass(frozen=True, slots=True)
class DeviceSource:
    """What a `device` counter watches. An empty target means all devices."""

    target: ConfigType
    exclude: ConfigType
    exclude_integrations: frozenset[str]
    count_when: DeviceCountWhen
    job: Job
    # Whether a device that cannot report by itself is of no use to the counter.
    needs_reports: bool


type Source = EntitySource | TriggerSource | DeviceSource | None


@dataclass(frozen=True, slots=True)
class Options:
    """All of a counter's options."""

    settings: Settings
    countdown: Countdown
    source: Source
    conditions: list[ConfigType]
    # Changes when what is counted does, however the options are spelled.
    fingerprint: str

    @property
    def has_past(self) -> bool:
        """Return whether the counter may take counts from the recorder.

        The recorder keeps no repeats, and cannot tell a dropout from a reload.
        """
        if self.conditions or not isinstance(self.source, EntitySource):
            return False
        wanted = self.source.wanted
        is_recorded = not (wanted.counts_repeats or wanted.counts_dropouts)
        has_start = self.settings.window_mode != "until_reset"
        return is_recorded and has_start and RULES[self.settings.rule].takes_past


def parse_options(raw: Mapping[str, Any]) -> Options:
    """Check stored options."""
    settings = parse_settings(raw)
    source = parse_source(raw)
    if raw.get("conditions") and "conditions" not in RULES[settings.rule].options:
        raise InvalidValue("conditions", "rule_takes_no_conditions")
    return Options(
        settings=settings,
        countdown=parse_choice("countdown", raw.get("countdown", "off"), Countdown),
        source=source,
        conditions=_automation_part(raw, "conditions", cv.CONDITIONS_SCHEMA),
        fingerprint=_fingerprint(raw, source, settings.grouping),
    )


def tidy_options(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Return options with their numbers as the form needs them to reopen unchanged.

    The form's boxes would round 1.5 hours to 2. An invalid value is left alone.
    """
    tidy = dict(raw)
    for name in raw.keys() & {"count_limit", "clear_at"}:
        if (number := as_number(raw[name])).is_integer():
            tidy[name] = int(number)
    for name in raw.keys() & DURATIONS:
        with suppress(InvalidValue):
            tidy[name] = as_duration(parse_duration(name, raw[name]))
    return tidy


def parse_name(raw: Mapping[str, Any]) -> str:
    """Check the name."""
    if not (name := parse_text(raw.get("name"))):
        raise InvalidValue("name")
    return name


def parse_settings(raw: Mapping[str, Any]) -> Settings:
    """Check the options that the engine takes, and that they suit the rule."""
    has_window, raw = "window" in raw, {**DEFAULTS, **raw}
    name = parse_choice("rule", raw["rule"], RuleName)
    rule, mode = (
        RULES[name],
        parse_choice("window_mode", raw["window_mode"], WindowMode),
    )
    window = DEFAULTS["window"] if mode in LENGTHLESS_MODES else raw["window"]
    if mode == "automatic" and not has_window:
        window = LONGEST_AUTOMATIC
    settings = Settings(
        rule=name,
        count_limit=parse_count_limit(raw.get("count_limit", rule.default_limit)),
        clear_at=parse_clear_at(raw.get("clear_at")),
        window=parse_duration("window", window),
        window_mode=mode,
        cooldown=parse_duration("cooldown", raw.get("cooldown")),
        cooldown_mode=parse_choice("cooldown_mode", raw["cooldown_mode"], CooldownMode),
        heartbeat=parse_duration("heartbeat", raw.get("heartbeat")),
        min_gap=parse_duration("min_gap", raw.get("min_gap")),
        grouping=parse_choice("grouping", raw["grouping"], Grouping),
        day_starts_at=parse_time_of_day("day_starts_at", raw.get("day_starts_at")),
        latest_only=raw.get("kind") == "device" and _device_count_when(raw) == "report",
    )
    if settings.day_starts_at and mode not in CALENDAR_MODES:
        raise InvalidValue("day_starts_at", "day_start_needs_calendar")
    if mode == "automatic" and mode not in rule.window_modes:
        raise InvalidValue("window_mode", "automatic_needs_too_rarely")
    check_limit(settings, settings.count_limit)
    check_limit(settings, settings.clear_at or 1, "clear_at")
    if mode not in rule.window_modes:
        reason = "rule_takes_no_fixed" if mode == "fixed" else "rule_takes_no_calendar"
        raise InvalidValue("window_mode", reason)
    if settings.grouping not in rule.groupings:
        raise InvalidValue("grouping", "rule_takes_no_distinct")
    if settings.cooldown and "cooldown" not in rule.options:
        raise InvalidValue("cooldown", "rule_takes_no_cooldown")
    return settings


def check_limit(settings: Settings, limit: int, field: str = "count_limit") -> None:
    """Refuse a limit above one where only the latest count means anything."""
    if limit > 1 and settings.needs_limit_of_one:
        raise InvalidValue(field, "limit_must_be_one")


def check_clear_at(settings: Settings) -> None:
    """Refuse an all-clear count that the rule would have to ignore."""
    clear_at, all_clear = settings.clear_at, rule_of(settings).all_clear
    if clear_at is None or clear_at == all_clear:
        return
    if all_clear is None:
        raise InvalidValue("clear_at", "rule_takes_no_clear_at")
    is_below = clear_at < settings.count_limit
    reason = "clear_at_below_limit" if is_below else "clear_at_not_below_limit"
    raise InvalidValue("clear_at", reason)


def parse_source(raw: Mapping[str, Any]) -> Source:
    """Check the options that say where candidates come from."""
    match parse_choice("kind", raw.get("kind"), Kind):
        case "state":
            return EntitySource(parse_target(raw), _state_filter(raw))
        case "threshold":
            return EntitySource(parse_target(raw), _threshold_filter(raw))
        case "trigger":
            return _trigger_source(raw)
        case "device":
            return _device_source(raw)
    return None


def parse_target(raw: Mapping[str, Any]) -> ConfigType:
    """Check the target of a counter that needs one."""
    if not TargetSelection(target := _target_in(raw, "target")).has_any_target:
        raise InvalidValue("target", "no_target")
    return target


def _target_in(raw: Mapping[str, Any], field: str) -> ConfigType:
    """Check a target, and return it with a list for each kind of ID."""
    try:
        target: ConfigType = dict(raw.get(field) or {})
        if "entity_id" in target:
            target["entity_id"] = cv.entity_ids(parse_texts(target["entity_id"]))
        target = _TARGET(target)
    except (vol.Invalid, TypeError, ValueError) as err:
        raise InvalidValue(field, "invalid_target", error=err) from err
    return {kind: ids for kind, ids in target.items() if ids}


def _device_count_when(raw: Mapping[str, Any]) -> DeviceCountWhen:
    watches = _rule(raw).watches
    typed = raw.get("count_when", "report" if watches else "dropout")
    count_when: DeviceCountWhen = parse_choice("count_when", typed, DeviceCountWhen)
    if count_when == "report" and not watches:
        raise InvalidValue("count_when", "device_reports_need_too_rarely")
    return count_when


def _device_source(raw: Mapping[str, Any]) -> DeviceSource:
    count_when = _device_count_when(raw)
    domains = parse_texts(raw.get("exclude_integrations"))
    grouping = parse_choice("grouping", raw.get("grouping", "together"), Grouping)
    job = _job(_rule(raw), count_when, grouping == "separate")
    mode = parse_choice("window_mode", raw.get("window_mode", "sliding"), WindowMode)
    is_automatic = mode == "automatic"
    return DeviceSource(
        _target_in(raw, "target"),
        _target_in(raw, "exclude"),
        frozenset(map(canonical, domains)),
        count_when,
        job=job,
        needs_reports=job == "reports" or (job == "judge" and not is_automatic),
    )


def _job(rule: type[Rule], count_when: DeviceCountWhen, is_separate: bool) -> Job:
    if count_when == "report":
        return "judge" if is_separate else "reports"
    # A hub that never drops out must not be taken for one that does so too rarely.
    if rule.watches or not is_separate:
        return "dropouts"
    return "flakiness" if rule is RULES["too_often"] else "outages"


def _rule(raw: Mapping[str, Any]) -> type[Rule]:
    return RULES[parse_choice("rule", raw.get("rule", "nth"), RuleName)]


def _state_filter(raw: Mapping[str, Any]) -> StateFilter:
    wanted = StateFilter(
        attribute=parse_text(raw.get("attribute")),
        from_states=frozenset(map(canonical, parse_texts(raw.get("from")))),
        to_states=frozenset(map(canonical, parse_texts(raw.get("to")))),
        count_when=parse_choice(
            "count_when", raw.get("count_when", "change"), StateCountWhen
        ),
        in_a_row=parse_flag("in_a_row", raw.get("in_a_row")),
        runs=_run_lengths(raw),
    )
    if wanted.counts_repeats and wanted.from_states:
        raise InvalidValue("from", "report_takes_no_from")
    _check_filter(raw, wanted)
    return wanted


def _threshold_filter(raw: Mapping[str, Any]) -> ThresholdFilter:
    def number(field: str, default: float) -> float:
        value = parse_text(raw.get(field))
        return default if value is None else parse_number(field, value)

    above, below = number("above", -inf), number("below", inf)
    if (above, below) == (-inf, inf):
        raise InvalidValue("above", "no_bound")
    if above >= below:
        raise InvalidValue("below", "empty_range")
    if (hysteresis := number("hysteresis", 0.0)) < 0:
        raise InvalidValue("hysteresis")
    wanted = ThresholdFilter(
        attribute=parse_text(raw.get("attribute")),
        above=above,
        below=below,
        count_when=parse_choice(
            "count_when", raw.get("count_when", "crossing"), ThresholdCountWhen
        ),
        hysteresis=hysteresis,
        in_a_row=parse_flag("in_a_row", raw.get("in_a_row")),
        runs=_run_lengths(raw),
    )
    _check_filter(raw, wanted)
    return wanted


def _run_lengths(raw: Mapping[str, Any]) -> RunLengths | None:
    lengths = RunLengths(*(parse_duration(name, raw.get(name)) for name in RUN_OPTIONS))
    if 0 < lengths.max_duration < lengths.min_duration:
        raise InvalidValue("max_duration", "max_below_min")
    return None if lengths == RunLengths() else lengths


def _check_filter(raw: Mapping[str, Any], wanted: Filter) -> None:
    """Refuse the options of a filter that contradict each other, or the rule."""
    has_no_to = isinstance(wanted, StateFilter) and not wanted.to_states
    if wanted.runs and (wanted.counts_repeats or has_no_to):
        first = next(name for name in RUN_OPTIONS if getattr(wanted.runs, name))
        raise InvalidValue(first, "runs_need_starts")
    if not wanted.in_a_row:
        return
    if has_no_to or not wanted.counts_repeats:
        raise InvalidValue("in_a_row", "in_a_row_needs_readings")
    if "in_a_row" not in _rule(raw).options:
        raise InvalidValue("in_a_row", "rule_takes_no_in_a_row")


def _trigger_source(raw: Mapping[str, Any]) -> TriggerSource:
    if not (triggers := _automation_part(raw, "triggers", cv.TRIGGER_SCHEMA)):
        raise InvalidValue("triggers", "no_triggers")
    return TriggerSource(triggers, parse_key_template(raw))


def parse_key_template(raw: Mapping[str, Any]) -> Template | None:
    """Check the template that makes a key, if there is one."""
    try:
        return cv.template(key) if (key := parse_text(raw.get("key"))) else None
    except vol.Invalid as err:
        raise InvalidValue("key", "invalid_key_template", error=err) from err


def _automation_part(
    raw: Mapping[str, Any], field: str, schema: Any
) -> list[ConfigType]:
    try:
        # A copy, because the schemas rewrite their input into what JSON cannot hold.
        return list(schema(deepcopy(raw.get(field) or [])))
    except vol.Invalid as err:
        raise InvalidValue(field, error=err) from err


def _fingerprint(
    raw: Mapping[str, Any],
    source: Source,
    grouping: Grouping,
) -> str:
    conditions = plain_parts(raw.get("conditions") or None)
    counted: dict[str, Any] = {"grouping": grouping, "conditions": conditions}
    if isinstance(source, EntitySource):
        counted |= chosen_fields(source.wanted) | {"target": unordered(source.target)}
    elif isinstance(source, DeviceSource):
        # Where each device has its own count, one can come or go and disturb no other.
        target = None if grouping == "separate" else unordered(source.target)
        counted |= {"devices": source.count_when, "target": target}
    elif source:
        key = counted["key"] = parse_text(raw.get("key"))
        counted["triggers"] = what_fires(
            raw["triggers"], f"{conditions} {key}", grouping != "together"
        )
    return fingerprint(counted)


def parse_notify(raw: Mapping[str, Any]) -> list[str]:
    """Return the notify entities, each once, from a list or from text with commas."""
    typed = ",".join(parse_texts(raw.get("notify"))).lower().split(",")
    entity_ids = list(dict.fromkeys(parse_texts(typed)))
    rule = parse_choice("rule", raw.get("rule", DEFAULTS["rule"]), RuleName)
    if entity_ids and "notify" not in RULES[rule].options:
        raise InvalidValue("notify", "rule_takes_no_notify")
    for entity_id in entity_ids:
        if not (entity_id.startswith("notify.") and valid_entity_id(entity_id)):
            raise InvalidValue("notify", "invalid_notify", value=entity_id)
    return entity_ids
