"""Real notify entities, which keep what they are sent."""

import asyncio

from homeassistant.components.notify import NotifyEntity, NotifyEntityFeature
from homeassistant.helpers.entity_component import DATA_INSTANCES
from homeassistant.setup import async_setup_component


class Phone(NotifyEntity):
    """It raises its `error`, if it has one, and hangs while its `line` is not set."""

    _attr_supported_features = NotifyEntityFeature.TITLE

    def __init__(self, name):
        self._attr_name = self._attr_unique_id = name
        self.notices = []
        self.error = None
        self.line = asyncio.Event()
        self.line.set()

    async def async_send_message(self, message, title=None):
        await self.line.wait()
        if self.error:
            raise self.error
        self.notices.append((title, message))

    @property
    def titles(self):
        return [title for title, _ in self.notices]

    def set_available(self, available):
        self._attr_available = available
        self.async_write_ha_state()


async def add_phones(hass, *names):
    assert await async_setup_component(hass, "notify", {})
    phones = [Phone(name) for name in names]
    await hass.data[DATA_INSTANCES]["notify"].async_add_entities(phones)
    await hass.async_block_till_done()
    return phones
