"""Reads the history of a counter that is running, or that is being set up or tuned."""

from asyncio import Task, shield
from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import partial
from math import ceil
from typing import Any, Final

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..devices.roster import terms_of
from ..engine.counter import Counter
from ..engine.inputs import ClockSet
from ..engine.model import DAY
from ..fleet.model import Terms
from ..runner.clock import wall_time
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import DeviceSource, Options
from ..sources.member import units_of_bounds
from .devices import async_read_devices, grain_of
from .entities import async_read_entities
from .past import Past, replayable_source
from .verdicts import KnownDevices, async_gather

DEFAULT_DURATION: Final = 7 * DAY


async def async_read_past(
    hass: HomeAssistant,
    options: Options,
    entry_id: str | None,
    span: tuple[int, int],
    units: Mapping[str, str],
    unsettled: Collection[str] = (),
) -> Past:
    """Read a counter's history. `units` gives the bounds' unit for each entity.

    The span's last millisecond is left out for the `unsettled` members, because live
    counting may have heard what they did in it.
    """
    source, settings = replayable_source(options), options.settings
    if isinstance(source, DeviceSource):
        return await async_read_devices(hass, source, settings, span)
    return await async_read_entities(
        hass, source, settings, entry_id, span, units, unsettled
    )


async def async_read_own_past(
    runtime: Runtime,
    options: Options,
    span: tuple[int, int],
    unsettled: Collection[str] = (),
) -> Past:
    """Read a running counter's history, with its own options or with edited ones."""
    old, new = (
        getattr(each.source, "wanted", None) for each in (runtime.options, options)
    )
    # New bounds are in the unit that the entity shows now.
    same_bounds = all(
        getattr(old, name, None) == getattr(new, name, None)
        for name in ("above", "below")
    )
    units = units_of_bounds(runtime.saver.memories) if same_bounds else {}
    return await async_read_past(
        runtime.hass, options, runtime.entry.entry_id, span, units, unsettled
    )


class PastCache:
    """The history behind a preview or a tuning, read only as often as needed."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._need: object = None
        self._task: Task[Any] | None = None

    async def async_past(self, options: Options, runtime: Runtime | None) -> Past:
        """Return the last week or, if that is more, two windows in whole days."""
        source, now = replayable_source(options), wall_time()
        counter = Counter(options.settings, now=now)
        counter.take(now, ClockSet(0, dt_util.get_default_time_zone()))
        window = counter.window
        # The year so far is all that can matter, and twice that may be too many rows.
        windows = 1 if window.mode == "year" else 2
        days = ceil(windows * (now - window.start(now)) / DAY) if window.expires else 0
        duration = max(DEFAULT_DURATION, days * DAY)
        # A change of window can change which rows are read, or how they are judged.
        need = [duration]
        if isinstance(source, DeviceSource):
            need.append(grain_of(terms_of(source, options.settings)))
        elif source.wanted.counts_repeats:
            need.append(window.length if counter.doubt else 0)
        span = now - duration, now
        if runtime:
            read = partial(async_read_own_past, runtime, options, span)
        else:
            read = partial(async_read_past, self._hass, options, None, span, {})
        return await self._async_once(need, read)

    async def async_known(self, source: DeviceSource, terms: Terms) -> KnownDevices:
        """Return what a new counter that judges devices will know of them."""
        read = partial(async_gather, self._hass, source, terms)
        return await self._async_once((KnownDevices, grain_of(terms)), read)

    def close(self) -> None:
        """Stop reading, and forget what has been read."""
        if self._task:
            self._task.cancel()
        self._task = None

    async def _async_once[T](self, need: object, read: Callable[[], Awaitable[T]]) -> T:
        """Call `read`, unless its last call had the same `need`."""

        async def attempt() -> T | CounterError:
            try:
                return await read()
            except CounterError as err:
                return err

        if self._task is None or need != self._need:
            self.close()
            self._need = need
            self._task = self._hass.async_create_background_task(attempt(), "History")
        # An edit cancels the task that waits here, but the next one may need this past.
        result: T | CounterError = await shield(self._task)
        if isinstance(result, CounterError):
            raise result
        return result
