"""Restarts and kills of a real process, with real files."""

import random
import time
from bisect import bisect
from contextlib import suppress
from datetime import datetime
from threading import Thread

import httpx

from devtools.instance import wait_for

# The promised second, and the write that has to finish after it on a loaded machine.
MAY_BE_LOST = 1.25


def test_conditions_and_counts_survive_a_restart(home):
    conditions = [
        {"condition": "template", "value_template": "{{ candidate.key != 'cat' }}"},
        {
            "condition": "state",
            "entity_id": "switch.armed",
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
        home.set_state("switch.armed", "on")
        home.act("count", "sensor.pump", key="too early")
        time.sleep(2.1)
        for key in ("cat", "dog", "dog"):
            home.act("count", "sensor.pump", key=key)
        return home.state("sensor.pump")["attributes"]

    before = count_dog_but_not_cat()
    home.stop()
    assert "windowed_counter.store" not in home.log.read_text()
    home.start()
    assert home.state("sensor.pump")["attributes"] == before
    assert (before["count"], count_dog_but_not_cat()["count"]) == (2, 4)

    flows = "config/config_entries/options/flow"
    flow = home.api(flows, {"handler": entry})
    form = home.api(f"{flows}/{flow['flow_id']}", {"name": "Pump"})
    fields = {field["name"]: field for field in form["data_schema"][-1]["schema"]}
    assert fields["conditions"]["description"]["suggested_value"] == conditions


def test_kills_at_random_moments(home):
    rng = random.Random(0)
    home.create_counter("action", {"name": "Flood"}, {"count_limit": 100_000})
    home.create_counter(
        "action", {"name": "Pump"}, {"count_limit": 1, "cooldown": 3600}
    )
    home.act("count", "sensor.pump")
    ends_at = home.state("sensor.pump")["attributes"]["ends_at"]
    # Home Assistant saves its config entries a second late.
    time.sleep(2)
    kept = 0

    def flood(counted):
        with suppress(httpx.TransportError):
            for _ in range(10_000):
                home.act("count", "sensor.flood")
                counted.append(time.monotonic())

    for quiet_first in (False, False, True, False):
        counted = []
        feeder = Thread(target=flood, args=[counted])
        if quiet_first:
            home.act("count", "sensor.flood")
            counted.append(time.monotonic())
        else:
            feeder.start()
        time.sleep(rng.uniform(1.5, 3))
        killed = time.monotonic()
        home.kill()
        if not quiet_first:
            feeder.join()
        home.start()

        gained = int(home.state("sensor.flood_count")["state"]) - kept
        assert 0 < bisect(counted, killed - MAY_BE_LOST) <= gained <= len(counted) + 1
        kept += gained
        pump = home.state("sensor.pump")
        assert (pump["state"], pump["attributes"]["ends_at"]) == ("cooldown", ends_at)
        assert not home.notifications("triggered")
        assert not home.complaints()


def test_a_cooldown_outlives_a_kill_and_ends_on_time(home):
    home.create_counter("action", {"name": "Pump"}, {"count_limit": 2, "cooldown": 25})
    time.sleep(2)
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
