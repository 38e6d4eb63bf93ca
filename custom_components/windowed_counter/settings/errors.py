"""Errors that users read, and how a part of a counter says what is wrong with it."""

from typing import Protocol

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ServiceValidationError

from ..const import DOMAIN
from .wording import translate


class CounterError(ServiceValidationError):
    """A translated refusal."""

    def __init__(self, reason: str, **details: object) -> None:
        self.reason = reason
        self.details = {
            name: str(value)[:500].encode(errors="replace").decode()
            for name, value in details.items()
        }
        super().__init__(
            translation_domain=DOMAIN,
            translation_key=reason,
            translation_placeholders=self.details,
        )

    def translated(self, hass: HomeAssistant) -> str:
        """Return the message in the server's language."""
        return translate(hass, f"exceptions.{self.reason}.message", **self.details)


class InvalidValue(CounterError):
    """An option or an action's field has a value that cannot be used."""

    def __init__(
        self, field: str, reason: str | None = None, **details: object
    ) -> None:
        self.field = field
        super().__init__(reason or f"invalid_{field}", **details)


class Problems(Protocol):
    """Hears what keeps a part of a counter from working."""

    def report(self, problem: str, part: str = "", /, **details: str) -> None:
        """Take note of a problem. `part` tells several of one kind apart."""

    def clear(self, problem: str, part: str = "", /) -> None:
        """Take note that a problem is over, if there was one."""
