"""The demo's devices, and what each of them did in the last week."""

import random
from collections.abc import Iterator
from typing import NamedTuple

DOMAIN = "demo_devices"
MINUTE, HOUR, DAY = 60, 3600, 86_400
PAST = 8 * DAY
DROPOUT = 5


class Gadget(NamedTuple):
    """A device with one entity. Its times are in seconds."""

    name: str
    platform: str
    device_class: str | None
    # Its state at rest. One that reports by itself strays a little from this number.
    value: str
    unit: str | None = None
    reports_every: int = 0
    drops_out_every: int = 0
    dead_for: int = 0
    # The hours of the day, in UTC, in which it has its value, and its state otherwise.
    hours: range = range(24)
    otherwise: str = "unavailable"

    @property
    def entity_id(self) -> str:
        """Return its entity's ID."""
        return f"{self.platform}.{self.name.lower().replace(' ', '_')}"

    def state(self, time: float, number: int) -> str:
        """Return its state at a time, in the report with this number."""
        if time % DAY // HOUR not in self.hours:
            return self.otherwise
        if self.reports_every:
            return f"{float(self.value) + number % 7 / 10:.1f}"
        return self.value

    def past(self, now: float) -> Iterator[tuple[float, str]]:
        """Yield the time and the state of each change. Its last report has number 0."""
        if self.reports_every:
            last = self.dead_for or 4 * MINUTE
            reports = list(self._series(last, self.reports_every, 0.9))
            for number, ago in enumerate(reports):
                yield now - ago, self.state(now - ago, number)
        else:
            reports, before = [], None
            for time in range(int(now - PAST) // HOUR * HOUR, int(now), HOUR):
                if (state := self.state(time, 0)) != before:
                    yield time, (before := state)
        if self.drops_out_every:
            for ago in self._series(6 * MINUTE, self.drops_out_every, 0.4):
                # Its trouble began today.
                if ago < 12 * HOUR:
                    number = sum(each < ago for each in reports)
                    yield now - ago, "unavailable"
                    yield now - ago + DROPOUT, self.state(now - ago, number)

    def _series(self, ago: float, pace: int, least: float) -> Iterator[float]:
        rng = random.Random(self.name)
        while ago < PAST:
            yield ago
            ago += pace * rng.choice((1, rng.uniform(least, 1)))


def _thermometer(name: str, value: str, minutes: int, dead_for: int = 0) -> Gadget:
    pace = minutes * MINUTE
    return Gadget(name, "sensor", "temperature", value, "°C", pace, dead_for=dead_for)


def _meter(name: str, value: str, drops_out_every: int = 0) -> Gadget:
    return Gadget(name, "sensor", "power", value, "W", 10 * MINUTE, drops_out_every)


FLEET = (
    _thermometer("Freezer sensor", "-18", 20, dead_for=2 * DAY),
    _thermometer("Bedroom thermometer", "18", 30),
    _thermometer("Kitchen thermometer", "21", 15),
    _thermometer("Attic thermometer", "14", 55),
    _meter("Electricity meter", "340"),
    _meter("Garden plug", "12", drops_out_every=50 * MINUTE),
    _meter("Dryer plug", "1", drops_out_every=4 * HOUR),
    Gadget("Cellar leak sensor", "binary_sensor", "moisture", "off"),
    Gadget("Hall smoke alarm", "binary_sensor", "smoke", "off"),
    Gadget("Old shed door", "binary_sensor", "door", "unavailable"),
    Gadget("Living room TV", "media_player", "tv", "on", hours=range(19, 22)),
    Gadget(
        "Phone",
        "device_tracker",
        None,
        "not_home",
        hours=range(8, 17),
        otherwise="home",
    ),
)
