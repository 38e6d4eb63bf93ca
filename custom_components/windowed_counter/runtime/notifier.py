"""Sends a counter's triggers and all-clears to the entities in its option `notify`."""

from collections.abc import Mapping
from typing import Any, Final

from homeassistant.core import CALLBACK_TYPE, Context, Event, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..engine.model import ALL_CLEARS
from ..runner.envelope import Envelope
from ..settings.notify import parse_notify
from ..sources.target import combine
from .lru import LRU
from .recipient import Recipient
from .runtime import Runtime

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
