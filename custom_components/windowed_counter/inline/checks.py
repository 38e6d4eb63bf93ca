"""Tells which automation run checks a condition, and whether passing it mattered.

Home Assistant says neither, so this reads what it keeps for the run's trace. Where the
trace does not tell, a pass is taken to matter. That may use up a place in vain, but
never lets too much through.
"""

import re
from collections.abc import Mapping
from typing import Any, Final

from homeassistant.helpers import trace

type _Trace = Mapping[str, list[trace.TraceElement]]

_TURNED_AWAY: Final = frozenset(
    {"failed_single", "failed_max_runs", "disallowed_recursion_detected"}
)
# The path of a condition in a list, such as `action/0/if/condition/1`.
_IN_LIST: Final = re.compile(r"((?:(.*)/)?(?:conditions?|while|until))/(\d+)")
# The lists that need all their conditions. Any other may be an And, an Or or a Not.
_NEEDS_ALL: Final = re.compile(r"(.*/)?(condition|while|until|choose/\d+/conditions)")


class Check:
    """One check of a condition."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        # Where the condition stands, such as `condition/0` or `action/2`.
        self.place = trace.trace_path_get()
        parts = self.place.split("/")
        this = variables.get("this")
        if not isinstance(this, Mapping):
            # A template entity's `this` is a state, where a script's is a dictionary.
            this = {"entity_id": getattr(this, "entity_id", None)}
        entity_id = str(this.get("entity_id") or "")
        domain = entity_id.partition(".")[0]
        # Anything but an automation or a script inherits the trace of whatever set it
        # off, so its runs cannot be told apart.
        self.is_traced = domain in ("automation", "script")
        self.run = trace.trace_id_get() if self.is_traced else None
        own_id = domain == "automation" and this.get("attributes", {}).get("id")
        # The automation or script, or "" where there is no `this`.
        self.owner = f"{domain}:{own_id}" if own_id else entity_id
        # The editor checks a condition by itself, or within a block of conditions.
        self.is_run = bool(entity_id) or parts[0] not in ("", "conditions")
        turn = variables.get("repeat")
        self.is_in_loop = "repeat" in parts or (
            isinstance(turn, Mapping) and "index" in turn
        )
        is_before_mode = self.is_traced and parts[0] == "condition"
        self._outcome = trace.script_execution_cv.get() if is_before_mode else None
        self._trace: _Trace = trace.trace_cv.get() or {}
        # The lists of conditions around this one, from the inside out.
        self._lists: list[_List] = []
        path = self.place
        while found := _IN_LIST.fullmatch(path):
            self._lists.append(_List(self._trace, found[1], int(found[3])))
            path = found[2] or ""
        # An error skips the `then` of "if not at most, then stop", so the run goes on.
        # A counter's conditions, like those under And if, stop at any error.
        is_step = self.is_run and parts[0] not in ("condition", "candidate")
        self.error_may_open = is_step and len(self._lists) > 1

    def is_beside(self, other: Check) -> bool:
        """Return whether both are among the conditions of one `if`, or the like."""
        return (
            self._trace is other._trace
            and self.place != other.place
            and bool(self._lists and other._lists)
            and self._lists[-1].path == other._lists[-1].path
        )

    def was_in_vain(self) -> bool:
        """Return whether the run has fared just as if this check had refused it."""
        outcome = self._outcome and self._outcome.script_execution
        # An action that calls a busy script leaves the same outcome, so this is
        # believed only if no action has run.
        if outcome in _TURNED_AWAY and "action/0" not in self._trace:
            return True
        return any(each.was_overruled(each is self._lists[-1]) for each in self._lists)


class _List:
    """A list of conditions, one of which is being checked now."""

    def __init__(self, elements: _Trace, path: str, index: int) -> None:
        self.path = path
        self._elements = elements
        self._index = index
        # In a loop, the trace already holds what the earlier turns have checked.
        self._lengths: dict[int, int] = {}
        while earlier := self._checks_of(index):
            self._lengths[index] = len(earlier)
            index += 1

    def was_overruled(self, is_outermost: bool) -> bool:
        """Return whether a later condition has decided the list.

        The trace does not tell an And from an Or or a Not. But each goes on only while
        its conditions agree, and ends with the result that the first to differ forces.
        That is the result which it would have had if this one had differed.
        """
        own = self._checks_from(self._index, self._lengths.get(self._index, 1) - 1)
        if not own or (result := _result_of(own[0])) is None:
            return False
        was_checked_again = any(map(_is_finished, own[1:]))
        if was_checked_again and not (result and _NEEDS_ALL.fullmatch(self.path)):
            # What the later conditions said may belong to another turn of a loop.
            return False
        index = self._index + 1
        while later := self._checks_from(index, self._lengths.get(index, 0)):
            if _result_of(later[0]) is (not result):
                return True
            if result and is_outermost and "error" in later[0].as_dict():
                return True
            index += 1
        return False

    def _checks_of(self, index: int) -> list[trace.TraceElement]:
        return self._elements.get(f"{self.path}/{index}", [])

    def _checks_from(self, index: int, start: int) -> list[trace.TraceElement]:
        # Home Assistant 2026.8 keeps the checks in a deque, which cannot be sliced.
        checks = self._checks_of(index)
        return [checks[number] for number in range(start, len(checks))]


def _is_finished(element: trace.TraceElement) -> bool:
    return _result_of(element) is not None or "error" in element.as_dict()


def _result_of(element: trace.TraceElement) -> bool | None:
    """Return None for a condition that is disabled, has thrown or is not finished."""
    result: bool | None = element.as_dict().get("result", {}).get("result")
    return result
