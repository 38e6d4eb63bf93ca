"""Counting entities: reports, targets, renames and missing sources."""

from unittest.mock import patch

import pytest
from homeassistant.core import CoreState
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import MockEntity, MockEntityPlatform

from ..home import watching


async def test_states_as_people_type_them(home):
    await home.add(**watching(" Person.A "), to=[" Not home"], **{"from": "HOME"})
    await home.report("person.a", "home", "not_home", "work", "not_home")
    assert [e["candidate"] for e in home.events] == [
        {"key": "person.a", "state": "not_home", "data": None}
    ]


async def test_a_missing_entity_is_a_gap(home):
    await home.add(**watching("switch.a"), to=["on", "unavailable"])
    await home.report("switch.a", "on", None, "on", "off", None, "on")
    assert home.count == 1


async def test_readings_count_repeats_but_not_other_attributes(home):
    await home.add(
        **watching("sensor.a", kind="threshold"),
        above=55,
        count_when="reading",
        count_limit=9,
    )
    await home.report("sensor.a", "60", "60")
    await home.report("sensor.a", "60", rssi=1)
    home.hass.states.async_set("sensor.a", "60", {"rssi": 1}, force_update=True)
    await home.report("sensor.a", None, "60")
    assert home.count == 2


async def test_editing_an_entity_is_no_reading(home):
    ar.async_get(home.hass).async_create("Hall")
    lr.async_get(home.hass).async_create("Damp")
    entity = MockEntity(unique_id="a", name="a", should_poll=False)
    entity._attr_state = "60"  # noqa: SLF001
    await MockEntityPlatform(home.hass, domain="sensor").async_add_entities([entity])
    await home.add(
        **watching("sensor.a", kind="threshold"), above=55, count_when="reading"
    )
    for change in ({"area_id": "hall"}, {"labels": {"damp"}}, {"icon": "mdi:water"}):
        er.async_get(home.hass).async_update_entity("sensor.a", **change)
    assert not home.events
    entity.async_write_ha_state()
    assert home.count == 1


async def test_renaming_a_device_is_no_reading(home, registry):
    await home.report("binary_sensor.a", "on")
    await home.add(**watching("binary_sensor.a"), count_when="report")
    device_id = registry.async_get("binary_sensor.a").device_id
    target = {"device_id": [device_id]}
    for changes in ({}, {"target": target}):
        await home.edit(**changes)
        dr.async_get(home.hass).async_update_device(
            device_id, name_by_user=str(changes)
        )
        # This is what a real entity does when its device is renamed.
        home.hass.states.async_set("binary_sensor.a", "on")
        await home.settle()
        assert home.count == 0


@pytest.mark.parametrize(
    ("grouping", "counts"), [("together", [1, 0]), ("separate", [1, 1])]
)
async def test_a_good_reading_breaks_the_run_of_its_cycle(home, grouping, counts):
    await home.add(
        **watching("sensor.a", "sensor.b", kind="threshold"),
        above=55,
        count_when="reading",
        in_a_row=True,
        grouping=grouping,
    )
    await home.report("sensor.a", "50", "50", "60", "unavailable")
    before = home.count
    await home.report("sensor.b", "50")
    assert [before, home.count] == counts
    assert home.types.count("reset") == counts.count(0)


async def test_the_last_value_outlives_an_edit_of_what_is_counted(home):
    await home.add(**watching("sensor.a"), to=["open"])
    await home.report("sensor.a", "closed", "ajar", "unknown")
    await home.edit(**{"from": ["ajar"]})
    await home.report("sensor.a", "open")
    assert home.count == 1


async def test_the_debug_log_says_why(home, caplog):
    caplog.set_level("DEBUG", "custom_components.windowed_counter")
    await home.add(**watching("sensor.a"), to=["on"])
    await home.report("sensor.a", "on", "off")
    assert "Pump heard sensor.a report 'on': there is no earlier value" in caplog.text
    assert "Pump heard sensor.a report 'off': it does not match To" in caplog.text


async def test_a_threshold_on_an_attribute(home):
    await home.add(
        **watching("climate.a", kind="threshold"), attribute="heat", above=20
    )
    for state, heat in (
        ("heat", 19),
        ("heat", 21),
        ("off", 22),
        ("off", None),
        ("off", 23),
    ):
        await home.report("climate.a", state, heat=heat)
    assert [event["candidate"]["state"] for event in home.events] == ["21"]


async def test_a_real_button_counts_its_first_press_and_not_a_reload(home):
    config = {"input_button": {"a": {}}}
    await async_setup_component(home.hass, "input_button", config)
    await home.add(**watching("input_button.a"))
    button = {"entity_id": "input_button.a"}
    await home.hass.services.async_call("input_button", "press", button, blocking=True)
    await home.restart()
    pressed = home.hass.states.get("input_button.a").state
    await home.report("input_button.a", "unavailable", pressed)
    assert home.count == 1


@pytest.mark.parametrize("state", [CoreState.starting, CoreState.stopping])
async def test_starting_and_stopping_are_not_dropouts(home, state):
    await home.add(**watching("switch.a"), to=["unavailable"])
    home.hass.set_state(state)
    await home.report("switch.a", "on", "unavailable")
    home.hass.set_state(CoreState.running)
    await home.report("switch.a", "unknown", "unavailable")
    assert home.count == 0
    await home.report("switch.a", "on", "unavailable")
    assert home.count == 1


@pytest.mark.parametrize("by", ["area", "floor", "label", "device"])
async def test_membership_is_followed_live(home, registry, by):
    hass = home.hass
    floor = fr.async_get(hass).async_create("Up")
    area = ar.async_get(hass).async_create("Hall", floor_id=floor.floor_id)
    label = lr.async_get(hass).async_create("Watched")
    device_id = registry.async_get("binary_sensor.a").device_id
    ids = {"area": area.id, "floor": floor.floor_id, "label": label.label_id}

    async def join(member):
        if by == "device":
            registry.async_update_entity(
                "binary_sensor.a", device_id=member and device_id
            )
        else:
            dr.async_get(hass).async_update_device(
                device_id,
                area_id=member and area.id,
                labels={label.label_id} if member else set(),
            )
        await home.report("binary_sensor.a", "on", "off")

    await join(None)
    await home.add(kind="state", target={f"{by}_id": ids.get(by, device_id)}, to=["on"])
    counts = []
    for member in (None, True, None, True):
        await join(member)
        counts.append(home.count)
    assert counts == [0, 1, 1, 2]


async def test_it_never_counts_its_own_entities(home):
    area = ar.async_get(home.hass).async_create("Hall")
    await home.add(
        kind="state", target={"area_id": area.id, "entity_id": "sensor.pump_count"}
    )
    device_id = er.async_get(home.hass).async_get("sensor.pump").device_id
    dr.async_get(home.hass).async_update_device(device_id, area_id=area.id)
    await home.act("count")
    await home.wait(1)
    assert home.types == ["counted"]


@pytest.mark.parametrize("by", ["entity", "device"])
@pytest.mark.parametrize(("grouping", "count"), [("distinct", 1), ("separate", 2)])
async def test_a_renamed_entity_is_still_the_same_source(
    home, registry, by, grouping, count
):
    source = registry.async_get("binary_sensor.a")
    target = {f"{by}_id": [getattr(source, f"{by}_id")]}
    await home.add(kind="state", target=target, grouping=grouping, min_gap=0.5)
    await home.count_keys("another")
    await home.report("binary_sensor.a", "on")

    registry.async_update_entity("binary_sensor.a", new_entity_id="binary_sensor.b")
    await home.report("binary_sensor.a", None)
    await home.report("binary_sensor.b", "off")
    await home.restart()

    assert home.keys[1:] == ["binary_sensor.a", "binary_sensor.b"]
    assert (home.count, home.issues) == (count + (grouping == "distinct"), {})


async def test_changes_to_other_entities_are_passed_over(home, registry):
    area = ar.async_get(home.hass).async_create("Hall")
    entry = await home.add(kind="state", target={"area_id": [area.id]})
    registry.async_update_entity("binary_sensor.a", new_entity_id="binary_sensor.b")
    await home.report("binary_sensor.b", "on", "off")
    assert (entry.options["target"], home.events) == ({"area_id": [area.id]}, [])


async def test_a_deleted_entity_raises_a_repair_until_it_is_back(home, registry):
    await home.add(**watching("binary_sensor.a"))
    await home.report("binary_sensor.a", None)
    assert not home.issues
    registry.async_remove("binary_sensor.a")
    await home.settle()
    assert home.issues["source_missing"]["sources"] == "a (binary_sensor.a)"
    await home.report("binary_sensor.a", "on")
    assert not home.issues


async def test_a_deleted_label_raises_a_repair_until_it_is_edited_out(home, registry):
    label = lr.async_get(home.hass).async_create("Watched")
    await home.add(kind="state", target={"label_id": label.label_id})
    lr.async_get(home.hass).async_delete(label.label_id)
    await home.settle()
    assert home.issues["source_missing"]["sources"] == "Watched"
    await home.edit(target={"entity_id": "binary_sensor.a"})
    assert not home.issues


async def test_no_repair_for_an_entity_that_may_still_be_loading(home):
    home.hass.set_state(CoreState.not_running)
    await home.add(**watching("sensor.late", "sensor.never"))
    assert not home.issues
    await home.report("sensor.late", "1")
    await home.finish_booting()
    assert home.issues["source_missing"]["sources"] == "sensor.never"


async def test_an_entity_that_leaves_under_a_new_name_returns_as_a_baseline(
    home, registry
):
    labels = {lr.async_get(home.hass).async_create("Watched").label_id}
    registry.async_update_entity("binary_sensor.a", labels=labels)
    await home.add(kind="state", target={"label_id": "watched"})
    registry.async_update_entity(
        "binary_sensor.a", new_entity_id="binary_sensor.b", labels=set()
    )
    await home.report("binary_sensor.b", "on")
    registry.async_update_entity("binary_sensor.b", labels=labels)
    await home.report("binary_sensor.b", "on", rssi=1)
    assert not home.events


async def test_counters_that_share_an_entity_do_not_depend_on_each_other(home, caplog):
    await home.report("switch.a", "off")
    faulty = await home.add(**watching("switch.a"), name="Faulty")
    await home.add(**watching("switch.a"))
    with patch.object(faulty.runtime_data, "count", side_effect=RuntimeError):
        await home.report("switch.a", "on")
    await home.hass.config_entries.async_unload(faulty.entry_id)
    await home.report("switch.a", "off")
    assert home.count == 2
    assert "RuntimeError" in caplog.text
