"""The automation triggers."""

from homeassistant.helpers import entity_registry as er, label_registry as lr

from .automations import recording
from .home import DOMAIN


async def test_each_fires_for_its_own_counter_with_the_envelope(home):
    await home.add(name="Other", count_limit=1)
    await home.add(count_limit=2, window=5, cooldown=5)
    calls = await home.automate(recording({"entity_id": "sensor.pump"}))
    await home.act("count", entity_id="sensor.other")
    for keys in ("ab", "c"):
        await home.count_keys(*keys)
        await home.wait(5)

    assert [list(call.data.values()) for call in calls] == [
        [f"{DOMAIN}.{name}", "sensor.pump", name.replace("_", ""), state, candidate]
        for name, state, key in (
            ("triggered", "idle", "b"),
            ("cooldown_started", "cooldown", "b"),
            ("cooldown_ended", "idle", "b"),
            ("window_expired", "idle", "c"),
        )
        for candidate in [{"key": key, "state": None, "data": None}]
    ]


async def test_a_label_is_followed_until_the_automation_is_off(home):
    await home.add(count_limit=1)
    label = lr.async_get(home.hass).async_create("Alarms").label_id
    calls = await home.automate(recording({"label_id": label}, ["triggered"]))
    await home.act("count")
    er.async_get(home.hass).async_update_entity("sensor.pump", labels={label})
    await home.act("count")
    await home.hass.services.async_call(
        "automation", "turn_off", {"entity_id": "all"}, True
    )
    await home.act("count")
    assert len(calls) == 1
