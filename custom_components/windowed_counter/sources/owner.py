"""Whoever a counter belongs to: a config entry, or automations."""

from collections.abc import Callable, Coroutine
from typing import Any, Protocol

type Undo = Callable[[], Coroutine[Any, Any, None] | None]


class Owner(Protocol):
    """The little that sources and repairs use of a config entry."""

    entry_id: str

    @property
    def title(self) -> str:
        """Return the name that the user knows the counter by."""

    def async_on_unload(self, func: Undo) -> None:
        """Call a function when the counter stops listening."""
