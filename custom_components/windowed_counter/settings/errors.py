"""Errors that users read."""

from homeassistant.exceptions import ServiceValidationError

from ..const import DOMAIN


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


class InvalidValue(CounterError):
    """An option or an action's field has a value that cannot be used."""

    def __init__(
        self, field: str, reason: str | None = None, **details: object
    ) -> None:
        self.field = field
        super().__init__(reason or f"invalid_{field}", **details)
