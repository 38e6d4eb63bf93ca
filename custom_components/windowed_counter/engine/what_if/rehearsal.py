"""Makes copies of a counter that fire no events, to try other settings on them."""

from copy import deepcopy
from dataclasses import replace
from datetime import tzinfo

from ..counter import Counter
from ..coverage import Coverage
from ..hearing import Hearing
from ..inputs import Restarted, Restored
from ..model import Settings
from ..snapshot import Snapshot


def after_edit(live: Counter, settings: Settings, has_past: bool) -> Counter:
    """Return a copy, as it would be after an edit that keeps the counts."""
    copied = Snapshot(
        replace(live.coverage, has_past=has_past),
        deepcopy(live.hearing),
        settings.count_limit,
        settings.window,
        live.window.period,
        live.disabled,
        cycles=[cycle.copy() for cycle in live.cycles.values()],
    )
    twin = Counter(settings, now=live.now)
    twin.take(twin.now, Restored(copied, live.wall_offset, live.zone))
    twin.take(twin.now, Restarted(live.in_force, live.wall_offset))
    return twin


def from_nothing(
    live: Counter | None, settings: Settings, has_past: bool, wall: int, zone: tzinfo
) -> Counter:
    """Return a new counter, or a copy as it would be after an edit that clears it."""
    kept = Snapshot(
        Coverage(has_past, past_from=live.coverage.past_from if live else 0),
        Hearing(settings.is_separate),
        settings.count_limit,
        settings.window,
        disabled=bool(live and live.disabled),
    )
    twin = Counter(settings, now=wall)
    twin.take(twin.now, Restored(kept, 0, zone))
    return twin
