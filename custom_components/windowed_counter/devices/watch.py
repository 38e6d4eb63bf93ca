"""Runs a helper's fleet: feeds it live, and passes its news on to the counter.

A device that the fleet does not know yet first lives through its recorded past, in a
fleet of its own. Nothing is saved of it until then, so a restart simply begins again.
"""

import logging
from asyncio import timeout
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final

from homeassistant.core import CALLBACK_TYPE, Context
from homeassistant.helpers import device_registry as dr

from ..engine.inputs import (
    Command,
    Flagged,
    Joined,
    Left,
    Members,
    Presence,
    Reset,
    Stop,
    Unflagged,
)
from ..engine.model import MINUTE, NEVER, SECOND, Candidate, Record
from ..fleet.fleet import Fleet
from ..fleet.model import (
    Alert,
    Dropped,
    Heard,
    Input,
    Moved,
    News,
    Overview,
    Profile,
    Recovery,
    Resumed,
    Standing,
    Terms,
    hub_of,
)
from ..fleet.traits import Traits
from ..history.devices import async_study
from ..runner.clock import Timer, wall_time
from ..runtime.loop_guard import FeedbackLoop
from ..settings.errors import CounterError, InvalidValue
from ..settings.options import DeviceSource
from ..sources.names import name_of_target
from .answers import describe_key, list_keys
from .listeners import Listeners
from .roster import terms_of
from .wording import as_candidate

if TYPE_CHECKING:
    from ..runtime.runtime import Runtime

_LOGGER = logging.getLogger(__name__)

# A report is saved within this time. After a kill, the time since the last save does
# not count as silence.
_SAVES_EVERY: Final = 10 * MINUTE
# A recorder that is stuck must not keep devices unwatched for longer than this.
_LONGEST_STUDY_SECONDS: Final = 1800


class DeviceWatch:
    """Watches the devices of one counter."""

    def __init__(self, runtime: Runtime, source: DeviceSource) -> None:
        self._runtime, self._hass, self._source = runtime, runtime.hass, source
        self._now = runtime.clock.now
        self._is_judged = source.job == "judge"
        self._listeners = Listeners(runtime.hass, source)
        self._profiles = self._listeners.profiles
        self._timer = Timer(runtime.hass.loop, runtime.clock, self._wake)
        self._next_save = NEVER
        self._stop_listening: CALLBACK_TYPE | None = None
        self._is_studying = False

        tables = runtime.saver.journal.tables
        self._fleet = Fleet(self._terms, not runtime.counter.disabled)
        self._fleet.restore(self._now(), self._profiles, tables)
        self._saved_alerts = {
            each["key"] for each in tables["fleet"].get("troubles", ())
        }
        # What format version 3 knew of each device, until the fleet has taken it over.
        self._inherited: dict[str, Any] = dict(tables["inherited"])
        self._handed_over: list[str] = []
        runtime.command_listeners.append(self._follow_command)
        runtime.entry.async_on_unload(
            self._listeners.async_follow_registries(self._profile_changed)
        )

    @property
    def _terms(self) -> Terms:
        counter = self._runtime.counter
        return terms_of(self._source, counter.settings)._replace(
            window=counter.window.length
        )

    # Starting and stopping.

    def start(self) -> None:
        """Begin to listen, now that Home Assistant is running."""
        self._stop_listening = self._listeners.async_follow_writes(
            self._fleet, self._runtime.clock.read, self._take
        )
        with self._runtime.deferring():
            self._agree_on_episodes()
            self._agree_on_members()
            states = self._listeners.states_of(*self._profiles.values())
            self._fleet.take(self._now(), Resumed(states, self._runtime.was_away))
            self._take_in(self._unknown(), has_past=True)
        self._report_if_empty()

    def stop(self) -> None:
        """Stop listening. What entities write as Home Assistant stops means nothing."""
        self._timer.stop()
        if self._stop_listening:
            self._stop_listening()
            self._stop_listening = None

    # Which devices are watched.

    def _unknown(self) -> list[Profile]:
        return [each for key, each in self._profiles.items() if key not in self._fleet]

    def _profile_changed(self, key: str) -> None:
        fleet, now, profile = self._fleet, self._now(), self._profiles.get(key)
        if profile is None:
            fleet.remove(now, key)
        elif key in fleet:
            fleet.add(now, profile)
        if not self._stop_listening:
            return
        if profile is None:
            self._pass_on(None)
            self._runtime.tell(None, Left(key))
            self._runtime.tell(None, Unflagged(key, "left"))
        elif key in fleet:
            self._agree_on_member(key)
            self._take(Resumed(self._listeners.states_of(profile)), None)
        else:
            device = dr.async_get(self._hass).async_get(key)
            born = device.created_at.timestamp() * SECOND if device else 0
            self._take_in([profile], has_past=wall_time() - born > MINUTE)
        self._report_if_empty()

    def _take_in(self, newcomers: list[Profile], has_past: bool) -> None:
        """Watch some more devices, as soon as any past of theirs has been read."""
        has_past &= self._is_judged and "recorder" in self._hass.config.components
        if not (has_past and newcomers):
            self._adopt(self._without_past(newcomers), newcomers)
        elif not self._is_studying:
            self._is_studying = True
            self._runtime.entry.async_create_background_task(
                self._hass, self._async_study(), "Study", eager_start=False
            )

    async def _async_study(self) -> None:
        try:
            while self._stop_listening and (newcomers := self._unknown()):
                past = self._without_past(newcomers)
                try:
                    async with timeout(_LONGEST_STUDY_SECONDS):
                        past = await async_study(
                            self._hass, self._terms, newcomers, wall_time(), self._now()
                        )
                except CounterError, TimeoutError:
                    _LOGGER.warning(
                        "%s cannot read the history", self._runtime.entry.title
                    )
                except Exception:
                    _LOGGER.exception(
                        "%s cannot use the history", self._runtime.entry.title
                    )
                if self._stop_listening is not None:
                    self._adopt(past, newcomers)
        finally:
            self._is_studying = False

    def _without_past(self, newcomers: list[Profile]) -> Fleet:
        past, now = Fleet(self._terms), self._now()
        for profile in newcomers:
            past.add(now, profile)
        past.take(now, Resumed(self._listeners.states_of(*newcomers)))
        return past

    def _adopt(self, past: Fleet, newcomers: list[Profile]) -> None:
        fleet, now = self._fleet, self._now()
        fleet.advance(now - 1)
        present = []
        for key in (each.key for each in newcomers):
            # The registries may have changed while the past was being read.
            if key in self._profiles and key not in fleet:
                present.append(self._profiles[key])
                past.add(now, self._profiles[key])
            else:
                past.remove(now, key)
        fleet.adopt(now, past, self._inherited)
        fleet.take(now, Resumed(self._listeners.states_of(*present)))
        if not self._unknown():
            self._handed_over += self._inherited
            self._inherited.clear()
        with self._runtime.deferring():
            self._pass_on(None)
            for profile in present:
                self._agree_on_member(profile.key)
            self._agree_on_episodes()
        self._runtime.saver.changed()
        self._wake()

    def _agree_on_episodes(self) -> None:
        """End the episodes that the fleet has no ground for."""
        runtime, fleet = self._runtime, self._fleet
        episodes = [
            key
            for key in runtime.counter.active
            if key and (key in fleet or key not in self._profiles)
        ]
        if self._is_judged:
            void = fleet.agree_with(self._now(), episodes)
        else:
            void = {key for key in episodes if fleet.is_away(key) is None}
        for key in filter(void.__contains__, episodes):
            has_left = key in self._saved_alerts if hub_of(key) else key not in fleet
            if self._is_judged or key in fleet or hub_of(key):
                runtime.tell(None, Unflagged(key, "left" if has_left else "edit"))

    def _agree_on_members(self) -> None:
        """Tell a counter of dropouts or reports which keys it can hear."""
        if not self._is_judged:
            keys = [*self._profiles, *self._fleet.hubs]
            self._runtime.tell(None, Members(keys))
            for key in keys:
                self._agree_on_member(key)

    def _agree_on_member(self, key: str) -> None:
        if not self._is_judged and (is_away := self._fleet.is_away(key)) is not None:
            self._runtime.tell(None, Joined(key))
            self._runtime.tell(None, Presence(key, is_away, False))

    def _report_if_empty(self) -> None:
        target, repairs = self._source.target, self._runtime.repairs
        if not target or self._profiles:
            repairs.clear("source_empty")
            return
        repairs.report("source_empty", sources=name_of_target(self._hass, target))

    # From the fleet to the counter.

    def _take(self, item: Input, cause: Context | None) -> None:
        now = self._now()
        self._fleet.take(now, item)
        if self._is_judged:
            self._next_save = min(self._next_save, now + _SAVES_EVERY)
        self._pass_on(cause)

    def _wake(self) -> None:
        now = self._now()
        self._fleet.advance(now)
        if now >= self._next_save:
            self._next_save = NEVER
            self._runtime.saver.changed()
        self._runtime.saver.checkpoint()
        self._pass_on(None)

    def _pass_on(self, cause: Context | None) -> None:
        """Give the counter the fleet's news, and set the timer for more."""
        if news := self._fleet.take_news():
            with self._runtime.deferring():
                for _, each in news:
                    self._tell(each, cause)
        self._timer.wake_by(min(self._fleet.due, self._next_save), self._now())

    def _tell(self, news: News, cause: Context | None) -> None:
        take = self._runtime.take
        match news:
            case Heard(key):
                take(Candidate(key), cause)
            case Moved(key, is_away):
                # The card shows who is away, and the fleet has something to save.
                with suppress(FeedbackLoop):
                    self._runtime.tell(None, Presence(key, is_away))
            case Dropped(key, devices):
                data = {"devices": list(devices)} if devices else None
                if devices:
                    take(Joined(key), None)
                take(Candidate(key, "unavailable", data), cause)
            case Alert():
                take(Flagged(as_candidate(news)), None)
            case Recovery(key, devices, why):
                members = {"devices": list(devices)} if hub_of(key) else None
                take(Unflagged(key, why, members), None)

    # From the counter and its user to the fleet.

    def _follow_command(self, command: Command) -> None:
        """Do to the fleet what a command has just done to the counter."""
        fleet, now = self._fleet, self._now()
        fleet.set_terms(now, self._terms)
        fleet.set_on(now, not self._runtime.counter.disabled)
        if isinstance(command, Reset | Stop):
            fleet.reset(now, command.key)
        self._pass_on(None)

    def check_key(self, key: str | None) -> str:
        """Return a key, if it is a watched device's."""
        if key is None or key not in self._profiles:
            raise InvalidValue("key", "not_a_watched_device")
        return key

    def count(self, key: str) -> dict[str, Any]:
        """Take the Count action for a report of a device, and return its answer."""
        is_on = not self._runtime.counter.disabled
        if key in self._fleet:
            self._fleet.report(self._now(), key)
            self._pass_on(None)
        return {"counted": is_on, "reason": None if is_on else "disabled", "count": 1}

    def overview(self) -> Overview:
        """Describe the open alerts, and every watched device."""
        alerts, standings = self._fleet.overview(self._now())
        studied = [
            Standing(each.key, Traits(each).is_safety, unjudged="studying")
            for each in self._unknown()
        ]
        return Overview(alerts, standings + studied)

    def describe(self, key: str) -> dict[str, Any]:
        """Return the fields of an event that only the fleet knows."""
        if not (self._is_judged and key):
            return {}
        now = self._now()
        alerts = self._fleet.alerts(now) if hub_of(key) else []
        return describe_key(key, self._fleet.standing(now, key), alerts)

    def answer(self, key: str | None) -> dict[str, Any]:
        """Return the fields of a query's answer that only the fleet knows."""
        if not self._is_judged:
            return {}
        rows = list_keys(self.overview(), self._runtime.counter.active, key)
        return {"keys": rows} if key is None else next(iter(rows), {})

    def take_changes(self) -> Iterator[Record]:
        """Yield records of what has changed since the last call."""
        yield from self._fleet.take_changes()
        while self._handed_over:
            yield "inherited", self._handed_over.pop(), None
