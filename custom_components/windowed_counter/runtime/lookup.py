"""Finds counters by their entities, and says so when a trigger's target holds none."""

from collections.abc import Mapping
from typing import Any, Final

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.const import ENTITY_MATCH_ALL
from homeassistant.core import CALLBACK_TYPE, CoreState, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    config_validation as cv,
    device_registry as dr,
    entity_registry as er,
    issue_registry as ir,
)
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.target import (
    TargetSelection,
    async_extract_referenced_entity_ids,
)
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..runner.repairs import as_code
from ..runner.users import User, link_users
from ..settings.errors import CounterError
from ..settings.fingerprint import fingerprint
from ..sources.names import name_of_target
from ..sources.target import combine
from .runtime import Runtime

_UP = (ConfigEntryState.LOADED, ConfigEntryState.SETUP_IN_PROGRESS)


def entry_id_of(hass: HomeAssistant, entity_id: str) -> str | None:
    """Return the ID of the config entry of the counter that an entity belongs to."""
    entity = er.async_get(hass).async_get(entity_id)
    return entity.config_entry_id if entity and entity.platform == DOMAIN else None


def entry_of(hass: HomeAssistant, entity_id: str) -> ConfigEntry | None:
    """Return the config entry of the counter that an entity belongs to, if any."""
    return hass.config_entries.async_get_entry(entry_id_of(hass, entity_id) or "")


def entry_ids_in(hass: HomeAssistant, target: Mapping[str, Any]) -> set[str]:
    """Return the config entries of the counters that have an entity in a target."""
    if target.get("entity_id") == ENTITY_MATCH_ALL:
        return {entry.entry_id for entry in hass.config_entries.async_entries(DOMAIN)}
    selection, registry = TargetSelection(dict(target)), er.async_get(hass)
    selected = async_extract_referenced_entity_ids(hass, selection)
    entities = list(map(registry.async_get, selected.referenced))
    # Core would leave out the hidden entities, and those for configuration.
    for entities_of, ids in (
        (er.async_entries_for_label, selection.label_ids),
        (er.async_entries_for_area, selected.referenced_areas),
        (er.async_entries_for_device, selected.referenced_devices),
    ):
        for each in ids:
            entities += entities_of(registry, each)
    found = {e.config_entry_id or "" for e in entities if e and e.platform == DOMAIN}
    return found - entry_ids_in(hass, out) if (out := target.get("exclude")) else found


def counters_in(hass: HomeAssistant, target: Mapping[str, Any]) -> list[Runtime]:
    """Return the running counters in a target. Having none is an error."""
    counters = [
        runtime
        for entry_id in sorted(entry_ids_in(hass, target))
        if (entry := hass.config_entries.async_get_entry(entry_id))
        and entry.state in _UP
        and (runtime := getattr(entry, "runtime_data", None))
        and not runtime.is_disabled
    ]
    if not counters:
        raise CounterError("no_counter")
    return counters


# For each repair's ID, the automations that it is about. Equal targets share one
# repair.
_USERS: Final[HassKey[dict[str, list[User | None]]]] = HassKey(f"{DOMAIN}_targets")
_CHANGES: Final[tuple[Any, ...]] = (
    ar.EVENT_AREA_REGISTRY_UPDATED,
    dr.EVENT_DEVICE_REGISTRY_UPDATED,
    er.EVENT_ENTITY_REGISTRY_UPDATED,
)


@callback
def async_report_if_empty(
    hass: HomeAssistant, target: Mapping[str, Any], user: User | None
) -> CALLBACK_TYPE:
    """Keep a target's repair up to date, and return how to stop."""
    issue_id = f"no_counter_{fingerprint(target)[:16]}"
    users = hass.data.setdefault(_USERS, {}).setdefault(issue_id, [])
    users.append(user)

    entities, devices = er.async_get(hass), dr.async_get(hass)
    found: set[str] = set()

    @callback
    def may_matter(change: Mapping[str, Any]) -> bool:
        """Pass over others' entities and devices, as a large target takes a while."""
        if change["action"] == "remove":
            return not all(map(hass.config_entries.async_get_entry, found)) or (
                change.get("entity_id") in cv.ensure_list(target.get("entity_id"))
            )
        if entity := entities.async_get(change.get("entity_id", "")):
            return entity.platform == DOMAIN
        device = devices.async_get(change.get("device_id", ""))
        return not device or any(name[0] == DOMAIN for name in device.identifiers)

    @callback
    def check(_: object) -> None:
        nonlocal found
        if found := entry_ids_in(hass, target):
            ir.async_delete_issue(hass, DOMAIN, issue_id)
        elif hass.state is CoreState.running:
            ir.async_create_issue(
                hass,
                DOMAIN,
                issue_id,
                is_fixable=False,
                severity=ir.IssueSeverity.ERROR,
                translation_key="no_counter",
                translation_placeholders={
                    "target": as_code(name_of_target(hass, target)),
                    "automations": link_users(hass, users),
                },
            )

    @callback
    def leave() -> None:
        users.remove(user)
        if not users:
            del hass.data[_USERS][issue_id]
            ir.async_delete_issue(hass, DOMAIN, issue_id)
        elif not found:
            check(None)

    listening = (
        hass.bus.async_listen(change, check, may_matter) for change in _CHANGES
    )
    return combine(async_at_started(hass, check), *listening, leave)
