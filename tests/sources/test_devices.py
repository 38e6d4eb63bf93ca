"""Whole devices: which are watched, their dropouts, their silences, and their hubs."""

from unittest.mock import patch

import pytest
from homeassistant.config_entries import ConfigEntryState
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    label_registry as lr,
)
from pytest_homeassistant_custom_component.common import async_capture_events

from ..devices import (
    DIAGNOSTIC,
    FLAKY,
    QUIET,
    Device,
    EspNode,
    ZWaveNode,
    blink,
    fleet,
    shelly_relay,
)
from ..home import HOUR


def notices(home):
    return [
        (event["at"], event.get("cause", "triggered"), event["key_name"])
        for event in home.events
        if event["type"] in ("triggered", "cleared")
    ]


async def watched(home):
    return {each["key"] for each in (await home.act("query", response=True))["keys"]}


async def live(home, devices, until, every=600):
    while home.now + every <= until:
        await home.wait(every)
        for device in devices:
            device.report()
        await home.settle()


async def test_which_devices_are_watched(home):
    hass, registry = home.hass, dr.async_get(home.hass)
    plain, off = Device(hass, "plain"), Device(hass, "off")
    registry.async_update_device(off.id, disabled_by=dr.DeviceEntryDisabler.USER)
    Device(hass, "weather", entry_type=dr.DeviceEntryType.SERVICE)
    Device(hass, "remote", entities=["event.remote", "button.remote"])
    Device(hass, "phone", "mobile_app")
    await home.add(**QUIET, exclude_integrations=[" Mobile app "])
    later = Device(hass, "later")
    assert await watched(home) == {plain.id, later.id}
    for entity_id in later.entities:
        er.async_get(hass).async_remove(entity_id)
    assert await watched(home) == {plain.id}


@pytest.mark.parametrize("field", ["target", "exclude"])
@pytest.mark.parametrize(
    "way", ["device_id", "entity_id", "label_id", "area_id", "floor"]
)
async def test_a_target_follows_its_devices(home, field, way):
    hass = home.hass
    inside, outside = fleet(home, 2)
    area = ar.async_get(hass).async_create("Hall").id
    label = lr.async_get(hass).async_create("Mine").label_id
    ids = {"device_id": inside.id, "entity_id": inside.entities[0], "area_id": area}
    target = {"floor_id": "up"} if way == "floor" else {way: ids.get(way, label)}
    await home.add(**QUIET, **{field: target})
    is_empty = field == "target" and way not in ("device_id", "entity_id")
    assert ("source_empty" in home.issues) == is_empty
    dr.async_get(hass).async_update_device(inside.id, area_id=area, labels={label})
    ar.async_get(hass).async_update(area, floor_id="up")
    assert await watched(home) == {inside.id if field == "target" else outside.id}
    assert not home.issues


async def test_a_dropout_is_the_last_entity_going(home):
    (lamp,) = fleet(home, 1)
    status = lamp.add("sensor.status", **DIAGNOSTIC)
    helper = lamp.add("sensor.helper", platform="template", config_entry=None)
    for entity_id in (status, helper):
        home.hass.states.async_set(entity_id, "fine")
    await home.add(**FLAKY)
    await home.report(lamp.entities[0], "unavailable", "1")
    assert not home.events
    await blink(home, [lamp])
    lamp.drop()
    await home.until(3 * HOUR)
    assert (home.keys, notices(home)) == ([lamp.id] * 2, [(6, "triggered", "D0")])
    lamp.repeat()
    await home.until(5 * HOUR)
    assert notices(home)[1:] == [(4 * HOUR, "time", "D0")]


async def test_a_part_belongs_to_its_device(home):
    (strip,) = fleet(home, 1)
    registry = dr.async_get(home.hass)
    if not hasattr(registry, "async_get_or_create_child"):
        pytest.skip("This release has no child devices.")
    whole = strip.id
    strip.id = registry.async_get_or_create_child(
        config_entry_id=strip.entry.entry_id,
        identifiers={("zha", "outlet")},
        parent_device_id=whole,
    ).id
    await home.add(**FLAKY)
    await home.report(strip.add("switch.outlet"), "on")
    strip.drop()
    await home.wait(1)
    assert not home.keys
    await home.report("switch.outlet", "unavailable")
    assert home.keys == [whole]


async def test_restarts_and_reloads_are_no_dropouts(home):
    (lamp,) = fleet(home, 1)
    await home.add(**FLAKY)
    lamp.write("unavailable", restored=True)
    await blink(home, [lamp])
    lamp.entry.mock_state(home.hass, ConfigEntryState.UNLOAD_IN_PROGRESS)
    await blink(home, [lamp])
    lamp.entry.mock_state(home.hass, ConfigEntryState.NOT_LOADED)
    await home.restart(10, booting=True)
    lamp.drop()
    await home.finish_booting()
    await blink(home, [lamp])
    assert not home.events


@pytest.mark.parametrize("has_bridge", [False, True])
async def test_one_outage_is_one_notice(home, has_bridge):
    bridge = Device(home.hass, "bridge") if has_bridge else None
    devices = fleet(home, 20, via=bridge)
    await home.add(**FLAKY)
    for _ in range(3):
        await blink(home, devices)
        await home.wait(120)
    assert home.keys == [f"hub:{bridge.id if bridge else 'zha'}"] * 3
    for device in devices:
        device.drop()
    await home.wait(5 * HOUR)
    assert notices(home) == [(244, "triggered", "Bridge" if bridge else "zha")]
    assert sorted(home.triggers[0]["devices"]) == sorted(each.id for each in devices)
    assert "have dropped out together 2 times in 2 min" in home.triggers[0]["message"]


@pytest.mark.parametrize("bridge_goes", [False, True])
async def test_dropouts_wait_two_minutes_even_through_a_kill(home, bridge_goes):
    bridge = Device(home.hass, "bridge")
    devices = fleet(home, 6, via=bridge)[:2]
    await home.add(**FLAKY)
    await blink(home, devices)
    await home.kill(5)
    await blink(home, [bridge] if bridge_goes else [])
    await home.until(119)
    assert not home.keys
    await home.until(120)
    keys = [f"hub:{bridge.id}"] if bridge_goes else [each.id for each in devices]
    assert home.keys == keys


@pytest.mark.parametrize("apart", [1, 50, 110, 300])
async def test_a_slow_outage_is_one_dropout(home, apart):
    devices = fleet(home, 10)
    await home.add(**FLAKY)
    for device in devices:
        device.drop()
        await home.wait(apart)
    await home.wait(HOUR)
    assert home.keys == ["hub:zha" if apart < 120 else devices[0].id]


async def test_a_dead_device_hides_no_dropout_of_its_neighbour(home):
    dead, flaky, _ = fleet(home, 3)
    await home.add(**FLAKY | {"count_limit": 9})
    dead.drop()
    for _ in range(3):
        await home.wait(200)
        await blink(home, [flaky])
    await home.wait(120)
    assert home.keys == [dead.id, *[flaky.id] * 3]


async def test_integrations_that_drop_out_together_are_one_dropout(home):
    devices = [Device(home.hass, name, name) for name in ("tado", "ring", "nest")]
    await home.add(**FLAKY | {"count_limit": 1})
    await blink(home, devices)
    await home.restart(2 * 60)
    assert notices(home) == [(124, "triggered", "several integrations")]
    await home.wait(2 * HOUR)
    assert [each[1] for each in notices(home)] == ["triggered", "time"]


@pytest.mark.parametrize("is_named", [False, True])
async def test_what_is_carried_or_mostly_off_is_not_flaky_unless_named(home, is_named):
    phone = Device(home.hass, "phone", entities=["device_tracker.phone"])
    bulb = Device(home.hass, "bulb", entities=["light.bulb"])
    named = {"device_id": [phone.id, bulb.id]} if is_named else {}
    await home.add(**FLAKY | {"count_limit": 9}, target=named)
    await home.wait(60)
    for _ in range(3):
        await blink(home, [phone, bulb], 60)
        bulb.drop()
        await home.wait(600)
        bulb.repeat()
    counts = home.keys.count(phone.id), home.keys.count(bulb.id)
    assert counts == ((3, 6) if is_named else (0, 4))


async def test_a_node_that_is_marked_dead_has_dropped_out(home):
    node = ZWaveNode(home.hass, "lock")
    await home.add(**FLAKY)
    await home.report(node.status, "dead", "alive", "Dead")
    assert home.triggers[0]["message"] == "Lock has dropped out 2 times in 2 s"


async def test_added_up_there_are_no_hubs(home):
    devices = fleet(home, 6)
    await home.add(**FLAKY | {"rule": "tally", "grouping": "together"})
    await blink(home, devices)
    assert home.count == 6


async def test_a_sliding_window_is_each_devices_deadline(home):
    dead, *others = fleet(home, 5)
    await home.add(**QUIET)
    await live(home, others, 2 * HOUR, 700)
    dead.repeat()
    await home.settle()
    assert notices(home) == [(HOUR, "triggered", "D0"), (7000, "count", "D0")]
    assert "counted" not in home.types


@pytest.mark.parametrize("grouping", ["together", "distinct"])
async def test_added_up_any_device_will_do(home, grouping):
    devices = fleet(home, 4)
    await home.add(**QUIET | {"grouping": grouping})
    await live(home, devices[:2], 2 * HOUR)
    assert (home.count, home.events) == (2, [])
    await home.wait(HOUR)
    devices[3].report()
    await home.settle()
    assert home.types == ["windowexpired", "triggered", "cleared"]


async def test_what_is_no_sign_of_life(home):
    (lamp,) = fleet(home, 1)
    link, status = lamp.add("binary_sensor.link"), lamp.add("sensor.node", **DIAGNOSTIC)
    button = lamp.add("button.identify")
    await home.add(**QUIET)
    await home.until(HOUR)
    await home.report(link, "off", "off", device_class="connectivity")
    await home.report(button, home.iso_now)
    await home.report(lamp.entities[0], "unknown", "unavailable")
    dr.async_get(home.hass).async_update_device(lamp.id, name_by_user="Lamp")
    home.hass.states.async_set(lamp.entities[1], "0", {"friendly_name": "Lamp"})
    await home.report(link, None)
    await home.report(button, "unavailable")
    lamp.drop()
    await home.report(status, "alive", "dead")
    assert notices(home) == [(HOUR, "triggered", "D0")]


async def test_what_a_server_says_of_a_dead_node_is_no_all_clear(home):
    node = ZWaveNode(home.hass, "lock")
    await home.add(**QUIET)

    def come_back():
        home.hass.states.async_set(node.status, "alive")

    for step in (node.drop, node.look_for_firmware, come_back):
        await home.wait(2 * HOUR)
        step()
        await home.settle()
    assert notices(home) == [(HOUR, "triggered", "Lock"), (6 * HOUR, "count", "Lock")]


@pytest.mark.parametrize("category", [None, er.EntityCategory.DIAGNOSTIC])
async def test_a_connectivity_sensor_hides_no_dropout(home, category):
    node = EspNode(home.hass, "proxy", category)
    await home.add(**FLAKY)
    await blink(home, [node])
    assert home.keys == [node.id]


@pytest.mark.parametrize("order", [list, reversed])
async def test_relays_with_channels_drop_out_as_one(home, order):
    relays = [list(order(shelly_relay(home.hass, f"r{n}"))) for n in range(6)]
    await home.add(**FLAKY)
    for devices in (relays[0], [each for relay in relays for each in relay]):
        await blink(home, devices)
        await home.wait(200)
    assert home.keys == [
        f"hub:{relays[0][0 if order is list else -1].id}",
        "hub:shelly",
    ]


@pytest.mark.parametrize("are_late", [False, True])
@pytest.mark.parametrize("number", [0, 2**128 - 1], ids=["first ID", "last ID"])
async def test_a_bridge_lives_and_dies_with_its_devices(home, are_late, number):
    with patch("homeassistant.util.uuid.getrandbits", return_value=number):
        bridge = Device(home.hass, "bridge", "mqtt")
    if are_late:
        await home.add(**QUIET)
    devices = fleet(home, 5, via=bridge)
    if not are_late:
        await home.add(**QUIET)
    await live(home, devices, 2 * HOUR)
    await home.until(5 * HOUR)
    await live(home, devices, 7 * HOUR)
    assert notices(home) == [
        (3 * HOUR, "triggered", "Bridge"),
        (5 * HOUR + 600, "count", "Bridge"),
    ]


async def test_a_chatty_home_writes_next_to_nothing(home):
    devices = fleet(home, 6)
    await home.add(**QUIET)
    await live(home, devices, HOUR, 30)
    writes, size = (
        async_capture_events(home.hass, "state_changed"),
        home.file.stat().st_size,
    )
    await live(home, devices, 2 * HOUR, 30)
    assert len([each for each in writes if "pump" in each.data["entity_id"]]) <= 5
    assert home.file.stat().st_size - size < 6 * 1000


async def test_what_a_kill_loses_is_blind_time(home):
    (lamp,) = fleet(home, 1)
    await home.add(**QUIET | {"window": 300})
    await live(home, [lamp], 1700, 100)
    await home.kill(1)
    await live(home, [lamp], 3000, 100)
    assert not home.triggers


@pytest.mark.parametrize("minutes", [29, 36, 43])
async def test_a_kill_loses_no_more_than_a_quarter_of_an_hour(home, minutes):
    (lamp,) = fleet(home, 1)
    await home.add(**QUIET)
    await live(home, [lamp], minutes * 60, 60)
    await home.kill(1)
    assert home.entry.runtime_data.counter.now >= (minutes - 15) * 60_000


@pytest.mark.parametrize(
    "options",
    [
        QUIET | {"count_limit": 2},
        QUIET | {"clear_at": 2},
        FLAKY | {"count_when": "report"},
        FLAKY | {"window_mode": "automatic"},
        FLAKY | {"exclude": {"nonsense": 1}},
    ],
)
async def test_options_that_cannot_work(home, options):
    assert (await home.add(**options)).state is ConfigEntryState.SETUP_ERROR


async def test_the_limit_stays_one(home):
    await home.add(**QUIET | {"grouping": "together"})
    with pytest.raises(ServiceValidationError, match="must be 1"):
        await home.act("setcountlimit", count_limit=2)
