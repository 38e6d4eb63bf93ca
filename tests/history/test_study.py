"""A fleet that reads a few rows agrees with one that heard every write."""

import random

import pytest
from homeassistant.core import CoreState
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.windowed_counter.fleet.fleet import Fleet
from custom_components.windowed_counter.fleet.model import (
    Entity,
    Profile,
    Resumed,
    Terms,
    Wrote,
)
from custom_components.windowed_counter.history.devices import async_study
from custom_components.windowed_counter.runner.clock import wall_time
from custom_components.windowed_counter.settings.errors import CounterError

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
TERMS = Terms("judge", 3 * DAY, learns=True)
# The chance that a device reports in ten minutes, and the day on which it fails.
DEVICES = {
    "chatty": (0.9, 99),
    "slow": (0.15, 99),
    "silent": (0.9, 4.5),
    "away": (0.3, 5.5),
    "unlinked": (0.3, 5.6),
    "unused": (0, 99),
}
PROFILES = [
    Profile(
        name,
        name,
        (),
        (
            Entity(f"sensor.{name}"),
            Entity(f"sensor.{name}_2"),
            Entity(f"binary_sensor.{name}", "connectivity", "diagnostic"),
        ),
    )
    for name in (*DEVICES, "absent")
]


def writes_of(rng, name, now):
    chance, fails = DEVICES[name]
    values = {f"sensor.{name}{end}": str(now) for end in ("", "_2")}
    if now < fails * DAY:
        return values if rng.random() < chance else {}
    return {
        "away": dict.fromkeys(values, "unavailable"),
        "unlinked": {f"binary_sensor.{name}": "off"},
    }.get(name, {})


@pytest.mark.parametrize("seed", range(2))
async def test_the_first_day_is_as_if_it_had_been_watched(recorded_home, seed):
    home, rng, live = recorded_home, random.Random(seed), Fleet(TERMS)
    hass, states = home.hass, {}

    def write(now, entity_id, state):
        if states.get(entity_id) != state:
            states[entity_id] = state
            hass.states.async_set(entity_id, state)
            live.take(now, Wrote(entity_id, state))

    for profile in PROFILES:
        live.add(0, profile)
        for entity in profile.entities if profile.key in DEVICES else ():
            write(0, entity.entity_id, "on")
    down = 0
    for now in range(10 * MINUTE, 6 * DAY + 1, 10 * MINUTE):
        await home.jump((now + down) / 1000)
        if now == 5 * DAY:
            for entity_id in states:
                hass.states.async_remove(entity_id)
            hass.set_state(CoreState.not_running)
            await home.jump((now + (down := 5 * HOUR)) / 1000)
            for entity_id, state in states.items():
                hass.states.async_set(entity_id, state)
            await home.finish_booting()
            live.take(now, Resumed(dict(states), is_start=True))
            continue
        for name in DEVICES:
            for entity_id, state in writes_of(rng, name, now).items():
                write(now, entity_id, state)
    await async_wait_recording_done(hass)
    live.advance(now)

    studied = await async_study(hass, TERMS, PROFILES, wall_time(), now)
    overview = studied.overview(now)
    assert overview == live.overview(now)
    assert [(alert.key, alert.reason) for alert in overview.alerts] == [
        ("silent", "silent"),
        ("away", "unavailable"),
        ("unlinked", "disconnected"),
    ]
    assert overview.devices[-1].unjudged == "never_seen"


async def test_it_needs_a_recorder(home):
    with pytest.raises(CounterError) as raised:
        await async_study(home.hass, TERMS, PROFILES, wall_time(), 0)
    assert raised.value.reason == "no_recorder"
