"""A bridge with many devices, through a real broker and MQTT discovery."""

import json
import re
import time
from itertools import count

import pytest
from paho.mqtt import publish
from playwright.sync_api import expect

from devtools.browser import add_dashboard, open_page
from devtools.instance import DOMAIN, wait_for
from devtools.launcher import LOOPBACK
from tests.e2e.helpers import configure
from tests.e2e.network import Network

pytestmark = pytest.mark.release

NOTIFY = {
    "mode": "queued",
    "max": 100,
    "triggers": [
        {
            "trigger": "event",
            "event_type": f"{DOMAIN}_event",
            "event_data": {"type": kind},
        }
        for kind in ("triggered", "cleared")
    ],
    "actions": {
        "action": "persistent_notification.create",
        "data": {
            "title": "{{ trigger.event.data.name }}",
            "message": "{{ trigger.event.data.cause | default('alarm') }} "
            "{{ trigger.event.data.key_name }}",
        },
    },
}


class Bridge(Network):
    """It speaks as Zigbee2MQTT does, with one availability topic for all devices."""

    discovery = True

    def __init__(self, boot, port, log, size=20):
        super().__init__(boot, port, log)
        self.devices = [f"plug{number}" for number in range(size)]
        self._values, self.value = count(), None
        link = {
            "name": "Link",
            "unique_id": "link",
            "state_topic": "bridge/state",
            "payload_on": "online",
            "payload_off": "offline",
            "device_class": "connectivity",
            "entity_category": "diagnostic",
            "device": {"identifiers": "bridge", "name": "Bridge"},
        }
        configs = {"homeassistant/binary_sensor/link/config": link}
        for name in self.devices:
            configs[f"homeassistant/sensor/{name}/config"] = {
                "name": None,
                "unique_id": name,
                "state_topic": f"bridge/{name}",
                "availability_topic": "bridge/state",
                "force_update": True,
                "device": {"identifiers": name, "name": name, "via_device": "bridge"},
            }
        self._publish({topic: json.dumps(each) for topic, each in configs.items()})
        self.report()
        self.come_back()

    def report(self):
        self.value = str(next(self._values))
        self._publish({f"bridge/{name}": self.value for name in self.devices})

    def live_until(self, check):
        wait_for(lambda: self.report() or time.sleep(1) or check(), 150)

    def die(self):
        self._publish({"bridge/state": "offline"})
        self._wait_for_all("unavailable")

    def come_back(self):
        cache = {f"bridge/{name}": self.value for name in self.devices}
        self._publish({"bridge/state": "online"} | cache)
        self._wait_for_all(self.value)

    def _wait_for_all(self, state):
        def states():
            found = self.home.api("states")
            return [s["state"] for s in found if "sensor.plug" in s["entity_id"]]

        wait_for(lambda: states() == [state] * len(self.devices), 120)

    def _publish(self, payloads):
        messages = [(topic, payload, 1, True) for topic, payload in payloads.items()]
        publish.multiple(messages, hostname=LOOPBACK, port=self._port)

    def _add_mqtt(self, folder):
        super()._add_mqtt(folder)
        configure(folder, {"automation notices": [NOTIFY]})


def add_counter(home, preset, **answers):
    home.create_entry(DOMAIN, {"next_step_id": preset}, answers)


def add_quiet_counter(home, seconds):
    advanced = {"window_mode": "sliding", "window": {"seconds": seconds}}
    add_counter(home, "quiet_devices", name="Quiet", advanced=advanced)


def test_each_outage_is_one_notice_and_one_true_all_clear(broker, boot):
    bridge = Bridge(boot, *broker)
    home = bridge.home

    def notices(name):
        return [note["message"] for note in home.notifications(name)]

    add_counter(
        home,
        "flaky_devices",
        name="Flaky",
        count_limit=1,
        window={"seconds": 3},
        advanced={"clear_at": 0},
    )
    add_quiet_counter(home, 30)
    bridge.report()

    bridge.die()
    bridge.come_back()
    bridge.report()
    assert notices("Quiet") == []

    bridge.die()
    assert wait_for(lambda: notices("Quiet"), 60) == ["alarm Bridge"]
    assert notices("Flaky") == ["alarm Bridge"]
    bridge.come_back()
    # An outage is counted as a dropout within two minutes.
    bridge.live_until(lambda: notices("Flaky")[3:])
    assert notices("Flaky") == ["alarm Bridge", "time Bridge"] * 2
    assert notices("Quiet") == ["alarm Bridge", "count Bridge"]
    assert not home.complaints()


def test_the_card_reaches_500_devices_and_lists_an_outage(broker, boot, browser):
    bridge = Bridge(boot, *broker, size=500)
    home = bridge.home
    add_quiet_counter(home, 3600)
    page = open_page(browser, home)
    page.goto(add_dashboard(home, [{"entity": "sensor.quiet"}]))
    page.locator(".fine summary").click()
    last = page.get_by_role("button", name="Stop watching plug499")
    last.focus()
    expect(last).to_be_in_viewport()

    # An edit elsewhere takes a row away, and the user keeps their place.
    devices = home.command("config/device_registry/list")
    first = next(each["id"] for each in devices if each["name"] == "plug0")
    home.command("config/device_registry/update", device_id=first, disabled_by="user")
    expect(page.get_by_role("link", name="plug0", exact=True)).to_have_count(0)
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport()

    bridge.devices.remove("plug0")
    bridge.die()
    expect(page.locator(".away summary")).to_have_text(re.compile(r"overdue \(500\)"))
    home.act("setwindow", "sensor.quiet", window=5)
    outage = page.locator(".alerts > ul > .device")
    expect(outage).to_contain_text("Devices of BridgeUnavailable for")
    outage.get_by_role("button", name="Show more").click()
    expect(outage.locator(".members .device")).to_have_count(500)
    page.context.close()
    assert not home.complaints()
