"""What the engine does at its limits, which these tests make small."""

from threading import Event

from custom_components.windowed_counter.engine.inputs import Listening, Renamed
from custom_components.windowed_counter.engine.model import DAY, Limits, Settings
from custom_components.windowed_counter.engine.what_if.replay import Replay, TimedInputs

from .test_counter import Subject, candidate

SMALL = Limits(keys=6, marks=4)


def counting(keys, **settings):
    settings = Settings(99, 100, **{"rule": "tally", **settings})
    subject = Subject(settings, has_past=True, limits=SMALL)
    for time, key in enumerate(keys):
        subject.take(time, "count", key)
    return subject


def counts(subject):
    return {key: cycle.count for key, cycle in subject.counter.cycles.items()}


def past_of(subject, keys):
    inputs = TimedInputs(-50, 0)
    for time, key in enumerate(keys, -50):
        inputs.add(time, candidate(key))
    return Replay(subject.counter.settings, inputs, Event(), limits=SMALL)


def test_the_oldest_counts_of_any_key_are_dropped():
    subject = counting("abbaccc", grouping="separate")
    assert counts(subject) == {"a": 1, "c": 3}
    assert subject.counter.coverage.short_until == 102


def test_a_calendar_window_counts_on_without_marks():
    subject = counting("abcde" + "a" * 20, grouping="separate", window_mode="day")
    subject.save_and_restore()
    assert (counts(subject)["a"], subject.counter.cycles.count_marks()) == (21, 5)
    assert subject.counter.coverage.short_until < 0
    subject.run_to(DAY)
    assert counts(subject) == {}


def test_members_beyond_the_key_limit_are_not_watched():
    subject = counting("", rule="too_rarely", grouping="separate")
    subject.take(0, "set_members", "abcdefg")
    assert (len(counts(subject)), subject.counter.cycles.is_out_of_keys) == (6, True)


def test_the_past_is_held_to_the_same_limits():
    subject = counting("", grouping="separate")
    subject.counter.take(0, Listening())
    for key in "aaab":
        subject.take(1, "count", key)
    subject.counter.take(2, past_of(subject, "aazz").as_fill(2, 0))
    assert counts(subject) == {"a": 3, "b": 1}


def test_the_past_brings_no_key_beyond_the_limit():
    subject = counting("", rule="too_rarely", grouping="separate")
    subject.take(0, "set_members", "abcdef")
    subject.counter.take(0, Listening())
    subject.counter.take(2, past_of(subject, "az").as_fill(2, 0))
    assert counts(subject) == dict.fromkeys("bcdef", 0) | {"a": 1}


def test_a_watch_that_was_restarted_during_the_fill_stays_restarted():
    subject = counting("", rule="too_rarely")
    subject.counter.take(0, Listening())
    subject.take(1, "set_disabled", True)
    subject.take(2, "set_disabled", False)
    subject.counter.take(3, past_of(subject, "").as_fill(3, 0))
    subject.run_to(200)
    assert subject.events[-1][:2] == (102, "triggered")


def test_a_key_that_is_renamed_onto_another_takes_its_place():
    subject = Subject(Settings(1, 100, rule="too_often", grouping="separate"))
    for key in "aab":
        subject.take(0, "count", key)
    subject.counter.take(1, Renamed("a", "b"))
    subject.save_and_restore()
    assert (counts(subject), list(subject.counter.active)) == ({"b": 2}, ["b"])
    assert subject.events[-1] == (1, "cleared", "b", "left")
