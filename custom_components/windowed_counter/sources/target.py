"""Follows a target's members as the registries change.

Core's own tracker selects anew at every change of any entity, does not say which
entity was renamed, and passes over deleted labels and floors. So this one listens
for itself, and a test compares the two.
"""

from collections.abc import Callable, Mapping
from typing import Any

from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.helpers.target import (
    TargetSelection,
    async_extract_referenced_entity_ids,
)
from homeassistant.helpers.typing import ConfigType

from ..const import DOMAIN

type Change = Mapping[str, Any]
"""The data of a registry's event."""


def combine(*callbacks: CALLBACK_TYPE) -> CALLBACK_TYPE:
    """Return one callback that removes several listeners."""

    @callback
    def remove_all() -> None:
        for remove in callbacks:
            remove()

    return remove_all


def with_new_id(config: ConfigType, old: str, new: str) -> ConfigType:
    """Return a target that names an entity by its new ID."""
    return {
        kind: with_new_id(ids, old, new)
        if isinstance(ids, dict)
        else [new if named == old else named for named in ids]
        for kind, ids in config.items()
    }


class Target:
    """A target selector's value, and what it selects at present."""

    def __init__(self, hass: HomeAssistant, config: ConfigType) -> None:
        self._hass = hass
        self._entities = er.async_get(hass)
        self.config = config
        self._select()

    def sources(self, entry_id: str | None) -> set[str]:
        """Return the members that the counter with this entry ID may count."""
        return {member for member in self.members if self.may_feed(member, entry_id)}

    def may_feed(self, entity_id: str, entry_id: str | None) -> bool:
        """Return whether the counter with this entry ID may count a member.

        A counter never counts itself, and it counts another only where the user chose
        that very entity. Otherwise the counters in one area would count each other.
        """
        if (entity := self._entities.async_get(entity_id)) is None:
            return True
        is_named = entity_id in self.selected.referenced
        if entity.disabled and not is_named:
            return False
        if entity.platform != DOMAIN:
            return True
        is_labelled = not entity.labels.isdisjoint(self.selection.label_ids)
        return (is_named or is_labelled) and entity.config_entry_id != entry_id

    def rename(self, old: str, new: str) -> None:
        """Name an entity by its new ID."""
        self.config = with_new_id(self.config, old, new)
        self._select()

    @callback
    def async_track(self, action: Callable[[Change], None]) -> CALLBACK_TYPE:
        """After each registry change that may matter, select anew and call `action`."""

        @callback
        def changed(event: Event[Any]) -> None:
            self._select()
            action(event.data)

        listen = self._hass.bus.async_listen
        return combine(
            listen(er.EVENT_ENTITY_REGISTRY_UPDATED, changed, self._entity_matters),
            listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, changed, self._device_matters),
            listen(ar.EVENT_AREA_REGISTRY_UPDATED, changed),
            listen(fr.EVENT_FLOOR_REGISTRY_UPDATED, changed),
            listen(lr.EVENT_LABEL_REGISTRY_UPDATED, changed),
        )

    @callback
    def _entity_matters(self, change: Change) -> bool:
        entity_id = change["entity_id"]
        if entity_id in self.members or change.get("old_entity_id") in self.members:
            return True
        entity = self._entities.async_get(entity_id)
        return entity is not None and self._reaches(entity, entity.device_id)

    @callback
    def _device_matters(self, change: Change) -> bool:
        if change["device_id"] in self.selected.referenced_devices:
            return True
        device = dr.async_get(self._hass).async_get(change["device_id"])
        parent_id = getattr(device, "parent_device_id", None)
        return device is not None and self._reaches(device, parent_id)

    def _reaches(self, item: Any, device_id: str | None) -> bool:
        """Return whether the target takes in an item's area, labels or device."""
        return (
            item.area_id in self.selected.referenced_areas
            or device_id in self.selected.referenced_devices
            or not self.selection.label_ids.isdisjoint(item.labels)
        )

    def _select(self) -> None:
        self.selection = TargetSelection(self.config)
        self.selected = async_extract_referenced_entity_ids(
            self._hass, self.selection, expand_group=False
        )
        self.members = self.selected.referenced | self.selected.indirectly_referenced
