"""Backtests of whole devices, held against what live counting did."""

import random
from unittest.mock import patch

import pytest
from homeassistant.exceptions import HomeAssistantError
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from ..devices import Device
from ..home import DOMAIN, at
from .harness import reboot

HOUR = 3600
FLAKY = {
    "kind": "device",
    "count_when": "dropout",
    "rule": "too_often",
    "grouping": "separate",
    "count_limit": 2,
    "window": 600,
}
QUIET = FLAKY | {
    "count_when": "report",
    "rule": "too_rarely",
    "count_limit": 1,
    "window": 2 * HOUR,
}

pytestmark = pytest.mark.usefixtures("recorded_home")


async def backtest(home, **fields):
    await async_wait_recording_done(home.hass)
    return await home.act("backtest", response=True, **fields)


def by_name(result, figure):
    return {each["name"]: each[figure] for each in result["sources"]}


async def check_dropouts_against_live_counting(home, seed=0):
    rng, hass = random.Random(seed), home.hass
    bridge = Device(hass, "bridge")
    devices = [Device(hass, f"bulb{n}", via=bridge) for n in range(6)]
    devices += [bridge, Device(hass, "plug", "shelly")]
    await home.wait(1)
    await home.add(**FLAKY | {"window": HOUR})
    for _ in range(80):
        await home.wait(rng.choice([1, 7, 45, 400]))
        for device in rng.sample(devices, rng.choice([1, 1, 1, 6])):
            half = device.entities[0], rng.choice(["unavailable", "unknown"])
            step = rng.choice([device.drop, device.report, device.repeat, None])
            step() if step else hass.states.async_set(*half)
            await home.wait(0.01)
    await home.wait(601)

    result = await backtest(home)
    counts = {each["key"]: each["candidates"] for each in result["sources"]}
    assert counts == {key: home.keys.count(key) for key in {*counts, *home.keys}}
    assert counts[f"hub:{bridge.id}"]
    assert result["triggers"] == len(home.triggers) > 0
    assert "reloads" in result["summary"]


@pytest.mark.parametrize("seed", range(2))
async def test_dropouts_are_those_of_live_counting(home, seed):
    await check_dropouts_against_live_counting(home, seed)


async def test_a_removal_and_a_stop_are_no_dropouts(home):
    plug = Device(home.hass, "plug", entities=["sensor.plug"])
    await home.add(**FLAKY)
    await home.report("sensor.plug", None, "1", None, "unavailable", "1")
    with patch.object(home, "finish_booting"):
        await reboot(home, 10)
    await home.report("sensor.plug", "unavailable", "1")
    await home.finish_booting()
    await home.report("sensor.plug", "unavailable")
    result = await backtest(home)
    assert (result["candidates"], result["sources"][0]["key"]) == (1, plug.id)


async def test_a_device_that_was_there_before_the_period_can_drop_out(home):
    Device(home.hass, "plug", entities=["sensor.plug"])
    await home.add(**FLAKY)
    await home.wait(100)
    await home.report("sensor.plug", "unavailable")
    assert (await backtest(home, duration=50))["candidates"] == 1


async def check_silences(home):
    devices = [Device(home.hass, f"bulb{n}") for n in range(6)]
    link = devices[1].add("binary_sensor.link", original_device_class="connectivity")
    home.hass.states.async_set(link, "on", {"device_class": "connectivity"})
    Device(home.hass, "secret", "shelly")
    for step in range(1, 61):
        await home.wait(600)
        for device in devices[2:]:
            device.report()
        if step == 6:
            devices[0].report()
        if step == 30:
            # None of these is a change of real value.
            devices[0].write("1", battery=5)
            devices[0].drop()
            devices[0].repeat()
            devices[0].write("dead")
            home.hass.states.async_set(link, "off", {"device_class": "connectivity"})
    await home.add(**QUIET)
    result = await backtest(home)
    silences = by_name(result, "longest_silence")
    assert (silences["Bulb0"], silences["Bulb1"]) == (9 * HOUR, 10 * HOUR)
    assert (silences["Bulb2"], len(silences)) == (600, 6)
    assert (result["triggers"], result["candidates"]) == (2, None)
    assert (result["longest_silence"], result["longest_episode"]) == (36_000, 28_800)
    assert result["times"] == [at(2 * HOUR), at(3 * HOUR)]
    assert result["summary"].endswith("Secret)")
    # All of the past teaches, but only the alerts within the duration count.
    result = await backtest(home, duration=7.5 * HOUR)
    assert (result["triggers"], result["covered_from"]) == (1, at(2.5 * HOUR))
    assert (await backtest(home, window=9.5 * HOUR))["triggers"] == 1


async def test_silences_go_by_changes_of_real_value(home):
    await check_silences(home)


@pytest.mark.parametrize("has_bridge", [False, True])
async def test_a_silent_hub_is_blamed_and_not_its_devices(home, has_bridge):
    bridge = Device(home.hass, "bridge") if has_bridge else None
    devices = [Device(home.hass, f"bulb{n}", via=bridge) for n in range(5)]
    for pause in (HOUR, 5 * HOUR, HOUR):
        await home.wait(pause)
        for device in devices:
            device.report()
    await home.add(**QUIET)
    result = await backtest(home)
    hub = f"hub:{bridge.id if bridge else 'zha'}"
    assert (result["triggers"], result["sources"][0]["key"]) == (1, hub)


async def test_a_backtest_watches_the_devices_that_its_window_would(home):
    Device(home.hass, "plug")
    Device(home.hass, "remote", entities=["event.remote"])
    await home.wait(3 * HOUR)
    await home.add(**QUIET | {"window_mode": "automatic"})
    await home.fill()
    assert by_name(await backtest(home), "triggers") == {"Plug": 0, "Remote": 0}
    assert by_name(await backtest(home, window_mode="sliding"), "triggers") == {
        "Plug": 1
    }


async def test_devices_that_count_as_one_are_silent_only_together(home):
    devices = [Device(home.hass, name) for name in ("a", "b", "secret")]
    for step, pause in enumerate([300] * 12 + [3 * HOUR, 300]):
        await home.wait(pause)
        devices[step % 2].report()
        devices[2].report()
    await home.add(**QUIET | {"grouping": "together"})
    result = await backtest(home)
    assert (result["triggers"], result["longest_silence"]) == (1, 3 * HOUR)
    assert result["left_out"] == [devices[2].id]
    assert result["summary"].endswith("real silences may be shorter")


async def test_a_restart_is_neither_silence_nor_a_sign_of_life(home):
    device = Device(home.hass, "plug")
    for _ in range(3):
        await home.wait(600)
        device.report()
    await home.add(**QUIET)
    await home.wait(HOUR)
    with patch.object(home, "finish_booting"):
        await reboot(home, 10 * HOUR)
    for entity_id in device.entities:
        home.hass.states.async_remove(entity_id)
    device.repeat()
    await home.finish_booting()
    await home.wait(2 * HOUR)
    result = await backtest(home)
    assert result["triggers"] == 1
    assert result["longest_silence"] == pytest.approx(3 * HOUR, abs=5)


@pytest.mark.parametrize("options", [FLAKY, QUIET])
@pytest.mark.parametrize(
    ("names", "reason"), [([], "no_entities"), (["secret"], "not_recorded")]
)
async def test_it_says_why_there_is_no_backtest(home, options, names, reason):
    for name in names:
        Device(home.hass, name)
    await home.add(**options)
    with pytest.raises(HomeAssistantError) as raised:
        await backtest(home)
    error = raised.value
    assert (error.translation_domain, error.translation_key) == (DOMAIN, reason)
