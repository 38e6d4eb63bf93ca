"""Counting Home Assistant triggers, and filtering with conditions."""

from unittest.mock import patch

from homeassistant.components import webhook
from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import CoreState
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.trace import trace_get

from ..home import watching

CLICK = {"trigger": "event", "event_type": "click"}


def on_state(entity_id):
    return {"trigger": "state", "entity_id": entity_id}


async def add(home, *triggers, **options):
    await home.add(kind="trigger", triggers=list(triggers), count_limit=99, **options)


async def test_the_default_key_is_the_entity_or_else_the_id(home):
    named = {"trigger": "event", "event_type": "ring", "id": "bell"}
    await add(home, on_state("switch.a"), {**CLICK, "enabled": False}, CLICK, named)
    await home.report("switch.a", "on")
    await home.fire("click")
    await home.fire("ring")
    assert home.keys == ["switch.a", "2", "bell"]
    assert home.events[0]["candidate"]["state"] == "on"


async def test_the_key_template_gives_text_and_never_loses_a_count(home):
    await add(home, CLICK, key=" {{ trigger.event.data.who.name }} ")
    for name in ("007", "{{ 1 + 1 }}", "", "a\ud800", "x" * 300 + "a", "x" * 300 + "b"):
        await home.fire("click", who={"name": name})
    await home.fire("click")
    *short, long_a, long_b, failed = home.keys
    assert (short, failed) == (["007", "{{ 1 + 1 }}", "0", "a?"], "0")
    assert (len(long_a), long_a != long_b) == (255, True)
    assert home.problem == "key_template_error"


async def test_a_trigger_may_run_its_action_as_a_task(home):
    """Z-Wave's device trigger for an updated value does."""
    attach = (
        "homeassistant.components.homeassistant.triggers.event.async_attach_trigger"
    )
    with patch(attach, return_value=lambda: None) as attached:
        await add(home, CLICK)
    action, info = attached.call_args.args[2:]
    await home.hass.async_create_task(action({"trigger": info["trigger_data"]}, None))
    assert home.count == 1


async def test_a_trigger_on_its_own_entity_is_passed_over(home):
    await add(home, on_state("sensor.pump_count"))
    await home.act("count")
    await home.wait(1)
    assert (home.count, home.issues) == (1, {})


async def test_triggers_attach_in_time_to_count_the_start(home):
    home.hass.set_state(CoreState.not_running)
    await add(home, CLICK, {"trigger": "homeassistant", "event": "start"})
    await home.restart()
    await home.fire("click")
    await home.hass.async_start()
    await home.settle()
    assert home.keys == ["1"]


async def test_a_trigger_that_cannot_attach_holds_up_no_other_and_recovers(home):
    webhook.async_register(home.hass, "test", "Taken", "hook", None)
    await add(home, CLICK, {"trigger": "webhook", "webhook_id": "hook"})
    assert home.issues["trigger_failed"]["number"] == "2"
    assert "already defined" in home.issues["trigger_failed"]["error"]
    await home.fire(EVENT_COMPONENT_LOADED, component="other")
    assert home.issues

    webhook.async_unregister(home.hass, "hook")
    for _ in range(2):
        home.hass.bus.async_fire(EVENT_COMPONENT_LOADED, {"component": "another"})
    await home.fire("click")
    assert (home.keys, home.issues) == (["0"], {})
    assert "hook" in home.hass.data["webhook"]


async def test_a_triggers_deleted_entity_raises_a_repair(home):
    home.hass.states.async_set("switch.a", "on")
    await add(home, on_state("switch.a"))
    await home.report("switch.a", None)
    assert home.issues["source_missing"]["sources"] == "a (switch.a)"
    await home.report("switch.a", "on", "off")
    assert not home.issues


async def test_conditions_filter_every_way_in_without_an_event(home):
    armed = {"condition": "state", "entity_id": "switch.armed", "state": "on", "for": 5}
    await home.add(
        **watching("sensor.a"), conditions=[armed, "{{ candidate.key != 'cat' }}"]
    )
    await home.report("switch.armed", "on")
    await home.report("sensor.a", "1", "2")
    await home.count_keys("early")
    await home.wait(5)
    await home.report("sensor.a", "3")
    await home.count_keys("cat", "dog")
    assert [event["candidate"]["key"] for event in home.events] == ["sensor.a", "dog"]


async def test_conditions_see_the_trigger(home):
    conditions = [
        {"condition": "trigger", "id": "1"},
        {"condition": "template", "value_template": "{{ trigger.event.data.n > 1 }}"},
    ]
    await add(home, {**CLICK, "event_type": "other"}, CLICK, conditions=conditions)
    for event, n in (("other", 2), ("click", 1), ("click", 2)):
        await home.fire(event, n=n)
    assert home.keys == ["1"]


async def test_conditions_leave_the_callers_trace_alone(home):
    await home.add(conditions=["{{ true }}"])
    trace = trace_get()
    await home.act("count")
    assert (home.count, trace) == (1, {})


async def test_conditions_that_cannot_be_built_let_nothing_through(home):
    registry = er.async_get(home.hass)
    switch = registry.async_get_or_create(
        "switch", "test", "a", suggested_object_id="a"
    )
    registry.async_remove("switch.a")
    await home.add(
        conditions=[{"condition": "state", "entity_id": switch.id, "state": "on"}]
    )
    await home.act("count")
    assert (home.count, list(home.issues)) == (0, ["conditions_failed"])

    registry.async_get_or_create("switch", "test", "a", suggested_object_id="a")
    await home.report("switch.a", "on")
    await home.act("count")
    assert (home.count, home.issues) == (1, {})
