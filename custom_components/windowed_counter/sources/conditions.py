"""Home Assistant conditions as a filter on candidates."""

from collections.abc import Mapping
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.exceptions import ConditionError
from homeassistant.helpers import condition
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.typing import ConfigType

from ..engine.model import Candidate
from ..settings.errors import Problems
from .attachment import Attachment
from .health import HealthCheck, named_in
from .sink import Owner
from .target import combine


async def async_build_condition(
    hass: HomeAssistant, conditions: list[ConfigType]
) -> tuple[ConfigType, condition.ConditionChecker]:
    """Return the conditions as one, and its checker, which the caller must unload."""
    checked: list[Any] = await condition.async_validate_conditions_config(
        hass, conditions
    )
    # A disabled condition may well refer to something that is gone.
    enabled = [each for each in checked if each.get("enabled") is not False]
    config = {"condition": "and", "conditions": enabled}
    return config, await condition.async_from_config(hass, config)


class Conditions:
    """A counter's conditions. While they cannot be built, no candidate passes."""

    def __init__(
        self, hass: HomeAssistant, configs: list[ConfigType], problems: Problems
    ) -> None:
        self._hass = hass
        self._configs = configs
        self._problems = problems
        self._checker: condition.ConditionChecker | None = None
        self._health: HealthCheck | None = None
        # The latest candidate and its variables, if the conditions threw on them.
        self._failed: tuple[Candidate, Mapping[str, Any] | None] | None = None

    async def async_start(self, owner: Owner) -> None:
        """Build the conditions, which then work until the entry is unloaded."""
        if self._configs:
            await Attachment(
                self._hass,
                owner,
                self._async_attach,
                self._problems,
                "conditions_failed",
            ).async_try()

    def admit(self, candidate: Candidate, variables: Mapping[str, Any] | None) -> bool:
        """Return whether a candidate passes, and report a condition that throws."""
        try:
            passed = self._check(candidate, variables, "candidate")
        except ConditionError as err:
            self._failed = (candidate, variables)
            if self._health and not self._health.is_sound:
                # Something that it names is gone, which has a repair of its own.
                self._problems.clear("condition_error")
            else:
                self._problems.report("condition_error", error=str(err))
            return False
        self._failed = None
        self._problems.clear("condition_error")
        return passed

    def would_admit(self, candidate: Candidate) -> bool:
        """Return whether a candidate would pass, and report nothing."""
        with suppress(ConditionError):
            return not self._configs or self._check(candidate, None, "conditions")
        return False

    @callback
    def _look_again(self, _: Event[Any]) -> None:
        """Clear the problem as soon as it is fixed, without waiting for a candidate."""
        if self._failed:
            self.admit(*self._failed)

    def _check(
        self, candidate: Candidate, variables: Mapping[str, Any] | None, place: str
    ) -> bool:
        if (checker := self._checker) is None:
            return False

        def check() -> bool:
            from homeassistant.helpers.trace import trace_clear, trace_path

            trace_clear()
            known = {**(variables or {}), "candidate": candidate.as_dict()}
            # An `at_most` condition reads this path, to tell a real candidate from a
            # question about one.
            with trace_path(place):
                return checker.async_check(variables=known) is not False

        # A check adds to the current trace, which belongs to the automation that caused
        # the candidate, or else is never cleared. A copied context gets its own trace.
        return copy_context().run(check)

    async def _async_attach(self) -> CALLBACK_TYPE:
        config, self._checker = await async_build_condition(self._hass, self._configs)
        target = named_in(self._hass, config, condition)
        health = HealthCheck(self._hass, target, self._problems, "conditions")
        self._health = health
        return combine(
            self._checker.async_unload,
            health.async_follow(),
            async_track_state_change_event(
                self._hass, target.members, self._look_again
            ),
        )
