"""What sources do while Home Assistant starts is neither counted nor lost."""

import json
import time

import pytest

from devtools.instance import wait_for
from tests.e2e.helpers import configure, count_of, wait_until_killable

TEMPLATES = [f"binary_sensor.running_{number}" for number in range(3)]
# An integration with two sleepy sensors, and a power meter that is slow to connect.
SLOW_DEVICES = f"""
import asyncio

from homeassistant.helpers.start import async_at_start


async def async_setup(hass, config):
    async def templates_are(state):
        while not all(hass.states.is_state(name, state) for name in {TEMPLATES}):
            await asyncio.sleep(0.05)

    # Start-up lasts until this returns.
    async def connect(hass):
        await templates_are("off")
        hass.states.async_set("sensor.power", "100", dict(arrived=hass.state.name))
        await templates_are("on")

    hass.states.async_set("binary_sensor.door", "unknown")
    hass.states.async_set("binary_sensor.window", "unknown")
    async_at_start(hass, connect)
    return True
"""


def add_devices(folder):
    package = folder / "custom_components" / "slow_devices"
    package.mkdir()
    (package / "__init__.py").write_text(SLOW_DEVICES)
    manifest = {"domain": package.name, "name": "Slow devices", "version": "1.0.0"}
    (package / "manifest.json").write_text(json.dumps(manifest))
    state = "{{ states('sensor.power') | float(0) > 10 }}"
    sensors = [{"name": name.split(".")[1], "state": state} for name in TEMPLATES]
    configure(folder, {package.name: {}, "template": [{"binary_sensor": sensors}]})


def count_turning_on(home, name, entity_ids):
    return home.create_counter(
        "state",
        {"name": name, "target": {"entity_id": entity_ids}},
        {"to": ["on"]},
        {"count_limit": 3},
    )


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_late_and_sleepy_sensors(boot, ending):
    home = boot(add_devices)
    count_turning_on(home, "Pump", TEMPLATES)
    count_turning_on(home, "Door", ["binary_sensor.door"])
    entry = count_turning_on(home, "Window", ["binary_sensor.window"])
    home.set_state("binary_sensor.door", "off")
    home.set_state("binary_sensor.window", "on")
    if ending == "kill":
        wait_until_killable(home, entry)
        # A kill may lose the last second.
        time.sleep(1.25)
        home.kill()
    else:
        home.stop()
    home.start()

    # The templates were off until their source came, which was during start-up.
    assert home.state("sensor.power")["attributes"]["arrived"] == "starting"
    assert [home.state(name)["state"] for name in TEMPLATES] == ["on"] * 3
    for sleepy in ("binary_sensor.door", "binary_sensor.window"):
        assert home.state(sleepy)["state"] == "unknown"
        home.set_state(sleepy, "on")
    seen = {
        name: count_of(home, f"sensor.{name}") for name in ("pump", "door", "window")
    }
    seen["triggers"] = len(home.notifications("triggered"))
    # Only the door has really changed: it was off before the restart.
    assert seen == {"pump": 0, "door": 1, "window": 0, "triggers": 0}
    assert home.state("sensor.pump")["attributes"]["last_triggered"] is None

    # The templates' counter is not merely deaf.
    for power, state in ((0, "off"), (100, "on")):
        home.set_state("sensor.power", power)
        wait_for(lambda state=state: home.state(TEMPLATES[-1])["state"] == state)
    assert len(wait_for(lambda: home.notifications("triggered"))) == 1
    assert not home.complaints()
