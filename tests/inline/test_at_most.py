"""The condition that limits an automation with no helper."""

from unittest.mock import patch

import pytest
import voluptuous as vol
from homeassistant.core import Context, callback
from homeassistant.helpers import condition, config_validation as cv, trace
from homeassistant.helpers.script import Script
from homeassistant.setup import async_setup_component

from ..automations import slow_action
from ..home import DOMAIN, at
from .helpers import IS_OK, RECORD, at_most, automation, burst, files

MODES = ["single", "restart", "queued", "parallel"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("where", ["conditions", "actions", "script"])
async def test_twelve_at_once_let_three_through(home, mode, where):
    limit, hass = at_most(count_limit=3), home.hass
    sent = []
    hass.services.async_register(
        "test", "send", callback(lambda call: sent.append(call))
    )
    send = {"action": "test.send"}
    if where == "script":
        script = {"mode": mode, "max": 20, "sequence": [limit, send]}
        assert await async_setup_component(hass, "script", {"script": {"s": script}})
        await home.automate(automation(actions=[{"action": "script.s"}]))
    elif where == "actions":
        await home.automate(automation(actions=[limit, send], mode=mode))
    else:
        await home.automate(automation([limit], [send], mode=mode))
    await burst(home, *[{}] * 12)
    assert len(sent) == 3
    await home.wait(60)
    await burst(home, *[{}] * 12)
    assert len(sent) == 6
    assert not hass.states.async_entity_ids(["sensor", "event", "switch"])


@pytest.mark.parametrize(("mode", "most"), [("single", 1), ("queued", 2)])
async def test_a_run_that_the_mode_turns_away_takes_no_place(home, mode, most):
    sent = slow_action(home, "test.send")
    limited = automation([at_most(count_limit=5)], [{"action": "test.send"}])
    await home.automate(limited | {"mode": mode, "max": 2})
    for runs in range(1, 7):
        await burst(home, *[{}] * 12)
        assert len(sent) == min(5, runs * most)


@pytest.mark.parametrize(
    "parts",
    [
        lambda both: {"conditions": both},
        lambda both: {"conditions": [{"or": [{"and": both}]}]},
        lambda both: {"actions": [{"and": both}, RECORD]},
        lambda both: {"actions": [{"if": both, "then": RECORD}]},
        lambda both: {
            "actions": [{"choose": {"conditions": both, "sequence": RECORD}}]
        },
    ],
)
@pytest.mark.parametrize("name", [{}, {"name": "n"}])
async def test_a_later_condition_that_fails_gives_the_place_back(home, parts, name):
    both = [at_most(count_limit=2, **name), at_most(count_limit=2, **name), IS_OK]
    calls = await home.automate(automation(**parts(both)))
    await burst(home, *[{"ok": False}] * 5)
    await burst(home, *[{"ok": False}, {"ok": True}] * 4)
    assert len(calls) == 2


async def test_each_key_has_its_own_places_however_long_it_is(home):
    calls = await home.automate(automation([at_most(key="{{ trigger.event.data.k }}")]))
    keys = ["1.1", "1.10", "x" * 999, "x" * 1000]
    await burst(home, *[{"k": key} for key in keys * 2])
    assert len(calls) == 4


async def test_a_name_is_shared_and_one_run_takes_one_place(home):
    shared = at_most(count_limit=3, name="Phone")
    calls = await home.automate(
        automation([shared], [shared, RECORD]),
        automation([at_most(count_limit=3, name=" phone ")], event="other"),
        automation([at_most(name="Phone", window=61)], event="third"),
    )
    for event, passed in (("go", 2), ("other", 3), ("go", 3), ("third", 4)):
        await burst(home, {}, {}, event=event)
        assert len(calls) == passed


@pytest.mark.parametrize("name", [{}, {"name": "n"}])
async def test_each_turn_of_a_loop_takes_a_place(home, name):
    loop = {
        "repeat": {"count": 9, "sequence": [at_most(count_limit=4, **name), RECORD]}
    }
    calls = await home.automate(automation(actions=[loop]))
    await burst(home, {})
    assert len(calls) == 4


async def test_it_outlives_an_edit_but_not_a_move(home, reload):
    calls = await home.automate(automation([at_most(count_limit=2)]))
    for conditions, passed in (
        ([at_most(count_limit=2)], 2),
        ([at_most(count_limit=3)], 3),
        ([at_most(count_limit=3, window=600)], 3),
        ([at_most(count_limit=4, window_mode="day")], 4),
        (["{{ true }}", at_most(count_limit=3)], 7),
    ):
        await reload(automation(conditions, alias=str(passed)))
        await burst(home, *[{}] * 5)
        assert len(calls) == passed


async def test_today_ends_at_midnight_and_leaves_no_file(home, reload):
    today = {"condition": f"{DOMAIN}.at_most", "options": {"window_mode": "Day"}}
    calls = await home.automate(automation([today]))
    assert not files(home)
    for time, passed in ((0, 1), (48_599, 1), (48_600, 2)):
        await home.until(time)
        await burst(home, {})
        assert (len(calls), len(files(home))) == (passed, 1)
    await reload()
    await home.until(48_602 + 86_400)
    assert not files(home)


async def test_the_trace_says_what_is_used_and_when_a_place_is_free(home):
    await home.automate(automation([at_most(count_limit=2)]))
    for _ in range(3):
        await burst(home, {})
        await home.wait(10)
    runs = home.hass.data["trace"]["automation.go"]
    runs = getattr(runs, "runs", runs).values()
    results = [run.as_extended_dict()["trace"]["condition/0"][0] for run in runs]
    assert [each["result"] for each in results] == [
        {"result": passed, "used": used, "count_limit": 2, "next_free": at(60)}
        for passed, used in ((True, 1), (True, 2), (False, 2))
    ]


@pytest.mark.parametrize("in_block", [False, True])
async def test_the_editor_takes_nothing(home, hass_ws_client, in_block):
    limit = at_most(name="n")
    calls = await home.automate(automation([limit]))
    client = await hass_ws_client(home.hass)

    async def test(config):
        config = {"and": [config]} if in_block else config
        await client.send_json_auto_id({"type": "test_condition", "condition": config})
        return (await client.receive_json())["result"]["result"]

    assert [await test(each) for each in (limit, limit, at_most())] == [True] * 3
    await burst(home, {})
    assert (len(calls), await test(limit)) == (1, False)


@pytest.mark.parametrize(("name", "passed"), [({}, 0), ({"name": "n"}, 1)])
async def test_a_run_with_no_this_needs_a_name(home, caplog, name, passed):
    calls = await home.automate()
    steps = cv.SCRIPT_SCHEMA([at_most(**name), RECORD])
    script = Script(home.hass, steps, "Test", "test")
    for _ in range(3):
        await script.async_run(context=Context())
    assert len(calls) == passed
    assert ("needs a name" in caplog.text) == (not name)


async def test_it_limits_a_helper_too(home):
    await home.add(rule="tally", conditions=[at_most(count_limit=2, name="n")])
    await home.count_keys(*"abcd")
    assert home.count == 2


@pytest.mark.parametrize(
    "broken",
    [
        patch.object(trace, "trace_path_get", lambda: ""),
        patch.object(trace, "trace_id_get", lambda: ("same", "run")),
        patch.object(trace, "trace_id_get", None),
    ],
)
async def test_it_never_fails_open_if_the_trace_changes(home, broken):
    calls = await home.automate(automation([at_most()]))
    with broken:
        await burst(home, {}, {}, {})
    assert len(calls) <= 1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"count_limit": 0, "window": 5}, "count_limit"),
        ({"count_limit": 100_001, "window": 5}, "count_limit"),
        ({}, "window"),
        ({"window": {"days": 400}}, "window"),
        ({"window": 5, "window_mode": "fixed"}, "window_mode"),
        ({"window_mode": "until_reset"}, "window_mode"),
        ({"window": 5, "day_starts_at": "09:00"}, "day_starts_at"),
        ({"window_mode": "day", "day_starts_at": "25:00"}, "day_starts_at"),
        ({"window": 5, "key": "{{ oops"}, "key"),
        ({"window": 5, "cooldown": 5}, "cooldown"),
    ],
)
async def test_a_bad_option_is_refused_by_name(home, options, named):
    config = {"condition": f"{DOMAIN}.at_most", "options": options}
    with pytest.raises(vol.Invalid, match=named):
        await condition.async_validate_condition_config(home.hass, config)


async def test_too_many_keys_are_refused_with_a_repair(home):
    home.limit(keys=2)
    calls = await home.automate(automation([at_most(key="{{ trigger.event.data.k }}")]))
    await burst(home, *[{"k": key} for key in "abc"])
    assert (len(calls), list(home.issues)) == (2, ["key_limit"])


async def test_one_notice_a_night(home):
    options = {"window_mode": "day", "day_starts_at": "12:00"}
    calls = await home.automate(automation([at_most(**options)]))
    for hours, passed in ((12, 1), (15, 1), (25, 1), (26, 2)):
        await home.until(hours * 3600)
        await burst(home, {})
        assert len(calls) == passed
