"""Asks the recorder for the counts and the silences that a counter lacks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from homeassistant.core import CoreState, callback
from homeassistant.helpers.start import async_at_started

from ..engine.inputs import Filled, Learnt, Listening
from ..runtime.inlet import async_tell_last_values
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from .gap import Gap
from .jobs import async_run_cancellable
from .lessons import async_read_lessons
from .reading import async_read_own_past

_LOGGER = logging.getLogger(__name__)


@callback
def async_start_full(runtime: Runtime) -> None:
    """Keep a counter's gap closed. Call this as soon as its sources are listening.

    A new counter's past ends at that moment, so a live candidate counts only once.
    """
    runtime.tell(None, Listening())
    runtime.fill = _Filler(runtime).start
    runtime.entry.async_on_unload(async_at_started(runtime.hass, runtime.fill))


class _Filler:
    """Runs one fill at a time. If it is unloaded meanwhile, the gap is still saved."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._is_busy = False
        # Within the past's last millisecond, only what came before now is history.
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
                await (
                    self._async_learn
                    if coverage.gap_ends is None
                    else self._async_close
                )()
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
        if asked == self._question():
            async_tell_last_values(runtime, past.memories, past.end)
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
