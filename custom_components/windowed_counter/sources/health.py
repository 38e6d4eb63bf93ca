"""Reports the parts of a target that are missing, disabled, not loaded or empty."""

import re
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Final

from homeassistant.core import (
    CALLBACK_TYPE,
    CoreState,
    Event,
    EventStateChangedData,
    HomeAssistant,
    State,
    callback,
)
from homeassistant.helpers import config_validation as cv, entity_registry as er
from homeassistant.helpers.event import async_call_later, async_track_state_change_event
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.template import Template
from homeassistant.helpers.typing import ConfigType

from ..settings.errors import Problems
from .names import KINDS, list_names, name_of
from .target import Batch, Change, Target, combine

_PROBLEMS: Final = (
    "source_missing",
    "source_disabled",
    "source_not_loaded",
    "source_empty",
)
# An integration that reloads takes its entities away for a moment.
_RELOAD_SECONDS: Final = 10
_ENTITY_IN_TEMPLATE: Final = re.compile(
    r"""\b(?:states|is_state|state_attr|is_state_attr|has_value)\(\s*["']"""
    r"""([a-z_]+\.[a-z0-9_]+)["']\s*[,)]|\bstates\.([a-z_]+\.[a-z0-9_]+)"""
)


def named_in(hass: HomeAssistant, config: ConfigType, helper: ModuleType) -> Target:
    """Return all that a trigger or a condition names, by core's `helper` for it."""
    registry = er.async_get(hass)
    # A device's trigger or condition has a registry ID in place of an entity ID.
    entities = {
        er.async_resolve_entity_id(registry, each) or each
        for each in helper.async_extract_entities(config)
    }
    named = {
        "entity_id": entities | _entities_in_templates(config),
        "device_id": helper.async_extract_devices(config),
        **{kind: helper.async_extract_targets(config, kind) for kind in KINDS[2:]},
    }
    return Target(hass, {kind: sorted(ids) for kind, ids in named.items()})


def _entities_in_templates(config: Any) -> set[str]:
    """Return the entities that the templates in a configuration spell out.

    Rendering would miss those that an `and` or an `if` skips at that moment.
    """
    if isinstance(config, Template):
        return set(map("".join, _ENTITY_IN_TEMPLATE.findall(config.template)))
    if isinstance(config, dict):
        config = list(config.values())
    if isinstance(config, list):
        return set().union(*map(_entities_in_templates, config))
    return set()


def is_loaded(state: State | None) -> bool:
    """Return whether an integration stands behind a state."""
    return state is not None and not state.attributes.get("restored")


class HealthCheck:
    """Keeps the problems of one target up to date, once Home Assistant has started."""

    def __init__(
        self,
        hass: HomeAssistant,
        target: Target,
        problems: Problems,
        part: str,
        entities_of: Callable[[Target], set[str]] | None = None,
    ) -> None:
        """Check a counter's own target, whose sources `entities_of` picks.

        Without that, check what a trigger or a condition names. It may have a use for
        any entity, or for a device with none, so less is taken for a problem.
        """
        self._hass = hass
        self._target = target
        self._problems = problems
        self._part = part
        self._entities_of = entities_of
        # Whether all was there at the last check, with nothing even briefly away.
        self.is_sound = True
        self.checks = Batch(hass, target, self.check)
        # Something that has been deleted has no name any more, so names are kept.
        self._names: dict[tuple[str, str], str] = {}
        # The members that are not loaded, and those of them that are past a reload.
        self._absent: set[str] = set()
        self._long_absent: set[str] = set()
        self._cancel_wait: CALLBACK_TYPE | None = None

    @callback
    def async_follow(self) -> CALLBACK_TYPE:
        """Follow a target that nothing else follows, and return how to stop."""
        hass, target = self._hass, self._target
        stops: dict[str, CALLBACK_TYPE] = {}

        def listen(entity_ids: set[str]) -> None:
            for entity_id in entity_ids:
                if entity_id in target.members and entity_id not in stops:
                    stops[entity_id] = async_track_state_change_event(
                        hass, entity_id, self.state_changed
                    )
                elif entity_id not in target.members and entity_id in stops:
                    stops.pop(entity_id)()

        @callback
        def retarget(change: Change) -> None:
            listen(change["touched"])
            self.checks.add()

        listen(target.members)
        return combine(
            target.async_track(retarget),
            async_at_started(hass, self.check),
            lambda: combine(*stops.values())(),
            self.stop,
        )

    @callback
    def state_changed(self, event: Event[EventStateChangedData]) -> None:
        """Take note if a member has come or gone."""
        entity_id = event.data["entity_id"]
        if is_loaded(event.data["new_state"]) != (entity_id in self._absent):
            return
        self._absent ^= {entity_id}
        is_last_back = self._long_absent == {entity_id}
        self._long_absent.discard(entity_id)
        if is_last_back:
            self.checks.run()
        else:
            self.checks.add()

    @callback
    def stop(self) -> None:
        """Stop all timers."""
        self.checks.stop()
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        if self._cancel_wait:
            self._cancel_wait()
            self._cancel_wait = None

    @callback
    def check(self, *_: Any) -> None:
        """Report the problems that the target has now, and clear the others."""
        hass = self._hass
        if hass.state is not CoreState.running:
            return
        target, pick = self._target, self._entities_of
        followed = pick(target) if pick else target.members
        self._absent = {e for e in followed if not is_loaded(hass.states.get(e))}
        self._long_absent &= self._absent
        if self._absent == self._long_absent:
            self._stop_waiting()
        elif not self._cancel_wait:
            self._wait_for_reload()
        found: dict[str, list[str]] = {problem: [] for problem in _PROBLEMS}
        for problem, name in self._find_problems():
            found[problem].append(name)
        is_away = not self._absent.isdisjoint(target.selected.referenced)
        self.is_sound = not (is_away or any(found.values()))
        for problem, names in found.items():
            if names:
                self._problems.report(problem, self._part, sources=list_names(names))
            else:
                self._problems.clear(problem, self._part)

    def _wait_for_reload(self) -> None:
        absent = set(self._absent)

        @callback
        def waited(_: Any) -> None:
            self._cancel_wait, self._long_absent = None, absent
            self.check()

        self._cancel_wait = async_call_later(self._hass, _RELOAD_SECONDS, waited)

    def _find_problems(self) -> Iterator[tuple[str, str]]:
        for kind in KINDS:
            for identifier in cv.ensure_list(self._target.config.get(kind)):
                if name := name_of(self._hass, kind, identifier):
                    self._names[kind, identifier] = name
                problem = self._problem(kind, identifier) if name else "source_missing"
                if problem:
                    yield problem, self._describe(kind, identifier)

    def _problem(self, kind: str, identifier: str) -> str | None:
        if kind != "entity_id":
            part = Target(self._hass, {kind: [identifier]})
            if self._entities_of is None and not part.members:
                return None if part.selected.referenced_devices else "source_empty"
            usable = self._entities_of(part) if self._entities_of else part.members
            return None if usable - self._long_absent else "source_empty"
        entity = er.async_get(self._hass).async_get(identifier)
        if entity and entity.disabled:
            return "source_disabled"
        return "source_not_loaded" if identifier in self._long_absent else None

    def _describe(self, kind: str, identifier: str) -> str:
        name = self._names.get((kind, identifier), identifier)
        is_ambiguous = kind == "entity_id" and name != identifier
        return f"{name} ({identifier})" if is_ambiguous else name
