"""So many places in a window, which runs take as they pass a condition."""

from typing import Any, Final

from homeassistant.core import HomeAssistant

from ..engine.model import Candidate
from ..runner.clock import as_iso
from ..runtime.lru import LRU
from .counters import InlineCounter
from .runs import Check

_RUNS_REMEMBERED: Final = 256


class Allowance:
    """Reserves a place for a run that passes, and counts it unless that was in vain.

    A run's conditions are checked, and its mode is applied, without a break. So by the
    time that anything else runs, it is known whether a reserved place was used.
    """

    def __init__(self, hass: HomeAssistant, inline: InlineCounter) -> None:
        self._loop = hass.loop
        self._inline = inline
        self._reserved: list[tuple[Check, str]] = []
        # For a run and a key, where in the run the place was taken.
        self._taken: LRU[tuple[object, str], str] = LRU(_RUNS_REMEMBERED)

    def ask(self, check: Check, key: str, limit: int) -> tuple[bool, dict[str, Any]]:
        """Return whether a check passes, and what its trace should say."""
        counter = self._inline.counter
        if self._reserved:
            self._settle(check)
        self._inline.wake()
        reserved = [other for other, its_key in self._reserved if its_key == key]
        cycle = counter.cycle(key)
        used = cycle.count + _places_for(reserved)
        is_counted = self._holds(check, key)
        has_place = is_counted or _places_for([*reserved, check]) == used - cycle.count
        passes = has_place or (used < limit and not counter.refusal(key))
        if used < limit and not passes:
            # There are too many keys. The counter refuses it, and says so.
            self._inline.count(Candidate(key))
        if passes and check.is_run and not is_counted:
            if not self._reserved:
                self._loop.call_soon(self._settle)
            self._reserved.append((check, key))
            used += not has_place
        staying = min(used, limit) - 1 - (used - cycle.count)
        free = counter.window.end(counter.now)
        if cycle.count and staying >= 0:
            free = cycle.counts.falls_to(staying, counter.window)
        next_free = as_iso(free + counter.wall_offset) if used else None
        return passes, {"used": used, "count_limit": limit, "next_free": next_free}

    def _holds(self, check: Check, key: str) -> bool:
        """Return whether the run has a place from another condition, and may use it."""
        taken_at = self._taken.get((check.run, key))
        return _may_share(check) and taken_at not in (None, check.place)

    def _settle(self, going_on: Check | None = None) -> None:
        """Count the places that were used. A list that is going on may yet fail."""
        reserved, self._reserved = self._reserved, []
        for check, key in reserved:
            if check.was_in_vain() or self._holds(check, key):
                continue
            if going_on and going_on.is_beside(check):
                self._reserved.append((check, key))
                continue
            self._inline.count(Candidate(key or None))
            if check.run:
                self._taken[check.run, key] = check.place


def _may_share(check: Check) -> bool:
    """Return whether one place may serve this check and the rest of its run."""
    return bool(check.run) and not check.is_in_loop


def _places_for(checks: list[Check]) -> int:
    return len({check.run if _may_share(check) else check for check in checks})
