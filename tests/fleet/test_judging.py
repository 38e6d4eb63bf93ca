"""Which devices are judged, by what, and what ends an alert about one."""

import pytest
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import (
    device_registry as dr,
    entity_registry as er,
    label_registry as lr,
)

from ..devices import DIAGNOSTIC, ZWaveNode
from ..home import DAY, HOUR, MINUTE
from .house import STOPPED


async def test_a_steady_device_is_told_of_by_its_own_pace(home, house):
    (freezer,) = house.steady("freezer")
    await home.add(**STOPPED)
    assert await house.window_of(freezer) is None
    await house.live(DAY + HOUR)
    assert await house.window_of(freezer) == 2
    house.stop(freezer)
    await house.live(5 * HOUR)
    freezer.report()
    await home.settle()
    assert house.said == [
        "Freezer has been silent for 2 h, and usually reports every 30 min",
        "count",
    ]
    assert home.triggers[0]["title"] == "Pump: something has stopped working"
    assert await house.window_of(freezer) == 2


async def test_a_device_that_was_dead_at_first_does_not_teach_that(home, house):
    freezer = house.device("freezer")
    await home.add(**STOPPED)
    await home.wait(3 * DAY)
    house.chatty.append(freezer)
    await house.live(DAY + HOUR)
    assert await house.window_of(freezer) == 2


async def test_a_judged_counter_has_no_count_and_no_limit(home, house):
    await home.add(**STOPPED | {"grouping": "together"})
    await home.edit(grouping="separate")
    assert sorted(er.async_get(home.hass).entities) == [
        "binary_sensor.pump",
        "sensor.pump",
        "switch.pump_enabled",
    ]


@pytest.mark.parametrize(
    "device_class", ["moisture", "smoke", "gas", "carbon_monoxide"]
)
async def test_a_safety_sensor_is_judged_from_its_first_minute(
    home, house, device_class
):
    await home.add(**STOPPED)
    alarm = house.device("alarm", "binary_sensor", device_class)
    home.hass.states.async_set(alarm.add("device_tracker.alarm", **DIAGNOSTIC), "home")
    await home.wait(MINUTE)
    alarm.drop()
    await home.wait(HOUR)
    assert house.said == ["Alarm has been unavailable for 1 h"]


async def test_no_habit_lets_a_safety_sensor_be_away_for_over_a_day(home, house):
    leak = house.leak()
    await home.add(**STOPPED)
    for _ in range(3):
        leak.drop()
        await home.wait(2 * DAY)
        leak.repeat()
        await home.wait(HOUR)
    assert house.standing(leak).away_limit == DAY * 1000


async def test_what_gives_no_evidence_is_not_judged(home, house):
    phone = house.device("phone", "device_tracker")
    tv, old = house.device("tv", "media_player"), house.device("old")
    remote = house.device("remote", "event")
    old.drop()
    await home.add(**STOPPED)
    for _ in range(4):
        house.stop(phone, tv, drop=True)
        await home.wait(21 * HOUR)
        phone.report()
        tv.report()
        await home.wait(3 * HOUR)
    guest = house.device("guest")
    await home.wait(HOUR)
    house.stop(phone, tv, guest, drop=True)
    await home.wait(8 * DAY)
    assert not house.said
    reasons = [
        house.standing(each).unjudged for each in (phone, tv, old, guest, remote)
    ]
    assert reasons == ["carried", "often_away", "never_seen", "new", None]
    keys = (await home.act("query", response=True))["keys"]
    assert [each["window"] for each in keys] == [None] * 5


@pytest.mark.parametrize(
    ("domain", "days", "hours"), [("switch", 4, 1), ("light", 4, 24), ("switch", 2, 24)]
)
async def test_what_is_always_there_is_missed(home, house, domain, days, hours):
    device = house.device("it", domain)
    await home.add(**STOPPED)
    await home.wait(days * DAY)
    device.drop()
    await home.wait(2 * DAY)
    assert [each["at"] for each in home.triggers] == [days * DAY + hours * HOUR]


async def test_a_bad_spell_lengthens_a_watch_and_does_not_end_it(home, house):
    lamp = house.device("lamp", "light")
    await home.add(**STOPPED)
    for step, hours in ((lamp.repeat, 96), (lamp.drop, 20), (lamp.repeat, 1)):
        step()
        await home.wait(hours * HOUR)
    lamp.drop()
    await home.wait(3 * DAY)
    assert house.said == ["Lamp has been unavailable for 1 day 16 h"]


async def test_an_inverter_may_sleep_but_not_for_two_nights(home, house):
    inverter = house.device("inverter")
    await home.add(**STOPPED)
    for _ in range(6):
        inverter.report()
        await home.wait(10 * HOUR)
        inverter.drop()
        await home.wait(14 * HOUR)
    await home.wait(DAY)
    assert house.said == ["Inverter has been unavailable for 1 day 4 h"]


async def test_a_slow_meter_is_known_by_its_beat(home, house):
    meter, switch = house.device("meter"), house.device("timed", "switch")
    await home.add(**STOPPED)
    for _ in range(30):
        await home.wait(6 * HOUR)
        meter.report()
        switch.report()
    assert [await house.window_of(each) for each in (meter, switch)] == [18, None]


async def test_doors_are_judged_only_while_the_home_is_lived_in(home, house):
    doors = [house.device(name, "binary_sensor", "door") for name in ("a", "b", "c")]
    await home.add(**STOPPED)

    async def use(some, days):
        for _ in range(2 * days):
            await home.wait(12 * HOUR)
            for door in some:
                door.report()

    await use(doors, 7)
    await home.wait(7 * DAY)
    assert (house.said, await house.window_of(doors[0])) == ([], None)
    await use(doors, 1)
    assert await house.window_of(doors[0]) == 48
    await use(doors[1:], 3)
    assert house.said == ["A has been silent for 2 days"]


@pytest.mark.parametrize("way", ["device_id", "label_id"])
async def test_a_device_that_is_chosen_is_always_judged(home, house, way):
    phone = house.device("phone", "device_tracker")
    lr.async_get(home.hass).async_create("Mine")
    dr.async_get(home.hass).async_update_device(phone.id, labels={"mine"})
    target = {way: phone.id if way == "device_id" else "mine"}
    await home.add(**STOPPED | {"window": DAY}, target=target)
    await home.wait(DAY)
    assert house.said == ["Phone has been silent for 1 day"]


async def test_a_status_and_a_link_are_believed_through_a_restart(home, house):
    lock = ZWaveNode(home.hass, "lock")
    valve = house.device("valve", integration="tado")
    link = valve.add("binary_sensor.link", original_device_class="connectivity")
    await home.report(link, "on")
    await home.add(**STOPPED)
    await home.wait(4 * DAY)
    lock.drop()
    await home.report(link, "off")
    await home.wait(HOUR / 2)
    await house.reboot(DAY, lambda: home.hass.states.async_set(lock.status, "unknown"))
    valve.repeat()
    await home.wait(HOUR)
    assert house.said == [
        "Lock has been reported as dead or offline for 1 h",
        "Valve has been disconnected for 1 h",
    ]


async def test_a_link_that_means_something_else_is_found_out(home, house):
    (vacuum,) = house.steady("vacuum")
    mop = vacuum.add("binary_sensor.mop", original_device_class="connectivity")
    await home.report(mop, "off")
    await home.add(**STOPPED)
    await house.live(2 * DAY)
    await home.report(mop, "on", "off")
    await house.live(DAY)
    assert not house.said


@pytest.mark.parametrize("between", ["unknown", "unavailable", None, "restart", "kill"])
async def test_a_value_that_comes_back_is_no_report_unless_it_differs(
    home, house, between
):
    (tank,) = house.steady("tank")
    await home.add(**STOPPED)
    await house.live(2 * DAY)
    # This one comes so soon that it is only written down.
    await home.wait(5)
    tank.report()
    house.stop(tank)
    await home.wait(3 * HOUR)
    for step in (tank.repeat, tank.report):
        assert len(house.said) == 1
        if between in ("restart", "kill"):
            await (home.kill(60) if between == "kill" else house.reboot(60))
        await home.report(
            "sensor.tank",
            between if between != "restart" and between != "kill" else None,
        )
        await home.wait(2 * HOUR)
        step()
        await home.wait(HOUR)
    assert house.said[1:] == ["count"]


@pytest.mark.parametrize(
    ("how", "cause", "after"),
    [
        ("alone", "count", 2 * MINUTE),
        ("start", "left", 2 * DAY),
        ("reload", "left", 2 * DAY),
        ("company", "left", 2 * DAY),
    ],
)
async def test_a_return_is_an_all_clear_unless_it_may_be_a_cache(
    home, house, how, cause, after
):
    leak, other = house.leak(), house.leak("other")
    await home.add(**STOPPED)
    leak.drop()
    await home.wait(3 * HOUR)
    if how == "start":
        await house.reboot(60)
    elif how == "reload":
        leak.write("unavailable", restored=True)
    await home.wait(30 * MINUTE)
    for step in ("drop", "repeat") if how == "company" else ():
        getattr(other, step)()
    leak.repeat()
    back = home.now
    await home.wait(3 * DAY)
    assert (house.said[1:], home.events[-1]["at"]) == ([cause], back + after)


async def test_downtime_is_neither_silence_nor_absence(home, house):
    (freezer,), leak = house.steady("freezer"), house.leak()
    await home.add(**STOPPED)
    await house.live(2 * DAY)
    leak.drop()
    await house.reboot(3 * DAY)
    leak.repeat()
    await house.live(DAY)
    assert (house.said, await house.window_of(freezer)) == ([], 2)


@pytest.mark.parametrize("action", ["reset", "reset_key", "stop", "switch", "edit"])
async def test_commands_and_edits_lose_nothing_that_was_learnt(home, house, action):
    (freezer,) = house.steady("freezer")
    await home.add(**STOPPED)
    await house.live(2 * DAY)
    house.stop(freezer)
    await home.wait(3 * HOUR)
    if action == "edit":
        await home.edit(window=DAY)
    elif action == "switch":
        await home.act("disable")
        await home.restart(60)
        await home.wait(DAY)
        await home.act("enable")
    else:
        key = {"key": freezer.id} if action == "reset_key" else {}
        await home.act(action.removesuffix("_key"), **key)
    await home.wait(2 * HOUR - 1)
    assert house.said[1:] == ([] if action == "edit" else ["command"])
    await home.wait(1)
    assert (home.verdict.state, await house.window_of(freezer)) == ("on", 2)


async def test_set_window_and_count_work_on_devices(home, house):
    lamp = house.device("lamp")
    await home.add(**STOPPED | {"window_mode": "sliding"})
    await home.wait(2 * HOUR)
    await home.act("setwindow", window=HOUR)
    await home.wait(1)
    assert (await home.act("count", response=True, key=lamp.id))["counted"]
    assert house.said == ["Lamp has been silent for 2 h", "count"]
    with pytest.raises(ServiceValidationError, match="no device with that ID"):
        await home.act("count", key="invented")


async def test_an_episode_ends_if_an_edit_takes_its_ground_away(home, house):
    house.device("lamp")
    await home.add(**STOPPED | {"window_mode": "sliding", "window": HOUR})
    await home.wait(HOUR)
    await home.edit(window_mode="automatic")
    assert house.said[1:] == ["edit"]


async def test_a_rename_is_no_report_and_a_removal_ends_the_episode(home, house):
    (tank,) = house.steady("tank")
    await home.add(**STOPPED)
    await house.live(2 * DAY)
    house.stop(tank)
    await home.wait(3 * HOUR)
    er.async_get(home.hass).async_update_entity("sensor.tank", new_entity_id="sensor.b")
    await home.report("sensor.tank", None)
    await home.report("sensor.b", str(tank.value))
    await home.wait(HOUR)
    assert len(house.said) == 1
    dr.async_get(home.hass).async_remove_device(tank.id)
    await home.settle()
    assert house.said[1:] == ["left"]


async def test_disabling_the_entity_that_reports_raises_no_alarm(home, house):
    (door,) = house.steady("door")
    await home.report(door.add("binary_sensor.door"), "off")
    await home.add(**STOPPED)
    await house.live(2 * DAY)
    house.stop(door)
    er.async_get(home.hass).async_update_entity(
        "sensor.door", disabled_by=er.RegistryEntryDisabler.USER
    )
    await home.wait(DAY)
    assert (house.said, await house.window_of(door)) == ([], None)
