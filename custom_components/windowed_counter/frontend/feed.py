"""Keeps one open card up to date, for as long as it is open."""

from asyncio import TimerHandle
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Final

from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_READ
from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er

from ..const import EVENT_OTHER
from ..runtime.lookup import entry_of
from ..runtime.runtime import Runtime
from .picture import Overviews, Picture

# The seconds between two pictures. Ranking many sources takes longer, so each source
# adds a little, up to a second in all.
_PAUSE: Final = 0.25
_PAUSE_PER_SOURCE: Final = 0.75 / 10_000
# Devices report all the time, so a report alone waits longer for its picture.
_PAUSE_FOR_REPORTS: Final = 10.0
# A counter that judges devices is not told of their reports, so its feed polls.
_REFRESH: Final = 60.0
_PAUSE_PER_DEVICE: Final = 0.75 / 500
_ON_ITS_WAY: Final = (
    ConfigEntryState.NOT_LOADED,
    ConfigEntryState.SETUP_IN_PROGRESS,
    ConfigEntryState.UNLOAD_IN_PROGRESS,
)


class Feed:
    """Sends a picture of a counter after each change, but only so often.

    A reload replaces the counter's runtime, and an entity ID can pass to another
    counter. So the feed looks the counter up afresh for each picture.
    """

    def __init__(
        self,
        hass: HomeAssistant,
        entity_id: str,
        user: User,
        with_recent: bool,
        send: Callable[[dict[str, Any]], None],
    ) -> None:
        self._hass = hass
        self._entity_id = entity_id
        self._user = user
        self._with_recent = with_recent
        self._send = send
        self._overviews = Overviews(user)
        self._timer: TimerHandle | None = None
        self._quiet_until = 0.0
        self._listening: list[CALLBACK_TYPE] = []
        self._status_id = entity_id
        # Core's tracker of one entity ID does not tell of a rename to that ID.
        self._stop_tracking = hass.bus.async_listen(
            er.EVENT_ENTITY_REGISTRY_UPDATED, self._changed, self._is_concerned
        )
        self._send_picture()

    @callback
    def close(self) -> None:
        """Stop listening to the counter, and send no more pictures."""
        self._stop_tracking()
        self._stop_listening()
        if self._timer:
            self._timer.cancel()

    @callback
    def _is_concerned(self, data: Mapping[str, Any]) -> bool:
        """Return whether a change in the registry is to an entity ID of the card's."""
        ours = (self._entity_id, self._status_id)
        return data["entity_id"] in ours or data.get("old_entity_id") in ours

    @callback
    def _changed(self, *_: Any) -> None:
        self._send_by(self._quiet_until)

    @callback
    def _reported(self) -> None:
        self._send_by(self._quiet_until + _PAUSE_FOR_REPORTS)

    def _send_by(self, when: float) -> None:
        if self._timer is None or when < self._timer.when():
            if self._timer:
                self._timer.cancel()
            self._timer = self._hass.loop.call_at(when, self._send_picture)

    def _stop_listening(self) -> None:
        while self._listening:
            self._listening.pop()()

    def _send_picture(self) -> None:
        self._timer = None
        self._quiet_until = self._hass.loop.time() + _PAUSE
        self._stop_listening()
        if (entry := entry_of(self._hass, self._entity_id)) is None:
            self._send_absence("missing")
            return
        self._listening.append(entry.async_on_state_change(self._changed))
        if reason := self._why_absent(entry):
            self._send_absence(reason)
            return
        runtime = entry.runtime_data
        self._status_id = runtime.entity_id
        if runtime.counter.settings.is_judged:
            self._send_overview(runtime)
        else:
            self._send_counts(runtime)

    def _send_absence(self, reason: str) -> None:
        self._overviews.start_over()
        self._send({"absent": reason})

    def _send_overview(self, runtime: Runtime) -> None:
        self._listen_to(runtime, self._changed)
        self._send(overview := self._overviews.take(runtime))
        self._quiet_until += _PAUSE_PER_DEVICE * len(overview["ages"])
        self._send_by(self._hass.loop.time() + _REFRESH)

    def _send_counts(self, runtime: Runtime) -> None:
        self._overviews.start_over()
        listener: Callable[[], None] = self._changed
        if runtime.counter.settings.latest_only:
            listener = self._reported

            @callback
            def is_its_own(data: Mapping[str, Any]) -> bool:
                return bool(data.get("entity_id") == runtime.entity_id)

            listen = self._hass.bus.async_listen
            self._listening.append(listen(EVENT_OTHER, self._changed, is_its_own))
        self._listen_to(runtime, listener)
        picture = Picture(runtime, self._user)
        self._send(picture.take(self._with_recent))
        if picture.period:
            # An empty counter does nothing at midnight, but its card must turn over.
            left = (picture.period[1] - runtime.clock.offset - picture.now) / 1000
            self._listening.append(
                self._hass.loop.call_later(left, self._changed).cancel
            )
        self._quiet_until += _PAUSE_PER_SOURCE * len(runtime.counter.cycles)

    def _listen_to(self, runtime: Runtime, listener: Callable[[], None]) -> None:
        runtime.change_listeners.append(listener)
        self._listening.append(partial(runtime.change_listeners.remove, listener))

    def _why_absent(self, entry: ConfigEntry) -> str | None:
        """Return why there is no picture of this counter, if there is none."""
        entity = er.async_get(self._hass).async_get(self._entity_id)
        if entry.disabled_by or (entity and entity.disabled):
            return "disabled"
        if entry.state is not ConfigEntryState.LOADED:
            return "waiting" if entry.state in _ON_ITS_WAY else "failed"
        # The card may name any of the entities, but it shows what the status shows.
        may_read = self._user.permissions.check_entity
        if not may_read(entry.runtime_data.entity_id, POLICY_READ):
            return "forbidden"
        return None
