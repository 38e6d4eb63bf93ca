"""A small random home: the recorder and a kill must not change what is said of it."""

import random

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from ..home import DAY, HOUR, MINUTE
from .house import STOPPED, House

STEP = 20 * MINUTE
DAYS = 9


@pytest.fixture
def recorder_config():
    return {"commit_interval": 3000}


def plan(house, rng):
    """Return what is done at each step, and the devices that are dead in the end."""
    hub = house.device("hub")
    steady = [
        house.device(f"climate{n}", "sensor", "temperature", via=hub) for n in range(5)
    ]
    cloud = [house.device(name, integration=name) for name in ("tado", "ring", "nest")]
    leak, tv = house.leak(), house.device("tv", "media_player", integration="cast")
    inverter = house.device("inverter", integration="fronius")
    steps = [[] for _ in range(DAYS * DAY // STEP)]

    def at(hours, *actions):
        steps[int(hours * HOUR) // STEP] += actions

    outage, (silent, gone) = rng.uniform(100, 120), rng.sample(steady, 2)
    deaths = {each: rng.uniform(130, 200) for each in (silent, gone, leak)}
    for device in (*steady, *cloud):
        every = rng.choice([1, 2, 3])
        for step in range(0, len(steps), every):
            hours = step * STEP / HOUR
            is_out = device in cloud and outage - 1 < hours < outage + 3
            if hours < deaths.get(device, 999) and not is_out and rng.random() > 0.02:
                steps[step].append(device.report)
    at(outage, *(each.drop for each in cloud))
    for device in (gone, leak):
        at(deaths[device] + 0.5, device.drop)
    for day in range(0, 24 * DAYS, 24):
        at(day + rng.uniform(0, 1), tv.report, inverter.report)
        at(day + rng.uniform(2, 5), tv.drop)
        at(day + 9, inverter.drop)
    return steps, {each.id for each in deaths}


async def play(home, steps, between=None):
    for number, actions in enumerate(steps):
        await home.until((number + 1) * STEP)
        for action in actions:
            action()
        if between:
            await between(number)


def said_by(home, name):
    return [
        (event["key"], event.get("cause"))
        for event in home.events
        if event["name"] == name and event["type"] in ("triggered", "cleared")
    ]


@pytest.mark.parametrize("seed", range(2))
async def test_the_first_day_agrees_with_having_watched_live(recorded_home, seed):
    home = recorded_home
    steps, dead = plan(House(home), random.Random(seed))
    live = await home.add(**STOPPED, name="Live")
    await home.fill()
    await play(home, steps)
    await async_wait_recording_done(home.hass)
    late = await home.add(**STOPPED, name="Late")
    await home.fill()
    await home.wait(1)

    assert {key for key, _ in said_by(home, "Late")} == dead
    assert (
        set(home.hass.states.get("binary_sensor.live").attributes["active_keys"])
        == dead
    )
    watched, studied = (
        {each.key: each[:7] for each in entry.runtime_data.devices.overview().devices}
        for entry in (live, late)
    )
    assert studied == watched


@pytest.mark.parametrize("seed", range(2))
async def test_a_kill_changes_no_verdict(home, house, seed):
    rng = random.Random(seed)
    steps, dead = plan(house, rng)
    await home.add(**STOPPED, name="Calm")
    await home.add(**STOPPED, name="Killed")

    async def sometimes_kill(_):
        if rng.random() < 0.05:
            await home.wait(rng.choice([0, 2, 500]))
            await home.kill()

    await play(home, steps, sometimes_kill)
    calm = said_by(home, "Calm")
    assert calm[:2] == [("hub:several", None), ("hub:several", "count")]
    assert {key for key, _ in calm[2:]} == dead
    assert sorted(said_by(home, "Killed"), key=str) == sorted(calm, key=str)
