"""Runs in backtests and fills."""

import random

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from ..cases import play
from ..home import at, read_lines
from ..sources.lives import LENGTHS, SENSOR, SOURCES, any_value, options_of, show
from .harness import boot, stop

CASES = [
    case
    for case in read_lines("runs.jsonl")
    if {"min_pause", "min_duration", "max_duration"} & case["options"].keys()
]

pytestmark = pytest.mark.usefixtures("recorded_home")


async def count_of(home, name):
    return (await home.act("query", response=True, entity_id=f"sensor.{name}"))["count"]


async def reboot(home, value):
    await stop(home)
    await home.wait(4)
    show(home, None)
    await boot(home)
    await home.wait(1)
    show(home, value)
    await home.wait(1)
    await home.finish_booting()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
async def test_the_cases_hold_in_a_backtest(home, case):
    await play(home, case)
    report = await home.act("backtest", response=True)
    assert report["candidates"] == len(home.keys)
    assert report["times"] == [at(time) for time in case["triggers"]]


@pytest.mark.parametrize("lengths", LENGTHS[2:], ids="+".join)
@pytest.mark.parametrize("source", SOURCES)
async def test_backtest_fill_and_live_counting_agree(home, source, lengths):
    rng, options = random.Random(f"{source} {lengths}"), options_of(source, lengths)
    show(home, SOURCES[source][1][0])
    await home.add(**options)
    await home.fill()
    # The recorder cannot tell a reload from a dropout, so such counters start empty.
    fills = source != "dropout"
    names = ["pump"]
    for step in range(90):
        await home.wait(rng.choice([1, 1, 2, 3, 4]))
        value = any_value(rng, source) if fills else rng.choice(SOURCES[source][1])
        if step in (20, 40):
            await reboot(home, value)
        else:
            show(home, value)
        if fills and step > 45 and step % 6 == 0:
            await home.wait(0.5)
            names.append(f"new{step}")
            await home.add(**options, name=names[-1])
            await home.fill()
        counts = {name: await count_of(home, name) for name in names}
        assert len(set(counts.values())) == 1, counts
    report = await home.act("backtest", response=True)
    assert report["candidates"] == counts["pump"] > 0


@pytest.mark.parametrize("now", [800, 100, "unavailable"])
async def test_a_new_counter_carries_on_a_run_from_the_history(home, now):
    await home.report(SENSOR, 0, 900, now)
    await home.wait(20)
    await home.add(**options_of("crossing", {"min_duration": 60}))
    await home.fill()
    await home.report(SENSOR, 700)
    await home.wait(100)
    assert [e["at"] for e in home.events if e["type"] == "counted"] == [62]


async def test_a_backtest_knows_the_run_that_began_before_it(home):
    await home.report(SENSOR, 0, 900, 800)
    await home.add(**options_of("crossing", {"min_duration": 60}))
    await home.until(100)
    for duration, candidates in ((50, 1), (30, 0)):
        report = await home.act("backtest", response=True, duration=duration)
        assert report["candidates"] == candidates


async def test_a_longer_window_leaves_the_present_run_alone(home):
    await home.report(SENSOR, 0)
    await home.add(**options_of("crossing", {"min_duration": 60}) | {"window": 100})
    await home.fill()
    await home.wait(200)
    await home.report(SENSOR, 900)
    await home.act("setwindow", window=1000)
    await home.fill()
    await home.wait(100)
    assert [e["at"] for e in home.events if e["type"] == "counted"] == [262]


@pytest.mark.parametrize("away", ["unavailable", "unknown", None])
async def test_a_fill_finds_a_run_that_spans_a_long_dropout(home, away):
    options = options_of("state", {"min_duration": 60}) | {"window": 600}
    await home.report(SENSOR, "idle")
    await home.add(**options, name="Live")
    await home.report(SENSOR, "wash", away)
    await home.jump(5 * 3600)
    await home.report(SENSOR, "wash")
    await home.wait(5)
    await async_wait_recording_done(home.hass)
    await home.add(**options)
    await home.fill()
    assert await count_of(home, "pump") == await count_of(home, "live") == 1
