"""A counter's entries on the Repairs page."""

from typing import Final

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from ..const import DOMAIN

# These tell of something past, so they stay until the user has read them.
_TO_ACKNOWLEDGE: Final = frozenset({"store_damaged", "feedback_loop"})


class Issues:
    """Raises and clears the repairs of one counter."""

    def __init__(self, hass: HomeAssistant, entry: ConfigEntry) -> None:
        self._hass = hass
        self._entry = entry
        self._open: set[str] = set()

    @callback
    def report(self, problem: str, number: int = 0, **details: str) -> None:
        """Raise a repair. `number` tells several of one kind apart."""
        issue_id = self._id(problem, number)
        if not (lasting := problem in _TO_ACKNOWLEDGE):
            self._open.add(issue_id)
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            issue_id,
            is_fixable=lasting,
            is_persistent=lasting,
            severity=ir.IssueSeverity.ERROR,
            translation_key=problem,
            translation_placeholders={
                "name": self._entry.title,
                "number": str(number),
                # Details are shown as code, which a backtick would end.
                **{name: text.replace("`", "'") for name, text in details.items()},
            },
        )

    @callback
    def clear(self, problem: str, number: int = 0) -> None:
        """Withdraw a repair, if it is raised."""
        if (issue_id := self._id(problem, number)) in self._open:
            self._open.remove(issue_id)
            ir.async_delete_issue(self._hass, DOMAIN, issue_id)

    @callback
    def clear_open(self) -> None:
        """Withdraw the repairs that describe the running counter."""
        while self._open:
            ir.async_delete_issue(self._hass, DOMAIN, self._open.pop())

    @callback
    def clear_lasting(self) -> None:
        """Withdraw the repairs that outlive a reload."""
        for problem in _TO_ACKNOWLEDGE:
            ir.async_delete_issue(self._hass, DOMAIN, self._id(problem, 0))

    def _id(self, problem: str, number: int) -> str:
        return f"{problem}_{self._entry.entry_id}_{number}"
