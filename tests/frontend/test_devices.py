"""What the card is told of devices, and leaving one out or putting it back."""

import pytest
from homeassistant.helpers import device_registry as dr

from ..devices import FLAKY, QUIET, Device, ZWaveNode, blink, fleet
from ..home import DAY, HOUR

AUTOMATIC = QUIET | {"window_mode": "automatic", "window": 7 * DAY}


def rows(picture):
    return {cycle["source"]["name"]: cycle for cycle in picture["cycles"]}


def by_name(picture):
    return {device["name"]: device for device in picture["devices"].values()}


async def learn_paces(home):
    """Let two devices report every hour, and every half hour, for five days."""
    fast, slow = Device(home.hass, "fast"), Device(home.hass, "slow")
    await home.add(**AUTOMATIC)
    for step in range(240):
        await home.wait(HOUR / 2)
        fast.report()
        if step % 2:
            slow.report()
        await home.settle()
    return fast, slow


async def test_a_silent_device_is_an_alert_with_its_pace(home, card):
    fast, slow = await learn_paces(home)
    for _ in range(10):
        await home.wait(HOUR / 2)
        fast.report()
    picture = await card.watch()
    (alert,) = picture["alerts"]
    assert (alert["name"], alert["device_id"]) == ("Slow", slow.id)
    assert (alert["reason"], alert["usual"]) == ("silent", HOUR * 1000)
    assert picture["now"] - alert["since"] == 5 * HOUR * 1000
    assert by_name(picture)["Slow"]["trouble"] == slow.id
    assert by_name(picture)["Fast"] == {
        "name": "Fast",
        "pace": "regular",
        "silence_limit": 2 * HOUR * 1000,
        "away_limit": HOUR * 1000,
    }
    ages = dict(zip(sorted(picture["devices"]), picture["ages"], strict=True))
    assert ages == {fast.id: 0, slow.id: 5 * HOUR}


async def test_each_device_says_how_it_is_watched_or_why_not(home, card):
    leak = Device(home.hass, "leak", entities=["sensor.leak_level"])
    leak.entities.append(
        leak.add("binary_sensor.leak", original_device_class="moisture")
    )
    leak.write("off")
    Device(home.hass, "phone", entities=["device_tracker.phone"])
    await home.add(**AUTOMATIC)
    await home.wait(60)
    devices = by_name(await card.watch())
    assert devices["Phone"] == {"name": "Phone", "unjudged": "carried"}
    assert devices["Leak"].keys() == {"name", "is_safety", "away_limit"}


async def test_an_outage_is_one_alert_that_its_devices_point_to(home, card):
    bridge = Device(home.hass, "bridge")
    devices = fleet(home, 4, via=bridge)
    await home.add(**QUIET)
    await home.wait(HOUR / 2)
    for device in devices:
        device.drop()
    for _ in range(3):
        bridge.report()
        await home.wait(HOUR / 2)
    picture = await card.watch()
    (alert,) = picture["alerts"]
    assert (alert["name"], alert["is_hub"]) == ("Bridge", True)
    assert (alert["device_id"], alert["reason"]) == (bridge.id, "unavailable")
    assert {
        key
        for key, device in picture["devices"].items()
        if device.get("trouble") == alert["key"]
    } == {device.id for device in devices}


@pytest.mark.parametrize(
    ("integrations", "page"), [(["zha"] * 3, "zha"), (["zha", "hue", "mqtt"], None)]
)
async def test_an_outage_leads_to_an_integration_only_if_it_has_one(
    home, card, integrations, page
):
    devices = [Device(home.hass, f"d{n}", each) for n, each in enumerate(integrations)]
    await home.add(**FLAKY)
    await blink(home, devices, 150)
    (source,) = (cycle["source"] for cycle in (await card.watch())["cycles"])
    assert (source["is_hub"], source["device_id"]) == (True, None)
    assert source["integration"] == page


async def test_only_the_devices_that_differ_are_sent_again(home, card):
    node, devices = ZWaveNode(home.hass, "lock"), fleet(home, 100)
    await home.add(**QUIET)
    await home.wait(60)
    first = await card.watch()
    assert (first["is_whole"], len(first["devices"])) == (True, 101)
    for device in devices:
        device.report()
        await home.wait(0.5)
    assert not await card.events()
    await home.wait(11)
    (later,) = await card.events()
    assert (later["is_whole"], later["devices"]) == (False, {})
    assert len(later["ages"]) == 101
    assert sum(age is not None and age <= 61 for age in later["ages"]) == 100

    node.drop()
    (changed,) = (await card.latest())["devices"].values()
    assert (changed["name"], changed["away"]) == ("Lock", "dead")
    dr.async_get(home.hass).async_remove_device(node.id)
    await home.wait(5)
    assert (await card.events())[-1]["devices"] == {node.id: None}
    await home.act("disable")
    assert (await card.latest())["is_disabled"]


async def test_the_picture_is_whole_again_after_the_counter_was_absent(home, card):
    Device(home.hass, "tv")
    await home.add(**QUIET)
    await card.watch()
    await home.unload()
    assert await card.latest() == {"absent": "waiting"}
    await home.load()
    await home.wait(1)
    picture = next(each for each in await card.events() if "absent" not in each)
    assert (picture["is_whole"], list(by_name(picture))) == (True, ["Tv"])


async def test_reports_that_count_together_are_sent_seldom(home, card):
    devices = fleet(home, 100)
    await home.add(**QUIET | {"grouping": "together"})
    await home.wait(60)
    await card.watch()
    for device in devices:
        device.report()
        await home.wait(0.3)
    assert 2 <= len(await card.events()) <= 4
    await home.act("disable")
    assert (await card.latest())["is_disabled"]


async def test_a_counter_that_judges_devices_cannot_be_tuned(home, card):
    Device(home.hass, "tv")
    await home.add(**QUIET)
    for command, fields in {"tune": {}, "apply": {"changes": {"window": 60}}}.items():
        answer = await card.ask(command, **fields)
        assert answer["error"]["translation_key"] == "nothing_to_tune"
        assert "so it has nothing to tune" in answer["error"]["message"]
    assert home.entry.options["window"] == HOUR


async def test_leaving_one_out_keeps_what_the_others_have_learnt(home, card):
    fast, _ = await learn_paces(home)
    before = by_name(await card.watch())["Slow"]
    for _ in range(2):
        assert (await card.ask("exclude", device_id=fast.id))["success"]
    await card.latest()
    assert by_name(await card.watch()) == {"Slow": before}
    assert home.entry.options["exclude"] == {"device_id": [fast.id]}


@pytest.mark.parametrize("options", [FLAKY, QUIET])
async def test_a_device_can_be_put_back(home, card, open_card, options):
    tv, lamp = Device(home.hass, "tv"), Device(home.hass, "lamp")
    await home.add(**options, exclude={"device_id": [tv.id, lamp.id], "area_id": "a"})
    assert {each["name"] for each in (await card.watch())["left_out"]} == {"Tv", "Lamp"}
    assert (await (await open_card(True)).watch())["left_out"] == []
    for device in (tv, tv, lamp):
        assert (await card.ask("include", device_id=device.id))["success"]
    assert (await card.latest())["left_out"] == []
    assert home.entry.options["exclude"] == {"area_id": ["a"]}
    if options is FLAKY:
        await blink(home, [tv], 150)
        assert rows(await card.latest()).keys() == {"Tv"}
    else:
        assert by_name(await (await open_card()).watch()).keys() == {"Tv", "Lamp"}


async def test_leaving_two_out_keeps_the_other_counts_and_a_set_limit(home, card):
    devices = fleet(home, 3)
    await home.add(**FLAKY, exclude={"area_id": "attic"})
    await home.act("setcountlimit", count_limit=3)
    for blinking in (devices[1:], *[devices[:1]] * 3):
        await blink(home, blinking, 150)
    assert len(home.triggers) == 1
    await card.watch()
    for device in devices[:2]:
        await card.ask("exclude", device_id=device.id)
        await home.settle()
    picture = await card.latest()
    assert {name: row["count"] for name, row in rows(picture).items()} == {"D2": 1}
    assert picture["limit"] == 3
    assert [each["cause"] for each in home.events if each["type"] == "cleared"] == [
        "left"
    ]
    assert home.entry.options["exclude"]["area_id"] == ["attic"]


@pytest.mark.parametrize(("options", "is_device"), [({}, True), (FLAKY, False)])
async def test_only_a_device_can_be_left_out(home, card, options, is_device):
    device = Device(home.hass, "tv")
    await home.add(**options)
    answer = await card.ask("exclude", device_id=device.id if is_device else "nothing")
    assert answer["error"]["translation_key"] == "not_a_watched_device"
    answer = await card.ask("exclude", "sensor.tv", device_id=device.id)
    assert answer["error"]["translation_key"] == "no_counter"


async def test_only_a_counter_of_devices_can_put_one_back(home, card):
    await home.add()
    answer = await card.ask("include", device_id=Device(home.hass, "tv").id)
    assert answer["error"]["translation_key"] == "not_a_watched_device"


@pytest.mark.parametrize("command", ["exclude", "include"])
async def test_only_an_admin_may_choose_the_devices(home, open_card, command):
    device = Device(home.hass, "tv")
    await home.add(**QUIET)
    card = await open_card(True)
    answer = await card.ask(command, device_id=device.id)
    assert answer["error"]["code"] == "unauthorized"
    assert not (await card.watch())["is_admin"]
