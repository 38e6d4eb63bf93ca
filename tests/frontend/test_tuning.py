"""Trying settings on the history, and saving them."""

from unittest.mock import patch

import pytest

from custom_components.windowed_counter.history import fetch
from custom_components.windowed_counter.history.backtest import settings_with

from ..home import DOMAIN, watching


@pytest.fixture
def home(frozen, recorder_mock, home):
    return home


async def add_pump(home, **options):
    """Record 336 s, so that each stretch is a second, with starts after 100 s."""
    await home.report("switch.motor", "off")
    for second in (100, 102, 104, 200):
        await home.until(second + 0.5)
        for state in ("on", "off"):
            home.hass.states.async_set("switch.motor", state)
    await home.until(337)
    options = {"count_limit": 3, "window": 10, **options}
    await home.add(**watching("switch.motor", to=["on"]), **options)
    await home.fill()


async def answer(card):
    await card.home.fill()
    (event,) = await card.events()
    card.tuning = event["tuning"]
    return event.get("chart") or event["error"]


async def tune(card):
    assert (await card.ask("tune"))["success"]
    return await answer(card)


async def attempt(card, **changes):
    await card.call(f"{DOMAIN}/try", tuning=card.tuning, changes=changes)
    return await answer(card)


def marked(chart):
    return [index for index, n in enumerate(chart["series"]["triggers"]) if n]


async def test_it_charts_the_count_and_the_triggers_from_one_reading(home, card):
    await add_pump(home)
    with patch.object(fetch, "async_read_past", wraps=fetch.async_read_past) as read:
        chart = await tune(card)
        assert chart["series"]["counts"][98:105] == [0, 1, 1, 2, 2, 3, 3]
        assert (marked(chart), chart["figures"]["busiest"]) == ([103], 3)
        assert marked(await attempt(card, count_limit=1)) == [99, 101, 103, 199]
        chart = await attempt(card, count_limit=4, window=120)
        assert (marked(chart), max(chart["series"]["counts"])) == ([199], 4)
    assert read.call_count == 1
    assert home.status.attributes["count_limit"] == 3


async def test_it_follows_an_edit_that_was_made_elsewhere(home, card):
    await add_pump(home)
    await tune(card)
    await card.ask("apply", changes={"window": 120})
    await home.settle()
    await card.call(f"{DOMAIN}/try", tuning=card.tuning, changes={"count_limit": 4})
    await home.fill()
    (event,) = await card.events()
    assert event["in_force"] == {"count_limit": 3, "window": 120}
    assert marked(event["chart"]) == [199]


async def test_too_rarely_is_charted_by_its_lowest_count(home, card):
    await add_pump(home, rule="too_rarely", count_limit=1, window=60)
    chart = await tune(card)
    assert chart["series"]["counts"][98:102] == [0, 0, 1, 1]
    assert marked(chart) == [59, 163, 259]
    assert chart["figures"]["all_clear_at"] == 1


async def test_hidden_repeats_are_not_charted(home, card):
    await home.report("sensor.damp", "60", "60", "60", "40")
    sources = watching("sensor.damp", kind="threshold", above=55, count_when="reading")
    await home.add(**sources)
    chart = await tune(card)
    assert (chart["series"], chart["figures"]["busiest"]) == (None, None)


async def test_it_says_why_there_is_no_chart(home, card):
    await home.add()
    error = await tune(card)
    assert error["translation_key"] == "kind_has_no_history"
    assert "keeps no history" in error["message"]


async def test_a_bad_value_does_not_end_the_tuning(home, card):
    await add_pump(home)
    await tune(card)
    assert (await attempt(card, window=-1))["translation_key"] == "invalid_window"
    assert marked(await attempt(card, window=10)) == [103]


async def test_closing_it_lets_go_of_the_history(home, card):
    await add_pump(home)
    await tune(card)
    await card.call("unsubscribe_events", subscription=card.tuning)
    refusal = await card.call(f"{DOMAIN}/try", tuning=card.tuning, changes={})
    assert refusal["error"]["code"] == "not_found"


async def test_apply_saves_the_options_and_keeps_the_counts(home, card):
    await home.add(count_limit=3, cooldown={"minutes": 1})
    await home.act("setcountlimit", count_limit=10)
    await home.act("count")
    await card.watch()
    changes = {"count_limit": 3, "window": 5400}
    assert (await card.ask("apply", changes=changes))["success"]
    picture = await card.latest()
    assert (picture["limit"], picture["window"], home.count) == (3, 5_400_000, 1)
    assert home.entry.options["window"] == {"hours": 1, "minutes": 30}
    assert home.entry.options["cooldown"] == {"minutes": 1}


@pytest.mark.parametrize(("limit", "clear_at"), [(5, 4), (4, None)])
async def test_apply_drops_an_all_clear_that_the_limit_has_passed(
    home, card, limit, clear_at
):
    await home.add(rule="too_often", count_limit=9, clear_at=4)
    await card.ask("apply", changes={"count_limit": limit})
    await home.settle()
    assert home.entry.options.get("clear_at") == clear_at


@pytest.mark.parametrize(
    ("options", "fields", "reason"),
    [
        ({}, {"changes": {"count_limit": 2.5}}, "invalid_count_limit"),
        ({"rule": "tally"}, {"changes": {"count_limit": 2}}, "rule_has_no_limit"),
        ({"window_mode": "day"}, {"changes": {"window": 9}}, "calendar_has_no_length"),
        ({}, {"changes": {}, "entity_id": "sensor.other"}, "no_counter"),
        ({}, {"changes": {"kind": "state"}}, None),
    ],
)
async def test_apply_refuses_what_does_not_fit(home, card, options, fields, reason):
    before = dict((await home.add(**options)).options)
    assert (await card.ask("apply", **fields))["error"].get("translation_key") == reason
    assert home.entry.options == before


async def test_only_an_admin_is_admin(home, open_card):
    await home.add()
    card = await open_card(True)
    for refusal in (
        await card.ask("tune"),
        await card.ask("apply", changes={"count_limit": 1}),
        await card.call(f"{DOMAIN}/try", tuning=1, changes={}),
    ):
        assert refusal["error"]["code"] == "unauthorized"


async def test_it_says_how_much_history_there_is_and_what_apply_will_do(home, card):
    await add_pump(home, rule="too_often", count_limit=4)
    chart = await tune(card)
    assert (chart["covered"], chart["is_whole"]) == (336_000, False)
    for limit, starts_on in ((5, False), (4, True)):
        changes = {"count_limit": limit, "window": 300}
        await card.call(f"{DOMAIN}/try", tuning=card.tuning, changes=changes)
        await home.fill()
        assert [event["starts_on"] for event in await card.events()] == [starts_on]
    assert home.verdict.state == "off"
    await card.ask("apply", changes=changes)
    await home.fill()
    assert (home.verdict.state, home.count) == ("on", 4)


@pytest.mark.parametrize(
    ("rule", "changes", "starts_on"),
    [
        ("too_often", {"count_limit": 1}, True),
        ("too_often", {"count_limit": 3, "window": 100}, True),
        ("too_often", {"count_limit": 4, "window": 100}, False),
        ("too_rarely", {"count_limit": 3, "window": 100}, False),
        ("too_rarely", {"count_limit": 4, "window": 100}, True),
    ],
)
async def test_it_foresees_apply_from_all_that_came_while_it_was_open(
    home, card, rule, changes, starts_on
):
    await add_pump(home, rule=rule, count_limit=1 if rule == "too_rarely" else 9)
    await tune(card)
    for _ in range(3):
        await home.wait(9)
        await home.report("switch.motor", "on", "off")
    await card.call(f"{DOMAIN}/try", tuning=card.tuning, changes=changes)
    await home.fill()
    assert [event["starts_on"] for event in await card.events()] == [starts_on]
    await card.ask("apply", changes=changes)
    await home.fill()
    assert (home.verdict.state == "on") == starts_on


@pytest.mark.parametrize("mode", ["year", "until_reset"])
async def test_a_window_with_no_length_is_tuned_by_its_limit(home, card, mode):
    await add_pump(home, window_mode=mode)
    chart = await tune(card)
    assert (chart["figures"]["triggers"], chart["series"]["counts"][-1]) == (1, 4)
    assert (await attempt(card, count_limit=2))["figures"]["triggers"] == 2


async def test_another_window_type_leaves_the_start_of_the_day_behind(home):
    await add_pump(home, window_mode="day", day_starts_at="09:00")
    runtime = home.entry.runtime_data
    for mode, start in (("week", 9 * 3_600_000), ("until_reset", 0)):
        assert settings_with(runtime, {"window_mode": mode}).day_starts_at == start


async def test_it_names_the_worst_of_separate_sources(home, card):
    await add_pump(home, grouping="separate")
    (worst,) = (await tune(card))["worst"]
    assert (worst["name"], worst["candidates"], worst["triggers"]) == ("motor", 4, 1)
