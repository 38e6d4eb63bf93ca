"""Any entity of a counter stands for the counter, once."""

import pytest
from homeassistant.core import Context
from homeassistant.exceptions import ServiceValidationError, Unauthorized
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    label_registry as lr,
)

from .automations import recording, slow_action
from .home import DOMAIN, at, watching

OWN = ("sensor.pump", "sensor.pump_count", "binary_sensor.pump", "switch.pump_enabled")


def device_of(home):
    devices = dr.async_get(home.hass)
    return dr.async_entries_for_config_entry(devices, home.entry.entry_id)[0].id


async def call(home, action, target, response=False, context=None):
    answer = await home.hass.services.async_call(
        DOMAIN, action, {}, True, context, target, response
    )
    await home.settle()
    return answer


@pytest.mark.parametrize("status", ["plain", "hidden", "disabled"])
@pytest.mark.parametrize("way", ["all", "binary", "switch", "device", "area", "label"])
async def test_each_way_to_name_a_counter(home, way, status):
    await home.add(rule="too_often", count_limit=1)
    entities = er.async_get(home.hass)
    area = ar.async_get(home.hass).async_create("Cellar").id
    label = lr.async_get(home.hass).async_create("Pumps").label_id
    dr.async_get(home.hass).async_update_device(device_of(home), area_id=area)
    changes = {
        "hidden": {"hidden_by": er.RegistryEntryHider.USER},
        "disabled": {"disabled_by": er.RegistryEntryDisabler.USER},
    }
    entities.async_update_entity(OWN[0], labels={label}, **changes.get(status, {}))
    target = {
        "all": {"entity_id": list(OWN)},
        "binary": {"entity_id": OWN[2]},
        "switch": {"entity_id": OWN[3]},
        "device": {"device_id": device_of(home)},
        "area": {"area_id": area},
        "label": {"label_id": label},
    }[way]
    asks = {"condition": f"{DOMAIN}.would_count", "target": target}
    calls = await home.automate(recording(target, ["triggered"]) | {"conditions": asks})
    assert await call(home, "count", target, True) == {
        "sensor.pump": {"counted": True, "reason": None, "count": 1}
    }
    assert (len(calls), home.issues) == (1, {})


async def test_a_target_with_no_counter_is_an_error_or_a_repair(home):
    await home.add(name="Other")
    with pytest.raises(ServiceValidationError, match="no running windowed counter"):
        await home.act("count")
    await home.automate(recording({"entity_id": "sensor.pump"}))
    assert home.issues["no_counter"]["target"] == "sensor.pump"
    await home.add()
    assert not home.issues
    await home.hass.config_entries.async_remove(home.entry.entry_id)
    await home.settle()
    assert list(home.issues) == ["no_counter"]
    await home.hass.services.async_call(
        "automation", "turn_off", {"entity_id": "all"}, True
    )
    assert not home.issues


@pytest.mark.parametrize("key", ["+447700900123", "1.10", " 007 "])
@pytest.mark.parametrize("asked", ["text", "template"])
@pytest.mark.parametrize("counters", [["sensor.pump"], ["sensor.other", "sensor.pump"]])
async def test_a_rate_limit_holds_in_a_burst(home, counters, key, asked):
    for name in ("Other", "Pump"):
        await home.add(name=name, rule="at_most", grouping="separate")
    notices = slow_action(home, "notify.me")
    target = {"entity_id": counters}
    key = {"key": key if asked == "text" else f"{{{{ '{key}' }}}}"}
    await home.automate(
        {
            "mode": "parallel",
            "max": 20,
            "triggers": {"trigger": "event", "event_type": "go"},
            "actions": [
                {
                    "condition": f"{DOMAIN}.would_count",
                    "target": target,
                    "options": key,
                },
                {"action": f"{DOMAIN}.count", "target": target, "data": key},
                {"action": "notify.me"},
            ],
        }
    )
    for _ in range(12):
        home.hass.bus.async_fire("go")
    await home.settle()
    assert len(notices) == 3


async def test_a_disabled_device_stops_its_counter(home):
    await home.report("sensor.a", 0)
    await home.add(**watching("sensor.a"), count_limit=2)
    await home.report("sensor.a", 1)
    for disabled_by, triggers in ((dr.DeviceEntryDisabler.USER, 0), (None, 1)):
        devices = dr.async_get(home.hass)
        devices.async_update_device(device_of(home), disabled_by=disabled_by)
        await home.settle()
        await home.report("sensor.a", 2 + triggers)
        assert len(home.triggers) == triggers


async def test_a_restricted_user_gets_no_hidden_key_or_state(home, hass_admin_user):
    await home.report("lock.safe", "locked")
    await home.add(**watching("lock.safe"), grouping="separate")
    await home.report("lock.safe", "1234")
    user, target = hass_admin_user, {"entity_id": "sensor.pump_count"}
    user.groups = []
    user.mock_policy({"entities": {"entity_ids": {"sensor.other": True}}})
    with pytest.raises(Unauthorized):
        await call(home, "query", target, True, Context(user.id))
    user.mock_policy({"entities": {"entity_ids": {"sensor.pump": True}}})
    answer = await call(home, "query", target, True, Context(user.id))
    assert answer["sensor.pump"]["count"] == 1
    assert "safe" not in str(answer)
    assert "1234" not in str(answer["sensor.pump"]["candidate"])


@pytest.mark.parametrize(("only", "runs"), [(False, 2), (True, 1)])
async def test_all_clear_only(home, only, runs):
    await home.add(rule="too_often", count_limit=1, window=10)
    automation = recording({"entity_id": "sensor.pump"}, ["cleared"])
    automation["triggers"][0]["options"] = {"all_clear_only": only}
    calls = await home.automate(automation)
    for action in ("count", "reset", "count"):
        await home.act(action)
    await home.wait(20)
    assert len(calls) == runs


async def test_notices_follow_the_language_of_the_server(home):
    await home.report("sensor.a", 0, friendly_name="Flur")
    await home.add(**watching("sensor.a"), count_limit=1, grouping="separate")
    await home.hass.config.async_update(language="de")
    await home.report("sensor.a", 1, friendly_name="Flur")
    assert [home.triggers[0][name] for name in ("title", "message", "key_name")] == [
        "Pump hat ausgelöst",
        "Einmal passiert: Flur",
        "Flur",
    ]


@pytest.mark.parametrize(
    ("options", "counts", "change"),
    [
        ({"rule": "tally"}, 0, None),
        ({"rule": "tally"}, 3, 130),
        ({"rule": "at_most"}, 3, 110),
        ({"rule": "too_often", "count_limit": 4}, 3, 130),
        ({"rule": "too_often"}, 3, 120),
        ({"rule": "too_rarely"}, 0, 100),
        ({"rule": "too_rarely"}, 3, 130),
        ({"rule": "too_rarely", "count_limit": 2}, 3, 120),
        ({"cooldown": 5}, 3, 35),
        ({"window_mode": "fixed"}, 2, 110),
    ],
)
async def test_the_next_change(home, options, counts, change):
    await home.add(window=100, **options)
    sensor = "sensor.pump_next_change"
    er.async_get(home.hass).async_update_entity(sensor, disabled_by=None)
    await home.restart()
    for _ in range(counts):
        await home.wait(10)
        await home.act("count")
    assert home.hass.states.get(sensor).state == (at(change) if change else "unknown")
