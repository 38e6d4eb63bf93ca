"""Windowed counter: how often is this happening?"""  # noqa: D400

from contextlib import suppress
from typing import Final

from homeassistant.const import (
    EVENT_CORE_CONFIG_UPDATE,
    EVENT_HOMEASSISTANT_FINAL_WRITE,
    EVENT_HOMEASSISTANT_STOP,
    Platform,
)
from homeassistant.core import Event, HomeAssistant
from homeassistant.exceptions import ConfigEntryError, ConfigEntryNotReady
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.translation import async_load_integrations
from homeassistant.helpers.typing import ConfigType

from .const import DOMAIN
from .engine.inputs import Deleted
from .frontend import async_setup_card
from .inline.counters import async_inline_counters
from .runner.repairs import Repairs
from .runtime.feeding import async_start_sources
from .runtime.notifier import async_forget_notices, async_send_notices
from .runtime.privacy import limit_recording
from .runtime.registries import async_follow_registries, async_keep_one_name, status_id
from .runtime.runtime import Runtime, WindowedCounterConfigEntry
from .services import async_setup_services
from .settings.errors import InvalidValue
from .settings.options import parse_notify, parse_options
from .storage.files import async_open_journal, async_remove_files

# An empty entry in YAML loads the integration for someone who wants no helper.
CONFIG_SCHEMA: Final = cv.empty_config_schema(DOMAIN)
PLATFORMS: Final = (
    Platform.SENSOR,
    Platform.BINARY_SENSOR,
    Platform.SWITCH,
    Platform.EVENT,
    Platform.BUTTON,
    Platform.NUMBER,
)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Set up what all counters share."""
    # This comes first, because a page that is served before it lacks the card.
    await async_setup_card(hass)
    async_setup_services(hass)
    limit_recording(hass)
    # What deleted automations have counted must still expire, and leave the disk.
    hass.async_create_task(async_inline_counters(hass))

    async def load_words(_: Event) -> None:
        await async_load_integrations(hass, {DOMAIN})

    # After a change of language, Home Assistant does not load them where we look.
    hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, load_words)
    return True


async def async_setup_entry(
    hass: HomeAssistant, entry: WindowedCounterConfigEntry
) -> bool:
    """Set up one counter."""
    # These are undone in reverse, so the last save comes after the last candidate.
    on_unload, listen = entry.async_on_unload, hass.bus.async_listen
    repairs = Repairs(hass, entry)
    on_unload(repairs.clear_open)
    on_unload(async_keep_one_name(hass, entry, repairs.rename))
    runtime = entry.runtime_data = await _async_restore(hass, entry, repairs)
    on_unload(runtime.async_close)
    on_unload(repairs.async_track(runtime.show_now))
    on_unload(listen(EVENT_CORE_CONFIG_UPDATE, runtime.follow_time_zone))
    # Home Assistant does not unload its entries when it shuts down.
    on_unload(listen(EVENT_HOMEASSISTANT_STOP, runtime.stop))
    on_unload(listen(EVENT_HOMEASSISTANT_FINAL_WRITE, runtime.async_close))
    on_unload(async_follow_registries(runtime))

    if runtime.is_disabled:
        runtime.stop()
    else:
        on_unload(async_send_notices(runtime))
        await async_start_sources(runtime)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    runtime.entity_id = status_id(runtime)
    if not runtime.is_disabled:
        on_unload(async_at_started(hass, runtime.start))
    return True


async def async_unload_entry(
    hass: HomeAssistant, entry: WindowedCounterConfigEntry
) -> bool:
    """Unload one counter."""
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


async def async_remove_entry(
    hass: HomeAssistant, entry: WindowedCounterConfigEntry
) -> None:
    """End a counter's episodes, and delete what it stored."""
    repairs = Repairs(hass, entry)
    # If the counter was disabled, nothing has loaded the words for its events.
    await async_load_integrations(hass, {DOMAIN})
    # A counter that could not be set up is deleted all the same.
    with suppress(ConfigEntryError, ConfigEntryNotReady):
        runtime = await _async_restore(hass, entry, repairs)
        runtime.outbox.open(runtime.entity_id)
        runtime.tell(None, Deleted())
        await runtime.async_close()
    repairs.clear_open()
    repairs.clear_lasting()
    async_forget_notices(hass, entry.entry_id)
    await async_remove_files(hass, entry.entry_id)


async def _async_restore(
    hass: HomeAssistant, entry: WindowedCounterConfigEntry, repairs: Repairs
) -> Runtime:
    """Return a counter as its options and its file describe it."""
    try:
        options = parse_options(entry.options)
        parse_notify(entry.options)
    except InvalidValue as err:
        raise ConfigEntryError(
            translation_domain=DOMAIN,
            translation_key=err.reason,
            translation_placeholders=err.details,
        ) from err
    journal = await async_open_journal(hass, entry, options, repairs)
    runtime = Runtime(hass, entry, options, repairs, journal)
    runtime.entity_id = status_id(runtime)
    await runtime.async_restore()
    return runtime
