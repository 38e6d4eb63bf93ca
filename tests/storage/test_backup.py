"""While a backup runs, the files grow, and none is replaced or deleted."""

import asyncio
import os
import threading
from unittest.mock import patch

from homeassistant.components.backup.const import DATA_MANAGER
from homeassistant.setup import async_setup_component

from custom_components.windowed_counter.backup import (
    async_post_backup,
    async_pre_backup,
)
from custom_components.windowed_counter.storage import journal

from ..home import DOMAIN
from .helpers import MEGABYTE, reload_with_a_long_file


def saved_count(home):
    loaded = journal.Journal(home.file)
    assert loaded.load() is None
    return len(loaded.tables["marks"][""])


async def end_backup(home):
    await async_post_backup(home.hass)
    await home.fill()


async def test_a_backup_has_the_latest_counts_and_sees_no_rewrite(home):
    await home.add(count_limit=1000)
    assert await async_setup_component(home.hass, "backup", {})
    await home.fill()
    manager = home.hass.data[DATA_MANAGER]
    await home.count_keys(*"abc")
    assert saved_count(home) == 1
    await manager.async_pre_backup_actions()
    assert saved_count(home) == 3
    await reload_with_a_long_file(home)
    before = home.file.read_bytes()
    assert len(before) > MEGABYTE
    await home.count_keys("d")
    await home.restart(1)
    assert (saved_count(home), home.file.read_bytes().startswith(before)) == (4, True)
    await manager.async_post_backup_actions()
    await home.fill()
    assert (saved_count(home), home.file.read_bytes().startswith(before)) == (4, False)


async def test_a_backup_waits_for_a_rewrite_that_has_begun(home):
    await home.add(count_limit=1000)
    await reload_with_a_long_file(home)
    begun, may_finish = threading.Event(), threading.Event()
    replace = os.replace

    def slow_replace(*paths):
        begun.set()
        may_finish.wait()
        replace(*paths)

    with patch("os.replace", slow_replace):
        data = {"entity_id": "sensor.pump"}
        await home.hass.services.async_call(DOMAIN, "count", data, True)
        await home.hass.async_add_executor_job(begun.wait)
        ready = asyncio.create_task(async_pre_backup(home.hass))
        for _ in range(20):
            await home.hass.async_add_executor_job(int)
        was_ready = ready.done()
        may_finish.set()
        await ready
    assert (was_ready, list(home.file.parent.glob("*.new"))) == (False, [])
    await end_backup(home)


async def test_a_counter_made_and_deleted_during_a_backup(home):
    await async_pre_backup(home.hass)
    with patch("pathlib.Path.replace", autospec=True) as replace:
        await home.add()
        await home.act("count")
    assert {call.args for call in replace.mock_calls} == {(home.file, home.file)}
    assert saved_count(home) == 1
    await home.hass.config_entries.async_remove(home.entry.entry_id)
    assert home.file.exists()
    await end_backup(home)
    assert not home.file.exists()


async def test_a_torn_file_is_mended_after_a_backup_that_never_ends(home):
    await home.add(count_limit=1000, window=86_400)
    await home.act("count")
    await home.unload()
    torn = home.file.read_bytes() + b"12"
    home.file.write_bytes(torn)
    for _ in range(2):
        await async_pre_backup(home.hass)
    await home.load()
    await home.act("count")
    await home.restart()
    assert (home.count, home.file.read_bytes()) == (2, torn)
    await home.jump(7 * 3600)
    await home.fill()
    assert saved_count(home) == 2
    await end_backup(home)
