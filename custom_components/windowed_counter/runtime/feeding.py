"""Feeds a helper: from its live sources, and from the recorder with what it lacks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from homeassistant.core import CoreState, callback
from homeassistant.helpers.start import async_at_started

from ..devices.watch import DeviceWatch
from ..engine.inputs import Filled, Learnt, Listening
from ..history.fetch import async_read_own_past
from ..history.gap import Gap, async_read_lessons
from ..history.jobs import async_run_cancellable
from ..settings.errors import CounterError
from ..settings.options import DeviceSource, EntitySource, TriggerSource
from ..sources.entities import EntityWatcher
from ..sources.triggers import async_start_triggers
from .runtime import Runtime

_LOGGER = logging.getLogger(__name__)


async def async_start_sources(runtime: Runtime) -> None:
    """Feed a counter until its config entry is unloaded."""
    hass, entry, repairs = runtime.hass, runtime.entry, runtime.repairs
    await runtime.conditions.async_start(entry)
    watcher = None
    match runtime.options.source:
        case EntitySource() as source:
            watcher = EntityWatcher(hass, entry, source, runtime, repairs)
            entry.async_on_unload(watcher.async_start(runtime.was_away))
            runtime.options_listeners.append(watcher.accept_changes)
        case DeviceSource() as source:
            runtime.devices = DeviceWatch(runtime, source)
        case TriggerSource() as source:
            await async_start_triggers(hass, entry, source, runtime, repairs)
    # A new counter's past ends at this moment, so a live candidate counts only once.
    runtime.tell(None, Listening())
    filler = _Filler(runtime, watcher)
    runtime.command_listeners.append(filler.start)
    entry.async_on_unload(async_at_started(hass, filler.start))


class _Filler:
    """Runs one fill at a time. If it is unloaded meanwhile, the gap is still saved."""

    def __init__(self, runtime: Runtime, watcher: EntityWatcher | None) -> None:
        self._runtime = runtime
        self._watcher = watcher
        self._is_busy = False
        # These entities reported in the very millisecond in which listening began, but
        # before it. Their reports belong to the past, and were not counted live.
        counter, states = runtime.counter, runtime.hass.states
        self._settled = {
            entity_id
            for entity_id in counter.hearing.members or ()
            if (state := states.get(entity_id))
            and round(state.last_updated_timestamp * 1000) == counter.coverage.since
        }

    @callback
    def start(self, *_: object) -> None:
        """Begin to fill, if there is a gap or something to learn."""
        runtime, hass = self._runtime, self._runtime.hass
        is_free = hass.state is CoreState.running and not self._is_busy
        coverage = runtime.counter.coverage
        if is_free and (coverage.gap_ends is not None or coverage.learns_until):
            self._is_busy = True
            # It waits a turn, so that the recorder hears first that start-up is over.
            runtime.entry.async_create_background_task(
                hass, self._async_fill(), "Fill", eager_start=False
            )

    async def _async_fill(self) -> None:
        coverage = self._runtime.counter.coverage
        try:
            while coverage.gap_ends is not None or coverage.learns_until:
                if coverage.gap_ends is None:
                    await self._async_learn()
                else:
                    await self._async_close()
        finally:
            self._is_busy = False

    @contextmanager
    def _doing_without(self) -> Iterator[None]:
        """Log any failure. Verdicts wait for the fill, so it must go on to its end."""
        title = self._runtime.entry.title
        try:
            yield
        except CounterError as err:
            _LOGGER.debug("%s takes no past: %s", title, err.reason)
        except Exception:
            _LOGGER.exception("%s could not take its past", title)

    async def _async_learn(self) -> None:
        runtime, lessons = self._runtime, {}
        with self._doing_without():
            lessons = await async_read_lessons(
                runtime, runtime.counter.coverage.learns_until
            )
        runtime.tell(None, Learnt(lessons))

    async def _async_close(self) -> None:
        asked = self._question()
        with self._doing_without():
            await self._async_try(asked)
        if asked == self._question():
            self._runtime.tell(None, Filled())

    async def _async_try(self, asked: object) -> None:
        """Read the past and give it to the counter, unless it is outdated by then."""
        runtime, counter = self._runtime, self._runtime.counter
        runtime.refresh()
        gap, unsettled = (
            Gap(counter),
            (counter.hearing.members or set()) - self._settled,
        )
        past = await async_read_own_past(runtime, runtime.options, gap.span, unsettled)
        replay, since = await async_run_cancellable(
            runtime.hass, partial(gap.replay, past)
        )
        if self._watcher and asked == self._question():
            self._watcher.take_last_values(past.memories, past.end)
        # That may have counted, and an automation may have answered with a command.
        if asked == self._question():
            runtime.tell(None, replay.as_fill(counter.now, since))

    def _question(self) -> object:
        """Return all that a past depends on."""
        counter, coverage = self._runtime.counter, self._runtime.counter.coverage
        return (
            coverage.gap_ends,
            counter.window.length,
            counter.rule,
            {*(counter.hearing.members or ())},
        )
