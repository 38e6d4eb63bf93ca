"""Which reports are candidates."""

from datetime import UTC, datetime

import pytest

from custom_components.windowed_counter.engine.detector import (
    StateRule,
    ThresholdRule,
    detector_for,
)


def changes(to="", from_="", attribute=None):
    return StateRule(attribute, frozenset(from_.split()), frozenset(to.split()))


@pytest.mark.parametrize(
    ("rule", "story"),
    # A star marks each report that must count, and = one that changes nothing.
    [
        (changes(), "on off* on*"),
        (changes(), "unavailable on unavailable on unknown off*"),
        (changes(), "on ON on="),
        (changes(to="on"), "off unavailable On* off"),
        (changes(to="21"), "20.0 21.0* 210"),
        (changes(to="b", from_="a"), "a b* c b a unknown b*"),
        (
            changes(to="unavailable"),
            "unavailable on unavailable* on unknown unavailable*",
        ),
        (
            changes(to="unavailable unknown"),
            "on unknown* unavailable unknown on unknown*",
        ),
        (changes(to="unavailable", from_="on"), "off unavailable on unavailable*"),
        (changes(to="unavailable on"), "off unavailable* on* unavailable* on"),
        (ThresholdRule(above=55), "60 70 55 55.1* 70"),
        (ThresholdRule(below=0), "1 -1* nan -2 inf text unavailable -1 0 -1*"),
        (ThresholdRule(above=10, below=20), "5 15* 25 15* 20 10 11*"),
        (ThresholdRule(above=55.1, hysteresis=0.3), "55 56* 54.9 56 54.8 56*"),
        (ThresholdRule(below=10, hysteresis=2), "5 11 5 12 5*"),
        (
            ThresholdRule(above=55, count_when="reading"),
            "60 60=* 61* 61 unavailable 61 unavailable 62* 50 50=",
        ),
    ],
)
def test_story(rule, story):
    detector = detector_for(rule, "sensor.a", 0)
    reports = story.split()
    counted = [
        detector.observe(report.rstrip("=*"), {}, 0, "=" in report)
        for report in reports
    ]
    assert counted == [r.rstrip("=*") if "*" in r else None for r in reports]


def test_an_empty_state_is_a_value():
    detector = detector_for(changes(), "input_text.a", 0)
    assert [detector.observe(s, {}, 0, False) for s in ("a", "", "a")] == [
        None,
        "",
        "a",
    ]


def test_an_attribute_stands_in_for_the_state():
    detector = detector_for(changes(attribute="open"), "event.a", 0)
    reports = [
        ("x", {"open": False}, None),
        ("y", {"open": False, "other": 1}, None),
        ("unavailable", {"open": True}, None),
        ("y", {}, None),
        ("unknown", {"open": True}, "True"),
    ]
    for state, attributes, expected in reports:
        assert detector.observe(state, attributes, 0, False) == expected


@pytest.mark.parametrize(
    ("rule", "reports"),
    # The second of each report, its state or the second of its press, and if it counts.
    # The entity is followed from second 100.
    [
        (changes(), [(100, "unknown", 0), (110, 110, 1), (111, 111, 1)]),
        (changes(), [(100, "unavailable", 0), (110, 110, 1)]),
        (changes(), [(100, "unavailable", 0), (100.5, 99.5, 0), (101, 101, 1)]),
        (changes(), [(101, "unknown", 0), (102, 50, 0), (103, 103, 1)]),
        (changes(), [(110, 110, 1), (111, 111, 1), (111, "unknown", 0), (111, 110, 0)]),
        (changes(), [(100, 50, 0), (200, "unavailable", 0), (300, 250, 1)]),
        # A stale clock at boot, then one that is set back.
        (changes(), [(101, 5000, 0), (102, 102, 1)]),
        (changes(), [(110, 110, 1), (20, 110, 0), (21, 21, 1)]),
        (changes(), [(20, 20, 1)]),
        (changes(to="double"), [(110, 110, 0)]),
        (changes(to="press"), [(110, 110, 1)]),
        (
            changes(to="unavailable unknown"),
            [
                (100, "unknown", 0),
                (101, "unavailable", 1),
                (102, 102, 0),
                (103, "unknown", 1),
            ],
        ),
    ],
)
def test_presses(rule, reports):
    detector = detector_for(rule, "event.a", 100_000)
    counted = []
    for second, state, _ in reports:
        if not isinstance(state, str):
            state = datetime.fromtimestamp(state, UTC).isoformat()
        value = detector.observe(state, {"event_type": "Press"}, second * 1000, False)
        counted.append(value is not None)
    assert counted == [bool(report[2]) for report in reports]
