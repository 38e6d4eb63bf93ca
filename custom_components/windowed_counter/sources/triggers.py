"""Candidates from Home Assistant triggers: the kind `trigger`."""

import logging
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

from homeassistant.core import CALLBACK_TYPE, Context, CoreState, HassJob, callback
from homeassistant.exceptions import HomeAssistantError, TemplateError
from homeassistant.helpers import entity_registry as er, trigger
from homeassistant.helpers.template import Template
from homeassistant.helpers.typing import ConfigType

from ..const import DOMAIN
from ..runtime.loop_guard import FeedbackLoop
from ..runtime.runtime import Runtime
from ..settings.options import TriggerSource
from ..settings.values import MAX_KEY_LENGTH
from .attachment import Attachment
from .missing import async_watch_missing
from .target import Target, combine

_LOGGER = logging.getLogger(__name__)


async def async_setup_triggers(runtime: Runtime, source: TriggerSource) -> None:
    """Attach each trigger by itself, so that one that fails holds up no other."""
    hass = runtime.hass
    listener = _TriggerListener(runtime, source.key)
    for index, config in enumerate(source.triggers):
        attach = partial(listener.async_attach, index, config)
        attachment = Attachment(runtime, attach, "trigger_failed", index + 1)
        if hass.state is CoreState.not_running:
            # When automations attach theirs: after start-up's noise, before "started".
            hass.async_add_startup_job(HassJob(attachment.async_try))
        else:
            await attachment.async_try()


class _TriggerListener:
    """Turns what triggers fire for into candidates."""

    def __init__(self, runtime: Runtime, key: Template | None) -> None:
        self._runtime = runtime
        self._key = key

    async def async_attach(
        self, index: int, config: ConfigType
    ) -> CALLBACK_TYPE | None:
        hass = self._runtime.hass
        errors: list[str] = []

        def log(level: int, message: str, **details: Any) -> None:
            if level >= logging.ERROR:
                errors.append(str(details.get("exc_info", message)))

        (checked,) = await trigger.async_validate_trigger_config(hass, [dict(config)])
        # Disabled stand-ins give the trigger its place in the list, its default ID.
        padded = [*[{"enabled": False}] * index, checked]
        detach = await trigger.async_initialize_triggers(
            hass, padded, self._fired, DOMAIN, self._runtime.options.name, log
        )
        if errors:
            raise HomeAssistantError(errors[0])
        if detach is None:
            return None
        named = {
            "entity_id": trigger.async_extract_entities(checked),
            "device_id": trigger.async_extract_devices(checked),
        }
        for kind in ("area_id", "floor_id", "label_id"):
            named[kind] = trigger.async_extract_targets(checked, kind)
        target = Target(hass, {kind: ids for kind, ids in named.items() if ids})
        return combine(detach, async_watch_missing(self._runtime, target, index + 1))

    @callback
    def _fired(self, variables: dict[str, Any], context: Context | None = None) -> None:
        runtime, fired = self._runtime, variables["trigger"]
        if entity_id := fired.get("entity_id"):
            entity = er.async_get(runtime.hass).async_get(str(entity_id))
            if entity and entity.config_entry_id == runtime.entry.entry_id:
                return
        key = self._render_key(variables) or str(entity_id or fired["id"])
        if len(key) > MAX_KEY_LENGTH:
            # Shortened so that different keys stay different.
            key = (
                f"{key[: MAX_KEY_LENGTH - 17]}…{sha256(key.encode()).hexdigest()[:16]}"
            )
        state = getattr(fired.get("to_state"), "state", None)
        with suppress(FeedbackLoop):
            runtime.count(
                {"key": key, "state": state, "data": None}, context, variables
            )

    def _render_key(self, variables: dict[str, Any]) -> str | None:
        if self._key is None:
            return None
        try:
            return str(self._key.async_render(variables, parse_result=False)).strip()
        except TemplateError as err:
            _LOGGER.warning(
                "%s counts under the default key, as its key template failed: %s",
                self._runtime.entity_id,
                err,
            )
            return None
