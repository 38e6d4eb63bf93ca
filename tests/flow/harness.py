"""Answers that the tests of the forms share, and what a user would see."""

import json

from ..home import DOMAIN, ROOT

STRINGS = json.loads(
    (ROOT / f"custom_components/{DOMAIN}/translations/en.json").read_text()
)
NAMED = {"name": "Pump"}
WATCH = {**NAMED, "target": {"entity_id": ["sensor.a"]}}
SWITCH = {**NAMED, "target": {"entity_id": ["switch.a"]}}
HUMID = {**WATCH, "above": 55, "count_when": "reading"}
CLICK = {**NAMED, "triggers": [{"trigger": "event", "event_type": "click"}]}


def errors_in_view(form):
    """Return the errors, with one at the top named after the field that it is about."""
    errors = dict(form["errors"])
    assert errors.keys() & {"base", *form["data_schema"].schema}
    if len(errors) > 1:
        del errors["base"]
    return errors


def filled_in(schema):
    """Return what the frontend would submit if the user touched nothing."""
    answer = {}
    for key, field in schema.schema.items():
        if key == "advanced":
            answer[str(key)] = filled_in(field.schema)
        elif callable(key.default):
            answer[str(key)] = key.default()
        elif key.description["suggested_value"] is not None:
            answer[str(key)] = key.description["suggested_value"]
    return answer
