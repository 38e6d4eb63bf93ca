"""Follows a target's members as the registries change."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.helpers.target import (
    SelectedEntities,
    TargetSelection,
    async_extract_referenced_entity_ids,
)
from homeassistant.helpers.typing import ConfigType

_REGISTRY_EVENTS: Final[tuple[Any, ...]] = (
    ar.EVENT_AREA_REGISTRY_UPDATED,
    dr.EVENT_DEVICE_REGISTRY_UPDATED,
    er.EVENT_ENTITY_REGISTRY_UPDATED,
    fr.EVENT_FLOOR_REGISTRY_UPDATED,
    lr.EVENT_LABEL_REGISTRY_UPDATED,
)
_MEMBERSHIP: Final = frozenset(
    {
        "area_id",
        "device_id",
        "entity_category",
        "entity_id",
        "hidden_by",
        "labels",
        "parent_device_id",
    }
)


def combine(*callbacks: CALLBACK_TYPE) -> CALLBACK_TYPE:
    """Return one callback that removes several listeners."""

    @callback
    def remove_all() -> None:
        for remove in callbacks:
            remove()

    return remove_all


class Target:
    """A target selector's value, and what it selects at present."""

    def __init__(self, hass: HomeAssistant, config: ConfigType) -> None:
        self._hass = hass
        self.config = config
        self.selected = self._select()

    def entity_ids(self, without_entry: str | None = None) -> set[str]:
        """Return the members, less the entities of one config entry."""
        own = er.async_entries_for_config_entry(
            er.async_get(self._hass), without_entry or ""
        )
        members = self.selected.referenced | self.selected.indirectly_referenced
        return members.difference(entity.entity_id for entity in own)

    def missing(self) -> list[str]:
        """Return the IDs that the target names and that do not exist."""
        selected, registry = self.selected, er.async_get(self._hass)
        return sorted(
            {
                entity_id
                for entity_id in selected.referenced
                if not self._hass.states.get(entity_id)
                and not registry.async_is_registered(entity_id)
            }.union(
                selected.missing_devices,
                selected.missing_areas,
                selected.missing_floors,
                selected.missing_labels,
            )
        )

    def rename(self, old: str, new: str) -> None:
        """Name an entity by its new ID."""
        self.config = _renamed(self.config, old, new)
        self.selected = self._select()

    @callback
    def async_track(self, action: Callable[[Mapping[str, Any]], None]) -> CALLBACK_TYPE:
        """After each registry change that matters, select anew and call `action`."""

        @callback
        def changed(event: Event[Any]) -> None:
            self.selected = self._select()
            action(event.data)

        listen = self._hass.bus.async_listen
        return combine(
            *(listen(event, changed, self._may_matter) for event in _REGISTRY_EVENTS)
        )

    @callback
    def _may_matter(self, change: Mapping[str, Any]) -> bool:
        if len(self.config) == 1 and "entity_id" in self.config:
            named = self.selected.referenced
            return (
                change.get("entity_id") in named or change.get("old_entity_id") in named
            )
        return "changes" not in change or not _MEMBERSHIP.isdisjoint(change["changes"])

    def _select(self) -> SelectedEntities:
        return async_extract_referenced_entity_ids(
            self._hass, TargetSelection(self.config), expand_group=False
        )


def _renamed(config: ConfigType, old: str, new: str) -> ConfigType:
    return {
        kind: _renamed(ids, old, new)
        if isinstance(ids, dict)
        else [new if named == old else named for named in ids]
        for kind, ids in config.items()
    }
