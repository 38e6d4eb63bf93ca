"""The data that every bus event carries."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, Final

from ..engine.counter import Counter
from ..engine.cycles import Cycle
from ..engine.marks import Marks
from ..engine.model import NEVER, Candidate, EventType, Fields
from .clock import as_iso

type Envelope = dict[str, Any]

KEYS_LISTED: Final = 50
KEYS_QUERIED: Final = 1000


def build_envelope(
    entity_id: str,
    name: str,
    counter: Counter,
    event: EventType,
    cycle: Cycle,
    fields: Fields,
) -> Envelope:
    """Describe one of a counter's cycles as it stands now."""
    settings = counter.settings
    remaining = (
        (cycle.counts.ends - counter.now) / 1000
        if counter.now < cycle.counts.ends < NEVER
        else 0.0
    )
    envelope: Envelope = {
        "entity_id": entity_id,
        "name": name,
        "type": event,
        "ignored": False,
        "source": "external",
        "rule": settings.rule,
        "state": counter.state_of(cycle),
        "disabled": counter.disabled,
        "count": cycle.count,
        "count_limit": counter.count_limit,
        "window_mode": settings.window_mode,
        "window": _seconds(counter, cycle),
        "window_remaining": remaining,
        "cooldown_remaining": remaining if cycle.counts.phase == "cooldown" else 0.0,
        "ignored_count": cycle.counts.ignored_count,
        "last_ignored": cycle.counts.last_ignored and as_iso(cycle.counts.last_ignored),
        "candidate": None,
    }
    # A cycle can have a key in another grouping too: after an edit, the old keys'
    # episodes end under their own names.
    if counter.settings.is_separate or cycle.key:
        envelope["key"] = _key_of(event, cycle, fields) or None
    if fields:
        envelope.update(fields)
        if event == "triggered":
            del envelope["marks"]
            envelope.update(describe_trigger(fields))
    # A source that has never reported can still be named in a notice.
    candidate = envelope["candidate"] or cycle.counts.last_counted
    if candidate := candidate or (cycle.key and Candidate(cycle.key)):
        envelope["candidate"] = candidate.as_dict()
    return envelope


def list_keys(counter: Counter) -> list[dict[str, Any]]:
    """Return the keys of a counter that counts them separately, the worst first."""
    return [
        {
            "key": cycle.key or None,
            "count": cycle.count,
            "state": counter.state_of(cycle),
        }
        | ({"window": _seconds(counter, cycle)} if counter.window.learns else {})
        for cycle in counter.worst(KEYS_QUERIED)
    ]


def _seconds(counter: Counter, cycle: Cycle) -> float | None:
    """Return the length of a cycle's window, if it has one."""
    window = counter.window
    return window.length_of(cycle.watch) / 1000 if window.learns else window.seconds


def _key_of(event: EventType, cycle: Cycle, fields: Fields) -> str | None:
    # An ignored candidate may have no cycle of its own.
    key: str | None = (
        fields["candidate"].key if event == "counted" and fields else cycle.key
    )
    return key


def describe_trigger(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return how long the counts behind a trigger took, and where they came from."""
    held: Marks = fields["marks"]
    marks, keys = held.marks(), fields.get("counted_keys")
    if keys is None:
        keys = list(islice(filter(None, dict(marks)), KEYS_LISTED))
    span = (next(reversed(marks))[1] - held.oldest()) / 1000 if held else 0.0
    return {
        "span": fields.get("span", span),
        "counted_keys": keys,
    }
