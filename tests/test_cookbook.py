"""Each recipe is built through the forms, and its YAML is run, as the page has them."""

import asyncio
import json
import re
from unittest.mock import Mock, patch

import pytest
from homeassistant.components.http.ban import process_wrong_login
from homeassistant.components.http.const import KEY_HASS
from homeassistant.helpers import entity_registry as er, label_registry as lr
from homeassistant.helpers.config_validation import ensure_list
from homeassistant.setup import async_setup_component
from homeassistant.util import slugify
from homeassistant.util.yaml import parse_yaml
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from .automations import complaints, run_actions, slow_action, with_blueprints
from .devices import Device
from .home import DAY, DOMAIN, HOUR, MINUTE, ROOT, at
from .phones import add_phones

# So many at once are far more than an automation's queue holds by default.
CROWD = 120
MODES = ("single", "queued", "parallel", "restart")

PAGE = (ROOT / "docs/cookbook.md").read_text()
WORDS = json.loads(
    (ROOT / "custom_components" / DOMAIN / "translations/en.json").read_text()
)
# Each recipe's blocks, by the name of its counter, or else of its automation.
RECIPES = {
    re.search(r"^(?:Name|alias): (.+)", blocks[0], re.M)[1]: blocks
    for section in PAGE.split("\n## ")
    if (blocks := re.findall(r"```yaml\n(.*?)```", section, re.S))
}


@pytest.fixture
def hass_config_dir(tmp_path):
    return with_blueprints(tmp_path)


@pytest.fixture
async def home(home):
    """Turn the automations off afterwards, or their time triggers would linger."""
    yield home
    if home.hass.services.has_service("automation", "turn_off"):
        everything = {"entity_id": "all"}
        await home.hass.services.async_call("automation", "turn_off", everything, True)


def picked(choices, words):
    """Return the one choice that is shown in these words."""
    (choice,) = (name for name, shown in choices.items() if shown == words)
    return choice


def entered(field, value):
    """Return what the frontend sends when the page's value is entered in a field."""
    if field in WORDS["selector"]:
        return picked(WORDS["selector"][field]["options"], value)
    match field, value:
        case "target", {"label": name}:
            return {"label_id": [slugify(name)]}
        case "target", _:
            return {"entity_id": ensure_list(value)}
        case "to" | "notify", _:
            return [value]
        case "window" | "cooldown" | "min_pause" | "min_duration" | "max_duration", _:
            number, unit = value.split()
            return {f"{unit.removesuffix('s')}s": float(number)}
    return value


async def create_counter(home, block):
    """Walk the forms, in which each line must be where the page says it is."""
    lines = dict(parse_yaml(block))
    folded = re.findall(r"^(.+?):.* # under More options$", block, re.M)

    def fill_in(schema, words, is_folded):
        answer = {}
        for key, field in schema.schema.items():
            if (name := str(key)) == "advanced":
                answer[name] = fill_in(field.schema, words["sections"][name], True)
            # The page leaves out the hint that a label may have in brackets.
            elif (label := words["data"][name].partition(" (")[0]) in lines:
                assert (label in folded) == is_folded, label
                answer[name] = entered(name, lines.pop(label))
        return answer

    flows = home.hass.config_entries.flow
    step = await flows.async_init(DOMAIN, context={"source": "user"})
    while "result" not in step:
        assert not step.get("errors")
        words = WORDS["config"]["step"][step["step_id"]]
        if step["type"] == "menu":
            choice = picked(words["menu_options"], lines.pop(words["title"]))
            answer = {"next_step_id": choice}
        else:
            answer = fill_in(step["data_schema"], words, False)
        step = await flows.async_configure(step["flow_id"], answer)
    assert not lines
    await home.settle()


async def cook(home, name, *actions, others=(), **changes):
    """Set up a recipe beside other automations, and return each action's calls."""
    automations = list(others)
    for text in RECIPES[name]:
        block = parse_yaml(text)
        if "Name" in block:
            await create_counter(home, text)
        elif "type" in block:
            assert home.hass.states.get(block["entity"]).attributes["rule"]
        else:
            automations.append({**block, **changes})
    await home.automate(*automations)
    return [slow_action(home, action) for action in actions]


async def cook_for_phone(home, name):
    """Set up a recipe that sends its own notices, and return the phone for them."""
    (phone,) = await add_phones(home.hass, "Phone")
    await cook(home, name)
    return phone


def texts(phone):
    return [message for _, message in phone.notices]


def label(home, name, *entity_ids):
    """Put a new label on entities, and register those that are not yet."""
    label_id = lr.async_get(home.hass).async_create(name).label_id
    registry = er.async_get(home.hass)
    for entity_id in entity_ids:
        domain, own = entity_id.split(".")
        if not registry.async_get(entity_id):
            registry.async_get_or_create(domain, "test", own, suggested_object_id=own)
        registry.async_update_entity(entity_id, labels={label_id})


def messages(calls):
    return [call["message"] for call in calls]


async def at_once(home, entity_ids, *states):
    """Report states with no pause in which an automation could finish."""
    for state in states:
        for entity_id in entity_ids:
            home.hass.states.async_set(entity_id, state)
    await home.settle()


async def press(home, entity_id, *pauses):
    for pause in pauses:
        await home.wait(pause)
        home.hass.states.async_set(entity_id, at(home.now), {"event_type": "press"})
        await home.settle()


async def start_compressor(home, times, every):
    for _ in range(times):
        await home.report("sensor.compressor_power", 5, 210, 190, 400)
        await home.wait(every - 4)


async def test_short_cycling(home):
    phone = await cook_for_phone(home, "Short cycling")
    alert, all_clear = "Short cycling: too often", "Short cycling: all clear"

    await start_compressor(home, 6, every=20 * MINUTE)
    assert not phone.notices
    await start_compressor(home, 20, every=5 * MINUTE)
    assert phone.titles == [alert]
    # Healthy starts must not keep it from clearing, or from warning again.
    await start_compressor(home, 6, every=20 * MINUTE)
    assert phone.titles == [alert, all_clear]
    await start_compressor(home, 6, every=5 * MINUTE)
    await home.act("reset", entity_id="sensor.short_cycling")
    assert phone.titles == [alert, all_clear, alert]


async def test_short_runs(home):
    phone = await cook_for_phone(home, "Short runs")
    pump = "binary_sensor.heat_pump_running"
    await home.report(pump, "off")
    for minutes in (2, 20, 6, 4, 10, 1):
        assert not phone.notices
        await home.report(pump, "on")
        await home.wait(minutes * MINUTE)
        await home.report(pump, "off")
    assert len(phone.notices) == 1


async def test_washes(home):
    await home.report("sensor.washer_power", 0)
    await cook(home, "Washes")
    for phases in (7, 1, 6):
        for watts in [900, 3] * phases:
            await home.report("sensor.washer_power", watts)
            await home.wait(4 * MINUTE)
        await home.wait(HOUR)
    assert home.hass.states.get("sensor.washes_count").state == "2"


async def test_flaky_device(home):
    lock = Device(home.hass, "lock", "locks")
    lamps = [Device(home.hass, f"lamp{n}", "lamps") for n in range(5)]
    phone = await cook_for_phone(home, "Flaky device")
    for _ in range(12):
        assert not phone.notices
        for devices in ([lock], lamps):
            for step in (Device.drop, Device.repeat):
                for device in devices:
                    step(device)
                await home.jump(home.now + 15 * MINUTE)
    await home.wait(MINUTE)
    assert texts(phone) == [
        "Lock has dropped out 12 times in 11 h",
        "Devices of lamps have dropped out together 12 times in 11 h",
    ]


async def test_warm_freezer(home):
    phone = await cook_for_phone(home, "Warm freezer")
    freezer = "sensor.freezer_temperature"
    await home.report(freezer, -18, -10, -10, -18, -10, "unavailable", -11)
    assert not phone.notices
    await home.report(freezer, -11)
    assert len(phone.notices) == 1
    await home.report(freezer, -9, -8, -7)
    assert len(phone.notices) == 1
    await home.report(freezer, -18, -9, -8, -7)
    alert, all_clear = "Warm freezer: too often", "Warm freezer: all clear"
    assert phone.titles == [alert, all_clear, alert]


async def test_no_movement(home):
    # It is 10:30, nobody is home, and the sensors have never reported.
    await home.report("zone.home", 0)
    phone = await cook_for_phone(home, "No movement")
    await run_actions(home)
    await home.wait(4.5 * HOUR)
    await home.report("zone.home", 1)
    await home.wait(3 * HOUR)
    # A second arrival must not start the four hours afresh.
    await home.report("zone.home", 2)
    await home.wait(HOUR - MINUTE)
    assert not phone.notices
    await home.wait(MINUTE)
    assert texts(phone) == [
        "Nothing for 4 h: binary_sensor.hall_motion, binary_sensor.kitchen_motion"
    ]


async def test_no_movement_is_not_expected_at_night(home):
    await home.report("zone.home", 1)
    phone = await cook_for_phone(home, "No movement")
    for hour in (13, 16, 19, 22):
        await home.until((hour - 10.5) * HOUR)
        await home.report("binary_sensor.hall_motion", "off", "on")
    # Just after 23:00 and 07:00, and shortly before 11:00.
    for hour in (23, 24 + 7, 24 + 10.9):
        await home.until((hour - 10.5) * HOUR + 1)
    assert not phone.notices
    await home.wait(10 * MINUTE)
    assert len(phone.notices) == 1


async def test_stopped_devices(home):
    attic, *others = (Device(home.hass, name) for name in ["attic", *"abcde"])
    phone = await cook_for_phone(home, "Stopped devices")
    for hours in range(2, 202, 2):
        await home.jump(hours * HOUR)
        for device in others if hours in range(192, 200) else [attic, *others]:
            device.report()
        await home.settle()
    assert texts(phone) == [
        "Attic has been silent for 6 h, and usually reports every 2 h",
        "Back to normal after 4 h: Attic",
    ]


@pytest.mark.parametrize("mode", MODES)
async def test_gate_notices(home, mode):
    (notify,) = await cook(home, "Gate notices", "notify.notify", mode=mode)
    await home.report("binary_sensor.gate", *["off", "on"] * 12)
    assert len(notify) == 3
    await home.wait(HOUR)
    await home.report("binary_sensor.gate", *["off", "on"] * 12)
    assert len(notify) == 6


@pytest.mark.parametrize("mode", MODES)
async def test_gate_notices_with_twelve_at_once(home, mode):
    (notify,) = await cook(home, "Gate notices", "notify.notify", mode=mode)
    await at_once(home, ["binary_sensor.gate"], *["off", "on"] * 12)
    # In the other two modes, Home Assistant itself drops runs that overlap.
    assert len(notify) in ([3] if mode in ("queued", "parallel") else [1, 2, 3])
    # A dropped run takes no place, but one that a restart cuts short has taken its own.
    await home.report("binary_sensor.gate", *["off", "on"] * 3)
    assert len(notify) == (2 if mode == "restart" else 3)


async def test_sent_notices(home):
    (block,) = RECIPES["Sent notices"]
    other = parse_yaml(block.replace("washer_error", "other")) | {"alias": "Other"}
    (notify,) = await cook(home, "Sent notices", "notify.notify", others=[other])
    errors = ["x" * 250 + "a", "x" * 250 + "b", "[1, 2]", "42"]
    await at_once(home, ["sensor.washer_error"], *[*errors, "none"] * CROWD)
    await home.report("sensor.other", "42", "unavailable")
    assert messages(notify) == [f"The washer says: {error}" for error in errors]
    await home.wait(HOUR)
    await home.report("sensor.washer_error", "42", "none", "42")
    assert messages(notify)[len(errors) :] == ["The washer says: 42"]


async def test_first_motion(home):
    (blinds,) = await cook(home, "First motion", "cover.open_cover")
    for hour, opened in ((11, 1), (23.9, 1), (24 + 5, 1), (24 + 7, 2), (24 + 8, 2)):
        await home.until((hour - 10.5) * HOUR)
        await home.report("binary_sensor.kitchen_motion", "off", "on")
        assert len(blinds) == opened


async def test_jammed_lock(home):
    (notify,) = await cook(home, "Jammed lock", "notify.notify")
    locks = ["lock.front_door", "lock.back_door"]
    await at_once(home, locks, *["locked", "jammed"] * 2)
    await home.wait(10 * MINUTE)
    await at_once(home, locks, *["locked", "jammed"] * 2)
    assert not notify
    await at_once(home, locks, *["locked", "jammed"] * 7)
    assert messages(notify) == ["front door keeps jamming.", "back door keeps jamming."]


async def test_doorbell_ring(home):
    (chime,) = await cook(home, "Doorbell ring", "siren.turn_on")
    await press(home, "event.doorbell", 1, 20, 20, 20)
    assert len(chime) == 1
    await press(home, "event.doorbell", 30)
    assert len(chime) == 2


async def test_openings_today(recorded_home):
    home = recorded_home

    def count():
        return home.hass.states.get("sensor.openings_today_count").state

    await home.report("binary_sensor.front_door", *["off", "on"] * 2, "off")
    await async_wait_recording_done(home.hass)
    await cook(home, "Openings today")
    await home.fill()
    assert count() == "2"
    await home.report("binary_sensor.front_door", *["on", "off"] * 5)
    await home.until(13.5 * HOUR - 1)
    assert count() == "7"
    await home.wait(2)
    assert count() == "0"


async def test_litter_box(home):
    phone = await cook_for_phone(home, "Litter box")
    box, button = "binary_sensor.litter_box_occupied", "button.litter_box_reset"
    for notices in (0, 1):
        await home.report(box, *["off", "on"] * 4)
        await home.wait(400 * DAY)
        assert len(phone.notices) == notices
        await home.report(box, *["off", "on"] * 2)
        assert len(phone.notices) == notices + 1
        await home.hass.services.async_call(
            "button", "press", {"entity_id": button}, True
        )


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


async def test_damp_bathroom(home):
    (fan,) = await cook(home, "Damp bathroom", "fan.turn_on")
    await home.report("sensor.bathroom_humidity", 50, 56, 60)
    assert not fan
    await home.report("sensor.bathroom_humidity", 60, 61, 62, 63)
    assert len(fan) == 1


def on_event(name, event, *actions):
    trigger = {"trigger": "event", "event_type": event}
    basics = {"id": name, "alias": name, "mode": "parallel", "max": 1000}
    return {**basics, "triggers": trigger, "actions": list(actions)}


async def test_runaway_automation(home):
    # It sets itself off again, and would go round 200 times.
    loop = on_event(
        "loop",
        "lap",
        {"action": "switch.toggle"},
        {"condition": "{{ trigger.event.data.lap < 200 }}"},
        {"event": "lap", "event_data": {"lap": "{{ trigger.event.data.lap + 1 }}"}},
    )
    notify, relay = await cook(
        home,
        "Runaway automation",
        "notify.notify",
        "switch.toggle",
        others=[loop, on_event("unlabelled", "lap")],
    )
    label(home, "Guarded", "automation.loop")
    for times in (1, 2):
        relay.clear()
        await home.hass.services.async_call(
            "automation", "turn_on", {"entity_id": "automation.loop"}, True
        )
        await home.fire("lap", lap=1)
        assert 19 <= len(relay) <= 21
        assert messages(notify) == ["Turned off a runaway automation: loop"] * times
    assert home.hass.states.is_state("automation.loop", "off")
    assert home.hass.states.is_state("automation.unlabelled", "on")


async def test_runaway_automations_at_once_are_each_stopped_once(home):
    names = [f"runaway_{number}" for number in range(15)]
    (notify,) = await cook(
        home,
        "Runaway automation",
        "notify.notify",
        others=[on_event(name, "storm") for name in names],
    )
    label(home, "Guarded", *(f"automation.{name}" for name in names))
    for _ in range(45):
        home.hass.bus.async_fire("storm")
    await home.settle()
    assert sorted(text.split(": ")[1] for text in messages(notify)) == sorted(names)
    assert all(home.hass.states.is_state(f"automation.{name}", "off") for name in names)


async def test_failed_logins(home):
    assert await async_setup_component(home.hass, "persistent_notification", {})
    phone = await cook_for_phone(home, "Failed logins")
    addresses = ["2001:db8::1", *(f"192.0.2.{number}" for number in range(40))]
    # Home Assistant's own handler, so that the notification is the real one.
    with patch("homeassistant.components.http.ban.gethostbyaddr", return_value="hxx"):
        await asyncio.gather(
            *(
                process_wrong_login(
                    Mock(remote=address, app={KEY_HASS: home.hass}, headers={})
                )
                for address in ["198.51.100.1"] * 4 + addresses * 5
            )
        )
    await home.settle()
    assert sorted(texts(phone)) == sorted(
        f"Happened 5 times in less than a second: {each}" for each in addresses
    )


@pytest.mark.parametrize("clicks", [1, 2, 3])
async def test_clicks(home, clicks):
    calls = await cook(
        home, "Clicks", "light.toggle", "scene.turn_on", "light.turn_off"
    )
    await run_actions(home)
    await press(home, "event.wall_button", *[0.2] * clicks)
    await home.wait(5)
    assert [len(made) for made in calls] == [clicks == n for n in (1, 2, 3)]


@pytest.mark.parametrize("name", RECIPES)
async def test_run_actions_is_harmless(home, caplog, name):
    await home.report("zone.home", 1)
    actions = "fan.turn_on", "siren.turn_on", "alarm_control_panel.alarm_trigger"
    actions += ("cover.open_cover",)
    await add_phones(home.hass, "Phone")
    await cook(home, name, "notify.notify", *actions)
    await run_actions(home)
    assert not complaints(caplog)


def test_every_recipe_has_a_test():
    for name in RECIPES:
        assert f"test_{slugify(name)}" in globals()


def test_the_table_of_contents_leads_to_every_section():
    headings = re.findall(r"^## (.+)", PAGE, re.M)
    anchors = {
        re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
    }
    assert set(re.findall(r"\]\(#(.+?)\)", PAGE)) == anchors
