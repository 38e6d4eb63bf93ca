"""What a picture holds."""

import json

import pytest

from custom_components.windowed_counter import frontend
from custom_components.windowed_counter.engine.marks import AllMarks
from custom_components.windowed_counter.engine.model import Candidate
from custom_components.windowed_counter.frontend.picture import MOST_MARKS, gather

from ..home import START, watching


def wall(seconds):
    return round((START.timestamp() + seconds) * 1000)


async def count_at(home, *times, **data):
    for time in times:
        await home.until(time)
        await home.act("count", **data)


def flood(home, keys):
    for key in keys:
        home.entry.runtime_data.count(Candidate(key), None)


async def test_each_live_count_has_a_mark_in_the_servers_time(home, card):
    await home.add(count_limit=5, window=60)
    await count_at(home, 1, 20, 50)
    await home.until(70)
    picture = await card.watch()
    (cycle,) = picture["cycles"]
    assert (picture["now"], picture["limit"], picture["window"]) == (wall(70), 5, 60000)
    assert cycle["bars"] == [[wall(20), 1], [wall(50), 1]]
    assert (cycle["count"], cycle["ends"], cycle["period"]) == (2, wall(80), None)
    assert (picture["may_control"], picture["is_admin"]) == (True, True)
    assert "recent" not in picture


@pytest.mark.parametrize(
    ("mode", "period"), [("fixed", (5, 65)), ("day", (-37_800, 48_600))]
)
async def test_a_window_that_stands_still_has_a_period(home, card, mode, period):
    await home.add(window=60, window_mode=mode)
    await count_at(home, 5, 10)
    (cycle,) = (await card.watch())["cycles"]
    assert cycle["period"] == [wall(time) for time in period]


def test_many_marks_become_a_few_bars_that_lose_none():
    marks = AllMarks(("", 7 * number) for number in range(100_000))
    length, bars = gather(marks, 700_000)
    assert len(bars) <= MOST_MARKS + 1
    assert sum(count for _, count in bars) == 100_000
    for start, count in (bars[0], bars[30], bars[-1]):
        assert count == sum(start <= time < start + length for _, time in marks)


async def test_a_large_distinct_count_has_current_bars(home, card):
    await home.add(rule="tally", grouping="distinct")
    flood(home, map(str, range(3000)))
    await card.watch()
    flood(home, ["one more"])
    (cycle,) = (await card.latest())["cycles"]
    assert (cycle["count"], sum(count for _, count in cycle["bars"])) == (3001, 3001)
    assert not home.timers_in(frontend)


async def test_sources_come_worst_first_and_only_so_many(home, card):
    await home.add(grouping="separate", count_limit=4, cooldown=60)
    flood(home, [*"aaaa", *map(str, range(500)), *"bbccc"])
    picture = await card.watch(with_recent=True)
    rows = [(c["source"]["key"], c["count"], c["state"]) for c in picture["cycles"]]
    assert rows[:2] == [("c", 3, "counting"), ("b", 2, "counting")]
    assert rows[20:] == [("a", 0, "cooldown")]
    assert (picture["sources"], len(picture["recent"])) == (503, 50)
    assert len(json.dumps(picture)) < 15_000


async def test_a_trigger_is_put_down_to_its_own_source(home, card):
    await home.add(grouping="separate", count_limit=2)
    await home.count_keys("back", "front", "front")
    picture = await card.watch()
    (back,) = picture["cycles"]
    assert (back["source"]["name"], back["notable"]) == ("back", [])
    front = {"key": "front", "name": "front"}
    assert picture["last_trigger"] == {"time": wall(0), "source": front}


async def test_silence_is_put_down_to_its_source(home, card):
    await home.report("sensor.a", "0", friendly_name="Attic")
    await home.report("sensor.b", "0")
    sources = watching("sensor.a", "sensor.b")
    await home.add(**sources, rule="too_rarely", grouping="separate", window=60)
    await home.until(30)
    await home.report("sensor.b", "1")
    await home.until(70)
    picture = await card.watch()
    quiet, heard = picture["cycles"]
    assert (quiet["state"], quiet["active_since"]) == ("active", wall(62))
    assert (heard["watched_from"], heard["below_limit_at"]) == (wall(2), wall(91))
    assert picture["last_trigger"]["source"]["name"] == "Attic"


async def test_a_watch_for_silence_says_when_it_last_heard(home, card):
    await home.add(rule="too_rarely", window=60)
    assert (await card.watch())["cycles"][0]["last_heard"] is None
    await count_at(home, 5, 20)
    assert (await card.latest())["cycles"][0]["last_heard"] == wall(20)
    await home.restart()
    for time, state in ((30, "counting"), (100, "active")):
        await home.until(time)
        (cycle,) = (await card.latest())["cycles"]
        assert (cycle["state"], cycle["last_heard"]) == (state, wall(20))


async def test_a_trigger_by_silence_is_among_the_recent(home, card):
    await home.add(rule="too_rarely", window=60)
    await count_at(home, 5, 70)
    recent = (await card.watch(with_recent=True))["recent"]
    assert [(each["time"], each["outcome"]) for each in recent] == [
        (wall(70), "counted"),
        (wall(65), "silence"),
        (wall(5), "counted"),
    ]


async def test_it_says_how_far_back_a_long_window_knows(home, card):
    await home.add(rule="tally", window=30 * 86_400)
    await home.until(100)
    assert (await card.watch())["cycles"][0]["watched_from"] == wall(0)


async def test_an_empty_day_turns_over_at_midnight(home, card):
    await home.add(rule="tally", window_mode="day")
    await card.watch()
    await home.until(48_600)
    assert (await card.latest())["cycles"][0]["period"] == [wall(48_600), wall(135_000)]


@pytest.mark.parametrize(("mode", "room_at"), [("sliding", 62), ("day", 48_600)])
async def test_it_says_when_there_is_room_again(home, card, mode, room_at):
    await home.add(rule="at_most", count_limit=3, window=60, window_mode=mode)
    await count_at(home, 1, 2, 3)
    await home.act("setcountlimit", count_limit=2)
    (cycle,) = (await card.watch())["cycles"]
    assert (cycle["state"], cycle["below_limit_at"]) == ("full", wall(room_at))


@pytest.mark.parametrize(
    ("rule", "options", "all_clear_at"),
    [
        ("too_often", {"count_limit": 5}, 2),
        ("too_often", {"count_limit": 1}, 0),
        ("too_often", {"count_limit": 5, "clear_at": 4}, 4),
        ("too_rarely", {"count_limit": 100_000}, 100_000),
        ("too_rarely", {"count_limit": 2, "clear_at": 6}, 6),
        ("nth", {}, None),
    ],
)
async def test_it_names_the_all_clear(home, card, rule, options, all_clear_at):
    await home.add(rule=rule, **options)
    assert (await card.watch())["all_clear_at"] == all_clear_at


async def test_it_says_what_became_of_each_candidate(home, card):
    gate = {"condition": "state", "entity_id": "switch.gate", "state": "on"}
    await home.report("switch.gate", "on")
    await home.add(count_limit=2, min_gap=5, cooldown=60, conditions=[gate])
    await card.watch(with_recent=True)
    await count_at(home, 2, 3, 10, 20, key="bell")
    await card.latest()
    await home.report("switch.gate", "off")
    await count_at(home, 30)
    picture = await card.latest()
    assert [(each["time"], each["outcome"]) for each in picture["recent"]] == [
        (wall(30), "conditions"),
        (wall(20), "cooldown"),
        (wall(10), "triggered"),
        (wall(3), "min_gap"),
        (wall(2), "counted"),
    ]
    assert len(picture["cycles"][0]["notable"]) == 4


async def test_it_names_an_open_repair(home, card):
    await home.add()
    await card.watch()
    home.entry.runtime_data.repairs.report("source_empty")
    assert (await card.latest())["problem"] == "source_empty"


async def test_a_count_that_never_expires_has_no_marks_and_no_end(home, card):
    await home.add(rule="at_most", count_limit=2, window_mode="until_reset")
    await count_at(home, 1)
    await home.act("reset")
    await count_at(home, 2, 3)
    picture = await card.watch()
    (cycle,) = picture["cycles"]
    assert (picture["window"], picture["previous_count"]) == (None, 1)
    assert (cycle["state"], cycle["count"], cycle["bars"]) == ("full", 2, [])
    assert cycle["ends"] is cycle["below_limit_at"] is cycle["period"] is None


async def test_with_an_automatic_window_the_nearest_deadline_leads(home, card):
    sources = ("sensor.fast", "sensor.slow")
    for source in sources:
        home.hass.states.async_set(source, "0")
    automatic = {"window_mode": "automatic", "window": 3 * 86_400, "count_limit": 1}
    await home.add(
        **watching(*sources, rule="too_rarely", grouping="separate", **automatic)
    )
    for hour in range(1, 146):
        await home.wait(3600)
        for source in sources if hour % 6 == 0 else sources[:1]:
            home.hass.states.async_set(source, str(hour))
        await home.settle()
    picture = await card.watch()
    assert picture["is_limit_fixed"]
    assert [
        (row["source"]["key"], row["window"] / 3.6e6, row["usual_silence"] / 3.6e6)
        for row in picture["cycles"]
    ] == [("sensor.fast", 3, 1), ("sensor.slow", 18, 6)]


def keys_in(picture):
    return [cycle["source"]["key"] for cycle in picture["cycles"]]


async def test_a_watch_lists_its_sources_by_their_deadlines(home, card):
    await home.add(rule="too_rarely", grouping="separate", window=60)
    await count_at(home, 1, 2, key="first")
    await count_at(home, 3, 4, 5, key="second")
    await home.until(46)
    flood(home, map(str, range(30)))
    picture = await card.watch()
    assert keys_in(picture)[:2] == ["first", "second"]
    assert (picture["leader"], picture["next_change"]) == (0, wall(62))
    await home.until(70)
    picture = await card.latest()
    assert keys_in(picture)[:2] == ["first", "second"]
    assert (picture["leader"], picture["next_change"]) == (0, None)


@pytest.mark.parametrize(
    ("options", "state", "at"),
    [
        ({"rule": "too_often", "count_limit": 2}, "active", 90),
        ({"rule": "at_most", "count_limit": 2}, "full", 90),
        ({"rule": "nth", "count_limit": 2, "cooldown": 100}, "cooldown", 130),
        ({"rule": "tally"}, "counting", 90),
    ],
)
async def test_the_last_source_to_change_is_sent(home, card, options, state, at):
    await home.add(grouping="separate", window=60, **options)
    flood(home, [str(key) for key in range(30)] * 3)
    await count_at(home, 30, 30, key="last")
    picture = await card.watch()
    leader = picture["cycles"][picture["leader"]]
    assert (leader["source"]["key"], leader["state"]) == ("last", state)
    assert picture["next_change"] == wall(at)
    assert keys_in(picture).count("last") == 1


async def test_of_sources_that_change_together_the_worst_leads(home, card):
    options = {"rule": "too_often", "count_limit": 2, "window_mode": "day"}
    await home.add(grouping="separate", **options)
    flood(home, "aabbb")
    picture = await card.watch()
    assert keys_in(picture)[picture["leader"]] == "b"


@pytest.mark.parametrize(
    ("mode", "grouping", "is_settable", "members"),
    [
        ("until_reset", "together", True, []),
        ("until_reset", "separate", True, [{"key": "sensor.a", "name": "Attic"}]),
        ("until_reset", "distinct", False, []),
        ("year", "separate", False, []),
    ],
)
async def test_it_says_whose_count_can_be_set(
    home, open_card, mode, grouping, is_settable, members
):
    await home.report("sensor.a", "0", friendly_name="Attic")
    await home.report("sensor.vault", "0")
    sources = watching("sensor.a", "sensor.vault")
    await home.add(**sources, rule="tally", window_mode=mode, grouping=grouping)
    card = await open_card({"entity_ids": {"sensor.pump": True, "sensor.a": True}})
    picture = await card.watch()
    assert (picture["is_settable"], picture["members"]) == (is_settable, members)
