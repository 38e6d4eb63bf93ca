"""A counter that cannot hear says so, until it can again."""

import pytest
from homeassistant.helpers import entity_registry as er, label_registry as lr

from ..home import watching

DOOR = "binary_sensor.a"
WAYS = {
    "target": watching(DOOR),
    "trigger": {
        "kind": "trigger",
        "triggers": [{"trigger": "state", "entity_id": DOOR}],
    },
    "condition": {
        "conditions": [{"condition": "state", "entity_id": DOOR, "state": "off"}]
    },
    "template": {"conditions": [f"{{{{ false or is_state('{DOOR}', 'off') }}}}"]},
}
each_way = pytest.mark.parametrize("options", WAYS.values(), ids=WAYS)


def only_problem(home):
    ((problem, details),) = home.issues.items()
    assert home.problem == problem
    assert home.entry.entry_id in details["options"]
    return problem, details.get("sources")


@each_way
async def test_a_disabled_entity(home, registry, options):
    await home.report(DOOR, "off", friendly_name="Front door")
    await home.add(**options)
    registry.async_update_entity(DOOR, disabled_by=er.RegistryEntryDisabler.USER)
    await home.settle()
    assert only_problem(home) == ("source_disabled", f"Front door ({DOOR})")
    registry.async_update_entity(DOOR, disabled_by=None)
    await home.settle()
    assert (home.issues, home.problem) == ({}, None)


@each_way
async def test_an_entity_that_stays_unloaded_for_longer_than_a_reload(
    home, registry, options
):
    await home.add(**options)
    registry.async_get(DOOR).write_unavailable_state(home.hass)
    await home.wait(9)
    assert not home.issues
    await home.wait(1)
    assert only_problem(home) == ("source_not_loaded", "a (binary_sensor.a)")
    await home.report(DOOR, "unavailable")
    assert not home.issues


@pytest.mark.parametrize("way", ["trigger", "condition", "template"])
async def test_a_rename_that_cannot_be_followed(home, registry, way):
    await home.add(**WAYS[way])
    registry.async_update_entity(DOOR, new_entity_id="binary_sensor.b")
    await home.report(DOOR, None)
    assert only_problem(home) == ("source_missing", f"a ({DOOR})")
    await home.report(DOOR, "off")
    assert not home.issues


async def test_a_disabled_condition_may_refer_to_anything(home):
    await home.add(
        conditions=[{**WAYS["condition"]["conditions"][0], "enabled": False}]
    )
    await home.act("count")
    assert (home.count, home.issues) == (1, {})


async def test_a_condition_that_throws(home, caplog):
    await home.report("sensor.lux", "dark")
    await home.add(conditions=["{{ states('sensor.lux') | float < 5 }}"])
    await home.count_keys("a", "b")
    assert only_problem(home)[0] == "condition_error"
    assert caplog.text.count("has a problem") == 1
    await home.report("sensor.lux", "1")
    assert (home.issues, home.count) == ({}, 0)


async def test_a_label_that_loses_its_last_member(home, registry):
    labels = {lr.async_get(home.hass).async_create("Front doors").label_id}
    registry.async_update_entity(DOOR, labels=labels)
    await home.add(kind="state", target={"label_id": list(labels)})
    registry.async_update_entity(DOOR, labels=set())
    await home.settle()
    assert only_problem(home) == ("source_empty", "Front doors")
    registry.async_update_entity(DOOR, labels=labels)
    await home.settle()
    assert not home.issues


@pytest.mark.parametrize("dead", ["unavailable", "off"])
async def test_a_replacement_that_takes_the_id(home, registry, dead):
    await home.add(**watching(DOOR))
    registry.async_update_entity(DOOR, new_entity_id=f"{DOOR}_old")
    await home.report(DOOR, None)
    await home.report(f"{DOOR}_old", dead)
    await home.restart(5)
    assert not home.issues
    await home.report(DOOR, "off", "on")
    assert only_problem(home)[0] == "source_replaced"
    await home.report(f"{DOOR}_old", "off", "on")
    assert not home.issues


async def test_a_unit_that_cannot_be_converted(home):
    await home.report("sensor.a", "10", unit_of_measurement="W")
    await home.add(**watching("sensor.a", kind="threshold"), above=50)
    await home.report("sensor.a", "60", unit_of_measurement="lx")
    await home.restart()
    assert (home.count, only_problem(home)[0]) == (0, "unit_changed")
    await home.report("sensor.a", "10", unit_of_measurement="W")
    assert not home.issues


async def test_the_same_text_three_times(home):
    await home.add(**watching("sensor.a", kind="threshold"), above=50)
    await home.report("sensor.a", "9`5,5", "unavailable", "9`5,5")
    assert not home.issues
    await home.report("sensor.a", "9`5,5")
    await home.restart()
    assert home.issues["not_a_number"]["text"] == "9'5,5"
