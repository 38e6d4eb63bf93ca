"""Finds the answers that are valid, but would make a counter that can never count."""

from collections.abc import Mapping
from math import ceil, isfinite
from typing import Any, Final

import voluptuous as vol
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import (
    config_validation as cv,
    entity_platform,
    entity_registry as er,
)

from ..devices.roster import profiles
from ..engine.detectors.base import DROPOUTS
from ..engine.detectors.changes import StateFilter
from ..engine.detectors.numbers import ThresholdFilter
from ..engine.model import DAY, Settings
from ..engine.rules import rule_of
from ..engine.windows import CALENDAR_MODES
from ..settings.errors import InvalidValue
from ..settings.options import DeviceSource, EntitySource, Options, TriggerSource
from ..settings.parts import is_enabled, numbered_parts, plain_part
from ..settings.values import as_number
from ..sources.conditions import async_build_condition
from ..sources.names import list_names, name_of_key
from ..sources.target import Target
from .vocabulary import Vocabulary

_PERIODS: Final = {"day": DAY, "week": 7 * DAY, "month": 31 * DAY, "year": 366 * DAY}


class DoubtfulValue(InvalidValue):
    """A value that looks wrong, but may be right. A second submit accepts it."""


def doubt_key(source: TriggerSource) -> None:
    """Doubt a key template that always gives the same key."""
    if source.key and source.key.is_static:
        raise DoubtfulValue("key", "constant_key")


def doubt_devices(hass: HomeAssistant, source: DeviceSource) -> None:
    """Doubt a target that holds no device that can be watched."""
    if source.target and not profiles(hass, source):
        raise DoubtfulValue("target", "no_devices")


def doubt_empty_states(conditions: Any) -> None:
    """Doubt a condition that asks for the empty state, which few entities have."""
    for number, part in numbered_parts(conditions):
        if part.get("condition") == "state" and part.get("state") == "":
            raise DoubtfulValue("conditions", "empty_state", number=number)


def check_length(options: Mapping[str, Any]) -> None:
    """Refuse a window that is empty, although its type needs a length."""
    if "window" in options and options["window"] is None:
        raise InvalidValue("window", "needs_length")


def check_statistics(before: Mapping[str, Any], after: Settings) -> None:
    """Refuse an edit that changes whether the count is a total. See `total.py`."""
    is_calendar = after.window_mode in CALENDAR_MODES
    if is_calendar != (before.get("window_mode") in CALENDAR_MODES):
        raise InvalidValue("window_mode", "calendar_is_fixed")
    was_separate = before.get("grouping") == "separate"
    if is_calendar and was_separate != after.is_separate:
        raise InvalidValue("grouping", "separate_is_fixed")


async def async_check_conditions(hass: HomeAssistant, conditions: list[Any]) -> None:
    """Refuse conditions that cannot be built."""
    try:
        _, checker = await async_build_condition(hass, conditions)
    except (vol.Invalid, HomeAssistantError) as err:
        raise InvalidValue("conditions", error=err) from err
    checker.async_unload()


async def async_check_entities(hass: HomeAssistant, source: EntitySource) -> None:
    """Refuse entities that lack the attribute, or that never have a number."""
    named, attribute = _named(hass, source), source.wanted.attribute
    if attribute:
        states = [state for entity_id in named if (state := hass.states.get(entity_id))]
        if lacking := [
            state.name
            for state in states
            if state.state != "unavailable" and attribute not in state.attributes
        ]:
            names = list_names(lacking, 3)
            raise DoubtfulValue(
                "attribute", "no_attribute", attribute=attribute, names=names
            )
    elif isinstance(source.wanted, ThresholdFilter):
        vocabulary = await Vocabulary(hass, named).async_load()
        for entity_id in named:
            possible = vocabulary.possible(entity_id)
            if possible is not None and not any(map(_is_number, possible)):
                name = name_of_key(hass, entity_id)
                raise InvalidValue("target", "never_a_number", source=name)


def check_states(
    hass: HomeAssistant, vocabulary: Vocabulary, wanted: StateFilter, is_fixed: bool
) -> None:
    """Refuse a To and a From that no change can match, and doubt one that few can.

    A target `is_fixed` if it names only entities. Any other target may gain entities
    with other states, and often holds some that are not meant to count.
    """
    to_states, from_states = wanted.to_states, wanted.from_states
    if not DROPOUTS.isdisjoint(from_states):
        raise InvalidValue("from", "dropout_in_from")
    if len(to_states) == 1 and to_states == from_states:
        raise InvalidValue("from", "to_equals_from")
    if wanted.attribute:
        return
    members, can_be = vocabulary.entity_ids, vocabulary.can_be
    lists = list(map(vocabulary.possible, members))
    for field, states in (("to", to_states), ("from", from_states)):
        if is_fixed and members and None not in lists:
            choices = sorted({state for each in lists for state in each or ()})
            for state in sorted(states - DROPOUTS):
                if not choices:
                    raise InvalidValue(field, "press_has_no_states")
                if not any(can_be(member, state) for member in members):
                    raise DoubtfulValue(
                        field,
                        "no_such_state",
                        state=state,
                        choices=list_names(choices, 10),
                    )
        left_out = [
            name_of_key(hass, member)
            for member in members
            if states and not any(can_be(member, state) for state in states)
        ]
        if left_out and (is_fixed or len(left_out) == len(members)):
            raise DoubtfulValue(
                field,
                "never_in_state",
                names=list_names(left_out, 3),
                states=list_names(sorted(states)),
            )


def doubt_reach(options: Options) -> None:
    """Doubt a limit that the sources cannot reach, although the Count action might."""
    settings, rule = options.settings, rule_of(options.settings)
    sources = 1 if settings.is_separate else _most_keys(options)
    # `at_most` triggers below its limit too, so it need never reach it.
    if "count_limit" not in rule.options or rule.turns_away:
        return
    needed = max(settings.count_limit, settings.clear_at or 0)
    if settings.grouping == "distinct":
        if sources and sources < needed:
            raise DoubtfulValue(
                "count_limit", "too_few_sources", needed=needed, number=sources
            )
    elif settings.window_mode == "until_reset":
        return
    # The Count action is mostly called with no key, which makes one source.
    elif settings.min_gap and (sources or options.source is None):
        window = _PERIODS.get(settings.window_mode, settings.window)
        if (each := ceil(window / settings.min_gap)) * (sources or 1) < needed:
            raise DoubtfulValue(
                "min_gap", "min_gap_too_long", needed=needed, number=each
            )


def _most_keys(options: Options) -> int | None:
    """Return how many keys a counter's candidates can have, if that is known."""
    match options.source:
        case EntitySource(target) if target.keys() == {"entity_id"}:
            return len(set(target["entity_id"]))
        case TriggerSource(triggers, None):
            parts = [plain_part(each) for each in triggers if is_enabled(each)]
            # These triggers give their ID as the key. One with entities gives theirs.
            by_id = ("event", "mqtt", "webhook")
            if all("entity_id" in part or part["trigger"] in by_id for part in parts):
                return sum(len(cv.ensure_list(p.get("entity_id"))) or 1 for p in parts)
    return None


def _named(hass: HomeAssistant, source: EntitySource) -> list[str]:
    return sorted(Target(hass, source.target).selected.referenced)


def _is_number(text: str) -> bool:
    return isfinite(as_number(text))


def drops_repeats(hass: HomeAssistant, entity_id: str) -> bool:
    """Return whether an entity is an MQTT one that ignores an unchanged value."""
    for platform in entity_platform.async_get_platforms(hass, "mqtt"):
        if entity := platform.entities.get(entity_id):
            return not entity.force_update
    entry = er.async_get(hass).async_get(entity_id)
    return entry is not None and entry.platform == "mqtt"
