"""Creating and editing a counter."""

import json
from math import inf, nan

import pytest

from ..home import DOMAIN, at
from .harness import CLICK, HUMID, NAMED, STRINGS, WATCH, errors_in_view, filled_in

DEFAULTS = {
    "rule": "nth",
    "count_limit": 3,
    "window": {"minutes": 15},
    "window_mode": "sliding",
    "cooldown_mode": "fixed",
    "countdown": "off",
    "grouping": "together",
}


async def test_the_defaults_make_a_working_counter(home):
    await home.create("threshold", {**HUMID, "name": " Pump "}, {})
    assert (home.entry.title, home.entry.data, home.entry.version) == ("Pump", {}, 1)
    assert home.entry.options == {"kind": "threshold", **HUMID, **DEFAULTS}
    await home.report("sensor.a", "50", "56", "57", "57")
    assert len(home.triggers) == 1


async def test_the_user_must_choose_what_a_count_is(home):
    form = await home.create("threshold", {**WATCH, "above": 55})
    assert form["errors"] == {"count_when": "no_count_when"}


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        (
            "state",
            [
                {**WATCH, "advanced": {"attribute": "a"}},
                {
                    "to": ["on"],
                    "from": ["off"],
                    "count_when": "change",
                    "advanced": {"min_pause": {"minutes": 2}},
                },
            ],
        ),
        (
            "threshold",
            [{**HUMID, "above": 0, "below": 9, "advanced": {"hysteresis": 1}}],
        ),
        ("trigger", [{**CLICK, "advanced": {"key": "{{ trigger.id }}"}}]),
        ("action", [NAMED]),
    ],
)
async def test_every_option_is_stored_flat_and_reopens_as_typed(home, kind, answers):
    rule = {
        "count_limit": 5,
        "window": {"hours": 1},
        "cooldown": {"minutes": 1},
        "advanced": {
            "grouping": "separate",
            "window_mode": "fixed",
            "cooldown_mode": "until_quiet",
            "min_gap": {"milliseconds": 100},
            "conditions": [
                {"condition": "template", "value_template": "{{ true }}"},
                {
                    "condition": "not",
                    "conditions": [
                        {
                            "condition": "state",
                            "entity_id": "a.b",
                            "state": "on",
                            "for": "0:01",
                        }
                    ],
                },
            ],
            "heartbeat": {"seconds": 5},
            "countdown": "minute",
        },
    }
    if kind in ("trigger", "action"):
        rule["grouping"] = rule["advanced"].pop("grouping")
    answers = [*answers, rule]
    typed = json.loads(json.dumps(answers))
    home.hass.states.async_set("a.b", "off")
    await home.create(kind, *answers)
    flat = {"kind": kind, "rule": "nth"}
    for answer in typed:
        flat |= answer | answer.get("advanced", {})
    del flat["advanced"]
    assert json.loads(json.dumps(dict(home.entry.options))) == flat

    await home.act("count")
    for done in range(len(typed)):
        form = await home.configure(*typed[:done])
        assert filled_in(form["data_schema"]) == typed[done]
    await home.configure(*typed)
    await home.restart()
    assert (home.entry.options, home.count) == (flat, 1)


async def test_an_edit_renames_reloads_and_drops_what_was_cleared(home):
    await home.create(
        "state", WATCH, {"to": ["on"]}, {"cooldown": 5, "advanced": {"min_gap": 1}}
    )
    await home.configure({**WATCH, "name": "Well"}, {}, {"count_limit": 7.0})
    assert home.entry.options.keys() - DEFAULTS == {
        "kind",
        "name",
        "target",
        "min_gap",
        "count_when",
    }
    assert (home.entry.title, home.status.name) == ("Well", "Well")
    assert home.status.attributes["count_limit"] == 7


async def test_typed_values_are_stored_in_the_selectors_own_form(home):
    await home.create(
        "state",
        {**NAMED, "target": {"entity_id": "Sensor.A"}},
        {"to": " on "},
        {"count_limit": " 4 ", "window": "00:01:30", "cooldown": 90_000.5},
    )
    options = home.entry.options
    assert (options["target"], options["to"]) == (WATCH["target"], ["on"])
    assert (options["count_limit"], options["window"]) == (
        4,
        {"minutes": 1, "seconds": 30},
    )
    assert options["cooldown"] == {"days": 1, "hours": 1, "milliseconds": 500}
    await home.act("count")
    assert home.status.attributes["ends_at"] == at(90)


@pytest.mark.parametrize(
    ("target", "selector"),
    [
        (
            {"entity_id": ["event.a"]},
            {"state": {"entity_id": "event.a", "attribute": "event_type"}},
        ),
        ({"entity_id": ["switch.a"]}, {"state": {"entity_id": "switch.a"}}),
        ({"label_id": ["empty"]}, {"text": {}}),
    ],
)
async def test_the_states_on_offer_come_from_the_target(home, target, selector):
    form = await home.create("state", {**NAMED, "target": target})
    ((kind, config),) = form["data_schema"].schema["to"].serialize()["selector"].items()
    assert config.items() >= {**selector[kind], "multiple": True}.items()


def rule(**answer):
    return "action", [NAMED, answer]


@pytest.mark.parametrize(
    ("flow", "field", "error"),
    [
        *(
            (rule(count_limit=limit), "count_limit", "invalid_count_limit")
            for limit in (0, 2.5, nan, 100_001)
        ),
        *(
            (rule(window={"seconds": seconds}), "window", "invalid_window")
            for seconds in (0, -1, inf, nan, 367 * 86_400)
        ),
        (rule(window={"hours": 1, "minutes": -5}), "window", "invalid_window"),
        (rule(window={}), "window", "invalid_window"),
        (rule(count_limit=None), "count_limit", "invalid_count_limit"),
        (rule(cooldown={"seconds": -1}), "cooldown", "invalid_cooldown"),
        (rule(advanced={"heartbeat": {"seconds": 0.5}}), "base", "invalid_heartbeat"),
        (rule(advanced={"min_gap": "soon"}), "base", "invalid_min_gap"),
        (
            rule(advanced={"conditions": [{"condition": "state"}]}),
            "base",
            "invalid_conditions",
        ),
        (
            rule(advanced={"conditions": [{"condition": "no.such"}]}),
            "base",
            "invalid_conditions",
        ),
        (("action", [{"name": "  "}]), "name", "invalid_name"),
        (("state", [{**NAMED, "target": {}}]), "target", "no_target"),
        (("state", [{**NAMED, "target": {"entity_id": []}}]), "target", "no_target"),
        (
            ("state", [{**NAMED, "target": {"entity_id": "{{ x }}"}}]),
            "target",
            "invalid_target",
        ),
        (("state", [WATCH, {"from": ["Unavailable"]}]), "from", "dropout_in_from"),
        (("threshold", [{**HUMID, "above": None}]), "above", "no_bound"),
        (("threshold", [{**HUMID, "below": 55}]), "below", "empty_range"),
        (("threshold", [{**HUMID, "above": nan}]), "above", "invalid_number"),
        (("threshold", [{**HUMID, "above": "1,5"}]), "above", "invalid_number"),
        (
            ("threshold", [{**HUMID, "advanced": {"hysteresis": -1}}]),
            "base",
            "invalid_hysteresis",
        ),
        (("trigger", [{**NAMED, "triggers": []}]), "triggers", "no_triggers"),
        (("trigger", [{**NAMED, "triggers": [{}]}]), "triggers", "invalid_triggers"),
        (
            ("trigger", [{**NAMED, "triggers": [{"trigger": "no"}]}]),
            "triggers",
            "invalid_triggers",
        ),
        (
            ("trigger", [{**CLICK, "advanced": {"key": "{{"}}]),
            "base",
            "invalid_key_template",
        ),
    ],
)
async def test_bad_input_gets_a_translated_error(home, flow, field, error):
    kind, answers = flow
    form = await home.create(kind, *answers)
    assert errors_in_view(form) == {field: error}
    assert STRINGS["config"]["error"][error].format(**form["description_placeholders"])
    assert not home.hass.config_entries.async_entries(DOMAIN)


async def test_a_refused_edit_keeps_what_was_typed_and_changes_nothing(home):
    await home.create("action", NAMED, {})
    before = home.entry.options
    form = await home.configure(
        {"name": "Well"}, {"count_limit": 0, "window": {"hours": 2}}
    )
    form = await home.hass.config_entries.options.async_configure(
        form["flow_id"], {"count_limit": 0, "go_back": True}
    )
    assert filled_in(form["data_schema"])["window"] == {"hours": 2}
    assert (home.entry.options, home.entry.title) == (before, "Pump")
    await home.hass.config_entries.options.async_configure(
        form["flow_id"], {"count_limit": 4}
    )
    await home.settle()
    assert (home.status.name, home.status.attributes["count_limit"]) == ("Well", 4)


async def test_a_new_counter_recovers_from_an_error_on_each_step(home):
    await home.create(
        "state",
        *({**WATCH, "name": " "}, WATCH),
        *({"from": ["unknown"]}, {"to": ["on"]}),
        *({"count_limit": 0}, {"count_limit": 1}),
    )
    await home.report("sensor.a", "off", "on")
    assert len(home.triggers) == 1


async def test_the_inline_step_loads_the_integration_and_makes_no_entry(hass, home):
    flows = hass.config_entries.flow
    menu = await flows.async_init(DOMAIN, context={"source": "user"})
    assert DOMAIN not in hass.config.components
    end = await flows.async_configure(menu["flow_id"], {"next_step_id": "inline"})
    assert "At most N times" in STRINGS["config"]["abort"][end["reason"]]
    assert DOMAIN in hass.config.components
    assert not hass.config_entries.async_entries(DOMAIN)
