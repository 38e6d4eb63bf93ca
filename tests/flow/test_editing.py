"""An edit saves what the form shows, and clears the counts only after saying so."""

import json
import zlib
from hashlib import sha256

import pytest

from ..home import DOMAIN
from .harness import CLICK, HUMID, NAMED

EVENT = {"trigger": "event", "event_type": "click"}
DOOR = {"trigger": "state", "entity_id": ["a.b"], "to": ["on"]}
IS_ON = {"condition": "state", "entity_id": "a.b", "state": "on"}
TRUE = {"condition": "template", "value_template": "{{ true }}"}
OFF = {"enabled": False}


@pytest.mark.parametrize(
    ("kind", "answer", "rare"),
    [
        ("threshold", HUMID, {"hysteresis": 2}),
        ("threshold", HUMID, {"attribute": "a"}),
        ("trigger", CLICK, {"key": "{{ trigger.id }}"}),
    ],
)
async def test_what_was_emptied_stays_empty_after_an_error(home, kind, answer, rare):
    await home.create(kind, {**answer, "advanced": rare}, {})
    wrong = {**answer, "name": " "}
    await home.configure(wrong, answer, {})
    assert home.entry.options.items() >= rare.items()
    await home.configure({**wrong, "advanced": {}}, answer, {})
    assert not home.entry.options.keys() & rare


def triggers(*triggers, **more):
    return {"triggers": list(triggers), **more}


def conditions(*conditions):
    return triggers(EVENT, conditions=list(conditions))


@pytest.mark.parametrize(
    ("before", "after", "keeps"),
    [
        (triggers(EVENT), triggers(EVENT | {"alias": "A", "note": "B"}), True),
        (triggers(EVENT), triggers(EVENT | {"id": "a", "enabled": True}), True),
        (triggers(EVENT), triggers(DOOR | OFF, EVENT), True),
        (triggers(EVENT, DOOR), triggers({"triggers": [DOOR, EVENT]}), True),
        (
            triggers({"platform": "state", "entity_id": "a.b", "to": "on", "for": 60}),
            triggers(DOOR | {"for": {"hours": 0, "minutes": 1}}),
            True,
        ),
        (conditions("{{ true }}"), conditions(TRUE, IS_ON | OFF), True),
        (
            conditions({"or": [TRUE, IS_ON]}),
            conditions(
                {
                    "condition": "or",
                    "conditions": [TRUE | {"alias": "A"}, IS_ON | {"state": ["on"]}],
                }
            ),
            True,
        ),
        (triggers(EVENT, DOOR), triggers(EVENT, DOOR | OFF), False),
        (
            triggers(EVENT | {"event_data": {"alias": "a"}}),
            triggers(EVENT | {"event_data": {"alias": "b"}}),
            False,
        ),
        (
            triggers(EVENT, grouping="distinct"),
            triggers(EVENT | {"id": "a"}, grouping="distinct"),
            False,
        ),
        (
            triggers(EVENT, key="{{ trigger.alias }}"),
            triggers(EVENT | {"alias": "A"}, key="{{ trigger.alias }}"),
            False,
        ),
        (conditions(TRUE), conditions(TRUE, IS_ON), False),
    ],
)
async def test_only_a_change_of_the_counting_clears(home, before, after, keeps):
    await home.add(kind="trigger", **before)
    await home.act("count")
    assert home.count == 1
    await home.edit(**after)
    assert home.count == keeps


@pytest.mark.parametrize(
    ("change", "clears"), [({"alias": "A"}, False), ({"event_type": "b"}, True)]
)
async def test_the_last_step_says_if_saving_clears(home, change, clears):
    await home.create("trigger", CLICK, {})
    await home.fire("click")
    form = await home.configure({**NAMED, "triggers": [EVENT | change]})
    assert ("clears the counts" in form["description_placeholders"]["notice"]) == clears
    await home.hass.config_entries.options.async_configure(form["flow_id"], {})
    await home.settle()
    assert home.count == (not clears)


async def test_a_version_2_fingerprint_keeps_the_counts(home, tmp_path):
    options = {"triggers": [EVENT | {"alias": "A"}], "conditions": ["{{ true }}"]}
    hashed = json.dumps({"grouping": "together", **options}, sort_keys=True)
    records = [
        ["runtime", "clock", [1000, round(home.start.timestamp() * 1000) - 1000, 0]],
        ["runtime", "fingerprint", sha256(hashed.encode()).hexdigest()],
        ["cycle", "", {"phase": "counting", "started": 9, "ends": 900_009, "total": 1}],
        ["marks", "", [False, 1, [["0", 9]]]],
    ]
    text = json.dumps(records).encode() + b"\n"
    (tmp_path / ".storage").mkdir()
    (tmp_path / ".storage" / f"{DOMAIN}.old.journal").write_bytes(
        b'{"version":2}\n%x %s' % (zlib.crc32(text), text)
    )
    await home.add(entry_id="old", kind="trigger", **options)
    assert home.count == 1
    await home.edit(triggers=[EVENT])
    assert home.count == 1
