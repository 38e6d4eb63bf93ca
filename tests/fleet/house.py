"""A home whose devices report by themselves while its clock runs."""

from homeassistant.helpers import entity_registry as er

from ..devices import Device
from ..home import DAY, HOUR

STOPPED = {
    "kind": "device",
    "count_when": "report",
    "rule": "too_rarely",
    "grouping": "separate",
    "window_mode": "automatic",
    "window": 7 * DAY,
}


class House:
    """Makes devices, and lets the `chatty` ones report every half hour."""

    def __init__(self, home):
        self.home, self.chatty = home, []

    def device(self, name, domain="sensor", device_class=None, **more):
        device = Device(self.home.hass, name, entities=[f"{domain}.{name}"], **more)
        er.async_get(self.home.hass).async_update_entity(
            device.entities[0], original_device_class=device_class
        )
        return device

    def steady(self, *names, **more):
        devices = [self.device(name, **more) for name in names]
        self.chatty += devices
        return devices

    def leak(self, name="leak", **more):
        return self.device(name, "binary_sensor", "moisture", **more)

    def stop(self, *devices, drop=False):
        for device in devices:
            if device in self.chatty:
                self.chatty.remove(device)
            if drop:
                device.drop()

    async def live(self, seconds):
        home, end = self.home, self.home.now + seconds
        while (beat := (home.now // 1800 + 1) * 1800) <= end:
            await home.until(beat)
            for device in self.chatty:
                device.report()
        await home.until(end)

    async def reboot(self, down, *writes):
        """Restart Home Assistant, during whose start some things are written."""
        await self.home.restart(down, booting=True)
        for write in writes:
            write()
        await self.home.finish_booting()

    @property
    def said(self):
        """Return each notice's message, or why an episode ended."""
        return [
            event.get("cause") or event["message"]
            for event in self.home.events
            if event["type"] in ("triggered", "cleared")
        ]

    async def window_of(self, device):
        answer = await self.home.act("query", response=True, key=device.id)
        return answer["window"] and answer["window"] / HOUR

    def standing(self, device):
        overview = self.home.entry.runtime_data.devices.overview()
        return next(each for each in overview.devices if each.key == device.id)
