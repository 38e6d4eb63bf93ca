"""Drives the engine and its detectors directly, with no Home Assistant."""

from datetime import UTC, datetime

from custom_components.windowed_counter.engine import inputs
from custom_components.windowed_counter.engine.counter import Counter
from custom_components.windowed_counter.engine.detectors import follower
from custom_components.windowed_counter.engine.detectors.base import Finding
from custom_components.windowed_counter.engine.detectors.changes import StateFilter
from custom_components.windowed_counter.engine.model import (
    Candidate,
)
from custom_components.windowed_counter.sources.units import convert
from custom_components.windowed_counter.storage.format import CounterRecords
from custom_components.windowed_counter.storage.lines import (
    expand,
    lines_of_changes,
    read_line,
)
from custom_components.windowed_counter.storage.tables import Tables

# Europe's clocks go forward a few days later.
EPOCH = datetime(2027, 3, 20, tzinfo=UTC)
OF_THE_COUNTER = {"query", "disabled", "enabled", "countlimitset", "windowset"}


def candidate(key):
    return Candidate(key)


# The input for each of the model's steps.
INPUTS = {
    "count": candidate,
    "stop": inputs.Stop,
    "reset": inputs.Reset,
    "set_disabled": lambda disabled: inputs.Switch(not disabled),
    "set_count_limit": inputs.SetLimit,
    "set_window": inputs.SetWindow,
    "set_count": lambda value: inputs.SetCount(*value),
    "set_members": inputs.Members,
    "set_presence": lambda value: inputs.Presence(*value),
    "set_blind": inputs.Blindness,
}


class Subject:
    """The engine, reporting in the model's terms."""

    def __init__(self, settings, zone=UTC, **more):
        self.events = []
        self.written, self.tables = Tables(), Tables()
        self.counter = Counter(settings, self._heard, **more)
        self.counter.take(0, inputs.ClockSet(round(EPOCH.timestamp() * 1000), zone))
        self.records = CounterRecords(self.counter)

    def _heard(self, event, cycle, fields):
        slot, fields = cycle.key, fields or {}
        details = ("live_count", "total", "cause", "reason")
        detail = next((fields[name] for name in details if name in fields), None)
        if fields.get("ignored"):
            event, slot = f"ignored {event}", None
        elif event in OF_THE_COUNTER:
            slot = None
        elif event == "counted":
            detail = cycle.count
        elif event in ("reset", "stopped") and self.clears_all_of_none:
            slot = "?"
        self.events.append((self.counter.now, event, slot, detail))

    def take(self, now, method, value):
        self.clears_all_of_none = value is None and not self.counter.cycles
        self.counter.take(now, INPUTS[method](value))

    def run_to(self, now):
        """Wake only when asked to, as the runtime's timer does."""
        while self.counter.due <= now:
            self.counter.advance(self.counter.due)
        self.counter.advance(now)

    def save(self):
        # Only what changes these tables is written, as in a journal.
        changes = list(filter(self.written.apply, self.records.take_changes()))
        for line in lines_of_changes(changes):
            for record in expand(read_line(line)):
                self.tables.apply(record)

    def save_and_restore(self):
        self.counter.take(self.counter.now, inputs.Closing())
        self.save()
        old, compacted = self.counter, Tables()
        for record in self.tables.records():
            compacted.apply(record)
        self.counter = Counter(
            old.settings, self._heard, old.now, limits=old.cycles.limits
        )
        self.records = CounterRecords(self.counter)
        before = self.records.restore(compacted, old.zone, old.wall_offset)
        # Sources tell a restored counter all this again, while it is still blind.
        for name in ("is_blind", "members", "unavailable", "bad"):
            setattr(self.counter.hearing, name, getattr(old.hearing, name))
        self.counter.take(old.now, inputs.Restarted(before, old.wall_offset))
        assert self.counter.cycles == old.cycles


def detector_for(wanted, entity_id="sensor.a", since=0):
    return follower.detector_for(wanted, entity_id, since, convert, None)


def counted(detector, *report, **more):
    """Return a report's value if it is a candidate."""
    is_candidate = detector.observe(*report, **more) is Finding.CANDIDATE
    return detector.value if is_candidate else None


def changes(to="", from_="", attribute=None, count_when="change"):
    states = frozenset(from_.split()), frozenset(to.split())
    return StateFilter(attribute, *states, count_when)
