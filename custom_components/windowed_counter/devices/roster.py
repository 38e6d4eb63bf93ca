"""Describes the devices that a counter watches, as the registries have them."""

from collections.abc import Iterator
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
)
from homeassistant.helpers.target import (
    TargetSelection,
    async_extract_referenced_entity_ids,
)
from homeassistant.helpers.typing import ConfigType

from ..const import DOMAIN
from ..engine.detectors.presses import is_pressed
from ..engine.model import Settings
from ..fleet.model import Entity, Profile, Terms
from ..fleet.traits import is_own_voice
from ..settings.options import DeviceSource


def profiles(hass: HomeAssistant, source: DeviceSource) -> dict[str, Profile]:
    """Return the devices that are watched at present, by their IDs."""
    roster = Roster(hass, source)
    ids = {
        whole_device_id(hass, entity.device_id)
        for entity in er.async_get(hass).entities.values()
        if entity.device_id
    }
    return {each: found for each in sorted(ids) if (found := roster.describe(each))}


def left_out(hass: HomeAssistant, source: DeviceSource) -> list[str]:
    """Return the devices that the user has left out one by one."""
    return list(
        filter(dr.async_get(hass).async_get, source.exclude.get("device_id", ()))
    )


def terms_of(source: DeviceSource, settings: Settings) -> Terms:
    """Return what a counter's options ask of its fleet."""
    return Terms(source.job, settings.window, settings.window_mode == "automatic")


def whole_device_id(hass: HomeAssistant, device_id: str) -> str:
    """Return the device that another is a part of, or else the device itself."""
    device = dr.async_get(hass).async_get(device_id)
    return getattr(device, "parent_device_id", None) or device_id


class Roster:
    """Says whether a device is watched, and with which entities."""

    def __init__(self, hass: HomeAssistant, source: DeviceSource) -> None:
        self._hass = hass
        self._source = source
        self._devices = dr.async_get(hass)
        self._wanted = _Choice(hass, source.target)
        self._unwanted = _Choice(hass, source.exclude)

    def describe(self, device_id: str) -> Profile | None:
        """Return a device, unless it is unwanted, disabled or has no entity."""
        device, source = self._devices.async_get(device_id), self._source
        if not isinstance(device, dr.DeviceEntry) or device.disabled:
            return None
        entry = self._hass.config_entries.async_get_entry(device.config_entry_id)
        if entry is None or entry.domain in (DOMAIN, *source.exclude_integrations):
            return None
        parts = list(self._parts_of(device_id))
        # A helper that is linked to the device belongs to another integration.
        own = [
            entity
            for part in parts
            for entity in er.async_entries_for_device(er.async_get(self._hass), part.id)
            if entity.config_entry_id == entry.entry_id
            or entity.platform == entry.domain
        ]
        items = [*parts, *own]
        is_chosen = self._wanted.names(items)
        is_wanted = device_id in self._wanted.ids or (
            (not source.target or self._wanted.holds(items))
            and device.entry_type is not dr.DeviceEntryType.SERVICE
        )
        voices = filter(is_own_voice, (each.entity_id for each in own))
        is_mute = (
            source.needs_reports and all(map(is_pressed, voices)) and not is_chosen
        )
        if not own or is_mute or not is_wanted or self._unwanted.holds(items):
            return None
        entities = (
            Entity(
                each.entity_id,
                each.device_class or each.original_device_class,
                each.entity_category and each.entity_category.value,
            )
            for each in own
        )
        via = self._path_from(device)
        return Profile(device_id, entry.domain, via, tuple(sorted(entities)), is_chosen)

    def _path_from(self, device: dr.DeviceEntry) -> tuple[str, ...]:
        """Return the devices that one is connected through, the nearest first."""
        path, step = [device.id], device.via_device_id
        while step and step not in path:
            path.append(step)
            step = getattr(self._devices.async_get(step), "via_device_id", None)
        return tuple(path[1:])

    def _parts_of(self, device_id: str) -> Iterator[Any]:
        selection = TargetSelection({"device_id": device_id})
        found = async_extract_referenced_entity_ids(self._hass, selection, False)
        return filter(None, map(self._devices.async_get, found.referenced_devices))


class _Choice:
    """A target, which takes in a device if it takes in any part or entity of it."""

    def __init__(self, hass: HomeAssistant, target: ConfigType) -> None:
        self._areas = ar.async_get(hass)
        self._selection = selection = TargetSelection(target)
        self.ids = selection.device_ids | selection.entity_ids
        self._but = _Choice(hass, but) if (but := target.get("exclude")) else None

    def holds(self, items: list[Any]) -> bool:
        """Return whether the target takes in a device, given its parts and entities."""
        if not self._selection.has_any_target or (self._but and self._but.holds(items)):
            return False
        return self.names(items) or any(map(self._has_area_of, items))

    def names(self, items: list[Any]) -> bool:
        """Return whether the target names or labels one of them."""
        return any(
            getattr(item, "entity_id", item.id) in self.ids
            or not self._selection.label_ids.isdisjoint(item.labels)
            for item in items
        )

    def _has_area_of(self, item: Any) -> bool:
        selection, area = self._selection, self._areas.async_get_area(item.area_id)
        return area is not None and (
            area.id in selection.area_ids
            or area.floor_id in selection.floor_ids
            or not selection.label_ids.isdisjoint(area.labels)
        )
