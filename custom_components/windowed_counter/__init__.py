"""Windowed counter: has this happened N times within T?"""  # noqa: D400

from typing import Final

from homeassistant.const import (
    EVENT_CORE_CONFIG_UPDATE,
    EVENT_HOMEASSISTANT_STOP,
    Platform,
)
from homeassistant.core import CoreState, HomeAssistant
from homeassistant.exceptions import ConfigEntryError
from homeassistant.helpers import config_validation as cv, entity_registry as er
from homeassistant.helpers.recorder import get_instance
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.typing import ConfigType

from .const import DOMAIN, EVENT_OTHER, EVENT_QUERY
from .engine.model import SECOND
from .frontend import async_setup_card
from .runtime.name import async_keep_one_name
from .runtime.repairs import Repairs
from .runtime.runtime import CounterEntry, Runtime
from .services import async_setup_services
from .settings.errors import InvalidValue
from .settings.options import EntitySource, TriggerSource, parse_options
from .sources.conditions import Conditions
from .sources.entities import EntityWatcher
from .sources.triggers import async_start_triggers
from .storage.store import CounterStore

CONFIG_SCHEMA: Final = cv.config_entry_only_config_schema(DOMAIN)
PLATFORMS: Final = (Platform.SENSOR, Platform.SWITCH, Platform.EVENT)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Set up what all counters share."""
    async_setup_services(hass)
    if "recorder" in hass.config.components:
        # These fire for every candidate and heartbeat. Listeners still hear them.
        get_instance(hass).exclude_event_types.update((EVENT_OTHER, EVENT_QUERY))
    if "frontend" in hass.config.components:
        await async_setup_card(hass)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: CounterEntry) -> bool:
    """Set up one counter."""
    try:
        options = parse_options({"name": entry.title, **entry.options})
    except InvalidValue as err:
        raise ConfigEntryError(
            translation_domain=DOMAIN,
            translation_key=err.reason,
            translation_placeholders=err.details,
        ) from err
    repairs, store = Repairs(hass, entry), CounterStore(hass, entry.entry_id)
    saved = await store.async_read(repairs)
    runtime = entry.runtime_data = Runtime(hass, entry, options, repairs, store, saved)

    # Undone in reverse, so the last save comes after the last candidate.
    entry.async_on_unload(repairs.clear_open)
    entry.async_on_unload(runtime.async_close)
    # Entries are not unloaded at shutdown, and the label shows the time zone.
    listen = hass.bus.async_listen
    entry.async_on_unload(listen(EVENT_HOMEASSISTANT_STOP, runtime.stop))
    entry.async_on_unload(listen(EVENT_CORE_CONFIG_UPDATE, runtime.refresh))

    entry.async_on_unload(async_keep_one_name(hass, entry, repairs.rename))
    entry.async_on_unload(repairs.async_track(runtime.show_now))

    await _async_start_sources(hass, entry)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    # From the registry, because a disabled sensor is never added.
    status = er.async_get(hass).async_get_entity_id(
        Platform.SENSOR, DOMAIN, f"{entry.entry_id}_status"
    )
    runtime.entity_id = status or ""
    entry.async_on_unload(async_at_started(hass, runtime.start))
    return True


async def _async_start_sources(hass: HomeAssistant, entry: CounterEntry) -> None:
    """Feed a counter until its config entry is unloaded."""
    runtime = entry.runtime_data
    conditions = Conditions(hass, runtime.options.conditions, runtime.repairs)
    runtime.conditions = conditions.pass_candidate
    await conditions.async_start(entry)
    match runtime.options.source:
        case EntitySource() as source:
            watcher = EntityWatcher(hass, entry, source, runtime, runtime.repairs)
            runtime.watcher = watcher
            after_restart = (
                hass.state is not CoreState.running or runtime.downtime >= SECOND
            )
            entry.async_on_unload(watcher.async_start(after_restart))
        case TriggerSource() as source:
            await async_start_triggers(hass, entry, source, runtime, runtime.repairs)


async def async_unload_entry(hass: HomeAssistant, entry: CounterEntry) -> bool:
    """Unload one counter."""
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


async def async_remove_entry(hass: HomeAssistant, entry: CounterEntry) -> None:
    """Delete what a counter stored."""
    Repairs(hass, entry).clear_lasting()
    await CounterStore(hass, entry.entry_id).async_remove()
