"""Opens and deletes what a counter has stored, in whichever format it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Final

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ConfigEntryNotReady
from homeassistant.helpers.storage import STORAGE_DIR
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..settings.errors import Problems
from ..settings.options import Options
from .journal import Journal, NewerFileError
from .pause import backup_pause
from .version1 import Version1Store
from .version2 import upgrade, upgrade_fingerprint
from .version3 import drop_nameless_watch, upgrade_devices

# The journals of unloaded counters whose files are incomplete, by config entry.
_UNFINISHED: Final[HassKey[dict[str, Journal]]] = HassKey(f"{DOMAIN}_journals")


async def async_open_journal(
    hass: HomeAssistant, entry: ConfigEntry, options: Options, problems: Problems
) -> Journal:
    """Return a counter's journal, with all that the counter had saved."""
    if journal := hass.data.setdefault(_UNFINISHED, {}).pop(entry.entry_id, None):
        return journal
    store = Version1Store(hass, entry.entry_id)
    # Opening a version 1 file deletes it, which has to wait for any backup to end.
    is_old = await hass.async_add_executor_job(os.path.exists, store.path)
    async with backup_pause(hass).lock if is_old else nullcontext():
        return await _async_open(store, entry, options, problems)


async def _async_open(
    store: Version1Store, entry: ConfigEntry, options: Options, problems: Problems
) -> Journal:
    hass, path = store.hass, Path(store.path)
    journal = Journal(Path(f"{path}.journal"))
    with _opening(journal, path, problems):
        # A version 1 file is deleted once it is migrated, so if it exists it is newer.
        records, damaged = await store.async_read(entry.options, options)
        if damaged:
            problems.report("store_damaged", path=str(damaged))
        if records is None:
            await async_load_journal(hass, journal, problems)
            upgrade_fingerprint(journal.tables, entry.options, options)
            drop_nameless_watch(journal.tables, options)
            upgrade_devices(journal.tables, options)
        else:
            journal.queue.append(records)
            await hass.async_add_executor_job(_migrate, journal)
            if journal.error is None:
                await store.async_remove()
            else:
                journal.supersedes = path
    return journal


async def async_load_journal(
    hass: HomeAssistant, journal: Journal, problems: Problems
) -> None:
    """Read a journal's file, and report what is wrong with it."""
    with _opening(journal, journal.path, problems):
        if damaged := await hass.async_add_executor_job(journal.load):
            problems.report("store_damaged", path=str(damaged))


@contextmanager
def _opening(journal: Journal, path: Path, problems: Problems) -> Iterator[None]:
    """Leave a file alone that is from a later release, or that cannot be read."""
    try:
        yield
    except NewerFileError:
        problems.report("store_newer", path=str(path))
        journal.is_read_only = True
    except OSError as err:
        # The file may be sound, so Home Assistant tries again.
        raise ConfigEntryNotReady(
            translation_domain=DOMAIN,
            translation_key="store_unreadable",
            translation_placeholders={"path": str(path), "error": str(err)},
        ) from err


@contextmanager
def closing(hass: HomeAssistant, entry_id: str, journal: Journal) -> Iterator[None]:
    """Keep a journal until its file is complete, for a reload to carry on with."""
    unfinished = hass.data[_UNFINISHED]
    unfinished[entry_id] = journal
    yield
    if journal.is_whole or journal.is_read_only:
        unfinished.pop(entry_id, None)


async def async_remove_files(hass: HomeAssistant, entry_id: str) -> None:
    """Delete a counter's files, including any damaged ones."""
    hass.data.get(_UNFINISHED, {}).pop(entry_id, None)
    store = Version1Store(hass, entry_id)

    def remove() -> None:
        for path in Path(hass.config.path(STORAGE_DIR)).glob(f"{store.key}.*"):
            path.unlink()

    async def async_remove() -> None:
        await store.async_remove()
        await hass.async_add_executor_job(remove)

    await backup_pause(hass).async_run(async_remove)


def _migrate(journal: Journal) -> None:
    journal.append()
    upgrade(journal.tables)
    journal.tidy()
