"""Which reports are candidates."""

import json
from datetime import UTC, datetime

import pytest

from custom_components.windowed_counter.engine.detectors.numbers import ThresholdFilter

from .helpers import changes, counted, detector_for


def reports(to=""):
    return changes(to, count_when="report")


@pytest.mark.parametrize(
    ("rule", "story"),
    # A star marks each report that must count, and = one that changes nothing.
    # _ is the empty state, ~ a placeholder, | a restart and / an edit of the counter.
    # ^ marks a report made during start-up, and $ one made during a shutdown.
    [
        (changes(), "on off* on*"),
        (changes(), "unavailable on unavailable on unknown off*"),
        (changes(), "on ON on="),
        (changes(to="on"), "off unavailable On* off"),
        (changes(to="21"), "20.0 21.0* 210 21.00* 2.10"),
        (changes(to="123"), "1 0123 123.0*"),
        (changes(), "_ single* _ single* _ _= double*"),
        (changes(to="on"), "off | unknown on* | off^ on^ on= off$ | unknown on"),
        (changes(to="on"), "| off^ unavailable^ on*"),
        (changes(to="unavailable"), "on ~ unavailable on ~ on unavailable*"),
        (changes(to="unavailable"), "on | unknown^ unavailable* unknown unavailable"),
        (changes(to="unavailable"), "on unavailable* | unknown^ unavailable"),
        (changes(to="unavailable"), "on ~ unavailable unknown unavailable*"),
        (changes(to="unavailable"), "on | unknown^ unavailable^ unknown unavailable"),
        (changes(to="unavailable"), "on unknown ~ unavailable | unavailable"),
        (changes(to="unavailable"), "| unknown^ unavailable"),
        (changes(to="unavailable"), "on unknown / unknown^ unavailable*"),
        (changes(to="unknown"), "on ~ unknown unknown unavailable unknown on unknown*"),
        (changes(to="unavailable"), "on ~ / unavailable^ unknown unavailable*"),
        (reports("a"), "a* unavailable unknown / unknown^ a unknown / unknown^ a*"),
        (reports("a"), "a* a=* a b unknown a* unknown a* _ a*"),
        (reports("a"), "unavailable a unavailable unknown a ~ a a=* b unavailable a*"),
        (reports("a"), "| unknown^ a | unknown^ a | _^ a*"),
        (ThresholdFilter(above=200, hysteresis=50), "0 210* 190 | 0^ 190^ 210 0 210*"),
        (ThresholdFilter(above=200, hysteresis=50), "0 210* | 0^ 190 210*"),
        (ThresholdFilter(above=200, hysteresis=50), "210^ | 190^ 210 0 210*"),
        (ThresholdFilter(above=200, hysteresis=50), "0 210* | 0^ | 190^ 210*"),
        (ThresholdFilter(above=200), "0 | unknown^ 210* | 0^ 210^ 220"),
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
        (ThresholdFilter(above=55), "60 70 55 55.1* 70"),
        (ThresholdFilter(below=0), "1 -1* nan -2 inf text unavailable -1 0 -1*"),
        (ThresholdFilter(above=10, below=20), "5 15* 25 15* 20 10 11*"),
        (ThresholdFilter(above=55.1, hysteresis=0.3), "55 56* 54.9 56 54.8 56*"),
        (ThresholdFilter(below=10, hysteresis=2), "5 11 5 12 5*"),
        (
            ThresholdFilter(above=55, count_when="reading"),
            "60 60=* 61* 61 unavailable 61 unavailable 62* 50 50=",
        ),
    ],
)
def test_story(rule, story):
    detector = detector_for(rule)
    for step in story.split():
        if step in "|/":
            memory, detector = detector.memory(), detector_for(rule)
            detector.recall(json.loads(json.dumps(memory)))
            if step == "|":
                detector.interrupt()
            continue
        state = step.rstrip("=*^$").replace("_", "").replace("~", "unavailable")
        stage = {"^": "starting", "$": "stopping"}.get(step[-1], "running")
        attributes = {"restored": True} if step == "~" else {}
        value = counted(detector, state, attributes, 0, "=" in step, stage)
        assert value == (state if "*" in step else None), step


@pytest.mark.parametrize(
    ("above", "device_class", "story"),
    [
        (20, "temperature", ["19 °C", "68 °F", "70 °F *", "21.2 °C"]),
        (200, None, ["0 W", "1.5 kW *", "0.1 kW", "300 W *"]),
        (50, "power_factor", ["40 %", "0.6 *"]),
        (50, None, ["40", "60 %", "40 %", "60 % *"]),
        (50, None, ["40 W", "60 lx", "70 lx", "40 W", "60 W *"]),
        (50, "energy_distance", ["5 km/kWh", "0 kWh/100km", "1 kWh/100km *"]),
    ],
)
def test_bounds_keep_their_unit(above, device_class, story):
    detector = detector_for(ThresholdFilter(above=above))
    for step in story:
        number, *unit = step.removesuffix("*").split()
        attributes = {
            "unit_of_measurement": "".join(unit),
            "device_class": device_class,
        }
        assert bool(counted(detector, number, attributes, 0)) == ("*" in step), step


def test_new_bounds_are_in_the_unit_of_the_next_reading():
    old, new = (detector_for(ThresholdFilter(above=above)) for above in (200, 2))
    assert not counted(old, "0", {"unit_of_measurement": "W"}, 0)
    new.recall(old.memory())
    new.accept_unit()
    kilowatts = {"unit_of_measurement": "kW"}
    assert [counted(new, n, kilowatts, 0) for n in ("1", "3")] == [None, "3"]


def test_a_repeated_text_is_a_report_but_another_attribute_is_not():
    detector = detector_for(ThresholdFilter(above=0))
    for repeat in (False, True, False, False):
        detector.observe("1,5", {}, 0, repeat)
    assert detector.stubborn_text is None
    detector.observe("1,5", {}, 0, True)
    assert detector.stubborn_text == "1,5"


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
        assert counted(detector, state, attributes, 0) == expected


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
    found = []
    for second, state, _ in reports:
        if not isinstance(state, str):
            state = datetime.fromtimestamp(state, UTC).isoformat()
        value = counted(detector, state, {"event_type": "Press"}, second * 1000)
        found.append(value is not None)
    assert found == [bool(report[2]) for report in reports]
