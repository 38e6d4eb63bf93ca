"""What a card is told of any counter, and of any of its keys."""

from typing import Any

from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_CONTROL
from homeassistant.helpers import device_registry as dr

from ..devices.roster import left_out
from ..fleet.model import SEVERAL, hub_of
from ..runtime.privacy import sees_key
from ..runtime.runtime import Runtime
from ..settings.options import DeviceSource
from ..sources.names import name_of_source


def describe_counter(runtime: Runtime, user: User, now: int) -> dict[str, Any]:
    """Return what every picture begins with."""
    source = runtime.options.source
    return {
        "now": now + runtime.clock.offset,
        "is_paused": runtime.clock.is_paused,
        "entity_id": runtime.entity_id,
        "name": runtime.entry.title,
        "is_judged": runtime.counter.settings.is_judged,
        "is_disabled": runtime.counter.disabled,
        "problem": runtime.repairs.problem,
        "may_control": user.permissions.check_entity(runtime.entity_id, POLICY_CONTROL),
        "is_admin": user.is_admin,
        "left_out": [
            describe_key(runtime, user, key) for key in left_out(runtime.hass, source)
        ]
        if user.is_admin and isinstance(source, DeviceSource)
        else [],
    }


def describe_key(runtime: Runtime, user: User, key: str) -> dict[str, Any]:
    """Return a key and its name, but neither for an entity that the user lacks."""
    if not sees_key(user, key):
        return {}
    hass = runtime.hass
    named = {"key": key, "name": name_of_source(hass, runtime.entry.options, key)}
    if not isinstance(runtime.options.source, DeviceSource):
        return named
    hub = hub_of(key)
    device = dr.async_get(hass).async_get(hub or key)
    return named | {
        "is_hub": hub is not None,
        "device_id": device and device.id,
        "integration": None if device or hub == SEVERAL else hub,
    }
