"""Stands in for the config entry that an automation's counter does not have."""

from typing import Final, override

from homeassistant.core import HomeAssistant

from ..runner.repairs import Repairs
from ..runner.users import User, find_user, link_users, name_users
from ..sources.sink import Undo

# A file stays as it is when the automations that use it are reloaded.
_OF_THE_FILE: Final = ("store_newer", "store_unreadable")


class InlineOwner:
    """The automations that share one counter."""

    def __init__(self, hass: HomeAssistant, entry_id: str) -> None:
        self.entry_id = entry_id
        self.users: list[User | None] = []
        self.repairs = _InlineRepairs(hass, self)
        self._hass = hass
        self._undo: list[Undo] = []

    @property
    def title(self) -> str:
        """Return the names of the automations."""
        return name_users(self.users)

    def note_user(self, reference: str) -> None:
        """Add the automation that a condition has found in its run's variables."""
        if user := find_user(self._hass, reference):
            # The automation may be there already, under a name that it had before.
            self.users = [old for old in self.users if old and old.page != user.page]
            self.add_user(user)

    def add_user(self, user: User | None) -> None:
        """Name one more automation in the repairs."""
        self.users.append(user)
        self.repairs.rename()

    def remove_user(self, user: User | None) -> None:
        """Name an automation no longer."""
        self.users.remove(user)
        self.repairs.rename()

    def async_on_unload(self, func: Undo) -> None:
        """Call a function when the counter stops listening."""
        self._undo.append(func)

    def unload(self) -> None:
        """Stop listening. The counts stay, in case the automation comes back."""
        while self._undo:
            if job := self._undo.pop()():
                self._hass.async_create_task(job)
        self.repairs.clear_open(but=_OF_THE_FILE)


class _InlineRepairs(Repairs):
    """Repairs whose words speak of automations, and link to them."""

    _owner: InlineOwner

    @override
    def _words(self, problem: str) -> tuple[str, dict[str, str]]:
        links = link_users(self._hass, self._owner.users)
        return f"inline_{problem}", {"automations": links}
