"""Entities that are in the registries."""

import pytest
from homeassistant.helpers import device_registry as dr, entity_registry as er
from pytest_homeassistant_custom_component.common import MockConfigEntry


@pytest.fixture
def registry(home):
    """Return the entity registry, with binary_sensor.a on a device of its own."""
    owner = MockConfigEntry(domain="test", title="")
    owner.add_to_hass(home.hass)
    device = dr.async_get(home.hass).async_get_or_create(
        config_entry_id=owner.entry_id, identifiers={("test", "a")}
    )
    registry = er.async_get(home.hass)
    registry.async_get_or_create(
        "binary_sensor",
        "test",
        "a",
        suggested_object_id="a",
        device_id=device.id,
        original_name="a",
    )
    home.hass.states.async_set("binary_sensor.a", "off")
    return registry
