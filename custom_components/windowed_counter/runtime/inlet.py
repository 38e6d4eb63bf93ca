"""Connects a counter to its sources, which know it only as a `Sink`."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, Final

from homeassistant.core import Context, callback
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)

from ..const import DOMAIN
from ..devices.watch import DeviceWatch
from ..engine.inputs import Joined, Left, Members, PassedOver, Presence, Renamed, Signal
from ..engine.model import Candidate
from ..settings.options import DeviceSource, EntitySource, TriggerSource, parse_options
from ..sources.entities import EntityWatcher
from ..sources.sink import Memory
from ..sources.target import with_new_id
from ..sources.triggers import async_start_triggers
from .loop_guard import FeedbackLoop
from .runtime import Runtime

_LAST_VALUES: Final = f"{DOMAIN}_last_values_{{}}"


async def async_start_sources(runtime: Runtime) -> None:
    """Feed a counter until its config entry is unloaded."""
    hass, entry, repairs = runtime.hass, runtime.entry, runtime.repairs
    await runtime.conditions.async_start(entry)
    match runtime.options.source:
        case EntitySource() as source:
            watcher = EntityWatcher(hass, entry, source, _Inlet(runtime), repairs)
            entry.async_on_unload(watcher.async_start(runtime.was_away))
            runtime.review_listeners.append(watcher.accept_changes)
            signal = _LAST_VALUES.format(entry.entry_id)
            entry.async_on_unload(
                async_dispatcher_connect(hass, signal, watcher.take_last_values)
            )
        case DeviceSource() as source:
            runtime.devices = DeviceWatch(runtime, source)
        case TriggerSource() as source:
            await async_start_triggers(hass, entry, source, _Inlet(runtime), repairs)


@callback
def async_tell_last_values(
    runtime: Runtime, memories: Mapping[str, Memory], wall: int
) -> None:
    """Tell a counter's sources what the recorder knew of each entity at a wall time."""
    signal = _LAST_VALUES.format(runtime.entry.entry_id)
    async_dispatcher_send(runtime.hass, signal, memories, wall)


class _Inlet:
    """The `Sink` that passes what sources find on to a runtime."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.doubt = runtime.counter.doubt

    def offer(
        self,
        candidate: Candidate,
        cause: Context | None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        try:
            self._runtime.count(candidate, cause, variables)
        except FeedbackLoop:
            # The guard has told the user, and there is no caller to tell.
            return

    def signal(self, signal: Signal, cause: Context | None) -> None:
        counter = self._runtime.counter
        if isinstance(signal, PassedOver):
            self._runtime.pass_over(Candidate(signal.key), signal.reason)
            return
        # Most of these change nothing that is shown or saved.
        if not (counter.active if isinstance(signal, Presence) else counter.cycles):
            counter.take(counter.now, signal)
            return
        with suppress(FeedbackLoop):
            self._runtime.tell(cause, signal)

    def rename_key(self, old: str, new: str) -> None:
        runtime, entry = self._runtime, self._runtime.entry
        if isinstance(source := runtime.options.source, EntitySource):
            options = {**entry.options, "target": with_new_id(source.target, old, new)}
            runtime.options = parse_options(options)
            runtime.hass.config_entries.async_update_entry(entry, options=options)
        runtime.tell(None, Renamed(old, new))

    def set_members(self, entity_ids: Collection[str]) -> None:
        self._runtime.tell(None, Members(entity_ids))

    def join(self, entity_id: str) -> None:
        self._runtime.tell(None, Joined(entity_id))

    def leave(self, entity_id: str) -> None:
        self._runtime.tell(None, Left(entity_id))

    def recall(self) -> Mapping[str, Memory]:
        return self._runtime.saver.memories

    def remember(self, entity_id: str, describe: Callable[[], Memory | None]) -> None:
        self._runtime.saver.remember(entity_id, describe)
