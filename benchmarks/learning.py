"""Learning from a whole home's week in the recorder, and previewing it."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import StringIO
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any, Final

from homeassistant.components.recorder.core import Recorder
from homeassistant.helpers import device_registry as dr, entity_registry as er, recorder

from custom_components.windowed_counter.const import DOMAIN
from custom_components.windowed_counter.flow.forms import rule_form
from custom_components.windowed_counter.flow.preview import Preview
from devtools.databases import SERVERS, Server

from .compare import Table
from .jobs import _timed
from .rig import Rig, config_entry, rig

_DEVICES: Final = 200
_ENTITIES: Final = 7 * _DEVICES
_WEEK: Final = 7 * 86_400
_ANY: Final = {"kind": "device", "grouping": "separate"}
_QUIET: Final = _ANY | {
    "count_when": "report",
    "rule": "too_rarely",
    "window_mode": "automatic",
}
_FLAKY: Final = _ANY | {"count_when": "dropout", "rule": "too_often"}


async def _add_devices(bench: Rig) -> None:
    hass = bench.hass
    entry = config_entry("radio", "Radio", {})
    # No integration stands behind this entry, so it is never set up.
    hass.config_entries._entries[entry.entry_id] = entry  # noqa: SLF001
    for number in range(_ENTITIES):
        device = dr.async_get(hass).async_get_or_create(
            config_entry_id=entry.entry_id,
            identifiers={("radio", str(number // 7))},
            name=f"Device {number // 7}",
        )
        entity = er.async_get(hass).async_get_or_create(
            "sensor", "radio", f"{number}", config_entry=entry, device_id=device.id
        )
        hass.states.async_set(entity.entity_id, "0")


def _rows(count: int, end: float) -> Iterator[tuple[Any, ...]]:
    """Yield changes of all entities.

    The first device is away on the fourth day, and the second is silent on the last.
    """
    rng, last = Random(0), dict[int, int]()
    for row in range(1, count + 1):
        seconds = _WEEK * row / count
        day, number = seconds // 86_400, rng.randrange(_ENTITIES)
        if number // 7 == 1 and day >= 6:
            number += 7
        state = "unavailable" if number < 7 and day == 3 else str(row)
        yield row, number + 1, end - _WEEK + seconds, state, last.get(number)
        last[number] = row


def _record(instance: Recorder, entity_ids: list[str], count: int) -> None:
    """Put a week of rows in the place of those that the recorder has."""
    if (engine := instance.engine) is None:
        raise RuntimeError("the recorder has no database")
    dialect = engine.dialect.name
    mark = "?" if dialect == "sqlite" else "%s"
    # A context's ID makes each row as wide as a real one.
    columns = (
        "states (state_id, metadata_id, last_updated_ts, state, old_state_id,"
        " context_id_bin)"
    )
    with engine.begin() as database:
        run = database.exec_driver_sql
        run(
            {
                "sqlite": "PRAGMA cache_size = -400000",
                "mysql": "SET foreign_key_checks = 0",
                "postgresql": "SET LOCAL session_replication_role = replica",
            }[dialect]
        )
        run("DELETE FROM states")
        run("DELETE FROM states_meta")
        run("UPDATE recorder_runs SET start = '2020-01-01 00:00:00.000000'")
        run(
            f"INSERT INTO states_meta (metadata_id, entity_id) VALUES ({mark}, {mark})",
            list(enumerate(entity_ids, 1)),
        )
        for rows in batched(_rows(count, time.time()), 20_000, strict=False):
            if dialect == "postgresql":
                lines = (
                    f"{','.join(str(v or '') for v in row)},{0:016}" for row in rows
                )
                cursor: Any = database.connection.cursor()
                text = StringIO("\n".join(lines))
                cursor.copy_expert(f"COPY {columns} FROM STDIN CSV", text)
            else:
                insert = f"INSERT INTO {columns} VALUES ({', '.join([mark] * 6)})"
                run(insert, [(*row, bytes(16)) for row in rows])
    # A server that had been running for that week would know its table by now.
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as database:
        database.exec_driver_sql(
            {
                "sqlite": "PRAGMA cache_size = -16384",
                "mysql": "ANALYZE TABLE states",
                "postgresql": "VACUUM ANALYZE states",
            }[dialect]
        ).close()


def _cpu_seconds(server: Server | None) -> float:
    """Return the CPU time of this process, and of a server with its children."""
    if server is None:
        return time.process_time()
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if server.pid in (int(path.parent.name), int(fields[1])):
                ticks += sum(map(int, fields[11:15]))
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def _megabytes(name: str) -> float:
    """Return one of the kernel's figures for this process's memory."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{name}:")[2].split()[0]) / 1000


async def _learn(bench: Rig) -> None:
    await bench.add_counter("Stopped", **_QUIET)
    await bench.hass.async_block_till_done(wait_background_tasks=True)
    answer: Any = await bench.hass.services.async_call(
        DOMAIN, "query", {"entity_id": "sensor.stopped"}, True, return_response=True
    )
    worst, *others = answer["sensor.stopped"]["keys"]
    if worst["state"] != "active" or not all(
        each["window"] and each["state"] == "counting" for each in others
    ):
        raise AssertionError(f"the counter says: {answer}")


async def _preview(bench: Rig, options: dict[str, Any], worst: str) -> None:
    preview = Preview(bench.hass, rule_form(options, False, True), options, None)
    row = await preview.async_row({"count_limit": 1})
    if worst not in row["state"]:
        raise AssertionError(f"the preview says: {row['state']}")


async def _measure(name: str, server: Server | None, rows: int) -> Table:
    table = []
    async with rig(url=server.url if server else None) as bench:
        hass, instance = bench.hass, recorder.get_instance(bench.hass)
        await _add_devices(bench)
        entity_ids = list(er.async_get(hass).entities)
        # The first counter loads the integration, which is no part of learning.
        await bench.add_counter("First", kind="action")
        # The recorder's statistics would find the database locked while it is filled.
        instance._async_stop_listeners()  # noqa: SLF001
        await bench.settle()
        await instance.async_add_executor_job(_record, instance, entity_ids, rows)
        if server is None:
            await bench.empty_log()
        for title, job in {
            "Learning": partial(_learn, bench),
            "Previewing devices that have stopped": partial(
                _preview, bench, _QUIET, "Device 1 "
            ),
            "Previewing devices that drop out": partial(
                _preview, bench, _FLAKY, "Device 0 "
            ),
        }.items():
            # This sets the kernel's record of the peak back to what is in use now.
            Path("/proc/self/clear_refs").write_text("5")  # noqa: ASYNC240
            memory, cpu = _megabytes("VmRSS"), _cpu_seconds(server)
            took, wait = await _timed(job())
            spent, grown = _cpu_seconds(server) - cpu, _megabytes("VmHWM") - memory
            figures = f"{took / 1000:.1f} {spent:.1f} {wait:.0f} {grown:.0f}"
            table.append([name, title, *figures.split()])
    return table


async def run(rounds: int, rows: int = 5_000_000) -> Table:
    """A week of 5,000,000 rows from 200 devices of 7 entities. There is one round."""  # noqa: D401
    table = [
        [
            "Database",
            "Job",
            "Seconds",
            "CPU seconds, with the server's",
            "Longest wait of the loop, ms",
            "More memory, MB",
        ],
        *await _measure("SQLite", None, rows),
    ]
    for name, (start, is_installed) in SERVERS.items():
        if is_installed:
            with start() as server:
                table += await _measure(name, server, rows)
    return table
