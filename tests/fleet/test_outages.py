"""Devices that fail together are one episode, which hides no other fault."""

import pytest

from ..home import DAY, HOUR, MINUTE
from .house import STOPPED


def ids(devices):
    return sorted(each.id for each in devices)


async def bridged(home, house, days=2):
    bridge = house.device("bridge")
    devices = house.steady(*"abcde", via=bridge)
    await home.add(**STOPPED)
    await house.live(days * DAY)
    return bridge, devices


@pytest.mark.parametrize("shared", ["bridge", "integration", "nothing"])
async def test_an_outage_is_named_by_what_is_shared_from_the_first_day(
    home, house, shared
):
    bridge = house.device("bridge") if shared == "bridge" else None
    devices = [
        house.device(
            name, via=bridge, integration=name if shared == "nothing" else "zha"
        )
        for name in "abc"
    ] + [bridge] * bool(bridge)
    await home.add(**STOPPED)
    for device in devices:
        await home.wait(2 * MINUTE)
        device.drop()
    await home.wait(3 * HOUR)
    for device in devices:
        device.repeat()
    await home.wait(2 * MINUTE)
    key = {"integration": "zha", "nothing": "several"}.get(shared) or bridge.id
    assert [
        (each["type"], each["key"], sorted(each["devices"])) for each in home.events
    ] == [(event, f"hub:{key}", ids(devices)) for event in ("triggered", "cleared")]


async def test_a_stuck_radio_is_one_notice_and_its_cache_is_no_all_clear(home, house):
    _, devices = await bridged(home, house)
    house.stop(*devices)
    await home.wait(3 * HOUR)
    for step in ("drop", "repeat"):
        for device in devices:
            getattr(device, step)()
        await home.wait(2 * MINUTE)
    await house.reboot(60)
    await home.wait(DAY)
    (row, *_) = (await home.act("query", response=True))["keys"]
    assert (row["state"], row["window"], sorted(row["devices"])) == (
        "active",
        None,
        ids(devices),
    )
    house.chatty += devices[1:]
    await house.live(3 * HOUR)
    assert house.said == [
        "5 devices of Bridge have fallen silent (for 1 h 27 min): A, B, C, D, E",
        "count",
        "A has been silent for 1 day 5 h, and usually reports every 30 min",
    ]


async def test_a_blip_is_no_outage_though_a_device_falls_due_in_it(home, house):
    _, (dead, *others) = await bridged(home, house)
    house.stop(dead)
    await house.live(2 * HOUR - MINUTE)
    house.stop(*others, drop=True)
    await home.wait(2 * MINUTE)
    assert [each["key"] for each in home.triggers] == [dead.id]


async def test_the_death_of_its_one_chatty_device_is_not_the_hubs(home, house):
    bridge = house.device("bridge")
    (plug,) = house.steady("plug", via=bridge)
    for name in "abcde":
        house.device(name, via=bridge)
    await home.add(**STOPPED)
    await house.live(4 * DAY)
    house.stop(plug)
    await home.wait(DAY)
    assert [each["key"] for each in home.triggers] == [plug.id]


async def test_a_device_that_is_back_is_judged_alone_and_a_second_outage_is_numbered(
    home, house
):
    bridge, devices = await bridged(home, house)
    more = house.steady(*"fgh", via=bridge)
    await house.live(2 * DAY)
    house.stop(*devices, drop=True)
    await house.live(2 * HOUR)
    house.chatty.append(devices[0])
    await house.live(2 * HOUR)
    house.stop(devices[0], drop=True)
    await house.live(2 * HOUR)
    house.stop(*more, drop=True)
    await house.live(2 * HOUR)
    hub = f"hub:{bridge.id}"
    assert [each["key"] for each in home.triggers] == [hub, devices[0].id, f"{hub}#2"]
    assert home.triggers[2]["key_name"] == "Bridge"


@pytest.mark.parametrize(("is_hub_heard", "notices"), [(False, 1), (True, 2)])
async def test_a_latecomer_joins_only_while_its_hub_is_unheard(
    home, house, is_hub_heard, notices
):
    bridge, devices = await bridged(home, house)
    leak = house.leak(via=bridge)
    house.stop(*devices[is_hub_heard:], drop=True)
    await house.live(6 * HOUR)
    leak.drop()
    await house.live(2 * HOUR)
    assert len(home.triggers) == notices


async def test_devices_that_are_left_out_leave_the_outage(home, house):
    _, devices = await bridged(home, house)
    house.stop(*devices, drop=True)
    await home.wait(2 * HOUR)
    await home.edit(exclude={"device_id": ids(devices[1:])})
    assert len(house.said) == 1
    await home.act("reset")
    assert home.events[-1]["devices"] == [devices[0].id]
    await home.wait(HOUR)
    await home.edit(exclude={"device_id": ids(devices)})
    assert house.said[1:] == ["command", "A has been unavailable for 3 h", "left"]


async def test_an_outage_ends_when_all_its_devices_are_left_out(home, house):
    _, devices = await bridged(home, house)
    house.stop(*devices, drop=True)
    await home.wait(2 * HOUR)
    await home.edit(exclude_integrations=["zha"])
    assert house.said[1:] == ["left"]


async def test_outages_teach_nothing_until_the_third(home, house):
    _, devices = await bridged(home, house)
    limits = []
    for _ in range(3):
        house.stop(*devices, drop=True)
        await home.wait(6 * HOUR)
        house.chatty += devices
        await house.live(DAY)
        limits.append(house.standing(devices[0]).away_limit // HOUR // 1000)
    assert (limits, await house.window_of(devices[0])) == ([1, 1, 13], 2)
