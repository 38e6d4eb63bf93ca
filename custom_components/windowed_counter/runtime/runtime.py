"""Runs one counter in Home Assistant: one engine, one timer, one outbox.

Every input goes the same way: let what is due happen, change the state, queue the
events and ask for a save, write the entities, fire the events, and arm the timer.
"""

import time
from asyncio import TimerHandle
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Concatenate, Final

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import Context, HomeAssistant, callback

from ..const import EVENT_OTHER, EVENT_QUERY, EVENT_TRIGGERED
from ..engine.counter import Counter
from ..engine.cycle import Cycle
from ..engine.model import NEVER, SECOND, Candidate, EventType
from ..settings.options import EntitySource, Options, parse_options
from ..sources.entities import EntityWatcher
from ..sources.target import with_new_id
from ..storage.saver import Saver
from ..storage.store import CounterStore
from .display import Display
from .envelope import Envelope, build_envelope
from .loop_guard import FeedbackLoop, LoopGuard
from .repairs import Repairs

type CounterEntry = ConfigEntry[Runtime]
type Filter = Callable[[Candidate, Mapping[str, Any] | None], bool]

# The bus refuses more than 10,000 events, automations' included, from one listener.
_EVENTS_PER_TURN: Final = range(1000)
_SOON: Final = SECOND // 4
_ENDS: Final = ("windowexpired", "cooldownended")


class Runtime:
    """Connects a counter's engine to the clock, the bus, its entities and its file."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: CounterEntry,
        options: Options,
        repairs: Repairs,
        store: CounterStore,
        saved: Mapping[str, Any] | None,
    ) -> None:
        self.hass = hass
        self.entry = entry
        self.options = options
        self.repairs = repairs
        # The status sensor's, once that is registered.
        self.entity_id = ""
        self.conditions: Filter | None = None
        self.watcher: EntityWatcher | None = None
        self.counter = Counter(options.settings, self._queue)
        self._saver = Saver(store, saved, self.counter, options.fingerprint)
        self.clock = self._saver.clock
        self.downtime = self._saver.downtime
        self.display = Display(self.counter, self.clock, options.countdown, repairs)
        self._guard = LoopGuard(hass, repairs)
        self._outbox: deque[tuple[Envelope, Context, float | None]] = deque()
        # Events wait until automations are listening.
        self._started = False
        self._stopped = False
        self._publishing = False
        # The context of the input at hand, and of the event being fired.
        self._context = Context()
        self._firing: Context | None = None
        self._timer: TimerHandle | None = None
        self._timer_due = NEVER
        self.refresh()

    @callback
    def start(self, _: HomeAssistant) -> None:
        """Release the events held during start-up."""
        self._started = True
        for envelope, _context, _time in self._outbox:
            envelope["entity_id"] = self.entity_id
            self._saver.changed()
        self._publish()

    @callback
    def stop(self, *_: Any) -> None:
        """Stop the timer, and have the time left of any live cycle saved."""
        self._stopped = True
        self._arm(NEVER)
        if self._started and self.counter.cycles:
            self._saver.changed()

    async def async_close(self) -> None:
        """Stop, and finish saving before anything reads or deletes the file."""
        self.stop()
        if self._started or self._saver.pending:
            await self._saver.async_save()

    @callback
    def count(
        self,
        candidate: Candidate,
        cause: Context | None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """Offer a candidate. `variables` are for the conditions."""
        if self.conditions is None or self.conditions(candidate, variables):
            self.counter.count(self._take_input(cause), candidate)
            self._publish()

    @callback
    def command[**P](
        self,
        cause: Context | None,
        method: Callable[Concatenate[Counter, int, P], None],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        """Call one of the engine's commands, and show its effect at once."""
        method(self.counter, self._take_input(cause), *args, **kwargs)
        self.display.commanded()
        self._publish()

    @callback
    def query(self, cause: Context, key: str | None) -> Envelope:
        """Fire a query event, and return a copy of its envelope."""
        self.counter.query(self._take_input(cause), key)
        envelope = dict(self._outbox[-1][0])
        self._publish()
        return envelope

    @callback
    def offer(
        self,
        candidate: Candidate,
        cause: Context | None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """Take a source's candidate. The guard tells the user if it refuses one."""
        with suppress(FeedbackLoop):
            self.count(candidate, cause, variables)

    @callback
    def break_run(self, key: str, cause: Context) -> None:
        """Reset the cycle of a key whose run of bad readings has ended."""
        with suppress(FeedbackLoop):
            self.command(cause, Counter.break_run, key)

    @callback
    def rename_key(self, old: str, new: str) -> None:
        """Follow a source to its new entity ID, in the options and in the counts."""
        entry, source = self.entry, self.options.source
        if isinstance(source, EntitySource):
            target = with_new_id(source.target, old, new)
            self.hass.config_entries.async_update_entry(
                entry, options={**entry.options, "target": target}
            )
        self.options = parse_options(entry.options)
        self._saver.fingerprint = self.options.fingerprint
        self._saver.changed()
        self.command(None, Counter.rename, old, new)

    def recall(self) -> Mapping[str, Mapping[str, Any]]:
        """Return what is known of each entity."""
        return self._saver.memory

    def remember(self, entity_id: str, memory: Mapping[str, Any] | None) -> None:
        """Keep what is known of an entity across restarts."""
        if memory != self._saver.memory.pop(entity_id, None):
            self._saver.changed()
        if memory is not None:
            self._saver.memory[entity_id] = memory

    @callback
    def refresh(self, *_: Any) -> None:
        """Bring everything up to the present."""
        now = self.clock.now()
        # A write that a flood has put off keeps the context of its cause.
        if now >= self.counter.due or not self.display.stale:
            self._context = Context()
            self._guard.admit_timer(self._context)
        self.counter.advance(now)
        self.display.changed()
        self._publish()

    @callback
    def show_now(self) -> None:
        """Write the entities without waiting for their turn."""
        self.display.commanded()
        self.refresh()

    def _take_input(self, cause: Context | None) -> int:
        now = self.clock.now()
        context = Context()
        if cause is not None:
            context.parent_id = cause.id
            # The live logbook names this as the cause. It also spares the garbage
            # collector the cycle that a context forms with its own first event.
            context.origin_event = cause.origin_event
        self._guard.admit(self.entity_id, cause, context, self._firing)
        if now >= self.counter.due:
            self._context = Context()
            self.counter.advance(now)
        self._context = context
        self.display.changed()
        return now

    def _queue(
        self, event: EventType, cycle: Cycle, fields: Mapping[str, Any] | None
    ) -> None:
        if not self._started and event == "query" and fields:
            # Heartbeats held through start-up would arrive in one stale burst.
            return
        envelope = build_envelope(
            self.entity_id,
            self.entry.title,
            self.counter,
            self.clock,
            event,
            cycle,
            fields,
        )
        fired = None
        if event == "triggered":
            # Dated before the entities' writes, or the logbook takes them as cause.
            fired = time.time()
            self.display.due = 0
            self._saver.triggered()
        # An end is saved only once it can be reported, or a restart would lose it.
        elif event != "query" and (self._started or event not in _ENDS):
            self._saver.changed()
        self._outbox.append((envelope, self._context, fired))

    def _publish(self) -> None:
        """Write and fire. A listener's own input only adds to what is queued."""
        if self._publishing:
            return
        self._publishing = True
        counter, display = self.counter, self.display
        try:
            for _ in _EVENTS_PER_TURN:
                if counter.now >= display.due:
                    if self.clock.follow_system_clock():
                        self._saver.changed()
                    self._firing = self._context
                    display.write(self._context)
                elif self._outbox and self._started:
                    self._fire(*self._outbox.popleft())
                else:
                    break
            else:
                self.entry.async_create_task(
                    self.hass, self._async_publish(), eager_start=False
                )
        finally:
            self._publishing = False
            self._firing = None
            due = min(counter.due, display.due)
            # An early timer is cheaper to leave than to move. A flood goes idle at
            # each trigger, so one that is about to fire is left even then.
            if due < self._timer_due or (
                due == NEVER and self._timer_due > counter.now + _SOON
            ):
                self._arm(due)

    async def _async_publish(self) -> None:
        self._publish()

    def _fire(self, envelope: Envelope, context: Context, fired: float | None) -> None:
        self._firing = context
        bus, event = self.hass.bus, envelope["type"]
        if event == "triggered":
            self.display.announce(envelope, context)
            bus.async_fire(EVENT_TRIGGERED, envelope, context=context, time_fired=fired)
        bus.async_fire(
            EVENT_QUERY if event == "query" else EVENT_OTHER, envelope, context=context
        )

    def _arm(self, due: int) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_due = None, due
        if due != NEVER and not self._stopped:
            self._timer = self.hass.loop.call_at(self.clock.loop_time(due), self._wake)

    def _wake(self) -> None:
        self._timer, self._timer_due = None, NEVER
        self.refresh()
