"""Candidates from Home Assistant triggers: the kind `trigger`."""

import logging
from hashlib import sha256
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, Context, CoreState, HassJob, HomeAssistant
from homeassistant.exceptions import HomeAssistantError, TemplateError
from homeassistant.helpers import entity_registry as er, trigger
from homeassistant.helpers.template import Template
from homeassistant.helpers.typing import ConfigType

from ..const import DOMAIN
from ..engine.model import Candidate
from ..settings.errors import Problems
from ..settings.options import TriggerSource
from ..settings.values import MAX_KEY_LENGTH, printable
from .attachment import Attachment
from .health import HealthCheck, named_in
from .sink import CandidateSink, Owner
from .target import Target, combine


async def async_start_triggers(
    hass: HomeAssistant,
    owner: Owner,
    source: TriggerSource,
    sink: CandidateSink,
    problems: Problems,
) -> None:
    """Attach each trigger by itself, so that one that fails holds up no other."""
    for index, config in enumerate(source.triggers):
        listener = _Listener(hass, owner, index, config, source.key, sink, problems)
        attachment = Attachment(
            hass,
            owner,
            listener.async_attach,
            problems,
            "trigger_failed",
            str(index + 1),
        )
        if hass.state is CoreState.not_running:
            # Automations attach theirs at this moment too: after the noise of start-up,
            # but in time for the trigger that fires when Home Assistant has started.
            hass.async_add_startup_job(HassJob(attachment.async_try))
        else:
            await attachment.async_try()


def owner_of(listener: object) -> Owner | None:
    """Return whose trigger this listens to, if it is one of a counter's listeners."""
    return listener.owner if isinstance(listener, _Listener) else None


def key_from_text(text: str) -> str:
    """Return any text as a key. Long texts are cut so that they still differ."""
    key = printable(text.strip())
    if len(key) <= MAX_KEY_LENGTH:
        return key
    return f"{key[: MAX_KEY_LENGTH - 17]}…{sha256(key.encode()).hexdigest()[:16]}"


class _Listener:
    """Turns what one trigger fires for into candidates."""

    def __init__(
        self,
        hass: HomeAssistant,
        owner: Owner,
        index: int,
        config: ConfigType,
        key: Template | None,
        sink: CandidateSink,
        problems: Problems,
    ) -> None:
        self._hass = hass
        self.owner = owner
        self._index = str(index)
        # Home Assistant would number it 0, as it is attached in a list of its own.
        self._config = {"id": self._index, **config}
        self._key = key
        self._sink = sink
        self._problems = problems
        self._target = Target(hass, {})

    async def async_attach(self) -> CALLBACK_TYPE | None:
        hass = self._hass
        errors: list[str] = []

        def log(level: int, message: str, **details: Any) -> None:
            if level >= logging.ERROR:
                errors.append(str(details.get("exc_info", message)))

        (config,) = await trigger.async_validate_trigger_config(
            hass, [{**self._config}]
        )
        self._target = named_in(hass, config, trigger)
        detach = await trigger.async_initialize_triggers(
            hass, [config], self._async_fired, DOMAIN, self.owner.title, log
        )
        if errors:
            raise HomeAssistantError(errors[0])
        if detach is None:
            return None
        health = HealthCheck(hass, self._target, self._problems, f"t{self._index}")
        return combine(detach, health.async_follow())

    async def _async_fired(
        self, variables: dict[str, Any], context: Context | None = None
    ) -> None:
        """Offer a candidate. Some triggers, such as Z-Wave's, need a coroutine."""
        fired = variables["trigger"] = {**variables["trigger"], "idx": self._index}
        entity_id = fired.get("entity_id")
        if not self._may_count(fired):
            return
        key = self._render_key(variables) or key_from_text(
            str(entity_id or fired["id"])
        )
        state = getattr(fired.get("to_state"), "state", None)
        self._sink.take(Candidate(key, state), context, variables)

    def _may_count(self, fired: dict[str, Any]) -> bool:
        """Keep out this counter's entities, and others' that nobody has chosen."""
        entity_id, event = fired.get("entity_id"), fired.get("event")
        is_write = getattr(event, "event_type", None) == EVENT_STATE_CHANGED
        if event and is_write:
            entity_id = event.data["entity_id"]
        entity = entity_id and er.async_get(self._hass).async_get(str(entity_id))
        if not entity or entity.platform != DOMAIN:
            return True
        is_aimed = "target" in self._config and not fired["platform"].startswith(DOMAIN)
        if is_aimed or is_write:
            return self._target.may_feed(entity.entity_id, self.owner.entry_id)
        return entity.config_entry_id != self.owner.entry_id

    def _render_key(self, variables: dict[str, Any]) -> str | None:
        if self._key is None:
            return None
        try:
            text = self._key.async_render(variables, parse_result=False)
        except TemplateError as err:
            self._problems.report("key_template_error", self._index, error=str(err))
            return None
        self._problems.clear("key_template_error", self._index)
        return key_from_text(text)
