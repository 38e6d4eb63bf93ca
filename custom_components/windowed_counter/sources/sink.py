"""All that sources know of the counter which they feed, and of its owner."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Protocol

from homeassistant.core import Context

from ..engine.inputs import Signal
from ..engine.model import Candidate, Doubt

type Memory = Mapping[str, Any]
"""What is known of one entity, as plain data."""


class CandidateSink(Protocol):
    """Takes candidates, which is all that triggers find."""

    def take(
        self,
        item: Candidate,
        cause: Context | None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """Take a candidate. `variables` are for the counter's conditions."""


class Sink(Protocol):
    """Takes all that is found out about entities."""

    @property
    def doubt(self) -> Doubt | None:
        """Return how to tell a cached value, if that matters to the counter."""

    def take(self, item: Candidate | Signal, cause: Context | None) -> None:
        """Take a candidate, or a signal about a member."""

    def recall(self) -> Mapping[str, Memory]:
        """Return all that `remember` was given, in this run or in earlier ones."""

    def remember(self, entity_id: str, describe: Callable[[], Memory | None]) -> None:
        """Keep what `describe` says of an entity across restarts. None forgets it."""


type Undo = Callable[[], Coroutine[Any, Any, None] | None]


class Owner(Protocol):
    """The little that sources and repairs use of a config entry."""

    entry_id: str

    @property
    def title(self) -> str:
        """Return the name that the user knows the counter by."""

    def async_on_unload(self, func: Undo) -> None:
        """Call a function when the counter stops listening."""
