"""Presses that come faster than the clock ticks."""

from datetime import UTC, datetime, timedelta

import pytest

from .helpers import changes, counted, detector_for

START = datetime(2027, 1, 15, 8, tzinfo=UTC)
NOW = START.timestamp() * 1000


def press(detector, stamp, at):
    """Return whether a press counts. Both times are milliseconds after the start."""
    state = (START + timedelta(milliseconds=stamp)).isoformat()
    return counted(detector, state, {"event_type": "press"}, NOW + at) is not None


@pytest.mark.parametrize("clock", [float, round], ids=["live", "as in the history"])
def test_presses_in_one_millisecond_each_count_once(clock):
    detector = detector_for(changes(), "input_button.a")
    assert all(press(detector, stamp, clock(stamp)) for stamp in (0.1, 0.2, 0.4))
    assert not any(press(detector, stamp, clock(0.45)) for stamp in (0.4, 0.2, 0.1))


def test_the_fraction_is_remembered():
    before, after = (detector_for(changes(), "button.a") for _ in range(2))
    press(before, 0.2, 0.2)
    after.recall(before.memory())
    assert [press(after, stamp, 0.5) for stamp in (0.1, 0.2, 0.3)] == [0, 0, 1]


@pytest.mark.parametrize("size", [100, 5000])
def test_a_burst_that_runs_ahead_of_the_clock(size):
    detector = detector_for(changes(), "event.a")
    assert all(press(detector, stamp, stamp / 100) for stamp in range(size))
    assert not any(press(detector, stamp, 60) for stamp in (0, 60, size - 1))
    assert press(detector, size, 61)
