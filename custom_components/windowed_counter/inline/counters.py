"""The counters that automations hold. Each has a file only while it holds a count."""

import logging
from asyncio import gather
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any, Final, override
from weakref import WeakValueDictionary

from homeassistant.const import (
    EVENT_CORE_CONFIG_UPDATE,
    EVENT_HOMEASSISTANT_FINAL_WRITE,
    EVENT_HOMEASSISTANT_STOP,
)
from homeassistant.core import Event, HassJob, HomeAssistant, callback
from homeassistant.helpers.event import async_call_later
from homeassistant.helpers.singleton import singleton
from homeassistant.helpers.storage import STORAGE_DIR
from homeassistant.helpers.translation import async_load_integrations
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..engine.cycles import Cycle
from ..engine.inputs import Edited, Switch
from ..engine.model import Candidate, EventType, Fields, Reason, Record, Settings
from ..runner.envelope import Envelope, build_envelope
from ..runner.runner import Runner
from ..storage.files import async_load_journal
from ..storage.format import CounterRecords
from ..storage.journal import Journal
from ..storage.pause import backup_pause
from .owner import InlineOwner

_LOGGER = logging.getLogger(__name__)

_PREFIX: Final = f"{DOMAIN}.inline_"
_RETRY: Final = timedelta(seconds=30)
_COUNTERS: Final[HassKey[InlineCounters]] = HassKey(f"{DOMAIN}_inline")


class InlineCounter(Runner):
    """A counter with no entities. It runs on while no automation is using it."""

    def __init__(
        self,
        hass: HomeAssistant,
        owner: InlineOwner,
        settings: Settings,
        journal: Journal,
        kept: set[InlineCounter],
    ) -> None:
        """Make a counter, which is in `kept` for as long as it must not be dropped."""
        journal.is_temporary = True
        super().__init__(hass, settings, journal, owner.repairs)
        self.owner = owner
        # The envelope of the latest count's trigger, if it gave one.
        self.triggered: Envelope | None = None
        # What the condition or the trigger keeps beside the counts.
        self.user: Any = None
        self._kept = kept
        self._has_counted = False

    def stand_in(self) -> None:
        """Do without a file that cannot be read, and leave that file alone.

        An allowance may be used up already, so it lets nothing pass. A trigger counts
        from zero, which can only make it late.
        """
        self.saver.journal.is_read_only = True
        if self.counter.rule.turns_away:
            self.counter.take(self.counter.now, Switch(is_on=False))
        self._kept.add(self)

    def take_up(self, journal: Journal) -> None:
        """Stop standing in, because the file has now been read."""
        wanted = self.counter.settings
        if self._has_counted:
            # The trigger may have fired since, which would have spent the saved counts.
            self.saver.journal.is_read_only = journal.is_read_only
        else:
            self.stop()
            journal.is_temporary = True
            self._open(_saved_settings(journal) or wanted, journal, has_past=False)
            self.restore(self.clock.now())
            if self.counter.settings != wanted:
                self.change_window(wanted)
        self.saver.changed()
        self.refresh()

    def change_window(self, settings: Settings) -> None:
        """Keep the counts in another window, as an edit of a helper does."""
        counter = self.counter
        counter.take(counter.now, Edited(settings))
        self.records = CounterRecords(counter)
        self.saver.changed()

    def count(self, candidate: Candidate) -> Reason | None:
        """Count a candidate now, or return why not."""
        self.refresh()
        self.triggered = None
        reason = self.counter.take(self.counter.now, candidate)
        self._has_counted |= reason is None
        self._publish()
        return reason

    @override
    def _heard(self, event: EventType, cycle: Cycle, fields: Fields) -> None:
        """Keep a trigger for whoever has just counted."""
        if event == "triggered":
            self.triggered = build_envelope("", "", self.counter, event, cycle, fields)

    @override
    def _own_records(self) -> list[Record]:
        """Save the settings, so that counts expire even if no automation is left."""
        return [("runtime", "settings", asdict(self.counter.settings))]

    @override
    def _publish(self) -> None:
        self._report_limits()
        self.saver.plan()
        self._timer.wake_by(self.counter.due, self.counter.now)
        if self.counter.cycles or self.saver.journal.is_read_only:
            self._kept.add(self)
        else:
            self._kept.discard(self)


def _saved_settings(journal: Journal) -> Settings | None:
    saved = journal.tables["runtime"].get("settings")
    return None if saved is None else Settings(**saved)


class InlineCounters:
    """All of them. Every file is read beforehand, because a condition cannot wait."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._folder = Path(hass.config.path(STORAGE_DIR))
        # A counter lasts while an automation, a pending save or `_kept` refers to it.
        self._counters = WeakValueDictionary[str, InlineCounter]()
        self._kept: set[InlineCounter] = set()
        # The files that could not be read, and are tried again.
        self._unread: dict[str, InlineOwner] = {}
        # The files that do not say what they count, because of damage or their version.
        self._unclaimed: dict[str, tuple[InlineOwner, Journal]] = {}

    def find(self, name: str) -> InlineCounter | None:
        """Return the counter of this name, if there is one."""
        return self._counters.get(name)

    def get(self, name: str, settings: Settings) -> InlineCounter:
        """Return the counter of this name, which is made if it is new."""
        if (inline := self._counters.get(name)) is None:
            owner, journal = self._unclaimed.pop(name, self._parts(name))
            inline = InlineCounter(self._hass, owner, settings, journal, self._kept)
            inline.restore(inline.clock.now())
            if name in self._unread:
                inline.stand_in()
            elif journal.is_read_only or inline.counter.cycles:
                self._kept.add(inline)
            self._counters[name] = inline
        return inline

    async def async_load(self) -> None:
        """Read the files, and look after the counters until Home Assistant stops."""
        hass, pattern = self._hass, f"{_PREFIX}*.journal"
        run: Callable[..., Any] = hass.async_add_executor_job
        for path in await run(lambda: sorted(self._folder.glob(pattern))):
            name = path.stem.removeprefix(_PREFIX)
            if parts := await self._async_read(name):
                await self._async_adopt(name, *parts)
        self._plan_retry()
        hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, self._follow_time_zone)
        hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, self._stop)
        hass.bus.async_listen(EVENT_HOMEASSISTANT_FINAL_WRITE, self._async_close)

    async def _async_read(self, name: str) -> tuple[InlineOwner, Journal] | None:
        """Read one file, or else raise a repair."""
        owner, journal = self._parts(name)
        try:
            await async_load_journal(self._hass, journal, owner.repairs)
            _saved_settings(journal)
        # Whatever is wrong with one file, the other counters must go on.
        except Exception as err:
            _LOGGER.debug("Cannot read %s", journal.path, exc_info=True)
            self._unread[name] = owner
            path, error = str(journal.path), str(err.__cause__ or err)
            owner.repairs.report("store_unreadable", path=path, error=error)
            return None
        self._unread.pop(name, None)
        owner.repairs.clear("store_unreadable")
        return owner, journal

    async def _async_adopt(
        self, name: str, owner: InlineOwner, journal: Journal, is_late: bool = False
    ) -> None:
        """Look after a file that no automation has asked for yet."""
        run = self._hass.async_add_executor_job
        if (settings := _saved_settings(journal)) is None:
            self._unclaimed[name] = owner, journal
            # A damaged file that stayed as it is would be copied again at each start.
            journal.is_temporary = True

            async def tidy() -> None:
                await run(journal.tidy)

            await backup_pause(self._hass).async_run(tidy)
            return
        inline = InlineCounter(self._hass, owner, settings, journal, self._kept)
        if is_late:
            # By now a condition may ask for the counter at any moment.
            inline.restore(inline.clock.now())
        else:
            await run(inline.restore, inline.clock.now())
        inline.saver.changed()
        inline.refresh()
        self._counters[name] = inline

    def _plan_retry(self) -> None:
        if self._unread and not self._hass.is_stopping:
            job = HassJob(self._async_retry, cancel_on_shutdown=True)
            async_call_later(self._hass, _RETRY, job)

    async def _async_retry(self, _: object) -> None:
        for name in list(self._unread):
            if (parts := await self._async_read(name)) is None:
                continue
            if inline := self._counters.get(name):
                inline.take_up(parts[1])
            else:
                await self._async_adopt(name, *parts, is_late=True)
        self._plan_retry()

    def _parts(self, name: str) -> tuple[InlineOwner, Journal]:
        owner = self._unread.get(name) or InlineOwner(self._hass, name)
        return owner, Journal(self._folder / f"{_PREFIX}{name}.journal")

    @callback
    def _follow_time_zone(self, _: Event) -> None:
        for inline in self._counters.values():
            inline.follow_time_zone()

    @callback
    def _stop(self, _: Event) -> None:
        for inline in self._counters.values():
            inline.stop()

    async def _async_close(self, _: Event) -> None:
        await gather(*(each.async_close() for each in self._counters.values()))


@singleton(_COUNTERS, async_=True)
async def async_inline_counters(hass: HomeAssistant) -> InlineCounters:
    """Return the counters, with all that they had saved."""
    counters = InlineCounters(hass)
    await async_load_integrations(hass, {DOMAIN})
    await counters.async_load()
    # YAML can use the condition and the trigger before the integration is set up.
    hass.async_create_task(async_setup_component(hass, DOMAIN, {}), eager_start=False)
    return counters
