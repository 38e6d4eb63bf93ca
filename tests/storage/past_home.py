"""The home in which release 3.0.0 saved the counters of `v3-home.json`.

A test lives through the same nine days to fill a recorder with them.
"""

import random
from unittest.mock import patch

from ..devices import Device

LAST_HOUR = 9 * 24
BULBS = [f"bulb{n}" for n in range(5)]
LAMPS = [f"lamp{n}" for n in range(5)]
# These report every hour, and are well.
WELL = ["kitchen", "hall", "study", "lock", *LAMPS]
# These report every hour too, until the hour given.
STOPS = {"attic": 190, "phone": 194, "plug": 198, **dict.fromkeys(BULBS, 204)}


def add_devices(hass):
    """Return the devices by name. Each gets the same ID every time."""
    devices = {}

    def add(name, integration, **more):
        with patch(
            "homeassistant.util.uuid.getrandbits", random.Random(name).getrandbits
        ):
            devices[name] = Device(hass, name, integration, **more)

    add("bridge", "zha")
    for name in BULBS:
        add(name, "zha", via=devices["bridge"])
    for name in LAMPS:
        add(name, "hue")
    for name in ("attic", "cellar", "kitchen", "hall", "study", "remote"):
        add(name, "mqtt")
    for name in ("lock", "plug"):
        add(name, f"{name}_maker")
    add("phone", "mobile_app", entities=["device_tracker.phone", "sensor.phone"])
    return devices


def live_an_hour(devices, hour):
    """Let the devices report. The bridge and the remote never do."""
    for name in WELL + [name for name, last in STOPS.items() if hour <= last]:
        devices[name].report()
    if hour % 3 == 0:
        devices["cellar"].repeat()
    if hour == STOPS["plug"]:
        devices["plug"].drop()
