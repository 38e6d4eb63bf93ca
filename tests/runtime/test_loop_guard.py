"""Counters that feed themselves, and those that only seem to."""

import asyncio

import pytest
from homeassistant.core import Context, callback
from homeassistant.setup import async_setup_component

from ..home import DOMAIN, watching

TOGGLE = {"action": "input_boolean.toggle", "entity_id": "input_boolean.a"}


def count(name="pump"):
    return {"action": f"{DOMAIN}.count", "entity_id": f"sensor.{name}"}


def on_event(alias, *actions, name="pump", **data):
    data = {"entity_id": f"sensor.{name}", **data}
    trigger = {"trigger": "event", "event_type": f"{DOMAIN}_event", "event_data": data}
    return {
        "alias": alias,
        "mode": "parallel",
        "triggers": trigger,
        "actions": list(actions),
    }


def on_trigger(alias, *actions):
    trigger = {"trigger": f"{DOMAIN}.triggered", "target": {"entity_id": "sensor.pump"}}
    return {**on_event(alias, *actions), "triggers": trigger}


async def run_out(home):
    """Turn the loop until no more events come."""
    for _ in range(500):
        before = len(home.events)
        for _ in range(20):
            await asyncio.sleep(0)
        if len(home.events) == before:
            return
    pytest.fail("the loop never ended")


@pytest.mark.parametrize(
    ("automations", "path"),
    [
        ([on_event("Echo", count())], "automation.echo"),
        ([on_trigger("Echo", count())], "automation.echo"),
        ([on_event("Echo", count(), count(), count())], "automation.echo"),
        ([on_event("Echo", TOGGLE)], "automation.echo"),
        ([on_trigger("Echo", TOGGLE)], "automation.echo"),
        (
            [
                on_event("One", {"event": "relay"}),
                {
                    **on_event("Two", count()),
                    "triggers": {"trigger": "event", "event_type": "relay"},
                },
            ],
            "automation.one → automation.two",
        ),
    ],
)
async def test_a_loop_is_stopped_and_named(home, caplog, automations, path):
    await async_setup_component(
        home.hass, "input_boolean", {"input_boolean": {"a": {}}}
    )
    await home.add(**watching("input_boolean.a"), count_limit=1)
    await home.automate(*automations)
    await home.act("count")
    await run_out(home)

    assert 200 <= len(home.triggers) <= 400
    assert home.issues["feedback_loop"]["path"] == f"sensor.pump → {path} → sensor.pump"
    assert f"feeds itself: sensor.pump → {path}" in caplog.text

    await home.hass.services.async_call(
        "automation", "turn_off", {"entity_id": "all"}, True
    )
    home.triggers.clear()
    await home.act("count")
    assert len(home.triggers) == 1


async def test_two_counters_that_feed_each_other_are_stopped(home):
    await home.add(**watching("event.other_triggered"), count_limit=1)
    await home.add(**watching("event.pump_triggered"), count_limit=1, name="Other")
    await home.act("count")
    await run_out(home)
    assert (
        home.issues["feedback_loop"]["path"]
        == "sensor.other → sensor.pump → sensor.other"
    )


async def test_counters_that_watch_each_others_sensors_are_stopped(home):
    await home.add(**watching("sensor.other_count"), count_limit=99)
    await home.add(**watching("sensor.pump_count"), count_limit=99, name="Other")
    await home.act("count")
    await home.wait(40)
    assert (len(home.keys) <= 10, list(home.issues)) == (True, ["feedback_loop"])


async def test_a_loop_through_the_end_of_a_cooldown_is_stopped(home):
    await home.add(count_limit=1, cooldown={"milliseconds": 2})
    await home.automate(on_event("Again", count(), type="cooldownended"))
    await home.act("count")
    await home.wait(2)
    assert 200 <= len(home.triggers) <= 210
    assert "automation.again" in home.issues["feedback_loop"]["path"]


async def test_a_listener_that_drops_the_context_is_stopped_too(home):
    await home.add(
        kind="trigger", triggers=[{"trigger": "state", "entity_id": "sensor.a"}]
    )

    @callback
    def echo(_):
        home.hass.async_create_task(
            home.hass.services.async_call(DOMAIN, "count", {"entity_id": "sensor.pump"})
        )

    home.hass.bus.async_listen(f"{DOMAIN}_event", echo)
    await home.act("count")
    assert home.issues["feedback_loop"]["path"] == "sensor.pump → sensor.pump"


async def test_one_counter_can_watch_another(home):
    await home.add(count_limit=2)
    await home.add(**watching("event.pump_triggered"), count_limit=250, name="Other")
    for _ in range(500):
        await home.act("count", Context(parent_id="some automation"))
    assert sorted(t["name"] for t in home.triggers) == ["Other"] + ["Pump"] * 250
    assert not home.issues


async def test_reacting_to_each_of_many_triggers_is_no_loop(home):
    await home.add(count_limit=2)
    await home.automate(on_trigger("Head start", count()))
    await home.count_keys(*[None] * 301)
    assert (len(home.triggers), home.issues) == (300, {})


async def test_a_slow_loop_is_left_alone_and_the_guard_goes_back_to_sleep(home):
    await home.add(count_limit=1)
    listeners = home.hass.bus.async_listeners().get("*")
    context = Context()
    for _ in range(250):
        await home.act("count", context)
        context = Context(parent_id=home.status.context.id)
        await home.wait(0.1)
    assert (len(home.triggers), home.issues) == (250, {})
    await home.wait(11)
    await home.fire("anything")
    assert home.hass.bus.async_listeners().get("*") == listeners
