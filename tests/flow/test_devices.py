"""The forms for whole devices, and for the automatic window."""

import pytest
from homeassistant.helpers import entity_registry as er

from custom_components.windowed_counter.engine.rules import RULES

from ..devices import Device
from ..home import DOMAIN
from ..phones import add_phones
from .harness import WATCH, filled_in


async def open_preset(home, step):
    flows = home.hass.config_entries.flow
    menu = await flows.async_init(DOMAIN, context={"source": "user"})
    assert menu["menu_options"][:2] == ["quiet_devices", "flaky_devices"]
    return await flows.async_configure(menu["flow_id"], {"next_step_id": step})


async def submit(home, form, flows=None, common=None, **rare):
    """Submit a form as it is filled in, but for some of its fields."""
    answer = filled_in(form["data_schema"]) | (common or {})
    if rare:
        answer["advanced"] |= rare
    flows = flows or home.hass.config_entries.flow
    step = await flows.async_configure(form["flow_id"], answer)
    await home.settle()
    home.entry = step.get("result") or home.entry
    return step


async def test_one_click_finds_a_flaky_device(home):
    plug = Device(home.hass, "plug")
    await submit(home, await open_preset(home, "flaky_devices"))
    assert home.entry.title == "Flaky devices"
    offered = {"count_limit": 12, "window": {"days": 1}, "clear_at": 3}
    assert home.entry.options.items() >= offered.items()
    for _ in range(12):
        assert not home.triggers
        plug.drop()
        await home.wait(121)
        plug.report()
        await home.wait(3600)
    assert [event["key_name"] for event in home.triggers] == ["Plug"]


@pytest.mark.parametrize(("limit", "clear_at"), [(1, None), (3, None), (4, 3)])
@pytest.mark.parametrize("is_edit", [False, True])
async def test_the_offered_all_clear_gives_way_to_a_low_limit(
    home, limit, clear_at, is_edit
):
    form, flows = await open_preset(home, "flaky_devices"), None
    if is_edit:
        await submit(home, form)
        flows = home.hass.config_entries.options
        form = await submit(home, await home.configure(), flows)
    await submit(home, form, flows, {"count_limit": limit})
    assert home.entry.options["count_limit"] == limit
    assert home.entry.options.get("clear_at") == clear_at


async def test_an_all_clear_that_was_typed_is_checked(home):
    form = await open_preset(home, "flaky_devices")
    form = await submit(home, form, common={"count_limit": 3}, clear_at=5)
    assert form["errors"]["base"] == "clear_at_not_below_limit"


def fields_of(form):
    """Return the names of a form's common fields, and of its rare ones."""
    schema = dict(form["data_schema"].schema)
    rare = schema.pop("advanced", None)
    return list(schema), list(rare.schema.schema) if rare else []


async def test_the_forms_for_stopped_devices_are_short(home):
    pickers = ["target", "exclude", "exclude_integrations"]
    form = await open_preset(home, "quiet_devices")
    assert fields_of(form) == (["name", "notify"], [*pickers, "window", "window_mode"])
    assert form["preview"] == DOMAIN
    await submit(home, form)
    assert home.entry.title == "Stopped devices"
    assert home.entry.options["window"] == {"days": 7}
    assert "notify" not in home.entry.options
    form = await home.configure()
    assert fields_of(form) == (["name", *pickers], [])
    form = await submit(home, form, home.hass.config_entries.options)
    assert fields_of(form) == (["window", "notify"], ["grouping", "window_mode"])


@pytest.mark.parametrize("step", ["quiet_devices", "flaky_devices"])
async def test_both_ready_made_counters_take_recipients(home, step):
    form = await open_preset(home, step)
    await submit(home, form, common={"notify": ["notify.phone"]})
    assert home.entry.options["notify"] == ["notify.phone"]


async def test_the_ready_made_counter_is_named_in_german(home):
    home.hass.config.language = "de"
    await submit(home, await open_preset(home, "quiet_devices"))
    assert home.entry.title == "Ausgefallene Geräte"
    assert home.entry.options["window_mode"] == "automatic"


async def test_one_form_tells_a_phone_of_an_unavailable_leak_sensor(home):
    (phone,) = await add_phones(home.hass, "phone")
    leak = Device(home.hass, "leak", entities=["binary_sensor.leak"])
    er.async_get(home.hass).async_update_entity(
        "binary_sensor.leak", original_device_class="moisture"
    )
    leak.write("off", device_class="moisture")
    form = await open_preset(home, "quiet_devices")
    await submit(home, form, common={"notify": ["notify.phone"]})
    await home.wait(60)
    leak.write("unavailable", device_class="moisture")
    await home.wait(3600 - 60)
    assert not phone.notices
    await home.wait(180)
    ((title, message),) = phone.notices
    assert title == "Stopped devices: something has stopped working"
    assert message.startswith("Leak has been unavailable for 1 h")


async def test_it_offers_the_integrations_that_have_devices(home):
    await home.add()
    Device(home.hass, "plug", "shelly")
    Device(home.hass, "lamp", "uninstalled")
    form = await open_preset(home, "flaky_devices")
    picker = form["data_schema"].schema["advanced"].schema.schema
    choices = picker["exclude_integrations"].config["options"]
    assert {each["value"]: each["label"] for each in choices} == {
        "shelly": "Shelly",
        "uninstalled": "uninstalled",
    }


async def test_a_target_without_devices_is_doubted(home):
    form = await open_preset(home, "quiet_devices")
    form = await submit(home, form, target={"entity_id": ["sun.sun"]})
    assert form["errors"] == {"base": "no_devices"}
    assert (await submit(home, form))["type"] == "create_entry"


@pytest.mark.parametrize("way", [*RULES, "flaky_devices", "quiet_devices"])
async def test_every_device_counter_reopens_unchanged(home, way):
    left_out = {
        "exclude": {"device_id": [Device(home.hass, "tv").id]},
        "exclude_integrations": ["cast"],
    }
    if way in RULES:
        form = await home.create("device", {"name": "All", **left_out}, rule=way)
        await submit(home, form)
    else:
        await submit(home, await open_preset(home, way), **left_out)
    before, flows = dict(home.entry.options), home.hass.config_entries.options
    assert before.items() >= (left_out | {"grouping": "separate"}).items()
    form = await submit(home, await home.configure(), flows)
    assert not form["description_placeholders"]["notice"]
    done = await flows.async_configure(form["flow_id"], filled_in(form["data_schema"]))
    assert done["data"] == before


@pytest.mark.parametrize(
    ("typed", "kept"), [({"hours": 12, "minutes": 0}, {"days": 3}), ({"hours": 6},) * 2]
)
async def test_an_automatic_window_is_three_days_unless_typed(home, typed, kept):
    answer = {"window": typed, "advanced": {"window_mode": "automatic"}}
    await home.create("state", WATCH, {}, answer, rule="too_rarely")
    assert home.entry.options["window"] == kept
    await home.configure(WATCH, {}, answer | {"window": {"hours": 12}})
    assert home.entry.options["window"] == {"hours": 12}
