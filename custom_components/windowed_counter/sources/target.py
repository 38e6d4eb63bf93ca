"""Follows a target's members as the registries change.

Core's own tracker selects anew at every change of any entity, does not say which
entity was renamed, and passes over deleted labels and floors. So this one listens
for itself, and a test compares the two.

Core still decides what a target selects, but it can only answer for the whole target.
So it is asked once for each sort of entity, and its answer holds for all of that sort.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Final

from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    config_validation as cv,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.helpers.event import async_call_later
from homeassistant.helpers.target import (
    SelectedEntities,
    TargetSelection,
    async_extract_referenced_entity_ids,
)
from homeassistant.helpers.typing import ConfigType

from ..const import DOMAIN
from ..engine.detectors.changes import StateFilter
from ..engine.detectors.follower import Filter

type Change = Mapping[str, Any]
"""The data of a registry's event, and as `touched` the members that it may concern.

Those include the entities that have just ceased to be members.
"""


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


def _mentions(config: ConfigType, within: str = "") -> Iterator[tuple[str, str]]:
    """Yield each ID in a target, with the name of the list that it stands in."""
    for kind, ids in config.items():
        if isinstance(ids, dict):
            yield from _mentions(ids, kind)
        else:
            yield from ((named, within + kind) for named in cv.ensure_list(ids))


class Target:
    """A target selector's value, and what it selects at present."""

    def __init__(self, hass: HomeAssistant, config: ConfigType) -> None:
        self._hass = hass
        self._entities = er.async_get(hass)
        self._devices = dr.async_get(hass)
        self.config = config
        self._select()

    @property
    def size(self) -> int:
        """Return the number of members, or of the IDs in the target if that is more."""
        return max(len(self.members), len(self._lists))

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
        return self._is_chosen(entity_id) and entity.config_entry_id != entry_id

    def counts_launches(self, entity_id: str, wanted: Filter) -> bool:
        """Return whether a member is an automation or a script whose runs count."""
        return (
            entity_id.startswith(("automation.", "script."))
            and isinstance(wanted, StateFilter)
            and not (wanted.to_states or wanted.from_states or wanted.attribute)
            and self._is_chosen(entity_id)
        )

    def _is_chosen(self, entity_id: str) -> bool:
        """Return whether the user has named or labelled this very entity."""
        entity = self._entities.async_get(entity_id)
        is_labelled = entity and not entity.labels.isdisjoint(self.selection.label_ids)
        return bool(is_labelled) or entity_id in self.selected.referenced

    def rename(self, old: str, new: str) -> None:
        """Name an entity by its new ID."""
        if old in self._lists:
            self.config = with_new_id(self.config, old, new)
            self.selection = TargetSelection(self.config)
            self._lists[new] = self._lists.get(new, ()) + self._lists.pop(old)
            if old in self.selected.referenced:
                self.selected.referenced.remove(old)
                self.selected.referenced.add(new)
            self._update({old, new})

    @callback
    def async_track(self, action: Callable[[Change], None]) -> CALLBACK_TYPE:
        """After each registry change that may matter, update and call `action`."""

        @callback
        def entity_changed(event: Event[Any]) -> None:
            entity_id = event.data["entity_id"]
            old = event.data.get("old_entity_id", entity_id)
            if touched := self._update({old, entity_id}):
                action({**event.data, "touched": touched | {entity_id}})

        @callback
        def device_changed(event: Event[Any]) -> None:
            device_id = event.data["device_id"]
            touched = self._update(self._entities_on(device_id))
            if touched or device_id in self._lists:
                action({**event.data, "touched": touched})

        @callback
        def grouping_changed(event: Event[Any]) -> None:
            before = self.members
            self._select()
            action({**event.data, "touched": before | self.members})

        listen = self._hass.bus.async_listen
        return combine(
            listen(er.EVENT_ENTITY_REGISTRY_UPDATED, entity_changed),
            listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, device_changed),
            listen(ar.EVENT_AREA_REGISTRY_UPDATED, grouping_changed),
            listen(fr.EVENT_FLOOR_REGISTRY_UPDATED, grouping_changed),
            listen(lr.EVENT_LABEL_REGISTRY_UPDATED, grouping_changed),
        )

    def _select(self) -> None:
        self.selection = TargetSelection(self.config)
        self.selected = self._ask_core(self.selection)
        self.members = self.selected.referenced | self.selected.indirectly_referenced
        self._answers: dict[Hashable, bool] = {}
        # For each ID in the target, the lists that it stands in.
        self._lists: dict[str | None, tuple[str, ...]] = {}
        for named, where in _mentions(self.config):
            self._lists[named] = (*self._lists.get(named, ()), where)

    def _update(self, entity_ids: set[str]) -> set[str]:
        """Select some entities anew, and return those that are or were members."""
        before = entity_ids & self.members
        after = set(filter(self._selects, entity_ids))
        self.members.difference_update(before - after)
        self.members.update(after)
        return before | after

    def _selects(self, entity_id: str) -> bool:
        if (sort := self._sort_of(entity_id)) not in self._answers:
            now = self._ask_core(self.selection)
            self._answers[sort] = (
                entity_id in now.referenced | now.indirectly_referenced
            )
        return self._answers[sort]

    def _sort_of(self, entity_id: str) -> Hashable:
        """Return all by which the target can tell an entity from another."""
        lists = self._lists.get(entity_id)
        if (entity := self._entities.async_get(entity_id)) is None:
            return lists
        flags = entity.hidden_by, entity.disabled_by, entity.entity_category
        device = self._sort_of_device(entity.device_id)
        return lists, flags, self._place_of(entity), device

    def _sort_of_device(self, device_id: str | None) -> Hashable:
        lists = self._lists.get(device_id)
        if not device_id or (device := self._devices.async_get(device_id)) is None:
            return lists
        # Newer releases have devices that are parts of others, or were split from one.
        if parent_id := getattr(device, "parent_device_id", None):
            return lists, self._place_of(device), self._sort_of_device(parent_id)
        former_id = getattr(device, "composite_device_id", None)
        return lists, self._place_of(device), self._lists.get(former_id)

    def _place_of(self, item: Any) -> Hashable:
        return item.area_id, frozenset(map(self._lists.get, item.labels))

    def _entities_on(self, device_id: str) -> set[str]:
        """Return the entities of a device and of its parts."""
        selected = self._ask_core(TargetSelection({"device_id": device_id}))
        return {
            entity.entity_id
            for part in selected.referenced_devices
            for entity in er.async_entries_for_device(self._entities, part, True)
        }

    def _ask_core(self, selection: TargetSelection) -> SelectedEntities:
        return async_extract_referenced_entity_ids(
            self._hass, selection, expand_group=False
        )


_ITEMS_FOR_A_CHANGE: Final = 20
_LONGEST_WAIT_SECONDS: Final = 1


class Batch:
    """Runs a job that goes through a whole target, after the target has changed.

    A small target gets a run for each change. A large one gets it when a twentieth of
    it has changed, or after a second, so a change costs the same at any size.
    """

    def __init__(
        self, hass: HomeAssistant, target: Target, job: Callable[[], None]
    ) -> None:
        self._hass = hass
        self._target = target
        self._job = job
        self._changes = 0
        self._cancel_wait: CALLBACK_TYPE | None = None

    @callback
    def add(self) -> None:
        """Take note of one change."""
        self._changes += 1
        if self._changes * _ITEMS_FOR_A_CHANGE >= self._target.size:
            self.run()
        elif not self._cancel_wait:
            self._cancel_wait = async_call_later(
                self._hass, _LONGEST_WAIT_SECONDS, self.run
            )

    @callback
    def run(self, *_: Any) -> None:
        """Run the job now."""
        self.stop()
        self._job()

    @callback
    def stop(self) -> None:
        """Drop the changes that are waiting."""
        if self._cancel_wait:
            self._cancel_wait()
        self._changes, self._cancel_wait = 0, None
