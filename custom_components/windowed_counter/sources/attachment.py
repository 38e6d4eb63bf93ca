"""Attaches a trigger or conditions, and keeps trying where that fails."""

from asyncio import Lock
from collections.abc import Awaitable, Callable
from typing import Any, Final

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers import device_registry as dr, entity_registry as er

from ..settings.errors import Problems
from .sink import Owner

# What failed may work once an integration, a device or an entity has turned up.
_RETRY_EVENTS: Final[tuple[Any, ...]] = (
    EVENT_COMPONENT_LOADED,
    dr.EVENT_DEVICE_REGISTRY_UPDATED,
    er.EVENT_ENTITY_REGISTRY_UPDATED,
)


class Attachment:
    """Reports a problem for as long as `attach` raises, and detaches at unload."""

    def __init__(
        self,
        hass: HomeAssistant,
        owner: Owner,
        attach: Callable[[], Awaitable[CALLBACK_TYPE | None]],
        problems: Problems,
        problem: str,
        number: str = "",
    ) -> None:
        self._hass = hass
        self._owner = owner
        self._attach = attach
        self._problems = problems
        self._problem = problem
        self._number = number
        self._lock = Lock()
        self._undo: list[CALLBACK_TYPE] = []
        self._done = False
        self._retry_queued = False
        owner.async_on_unload(self._async_close)

    async def async_try(self) -> None:
        """Make one attempt, unless one has worked."""
        async with self._lock:
            self._retry_queued = False
            if self._done:
                return
            try:
                detach = await self._attach()
            # Any integration's code may run here, so any error may come of it.
            except Exception as err:  # noqa: BLE001
                self._failed(str(err))
                return
            self._finish()
            if detach:
                self._undo.append(detach)

    def _failed(self, error: str) -> None:
        hass, number = self._hass, self._number
        self._problems.report(self._problem, number, number=number, error=error)
        if not self._undo:
            self._undo = [
                *(hass.bus.async_listen(event, self._retry) for event in _RETRY_EVENTS),
                *(
                    entry.async_on_state_change(self._retry)
                    for entry in hass.config_entries.async_entries()
                    if entry.entry_id != self._owner.entry_id
                ),
            ]

    @callback
    def _retry(self, *_: Any) -> None:
        if not self._retry_queued:
            self._retry_queued = True
            self._hass.async_create_task(self.async_try(), eager_start=False)

    def _finish(self) -> None:
        self._done = True
        self._problems.clear(self._problem, self._number)
        while self._undo:
            self._undo.pop()()

    async def _async_close(self) -> None:
        async with self._lock:
            self._finish()
