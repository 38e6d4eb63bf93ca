"""A Home Assistant that listens to a real MQTT broker, and the devices that publish."""

import json
from itertools import count

from paho.mqtt import publish

from devtools.instance import wait_for
from devtools.launcher import LOOPBACK
from tests.e2e.helpers import configure

ENTRY_ID = "broker"
TOPICS = ("door", "leak", "leak/link", "humidity", "marker")
# The MQTT client binds its end of a connection to all interfaces, which the launcher
# refuses. Home Assistant has no option for this, so the client's default is changed.
BIND_TO_LOOPBACK = f"""
from functools import partialmethod

from paho.mqtt.client import Client

Client.connect = partialmethod(Client.connect, bind_address="{LOOPBACK}")
"""


def entity(name, topic, **options):
    return {"name": name, "unique_id": name, "state_topic": topic, **options}


ENTITIES = {
    "binary_sensor": [
        entity("Door", "door"),
        entity("Leak", "leak", availability_topic="leak/link"),
    ],
    "sensor": [
        entity("Plain", "humidity"),
        entity("Forced", "humidity", force_update=True),
        entity("Marker", "marker"),
    ],
}


class Network:
    """A broker, the Home Assistant that listens to it, and the devices' side of it."""

    discovery = False

    def __init__(self, boot, port, log):
        self._port = port
        self._log = log
        self._markers = count()
        self._connections = 0
        self.home = boot(self._add_mqtt)
        self.wait_for_subscriptions()

    def wait_for_subscriptions(self):
        """Wait until Home Assistant has subscribed anew, or a message would be lost."""
        self._connections += 1

        def has_subscribed():
            log = self._log.read_text()
            return all(log.count(f" {t}\n") >= self._connections for t in TOPICS)

        wait_for(has_subscribed)

    def send(self, topic, *payloads, retain=False):
        """Publish, and return once Home Assistant has dealt with it."""
        # Messages keep their order, so the marker arrives after all the others.
        marker = str(next(self._markers))
        messages = [(topic, payload, 1, retain) for payload in payloads]
        messages.append(("marker", marker, 1, False))
        publish.multiple(messages, hostname=LOOPBACK, port=self._port)
        wait_for(lambda: self.home.state("sensor.marker")["state"] == marker)

    def _add_mqtt(self, folder):
        configure(folder, {"mqtt": ENTITIES})
        # Home Assistant imports this package before it sets up any integration.
        (folder / "custom_components" / "__init__.py").write_text(BIND_TO_LOOPBACK)
        entry = {
            "entry_id": ENTRY_ID,
            "domain": "mqtt",
            "title": "Broker",
            "source": "user",
            "version": 2,
            "data": {"broker": LOOPBACK, "port": self._port, "protocol": "5"},
            "options": {"discovery": self.discovery},
        }
        key = "core.config_entries"
        stored = {"version": 1, "key": key, "data": {"entries": [entry]}}
        (folder / ".storage" / key).write_text(json.dumps(stored))
