"""What a counter's entities share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import override

from homeassistant.core import Context, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.device_registry import DeviceEntryType, DeviceInfo
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import DOMAIN
from .runtime.display import Status
from .runtime.runtime import Runtime


def add_or_remove(
    add: AddConfigEntryEntitiesCallback,
    domain: str,
    entity: CounterEntity,
    is_of_use: bool,
) -> None:
    """Add an entity, or take it out of the registry if it is of no use."""
    registry = er.async_get(entity.runtime.hass)
    if is_of_use:
        add([entity])
    elif old := registry.async_get_entity_id(domain, DOMAIN, entity.unique_id or ""):
        registry.async_remove(old)


class CounterEntity(Entity):
    """One of the entities on a counter's device."""

    _attr_has_entity_name = True
    _attr_should_poll = False

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        entry_id = runtime.entry.entry_id
        self._attr_unique_id = f"{entry_id}_{self.translation_key}"
        self._attr_device_info = DeviceInfo(
            entry_type=DeviceEntryType.SERVICE,
            identifiers={(DOMAIN, entry_id)},
            model="Windowed counter",
            name=runtime.entry.title,
        )

    def _listen[T: Callable[..., None]](self, listeners: list[T], listener: T) -> None:
        listeners.append(listener)
        self.async_on_remove(partial(listeners.remove, listener))

    def _write(self, context: Context) -> None:
        self.async_set_context(context)
        self.async_write_ha_state()


class StatusEntity[PartT](CounterEntity):
    """Shows a part of the status, and is written only when that part changes."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._shown = self._part(runtime.display.status)

    @override
    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        display = self.runtime.display
        # It may have changed while this entity was being registered.
        self._shown = self._part(display.status)
        self._listen(display.listeners, self._status_changed)

    @abstractmethod
    def _part(self, status: Status) -> PartT:
        """Return what this entity shows of a status."""

    @callback
    def _status_changed(self, status: Status, context: Context) -> None:
        self._show(self._part(status), context)

    def _show(self, part: PartT, context: Context) -> None:
        if part != self._shown:
            self._shown = part
            self._write(context)
