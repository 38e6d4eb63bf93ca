"""The forms refuse a counter that could never count, and show only what matters."""

import pytest
from homeassistant.helpers import entity_registry as er

from .harness import CLICK, NAMED, STRINGS, errors_in_view, filled_in

ABOVE = {"above": 5, "count_when": "crossing"}


def watch(*entity_ids, **more):
    return {**NAMED, "target": {"entity_id": list(entity_ids)}, **more}


def triggers(**trigger):
    return "trigger", [{**NAMED, "triggers": [trigger]}]


def conditions(*conditions):
    return "action", [NAMED, {"advanced": {"conditions": list(conditions)}}]


def fields(schema):
    return {str(key): field for key, field in schema.schema.items()}


@pytest.fixture(autouse=True)
def entities(home):
    home.hass.states.async_set("event.a", "unknown", {"event_types": ["short", "long"]})
    home.hass.states.async_set("sensor.mode", "eco", {"options": ["eco", "boost"]})
    home.hass.states.async_set("climate.a", "heat", {"current_temperature": 20})
    home.hass.states.async_set("sensor.power", "5", {"unit_of_measurement": "W"})
    home.hass.states.async_set("binary_sensor.door", "off", {"device_class": "door"})


@pytest.mark.parametrize(
    ("flow", "field", "error"),
    [
        (triggers(trigger="state", entity_id=[]), "triggers", "blank_in_triggers"),
        (
            triggers(trigger="template", value_template=" "),
            "triggers",
            "blank_in_triggers",
        ),
        (triggers(trigger="event", event_type=""), "triggers", "blank_in_triggers"),
        (
            triggers(trigger="device", device_id="", domain=""),
            "triggers",
            "blank_in_triggers",
        ),
        (
            triggers(trigger="event", event_type="a", enabled=False),
            "triggers",
            "no_triggers",
        ),
        (
            conditions({"condition": "device", "device_id": "", "domain": ""}),
            "base",
            "blank_in_conditions",
        ),
        (
            conditions({"condition": "or", "conditions": [""]}),
            "base",
            "blank_in_conditions",
        ),
        (
            conditions(
                {"not": [{"condition": "state", "entity_id": "a.b", "state": []}]}
            ),
            "base",
            "no_state_in_condition",
        ),
        (
            conditions({"condition": "state", "entity_id": "a.b", "state": ""}),
            "base",
            "empty_state",
        ),
        (
            conditions({"condition": "template", "value_template": "a > 1"}),
            "base",
            "no_braces",
        ),
        (triggers(trigger="template", value_template="true"), "triggers", "no_braces"),
        (
            ("trigger", [{**CLICK, "advanced": {"key": "trigger.id"}}]),
            "base",
            "constant_key",
        ),
        (("state", [watch("cover.a"), {"to": ["on"]}]), "to", "no_such_state"),
        (("state", [watch("sensor.power"), {"to": ["on"]}]), "to", "never_in_state"),
        (
            ("state", [watch("switch.a", "button.a"), {"to": ["on"]}]),
            "to",
            "never_in_state",
        ),
        (("threshold", [watch("climate.a", **ABOVE)]), "target", "never_a_number"),
        (
            ("state", [watch("switch.a", "switch.b"), {}, {"grouping": "distinct"}]),
            "count_limit",
            "too_few_sources",
        ),
        (
            ("trigger", [CLICK, {"grouping": "distinct"}]),
            "count_limit",
            "too_few_sources",
        ),
        (
            ("state", [watch("switch.a"), {}, {"advanced": {"min_gap": 450}}]),
            "base",
            "min_gap_too_long",
        ),
        (("state", [watch("button.a"), {"to": ["on"]}]), "to", "press_has_no_states"),
        (("state", [watch("event.a"), {"to": ["on"]}]), "to", "no_such_state"),
        (("state", [watch("switch.a"), {"from": ["open"]}]), "from", "no_such_state"),
        (
            ("state", [watch("sensor.a"), {"to": ["a"], "from": ["A"]}]),
            "from",
            "to_equals_from",
        ),
        (
            ("state", [watch("sensor.a"), {"from": ["a"], "count_when": "report"}]),
            "from",
            "report_takes_no_from",
        ),
        (
            ("threshold", [watch("binary_sensor.a", **ABOVE)]),
            "target",
            "never_a_number",
        ),
        (("threshold", [watch("sensor.mode", **ABOVE)]), "target", "never_a_number"),
        (
            ("threshold", [watch("sensor.a", **ABOVE, advanced={"in_a_row": True})]),
            "base",
            "in_a_row_needs_readings",
        ),
        (
            ("state", [watch("climate.a", advanced={"attribute": "temp"})]),
            "base",
            "no_attribute",
        ),
    ],
)
async def test_the_cause_is_named_in_view(home, flow, field, error):
    form = await home.create(flow[0], *flow[1])
    assert errors_in_view(form) == {field: error}
    assert STRINGS["config"]["error"][error].format(**form["description_placeholders"])
    assert len(fields(form["data_schema"])) <= 2


@pytest.mark.parametrize(
    ("rule", "clear_at", "error"),
    [
        ("too_often", 3, "clear_at_not_below_limit"),
        ("too_rarely", 2, "clear_at_below_limit"),
    ],
)
async def test_an_all_clear_on_the_wrong_side_of_the_limit(home, rule, clear_at, error):
    def answer(clear_at):
        return {"count_limit": 3, "advanced": {"clear_at": clear_at}}

    form = await home.create("action", NAMED, answer(clear_at), rule=rule)
    assert form["errors"] == {"base": error}
    await home.create("action", NAMED, answer(5.0 - clear_at), rule=rule)
    assert home.entry.options["clear_at"] == 5 - clear_at


async def test_the_last_step_warns_of_an_mqtt_sensor_that_drops_repeats(home):
    er.async_get(home.hass).async_get_or_create(
        "sensor", "mqtt", "a", suggested_object_id="a"
    )
    for count_when, warns in (("reading", True), ("crossing", False)):
        form = await home.create(
            "threshold", watch("sensor.a", above=5, count_when=count_when)
        )
        assert ("force_update" in form["description_placeholders"]["notice"]) == warns


async def test_a_doubtful_answer_is_accepted_the_second_time(home):
    first = watch("climate.a", advanced={"attribute": "media_title"})
    await home.create("state", first, first, {}, {})
    assert home.entry.options["attribute"] == "media_title"


@pytest.mark.parametrize(("entities", "min_gap"), [("a", 449), ("ab", 450)])
async def test_a_minimum_gap_that_just_leaves_room(home, entities, min_gap):
    first = watch(*(f"switch.{name}" for name in entities))
    done = await home.create("state", first, {}, {"advanced": {"min_gap": min_gap}})
    assert done["type"] == "create_entry"


@pytest.mark.parametrize(
    ("entity_ids", "attribute", "typed", "saved"),
    [
        ("person.a", None, "Away", ["not_home"]),
        ("person.a", None, "abwesend", ["not_home"]),
        ("sensor.a", None, "Away", ["Away"]),
        ("sensor.power", None, "Nicht verfügbar", ["unavailable"]),
        ("binary_sensor.door cover.a", None, "open", ["on", "open"]),
        ("climate.a", None, "Heat/Cool", ["heat_cool"]),
        ("climate.b", "hvac_action", "Leerlauf", ["idle"]),
    ],
)
async def test_states_are_typed_as_shown(home, entity_ids, attribute, typed, saved):
    home.hass.config.language = "de"
    first = watch(*entity_ids.split(), advanced={"attribute": attribute or ""})
    await home.create("state", first, {"to": [typed]}, {})
    assert home.entry.options["to"] == saved


async def test_an_attribute_as_the_frontend_spells_it(home):
    first = watch("climate.a", **ABOVE, advanced={"attribute": " Current temperature"})
    await home.create("threshold", first, {})
    assert home.entry.options["attribute"] == "current_temperature"


@pytest.mark.parametrize(
    ("entity_id", "to"), [("binary_sensor.a", ["on"]), ("sensor.a", None)]
)
async def test_on_is_suggested_for_a_new_counter_of_a_binary_sensor(
    home, entity_id, to
):
    form = await home.create("state", watch(entity_id))
    assert filled_in(form["data_schema"]).get("to") == to
    await home.create("state", watch(entity_id), {}, {})
    form = await home.configure(watch(entity_id))
    assert "to" not in filled_in(form["data_schema"])


@pytest.mark.parametrize(
    ("rule", "entities", "common"),
    [
        ("nth", "a", "count_limit window cooldown notify"),
        ("too_often", "ab", "count_limit window grouping notify"),
        ("too_rarely", "a", "count_limit window notify"),
        ("tally", "a", "window window_mode"),
    ],
)
async def test_each_rule_shows_its_own_fields(home, rule, entities, common):
    first = {**NAMED, "target": {"entity_id": [f"sensor.{name}" for name in entities]}}
    form = await home.create("state", first, {}, rule=rule)
    assert list(fields(form["data_schema"])) == [*common.split(), "advanced"]


async def test_the_form_shows_and_saves_what_is_in_force(home):
    await home.create("action", NAMED, {})
    await home.act("setcountlimit", count_limit=10)
    await home.act("setwindow", window=90)
    shown = filled_in((await home.configure(NAMED))["data_schema"])
    assert (shown["count_limit"], shown["window"]) == (
        10,
        {"minutes": 1, "seconds": 30},
    )
    await home.configure(NAMED, {"count_limit": 3, "window": {"minutes": 15}})
    attributes = home.status.attributes
    assert (attributes["count_limit"], attributes["window"]) == (3, 900)


@pytest.mark.parametrize(
    ("typed", "reopened", "boxes"),
    [
        ({"hours": 1.5}, {"hours": 1, "minutes": 30}, "second"),
        ({"days": 0.4}, {"hours": 9, "minutes": 36}, "second"),
        ({"hours": 49}, {"days": 2, "hours": 1}, "day"),
        ({"seconds": 0.5}, {"milliseconds": 500}, "second millisecond"),
    ],
)
async def test_a_duration_reopens_whole_in_the_boxes_it_needs(
    home, typed, reopened, boxes
):
    await home.add(window=typed)
    schema = (await home.configure(NAMED))["data_schema"]
    assert filled_in(schema)["window"] == reopened
    shown = [
        name[7:] for name, is_on in fields(schema)["window"].config.items() if is_on
    ]
    assert shown == boxes.split()


@pytest.mark.parametrize(("before", "after"), [("sliding", "day"), ("week", "fixed")])
async def test_an_edit_cannot_switch_to_or_from_the_calendar(home, before, after):
    def answer(mode):
        is_in_view = before == "week"
        return (
            {"window_mode": mode} if is_in_view else {"advanced": {"window_mode": mode}}
        )

    await home.add(window_mode=before)
    form = await home.configure(NAMED, answer(after))
    assert set(form["errors"].values()) == {"calendar_is_fixed"}


async def test_saving_the_options_accepts_a_new_unit(home):
    await home.report("sensor.a", "1", unit_of_measurement="W")
    await home.create("threshold", watch("sensor.a", **ABOVE), {})
    await home.report("sensor.a", "1", unit_of_measurement="lx")
    assert home.problem == "unit_changed"
    await home.configure(watch("sensor.a", **ABOVE), {})
    assert not home.issues
