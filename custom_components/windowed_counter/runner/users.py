"""Finds the automation that uses a trigger or a condition, so a repair can name it."""

from collections.abc import Iterable
from typing import Final, NamedTuple, override
from urllib.parse import quote

from homeassistant.core import CALLBACK_TYPE, HomeAssistant
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.trigger import (
    Trigger,
    TriggerAction,
    TriggerActionPayloadBuilder,
    TriggerNotTriggeredReporter,
)

from ..settings.wording import translate
from ..sources.names import list_names
from ..sources.triggers import owner_of
from .repairs import as_code

_AUTOMATIONS: Final = "/config/automation/dashboard"
_NO_NAME: Final = "Windowed counter"


class User(NamedTuple):
    """An automation, a script or an entity, and the page on which it is changed."""

    name: str
    page: str


class UsedTrigger(Trigger):
    """A trigger that knows whose it is, where that can be told."""

    _user: User | None = None

    @override
    async def async_attach_action(
        self,
        action: TriggerAction,
        action_payload_builder: TriggerActionPayloadBuilder,
        *,
        did_not_trigger: TriggerNotTriggeredReporter | None = None,
    ) -> CALLBACK_TYPE:
        # Home Assistant does not say, but an automation passes one of its own methods.
        holder = getattr(action, "__self__", None)
        if isinstance(holder, Entity):
            page = _page_of(holder.entity_id, holder.unique_id)
            self._user = User(str(holder.name), page)
        elif owner := owner_of(holder):
            is_helper = self._hass.config_entries.async_get_entry(owner.entry_id)
            page = "/config/helpers" if is_helper else _AUTOMATIONS
            self._user = User(owner.title, page)
        return await super().async_attach_action(
            action, action_payload_builder, did_not_trigger=did_not_trigger
        )


def find_user(hass: HomeAssistant, reference: str) -> User | None:
    """Return the user with this entity ID, or the one that `automation:<ID>` means."""
    domain, _, own_id = reference.partition(":")
    found = own_id and er.async_get(hass).async_get_entity_id(domain, domain, own_id)
    state = hass.states.get(found or reference)
    return User(state.name, _page_of(state.entity_id, own_id)) if state else None


def name_users(users: Iterable[User | None]) -> str:
    """Return the users' names, for a title."""
    return list_names([user.name for user in _known(users)], 3) or _NO_NAME


def link_users(hass: HomeAssistant, users: Iterable[User | None]) -> str:
    """Return a Markdown list of links to the users."""
    links = [f"- [`{as_code(user.name)}`]({user.page})" for user in _known(users)]
    return "\n".join(links) or (
        f"- [{translate(hass, 'common.unknown_automation')}]({_AUTOMATIONS})"
    )


def _known(users: Iterable[User | None]) -> list[User]:
    return sorted({user for user in users if user})


def _page_of(entity_id: str, own_id: str | None) -> str:
    domain = entity_id.partition(".")[0]
    if domain == "automation" and own_id:
        return f"/config/automation/edit/{quote(own_id, safe='')}"
    if domain in ("automation", "script"):
        return f"/config/{domain}/show/{entity_id}"
    return f"/history?entity_id={entity_id}"
