"""A counter has one name, whichever way it is changed."""

import pytest
from homeassistant.helpers import device_registry as dr

from ..home import watching


def device(home):
    (found,) = dr.async_entries_for_config_entry(
        dr.async_get(home.hass), home.entry.entry_id
    )
    return found


async def rename(home, way, name):
    entries = home.hass.config_entries
    if way == "entry":
        entries.async_update_entry(home.entry, title=name)
    elif way == "device":
        dr.async_get(home.hass).async_update_device(device(home).id, name_by_user=name)
    else:
        entries.async_update_entry(
            home.entry, options={**home.entry.options, "name": name}
        )
    await home.settle()


def names(home):
    return {
        home.entry.title,
        home.entry.options["name"],
        device(home).name_by_user or device(home).name,
        home.status.name,
        home.issues["source_missing"]["name"],
    }


@pytest.mark.parametrize("first", ["entry", "device", "options"])
@pytest.mark.parametrize("second", ["entry", "device", "options"])
async def test_the_latest_name_is_used_everywhere(home, first, second):
    await home.add(**watching("sensor.gone"))
    for way, name in ((first, "Well"), (second, "Sump")):
        await rename(home, way, name)
        await home.act("count")
        assert names(home) == {home.events[-1]["name"]} == {name}
    await home.restart()
    assert names(home) == {"Sump"}


@pytest.mark.parametrize("way", ["entry", "device"])
async def test_a_name_that_was_changed_while_it_was_not_running(home, way):
    await home.add(**watching("sensor.gone"))
    await home.unload()
    await rename(home, way, "Well")
    await home.load()
    assert names(home) == {"Well"}
