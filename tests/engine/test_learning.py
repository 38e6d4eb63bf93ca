"""Lessons that have no taker change nothing."""

from threading import Event

import pytest

from custom_components.windowed_counter.engine.counter import Counter
from custom_components.windowed_counter.engine.inputs import Joined, Learnt, Listening
from custom_components.windowed_counter.engine.model import (
    DAY,
    HOUR,
    Candidate,
    Settings,
)
from custom_components.windowed_counter.engine.what_if.replay import TimedInputs, study


@pytest.mark.parametrize(
    ("mode", "learnt"), [("automatic", [(-1, HOUR)]), ("sliding", ())]
)
def test_only_a_member_with_an_automatic_window_learns(mode, learnt):
    settings = Settings(1, DAY, mode, grouping="separate", rule="too_rarely")
    inputs = TimedInputs(-DAY, 0)
    for time in (-HOUR - 1, -1):
        for key in ("stays", "has left"):
            inputs.add(time, Candidate(key))
    counter = Counter(settings)
    counter.take(0, Joined("stays"))
    counter.take(0, Listening())
    counter.take(0, Learnt(study(settings, inputs, True, Event())))
    assert list(counter.cycles) == ["stays"]
    assert list(counter.cycles["stays"].watch.habit.days) == list(learnt)
    assert not counter.coverage.learns_until
