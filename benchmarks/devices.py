"""What it costs to watch every device of a home."""

import asyncio
import gc
import os
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Final
from unittest.mock import patch

from homeassistant.helpers import (
    device_registry as dr,
    entity_registry as er,
)

from custom_components.windowed_counter.const import DOMAIN
from custom_components.windowed_counter.flow.presets import PRESETS

from .compare import Table
from .rig import UNRECORDED, Rig, config_entry, rig

_ENTITIES: Final = 7
_ATTRIBUTES: Final = {"unit_of_measurement": "W", "device_class": "power"}
_COUNTERS: Final = {
    "quiet": PRESETS["quiet_devices"],
    "flaky": PRESETS["flaky_devices"],
}
# Before it is measured, a counter hears each device so often, and for so many seconds.
_PAST_PACE: Final = 3 * 3600
_PAST: Final = 14 * 86_400
# The number of devices, their writes in a second, and whether those are recorded.
type _Load = tuple[int, int, bool]
_USUAL: Final = (200, 49, False)
_HEADER: Final = [
    *("Counter", "Devices", "Writes a second", "Recorder"),
    *("Home Assistant", "Ours", "Ours ÷"),
]
# The kernel writes a changed page to the disk after about this many seconds.
_WRITEBACK: Final = 30


class _Home:
    """Devices of one hub, whose entities take new values in a seeded random order."""

    def __init__(self, bench: Rig, size: int, pace: int, domain: str) -> None:
        self.bench, self.skipped = bench, 0.0
        self._pace, self._random = pace, random.Random(1)
        hass = bench.hass
        # No integration of this name exists, so its entry is never set up.
        entry = config_entry("bench", "Hub", {})
        hass.config_entries._entries[entry.entry_id] = entry  # noqa: SLF001
        self._entities: list[str] = []
        for number in range(size):
            device = dr.async_get(hass).async_get_or_create(
                config_entry_id=entry.entry_id, identifiers={("bench", str(number))}
            )
            for part in range(_ENTITIES):
                entity = er.async_get(hass).async_get_or_create(
                    domain,
                    "bench",
                    name := f"bench_{number}_{part}",
                    suggested_object_id=name,
                    device_id=device.id,
                )
                self._entities.append(entity.entity_id)
                hass.states.async_set(entity.entity_id, "0", _ATTRIBUTES)

    async def add(self, name: str) -> None:
        """Add a counter that has two weeks behind it, and so has the most to save."""
        hass = self.bench.hass
        await self.bench.add_counter(**_COUNTERS[name])
        await hass.async_block_till_done(wait_background_tasks=True)
        for number in range(1, _PAST // _PAST_PACE):
            self.skipped += _PAST_PACE
            for entity_id in self._entities[::_ENTITIES]:
                hass.states.async_set(entity_id, str(number), _ATTRIBUTES)
            await asyncio.sleep(0)
            await self.bench.settle()

    async def live(self, seconds: int, is_real: bool = False) -> float:
        """Let some seconds pass, and return the CPU microseconds for each write."""
        write = self.bench.hass.states.async_set
        chosen = self._random.choices(self._entities, k=seconds * self._pace)
        writes = [(each, str(self._random.random())) for each in chosen]
        started = time.process_time()
        for first in range(0, len(writes), self._pace):
            for entity_id, value in writes[first : first + self._pace]:
                write(entity_id, value, _ATTRIBUTES)
            self.skipped += not is_real
            await asyncio.sleep(is_real)
        await self.bench.settle()
        return (time.process_time() - started) * 1e6 / len(writes)

    def check(self, name: str, size: int) -> None:
        """Make sure that a counter has watched every device, and raised no alarm."""
        (entry,) = self.bench.hass.config_entries.async_entries(DOMAIN)
        runtime = entry.runtime_data
        watched = runtime.devices.overview().devices
        if name == "quiet":
            # It has learnt their pace, and has heard them since.
            watched = [
                each
                for each in watched
                if each.silence_limit and each.silent_for < _PAST_PACE * 1000
            ]
        if len(watched) != size or runtime.counter.active:
            raise AssertionError(f"{name} has not watched the devices")


@asynccontextmanager
async def _home(
    size: int, pace: int, recording: bool, domain: str = "sensor"
) -> AsyncIterator[_Home]:
    async with rig(recording) as bench:
        home, loop = _Home(bench, size, pace, domain), bench.hass.loop
        wall, steady = time.time, loop.time
        with (
            patch("time.time", lambda: wall() + home.skipped),
            patch.object(loop, "time", lambda: steady() + home.skipped),
        ):
            # The registries are saved in this time, which is no counter's doing.
            home.skipped += 600
            await home.live(1)
            yield home


async def _cpu(
    name: str, load: _Load, seconds: int, is_real: bool = False
) -> list[str]:
    """Measure one home without a counter, and then with it."""
    size, pace, recording = load
    async with _home(*load) as home:
        gc.collect()
        alone = await home.live(seconds // 2, is_real)
        await home.add(name)
        await home.live(120)
        gc.collect()
        ours = await home.live(seconds, is_real) - alone
        home.check(name, size)
    row = [name, f"{size:,}", str(pace), "yes" if recording else "no"]
    return [*row, f"{alone:.1f}", f"{ours:.1f}", f"{ours / alone:.2f}"]


async def devices(rounds: int) -> Table:
    """CPU microseconds for each write of devices at their real pace, in one round."""
    return [_HEADER, await _cpu("quiet", _USUAL, 64, is_real=True)]


async def devices_flood(rounds: int) -> Table:
    """CPU microseconds for each write, with no waiting between them, in one round."""
    return [
        _HEADER,
        await _cpu("quiet", _USUAL, 840),
        await _cpu("flaky", _USUAL, 840),
        await _cpu("quiet", (200, 49, True), 240),
        await _cpu("quiet", (2000, 490, False), 840),
    ]


def _write_back(folder: Path) -> None:
    for path in folder.glob(".storage/*.journal"):
        with path.open("rb") as file:
            os.fsync(file.fileno())


async def _disk(name: str) -> list[str]:
    # With the devices left out, every page that the recorder writes is the counter's.
    async with _home(200, 49, True, UNRECORDED) as home:
        bench = home.bench
        await home.add(name)

        async def step(_: int) -> None:
            await home.live(_WRITEBACK)
            _write_back(bench.database.parent)

        steps = 3600 // _WRITEBACK
        await bench.measure(step, steps // 2, rest=0)
        cost = await bench.measure(step, 2 * steps, rest=0)
        home.check(name, 200)
    total, theirs = (
        each * 24 * steps / 1e6 for each in (cost.written, cost.recorder_written)
    )
    rows = cost.rows * 24 * steps
    return [name, f"{total:.1f}", f"{theirs:.1f}", f"{rows:,.0f}"]


async def devices_disk(rounds: int) -> Table:
    """Disk writes in a day, for 200 devices and 49 writes a second, in one round."""
    return [
        ["Counter", "MB", "Of which the recorder", "Rows"],
        *[await _disk(name) for name in _COUNTERS],
    ]
