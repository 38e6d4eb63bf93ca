"""The condition `at_most`, which lets so many runs pass within a window."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Final, Unpack, override

from homeassistant.core import HassJob, HomeAssistant
from homeassistant.exceptions import ConditionErrorMessage, TemplateError
from homeassistant.helpers.condition import (
    Condition,
    ConditionCheckParams,
    ConditionConfig,
    condition_trace_update_result,
)
from homeassistant.helpers.typing import ConfigType
from lru import LRU

from ..const import DOMAIN
from ..engine.model import Candidate, Settings
from ..runner.clock import as_iso
from ..settings.errors import CounterError, InvalidValue
from ..settings.options import parse_key_template, parse_settings
from ..settings.values import MAX_COUNT_LIMIT, parse_text
from ..sources.triggers import key_from_text
from .checks import Check
from .counters import InlineCounter, async_inline_counters
from .options import async_validate, check_window, name_for, window_in

_LOGGER: Final = logging.getLogger(__name__)
_NAME: Final = f"{DOMAIN}.at_most"
_OPTIONS: Final = (
    "count_limit",
    "window",
    "window_mode",
    "day_starts_at",
    "key",
    "name",
)
_RUNS_REMEMBERED: Final = 256


class Allowance:
    """Reserves a place for a run that passes, and counts it unless that was in vain.

    A run's conditions are checked, and its mode is applied, without a break. So by the
    time that anything else runs, it is known whether a reserved place was used.
    """

    def __init__(self, hass: HomeAssistant, inline: InlineCounter) -> None:
        self._loop = hass.loop
        self._inline = inline
        self._reserved: list[tuple[Check, str]] = []
        # For an automation run and a key, the path of the condition that took the
        # place.
        self._taken: LRU[tuple[object, str], str] = LRU(_RUNS_REMEMBERED)

    def ask(self, check: Check, key: str, limit: int) -> tuple[bool, dict[str, Any]]:
        """Return whether a check passes, and what its trace should say."""
        counter = self._inline.counter
        if self._reserved:
            self._settle(check)
        self._inline.refresh()
        reserved = [other for other, its_key in self._reserved if its_key == key]
        cycle = counter.cycle(key)
        used = cycle.count + _places_for(reserved)
        is_counted = self._holds(check, key)
        has_place = is_counted or _places_for([*reserved, check]) == used - cycle.count
        passes = has_place or (used < limit and not counter.refusal(key))
        if used < limit and not passes:
            # There are too many keys. The counter refuses it, and says so.
            self._inline.count(Candidate(key))
        if passes and check.is_run and not is_counted:
            if not self._reserved:
                self._loop.call_soon(self._settle)
            self._reserved.append((check, key))
            used += not has_place
        staying = min(used, limit) - 1 - (used - cycle.count)
        free = counter.window.end(counter.now)
        if cycle.count and staying >= 0:
            free = cycle.counts.falls_to(staying, counter.window)
        next_free = as_iso(free + counter.wall_offset) if used else None
        return passes, {"used": used, "count_limit": limit, "next_free": next_free}

    def _holds(self, check: Check, key: str) -> bool:
        """Return whether the run has a place from another condition, and may use it."""
        taken_at = self._taken.get((check.run, key))
        return _may_share(check) and taken_at not in (None, check.place)

    def _settle(self, going_on: Check | None = None) -> None:
        """Count the places that were used. A list that is going on may yet fail."""
        reserved, self._reserved = self._reserved, []
        for check, key in reserved:
            if check.was_in_vain() or self._holds(check, key):
                continue
            if going_on and going_on.is_beside(check):
                self._reserved.append((check, key))
                continue
            self._inline.count(Candidate(key or None))
            if check.run:
                self._taken[check.run, key] = check.place


def _may_share(check: Check) -> bool:
    """Return whether one place may serve this check and the rest of its run."""
    return bool(check.run) and not check.is_in_loop


def _places_for(checks: list[Check]) -> int:
    return len({check.run if _may_share(check) else check for check in checks})


def _parse_settings(options: Mapping[str, Any]) -> Settings:
    defaults = {"count_limit": 1, "rule": "at_most", "grouping": "separate"}
    settings = parse_settings({**defaults, **options})
    check_window(settings)
    if settings.window_mode == "sliding" and "window" not in options:
        raise InvalidValue("window", "no_window")
    return settings


class AtMostCondition(Condition):
    """Passes while its allowance has a free place, and then takes that place."""

    @classmethod
    @override
    async def async_validate_config(
        cls, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        async def check(options: Mapping[str, Any]) -> None:
            _parse_settings(options)
            parse_key_template(options)

        # If the first run had to wait for the files, a restart could overtake it.
        if hass.is_running:
            await async_inline_counters(hass)
        else:
            hass.async_add_startup_job(HassJob(async_inline_counters), hass)
        return await async_validate(hass, config, _OPTIONS, check)

    def __init__(self, hass: HomeAssistant, config: ConditionConfig) -> None:
        super().__init__(hass, config)
        options = config.options or {}
        settings = _parse_settings(options)
        self._limit = settings.count_limit
        # Each check brings its own limit, so the counter itself is never full.
        self._settings = replace(settings, count_limit=MAX_COUNT_LIMIT)
        self._key = parse_key_template(options)
        name = " ".join((parse_text(options.get("name")) or "").casefold().split())
        self._shared = name and name_for({"name": name, "window": window_in(settings)})
        # A template entity has no trace that says where the condition stands, so its
        # options identify it.
        key = parse_text(options.get("key"))
        self._likeness = name_for({"key": key, "window": window_in(settings)})
        # Home Assistant makes one condition for equal steps, so each allowance is found
        # by its automation and by where the step stands.
        self._allowances: dict[tuple[str, str], Allowance] = {}

    @override
    async def _async_setup(self) -> None:
        self._counters = await async_inline_counters(self._hass)

    @override
    def _async_check(self, **kwargs: Unpack[ConditionCheckParams]) -> bool:
        variables = kwargs.get("variables") or {}
        check = Check(variables)
        if not (check.is_run or (self._counters.find(self._shared) and not self._key)):
            # The editor is asking, and does not say for which automation or key.
            return True
        try:
            allowance = self._allowance(check)
            key = self._key.async_render(variables, False) if self._key else ""
        except (CounterError, TemplateError) as err:
            message = (
                err.translated(self._hass)
                if isinstance(err, CounterError)
                else str(err)
            )
            if not check.error_may_open:
                raise ConditionErrorMessage(_NAME, message) from err
            _LOGGER.error("%s refuses %s: %s", _NAME, check.owner or "a run", message)
            condition_trace_update_result(error=message)
            return False
        passes, details = allowance.ask(check, key_from_text(key), self._limit)
        condition_trace_update_result(**details)
        return passes

    def _allowance(self, check: Check) -> Allowance:
        place = check.place if check.is_traced else self._likeness
        spot = ("", "") if self._shared else (check.owner, place)
        if allowance := self._allowances.get(spot):
            return allowance
        if not (self._shared or all(spot)):
            raise CounterError("at_most_needs_name")
        name = self._shared or name_for({"owner": check.owner, "place": place})
        inline = self._counters.get(name, self._settings)
        inline.owner.note_user(check.owner)
        if inline.counter.settings != self._settings:
            inline.refresh()
            inline.change_window(self._settings)
        inline.user = inline.user or Allowance(self._hass, inline)
        return self._allowances.setdefault(spot, inline.user)
