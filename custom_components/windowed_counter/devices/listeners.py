"""Hears the changes in the registries, and the writes of entities, for one fleet."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from homeassistant.config_entries import ConfigEntryState
from homeassistant.const import EVENT_STATE_CHANGED, EVENT_STATE_REPORTED
from homeassistant.core import CALLBACK_TYPE, Context, Event, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
)

from ..fleet.fleet import Fleet
from ..fleet.model import NO_VALUE, TELLING, Profile, Wrote
from ..fleet.traits import is_link
from ..settings.options import DeviceSource
from ..sources.health import is_loaded
from ..sources.target import combine
from .roster import Roster, profiles, whole_device_id

_RELOADING: Final = (
    ConfigEntryState.UNLOAD_IN_PROGRESS,
    ConfigEntryState.SETUP_IN_PROGRESS,
)


class Listeners:
    """Keeps the profiles of the watched devices, and passes on what may be news."""

    def __init__(self, hass: HomeAssistant, source: DeviceSource) -> None:
        self._hass = hass
        self._source = source
        self._roster = Roster(hass, source)
        self.profiles = profiles(hass, source)
        # Each entity's device, and the entities of devices with a connectivity sensor.
        self._owners: dict[str, str] = {}
        self._linked: set[str] = set()
        for profile in self.profiles.values():
            self._index(profile)
        # The devices whose entities may be about to write because of an edit.
        self._edited: set[str] = set()

    @callback
    def async_follow_registries(self, changed: Callable[[str], None]) -> CALLBACK_TYPE:
        """Call `changed` with each device that comes, goes or gets a new profile."""
        hass = self._hass

        def update(*device_ids: str | None) -> None:
            for key in {whole_device_id(hass, each) for each in device_ids if each}:
                if self._describe_anew(key):
                    changed(key)

        @callback
        def entity_changed(event: Event[Any]) -> None:
            entity_id = event.data["entity_id"]
            entity = er.async_get(hass).async_get(entity_id)
            before = self._owners.get(event.data.get("old_entity_id", entity_id))
            update(entity.device_id if entity else None, before)

        @callback
        def device_changed(event: Event[Any]) -> None:
            update(event.data["device_id"])

        @callback
        def area_changed(_: Event[Any]) -> None:
            update(*self.profiles, *profiles(hass, self._source))

        return combine(
            hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, entity_changed),
            hass.bus.async_listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, device_changed),
            hass.bus.async_listen(ar.EVENT_AREA_REGISTRY_UPDATED, area_changed),
        )

    def _index(self, profile: Profile) -> None:
        entity_ids = [entity.entity_id for entity in profile.entities]
        self._owners |= dict.fromkeys(entity_ids, profile.key)
        if any(map(is_link, profile.entities)):
            self._linked.update(entity_ids)

    def _describe_anew(self, key: str) -> bool:
        old, new = self.profiles.pop(key, None), self._roster.describe(key)
        for entity in old.entities if old else ():
            # An entity that has moved may already belong to its new device.
            if self._owners.get(entity.entity_id) == key:
                del self._owners[entity.entity_id]
                self._linked.discard(entity.entity_id)
        if new:
            self.profiles[key] = new
            self._index(new)
            # The writes that an edit causes come right after the registry's event.
            self._edited.add(key)
            self._hass.loop.call_soon(self._edited.discard, key)
        return old != new

    @callback
    def async_follow_writes(
        self,
        fleet: Fleet,
        now: Callable[[], int],
        wrote: Callable[[Wrote, Context], None],
    ) -> CALLBACK_TYPE:
        """Call `wrote` with each write that the fleet does not pass over."""

        @callback
        def matters(data: Mapping[str, Any]) -> bool:
            new = data["new_state"]
            return not fleet.passes_over(now(), data["entity_id"], new and new.state)

        @callback
        def written(event: Event[Any]) -> None:
            wrote(self._describe_write(event.data), event.context)

        @callback
        def may_come_or_go(data: Mapping[str, Any]) -> bool:
            old, new = data["old_state"], data["new_state"]
            is_plain = (
                old and new and old.state not in TELLING and new.state not in TELLING
            )
            return (not is_plain or data["entity_id"] in self._linked) and matters(data)

        listen = self._hass.bus.async_listen
        if self._source.count_when == "dropout":
            return listen(EVENT_STATE_CHANGED, written, may_come_or_go)
        return combine(
            listen(EVENT_STATE_CHANGED, written, matters),
            listen(EVENT_STATE_REPORTED, written, matters),
        )

    def _describe_write(self, data: Mapping[str, Any]) -> Wrote:
        entity_id, new = data["entity_id"], data["new_state"]
        old = data.get("old_state", new)
        if not (is_loaded(old) and is_loaded(new)):
            return Wrote(entity_id, new and new.state, is_reload=True)
        if new.state in NO_VALUE:
            entity = er.async_get(self._hass).async_get(entity_id)
            entry_id = (entity and entity.config_entry_id) or ""
            entry = self._hass.config_entries.async_get_entry(entry_id)
            return Wrote(
                entity_id, new.state, bool(entry and entry.state in _RELOADING)
            )
        is_rewritten = old.state == new.state or old.attributes != new.attributes
        if self._owners.get(entity_id) in self._edited and is_rewritten:
            # A new unit changes the value, which is no more a report than a repeat is.
            return Wrote(entity_id, new.state, is_reload=True, before=new.state)
        return Wrote(entity_id, new.state)

    def states_of(self, *devices: Profile) -> dict[str, str | None]:
        """Return the present state of each entity of some devices."""
        get = self._hass.states.get
        return {
            entity.entity_id: state.state if (state := get(entity.entity_id)) else None
            for device in devices
            for entity in device.entities
        }
