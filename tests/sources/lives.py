"""A model of runs that goes a second at a time, and random lives to hold it against.

The model has no deadlines and no memory to save. It only ages what is going on.
"""

from dataclasses import dataclass

from ..home import watching

SENSOR = "sensor.a"
OUT = ("unavailable", "unknown")
RELOADING = "reloading"
# Each source's options, and the values that it shows.
SOURCES = {
    "state": ({"to": ["wash", "spin"]}, ["wash", "spin", "idle", "off"]),
    "from": (
        {"to": ["wash"], "from": ["idle"]},
        ["wash", "wash", "idle", "idle", "off"],
    ),
    "dropout": ({"to": ["unavailable"]}, ["on", "on", "unavailable"]),
    "crossing": (
        {"kind": "threshold", "above": 200, "hysteresis": 150},
        ["0", "50", "100", "200", "800", "900"],
    ),
}
LENGTHS = [
    {"min_pause": 3},
    {"min_duration": 3},
    {"max_duration": 4},
    {"min_pause": 3, "min_duration": 5},
    {"min_pause": 2, "min_duration": 2, "max_duration": 9},
]


def options_of(source, lengths):
    return watching(SENSOR, rule="tally", window=3600) | SOURCES[source][0] | lengths


def show(home, value, entity_id=SENSOR):
    if value is None:
        home.hass.states.async_remove(entity_id)
    elif value == RELOADING:
        home.hass.states.async_set(entity_id, "unavailable", {"restored": True})
    else:
        home.hass.states.async_set(entity_id, value)


def any_value(rng, source):
    is_away = rng.random() < 0.15
    return rng.choice([*OUT, RELOADING, None] if is_away else SOURCES[source][1])


@dataclass
class Run:
    may_count: bool
    saw_start: bool = False
    saw_stop: bool = False
    age: int = 0
    pause: int | None = None


class Model:
    """Lists the seconds at which runs count."""

    def __init__(self, source, lengths):
        self.source, self.lengths = source, lengths
        self.now, self.counted = 0, []
        self.run = self.last = None
        self.sees = self.has_heard = self.is_high = False
        # These follow what docs/reference.md says is a dropout of the device's own.
        self.is_out, self.is_waking, self.was_unknown = True, False, False

    def tick(self):
        self.now += 1
        if run := self.run:
            run.age += 1
            if run.pause is not None:
                run.pause += 1
        self._judge()

    def go_blind(self):
        self.sees, self.is_waking, self.was_unknown = False, True, False

    def hear(self, value):
        if value in (None, RELOADING):
            return self.go_blind()
        is_on, is_start = self._read(value)
        saw, self.sees = self.sees, is_on is not None
        if not self.sees:
            return None
        if self.run and self.run.pause is not None:
            self._judge()
        if not self.has_heard:
            self.has_heard, self.run = True, Run(False) if is_on else None
        elif not self.run:
            self.run = Run(True, saw) if is_start else None
        elif is_on:
            self.run.pause = None
        elif self.run.pause is None:
            self.run.pause, self.run.saw_stop = 0, saw
        return self._judge()

    def _read(self, value):
        """Return whether a value belongs to a run, and whether it starts one."""
        if self.source == "dropout":
            return self._read_dropout(value)
        if value in OUT:
            return None, False
        last, self.last = self.last, value
        if self.source == "crossing":
            was_high = self.is_high
            self.is_high = int(value) > (50 if was_high else 200)
            return self.is_high, self.is_high and not was_high
        wanted = SOURCES[self.source][0]
        is_on = value in wanted["to"]
        return is_on, is_on and last != value and last in wanted.get("from", [last])

    def _read_dropout(self, value):
        if value not in OUT:
            self.is_out = self.is_waking = self.was_unknown = False
            return False, False
        if value == "unknown":
            self.was_unknown = True
            return None if self.is_waking else False, False
        if self.is_out:
            return True, False
        if self.is_waking and not self.was_unknown:
            return None, False
        self.is_out = True
        return True, True

    def _judge(self):
        if not (self.sees and (run := self.run)):
            return
        least, most = (self.lengths.get(f"{end}_duration", 0) for end in ("min", "max"))
        if run.pause is None:
            counts = not most and run.age >= least
        elif run.pause >= self.lengths.get("min_pause", 0):
            self.run = None
            is_measured = run.saw_start and run.saw_stop
            counts = most and is_measured and least <= run.age - run.pause <= most
        else:
            counts = False
        if counts and run.may_count:
            run.may_count = False
            self.counted.append(self.now)
