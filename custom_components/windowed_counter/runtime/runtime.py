"""Runs a helper: a counter with entities, bus events and a config entry.

Every input takes the same path. `_begin` lets what is due happen, and gives the input a
context. The engine then changes its state, and tells `_heard` of each event, which only
queues it. Last, `_publish` asks for a save, writes the entities, fires the events and
sets the timer. An automation may answer an event with a new input at once. That input
only adds to the queue, so events are always fired in the order in which they happened.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Final, override

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import Context, CoreState, HomeAssistant, callback

from ..devices.wording import word_device_notice
from ..engine.cycles import Cycle
from ..engine.inputs import (
    Blindness,
    Command,
    GoodValue,
    PassedOver,
    Presence,
    Query,
    Renamed,
    Reset,
    SetCount,
    Signal,
    Stop,
    Turn,
    Woke,
)
from ..engine.model import (
    SECOND,
    Candidate,
    Doubt,
    EventType,
    Fields,
    Record,
)
from ..runner.clock import wall_time
from ..runner.envelope import Envelope, build_envelope, list_keys
from ..runner.notices import word_notice
from ..runner.repairs import Repairs
from ..runner.runner import Runner
from ..settings.options import DeviceSource, EntitySource, Options, parse_options
from ..settings.values import as_duration
from ..sources.conditions import Conditions
from ..sources.sink import Memory
from ..sources.target import with_new_id
from ..storage.files import closing
from ..storage.journal import Journal
from .display import Display
from .loop_guard import FeedbackLoop, LoopGuard
from .outbox import Outbox

if TYPE_CHECKING:
    from ..devices.watch import DeviceWatch

_LOGGER = logging.getLogger(__name__)

type WindowedCounterConfigEntry = ConfigEntry[Runtime]

# The bus refuses more than 10,000 events from one listener, automations' included.
_EVENTS_PER_TURN: Final = range(500)
_KEPT: Final = 50


class RecentCandidates(deque[tuple[int, str | None, str | None, str]]):
    """The wall time, key, state and outcome of each, oldest first. It is not saved."""

    def __init__(self) -> None:
        super().__init__(maxlen=_KEPT)

    def add(self, name: str, wall: int, candidate: Candidate, outcome: str) -> None:
        """Take note of a candidate. Its outcome is a reason, if it was not counted."""
        self.append((wall, candidate.key, candidate.state, outcome))
        _LOGGER.debug("%s was offered %r: %s", name, candidate.key, outcome)


class Runtime(Runner):
    """Connects a counter to its sources, to the bus and to its entities."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: WindowedCounterConfigEntry,
        options: Options,
        repairs: Repairs,
        journal: Journal,
    ) -> None:
        has_past = options.has_past and "recorder" in hass.config.components
        super().__init__(hass, options.settings, journal, repairs, has_past)
        self.entry = entry
        self.options = options
        # This is the status sensor's ID, once that is registered.
        self.entity_id = ""
        # Whether the user has disabled the counter's device.
        self.is_disabled = False
        # Whether entities may have come and gone unseen. An edit or a reload of the
        # counter is too short for that.
        self.was_away = hass.state is not CoreState.running or (
            self.clock.downtime >= SECOND
        )
        self.conditions = Conditions(hass, options.conditions, repairs)
        self.display = Display(self.counter, options.countdown, repairs)
        self.outbox = Outbox(hass, journal.tables["held"].values(), self._word)
        self.recent = RecentCandidates()
        # A counter of devices has this once its sources have been set up.
        self.devices: DeviceWatch | None = None
        # These are called with each command that the counter has taken.
        self.command_listeners: list[Callable[[Command], None]] = []
        # These are called after every change, and when the user has saved the options.
        self.change_listeners: list[Callable[[], None]] = []
        self.options_listeners: list[Callable[[], None]] = []
        self._guard = LoopGuard(hass, repairs)
        self._is_publishing = self._has_triggered = False
        # The context of the input at hand, and of the event being fired.
        self._context = Context()
        self._firing: Context | None = None

    async def async_restore(self) -> None:
        """Take up what was saved. That can be slow, so another thread does it."""
        saved, fingerprint = (
            self.saver.journal.tables["runtime"],
            self.options.fingerprint,
        )
        # If the fingerprint was lost to damage, the counts are kept.
        counts_the_same = saved.get("fingerprint", fingerprint) == fingerprint
        now = self.clock.now()

        def restore() -> None:
            self.restore(now, counts_the_same)
            # This builds the index of all cycles here, and not later in the event loop.
            self.counter.cycle()

        await self.hass.async_add_executor_job(restore)
        self.saver.changed()
        self.show_now()

    @override
    def _restored(self) -> None:
        self.display.total.restore(self.saver.journal.tables["runtime"].get("total"))
        self.counter.take(self.counter.now, Blindness(True))

    @callback
    def start(self, _: HomeAssistant) -> None:
        """Release the events that were held during start-up."""
        if self.outbox.waiting:
            self.saver.hurry()
        self.outbox.open(self.entity_id)
        self.clock.run()
        if self.was_away:
            self.counter.take(self.counter.now, Woke(wall_time()))
        if self.devices:
            self.devices.start()
        self.tell(None, Blindness(False))

    @callback
    @override
    def stop(self, *_: Any) -> None:
        """Show the last count, and let nothing more happen by itself."""
        super().stop()
        if self.devices:
            self.devices.stop()
        self.clock.pause()
        self.tell(None, Blindness(True))
        if self.display.is_stale:
            self.display.write(self._context)

    @override
    async def async_close(self, *_: Any) -> None:
        with closing(self.hass, self.entry.entry_id, self.saver.journal):
            await super().async_close()

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Put off the writes and events that inputs call for."""
        was_publishing, self._is_publishing = self._is_publishing, True
        try:
            yield
        finally:
            self._is_publishing = was_publishing
            self._publish()

    # Sources know a runtime only as a `Sink`.

    @property
    def doubt(self) -> Doubt | None:
        """Return how to tell a cached value, if that matters to the counter."""
        return self.counter.doubt

    def recall(self) -> Mapping[str, Memory]:
        """Return what the sources have asked to be remembered."""
        return self.saver.memories

    def remember(self, entity_id: str, describe: Callable[[], Memory | None]) -> None:
        """Keep what a source knows of an entity across restarts."""
        self.saver.remember(entity_id, describe)

    @callback
    def take(
        self,
        item: Candidate | Signal,
        cause: Context | None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """Take what a source has found."""
        counter = self.counter
        try:
            match item:
                case Candidate():
                    self.count(item, cause, variables)
                case PassedOver(key, reason):
                    self._pass_over(Candidate(key), reason)
                case Presence() if not counter.active:
                    # This changes nothing that is shown or saved, so it is cheap.
                    counter.take(counter.now, item)
                case GoodValue() if not counter.cycles:
                    pass
                case Renamed(old, new):
                    self._follow_rename(old, new)
                    self.tell(cause, item)
                case _:
                    self.tell(cause, item)
        except FeedbackLoop:
            # The guard has told the user, and there is no caller to tell.
            return

    def _follow_rename(self, old: str, new: str) -> None:
        """Have the stored target name an entity by its new ID."""
        if isinstance(source := self.options.source, EntitySource):
            target = with_new_id(source.target, old, new)
            options = {**self.entry.options, "target": target}
            self.options = parse_options(options)
            self.hass.config_entries.async_update_entry(self.entry, options=options)

    # Inputs.

    @callback
    def count(
        self,
        candidate: Candidate,
        cause: Context | None,
        variables: Mapping[str, Any] | None = None,
    ) -> str | None:
        """Count a candidate, or return why not. `variables` are for the conditions."""
        if self.options.conditions and not self.conditions.admit(candidate, variables):
            self._pass_over(candidate, "conditions")
            return "conditions"
        counter = self.counter
        now = self._begin(cause)
        self._has_triggered = False
        reason = counter.take(now, candidate)
        if counter.settings.latest_only:
            # Such candidates never stop, so they are not listed among the recent ones.
            is_first = counter.cycle(candidate.key or "").counts.total == 1
            self.display.state_may_differ |= is_first
        else:
            outcome = reason or ("triggered" if self._has_triggered else "counted")
            self.recent.add(self.entry.title, counter.wall_time, candidate, outcome)
        self._publish()
        return reason

    def _pass_over(self, candidate: Candidate, reason: str) -> None:
        """Keep the reason why something has not even reached the engine."""
        wall = self.clock.now() + self.clock.offset
        self.recent.add(self.entry.title, wall, candidate, reason)
        self._tell_listeners()

    @callback
    def command(self, cause: Context | None, command: Command) -> None:
        """Give the counter a command, show its effect at once, and log it."""
        now, waiting = self._begin(cause), self.outbox.waiting
        # The logbook names the user who gave the command.
        self._context.user_id = cause.user_id if cause else None
        first = len(waiting)
        self.counter.take(now, command)
        # The first event that a command causes is its own.
        envelope, *_ = waiting[first]
        if not envelope["ignored"]:
            key = command.key if isinstance(command, Reset | Stop | SetCount) else None
            self.outbox.add_command(envelope, key or None, self._context)
        for listener in self.command_listeners:
            listener(command)
        self.display.show_now()
        self._publish()

    @callback
    def tell(self, cause: Context | None, item: Signal | Turn) -> None:
        """Pass on to the engine something that is neither a candidate nor a command."""
        self.counter.take(self._begin(cause), item)
        self.display.state_may_differ = True
        self.saver.changed()
        self._publish()

    @callback
    def query(self, cause: Context, key: str | None) -> Envelope:
        """Fire a query event, and return a copy of its envelope."""
        self.counter.take(self._begin(cause), Query(key))
        envelope = self.outbox.waiting[-1][0]
        if key is None and self.counter.settings.is_separate:
            envelope["keys"] = list_keys(self.counter)
        if self.devices:
            envelope |= self.devices.answer(key)
        self._publish()
        return dict(envelope)

    @callback
    def would_count(self, key: str | None) -> bool:
        """Return whether the `count` action would count a key now."""
        self.refresh()
        if self.counter.needs_key and not key:
            return False
        candidate = Candidate(key)
        return not self.counter.refusal(key or "") and self.conditions.would_admit(
            candidate
        )

    def options_in_force(self) -> dict[str, Any]:
        """Return the stored options, with any limit or window that an action set."""
        options, counter = dict(self.entry.options), self.counter
        if counter.rule.limit != counter.settings.count_limit:
            options["count_limit"] = counter.rule.limit
        if counter.window.length != counter.settings.window:
            options["window"] = as_duration(counter.window.length)
        return options

    @callback
    def show_now(self) -> None:
        """Bring everything up to the present, and write the entities without delay."""
        self.display.show_now()
        self.refresh()

    @override
    def _time_zone_changed(self) -> None:
        # The label tells a time of day.
        self.show_now()

    @override
    def _now(self) -> int:
        clock, display = self.clock, self.display
        now = clock.now()
        if display.is_stale and (now >= display.period_ends or clock.has_stepped):
            # The count is about to expire, so its final value is shown first.
            display.write(self._context)
            # An automation may have answered that write with an input of its own.
            return clock.now()
        return now

    @override
    def _before_due(self) -> None:
        self._context = Context()
        self._guard.admit_timer(self._context)
        self.display.state_may_differ = True

    def _begin(self, cause: Context | None) -> int:
        context = Context()
        if cause is not None:
            context.parent_id = cause.id
            # The live logbook names this event as the cause.
            context.origin_event = cause.origin_event
        self._guard.admit(self.entity_id, cause, context, self._firing)
        now = self._catch_up()
        self._context = context
        return now

    @override
    def _heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        """Queue an event. During `async_restore` this runs in another thread."""
        if event == "query" and fields and not self.outbox.is_open:
            # Heartbeats held through start-up would arrive in one stale burst.
            return
        envelope = build_envelope(
            self.entity_id, self.entry.title, self.counter, event, cycle, fields
        )
        if self.devices:
            envelope |= self.devices.describe(cycle.key)
        self.outbox.add(envelope, self._context)
        self.display.heard(event, cycle, fields)
        if event == "triggered":
            self._has_triggered = True
            if self.counter.rule.watches:
                silent = Candidate(cycle.key)
                self.recent.add(
                    self.entry.title, self.counter.wall_time, silent, "silence"
                )

    def _word(self, envelope: Envelope) -> Envelope:
        members = self.counter.hearing.members or ()
        notice = word_notice(self.hass, envelope, self.entry.options, members)
        if isinstance(self.options.source, DeviceSource):
            return notice | word_device_notice(self.hass, envelope)
        return notice

    @override
    def _publish(self) -> None:
        """Save, write and fire, unless that is going on further up the stack."""
        counter, display, outbox = self.counter, self.display, self.outbox
        self.saver.plan()
        display.changed()
        if self._is_publishing:
            return
        self._is_publishing = True
        try:
            for _ in _EVENTS_PER_TURN:
                if counter.now >= display.due:
                    self._firing = self._context
                    self._report_limits()
                    display.write(self._context)
                elif outbox.waiting and outbox.is_open:
                    self._firing = outbox.waiting[0][1]
                    outbox.fire_next()
                else:
                    break
            else:
                self.entry.async_create_task(
                    self.hass, self._async_publish(), eager_start=False
                )
        finally:
            self._is_publishing, self._firing = False, None
            due = min(counter.due, display.due, display.next_look)
            self._timer.wake_by(due, counter.now)
        if self.change_listeners:
            self._tell_listeners()

    @override
    def _own_records(self) -> list[Record]:
        return [
            ("runtime", "fingerprint", self.options.fingerprint),
            ("runtime", "total", self.display.total.since),
            *self.outbox.take_changes(),
            *(self.devices.take_changes() if self.devices else ()),
        ]

    async def _async_publish(self) -> None:
        self._publish()

    def _tell_listeners(self) -> None:
        for listener in self.change_listeners:
            listener()

    @override
    def _wake(self) -> None:
        if not self.display.is_stale:
            # A write that has been put off keeps the context of its cause.
            self._context = Context()
        self._catch_up()
        # After a kill, the counter takes all the time since its last save for downtime.
        # An occasional save keeps that short.
        if self.counter.rule.watches or self.counter.active:
            self.saver.checkpoint()
        self.display.look_again()
        self._publish()
