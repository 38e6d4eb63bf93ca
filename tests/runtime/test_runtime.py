"""Events, their order and context, timers, and the pace of entity writes."""

import pytest
from homeassistant.core import Event, callback
from pytest_homeassistant_custom_component.common import async_capture_events

from custom_components.windowed_counter import storage
from custom_components.windowed_counter.engine.model import Candidate

from ..home import DOMAIN, at, watching


async def test_the_envelope(home):
    await home.add(count_limit=3, window={"seconds": 60}, cooldown={"seconds": 5})
    for second, key in ((0, "aged out"), (50, "hall"), (70, "kitchen")):
        await home.until(second)
        await home.count_keys(key)
    await home.until(92.5)
    await home.act("count", key="hall", data={"n": 1})
    await home.count_keys("late")

    assert home.triggers == [
        {
            "at": 92.5,
            "entity_id": "sensor.pump",
            "name": "Pump",
            "type": "triggered",
            "ignored": False,
            "source": "external",
            "rule": "nth",
            "state": "idle",
            "disabled": False,
            "count": 0,
            "count_limit": 3,
            "window_mode": "sliding",
            "window": 60,
            "window_remaining": 0,
            "cooldown_remaining": 0,
            "ignored_count": 0,
            "last_ignored": None,
            "candidate": {"key": "hall", "state": None, "data": {"n": 1}},
            "total": 4,
            "live_count": 3,
            "span": 42.5,
            "counted_keys": ["hall", "kitchen"],
            "title": "Pump triggered",
            "message": "Happened 3 times in 42 s: hall, kitchen",
        }
    ]
    assert home.events[-1]["candidate"]["key"] == "late"
    assert home.events[-1]["last_ignored"] == at(92.5)
    await home.wait(5)
    assert home.events[-1]["candidate"]["key"] == "hall"


async def test_each_event_goes_to_its_own_output(home):
    heard = {
        name: async_capture_events(home.hass, f"{DOMAIN}_{name}")
        for name in ("triggered", "query", "event")
    }
    await home.add(count_limit=2)
    for action in ("count", "query", "count"):
        await home.act(action)
    assert {name: [e.data["type"] for e in heard[name]] for name in heard} == {
        "triggered": ["triggered"],
        "query": ["query"],
        "event": ["counted", "triggered"],
    }


async def test_counted_keys_stop_at_fifty(home):
    await home.add(count_limit=60, grouping="distinct")
    await home.count_keys(*range(60))
    assert home.triggers[0]["counted_keys"] == [str(key) for key in range(50)]


async def test_a_burst_in_one_turn_loses_nothing_and_is_coalesced(home):
    home.hass.states.async_set("sensor.a", "start")
    await home.add(**watching("sensor.a"))
    writes = async_capture_events(home.hass, "state_changed")
    for number in range(100):
        home.hass.states.async_set("sensor.a", number)
    await home.wait(0.25)

    assert (len(home.triggers), home.count) == (33, 1)
    written = [write.data["entity_id"] for write in writes]
    assert written.count("event.pump_triggered") == 33
    assert written.count("sensor.pump_count") <= 20


async def test_a_chattering_source_is_shown_late_by_at_most_10_s(home):
    await home.add(count_limit=1000)
    writes = async_capture_events(home.hass, "state_changed")
    for number in range(1, 301):
        await home.act("count")
        assert number - home.count <= (0 if number <= 60 else 10)
        await home.wait(1)
    await home.wait(10)
    assert home.count == 300
    assert len(writes) <= 2 * (1 + 60 + 31)


async def test_expiring_counts_draw_on_the_same_budget(home):
    await home.add(count_limit=1000, window=30.5)
    for second in range(200):
        if second == 100:
            writes = async_capture_events(home.hass, "state_changed")
        await home.act("count")
        await home.wait(1)
    assert len(writes) <= 2 * 11


async def test_news_is_shown_at_once_when_the_budget_is_spent(home):
    await home.add(count_limit=100, cooldown=5)
    await home.count_keys(*[None] * 99)
    assert home.count < 99
    await home.act("count")
    assert home.status.state == "cooldown"
    await home.wait(5)
    assert home.status.state == "idle"


async def test_news_in_a_flood_is_at_most_250_ms_late(home):
    await home.add(count_limit=2)
    await home.count_keys(*[None] * 101)
    await home.wait(0.25)
    assert (home.status.state, home.count) == ("counting", 1)


async def test_entities_are_current_when_a_trigger_is_heard(home):
    await home.add(count_limit=20, cooldown={"seconds": 5})
    seen = []

    @callback
    def look(_):
        event = home.hass.states.get("event.pump_triggered")
        seen.append((home.status.state, home.count, event.attributes["total"]))

    home.hass.bus.async_listen(f"{DOMAIN}_triggered", look)
    await home.count_keys(*[None] * 20)
    assert seen == [("cooldown", 0, 20)]


@pytest.mark.parametrize("through", ["action", "entity"])
async def test_an_action_from_inside_an_event_keeps_causal_order(home, through):
    home.hass.states.async_set("sensor.a", "0")
    await home.add(**watching("sensor.a"), count_limit=2, cooldown={"seconds": 9})
    pump = {"entity_id": "sensor.pump"}
    await home.automate(
        {
            "triggers": {"trigger": f"{DOMAIN}.triggered", "target": pump},
            "actions": [
                {"action": f"{DOMAIN}.stop", "target": pump},
                {"action": f"{DOMAIN}.count", "target": pump},
            ],
        }
    )
    if through == "action":
        await home.count_keys(None, None)
    else:
        await home.report("sensor.a", "1", "2")
    assert home.types == [
        "counted",
        "triggered",
        "cooldownstarted",
        "stopped",
        "counted",
    ]
    await home.wait(0.25)
    assert home.count == 1


async def test_effects_are_children_of_their_cause_and_timers_have_none(home):
    await home.add(window={"seconds": 1})
    events = async_capture_events(home.hass, f"{DOMAIN}_event")
    cause = Event("pressed").context
    await home.act("count", cause)
    assert events[0].context.parent_id == home.status.context.parent_id == cause.id
    assert events[0].context.origin_event is cause.origin_event
    await home.wait(1)
    assert (events[1].context.parent_id, home.status.context.parent_id) == (None, None)


async def test_an_overdue_expiry_comes_first_and_is_not_the_candidates_doing(home):
    await home.add(window={"seconds": 1})
    events = async_capture_events(home.hass, f"{DOMAIN}_event")
    await home.act("count")
    home.freezer.tick(1)
    await home.act("count")
    assert [(e.data["type"], bool(e.context.parent_id)) for e in events] == [
        ("counted", True),
        ("windowexpired", False),
        ("counted", True),
    ]


async def test_one_timer_while_busy_and_no_work_while_idle(home):
    await home.add(window={"seconds": 10}, heartbeat={"seconds": 1}, countdown="second")
    await home.wait(1)  # A new counter saves itself.
    assert not home.timers
    await home.count_keys("a", "b")
    assert len(home.timers) - len(home.timers_in(storage)) == 1
    await home.wait(45)
    saved = home.file.read_bytes()
    reported = home.status.last_reported
    assert not home.timers
    await home.wait(3600)
    assert (home.status.last_reported, home.file.read_bytes()) == (reported, saved)


async def test_a_stall_past_several_deadlines(home):
    await home.add(
        window={"seconds": 60}, heartbeat={"seconds": 1}, grouping="separate"
    )
    await home.count_keys("a")
    await home.jump(30)
    await home.count_keys("b")
    await home.jump(75.5)
    assert home.types == ["counted", "query", "counted", "windowexpired", "query"]
    assert home.events[-1]["window_remaining"] == 14.5


async def test_ten_thousand_keys_and_no_more(home):
    await home.add(grouping="separate", window={"seconds": 60})
    runtime = home.entry.runtime_data
    for key in range(10_000):
        runtime.count(Candidate(str(key)), None)
    await home.count_keys("one too many", "17")
    await home.wait(10)
    assert [(e["ignored"], e["count"]) for e in home.events[-2:]] == [
        (True, 0),
        (False, 2),
    ]
    assert home.issues["key_limit"]["limit"] == "10,000"

    # From inside a state change, where the bus would refuse this many events at once.
    await home.automate(
        {
            "triggers": {"trigger": "state", "entity_id": "sensor.a"},
            "actions": {"action": f"{DOMAIN}.stop", "entity_id": "sensor.pump"},
        }
    )
    await home.report("sensor.a", "on")
    assert home.types.count("stopped") == 10_000
    assert (home.status.state, home.issues) == ("idle", {})
