"""Raises a repair for an automation's trigger whose target holds no counter."""

from collections.abc import Mapping
from typing import Any, Final

from homeassistant.core import CALLBACK_TYPE, CoreState, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    config_validation as cv,
    device_registry as dr,
    entity_registry as er,
    issue_registry as ir,
)
from homeassistant.helpers.start import async_at_started
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..runner.repairs import as_code
from ..runner.users import User, link_users
from ..settings.fingerprint import fingerprint
from ..sources.health import KINDS
from ..sources.names import list_names, name_of
from ..sources.target import combine
from .lookup import entry_ids_in

# Whose triggers there are for each repair's ID, since equal targets share one.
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
            names = [
                name_of(hass, kind, each) or each
                for kind in KINDS
                for each in cv.ensure_list(target.get(kind))
            ]
            ir.async_create_issue(
                hass,
                DOMAIN,
                issue_id,
                is_fixable=False,
                severity=ir.IssueSeverity.ERROR,
                translation_key="no_counter",
                translation_placeholders={
                    "target": as_code(list_names(names)),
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
