"""Sends a counter's triggers and all-clears to the entities in its option `notify`."""

import asyncio
import logging
from collections import deque
from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import (
    CALLBACK_TYPE,
    Context,
    CoreState,
    Event,
    HassJob,
    HomeAssistant,
    callback,
)
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.event import async_call_later, async_track_state_change_event
from homeassistant.helpers.start import async_at_started
from homeassistant.util.hass_dict import HassKey
from lru import LRU

from ..const import DOMAIN
from ..engine.model import ALL_CLEARS
from ..runner.envelope import Envelope
from ..runner.repairs import Repairs
from ..settings.options import parse_notify
from ..sources.target import combine
from .runtime import Runtime

_LOGGER = logging.getLogger(__name__)

# An entity may take this long to load, or to come back while no notice waits for it.
_PATIENCE_SECONDS: Final = 5 * 60
_TIMEOUT_SECONDS: Final = 60
# A notice does not say when it was written, so a much later one would mislead.
_STALE_SECONDS: Final = 60 * 60
_MAX_WAITING: Final = 1000
# A counter may count its own notices. It may then send a notice about one, but no
# notice about that notice.
_MAX_CHAIN: Final = 2


class _Notice(NamedTuple):
    event: Mapping[str, Any]
    cause: Context
    stale_at: float


class Recipient:
    """One notify entity and its queue. It sends only between `resume` and `pause`."""

    def __init__(
        self, hass: HomeAssistant, entity_id: str, chains: LRU[str, int]
    ) -> None:
        """`chains` says, by context, how many notices in a row have led to it."""
        self._hass = hass
        self.entity_id = entity_id
        self._chains = chains
        self._waiting: deque[_Notice] = deque(maxlen=_MAX_WAITING)
        self._is_sending = False
        # This is true from the start of Home Assistant until the entity first appears.
        self._may_be_loading = False
        self._is_overdue = False
        # This is None while the counter is not loaded.
        self._repairs: Repairs | None = None
        self._stop_listening: CALLBACK_TYPE = combine()
        self._cancel_wait: CALLBACK_TYPE | None = None

    def resume(self, repairs: Repairs) -> None:
        """Follow the entity, and send what waits for it."""
        hass, self._repairs = self._hass, repairs
        self._may_be_loading |= hass.state is not CoreState.running
        self._stop_listening = combine(
            async_track_state_change_event(hass, self.entity_id, self.check),
            async_at_started(hass, self.check),
        )

    def pause(self) -> None:
        """Withdraw the repairs, and keep the queue. A call under way is finished."""
        self._stop_listening()
        self._stop_waiting()
        if repairs := self._repairs:
            repairs.clear("notify_missing", self.entity_id)
            repairs.clear("notify_failed", self.entity_id)
        self._repairs = None

    def add(self, event: Mapping[str, Any], cause: Context) -> None:
        """Send an event's title and message, after those that came before it."""
        stale_at = self._hass.loop.time() + _STALE_SECONDS
        self._waiting.append(_Notice(event, cause, stale_at))
        self.check()

    @callback
    def check(self, *_: Any) -> None:
        """Start sending if the entity is there, and otherwise see to the repair."""
        hass, repairs, entity_id = self._hass, self._repairs, self.entity_id
        if repairs is None or hass.state in (CoreState.not_running, CoreState.starting):
            return
        if self._is_ready():
            self._may_be_loading = self._is_overdue = False
            self._stop_waiting()
            repairs.clear("notify_missing", entity_id)
            if self._waiting and not self._is_sending:
                self._is_sending = True
                hass.async_create_background_task(
                    self._async_send_all(), f"Send notices to {entity_id}"
                )
        elif hass.is_stopping:
            return
        elif self._is_overdue or (
            not self._may_be_loading and (self._waiting or self._is_gone())
        ):
            repairs.report("notify_missing", entity_id, entity_id=entity_id)
        elif not self._cancel_wait:
            job = HassJob(self._waited, cancel_on_shutdown=True)
            self._cancel_wait = async_call_later(hass, _PATIENCE_SECONDS, job)

    @callback
    def _waited(self, _: Any) -> None:
        self._cancel_wait, self._is_overdue = None, True
        self.check()

    def _stop_waiting(self) -> None:
        if self._cancel_wait:
            self._cancel_wait()
            self._cancel_wait = None

    def _is_ready(self) -> bool:
        state = self._hass.states.get(self.entity_id)
        return state is not None and state.state != STATE_UNAVAILABLE

    def _is_gone(self) -> bool:
        """Return whether the entity is deleted or disabled, and not just away."""
        if entry := er.async_get(self._hass).async_get(self.entity_id):
            return entry.disabled
        return self._hass.states.get(self.entity_id) is None

    async def _async_send_all(self) -> None:
        try:
            while self._waiting and self._repairs and self._is_ready():
                event, cause, stale_at = self._waiting.popleft()
                chain = (self._chains.get(cause.parent_id or "") or 0) + 1
                if chain > _MAX_CHAIN:
                    counter = event["entity_id"]
                    path = f"{counter} → {self.entity_id} → {counter}"
                    self._repairs.report("feedback_loop", path=path)
                elif self._hass.loop.time() < stale_at:
                    await self._async_send(event, cause, chain)
        finally:
            self._is_sending = False
        self.check()

    async def _async_send(
        self, event: Mapping[str, Any], cause: Context, chain: int
    ) -> None:
        hass, entity_id, error = self._hass, self.entity_id, None
        # It names no user, as whoever set the counter off may not be allowed to notify.
        context = Context(parent_id=cause.id)
        self._chains[context.id] = chain
        data = {"entity_id": entity_id} | {n: event[n] for n in ("title", "message")}
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await hass.services.async_call(
                    "notify", "send_message", data, blocking=True, context=context
                )
        except Exception as err:
            # Another integration's code may raise anything.
            _LOGGER.debug("Could not send a notice to %s", entity_id, exc_info=True)
            error = str(err) or type(err).__name__
        else:
            # An entity that takes several seconds writes its state with a new context.
            if state := hass.states.get(entity_id):
                self._chains[state.context.id] = chain
        if self._repairs is None or entity_id != self.entity_id:
            return
        if error:
            self._repairs.report(
                "notify_failed", entity_id, entity_id=entity_id, error=error
            )
        else:
            self._repairs.clear("notify_failed", entity_id)


# These outlive a reload of their counter, so that an edit loses no waiting notice.
_NOTIFIERS: Final[HassKey[dict[str, _Notifier]]] = HassKey(f"{DOMAIN}_notifiers")
_CONTEXTS_KEPT: Final = 256


@callback
def async_send_notices(runtime: Runtime) -> CALLBACK_TYPE:
    """Send a counter's notices from now on, and return how to stop."""
    notifiers = runtime.hass.data.setdefault(_NOTIFIERS, {})
    return notifiers.setdefault(runtime.entry.entry_id, _Notifier()).start(runtime)


@callback
def async_forget_notices(hass: HomeAssistant, entry_id: str) -> None:
    """Drop the notices that a deleted counter has not sent."""
    hass.data.get(_NOTIFIERS, {}).pop(entry_id, None)


class _Notifier:
    """Gives each notify entity a queue of its own, so that none holds up another."""

    def __init__(self) -> None:
        self._recipients: dict[str, Recipient] = {}
        self._chains: LRU[str, int] = LRU(_CONTEXTS_KEPT)

    def start(self, runtime: Runtime) -> CALLBACK_TYPE:
        hass, entry = runtime.hass, runtime.entry
        self._resume(runtime)
        if not self._recipients:
            return combine()

        @callback
        def is_ours(change: Mapping[str, Any]) -> bool:
            return change.get("old_entity_id", change["entity_id"]) in self._recipients

        @callback
        def changed(event: Event[Any]) -> None:
            new = event.data["entity_id"]
            if (old := event.data.get("old_entity_id")) is None:
                self._recipients[new].check()
                return
            self._pause()
            recipient = self._recipients[new] = self._recipients.pop(old)
            recipient.entity_id = new
            renamed = [new if e == old else e for e in parse_notify(entry.options)]
            options = {**entry.options, "notify": list(dict.fromkeys(renamed))}
            hass.config_entries.async_update_entry(entry, options=options)
            self._resume(runtime)

        runtime.outbox.notice_listeners.append(self._heard)
        return combine(
            hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, changed, is_ours),
            self._pause,
        )

    def _resume(self, runtime: Runtime) -> None:
        self._recipients = {
            entity_id: self._recipients.get(entity_id)
            or Recipient(runtime.hass, entity_id, self._chains)
            for entity_id in parse_notify(runtime.entry.options)
        }
        for recipient in self._recipients.values():
            recipient.resume(runtime.repairs)

    def _pause(self) -> None:
        for recipient in self._recipients.values():
            recipient.pause()

    def _heard(self, event: Envelope, context: Context) -> None:
        if event["type"] == "triggered" or event["cause"] in ALL_CLEARS:
            for recipient in self._recipients.values():
                recipient.add(event, context)
