"""The actions: their input, their targets and who may call them."""

from datetime import timedelta
from functools import reduce
from math import inf, nan

import pytest
from homeassistant.core import Context
from homeassistant.exceptions import ServiceValidationError, Unauthorized
from homeassistant.helpers import entity_registry as er

from .home import at, watching


@pytest.mark.parametrize(
    "window",
    [
        90,
        90.0,
        "90",
        " 90 ",
        "00:01:30",
        " 0:01:30 ",
        {"minutes": 1.5},
        timedelta(0, 90),
    ],
)
async def test_a_window_as_people_type_it(home, window):
    await home.add()
    await home.act("setwindow", window=window)
    assert home.events[0]["value"] == home.status.attributes["window"] == 90


@pytest.mark.parametrize("limit", [5, 5.0, "5", " 5 "])
async def test_a_limit_as_people_type_it(home, limit):
    await home.add()
    await home.act("setcountlimit", count_limit=limit)
    assert home.events[0]["value"] == home.status.attributes["count_limit"] == 5


@pytest.mark.parametrize(
    ("field", "given", "reported"),
    [
        *(("count_limit", n, n) for n in (0, -1, 2.5, 100_001, "three")),
        *(("count_limit", n, str(n)) for n in (nan, inf, True, None, [3])),
        *(("window", n, n) for n in (0, -5, "soon")),
        *(("window", n, str(n)) for n in (nan, inf, True, None, 1e300, {"days": inf})),
        ("window", {"days": 367}, 367 * 86_400),
        ("window", {"milliseconds": 0.4}, 0.0004),
    ],
)
async def test_an_invalid_value_is_reported_and_changes_nothing(
    home, field, given, reported
):
    await home.add()
    await home.act("count")
    before = home.status
    with pytest.raises(ServiceValidationError, match=field.removeprefix("count_")):
        await home.act(f"set{field.replace('_', '')}", **{field: given})
    assert (home.events[1]["ignored"], home.events[1]["value"]) == (True, reported)
    assert home.status is before


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"key": "k" * 256}, "at most 255 characters"),
        ({"key": ["a"]}, "one piece of text"),
        ({"key": "a\ud800"}, "not valid Unicode"),
        ({"data": reduce(lambda inner, _: [inner], range(101), 1)}, "100 levels"),
        ({"data": "d" * 8191}, "8193 bytes"),
        ({"data": {"a": object()}}, "cannot be written as JSON"),
    ],
)
async def test_a_bad_key_or_bad_data_is_refused(home, data, message):
    await home.add()
    with pytest.raises(ServiceValidationError, match=message):
        await home.act("count", **data)
    assert (home.events, home.count) == ([], 0)


async def test_the_largest_key_and_data_pass_as_text(home):
    await home.add()
    key, data = "{{ 1 + 1 }}".ljust(255, "k"), "d" * 8190
    await home.act("count", key=key, data=data)
    assert home.events[0]["candidate"] == {"key": key, "state": None, "data": data}


async def test_keys_are_trimmed_text(home):
    await home.add(grouping="distinct", count_limit=9)
    await home.count_keys(7, "7", " 7 ", "", None)
    assert [event["count"] for event in home.events] == [1, 1, 1, 2, 2]


async def test_a_device_target_counts_once(home):
    await home.add()
    device_id = er.async_get(home.hass).async_get("sensor.pump").device_id
    await home.act("count", entity_id="none", device_id=device_id)
    assert home.count == 1


async def test_commands_take_a_key_when_keys_are_separate(home):
    await home.add(grouping="separate", cooldown=60)
    await home.count_keys(*"aaabbcd")

    async def states():
        answers = [await home.act("query", response=True, key=key) for key in "abcd"]
        return [(answer["state"], answer["count"]) for answer in answers]

    assert (await home.act("query", response=True))["candidate"]["key"] == "b"
    await home.act("reset", key="c")
    assert await states() == [
        ("cooldown", 0),
        ("counting", 2),
        ("idle", 0),
        ("counting", 1),
    ]
    await home.act("reset")
    assert await states() == [("cooldown", 0), *[("idle", 0)] * 3]
    await home.act("stop", key="a")
    assert await states() == [("idle", 0)] * 4


@pytest.mark.parametrize("action", ["reset", "stop"])
@pytest.mark.parametrize("key", ["", " ", None])
async def test_an_empty_key_does_not_clear_every_key(home, action, key):
    await home.add(grouping="separate")
    await home.count_keys("a")
    with pytest.raises(ServiceValidationError, match="The key is empty"):
        await home.act(action, key=key)
    assert home.count == 1


async def test_a_key_cannot_reset_a_shared_cycle(home):
    await home.add()
    await home.count_keys("a", "b")
    with pytest.raises(ServiceValidationError, match="one count for all keys"):
        await home.act("reset", key="a")
    assert home.count == 2


@pytest.mark.parametrize(
    ("action", "data"),
    [
        *(
            (action, {})
            for action in ("count", "stop", "reset", "enable", "disable", "query")
        ),
        ("setcountlimit", {"count_limit": 1}),
        ("setwindow", {"window": 1}),
    ],
)
async def test_a_user_without_control_cannot_drive_it(
    home, hass_read_only_user, action, data
):
    await home.add()
    with pytest.raises(Unauthorized):
        await home.act(action, Context(user_id=hass_read_only_user.id), **data)
    assert not home.events


async def test_a_user_with_control_can_count_but_not_backtest(
    home, hass_read_only_user
):
    await home.add(**watching("sensor.a"))
    hass_read_only_user.mock_policy({"entities": True})
    context = Context(user_id=hass_read_only_user.id)
    await home.act("count", context)
    assert home.count == 1
    with pytest.raises(Unauthorized):
        await home.act("backtest", context, response=True)


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(
    ("odd", "action", "data"),
    [
        ({"rule": "tally"}, "setcountlimit", {"count_limit": 7}),
        ({"window_mode": "day"}, "setwindow", {"window": 7}),
        ({"grouping": "together"}, "reset", {"key": "a"}),
        ({"rule": "too_rarely"}, "count", {}),
    ],
)
async def test_what_one_counter_refuses_changes_none(home, place, odd, action, data):
    names = ["a", "b"]
    names.insert(place, "odd")
    for number, name in enumerate(names):
        options = {"grouping": "separate"} | (odd if name == "odd" else {})
        await home.add(entry_id=str(number), name=name.title(), **options)
    with pytest.raises(ServiceValidationError, match=r"Odd \(sensor.odd\) refuses"):
        await home.act(action, entity_id=[f"sensor.{each}" for each in names], **data)
    assert all(event["ignored"] for event in home.events)


async def test_a_watch_of_each_source_takes_no_count_without_a_key(home):
    await home.add(rule="too_rarely", grouping="separate", window=60)
    with pytest.raises(ServiceValidationError, match="give the key"):
        await home.act("count")
    await home.wait(120)
    assert not home.events


@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({"rule": "too_rarely", "count_limit": 2}, 110),
        ({"rule": "too_often", "count_limit": 2, "clear_at": 0}, 150),
        ({"rule": "at_most", "count_limit": 2}, 130),
        ({"count_limit": 9}, 150),
    ],
)
async def test_the_next_change_is_that_of_the_whole(home, options, change):
    await home.add(window=100, grouping="separate", **options)
    sensor = "sensor.pump_next_change"
    er.async_get(home.hass).async_update_entity(sensor, disabled_by=None)
    await home.restart()
    for keys in ("aaaa", "", "b", "", "b"):
        await home.wait(10)
        await home.count_keys(*keys)
    assert home.hass.states.get(sensor).state == at(change)
