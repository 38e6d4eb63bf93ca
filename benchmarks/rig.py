"""A fresh Home Assistant core in this process, with real files, and a stopwatch."""

import asyncio
import gc
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MappingProxyType
from typing import Any, NamedTuple

from homeassistant import bootstrap, config_entries, loader
from homeassistant.core import HomeAssistant, ServiceCall, callback
from homeassistant.helpers import recorder
from homeassistant.setup import async_setup_component

from custom_components.windowed_counter.const import DOMAIN

SOURCE = "binary_sensor.source"
# The recorder leaves out this domain.
UNRECORDED = "unrecorded"
DONE = {"action": "bench.done"}
_TABLES = ("states", "state_attributes", "events", "event_data")

type Occurrence = Callable[[int], Awaitable[object]]


class Cost(NamedTuple):
    """CPU microseconds in all threads, recorder rows and disk bytes, per occurrence."""

    cpu: float
    rows: float
    written: float
    # The part of the CPU and of the bytes that falls to the recorder's thread.
    recorder_cpu: float
    recorder_written: float


def _bytes_written(task: str) -> int:
    """Return how many bytes a process or a thread has caused to be sent to the disk."""
    lines = Path(f"/proc/{task}/io").read_text().splitlines()
    return int(dict(line.split(": ") for line in lines)["write_bytes"])


def config_entry(
    domain: str, title: str, options: dict[str, Any]
) -> config_entries.ConfigEntry:
    """Return an entry such as a user would have made."""
    return config_entries.ConfigEntry(
        domain=domain,
        title=title,
        data={},
        options=options,
        source="user",
        version=1,
        minor_version=1,
        unique_id=None,
        discovery_keys=MappingProxyType({}),
        subentries_data=None,
    )


class Rig:
    """One Home Assistant, and the number of times that its automation has run."""

    def __init__(self, hass: HomeAssistant) -> None:
        self.hass = hass
        self.database = Path(hass.config.path("bench.db"))
        self.triggers = 0
        self.after_trigger: Callable[[], None] = lambda: None
        hass.services.async_register("bench", "done", self._done)
        hass.states.async_set(SOURCE, "off")

    @callback
    def _done(self, _: ServiceCall) -> None:
        self.triggers += 1
        self.after_trigger()

    async def set_up(self, domain: str, config: Any) -> None:
        """Set up an integration from its YAML."""
        if not await async_setup_component(self.hass, domain, {domain: config}):
            raise RuntimeError(f"{domain} was not set up")
        await self.hass.async_block_till_done()

    async def add_counter(self, name: str = "Counter", **options: Any) -> str:
        """Add a counter, and return its entry's ID."""
        entry = config_entry(DOMAIN, name, {"name": name, **options})
        await self.hass.config_entries.async_add(entry)
        return entry.entry_id

    async def pulse(self, _: int, entity_id: str = SOURCE) -> None:
        """Turn a binary sensor on and off: one occurrence."""
        self.hass.states.async_set(entity_id, "on")
        self.hass.states.async_set(entity_id, "off")

    async def measure(
        self, occur: Occurrence, times: int, pause: float = 0, rest: float = 1.1
    ) -> Cost:
        """Cause occurrences, each in a turn of the loop of its own.

        The rest before them keeps earlier delayed writes out of the cost, and the rest
        after them takes their own in.
        """
        await asyncio.sleep(rest)
        rows = await self._settled_rows()
        gc.collect()
        before = self._spent()
        for number in range(times):
            await occur(number)
            await asyncio.sleep(pause)
        await asyncio.sleep(rest)
        await self.settle()
        cpu, *others = (
            (end - start) / times
            for start, end in zip(before, self._spent(), strict=True)
        )
        return Cost(cpu, (await self._settled_rows() - rows) / times, *others)

    async def empty_log(self) -> None:
        """Have SQLite copy its log into the database now, and not in a measurement."""
        await self.settle()
        with closing(sqlite3.connect(self.database)) as database:
            if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise RuntimeError("the database was busy")

    def _spent(self) -> tuple[float, ...]:
        thread = recorder.get_instance(self.hass)
        return (
            time.process_time() * 1e6,
            _bytes_written("self"),
            time.clock_gettime(time.pthread_getcpuclockid(thread.ident or 0)) * 1e6,
            _bytes_written(f"self/task/{thread.native_id}"),
        )

    async def settle(self) -> None:
        """Wait for the tasks that have begun, and for the recorder."""
        await self.hass.async_block_till_done()
        await recorder.get_instance(self.hass).async_block_till_done()

    async def _settled_rows(self) -> int:
        await self.settle()
        with closing(sqlite3.connect(self.database)) as database:
            counts = [database.execute(f"SELECT COUNT(*) FROM {t}") for t in _TABLES]
            return sum(count.fetchone()[0] for count in counts)


@asynccontextmanager
async def rig(
    recording: bool = False, folder: str | None = None, url: str | None = None
) -> AsyncIterator[Rig]:
    """Run a core. `history_stats` needs a recorder, so one is there, if only deaf.

    Its database is SQLite, unless the `url` of another is given.
    """
    # Not in /tmp, which may be held in memory and so would write no bytes.
    with TemporaryDirectory(dir="/var/tmp") as scratch:
        hass = HomeAssistant(folder or scratch)
        hass.config.skip_pip = True
        loader.async_setup(hass)
        hass.config_entries = config_entries.ConfigEntries(hass, {})
        await bootstrap.async_load_base_functionality(hass)
        recorder.async_initialize_recorder(hass)
        bench = Rig(hass)
        await bench.set_up("homeassistant", {})
        url, exclude = url or f"sqlite:///{bench.database}", {"domains": [UNRECORDED]}
        await bench.set_up("recorder", {"db_url": url, "exclude": exclude})
        await hass.async_start()
        instance = recorder.get_instance(hass)
        await instance.async_recorder_ready.wait()
        if not recording:
            instance._async_stop_queue_watcher_and_event_listener()  # noqa: SLF001
        try:
            yield bench
        finally:
            await hass.async_stop()
            # The next core runs on this loop too, and its recorder must call into it.
            del vars(hass.loop)["_shutdown_run_callback_threadsafe"]
