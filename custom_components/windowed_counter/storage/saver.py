"""Decides when a counter's changes are written, and when the disk is waited for.

A write that is only appended survives a kill, and costs next to nothing because the
kernel gathers many into one page. A synced write also survives a power cut, and costs a
page each time. So every change is appended within a second, but only these are synced
at once: commands, triggers, and a count that follows a quiet spell.
"""

from asyncio import Task, TimerHandle, sleep, wait
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import inf
from typing import Any, Final
from weakref import WeakSet

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.singleton import singleton

from ..const import DOMAIN
from ..engine.model import EventType, Fields, Record, Settings
from ..settings.errors import Problems
from .budget import Budget
from .journal import Journal
from .pause import backup_pause

# A kill may lose one second, and the write has to fit into that too.
_APPEND_SECONDS: Final = 0.9
_SYNC_SECONDS: Final = 30
_RETRY_SECONDS: Final = 10
_CHECKPOINT_SECONDS: Final = 600
# If a power cut loses one of these events, it merely happens again after the restart.
_BY_TIME: Final = ("windowexpired", "cooldownended", "cooldownstarted")

type _Memory = Mapping[str, Any]


class _Writer:
    """Writes for all counters together, as waking a thread costs more than a write."""

    def __init__(self, hass: HomeAssistant) -> None:
        self.savers: WeakSet[Saver] = WeakSet()
        self._hass = hass
        self._waiting: set[Saver] = set()
        self._timer: TimerHandle | None = None

    def add(self, saver: Saver) -> None:
        self._waiting.add(saver)
        if self._timer is None:
            self._timer = self._hass.loop.call_later(_APPEND_SECONDS, self._write_all)

    def discard(self, saver: Saver) -> None:
        self._waiting.discard(saver)
        if self._timer and not self._waiting:
            self._timer.cancel()
            self._timer = None

    def write(self, savers: list[Saver]) -> None:
        # The task waits a turn, so that one write takes all of a burst's changes.
        task = self._hass.async_create_task(
            self._async_write(savers), eager_start=False
        )
        for saver in savers:
            saver.writes.add(task)
            task.add_done_callback(saver.writes.discard)

    def _write_all(self) -> None:
        savers, self._waiting, self._timer = list(self._waiting), set(), None
        self.write(savers)

    async def _async_write(self, savers: list[Saver]) -> None:
        slow_steps = [step for saver in savers for step in await saver.async_prepare()]
        # All the appends come first, so that no counter waits for another's disk.
        steps = [*(saver.journal.append for saver in savers), *slow_steps]
        await self._hass.async_add_executor_job(_run, steps)
        for saver in savers:
            saver.finish()


_shared_writer = singleton(f"{DOMAIN}_writer")(_Writer)


async def async_save_all(hass: HomeAssistant) -> None:
    """Append every counter's changes, and wait for all the writes that have begun."""
    writer = _shared_writer(hass)
    writer.write([saver for saver in writer.savers if not saver.is_closed])
    if writes := {write for saver in writer.savers for write in saver.writes}:
        await wait(writes)


def _run(steps: list[Callable[[], None]]) -> None:
    for step in steps:
        step()


class Saver:
    """Paces the saves of one counter, and keeps what its sources remember."""

    def __init__(
        self,
        hass: HomeAssistant,
        journal: Journal,
        take_changes: Callable[[], Iterator[list[Record]]],
        problems: Problems,
    ) -> None:
        self.journal = journal
        self.writes: set[Task[None]] = set()
        self._hass = hass
        self._loop = hass.loop
        self._writer = _shared_writer(hass)
        self._writer.savers.add(self)
        self._pause = backup_pause(hass)
        self._will_tidy = False
        self._take_changes = take_changes
        self._problems = problems
        self._is_waiting = self.is_closed = False
        # Whether there are counts to sync, and whether they cannot wait for their turn.
        self._has_unsynced = self._must_sync = False
        # These are times of the event loop.
        self._counted_at = self._hurried_at = -inf
        self._written_at = self._synced_at = self._tidied_at = -inf
        self._follow_up: TimerHandle | None = None
        # This paces the saves that hold nothing but what is known of the entities.
        self._memory_budget = Budget(10, 10)
        self._postponed: TimerHandle | None = None
        self._wanted: set[Callable[[], None]] = set()
        self._memories: dict[str, _Memory] = dict(journal.tables["memory"])
        self._outdated: dict[str, Callable[[], _Memory | None]] = {}
        self._unsaved: set[str] = set()

    @property
    def memories(self) -> Mapping[str, _Memory]:
        """Return what the sources know of each entity."""
        while self._outdated:
            entity_id, describe = self._outdated.popitem()
            if (memory := describe()) is None:
                self._memories.pop(entity_id, None)
            else:
                self._memories[entity_id] = memory
            self._unsaved.add(entity_id)
        return self._memories

    def heard(self, event: EventType, fields: Fields, settings: Settings) -> None:
        """Take note of the save that an event calls for. Any thread may call this."""
        if fields and fields.get("ignored"):
            # Of all that is ignored, only what renews a cooldown changes a deadline.
            renews = settings.cooldown_mode == "until_quiet"
            if renews and fields.get("reason") == "cooldown":
                self._wanted.add(self._counted)
        elif event == "counted":
            # In a flood, the save that the first count asks for serves them all.
            if self._counted_at <= self._written_at:
                self._wanted.add(self._counted)
        elif event != "query":
            self._wanted.add(self.changed if event in _BY_TIME else self.hurry)

    @callback
    def plan(self) -> None:
        """Plan the saves that events have called for."""
        while self._wanted:
            self._wanted.pop()()

    @callback
    def changed(self) -> None:
        """Append within a second."""
        if not self._is_waiting:
            self._is_waiting = True
            if self.is_closed:
                self._writer.write([self])
            else:
                self._writer.add(self)

    @callback
    def remember(self, entity_id: str, describe: Callable[[], _Memory | None]) -> None:
        """Save a memory within a second, or later if it changes all the time in vain.

        The memory is asked for only when it is needed.
        """
        self._outdated[entity_id] = describe
        if self._is_waiting or self._postponed:
            return
        now, budget = self._loop.time(), self._memory_budget
        if now >= budget.next_allowed or self.is_closed:
            budget.spend(now)
            self.changed()
        else:
            self._postponed = self._loop.call_at(budget.next_allowed, self._resume)

    @callback
    def _counted(self) -> None:
        """Append within a second and sync within a minute, or do both now if quiet."""
        self._has_unsynced = True
        before, self._counted_at = self._counted_at, self._loop.time()
        if self._counted_at - before >= _SYNC_SECONDS:
            self._must_sync = True
            self._write_now()
        self.changed()

    @callback
    def hurry(self) -> None:
        """Append and sync now, or within a second if this has just been asked."""
        self._must_sync = True
        before, self._hurried_at = self._hurried_at, self._loop.time()
        if self._hurried_at - before >= _APPEND_SECONDS:
            self._write_now()
        self.changed()

    @callback
    def checkpoint(self) -> None:
        """Save how far the counter's time has come, if that is long overdue."""
        if self._loop.time() - self._written_at >= _CHECKPOINT_SECONDS:
            self.changed()

    async def async_close(self) -> None:
        """Write all that is left, and wait until nothing touches the file any more."""
        self.is_closed = self._must_sync = True
        while self.writes:
            await wait(self.writes)
        self._tidied_at = -inf
        self._write_now()
        await wait(self.writes)

    async def async_prepare(self) -> list[Callable[[], None]]:
        """Queue the changes, and return the steps that must follow their append."""
        now = self._written_at = self._loop.time()
        self._is_waiting = False
        if self._postponed:
            self._postponed.cancel()
            self._postponed = None
        steps: list[Callable[[], None]] = []
        is_due = self._has_unsynced and now - self._synced_at >= _SYNC_SECONDS
        if self._must_sync or is_due:
            self._has_unsynced = self._must_sync = False
            self._synced_at = now
            steps.append(self.journal.sync)
        if self.journal.error is None or now - self._tidied_at >= _RETRY_SECONDS:
            self._tidied_at = now
            steps.append(partial(self.journal.tidy, self._pause.is_on))
        if self._pause.is_on and not self._will_tidy:
            self._will_tidy = True
            await self._pause.async_run(self._async_tidy)
        memories = self.memories
        remembered = [("memory", name, memories.get(name)) for name in self._unsaved]
        self._unsaved.clear()
        for number, records in enumerate(self._take_changes()):
            self.journal.queue.append(records if number else [*remembered, *records])
            if number:
                # Thousands of cycles have changed, so others get a turn in between.
                await sleep(0)
        return steps

    def finish(self) -> None:
        """Report how a write went, and plan the sync or the retry that it leaves."""
        if (error := self.journal.error) and not self.is_closed:
            self._problems.report("save_failed", error=error.strerror or str(error))
        else:
            self._problems.clear("save_failed")
        is_needed = (error or self._has_unsynced) and not self.is_closed
        if self._follow_up and not is_needed:
            self._follow_up.cancel()
            self._follow_up = None
        elif is_needed and not self._follow_up:
            delay = _RETRY_SECONDS if error else _SYNC_SECONDS
            self._follow_up = self._loop.call_later(delay, self._follow_up_now)

    async def _async_tidy(self) -> None:
        """Make up for any rewrite that a backup has put off."""
        self._will_tidy = False
        await self._hass.async_add_executor_job(self.journal.tidy)

    def _resume(self) -> None:
        self._postponed = None
        self._memory_budget.spend(self._loop.time())
        self.changed()

    def _follow_up_now(self) -> None:
        self._follow_up, self._must_sync = None, True
        self.changed()

    def _write_now(self) -> None:
        self._is_waiting = True
        self._writer.discard(self)
        self._writer.write([self])
