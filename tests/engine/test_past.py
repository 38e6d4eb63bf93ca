"""What a counter keeps of the past, and what it lets go."""

from datetime import UTC

import pytest

from custom_components.windowed_counter.engine.counter import Counter
from custom_components.windowed_counter.engine.habit import Habit
from custom_components.windowed_counter.engine.inputs import (
    ClockSet,
    Filled,
    Listening,
    Reset,
)
from custom_components.windowed_counter.engine.model import (
    DAY,
    HOUR,
    Candidate,
    Limits,
    Settings,
)


def listening(settings, now):
    counter = Counter(settings, now=now, has_past=True)
    counter.take(now, Listening())
    return counter


def filled(settings, counted_at, now):
    """Return a counter that was made just after some counts, and gets them `now`."""
    past = Counter(settings)
    for moment in counted_at:
        past.take(moment, Candidate("a"))
    counter = listening(settings, past.now + 1)
    counter.take(now, Filled(list(past.cycles.values())))
    return counter


@pytest.mark.parametrize(("now", "count", "is_on"), [(60, 2, True), (120, 1, False)])
def test_a_past_episode_is_taken_over_only_if_it_still_holds(now, count, is_on):
    settings = Settings(2, 100, rule="too_often", clear_at=1)
    cycle = filled(settings, [10, 50], now).cycle()
    assert (cycle.count, bool(cycle.episode)) == (count, is_on)


@pytest.mark.parametrize(("now", "count"), [(DAY - 1, 1), (DAY + 1, 0)])
def test_counts_that_are_read_across_midnight_are_not_todays(now, count):
    settings = Settings(9, DAY, "day", rule="tally")
    assert filled(settings, [DAY - 10], now).cycle().count == count


@pytest.mark.parametrize(("pauses", "past_from"), [(50, 0), (51, HOUR + 1000)])
def test_no_past_is_taken_from_before_a_forgotten_pause(pauses, past_from):
    counter = listening(Settings(9, DAY), 0)
    for number in range(1, pauses + 1):
        counter.take(number * HOUR, ClockSet(number * 1000, UTC))
    assert (len(counter.coverage.pauses), counter.coverage.past_from) == (50, past_from)


def test_only_so_many_habits_outlast_a_reset():
    settings = Settings(1, DAY, "automatic", grouping="separate", rule="too_rarely")
    counter = Counter(settings, limits=Limits(keys=2))
    for key in "abc":
        for _ in range(2):
            counter.take(counter.now + HOUR, Candidate(key))
        counter.take(counter.now, Reset(key))
    assert list(counter.cycles.retired) == ["b", "c"]


def test_two_habits_of_accidents_alone_give_no_pace():
    merged = Habit(accidents=((2, HOUR),)).merge(Habit(accidents=((1, DAY),)))
    assert merged == Habit(accidents=((1, DAY), (2, HOUR)))


def test_a_sliding_window_has_no_period_that_ends():
    window = Counter(Settings(9, DAY)).window
    assert (window.period_at(DAY), window.has_just_ended(DAY)) == (None, False)
