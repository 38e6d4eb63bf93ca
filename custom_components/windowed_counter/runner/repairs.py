"""A counter's entries on the Repairs page."""

import logging
from collections.abc import Callable, Collection, Mapping
from typing import Any, Final

from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..settings.values import printable
from ..sources.sink import Owner

_LOGGER = logging.getLogger(__name__)

# These tell of something past, so they stay until the user has read them.
_TO_ACKNOWLEDGE: Final = ("store_damaged", "feedback_loop")
# The repairs that were being ignored when an unload withdrew them.
_IGNORED: Final[HassKey[set[str]]] = HassKey(f"{DOMAIN}_ignored")


class Repairs:
    """Raises and clears the repairs of one counter."""

    def __init__(self, hass: HomeAssistant, owner: Owner) -> None:
        self._hass = hass
        self._owner = owner
        self._ignored = hass.data.setdefault(_IGNORED, set())
        # The details of each problem that lasts, by its kind and its part.
        self._open: dict[tuple[str, str], dict[str, str]] = {}
        # The details of each repair that has been raised for the user to acknowledge.
        self._told: dict[tuple[str, str], dict[str, str]] = {}

    @property
    def problem(self) -> str | None:
        """Return the kind of the oldest open repair, if there is one."""
        for problem, _ in self._open:
            return problem
        registry = ir.async_get(self._hass)
        for problem in _TO_ACKNOWLEDGE:
            if registry.async_get_issue(DOMAIN, self._issue_id(problem)):
                return problem
        return None

    @callback
    def async_track(self, action: Callable[[], None]) -> CALLBACK_TYPE:
        """Call `action` when one of the repairs comes or goes, by whoever's hand."""

        @callback
        def is_ours(change: Mapping[str, Any]) -> bool:
            return self._owner.entry_id in change["issue_id"]

        @callback
        def changed(_: Event[Any]) -> None:
            action()

        event = ir.EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED
        return self._hass.bus.async_listen(event, changed, is_ours)

    @callback
    def report(self, problem: str, part: str = "", /, **details: str) -> None:
        """Raise a repair. `part` tells several of one kind apart."""
        before = self._open.get((problem, part))
        if before == details:
            return
        if before is None:
            _LOGGER.warning(
                "%s has a problem, %s: %s", self._owner.title, problem, details
            )
        kept = self._told if problem in _TO_ACKNOWLEDGE else self._open
        kept[problem, part] = details
        self._create(problem, part, details)

    @callback
    def clear(self, problem: str, part: str = "", /) -> None:
        """Withdraw a repair, if it is raised."""
        if self._open.pop((problem, part), None) is not None:
            ir.async_delete_issue(self._hass, DOMAIN, self._issue_id(problem, part))

    @callback
    def rename(self) -> None:
        """Have the open repairs use the counter's present name."""
        registry = ir.async_get(self._hass)
        for (problem, part), details in (self._open | self._told).items():
            if registry.async_get_issue(DOMAIN, self._issue_id(problem, part)):
                self._create(problem, part, details)

    @callback
    def clear_open(self, but: Collection[str] = ()) -> None:
        """Withdraw the repairs that describe the running counter."""
        registry = ir.async_get(self._hass)
        for problem, part in [each for each in self._open if each[0] not in but]:
            issue = registry.async_get_issue(DOMAIN, self._issue_id(problem, part))
            self.clear(problem, part)
            if issue and issue.dismissed_version:
                self._ignored.add(issue.issue_id)

    @callback
    def clear_lasting(self) -> None:
        """Withdraw the repairs that outlive a reload."""
        for problem in _TO_ACKNOWLEDGE:
            ir.async_delete_issue(self._hass, DOMAIN, self._issue_id(problem))

    def _words(self, problem: str) -> tuple[str, dict[str, str]]:
        """Return the key of a repair's words, and the links that they need."""
        page = f"/config/integrations/integration/{DOMAIN}"
        return problem, {"options": f"{page}#config_entry={self._owner.entry_id}"}

    def _create(self, problem: str, part: str, details: Mapping[str, str]) -> None:
        key, links = self._words(problem)
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            self._issue_id(problem, part),
            is_fixable=problem in _TO_ACKNOWLEDGE,
            is_persistent=problem in _TO_ACKNOWLEDGE,
            severity=ir.IssueSeverity.ERROR,
            translation_key=key,
            translation_placeholders={
                "name": self._owner.title,
                **links,
                **{name: as_code(text) for name, text in details.items()},
            },
        )
        if (issue_id := self._issue_id(problem, part)) in self._ignored:
            self._ignored.remove(issue_id)
            ir.async_ignore_issue(self._hass, DOMAIN, issue_id, True)

    def _issue_id(self, problem: str, part: str = "") -> str:
        return f"{problem}_{self._owner.entry_id}_{part or 0}"


def as_code(text: str) -> str:
    """Fit users' text into a Markdown code span, which a backtick or a break ends."""
    return " ".join(printable(text).replace("`", "'").split())[:1000]
