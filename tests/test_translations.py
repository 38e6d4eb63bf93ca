"""Every name that the user meets has words and an icon."""

import json
import re
from itertools import product

import pytest
from homeassistant.util.yaml import load_yaml_dict

from custom_components.windowed_counter.condition import async_get_conditions
from custom_components.windowed_counter.engine.rules import RULES
from custom_components.windowed_counter.flow import forms
from custom_components.windowed_counter.flow.presets import PRESETS
from custom_components.windowed_counter.settings.values import DURATIONS
from custom_components.windowed_counter.trigger import async_get_triggers

from .home import DOMAIN, ROOT

PACKAGE = ROOT / "custom_components" / DOMAIN
ENGLISH = json.loads((PACKAGE / "translations/en.json").read_text())
ICONS = json.loads((PACKAGE / "icons.json").read_text())


def placeholders(text):
    return sorted(re.findall(r"{\w+}", text))


def flatten(strings, path=""):
    if isinstance(strings, str):
        return {path: strings}
    return {
        k: v
        for name in strings
        for k, v in flatten(strings[name], f"{path}.{name}").items()
    }


def all_forms():
    for name, options in PRESETS.items():
        yield name, forms.preset_form(options, {})
    for is_new in (True, False):
        yield "rule_devices", forms.rule_form(PRESETS["quiet_devices"], True, is_new)
    for rule in RULES:
        yield "states", forms.states_form({"rule": rule}, None, None)
        for kind in ("state", "threshold", "trigger", "action", "device"):
            yield kind, forms.source_form({"rule": rule, "kind": kind}, {})
        for mode in RULES[rule].window_modes:
            options = {"rule": rule, "window_mode": mode}
            for several, is_new in product((True, False), repeat=2):
                yield f"rule_{rule}", forms.rule_form(options, several, is_new)


def test_every_field_has_a_label():
    for name, form in all_forms():
        step = ENGLISH["config"]["step"][name]
        assert name in PRESETS or step == ENGLISH["options"]["step"][name]
        rare = step["sections"]["advanced"] if form.rare else step
        for words, fields in ((step, form.common), (rare, form.rare)):
            assert words["data"].keys() >= fields.keys()
            assert words["data"].keys() >= words.get("data_description", {}).keys()


def test_the_first_step_has_the_description_that_hassfest_demands_of_a_helper():
    assert ENGLISH["config"]["step"]["user"]["description"]


def test_an_error_reads_the_same_wherever_it_shows():
    errors = ENGLISH["config"]["error"]
    assert errors == ENGLISH["options"]["error"]
    assert errors == {name: ENGLISH["exceptions"][name]["message"] for name in errors}


async def test_actions_are_described(home):
    await home.add()
    actions = load_yaml_dict(PACKAGE / "services.yaml")
    registered = home.hass.services.async_services_for_domain(DOMAIN)
    assert registered.keys() == actions.keys() == ICONS["services"].keys()
    for name, action in actions.items():
        fields = ENGLISH["services"][name].get("fields", {})
        assert action.get("fields", {}).keys() == fields.keys()


@pytest.mark.parametrize(
    ("kind", "get"),
    [("triggers", async_get_triggers), ("conditions", async_get_conditions)],
)
async def test_triggers_and_conditions_are_described(hass, kind, get):
    described = load_yaml_dict(PACKAGE / f"{kind}.yaml")
    assert (await get(hass)).keys() == described.keys()
    assert described.keys() == ENGLISH[kind].keys() == ICONS[kind].keys()
    for name, each in described.items():
        words = ENGLISH[kind][name].get("fields", {})
        assert each.get("fields", {}).keys() == words.keys()


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "nl"])
def test_each_language_has_the_same_keys_and_placeholders(language):
    english = flatten(ENGLISH)
    strings = flatten(
        json.loads((PACKAGE / f"translations/{language}.json").read_text())
    )
    assert strings.keys() == english.keys()
    for key, text in strings.items():
        assert placeholders(text) == placeholders(english[key]), key
        assert text.count("`") == english[key].count("`"), key
        # The frontend takes an apostrophe before a brace for an escape.
        assert not re.search(r"://|<\w|'{", text), key


def test_every_error_and_repair_that_the_code_raises_has_words():
    code = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    errors = re.findall(r'(?:CounterError\(|Value\(\s*[\w"]+,)\s*"(\w+)"', code)
    assert len(errors) > 30
    assert set(errors) <= ENGLISH["exceptions"].keys()
    problems = ENGLISH["entity"]["sensor"]["status"]["state_attributes"]["problem"]
    kinds = {key.removeprefix("inline_") for key in ENGLISH["issues"]}
    assert problems["state"].keys() | {"no_counter", "store_unreadable"} == kinds
    assert set(re.findall(r'\.report\(\s*"(\w+)"', code)) <= kinds


def test_every_duration_has_words_for_a_bad_value():
    assert {f"invalid_{name}" for name in DURATIONS} <= ENGLISH["exceptions"].keys()
