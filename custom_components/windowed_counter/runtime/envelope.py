"""The data that every bus event carries."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, Final

from ..engine.counter import Counter
from ..engine.cycle import Cycle
from ..engine.model import EventType
from .clock import Clock

type Envelope = dict[str, Any]

_KEYS_LISTED: Final = 50


def build_envelope(
    entity_id: str,
    name: str,
    counter: Counter,
    clock: Clock,
    event: EventType,
    cycle: Cycle,
    fields: Mapping[str, Any] | None,
) -> Envelope:
    """Describe one of a counter's cycles as it stands now."""
    phase = cycle.phase
    remaining = 0.0
    if phase != "idle" and cycle.ends > counter.now:
        remaining = (cycle.ends - counter.now) / 1000
    envelope = {
        "entity_id": entity_id,
        "name": name,
        "type": event,
        "ignored": False,
        "source": "external",
        "state": phase,
        "disabled": counter.disabled,
        "count": cycle.count,
        "count_limit": counter.count_limit,
        "window_mode": counter.settings.window_mode,
        "window": counter.window / 1000,
        "window_remaining": remaining,
        "cooldown_remaining": remaining if phase == "cooldown" else 0.0,
        "ignored_count": cycle.ignored_count,
        "last_ignored": clock.iso(cycle.last_ignored),
        "candidate": cycle.last_counted,
    }
    if fields:
        envelope.update(fields)
    elif event == "triggered":
        entries = cycle.live.entries()
        envelope["total"] = cycle.total
        envelope["live_count"] = len(cycle.live)
        envelope["span"] = (next(reversed(entries))[1] - cycle.live.oldest()) / 1000
        envelope["counted_keys"] = list(
            islice(filter(None, dict(entries)), _KEYS_LISTED)
        )
    return envelope
