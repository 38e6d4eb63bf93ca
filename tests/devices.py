"""Devices in the registries, with entities whose states a test can set."""

from homeassistant.helpers import device_registry as dr, entity_registry as er
from pytest_homeassistant_custom_component.common import MockConfigEntry

from .home import HOUR

DIAGNOSTIC = {"entity_category": er.EntityCategory.DIAGNOSTIC}
CONFIG = {"entity_category": er.EntityCategory.CONFIG}
# The options of a counter of dropouts, and of a counter of silences.
FLAKY = {
    "kind": "device",
    "count_when": "dropout",
    "rule": "too_often",
    "grouping": "separate",
    "count_limit": 2,
    "window": HOUR,
}
QUIET = FLAKY | {"count_when": "report", "rule": "too_rarely", "count_limit": 1}


class Device:
    """It has `sensor.<name>` and `sensor.<name>_2`, unless told otherwise.

    They all go unavailable together, as those of a ZHA or an MQTT device do.
    """

    def __init__(self, hass, name, integration="zha", via=None, entities=None, **more):
        self.hass, self.name, self.value = hass, name, 0
        entries = hass.config_entries.async_entries(integration)
        self.entry = entries[0] if entries else MockConfigEntry(domain=integration)
        if not entries:
            self.entry.add_to_hass(hass)
        registry = dr.async_get(hass)
        self.id = registry.async_get_or_create(
            config_entry_id=self.entry.entry_id,
            identifiers={(integration, name)},
            name=name.title(),
            **more,
        ).id
        if via:
            registry.async_update_device(self.id, via_device_id=via.id)
        usual = [f"sensor.{name}", f"sensor.{name}_2"]
        self.entities = [self.add(each) for each in entities or usual]
        self.write("0")

    def add(self, entity_id, **more):
        domain, _, name = entity_id.partition(".")
        more = {"config_entry": self.entry, "platform": self.entry.domain} | more
        return (
            er.async_get(self.hass)
            .async_get_or_create(
                domain,
                unique_id=name,
                suggested_object_id=name,
                device_id=self.id,
                **more,
            )
            .entity_id
        )

    def write(self, state, **attributes):
        for entity_id in self.entities:
            self.hass.states.async_set(entity_id, state, attributes)

    def report(self):
        """Send a new value."""
        self.value += 1
        self.write(str(self.value))

    def drop(self):
        self.write("unavailable")

    def repeat(self):
        """Send the last value again, as a cache would too."""
        self.write(str(self.value))


class ZWaveNode(Device):
    """Its entities stay available when it is dead. Only its status says so."""

    def __init__(self, hass, name, **more):
        super().__init__(hass, name, "zwave_js", **more)
        self.status = self.add(f"sensor.{name}_node_status", **DIAGNOSTIC)
        self.firmware = self.add(f"update.{name}", **CONFIG)
        hass.states.async_set(self.status, "alive")
        self.look_for_firmware()

    def drop(self):
        self.hass.states.async_set(self.status, "dead")

    def look_for_firmware(self):
        """Do what the server does by itself, without asking the node."""
        self.hass.states.async_set(self.firmware, "off")


class EspNode(Device):
    """Its status sensor stays available, and turns off when the others go."""

    def __init__(self, hass, name, category=None):
        super().__init__(hass, name, "esphome")
        for entity_id in self.entities:
            er.async_get(hass).async_update_entity(entity_id, entity_category=category)
        self.status = self.add(
            f"binary_sensor.{name}", original_device_class="connectivity", **DIAGNOSTIC
        )
        self.repeat()

    def drop(self):
        self._link("off")
        super().drop()

    def repeat(self):
        """Connect again, which sends every value."""
        self._link("on")
        super().repeat()

    def _link(self, state):
        self.hass.states.async_set(self.status, state, {"device_class": "connectivity"})


def shelly_relay(hass, name):
    """Return a relay and its two channels, which are devices that go through it."""
    relay = Device(hass, name, "shelly")
    return [relay, *(Device(hass, f"{name}_{n}", "shelly", relay) for n in "ab")]


def fleet(home, size, **more):
    return [Device(home.hass, f"d{number}", **more) for number in range(size)]


async def blink(home, devices, seconds=2):
    for step in ("drop", "repeat"):
        for device in devices:
            getattr(device, step)()
        await home.wait(seconds)
