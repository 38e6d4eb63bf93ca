"""What the four newer rules show, and how they answer."""

import pytest
from homeassistant.config_entries import ConfigEntryState
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import entity_registry as er, label_registry as lr

from custom_components.windowed_counter.engine.model import Candidate

from ..home import DOMAIN, at, watching


def clears(home):
    return [(e["cause"], e["at"]) for e in home.events if e["type"] == "cleared"]


@pytest.mark.parametrize(
    ("rule", "extra", "label"),
    [
        (
            "too_often",
            ["binary_sensor.pump"],
            "Active: 1/1 | Oldest expires at 10:45:00",
        ),
        (
            "too_rarely",
            ["binary_sensor.pump"],
            "Counting: 1/1 | Oldest expires at 10:45:00",
        ),
        ("at_most", ["event.pump_triggered"], "Full: 1/1 | Oldest expires at 10:45:00"),
        ("tally", [], "Counting: 1 | Oldest expires at 10:45:00"),
    ],
)
async def test_each_rule_has_its_own_entities(home, rule, extra, label):
    await home.add(rule=rule, count_limit=1)
    await home.act("count")
    always = {"sensor.pump", "sensor.pump_count", "switch.pump_enabled"}
    assert set(home.hass.states.async_entity_ids()) == {*always, *extra}
    assert home.status.attributes["label"] == label


async def test_an_all_clear_tells_of_its_episode_and_runs_an_automation(home):
    await home.add(rule="too_often", count_limit=2, window=10)
    calls = await home.automate(
        {
            "triggers": {
                "trigger": f"{DOMAIN}.cleared",
                "target": {"entity_id": "sensor.pump"},
            },
            "actions": {
                "action": "test.record",
                "data": {
                    n: f"{{{{ trigger.{n} }}}}" for n in ("cause", "peak", "duration")
                },
            },
        }
    )
    for _ in range(4):
        await home.act("count")
        await home.wait(1)
    await home.wait(20)
    assert [call.data for call in calls] == [
        {"cause": "time", "peak": 4, "duration": 11}
    ]


@pytest.mark.parametrize(
    "edit", [{"count_limit": 9}, {"window": 1}, {"grouping": "distinct"}]
)
async def test_an_edit_is_no_all_clear(home, edit):
    await home.add(rule="too_often", count_limit=2)
    await home.count_keys("a", "a")
    await home.wait(5)
    await home.edit(**edit)
    assert (clears(home), home.verdict.state) == ([("edit", 5)], "off")


async def test_a_good_reading_is_an_all_clear(home):
    await home.add(
        **watching("sensor.a", kind="threshold", above=5, count_when="reading"),
        rule="too_often",
        in_a_row=True,
    )
    await home.report("sensor.a", 1, 6, 7, 8, 1)
    assert clears(home) == [("count", 5)]


async def test_restoring_fires_only_what_changed_and_waits_for_automations(home):
    await home.add(rule="too_often", count_limit=1, window=60, grouping="separate")
    await home.count_keys("a")
    await home.wait(30)
    await home.count_keys("b")
    home.events.clear()
    await home.restart(40, booting=True)
    assert (home.events, home.verdict.attributes["active_keys"]) == ([], ["a", "b"])
    await home.finish_booting()
    assert [(e["type"], e["key"]) for e in home.events] == [("windowexpired", "a")]


async def test_start_up_is_not_silence(home):
    await home.add(rule="too_rarely", window=100)
    await home.wait(30)
    await home.restart(1000, booting=True)
    await home.wait(500)
    await home.finish_booting()
    await home.wait(100)
    assert [trigger["at"] for trigger in home.triggers] == [1600]


async def test_after_a_kill_a_silence_is_at_most_15_minutes_late(home):
    await home.add(rule="too_rarely", window={"hours": 4})
    await home.wait(3 * 3600 + 123)
    await home.kill()
    await home.wait(2 * 3600)
    (trigger,) = home.triggers
    assert 0 <= trigger["at"] - 4 * 3600 <= 15 * 60


async def test_members_are_watched_from_joining_until_leaving(home):
    registry = er.async_get(home.hass)
    labels = {lr.async_get(home.hass).async_create("Watched").label_id}
    registry.async_get_or_create("sensor", "test", "a", suggested_object_id="a")
    await home.add(
        kind="state",
        target={"label_id": list(labels)},
        rule="too_rarely",
        grouping="separate",
        window=100,
    )
    await home.wait(50)
    registry.async_update_entity("sensor.a", labels=labels)
    await home.wait(110)
    registry.async_update_entity("sensor.a", new_entity_id="sensor.b")
    await home.settle()
    assert home.verdict.attributes["active_keys"] == ["sensor.b"]
    registry.async_update_entity("sensor.b", labels=set())
    await home.settle()
    (trigger,) = home.triggers
    assert (trigger["at"], trigger["candidate"]["key"]) == (150, "sensor.a")
    assert (clears(home), home.verdict.state) == ([("left", 160)], "off")


async def test_query_lists_the_worst_keys_first(home):
    await home.add(
        rule="too_often", count_limit=3, clear_at=0, grouping="separate", window=10
    )
    await home.count_keys(*"aa")
    await home.wait(5)
    await home.count_keys(*"abbc")
    await home.wait(5)
    assert (await home.act("query", response=True))["keys"] == [
        {"key": "a", "count": 1, "state": "active"},
        {"key": "b", "count": 2, "state": "counting"},
        {"key": "c", "count": 1, "state": "counting"},
    ]
    assert (home.status.attributes["key"], home.count) == ("a", 1)
    assert "keys" not in await home.act("query", response=True, key="a")


async def test_lists_of_keys_are_bounded(home):
    await home.add(rule="too_often", count_limit=1, grouping="separate")
    for key in range(1001):
        home.entry.runtime_data.count(Candidate(str(key)), None)
    await home.wait(10)
    assert home.verdict.attributes["active_keys"] == [str(key) for key in range(50)]
    assert len((await home.act("query", response=True))["keys"]) == 1000


async def test_too_many_live_counts_raise_a_repair_until_they_would_have_expired(home):
    home.limit(marks=2)
    await home.add(rule="tally", window=100)
    for _ in range(3):
        await home.act("count")
        await home.wait(10)
    assert (home.count, home.problem) == (2, "too_many_counts")
    await home.until(110)
    assert not home.issues


async def test_count_says_what_became_of_a_candidate(home):
    await home.add(
        rule="at_most",
        count_limit=2,
        min_gap=9,
        conditions=["{{ candidate.key != 'cat' }}"],
    )
    answers = [
        await home.act("count", response=True, key=key)
        for key in ("a", "a", "cat", "b", "c")
    ]
    assert [tuple(answer.values()) for answer in answers] == [
        (True, None, 1),
        (False, "min_gap", 1),
        (False, "conditions", 1),
        (True, None, 2),
        (False, "limit", 2),
    ]
    assert [event.get("reason") for event in home.events] == [
        None,
        "min_gap",
        None,
        "limit",
    ]
    assert home.triggers[1]["counted_keys"] == ["b"]


@pytest.mark.parametrize("rule", ["tally", "at_most"])
async def test_an_idle_counter_has_no_timer(home, rule):
    await home.add(rule=rule, window_mode="day")
    await home.wait(1)  # A new counter saves itself.
    assert not home.timers
    await home.act("count")
    await home.jump(86_400)
    await home.wait(1)
    # Yesterday's figure must go back to zero at one more midnight.
    assert [left > 3600 for left in home.timers] == [True]
    await home.wait(86_400)
    assert (home.count, home.timers) == (0, [])
    assert home.status.attributes["last_triggered"] in (None, at(1))


@pytest.mark.parametrize(
    ("options", "action", "data", "message"),
    [
        ({"rule": "tally"}, "setcountlimit", {"count_limit": 2}, "has no limit"),
        ({"rule": "tally"}, "backtest", {"count_limit": 2}, "has no limit"),
        ({"window_mode": "week"}, "setwindow", {"window": 2}, "no length to set"),
    ],
)
async def test_a_command_that_the_rule_has_no_use_for(
    home, options, action, data, message
):
    await home.add(**options)
    with pytest.raises(ServiceValidationError, match=message):
        await home.act(action, response=action == "backtest", **data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "tally", "window_mode": "fixed"}, "fixed window works only"),
        ({"rule": "too_rarely", "window_mode": "day"}, "needs a sliding window"),
        ({"rule": "too_rarely", "conditions": ["{{ 1 }}"]}, "takes no conditions"),
        ({"rule": "at_most", "grouping": "distinct"}, "cannot count different"),
        ({"rule": "too_often", "cooldown": 5}, "has a cooldown"),
        (watching("a.b", kind="threshold", above=1, in_a_row="maybe"), "true, false"),
        ({"rule": "too_often", "clear_at": -1}, "All-clear at must be"),
        (
            watching(
                "a.b",
                kind="threshold",
                above=1,
                count_when="reading",
                in_a_row=True,
                rule="tally",
            ),
            "Only in a row works",
        ),
    ],
)
async def test_a_bad_combination_names_its_cause(home, options, message):
    entry = await home.add(**options)
    assert entry.state is ConfigEntryState.SETUP_ERROR
    assert message in entry.reason
