"""Steps of the system clock, and boots with a stale one."""

import time
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from custom_components.windowed_counter.runner.clock import Clock

from ..home import DOMAIN, at

HOURS_8 = 8 * 3600


@pytest.fixture
def set_clock():
    """Return a function that puts the system clock this many seconds off."""
    with patch(f"custom_components.{DOMAIN}.runner.clock.time") as system:

        def set_clock(seconds):
            system.time = lambda: time.time() + seconds

        set_clock(0)
        yield set_clock


def ended_at(home):
    return [event["at"] for event in home.events if event["type"] == "cooldownended"]


@pytest.mark.parametrize("boots_at", [-3600, 0, None])
async def test_a_late_ntp_answer_or_a_suspend_is_time_that_passed(
    home, set_clock, boots_at
):
    await home.add()
    await home.count_keys("a", "b")
    await home.wait(100)
    if boots_at is not None:
        await home.unload()
        set_clock(boots_at)
        await home.load()
    set_clock(HOURS_8)
    await home.act("count")
    assert home.types[2:] == ["windowexpired", "counted"]
    assert home.count == 1


async def test_a_forward_step_is_noticed_within_a_minute(home, set_clock):
    await home.add(count_limit=1, cooldown=300)
    await home.act("count")
    set_clock(200)
    await home.wait(600)
    assert ended_at(home) == [100]
    assert home.status.attributes["last_triggered"] == at(0)


async def test_a_forward_step_is_no_silence(home, set_clock):
    await home.add(rule="too_rarely", window=300)
    set_clock(HOURS_8)
    await home.wait(600)
    assert [trigger["at"] for trigger in home.triggers] == [300]


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        ([14 * 3600], 0),
        ([-365 * 86_400, 0], 1),
        ([-11 * 3600, HOURS_8], 1),
        ([-3600, 86_400], 0),
    ],
)
async def test_a_day_follows_the_system_clock(home, set_clock, steps, count):
    await home.add(rule="tally", window_mode="day")
    await home.act("count")
    for step in steps:
        set_clock(step)
        await home.wait(61)
    assert home.count == count


async def test_a_step_back_moves_no_deadline(home, set_clock):
    await home.add(count_limit=1, cooldown=300)
    await home.act("count")
    set_clock(-3600)
    await home.wait(60)
    assert home.status.attributes["label"] == "Cooldown ends at 09:35:00"
    await home.restart(60)
    await home.wait(600)
    assert ended_at(home) == [300]
    assert home.status.attributes["last_triggered"] == at(0)


@pytest.mark.parametrize("restarts", [(), ("back",), ("forward",), ("back", "forward")])
async def test_undoing_a_step_back_is_no_time(home, set_clock, restarts):
    await home.add(count_limit=1, cooldown=300)
    await home.act("count")
    for step, seconds in (("back", -365 * 86_400), ("forward", 0)):
        await home.wait(100)
        if step in restarts:
            await home.unload()
        set_clock(seconds)
        if step in restarts:
            await home.load()
    await home.wait(500)
    assert ended_at(home) == [300]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(("hours", "left"), [(23, 5400), (25, 1800)])
async def test_a_step_back_lapses_after_a_day(home, set_clock, restarts, hours, left):
    await home.add(count_limit=1, cooldown=9000)
    set_clock(-3600)
    await home.act("query")
    for hour in range(1, hours + 1):
        await home.jump(hour * 3600)
        if restarts:
            await home.restart()
    await home.act("count")
    await home.restart(7200)
    await home.act("query")
    assert home.events[-1]["cooldown_remaining"] == left


def test_small_steps_back_do_not_prolong_a_large_one(frozen, set_clock):
    clock = Clock(SimpleNamespace(time=time.monotonic), None, False)
    for step in (-3600, -3601, -3602):
        set_clock(step)
        before = clock.now()
        frozen.tick(10 * 3600)
    set_clock(-2)
    assert clock.now() - before == 11 * 3600 * 1000
