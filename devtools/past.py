"""A made-up but plausible week for the demo's sensors."""

import math
import random
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from .demo_devices.fleet import DAY, FLEET, HOUR, MINUTE

# For how many hours the pump short-cycles, by the day, counted from today.
_BAD_HOURS = {-6: 2, -4: 3, -1: 2}

type Row = tuple[str, float, str]


def seed_history(database: Path) -> None:
    """Add a little over a week of rows to a recorder's database."""
    now = time.time()
    days = (_day(now // DAY * DAY + day * DAY, day) for day in range(-8, 1))
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        connection.executemany(
            """INSERT INTO states (metadata_id, attributes_id, last_updated_ts, state)
               SELECT metadata_id, attributes_id, :time, :state FROM states
               JOIN states_meta USING (metadata_id)
               WHERE states_meta.entity_id = :entity LIMIT 1""",
            [
                {"entity": entity, "time": at, "state": state}
                for entity, at, state in chain(*days, _devices(now))
                if at < now - 3 * MINUTE
            ],
        )
        # The recorder links each row to the one before, which tells of a change.
        connection.execute(
            """UPDATE states SET old_state_id = (
                   SELECT state_id FROM states AS old
                   WHERE old.metadata_id = states.metadata_id
                   AND old.last_updated_ts < states.last_updated_ts
                   ORDER BY old.last_updated_ts DESC LIMIT 1
               ) WHERE last_updated_ts < ?""",
            [now - 3 * MINUTE],
        )


def _devices(now: float) -> Iterator[Row]:
    for gadget in FLEET:
        for at, state in gadget.past(now):
            yield gadget.entity_id, at, state


def _day(midnight: float, number: int) -> Iterator[Row]:
    rng = random.Random(number)

    shower = 7 * HOUR + rng.uniform(0, HOUR)
    steam = 24 if number % 2 else 9
    for second in range(0, DAY, 5 * MINUTE):
        damp = steam * math.exp((shower - second) / 900) if second > shower else 0
        humidity = 47 + 2 * math.sin(second / DAY * math.tau) + damp + rng.gauss(0, 0.5)
        yield "sensor.bathroom_humidity", midnight + second, f"{humidity:.1f}"

    def pulse(entity: str, second: float, length: float) -> Iterator[Row]:
        yield entity, midnight + second, "on"
        yield entity, midnight + second + length, "off"

    start = 0.0
    while (
        start := start + rng.uniform(0.7, 1.3) * _pump_rest(start, number)
    ) < DAY - HOUR:
        yield from pulse("binary_sensor.pump", start, 3 * MINUTE)

    for hour in range(7, 23):
        walk = hour * HOUR + rng.uniform(0, 50 * MINUTE)
        yield from pulse("binary_sensor.hall_motion", walk, 20)
        yield from pulse("binary_sensor.kitchen_motion", walk + rng.uniform(5, 400), 20)

    for hour in (0, 8, 9, 12, 15, 17, 18, 22):
        errand = hour * HOUR + rng.uniform(0, 50 * MINUTE)
        yield from pulse("binary_sensor.front_door", errand, 15)
        if hour in (8, 17):
            yield from pulse("binary_sensor.garage_motion", errand + MINUTE, 20)


def _pump_rest(second: float, day: int) -> float:
    short_cycling = 17 * HOUR < second < (17 + _BAD_HOURS.get(day, 0)) * HOUR
    return 8 * MINUTE if short_cycling else 40 * MINUTE
