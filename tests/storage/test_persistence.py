"""What survives a restart or an edit, and when it is saved."""

import gc
import json
from dataclasses import dataclass
from unittest.mock import patch

import pytest
from homeassistant.config_entries import ConfigEntryState
from homeassistant.const import (
    EVENT_HOMEASSISTANT_FINAL_WRITE,
    EVENT_HOMEASSISTANT_STOP,
)
from homeassistant.core import CoreState

from custom_components.windowed_counter.engine.detectors.changes import StateFilter
from custom_components.windowed_counter.runtime.runtime import Runtime
from custom_components.windowed_counter.settings import options
from custom_components.windowed_counter.storage.lines import line_of, read_line

from ..home import at, watching


async def test_everything_survives_to_the_millisecond(home):
    await home.add(window_mode="fixed", heartbeat=7, min_gap=30)
    await home.act("setcountlimit", count_limit=5)
    await home.act("setwindow", window=100)
    await home.until(1.234)
    await home.act("count", key="a", data={"n": 1})
    await home.count_keys("a")
    await home.act("disable")
    before = home.status
    await home.restart(20.5)

    assert (home.status.state, home.status.attributes) == (
        before.state,
        before.attributes,
    )
    home.events.clear()
    await home.act("enable")
    await home.count_keys("a")
    await home.until(200)
    heard = [(event["type"], event["at"]) for event in home.events]
    assert home.events[1]["ignored"]
    assert (heard[2], heard[-1]) == (("query", 22.234), ("windowexpired", 101.234))
    assert home.events[-1]["candidate"]["data"] == {"n": 1}


@pytest.mark.parametrize(
    ("chosen", "event"),
    [
        ({}, "windowexpired"),
        ({"window_mode": "fixed"}, "windowexpired"),
        ({"count_limit": 1, "cooldown": 60}, "cooldownended"),
    ],
)
async def test_an_end_during_downtime_is_reported_once_started(home, chosen, event):
    await home.add(window=60, heartbeat=1, **chosen)
    await home.act("count")
    home.events.clear()
    await home.restart(61, booting=True)
    await home.restart(5)
    assert (home.status.state, home.events) == ("idle", [])
    await home.finish_booting()
    assert [(e["type"], e["entity_id"]) for e in home.events] == [
        (event, "sensor.pump")
    ]
    await home.restart()
    assert len(home.events) == 1


async def test_a_trigger_during_start_up_waits_for_automations(home):
    home.hass.set_state(CoreState.not_running)
    await home.add(count_limit=1, cooldown=60, heartbeat=1)
    await home.act("count")
    await home.wait(10)
    await home.restart()
    await home.wait(1)
    await home.kill()
    assert not home.events
    await home.finish_booting()
    await home.kill()
    assert home.types == ["triggered", "cooldownstarted"]


async def test_an_edit_drops_only_its_own_set_value(home):
    await home.add()
    await home.act("setcountlimit", count_limit=9)
    await home.act("setwindow", window=50)
    await home.count_keys(*"abcd")
    await home.edit(count_limit=2)
    attributes = home.status.attributes
    assert (attributes["count_limit"], attributes["window"], home.count) == (2, 50, 4)
    await home.edit(window=70, window_mode="fixed")
    assert (home.status.attributes["ends_at"], home.triggers) == (at(70), [])
    await home.act("count")
    assert home.triggers[0]["live_count"] == 5


async def test_turning_the_cooldown_off_keeps_a_running_one(home):
    await home.add(count_limit=1, cooldown=60, cooldown_mode="until_quiet")
    await home.act("count")
    await home.edit(cooldown=0)
    await home.act("count")
    assert home.status.attributes["ends_at"] == at(60)


@pytest.mark.parametrize(
    ("edit", "count"),
    [
        ({"target": {"entity_id": ["sensor.c"]}}, 0),
        ({"to": ["off"]}, 0),
        ({"attribute": "a"}, 0),
        ({"grouping": "distinct"}, 0),
        ({"conditions": [{"condition": "template", "value_template": "{{ 1 }}"}]}, 0),
        ({"target": {"entity_id": ["sensor.b", "sensor.a"], "area_id": []}}, 1),
        ({"to": " On", "from": [], "conditions": []}, 1),
        ({"name": "Well", "min_gap": 1, "heartbeat": 5, "countdown": "second"}, 1),
    ],
)
async def test_only_editing_what_is_counted_starts_afresh(home, edit, count):
    await home.add(**watching("sensor.a", "sensor.b"), to=["on"])
    await home.act("count")
    await home.act("disable")
    await home.edit(**edit)
    assert (home.count, home.status.state) == (count, "disabled")


async def test_shutdown_saves_what_is_pending(home):
    await home.add(count_limit=9)
    await home.count_keys("a", "b")
    home.hass.set_state(CoreState.stopping)
    await home.fire(EVENT_HOMEASSISTANT_STOP)
    await home.wait(2)
    await home.count_keys("c")
    await home.fire(EVENT_HOMEASSISTANT_FINAL_WRITE)
    assert not home.timers
    await home.kill()
    assert home.count == 3


async def test_reloads_leave_nothing_behind(home):
    home.hass.states.async_set("sensor.a", "0")
    condition = {"condition": "template", "value_template": "{{ true }}"}
    broken = {"trigger": "nowhere"}
    entries = [
        await home.add(
            **watching("sensor.a", kind="threshold"),
            above=0,
            count_when="reading",
            conditions=[condition],
        ),
        await home.add(
            name="Other",
            kind="trigger",
            triggers=[{"trigger": "state", "entity_id": "sensor.a"}, broken],
        ),
    ]
    await home.report("sensor.a", "1")
    await home.wait(2)
    listeners = home.hass.bus.async_listeners()
    for _ in range(100):
        for entry in entries:
            assert await home.hass.config_entries.async_reload(entry.entry_id)
    await home.wait(2)

    after = home.hass.bus.async_listeners()
    # Home Assistant's own registries come and go from this one.
    for counts in (listeners, after):
        del counts[EVENT_HOMEASSISTANT_FINAL_WRITE]
    assert (after, len(home.timers), home.count) == (listeners, 2, 1)
    gc.collect()
    alive = [o for o in gc.get_objects() if type(o) is Runtime and o.hass is home.hass]
    assert len(alive) == 2


async def test_options_that_cannot_be_used_fail_with_their_reason(home):
    entry = await home.add(count_limit=0)
    assert entry.state is ConfigEntryState.SETUP_ERROR
    assert "whole number" in entry.reason


async def test_a_new_option_at_its_default_keeps_the_counts(home):
    @dataclass(frozen=True, slots=True)
    class Later(StateFilter):
        newer: int = 0

    await home.add(**watching("sensor.a"), to=["on"])
    await home.act("count")
    with patch.object(options, "StateFilter", Later):
        await home.restart()
    assert home.count == 1


async def test_a_source_that_a_count_without_a_key_invented_is_dropped(home):
    await home.add(rule="too_rarely", grouping="separate", window=60)
    await home.count_keys("ghost", "real")
    await home.unload()
    lines = map(read_line, home.file.read_bytes().splitlines(keepends=True)[1:])
    text = json.dumps(
        [record for line in lines for record in line if record[0] != "file"]
    )
    text = text.replace('"ghost"', '""')[1:-1]
    home.file.write_bytes(b'{"version":3}\n' + line_of([text]))
    await home.load()
    await home.wait(120)
    assert [each["key"] for each in home.triggers] == ["real"]
