"""Counting through Home Assistant's MQTT integration, with a real broker."""

import pytest

from tests.e2e.helpers import count_of
from tests.e2e.network import ENTRY_ID, Network


@pytest.fixture
def network(broker, boot):
    return Network(boot, *broker)


def count_state(home, entity_ids, state):
    home.create_counter(
        "state",
        {"name": "Pump", "target": {"entity_id": entity_ids}},
        {"to": [state]},
        {"count_limit": 99},
    )


def test_a_sensor_that_is_not_retained_counts_across_a_restart(network):
    home = network.home
    count_state(home, ["binary_sensor.door"], "on")
    network.send("door", "OFF", "ON", "OFF")
    assert count_of(home, "sensor.pump") == 1

    # The first restart finds the door off, so `ON` is a change. The second does not.
    for _ in range(2):
        home.stop()
        home.start()
        network.wait_for_subscriptions()
        assert home.state("binary_sensor.door")["state"] == "unknown"
        network.send("door", "ON")
        assert home.state("binary_sensor.door")["state"] == "on"
        assert count_of(home, "sensor.pump") == 2
    assert not home.complaints()


def test_equal_readings_need_force_update_and_the_form_says_so(network):
    home = network.home

    def notice(name, count_when):
        """Make a counter, and return the warning on the last of its forms."""
        source = {
            "name": f"{name} {count_when}",
            "target": {"entity_id": [f"sensor.{name}"]},
            "above": 55,
            "count_when": count_when,
        }
        entry = home.create_counter("threshold", source, {"count_limit": 99})
        flows = "config/config_entries/options/flow"
        flow = home.api(flows, {"handler": entry})
        form = home.api(f"{flows}/{flow['flow_id']}", source)
        assert form["last_step"]
        return form["description_placeholders"]["notice"]

    warning = notice("plain", "reading")
    assert "force_update" in warning
    assert "sensor.plain" in warning
    assert notice("forced", "reading") == ""
    assert notice("plain", "crossing") == ""

    network.send("humidity", 50, 60, 60, 60, 61, 61, 50)
    assert count_of(home, "sensor.forced_reading") == 5
    assert count_of(home, "sensor.plain_reading") == 2
    assert count_of(home, "sensor.plain_crossing") == 1
    assert not home.complaints()


@pytest.mark.parametrize(
    "reload",
    [f"config/config_entries/entry/{ENTRY_ID}/reload", "services/mqtt/reload"],
    ids=["entry", "yaml"],
)
def test_a_reload_is_no_dropout(network, reload):
    home = network.home
    sensors = ["binary_sensor.door", "binary_sensor.leak"]
    count_state(home, sensors, "unavailable")

    def report(state):
        network.send("leak/link", "online")
        for topic in ("door", "leak"):
            network.send(topic, state.upper())
        assert [home.state(sensor)["state"] for sensor in sensors] == [state] * 2

    report("on")
    home.api(reload, {})
    network.wait_for_subscriptions()
    # The leak sensor is new, and has yet to hear that its device is online.
    assert home.state("binary_sensor.leak")["state"] == "unavailable"
    assert count_of(home, "sensor.pump") == 0

    report("off")
    network.send("leak/link", "offline")
    assert count_of(home, "sensor.pump") == 1
    assert not home.complaints()
