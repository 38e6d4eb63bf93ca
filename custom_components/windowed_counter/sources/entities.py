"""Candidates from entities: the kinds `state` and `threshold`."""

import time
from collections.abc import Mapping
from typing import Any

from homeassistant.core import (
    CALLBACK_TYPE,
    Event,
    EventStateChangedData,
    HomeAssistant,
    State,
    callback,
)
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.start import async_at_started

from ..engine.detectors.base import DROPOUTS
from ..engine.inputs import Joined, Left, Members, Renamed
from ..settings.errors import Problems
from ..settings.options import EntitySource
from .health import HealthCheck
from .member import Member
from .names import name_of_key
from .sink import Memory, Owner, Sink
from .target import Batch, Change, Target, combine


class ReplacementCheck:
    """Reports a renamed entity that is silent while another one has its former ID."""

    def __init__(
        self, hass: HomeAssistant, problems: Problems, entity_id: str, former_id: str
    ) -> None:
        self._hass = hass
        self._problems = problems
        self._entity_id = entity_id
        self._former_id = former_id
        # Whether the entity that has taken over the old ID has changed its value more
        # recently than the renamed one.
        self._outdone = False
        self._stop_listening: CALLBACK_TYPE = async_track_state_change_event(
            hass, (entity_id, former_id), self._state_changed
        )
        self._check()

    @callback
    def stop(self) -> None:
        """Stop listening, and clear the problem."""
        self._stop_listening()
        self._problems.clear("source_replaced", self._entity_id)

    @callback
    def _state_changed(self, event: Event[EventStateChangedData]) -> None:
        old, new = _value(event.data["old_state"]), _value(event.data["new_state"])
        if old != new and None not in (old, new):
            self._outdone = event.data["entity_id"] == self._former_id
        elif event.data["entity_id"] == self._former_id and not event.data["new_state"]:
            self._outdone = False
        self._check()

    def _check(self) -> None:
        states = self._hass.states
        successor = states.get(self._former_id)
        is_silent = self._outdone or _value(states.get(self._entity_id)) is None
        if successor and is_silent and not successor.attributes.get("restored"):
            self._problems.report(
                "source_replaced",
                self._entity_id,
                source=name_of_key(self._hass, self._entity_id),
                entity_id=self._entity_id,
                former_id=self._former_id,
            )
        else:
            self._problems.clear("source_replaced", self._entity_id)


def _value(state: State | None) -> str | None:
    return None if state is None or state.state in DROPOUTS else state.state


class EntityWatcher:
    """Keeps a `Member` listening to each entity that is in a target."""

    def __init__(
        self,
        hass: HomeAssistant,
        owner: Owner,
        source: EntitySource,
        sink: Sink,
        problems: Problems,
    ) -> None:
        self._hass = hass
        self._owner = owner
        self._wanted = source.wanted
        self._sink = sink
        self._problems = problems
        self._target = Target(hass, source.target)
        self._health = HealthCheck(
            hass, self._target, problems, "target", lambda t: t.sources(owner.entry_id)
        )
        self._members: dict[str, Member] = {}
        # Each check is found by the entity's present ID and its former one.
        self._replacements: dict[tuple[str, str], ReplacementCheck] = {}
        self._replacement_checks = Batch(hass, self._target, self._check_replacements)

    @callback
    def async_start(self, after_restart: bool) -> CALLBACK_TYPE:
        """Start watching, and return how to stop."""
        sources = self._target.sources(self._owner.entry_id)
        for entity_id in self._sink.recall().keys() - sources:
            self._forget(entity_id)
        self._sink.take(Members(sources), None)
        for entity_id in sorted(sources):
            self._listen(entity_id, after_restart)
        return combine(
            self._target.async_track(self._registry_changed),
            self._hass.bus.async_listen(
                dr.EVENT_DEVICE_REGISTRY_UPDATED, self._device_changed
            ),
            async_at_started(self._hass, self._started),
            self._stop,
        )

    @callback
    def accept_changes(self) -> None:
        """Forget former IDs and units, because the user has reviewed the options."""
        for member in self._members.values():
            member.former_id = None
            if member.numbers:
                member.numbers.accept_unit()
            member.save()
        self._check()

    @callback
    def take_last_values(self, memories: Mapping[str, Memory], wall: int) -> None:
        """Pass on what the recorder knew of each member at a wall time."""
        for entity_id, memory in memories.items():
            if member := self._members.get(entity_id):
                member.take_last_value(memory, wall)

    @callback
    def _stop(self) -> None:
        self._health.stop()
        self._replacement_checks.stop()
        for replacement in self._replacements.values():
            replacement.stop()
        for member in self._members.values():
            member.save()
            member.stop()

    @callback
    def _registry_changed(self, change: Change) -> None:
        if "old_entity_id" in change:
            self._follow_rename(change["old_entity_id"], change["entity_id"])
        for entity_id in sorted(change["touched"]):
            self._join_or_leave(entity_id)
        self._health.checks.add()
        self._replacement_checks.add()
        if change["action"] == "update" and change.get("entity_id") in self._members:
            self._members[change["entity_id"]].expect_edit()

    @callback
    def _device_changed(self, event: Event[Any]) -> None:
        """Warn the members on a renamed device, which all write their state again."""
        if {"name", "name_by_user"}.isdisjoint(event.data.get("changes", ())):
            return
        registry = er.async_get(self._hass)
        for entity in er.async_entries_for_device(registry, event.data["device_id"]):
            if member := self._members.get(entity.entity_id):
                member.expect_edit()

    def _follow_rename(self, old: str, new: str) -> None:
        if (member := self._members.pop(old, None)) is None:
            return
        member.stop()
        is_named = old in self._target.selected.referenced
        member.former_id = old if is_named and member.former_id != new else None
        self._target.rename(old, new)
        self._sink.remember(new, member.memory)
        self._sink.take(Renamed(old, new), None)
        self._forget(old)
        if new not in self._members:
            self._listen(new)

    def _join_or_leave(self, entity_id: str) -> None:
        target, entry_id = self._target, self._owner.entry_id
        is_source = entity_id in target.members and target.may_feed(entity_id, entry_id)
        if is_source and entity_id not in self._members:
            self._sink.take(Joined(entity_id), None)
            self._listen(entity_id)
        elif not is_source and entity_id in self._members:
            self._members.pop(entity_id).stop()
            self._forget(entity_id)
            self._sink.take(Left(entity_id), None)

    def _forget(self, entity_id: str) -> None:
        self._sink.remember(entity_id, lambda: None)

    def _listen(self, entity_id: str, after_restart: bool = False) -> None:
        member = self._members[entity_id] = Member(
            self._hass,
            self._owner.title,
            entity_id,
            self._wanted,
            self._sink,
            self._problems,
            round(time.time() * 1000),
            self._target.counts_launches(entity_id, self._wanted),
        )
        memory = self._sink.recall().get(entity_id)
        if memory:
            member.recall(memory)
        # An entity with no state yet is being renamed or loaded.
        if after_restart or (memory and not self._hass.states.get(entity_id)):
            member.follower.interrupt()
        member.async_listen(self._health.state_changed)

    @callback
    def _started(self, _: HomeAssistant) -> None:
        for member in list(self._members.values()):
            member.started()
        self._check()

    def _check(self) -> None:
        self._health.checks.run()
        self._replacement_checks.run()

    def _check_replacements(self) -> None:
        renames = {
            (entity_id, member.former_id)
            for entity_id, member in self._members.items()
            if member.former_id and member.former_id not in self._members
        }
        for rename in self._replacements.keys() - renames:
            self._replacements.pop(rename).stop()
        for rename in renames - self._replacements.keys():
            check = ReplacementCheck(self._hass, self._problems, *rename)
            self._replacements[rename] = check
