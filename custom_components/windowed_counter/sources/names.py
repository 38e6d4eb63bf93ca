"""The names by which users know entities, devices, areas, floors and labels."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Final

from homeassistant.core import HomeAssistant, valid_entity_id
from homeassistant.helpers import (
    area_registry as ar,
    config_validation as cv,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.loader import IntegrationNotLoaded, async_get_loaded_integration

from ..fleet.model import SEVERAL, hub_of
from ..settings.wording import translate

KINDS: Final = ("entity_id", "device_id", "area_id", "floor_id", "label_id")


def name_of(hass: HomeAssistant, kind: str, identifier: str) -> str | None:
    """Return the name of something in a target, such as an `area_id`, if it exists."""
    if kind == "entity_id":
        if state := hass.states.get(identifier):
            return state.name
        entity = er.async_get(hass).async_get(identifier)
        return (
            (er.async_get_full_entity_name(hass, entity) or identifier)
            if entity
            else None
        )
    if kind == "device_id":
        device = dr.async_get(hass).async_get(identifier)
        return (device.name_by_user or device.name or identifier) if device else None
    found = {
        "area_id": ar.async_get(hass).async_get_area,
        "floor_id": fr.async_get(hass).async_get_floor,
        "label_id": lr.async_get(hass).async_get_label,
    }[kind](identifier)
    return str(found.name) if found else None


def name_of_key(hass: HomeAssistant, key: str) -> str:
    """Return the name of the entity, device or hub behind a key, or else the key."""
    if valid_entity_id(key):
        return name_of(hass, "entity_id", key) or key
    if name := name_of(hass, "device_id", plain := hub_of(key) or key):
        return name
    if hub_of(key) == SEVERAL:
        return translate(hass, "common.hub_several")
    with suppress(IntegrationNotLoaded):
        return key if plain == key else async_get_loaded_integration(hass, plain).name
    return plain


def name_of_source(hass: HomeAssistant, options: Mapping[str, Any], key: str) -> str:
    """Return the name of a key, which may be the index of a counter's trigger."""
    for index, trigger in enumerate(cv.ensure_list(options.get("triggers"))):
        if key == str(index) and "id" not in trigger and not options.get("key"):
            name = trigger.get("alias") or trigger.get("event_type")
            if isinstance(name, str):
                return name
            return translate(hass, "common.trigger_number", number=index + 1)
    return name_of_key(hass, key)


def name_of_target(hass: HomeAssistant, target: Mapping[str, Any]) -> str:
    """Return the names of the first few parts of a target."""
    names = [
        name_of(hass, kind, each) or each
        for kind in KINDS
        for each in cv.ensure_list(target.get(kind))
    ]
    return list_names(names)


def list_names(names: list[str], most: int = 5) -> str:
    """Return the first few names, with a sign that there are more."""
    return ", ".join(names[:most]) + ("…" if names[most:] else "")
