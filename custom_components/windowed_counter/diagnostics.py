"""Diagnostics that are safe to post in public."""

from typing import Any, Final

from homeassistant.components.diagnostics.const import REDACTED
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.helpers.template import is_template_string

from .runner.clock import as_iso
from .runtime.runtime import WindowedCounterConfigEntry

# Any integration's trigger may hold a secret, such as a webhook's ID, under any name.
# So these fields are shown, and all others are hidden.
_HARMLESS: Final = frozenset(
    {
        "above",
        "area_id",
        "attribute",
        "behavior",
        "below",
        "condition",
        "days",
        "device_id",
        "domain",
        "enabled",
        "entity_id",
        "event_type",
        "floor_id",
        "hours",
        "label_id",
        "milliseconds",
        "minutes",
        "platform",
        "seconds",
        "trigger",
        "type",
    }
)
_NESTED: Final = frozenset({"conditions", "for", "options", "target", "triggers"})
# A state to look for may be a keypad's code.
_PRIVATE_OPTIONS: Final = frozenset({"conditions", "from", "key", "to", "triggers"})


async def async_get_config_entry_diagnostics(
    hass: HomeAssistant, entry: WindowedCounterConfigEntry
) -> dict[str, Any]:
    """Return the options and the state, without keys and data."""
    report = {
        "options": {
            name: _redact(value) if name in _PRIVATE_OPTIONS else value
            for name, value in entry.options.items()
        },
        "setup": {
            "state": entry.state.value,
            "disabled_by": entry.disabled_by,
            # The error's text may quote an option, so only its kind is shown.
            "error": entry.error_reason_translation_key,
        },
    }
    if entry.state is not ConfigEntryState.LOADED:
        return report
    runtime = entry.runtime_data
    state, attributes, *_ = runtime.display.describe()
    return report | {
        "state": state,
        "attributes": {
            name: value for name, value in attributes.items() if name != "key"
        },
        "recent_candidates": [
            {"time": as_iso(wall), "outcome": outcome}
            for wall, _key, _state, outcome in runtime.recent
        ],
        "live_cycles": len(runtime.counter.cycles),
        "key_limit_reached": runtime.counter.cycles.is_out_of_keys,
    }


def _redact(config: Any) -> Any:
    if isinstance(config, list):
        return [_redact(item) for item in config]
    if not isinstance(config, dict):
        return REDACTED
    return {
        name: value
        if name in _HARMLESS and not is_template_string(str(value))
        else _redact(value if name in _NESTED else None)
        for name, value in config.items()
    }
