"""The actions. Any entity of a counter in the target stands for that counter."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from math import isfinite
from typing import Any, Final

import voluptuous as vol
from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_CONTROL
from homeassistant.const import ENTITY_MATCH_ALL
from homeassistant.core import (
    HomeAssistant,
    ServiceCall,
    ServiceResponse,
    SupportsResponse,
    callback,
)
from homeassistant.exceptions import Unauthorized, UnknownUser
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import VolDictType

from .const import DOMAIN
from .engine.inputs import Reject, Reset, SetCount, SetLimit, SetWindow, Stop, Switch
from .engine.model import MAX_COUNT, Candidate, EventType
from .history.backtest import OVERRIDES, async_backtest
from .runtime.lookup import counters_in
from .runtime.privacy import as_seen_by
from .runtime.runtime import Runtime
from .settings.errors import CounterError, InvalidValue
from .settings.options import check_limit
from .settings.values import (
    MAX_KEY_LENGTH,
    as_milliseconds,
    as_number,
    parse_count_limit,
    parse_data,
    parse_duration,
    parse_key,
    parse_whole,
)

type _Step = Callable[[], ServiceResponse]
"""What an action will do to one counter, once all its counters have accepted it."""


def _count(runtime: Runtime, call: ServiceCall) -> _Step:
    key, data = parse_key(call.data.get("key")), parse_data(call.data.get("data"))
    if runtime.counter.needs_key and not key:
        raise InvalidValue("key", "count_needs_key")
    if (devices := runtime.devices) and runtime.counter.settings.is_judged:
        return partial(devices.count, devices.check_key(key))

    def count() -> ServiceResponse:
        reason = runtime.count(Candidate(key, None, data), call.context)
        count = runtime.counter.cycle(key or "").count
        return {"counted": reason is None, "reason": reason, "count": count}

    return count


def _stop(runtime: Runtime, call: ServiceCall) -> _Step:
    key = _cycle_key(runtime, call)
    return partial(runtime.command, call.context, Stop(key))


def _reset(runtime: Runtime, call: ServiceCall) -> _Step:
    key = _cycle_key(runtime, call)
    return partial(runtime.command, call.context, Reset(key))


def _enable(runtime: Runtime, call: ServiceCall) -> _Step:
    return partial(runtime.command, call.context, Switch(is_on=True))


def _disable(runtime: Runtime, call: ServiceCall) -> _Step:
    return partial(runtime.command, call.context, Switch(is_on=False))


def _set_count_limit(runtime: Runtime, call: ServiceCall) -> _Step:
    value = call.data["count_limit"]
    try:
        if runtime.counter.count_limit is None:
            raise InvalidValue("count_limit", "rule_has_no_limit")
        count_limit = parse_count_limit(value)
        check_limit(runtime.counter.settings, count_limit)
    except InvalidValue:
        _reject(runtime, call, "countlimitset", value, as_number(value))
        raise
    return partial(runtime.command, call.context, SetLimit(count_limit))


def _set_window(runtime: Runtime, call: ServiceCall) -> _Step:
    value = call.data["window"]
    try:
        if runtime.counter.window.seconds is None:
            raise InvalidValue("window", "calendar_has_no_length")
        window = parse_duration("window", value)
    except InvalidValue:
        _reject(runtime, call, "windowset", value, as_milliseconds(value) / 1000)
        raise
    return partial(runtime.command, call.context, SetWindow(window))


def _set_count(runtime: Runtime, call: ServiceCall) -> _Step:
    counter, key = runtime.counter, _cycle_key(runtime, call)
    if not counter.is_settable:
        raise CounterError("count_cannot_be_set")
    if counter.settings.is_separate and not key:
        raise InvalidValue("key", "key_is_needed")
    count = parse_whole("count", call.data["count"], 0, MAX_COUNT)
    return partial(runtime.command, call.context, SetCount(key or "", count))


def _query(runtime: Runtime, call: ServiceCall) -> _Step:
    return partial(runtime.query, call.context, _cycle_key(runtime, call))


def _cycle_key(runtime: Runtime, call: ServiceCall) -> str | None:
    key = parse_key(call.data.get("key"))
    is_separate = runtime.counter.settings.is_separate
    # Passing over the key would clear every key's counts, where one was meant.
    if key and not is_separate:
        raise InvalidValue("key", "key_needs_separate")
    if is_separate and not key and "key" in call.data and call.service != "query":
        raise InvalidValue("key", "key_is_empty")
    return key


def _reject(
    runtime: Runtime,
    call: ServiceCall,
    event: EventType,
    value: Any,
    number: float,
) -> None:
    shown = number if isfinite(number) else str(value)[:MAX_KEY_LENGTH]
    runtime.command(call.context, Reject(event, shown))


# Values are checked by the handlers, whose errors are translated.
_KEY: Final[VolDictType] = {vol.Optional("key"): object}
_ACTIONS: Final[dict[str, tuple[Callable[..., _Step], VolDictType]]] = {
    "count": (_count, {**_KEY, vol.Optional("data"): object}),
    "stop": (_stop, _KEY),
    "reset": (_reset, _KEY),
    "enable": (_enable, {}),
    "disable": (_disable, {}),
    "setcountlimit": (_set_count_limit, {vol.Required("count_limit"): object}),
    "setwindow": (_set_window, {vol.Required("window"): object}),
    "setcount": (_set_count, {**_KEY, vol.Required("count"): object}),
    "query": (_query, _KEY),
}
_RESPONDING: Final = ("count", "query")


async def _async_act(call: ServiceCall) -> ServiceResponse:
    """Act on every counter before any of their events can run an automation."""
    user = await _async_user(call)
    counters = _counters_for(call, user)
    steps = {each.entity_id: _prepare(each, call, counters) for each in counters}
    with ExitStack() as stack:
        # Events are held back until every counter has taken the command, so that an
        # automation which answers one finds all counters changed. The last counter need
        # not wait.
        for runtime in counters[:-1]:
            stack.enter_context(runtime.deferring())
        answers = {entity_id: step() for entity_id, step in steps.items()}
    if not call.return_response:
        return None
    return {name: as_seen_by(user, answer) for name, answer in answers.items()}


def _prepare(runtime: Runtime, call: ServiceCall, counters: list[Runtime]) -> _Step:
    """Check an action for one counter. Among several, a refusal names the counter."""
    try:
        return _ACTIONS[call.service][0](runtime, call)
    except CounterError as err:
        if len(counters) == 1:
            raise
        raise CounterError(
            "refused_by_one",
            name=runtime.entry.title,
            entity_id=runtime.entity_id,
            why=err.translated(call.hass),
        ) from err


async def _async_backtest(call: ServiceCall) -> ServiceResponse:
    user = await _async_user(call)
    if user and not user.is_admin:
        raise Unauthorized(context=call.context)
    counters, answers = _counters_for(call, user), {}
    for runtime in counters:
        try:
            answer = await async_backtest(runtime, call.data)
        except CounterError as err:
            if len(counters) == 1:
                raise
            # One counter's fault must not cost the others their answers.
            answer = {"summary": err.translated(call.hass), "error": err.reason}
        answers[runtime.entity_id] = answer
    return dict(answers)


async def _async_user(call: ServiceCall) -> User | None:
    if not call.context.user_id:
        return None
    if user := await call.hass.auth.async_get_user(call.context.user_id):
        return user
    raise UnknownUser(context=call.context)


def _counters_for(call: ServiceCall, user: User | None) -> list[Runtime]:
    """Return a call's counters. A user must be allowed to control each one."""
    counters = counters_in(call.hass, call.data)
    refused = [
        runtime
        for runtime in counters
        if user and not user.permissions.check_entity(runtime.entity_id, POLICY_CONTROL)
    ]
    if refused and call.data.get("entity_id") != ENTITY_MATCH_ALL:
        raise Unauthorized(
            call.context, entity_id=refused[0].entity_id, permission=POLICY_CONTROL
        )
    return [runtime for runtime in counters if runtime not in refused]


@callback
def async_setup_services(hass: HomeAssistant) -> None:
    """Register the actions."""
    register, with_target = hass.services.async_register, cv.make_entity_service_schema
    for name, (_, fields) in _ACTIONS.items():
        response = (
            SupportsResponse.OPTIONAL if name in _RESPONDING else SupportsResponse.NONE
        )
        register(DOMAIN, name, _async_act, with_target(fields), response)
    fields = {vol.Optional(field): object for field in ("duration", *OVERRIDES)}
    register(
        DOMAIN, "backtest", _async_backtest, with_target(fields), SupportsResponse.ONLY
    )
