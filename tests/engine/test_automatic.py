"""The window that each key learns for itself."""

import pytest

from custom_components.windowed_counter.engine.model import DAY, HOUR, Settings

from .helpers import Subject

MINUTE = HOUR // 60


def learner(grouping="separate", window=3 * DAY):
    settings = Settings(1, window, "automatic", grouping=grouping, rule="too_rarely")
    return Subject(settings)


def count_every(subject, pace, until):
    for now in range(subject.counter.now, until + 1, pace):
        subject.run_to(now)
        subject.take(now, "count", "a")
    subject.save_and_restore()


def window_of(subject):
    counter = subject.counter
    return counter.window.length_of(counter.cycle("a").watch)


def triggers(subject):
    return [event[0] for event in subject.events if event[1] == "triggered"]


@pytest.mark.parametrize("grouping", ["together", "distinct", "separate"])
@pytest.mark.parametrize(
    ("pace", "window"),
    [(5 * MINUTE, 2 * HOUR), (3 * HOUR, 9 * HOUR), (2 * DAY, 3 * DAY)],
)
def test_it_is_three_times_the_longest_silence_within_bounds(grouping, pace, window):
    subject = learner(grouping)
    count_every(subject, pace, 4 * DAY)
    subject.run_to(9 * DAY)
    assert triggers(subject) == [4 * DAY + window]


@pytest.mark.parametrize(
    ("pace", "until", "window"),
    [
        (HOUR, DAY - HOUR, 3 * DAY),
        (HOUR, DAY, 3 * HOUR),
        (2 * HOUR, 3 * DAY - 2 * HOUR, 3 * DAY),
        (2 * HOUR, 3 * DAY, 6 * HOUR),
    ],
)
def test_a_pace_takes_four_days_or_one_of_hourly_counts(pace, until, window):
    subject = learner()
    count_every(subject, pace, until)
    assert window_of(subject) == window


def test_a_weekly_source_has_a_pace_too():
    subject = learner(window=60 * DAY)
    count_every(subject, 8 * DAY, 48 * DAY)
    assert window_of(subject) == 24 * DAY


def test_only_the_third_silence_that_raises_an_alert_is_learnt():
    subject, windows = learner(), []
    for day in (4, 6, 8):
        count_every(subject, HOUR, day * DAY)
        subject.run_to(day * DAY + (day + 1) * HOUR)
        count_every(subject, HOUR, (day + 1) * DAY)
        windows.append(window_of(subject) / HOUR)
    assert (windows, len(triggers(subject))) == ([3, 3, 15], 3)


def test_a_long_silence_is_forgotten_after_three_weeks():
    subject = learner()
    count_every(subject, HOUR, 4 * DAY)
    subject.run_to(4 * DAY + 2 * HOUR)
    count_every(subject, HOUR, 24 * DAY)
    assert window_of(subject) == 6 * HOUR
    count_every(subject, HOUR, 25 * DAY)
    assert window_of(subject) == 3 * HOUR


@pytest.mark.parametrize("grouping", ["together", "separate"])
def test_a_reset_keeps_what_was_learnt(grouping):
    subject = learner(grouping)
    count_every(subject, HOUR, 4 * DAY)
    subject.take(4 * DAY, "reset", None)
    subject.save_and_restore()
    count_every(subject, HOUR, 4 * DAY)
    assert window_of(subject) == 3 * HOUR


def test_time_with_the_switch_off_is_neither_silence_nor_watched():
    subject = learner()
    count_every(subject, HOUR, DAY // 2)
    subject.take(DAY // 2, "set_disabled", True)
    subject.take(11 * DAY, "set_disabled", False)
    count_every(subject, HOUR, 11 * DAY + 6 * HOUR)
    assert window_of(subject) == 3 * DAY
    count_every(subject, HOUR, 12 * DAY)
    assert (window_of(subject), triggers(subject)) == (3 * HOUR, [])
