"""Each recipe is built through the forms, and its YAML is run, as the page has them."""

import re
import shutil
from unittest.mock import Mock, patch

import pytest
from homeassistant.components.http.ban import process_wrong_login
from homeassistant.components.http.const import KEY_HASS
from homeassistant.helpers import entity_registry as er, label_registry as lr
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import parse_yaml
from pytest_homeassistant_custom_component.common import async_mock_service

from .home import ROOT, at

BLOCKS = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/cookbook.md").read_text(), re.S)
RECIPES = {
    parse_yaml(counter)["name"]: (counter, automation)
    for counter, automation in zip(BLOCKS[::2], BLOCKS[1::2], strict=True)
}


@pytest.fixture
def hass_config_dir(tmp_path):
    shutil.copytree(ROOT / "blueprints", tmp_path / "blueprints")
    return str(tmp_path)


async def cook(home, name, *actions):
    """Set up a recipe, and return the calls of each action."""
    options, automation = map(parse_yaml, RECIPES[name])

    def answer(schema):
        return {
            str(key): answer(field.schema) if key == "advanced" else options[key]
            for key, field in schema.schema.items()
            if key == "advanced" or key in options
        }

    answers = []
    while "result" not in (step := await home.create(options["kind"], *answers)):
        assert not step["errors"]
        answers.append(answer(step["data_schema"]))
    assert home.entry.options.items() >= options.items()
    await home.automate(automation)
    return [async_mock_service(home.hass, *action.split(".")) for action in actions]


async def run_actions(home):
    """Do what "Run actions" does in the automation editor."""
    everything = {"entity_id": "all"}
    await home.hass.services.async_call("automation", "trigger", everything, True)


async def press(home, entity_id, *pauses):
    for pause in pauses:
        await home.wait(pause)
        home.hass.states.async_set(entity_id, at(home.now), {"event_type": "press"})
        await home.settle()


async def test_damp_bathroom(home):
    (fan,) = await cook(home, "Damp bathroom", "fan.turn_on")
    await home.report("sensor.bathroom_humidity", 50, 56, 60)
    assert not fan
    await home.report("sensor.bathroom_humidity", 60, 61, 62, 63)
    assert len(fan) == 1


async def test_someone_is_inside(home):
    (alarm,) = await cook(
        home, "Someone is inside", "alarm_control_panel.alarm_trigger"
    )
    for state, room, alarms in (
        ("disarmed", "kitchen", 0),
        ("armed_away", "hall", 0),
        ("armed_away", "hall", 0),
        ("armed_away", "kitchen", 1),
    ):
        await home.report("alarm_control_panel.home", state)
        await home.report(f"binary_sensor.{room}_motion", "off", "on")
        assert len(alarm) == alarms


async def test_flaky_device(home):
    lr.async_get(home.hass).async_create("Critical")
    registry = er.async_get(home.hass)
    for name in "ab":
        registry.async_get_or_create("lock", "test", name, suggested_object_id=name)
        registry.async_update_entity(f"lock.{name}", labels={"critical"})
    (notify,) = await cook(home, "Flaky device", "notify.notify")
    await home.report("lock.a", *["locked", "unavailable"] * 2)
    await home.report("lock.b", *["locked", "unavailable"] * 7)
    assert [call.data["message"] for call in notify] == [
        "lock.b keeps dropping offline"
    ]


async def test_short_cycling(home):
    (notify,) = await cook(home, "Short cycling", "notify.notify")
    for _ in range(20):
        await home.report("sensor.compressor_power", 5, 210, 190, 400)
        await home.wait(596)
    assert [call.data["message"] for call in notify] == ["5 starts in 40 minutes"]


async def test_doorbell_ring(home):
    (chime,) = await cook(home, "Doorbell ring", "siren.turn_on")
    await press(home, "event.doorbell", 1, 20, 20, 20)
    assert len(chime) == 1
    await press(home, "event.doorbell", 30)
    assert len(chime) == 2


async def test_failed_logins(home):
    assert await async_setup_component(home.hass, "persistent_notification", {})
    (notify,) = await cook(home, "Failed logins", "notify.notify")
    # Home Assistant's own handler, so that the notification is the real one.
    with patch("homeassistant.components.http.ban.gethostbyaddr", return_value="hxx"):
        for address in ["192.0.2.1", "2001:db8::1"] * 4 + ["2001:db8::1"]:
            request = Mock(remote=address, app={KEY_HASS: home.hass}, headers={})
            await process_wrong_login(request)
    await home.settle()
    assert [call.data["message"] for call in notify] == [
        "Repeated failed logins from 2001:db8::1"
    ]


@pytest.mark.parametrize("clicks", [1, 2, 3])
async def test_clicks(home, clicks):
    calls = await cook(
        home, "Clicks", "light.toggle", "scene.turn_on", "light.turn_off"
    )
    await run_actions(home)
    await press(home, "event.wall_button", *[0.2] * clicks)
    await home.wait(5)
    assert [len(made) for made in calls] == [clicks == n for n in (1, 2, 3)]


async def test_busy_doors(home):
    (notes,) = await cook(home, "Busy doors", "persistent_notification.create")
    await home.report("binary_sensor.front_door", "off", "on", friendly_name="Front")
    await home.report("binary_sensor.back_door", "off", "on", friendly_name="`[a](b)")
    await home.act("count", entity_id="sensor.busy_doors", key="{{ 1 + 1 }}")
    assert [note.data for note in notes] == [
        {
            "title": "Busy doors triggered",
            "message": "`3 in 2.0 s: Front, '[a](b), {{ 1 + 1 }}`",
        }
    ]


def test_every_recipe_has_a_test():
    for name in RECIPES:
        assert f"test_{name.lower().replace(' ', '_')}" in globals()
