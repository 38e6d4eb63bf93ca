"""No alarm and no all-clear rests on time that the counter did not see."""

import pytest
from homeassistant.helpers import entity_registry as er, label_registry as lr

from ..home import at, watching

LAMP = "binary_sensor.lamp"
OFTEN = {"rule": "too_often", "count_limit": 2, "window": 600}
ALIVE = watching("sensor.a", rule="too_rarely", count_when="report", window=3600)


def clears(home):
    return [(e["at"], e["cause"]) for e in home.events if e["type"] == "cleared"]


async def cycle_twice(home, *entity_ids, **options):
    """Begin an episode at 3 s, which would end at 601 s."""
    for entity_id in entity_ids:
        home.hass.states.async_set(entity_id, "off")
    await home.add(**watching(*entity_ids, to=["on"], **OFTEN) | options)
    await home.report(entity_ids[0], "on", "off", "on")
    assert home.verdict.state == "on"


@pytest.mark.parametrize("gone", ["unavailable", None])
@pytest.mark.parametrize("grouping", ["together", "separate"])
async def test_a_dead_source_holds_its_episode_through_a_kill(home, gone, grouping):
    await cycle_twice(home, LAMP, grouping=grouping)
    await home.report(LAMP, gone)
    await home.until(2000)
    await home.kill(10)
    await home.until(2999)
    await home.report(LAMP, "off")
    await home.until(5000)
    assert clears(home) == [(3600, "time")]


async def test_one_live_member_is_enough_to_see_an_all_clear(home):
    await cycle_twice(home, LAMP, "binary_sensor.b")
    await home.report(LAMP, "unavailable")
    await home.until(5000)
    assert clears(home) == [(601, "time")]


async def test_a_spell_that_begins_after_the_count_has_fallen_adds_no_hold(home):
    await cycle_twice(home, LAMP)
    await home.until(499)
    await home.report(LAMP, "unavailable")
    await home.until(699)
    await home.report(LAMP, "off")
    await home.until(799)
    await home.report(LAMP, "unavailable")
    await home.until(1999)
    await home.report(LAMP, "off")
    assert clears(home) == [(2000, "time")]


@pytest.mark.parametrize(
    ("edit", "cleared"),
    [
        ({"count_limit": 3}, (1003, "edit")),
        ({"window": 500}, (1003, "edit")),
        ({"clear_at": 0}, (1603, "time")),
        ({"min_gap": 5}, (1603, "time")),
    ],
)
async def test_only_a_new_limit_or_window_ends_a_hold(home, edit, cleared):
    await cycle_twice(home, LAMP)
    await home.restart(1000)
    await home.edit(**edit)
    await home.until(5000)
    assert clears(home) == [cleared]


@pytest.mark.parametrize("grouping", ["together", "separate"])
async def test_a_deleted_sensor_is_no_all_clear(home, grouping):
    entities = er.async_get(home.hass)
    label = lr.async_get(home.hass).async_create("Cold").label_id
    for name in "ab":
        entity = entities.async_get_or_create("sensor", "test", name)
        entities.async_update_entity(entity.entity_id, labels={label})
        home.hass.states.async_set(entity.entity_id, "-20")
    readings = {"kind": "threshold", "above": -15, "count_when": "reading"}
    await home.add(**readings, **OFTEN, target={"label_id": [label]}, grouping=grouping)
    await home.report("sensor.test_a", "-9", "-8")
    await home.until(2000)
    entities.async_remove("sensor.test_a")
    await home.until(5000)
    assert clears(home) == [(2000, "left")]


async def test_a_kill_late_in_an_episode_hardly_delays_the_all_clear(home):
    await cycle_twice(home, LAMP, window=7200)
    await home.until(7000)
    await home.kill(30)
    await home.until(20_000)
    assert 7201 <= clears(home)[0][0] <= 7030 + 30 + 660


async def test_switching_on_follows_the_count_at_once(home):
    await cycle_twice(home, LAMP)
    await home.act("disable")
    await home.edit(count_limit=1)
    assert len(home.triggers) == 1
    await home.act("enable")
    assert home.verdict.state == "on"
    assert home.status.attributes["counting_since"] == at(3)


async def test_a_long_episode_keeps_its_duration_through_a_kill(home):
    await home.add(rule="too_rarely", window=60)
    await home.until(60 + 3 * 86_400)
    await home.kill()
    await home.act("count")
    assert home.events[-1]["duration"] == 3 * 86_400


@pytest.mark.parametrize("how", ["regroup", "delete"])
async def test_an_episode_ends_by_name_when_its_counter_goes(home, how):
    await cycle_twice(home, LAMP, grouping="separate")
    if how == "regroup":
        await home.edit(grouping="together")
    else:
        await home.hass.config_entries.async_remove(home.entry.entry_id)
        assert not home.file.exists()
    await home.settle()
    (cleared,) = [event for event in home.events if event["type"] == "cleared"]
    assert (cleared["key"], cleared["cause"]) == (LAMP, "edit")
    assert cleared["entity_id"] == "sensor.pump"


@pytest.mark.parametrize("by_action", [False, True])
async def test_a_longer_window_with_no_past_says_how_far_it_knows(home, by_action):
    await home.add(rule="too_rarely", window=100)
    for _ in range(10):
        await home.wait(50)
        await home.act("count")
    if by_action:
        await home.act("setwindow", window=1000)
        await home.act("setcountlimit", count_limit=15)
    else:
        await home.edit(window=1000, count_limit=15)
    assert home.status.attributes["counting_since"] == at(400)
    await home.until(2000)
    assert [trigger["at"] for trigger in home.triggers] == [1400]


@pytest.mark.parametrize(
    ("away", "delay", "counts"),
    [
        ("start-up", 119, False),
        ("start-up", 121, True),
        ("reload", 119, False),
        ("reload", 121, True),
        ("dropout", 1000, False),
    ],
)
async def test_an_equal_value_is_doubtful_for_two_minutes(home, away, delay, counts):
    home.hass.states.async_set("sensor.a", "1")
    await home.add(**ALIVE)
    await home.wait(500)
    if away != "dropout":
        await home.report("sensor.a", "unavailable", restored=True)
    if away == "start-up":
        await home.restart(60, booting=True)
    await home.report("sensor.a", "unavailable")
    if away == "start-up":
        await home.wait(300)
        await home.finish_booting()
    await home.edit(min_gap=0.5)
    await home.wait(delay - 1)
    await home.report("sensor.a", "1")
    assert home.count == counts


async def test_a_short_window_has_a_short_doubt_and_a_new_value_has_none(home):
    home.hass.states.async_set("sensor.a", "1")
    await home.add(**ALIVE | {"window": 30})
    await home.report("sensor.a", "unavailable", "2", "2", "2", "2")
    assert [event["at"] for event in home.events] == [2, 5]


@pytest.mark.parametrize(
    "options",
    [OFTEN | {"count_limit": 5, "clear_at": 0}, {"rule": "tally", "clear_at": 0}],
)
async def test_an_edit_of_the_all_clear_is_no_all_clear(home, options):
    await home.add(**options | {"window": 600})
    for _ in range(5):
        await home.act("count")
        await home.wait(100)
    await home.until(850)
    await home.edit(clear_at=3)
    assert clears(home) == ([(850, "edit")] if "count_limit" in options else [])


async def test_a_held_episode_says_when_it_will_end(home):
    await cycle_twice(home, LAMP)
    sensor = "sensor.pump_next_change"
    er.async_get(home.hass).async_update_entity(sensor, disabled_by=None)
    await home.restart()
    await home.report(LAMP, "unavailable")
    await home.until(999)
    assert home.hass.states.get(sensor).state == "unknown"
    await home.report(LAMP, "off")
    assert home.hass.states.get(sensor).state == at(1600)


@pytest.mark.parametrize("grouping", ["together", "distinct"])
@pytest.mark.parametrize("death", ["unavailable", "unknown", None])
async def test_a_dead_sensors_reading_holds_no_episode(home, grouping, death):
    both = watching("sensor.a", "sensor.b", kind="threshold", count_when="reading")
    for entity_id in both["target"]["entity_id"]:
        await home.report(entity_id, "0")
    await home.add(
        **both, above=5, rule="too_often", count_limit=1, window=60, grouping=grouping
    )
    await home.report("sensor.a", "9", death)
    for _ in range(3):
        await home.wait(600)
        await home.report("sensor.b", "9", "0")
    assert len(home.triggers) == 4
