"""The counters that release 3.0.0 saved in a home of devices carry on in this one."""

import json
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from homeassistant.core import CoreState
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from ..home import DOMAIN, FIXTURES, HOUR
from .past_home import BULBS, LAST_HOUR, add_devices, live_an_hour

SAVED = json.loads((FIXTURES / "v3-home.json").read_text())
COUNTERS = SAVED["counters"]


class Upgrade:
    """The saved home, whose devices are called by their names and not by their IDs."""

    def __init__(self, home):
        self.home, self.hass = home, home.hass
        self.devices = add_devices(home.hass)
        self.folder = Path(home.hass.config.path(".storage"))
        self.folder.mkdir(exist_ok=True)

    async def record_the_past(self):
        await self.home.finish_booting()
        for hour in range(1, LAST_HOUR + 1):
            await self.home.jump(hour * HOUR)
            live_an_hour(self.devices, hour)
        await async_wait_recording_done(self.hass)

    async def boot(self, name, is_slow=False):
        """Open a counter's file while Home Assistant is starting."""
        self.name = name
        self.home.begin_at(datetime.fromisoformat(SAVED["saved_at"]))
        (self.folder / f"{DOMAIN}.{name}.journal").write_text(COUNTERS[name]["file"])
        self.hass.set_state(CoreState.not_running)
        for device in self.devices.values():
            device.write("unavailable", restored=True)
        if not is_slow:
            self.restore_states()
        await self.home.add(entry_id=name, **COUNTERS[name]["options"])

    def restore_states(self):
        for name, saved in SAVED["devices"].items():
            assert self.devices[name].id == saved["id"]
            self.devices[name].write(saved["state"])

    async def start(self, name, is_slow=False):
        await self.boot(name, is_slow)
        await self.home.finish_booting()
        await self.home.fill()
        if is_slow:
            await self.home.wait(300)
            self.restore_states()
            # The clock must not move on while a late device's past is being read.
            await self.home.fill()
        await self.home.wait(1)

    async def live(self, hours):
        for hour in range(hours):
            live_an_hour(self.devices, LAST_HOUR + hour)
            await self.home.jump(self.home.now + HOUR)

    def named(self, key):
        for name, device in self.devices.items():
            key = key.replace(device.id, name)
        return key

    async def query(self, **fields):
        counter = f"sensor.{self.name}"
        return await self.home.act("query", entity_id=counter, response=True, **fields)

    async def each(self, field):
        keys = (await self.query())["keys"]
        return {self.named(each["key"]): each.get(field) for each in keys}

    async def episodes(self):
        return {
            k for k, state in (await self.each("state")).items() if state == "active"
        }

    @property
    def told(self):
        return sorted(self.named(each["key"]) for each in self.home.triggers)

    @property
    def ended(self):
        return sorted(
            (self.named(each.get("key", "")), each["cause"])
            for each in self.home.events
            if each["type"] == "cleared"
        )


@pytest.fixture
def upgrade(home):
    return Upgrade(home)


@pytest.fixture
def recorder_config():
    """Commit when the clock moves, and not for each of the past's 4,000 states."""
    return {"commit_interval": 1}


@pytest.fixture
async def recorded(recorded_home):
    upgrade = Upgrade(recorded_home)
    await upgrade.record_the_past()
    return upgrade


async def check_the_quiet_counter(upgrade):
    windows = await upgrade.each("window")
    assert {windows[name] for name in ("attic", "hall", "lock", *BULBS)} == {3 * HOUR}
    # The recorder keeps no repeats, so only the file knows this pace.
    assert windows["cellar"] == 9 * HOUR
    assert windows["phone"] is windows["remote"] is None
    assert not upgrade.told

    await upgrade.live(12)
    # The bulbs get a fresh deadline. They miss that too, which is told as one outage.
    assert upgrade.told == ["hub:bridge"]
    assert upgrade.ended == [(key, "edit") for key in ("hub:bridge", "phone", "remote")]
    assert await upgrade.episodes() == {"attic", "plug", "hub:bridge"}

    # The plug's first value may be a cache's, so it takes a second one.
    for _ in range(2):
        for name in ("attic", "plug"):
            upgrade.devices[name].report()
        await upgrade.home.wait(120)
    assert {("attic", "count"), ("plug", "count")} < set(upgrade.ended)
    assert not upgrade.home.issues


@pytest.mark.parametrize("is_slow", [False, True])
async def test_true_episodes_and_paces_are_kept(upgrade, is_slow):
    before = {upgrade.named(key) for key in COUNTERS["quiet"]["episodes"]}
    assert before == {"attic", "plug", "phone", "remote", "hub:bridge"}
    await upgrade.start("quiet", is_slow)
    await check_the_quiet_counter(upgrade)


@pytest.mark.parametrize("is_slow", [False, True])
async def test_they_are_kept_with_a_recorder_too(recorded, is_slow):
    await recorded.start("quiet", is_slow)
    await check_the_quiet_counter(recorded)


@pytest.mark.parametrize("how", ["kill", "restart"])
@pytest.mark.parametrize("seconds", [0, 2])
async def test_stopping_before_the_start_loses_nothing(upgrade, how, seconds):
    await upgrade.boot("quiet")
    await upgrade.home.wait(seconds)
    await getattr(upgrade.home, how)()
    await upgrade.home.finish_booting()
    await check_the_quiet_counter(upgrade)


@pytest.mark.parametrize("how", ["kill", "restart"])
async def test_stopping_while_the_past_is_read_loses_nothing(recorded, how):
    home = recorded.home
    await recorded.boot("quiet")
    with patch(
        f"custom_components.{DOMAIN}.devices.watch.async_study",
        lambda *_: home.hass.loop.create_future(),
    ):
        await home.finish_booting()
        await home.wait(5)
    await getattr(home, how)()
    await home.fill()
    await check_the_quiet_counter(recorded)


async def test_a_kill_after_the_upgrade_loses_nothing(upgrade):
    await upgrade.start("quiet")
    await upgrade.home.kill()
    await check_the_quiet_counter(upgrade)
    await upgrade.home.restart()
    assert not upgrade.home.entry.runtime_data.saver.journal.tables["inherited"]


async def test_what_a_young_counter_lacks_is_learnt_from_the_recorder(recorded):
    await recorded.start("young")
    windows = await recorded.each("window")
    assert {windows["hall"], windows["lock"]} == {3 * HOUR}
    await recorded.live(4)
    assert (recorded.told, recorded.ended) == (["attic", "hub:bridge", "plug"], [])


@pytest.mark.parametrize("is_slow", [False, True])
async def test_a_sliding_window_still_judges_every_device(upgrade, is_slow):
    await upgrade.start("sliding", is_slow)
    await upgrade.live(12)
    assert (upgrade.told, upgrade.ended) == (["hub:bridge"], [("hub:bridge", "edit")])
    assert await upgrade.episodes() == {
        "attic",
        "plug",
        "phone",
        "remote",
        "hub:bridge",
    }


async def test_devices_that_count_together_keep_their_episode(upgrade):
    await upgrade.start("together", is_slow=True)
    await upgrade.live(2)
    assert (await upgrade.query())["state"] == "active"
    assert upgrade.told == upgrade.ended == []
    upgrade.devices["attic"].report()
    await upgrade.home.wait(1)
    assert [cause for _, cause in upgrade.ended] == ["count"]


@pytest.mark.parametrize("is_slow", [False, True])
async def test_dropouts_are_kept_and_one_that_waited_is_counted(upgrade, is_slow):
    await upgrade.start("flaky", is_slow)
    await upgrade.home.wait(600)
    counts = await upgrade.each("count")
    assert (counts["lock"], counts["study"]) == (7, 1)
    assert await upgrade.episodes() == {"lock"}
    assert (upgrade.told, upgrade.ended) == ([], [("hub:hue", "edit")])


async def test_entities_keep_their_episodes_and_paces(upgrade):
    await upgrade.start("entities")
    await upgrade.live(4)
    assert await upgrade.episodes() == {"sensor.attic"}
    assert set((await upgrade.each("window")).values()) == {3 * HOUR}
    assert upgrade.told == upgrade.ended == []


async def test_a_key_that_a_reset_retired_keeps_its_pace(upgrade):
    await upgrade.start("retired")
    await upgrade.home.restart()
    await upgrade.home.act("count", entity_id="sensor.retired", key="backup")
    assert await upgrade.each("window") == {"backup": 6 * HOUR}


async def test_automations_keep_their_counts(upgrade):
    home = upgrade.home
    home.begin_at(datetime.fromisoformat(SAVED["saved_at"]))
    for name, text in SAVED["inline"].items():
        (upgrade.folder / name).write_text(text)
    calls = await home.automate(*SAVED["automations"])
    # The bell has rung twice. Three may pass, and the fourth is the repeat.
    for _ in range(2):
        await home.fire("ring")
    assert [call.data["by"] for call in calls] == ["at_most", "repeated"]


@pytest.mark.parametrize("has_started", [False, True])
@pytest.mark.parametrize("name", ["quiet", "flaky"])
async def test_deleting_a_counter_leaves_nothing(upgrade, name, has_started):
    home = upgrade.home
    await (upgrade.start if has_started else upgrade.boot)(name)
    await home.hass.config_entries.async_remove(name)
    await home.finish_booting()
    await home.jump(HOUR)
    assert not list(upgrade.folder.glob(f"{DOMAIN}.*"))
    assert not home.hass.states.get(f"sensor.{name}")
    assert not home.timers
