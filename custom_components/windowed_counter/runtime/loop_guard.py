"""Stops a counter that feeds itself.

Home Assistant's own guard misses a loop through an event trigger, and a fast input
is not a loop in itself. So causes are traced through contexts: a trail lists the
counters and automations that led to a context, and an input whose trail has passed
through its own counter again and again is a lap of a loop. A timer carries on the trail
of the input that set it, because a loop can also run through the end of a cooldown.
"""

import logging
from typing import Any, Final

from homeassistant.const import MATCH_ALL
from homeassistant.core import CALLBACK_TYPE, Context, Event, HomeAssistant, callback
from homeassistant.helpers.singleton import singleton
from lru import LRU

from ..const import DOMAIN
from ..runner.repairs import Repairs
from ..settings.errors import CounterError

_LOGGER = logging.getLogger(__name__)

type Trail = tuple[str, ...]

# Reacting to one's own event, even twice in a row, is ordinary.
_FREE_PASSES: Final = 3
_MAX_LAPS: Final = 200
_PERIOD_SECONDS: Final = 10
_TRAIL_LENGTH: Final = 64
_TRAILS_KEPT: Final = 16_384


class FeedbackLoop(CounterError):
    """An input was refused because the counter itself keeps causing it."""


class _Trails:
    """The trails of recent contexts. Listens to the bus only while it has some."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._trails: LRU[str, Trail] = LRU(_TRAILS_KEPT)
        self._stop_listening: CALLBACK_TYPE | None = None
        self._needed_until = 0.0

    def of(self, context: Context) -> Trail:
        trails = self._trails
        return trails.get(context.id) or trails.get(context.parent_id or "") or ()

    def record(self, context: Context, trail: Trail, now: float) -> None:
        self._trails[context.id] = trail[-_TRAIL_LENGTH:]
        self._needed_until = now + _PERIOD_SECONDS
        if self._stop_listening is None:
            self._stop_listening = self._hass.bus.async_listen(MATCH_ALL, self._extend)

    @callback
    def _extend(self, event: Event[Any]) -> None:
        context, trails = event.context, self._trails
        if self._hass.loop.time() > self._needed_until and self._stop_listening:
            self._stop_listening()
            self._stop_listening = None
            trails.clear()
        elif context.id not in trails and (trail := self.of(context)):
            if event.event_type == "automation_triggered":
                trail = (*trail, str(event.data.get("entity_id")))
            trails[context.id] = trail


_shared_trails = singleton(f"{DOMAIN}_trails")(_Trails)


class LoopGuard:
    """Allows one counter only so many laps in a period."""

    def __init__(self, hass: HomeAssistant, repairs: Repairs) -> None:
        self._hass = hass
        self._repairs = repairs
        self._trails = _shared_trails(hass)
        self._laps = 0
        self._period_ends = 0.0
        # The trail of the latest input, which is empty if that had no cause to trace.
        self._latest: Trail = ()
        self._latest_at = 0.0

    def admit_timer(self, effect: Context) -> None:
        """Trace the effects of a timer back to the input that has just set it."""
        now = self._hass.loop.time()
        if self._latest and now - self._latest_at < _PERIOD_SECONDS:
            self._trails.record(effect, self._latest, now)

    def admit(
        self,
        entity_id: str,
        cause: Context | None,
        effect: Context,
        inside: Context | None,
    ) -> None:
        """Trace an input, or raise FeedbackLoop.

        `inside` is the context of the counter's own event that is being handled, which
        is the true cause where a listener has not passed it on.
        """
        self._latest = ()
        # Only an input whose cause has a cause of its own can be part of a loop.
        if not (inside or (cause and cause.parent_id)):
            return
        cause = cause or effect
        trail = self._trails.of(cause) or (self._trails.of(inside) if inside else ())
        now = self._hass.loop.time()
        if trail.count(entity_id) > _FREE_PASSES:
            self._admit_lap(entity_id, trail, cause, now)
        self._latest, self._latest_at = (*trail[-_TRAIL_LENGTH:], entity_id), now
        self._trails.record(effect, self._latest, now)

    def _admit_lap(
        self, entity_id: str, trail: Trail, cause: Context, now: float
    ) -> None:
        if now > self._period_ends:
            self._laps, self._period_ends = 0, now + _PERIOD_SECONDS
        self._laps += 1
        last_lap = trail[-1 - trail[::-1].index(entity_id) :]
        # Counters that watch each other's sensors go round slowly, at the pace of their
        # writes. With no automation among them, nobody can have meant them to.
        if last_lap[1:] and not any(
            step.startswith("automation.") for step in last_lap
        ):
            self._laps = max(self._laps, _MAX_LAPS + 1)
        if self._laps > _MAX_LAPS:
            raise self._refuse(entity_id, last_lap, cause)

    def _refuse(self, entity_id: str, last_lap: Trail, cause: Context) -> FeedbackLoop:
        # An automation that runs inside our event acts before its own event is heard.
        running = [
            state.entity_id
            for state in self._hass.states.async_all("automation")
            if state.context == cause and state.entity_id not in last_lap
        ]
        path = " → ".join((*last_lap, *running, entity_id))
        if self._laps == _MAX_LAPS + 1:
            _LOGGER.error("Stopped a loop in which a counter feeds itself: %s", path)
            self._repairs.report("feedback_loop", path=path)
        return FeedbackLoop("feedback_loop", path=path)
