"""Gives the demo a phone to send notices to. They show in Home Assistant's sidebar."""

from typing import Any, override

from homeassistant.components import persistent_notification
from homeassistant.components.notify import NotifyEntity
from homeassistant.components.notify.const import NotifyEntityFeature
from homeassistant.helpers.entity_platform import AddEntitiesCallback


async def async_setup_entry(_: Any, __: Any, add: AddEntitiesCallback) -> None:
    """Add the phone."""
    add([Phone()])


class Phone(NotifyEntity):
    """Turns each notice into a notification."""

    _attr_name = _attr_unique_id = "My phone"
    _attr_supported_features = NotifyEntityFeature.TITLE

    @override
    async def async_send_message(self, message: str, title: str | None = None) -> None:
        persistent_notification.async_create(self.hass, message, title)
