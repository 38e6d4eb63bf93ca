"""Restarts and kills of a real process, with real files."""

import os
import random
import signal
import time
from contextlib import suppress
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from threading import Thread

import httpx
import pytest

from devtools.instance import wait_for
from tests.e2e.helpers import configure, journal_of, query, wait_until_killable

# The promised second, and the write that has to finish after it on a loaded machine.
MAY_BE_LOST = 1.25
# So much data makes a file grow quickly, and makes rewriting it take a while.
KEYS = [f"key {number}" for number in range(150)]
DATA_BYTES = 8000


def test_conditions_and_counts_survive_a_restart(boot):
    helper = {"input_boolean": {"armed": {"initial": False}}}
    home = boot(lambda folder: configure(folder, helper))
    conditions = [
        {"condition": "template", "value_template": "{{ candidate.key != 'cat' }}"},
        {
            "condition": "state",
            "entity_id": "input_boolean.armed",
            "state": "on",
            "for": {"seconds": 2},
        },
    ]
    entry = home.create_counter(
        "action",
        {"name": "Pump"},
        {"count_limit": 9, "advanced": {"conditions": conditions}},
    )

    def count_dog_but_not_cat():
        home.api("services/input_boolean/turn_on", {"entity_id": "input_boolean.armed"})
        home.act("count", "sensor.pump", key="too early")
        time.sleep(2.1)
        for key in ("cat", "dog", "dog"):
            home.act("count", "sensor.pump", key=key)
        return home.state("sensor.pump")["attributes"]

    before = count_dog_but_not_cat()
    home.stop()
    assert "custom_components.windowed_counter" not in home.log.read_text()
    home.start()
    assert home.state("sensor.pump")["attributes"] == before
    assert (before["count"], count_dog_but_not_cat()["count"]) == (2, 4)

    flows = "config/config_entries/options/flow"
    flow = home.api(flows, {"handler": entry})
    form = home.api(f"{flows}/{flow['flow_id']}", {"name": "Pump"})
    fields = {
        field["name"]: field
        for part in form["data_schema"]
        for field in part.get("schema", [part])
    }
    assert fields["conditions"]["description"]["suggested_value"] == conditions


def flood(home, numbers, counted):
    """Count until the process dies, noting each number and when it was accepted."""
    with suppress(httpx.TransportError):
        for number in numbers:
            # Data that differs each time has to be saved each time.
            data = {"number": number, "padding": "x" * DATA_BYTES}
            counters = ["sensor.flood", "sensor.keys"]
            home.act("count", counters, key=KEYS[number % len(KEYS)], data=data)
            counted.append((time.monotonic(), number))


def freeze_in_a_rewrite(home, draft, size):
    """Suspend the process while it rewrites a file, once the draft has this size."""
    pid, deadline = home.process.pid, time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError):
            if draft.stat().st_size >= size:
                frozen = time.monotonic()
                os.kill(pid, signal.SIGSTOP)
                os.waitpid(pid, os.WUNTRACED)
                if draft.exists():
                    return frozen
                # The rewrite was quicker than the signal, so try the next one.
                os.kill(pid, signal.SIGCONT)
        time.sleep(0.0005)
    raise TimeoutError("The file was never caught being rewritten")


@pytest.mark.release
def test_kills_at_random_moments(home):
    rng = random.Random(0)
    many = {"count_limit": 100_000}
    home.create_counter("action", {"name": "Flood"}, many)
    keys = home.create_counter(
        "action", {"name": "Keys"}, {**many, "grouping": "separate"}
    )
    pump = home.create_counter(
        "action", {"name": "Pump"}, {"count_limit": 1, "cooldown": 3600}
    )
    home.act("count", "sensor.pump")
    ends_at = home.state("sensor.pump")["attributes"]["ends_at"]
    wait_until_killable(home, pump)
    draft = Path(f"{journal_of(home, keys)}.new")
    numbers = count()
    kept, kept_by_key = 0, dict.fromkeys(KEYS, 0)

    for moment in ("flood", "rewrite", "quiet", "rewrite", "flood", "rewrite"):
        counted = []
        feed = islice(numbers, 1 if moment == "quiet" else None)
        feeder = Thread(target=flood, args=[home, feed, counted])
        feeder.start()
        try:
            time.sleep(rng.uniform(1.5, 3))
            killed = time.monotonic()
            if moment == "rewrite":
                size = rng.uniform(0, len(KEYS) * DATA_BYTES)
                killed = freeze_in_a_rewrite(home, draft, size)
        finally:
            home.kill()
            feeder.join()
        home.start()

        # One more count may have been saved without its answer getting out.
        sent = [number for _, number in counted]
        sent.append(sent[-1] + 1)
        safe = [number for at, number in counted if at < killed - MAY_BE_LOST]
        gained = int(home.state("sensor.flood_count")["state"]) - kept
        assert 0 < len(safe) <= gained <= len(sent)
        kept += gained
        for index, key in enumerate(KEYS):
            least, most = (
                [number for number in part if number % len(KEYS) == index]
                for part in (safe, sent)
            )
            cycle = query(home, "sensor.keys", key=key)
            assert len(least) <= cycle["count"] - kept_by_key[key] <= len(most)
            kept_by_key[key] = cycle["count"]
            if least:
                assert cycle["candidate"]["data"]["number"] in most[len(least) - 1 :]

        pump = home.state("sensor.pump")
        assert (pump["state"], pump["attributes"]["ends_at"]) == ("cooldown", ends_at)
        assert not home.notifications("triggered")
        assert not home.complaints()
        # A draft that the kill has left behind does not stay on the disk.
        wait_for(lambda: not draft.exists())


def test_a_cooldown_outlives_a_kill_and_ends_on_time(home):
    rule = {"count_limit": 2, "cooldown": 25}
    wait_until_killable(home, home.create_counter("action", {"name": "Pump"}, rule))
    for _ in range(2):
        home.act("count", "sensor.pump")
    ends_at = datetime.fromisoformat(home.state("sensor.pump")["attributes"]["ends_at"])
    # Well short of the second that an ordinary save would wait.
    time.sleep(0.4)
    home.kill()
    home.start()

    (note,) = wait_for(lambda: home.notifications("cooldownended"))
    late = datetime.fromisoformat(note["created_at"]) - ends_at
    assert -0.01 < late.total_seconds() < 1


def test_an_end_during_downtime_reaches_the_automation(home):
    home.create_counter("action", {"name": "Pump"}, {"count_limit": 1, "cooldown": 3})
    home.act("count", "sensor.pump")
    home.stop()
    time.sleep(3)
    home.start()
    assert len(wait_for(lambda: home.notifications("cooldownended"))) == 1
    assert not home.notifications("triggered")
