"""How crowded the past was, against plain counting."""

import random
from itertools import pairwise, product
from threading import Event

import pytest

from custom_components.windowed_counter.engine.inputs import Joined
from custom_components.windowed_counter.engine.model import DAY, HOUR, Settings
from custom_components.windowed_counter.engine.what_if.replay import (
    Density,
    Replay,
    TimedInputs,
)

from .test_counter import candidate


@pytest.mark.parametrize(
    ("mode", "grouping"),
    list(product(["sliding", "day"], ["together", "distinct", "separate"])),
)
def test_agrees_with_plain_counting(mode, grouping):
    rng, end = random.Random(f"{mode} {grouping}"), 100 * HOUR
    marks = [
        (hour * HOUR, rng.choice("abc"))
        for hour in sorted(rng.sample(range(1, 80), 40))
    ]
    inputs = TimedInputs(0, end)
    for key in "abc":
        inputs.add(0, Joined(key))
    for time, key in marks:
        inputs.add(time, candidate(key))
    groups = "abc" if grouping == "separate" else ["abc"]

    def counts(now, newest):
        expired = now - 9 * HOUR if mode == "sliding" else now // DAY * DAY - 1
        for group in groups:
            keys = [k for time, k in marks if expired < time <= newest and k in group]
            yield len(set(keys) if grouping == "distinct" else keys)

    edges = range(0, end + 1, 5 * HOUR)
    settings = Settings(1, 9 * HOUR, mode, grouping=grouping)
    density = Density(settings, inputs, edges[1:], Event())
    for (start, stop), high, low in zip(
        pairwise(edges), density.highs, density.lows, strict=True
    ):
        hours = range(start, stop + 1, HOUR)
        assert high == max(count for now in hours for count in counts(now, now))
        before_each = (count for now in hours[1:] for count in counts(now, now - 1))
        # Only `too_rarely` uses the lows, and it has no calendar windows.
        if mode == "sliding":
            assert low == min(*counts(start, start), *before_each)
    assert density.busiest == max(density.highs)
    assert density.longest_silence == max(
        later - earlier
        for group in groups
        for earlier, later in pairwise([0, *(t for t, k in marks if k in group), end])
    )


def test_work_that_nobody_waits_for_stops():
    inputs, cancelled = TimedInputs(0, 1), Event()
    inputs.add(0, candidate("a"))
    cancelled.set()
    assert Replay(Settings(1, 1), inputs, cancelled).candidates == {}
