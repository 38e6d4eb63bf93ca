"""When pictures are sent, and to whom."""

from itertools import pairwise

import pytest
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.helpers import entity_registry as er

from custom_components.windowed_counter import frontend

from ..home import watching


def count_in(picture):
    return picture["cycles"][0]["count"]


async def test_a_flood_is_sent_at_a_pace_and_its_last_count_is_not_lost(home, card):
    await home.add(count_limit=1000)
    assert count_in(await card.watch()) == 0
    for _ in range(100):
        await home.act("count")
        await home.wait(0.01)
    await home.wait(1)
    pictures = await card.events()
    assert 2 <= len(pictures) <= 5
    assert count_in(pictures[-1]) == 100


async def test_a_change_after_a_quiet_time_is_sent_at_once(home, card):
    await home.add()
    await card.watch()
    await home.wait(30)
    assert await card.events() == []
    await home.act("count")
    assert [count_in(picture) for picture in await card.events()] == [1]


async def test_an_expiry_is_sent(home, card):
    await home.add(window=10)
    await home.act("count")
    await card.watch()
    await home.wait(10)
    assert count_in(await card.latest()) == 0


async def test_a_closed_card_leaves_nothing_behind(home, card):
    await home.add()
    await card.watch()
    await home.act("count")
    assert home.timers_in(frontend)
    await card.call("unsubscribe_events", subscription=card.subscription)
    assert not home.entry.runtime_data.change_listeners
    await home.restart()
    assert not home.timers_in(frontend)
    assert await card.events() == []


async def test_it_follows_a_counter_through_a_reload(home, card):
    await home.add()
    await card.watch()
    before = home.entry.runtime_data
    await home.unload()
    assert await card.latest() == {"absent": "waiting"}
    assert not before.change_listeners
    await home.load()
    assert count_in(await card.latest()) == 0
    await home.act("count")
    assert count_in(await card.latest()) == 1


async def test_it_tells_a_disabled_counter_from_one_that_is_gone(home, card):
    entries, entry = home.hass.config_entries, await home.add()
    await card.watch()
    await entries.async_set_disabled_by(entry.entry_id, ConfigEntryDisabler.USER)
    assert await card.latest() == {"absent": "disabled"}
    await entries.async_set_disabled_by(entry.entry_id, None)
    assert (await card.latest())["name"] == "Pump"
    await entries.async_remove(entry.entry_id)
    assert await card.latest() == {"absent": "missing"}
    await home.add(count_limit=9)
    assert (await card.latest())["limit"] == 9


async def test_a_disabled_sensor_is_called_disabled(home, card):
    await home.add()
    await card.watch()
    er.async_get(home.hass).async_update_entity(
        "sensor.pump", disabled_by=er.RegistryEntryDisabler.USER
    )
    assert await card.latest() == {"absent": "disabled"}


async def test_a_counter_that_cannot_start_says_so(home, card):
    await home.add()
    await card.watch()
    await home.unload()
    entries = home.hass.config_entries
    entries.async_update_entry(home.entry, options={"name": "Pump", "kind": "?"})
    assert not await entries.async_setup(home.entry.entry_id)
    assert await card.latest() == {"absent": "failed"}


async def test_any_entity_of_a_counter_will_do_but_no_other(home, card):
    await home.add()
    picture = await card.watch(entity_id="sensor.pump_count")
    assert picture["entity_id"] == "sensor.pump"
    assert await card.watch(entity_id="sensor.other") == {"absent": "missing"}


async def test_it_needs_the_right_to_read_the_status(home, open_card):
    await home.add()
    card = await open_card({"entity_ids": {"sensor.pump_count": True}})
    assert (await card.ask("subscribe"))["error"]["code"] == "unauthorized"
    assert await card.watch(entity_id="sensor.pump_count") == {"absent": "forbidden"}


async def test_a_restricted_user_learns_nothing_of_other_entities(home, open_card):
    await home.report("sensor.open", "0", friendly_name="Open")
    await home.report("sensor.vault", "0", friendly_name="Vault")
    sources = watching("sensor.open", "sensor.vault")
    await home.add(**sources, grouping="separate", count_limit=2, cooldown=60)
    await home.report("sensor.open", "ajar", friendly_name="Open")
    await home.report("sensor.vault", "code1", "code2", friendly_name="Vault")
    readable = {name: {"read": True} for name in ("sensor.pump", "sensor.open")}
    card = await open_card({"entity_ids": readable})

    picture = await card.watch(with_recent=True)
    assert [cycle["source"] for cycle in picture["cycles"]] == [
        {"key": "sensor.open", "name": "Open"},
        {},
    ]
    assert picture["last_trigger"]["source"] == {}
    assert len(picture["recent"]) == 3
    assert "vault" not in str(picture).lower()
    assert "code" not in str(picture)
    assert (picture["may_control"], picture["is_admin"]) == (False, False)


def rename(home, old, new):
    er.async_get(home.hass).async_update_entity(old, new_entity_id=new)


@pytest.mark.parametrize("detour", [["sensor.a"], ["sensor.a", "sensor.b"]])
async def test_it_finds_a_counter_that_is_renamed_back(home, card, detour):
    await home.add()
    await card.watch()
    for old, new in pairwise(["sensor.pump", *detour]):
        rename(home, old, new)
        await home.wait(1)
    assert await card.latest() == {"absent": "missing"}
    rename(home, detour[-1], "sensor.pump")
    assert (await card.latest())["entity_id"] == "sensor.pump"
    await home.act("count")
    assert count_in(await card.latest()) == 1


async def test_it_finds_a_counter_that_gets_its_name_later(home, card):
    await home.add()
    for entity_id in ("sensor.well", "sensor.door"):
        assert await card.watch(entity_id=entity_id) == {"absent": "missing"}
    rename(home, "sensor.pump", "sensor.well")
    assert (await card.latest())["entity_id"] == "sensor.well"
    await home.add(name="Door")
    assert (await card.latest())["entity_id"] == "sensor.door"


async def test_a_card_of_another_entity_learns_the_new_name_of_the_status(home, card):
    await home.add()
    await card.watch(entity_id="sensor.pump_count")
    for old, new in pairwise(["sensor.pump", "sensor.a", "sensor.b"]):
        rename(home, old, new)
        assert (await card.latest())["entity_id"] == new
