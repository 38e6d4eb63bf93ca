"""A day that starts at any time, a year, and a count that runs until it is reset."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import entity_registry as er

from custom_components.windowed_counter.engine.model import MINUTE
from custom_components.windowed_counter.engine.windows import period_around

from ..home import DAY, MIDNIGHT, at, watching

ENDLESS = {"window_mode": "until_reset"}


def wall(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


@pytest.mark.parametrize(
    ("mode", "minutes", "now", "start", "end"),
    [
        ("day", 540, "01-15T08:59+01", "01-14T09:00+01", "01-15T09:00+01"),
        ("day", 540, "01-15T09:00+01", "01-15T09:00+01", "01-16T09:00+01"),
        ("week", 540, "01-18T08:00+01", "01-11T09:00+01", "01-18T09:00+01"),
        ("month", 540, "02-01T08:00+01", "01-01T09:00+01", "02-01T09:00+01"),
        # The clocks skip 02:30 in March, and show it twice in October.
        ("day", 150, "03-28T12:00+02", "03-28T03:00+02", "03-29T02:30+02"),
        ("day", 150, "10-31T02:10+01", "10-31T02:30+02", "11-01T02:30+01"),
    ],
)
def test_where_a_period_begins_and_ends(mode, minutes, now, start, end):
    zone = ZoneInfo("Europe/Berlin")
    period = period_around(wall(f"2027-{now}"), mode, minutes * MINUTE, zone)
    assert period == (wall(f"2027-{start}"), wall(f"2027-{end}"))


async def test_a_year_ends_when_its_last_day_does(home):
    await home.add(rule="tally", window_mode="year", day_starts_at=" 9:00 ")
    await home.act("count")
    assert home.status.attributes["ends_at"] == "2028-01-01T09:00:00+00:00"


@pytest.mark.parametrize(("starts_at", "count"), [("10:00", 2), ("11:00", 1)])
async def test_an_edit_of_the_start_keeps_what_is_in_the_new_day(
    home, starts_at, count
):
    await home.add(rule="tally", window_mode="day")
    await home.act("count")
    await home.wait(3600)
    await home.act("count")
    await home.edit(day_starts_at=starts_at)
    assert home.count == count


@pytest.mark.parametrize("is_down", [False, True])
@pytest.mark.parametrize(("days", "previous"), [(0, 3), (1, 0), (5, 0)])
async def test_the_previous_count_is_yesterdays(home, days, previous, is_down):
    await home.add(rule="tally", window_mode="day", grouping="separate")
    await home.count_keys(*"aab")
    later = MIDNIGHT + days * DAY + 5
    await (home.restart(later) if is_down else home.until(later))
    await home.restart()
    assert (home.count, home.status.attributes["previous_count"]) == (0, previous)
    await home.wait(1)  # A counter saves itself once it has loaded.
    assert bool(home.timers) == bool(previous)


@pytest.mark.parametrize("options", [{}, ENDLESS, {"count_limit": 2}])
@pytest.mark.parametrize("wait", [2, 2000])
async def test_the_last_count_is_remembered(home, options, wait):
    await home.add(**options)
    for _ in range(2):
        await home.wait(5)
        await home.act("count")
    await home.wait(wait)
    await home.kill(50)
    assert home.status.attributes["last_counted"] == at(10)


async def test_the_button_resets_and_the_count_before_is_kept(home):
    await home.add(rule="tally", **ENDLESS)
    await home.act("setcount", count="999999999998")
    await home.count_keys(*"abc")
    await home.wait(2)
    await home.kill(400 * DAY)
    await home.wait(1)  # A counter saves itself once it has loaded.
    assert (home.count, home.timers) == (10**12, [])
    button = {"entity_id": "button.pump_reset"}
    await home.hass.services.async_call("button", "press", button, True)
    assert (home.count, home.status.attributes["previous_count"]) == (0, 10**12)
    await home.edit(window_mode="sliding")
    assert not er.async_get(home.hass).async_get("button.pump_reset")


async def test_it_starts_at_zero_and_its_file_stays_small(recorded_home):
    home = recorded_home
    await home.report("sensor.a", 1, 2, 3)
    await home.add(**watching("sensor.a"), rule="tally", **ENDLESS)
    await home.fill()
    await home.report("sensor.a", *range(4, 54))
    assert home.count == 50
    assert home.entry.runtime_data.counter.cycles.count_marks() == 1
    attributes = home.hass.states.get("sensor.pump_count").attributes
    assert attributes["state_class"] == "measurement"


@pytest.mark.parametrize(
    ("edit", "count"),
    [
        (watching("sensor.b"), 2),
        ({"grouping": "separate"}, 0),
        ({"window_mode": "sliding"}, 0),
    ],
)
async def test_which_edits_keep_an_endless_count(home, edit, count):
    await home.add(**watching("sensor.a"), rule="tally", **ENDLESS)
    await home.count_keys(*"ab")
    await home.edit(**edit)
    assert home.count == count


async def test_a_sliding_count_can_become_an_endless_one(home):
    await home.add(rule="too_often", window=10)
    await home.count_keys(*"abc")
    await home.edit(**ENDLESS)
    await home.wait(100)
    await home.act("count")
    assert (home.count, home.verdict.state) == (4, "on")


@pytest.mark.parametrize(
    ("rule", "types", "count"),
    [
        ("nth", ["countset", "triggered", "countset"], 1),
        ("too_often", ["countset", "triggered", "countset", "cleared"], 1),
        ("at_most", ["countset", "countset"], 1),
    ],
)
async def test_the_verdict_follows_a_count_that_is_set(home, rule, types, count):
    await home.add(rule=rule, grouping="separate", **ENDLESS)
    for number in (5, 1):
        await home.act("setcount", key="a", count=number)
    assert (home.types, home.count) == (types, count)
    assert home.events[-1].get("cause", "command") == "command"


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, {"count": 1}, "runs until a reset"),
        (ENDLESS | {"grouping": "distinct"}, {"count": 1}, "different sources"),
        (ENDLESS | {"grouping": "separate"}, {"count": 1}, "give the key"),
        (ENDLESS, {"count": 1, "key": "a"}, "separately"),
        (ENDLESS, {"count": -1}, "whole number"),
        (ENDLESS, {"count": 10**12 + 1}, "whole number"),
    ],
)
async def test_a_count_that_cannot_be_set(home, options, data, message):
    await home.add(**options)
    with pytest.raises(ServiceValidationError, match=message):
        await home.act("setcount", **data)


async def test_the_limit_is_a_number_entity(home):
    await home.add(rule="too_often")
    er.async_get(home.hass).async_update_entity("number.pump_limit", disabled_by=None)
    await home.restart()
    await home.count_keys(*"ab")
    data = {"entity_id": "number.pump_limit", "value": 2}
    await home.hass.services.async_call("number", "set_value", data, True)
    assert (home.types[-2:], home.verdict.state) == (
        ["countlimitset", "triggered"],
        "on",
    )
    await home.act("setcountlimit", count_limit=7)
    assert home.hass.states.get("number.pump_limit").state == "7"
