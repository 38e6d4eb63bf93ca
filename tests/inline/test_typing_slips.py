"""An option that is typed wrongly is refused with what to type instead."""

import pytest
import voluptuous as vol
from homeassistant.helpers import condition, trigger
from homeassistant.util.yaml import parse_yaml

from ..home import DOMAIN


async def at_most(home, options):
    config = {"condition": f"{DOMAIN}.at_most", "options": {"window": 5} | options}
    return await condition.async_validate_condition_config(home.hass, config)


async def repeated(home, options):
    inner = {"triggers": [{"trigger": "event", "event_type": "go"}]}
    config = {"platform": f"{DOMAIN}.repeated", "options": inner | options}
    return (await trigger.async_validate_trigger_config(home.hass, [config]))[0]


EITHER = [
    ("key: trigger.event.data.id", 'key: "{{ trigger.event.data.id }}"'),
    ("key: trigger['id']", "key: \"{{ trigger['id'] }}\""),
    ("key: '{ trigger.id }'", 'key: "{{ trigger.id }}"'),
    ("key: repeat.item | lower", 'key: "{{ repeat.item | lower }}"'),
    ("key: now().hour", 'key: "{{ now().hour }}"'),
    ("window: 1h", "window: { hours: 1 }"),
    ("window: 1.5 Hours", "window: { hours: 1, minutes: 30 }"),
    ("window: 2m30s", "window: { minutes: 2, seconds: 30 }"),
    ("window: 3 weeks", "window: { hours: 1 }"),
    ("window: { hour: 1 }", "window: { hours: 1 }"),
]


@pytest.mark.parametrize(
    ("validate", "typed", "shown"),
    [
        *[(each, *slip) for each in (at_most, repeated) for slip in EITHER],
        (repeated, "cooldown: 10 min", "cooldown: { minutes: 10 }"),
        (at_most, "name: '{{ room }}'", 'key: "{{ room }}"'),
        (at_most, "day_starts_at: 18:00", 'day_starts_at: "18:00"'),
        (at_most, "day_starts_at: 6:30:15", 'day_starts_at: "06:30:15"'),
        (at_most, "day_starts_at: 18", 'day_starts_at: "18:00"'),
    ],
)
async def test_the_error_shows_what_to_type(home, validate, typed, shown):
    more = {"window_mode": "day"} if "day_starts_at" in typed else {}
    with pytest.raises(vol.Invalid) as caught:
        await validate(home, more | parse_yaml(typed))
    assert caught.value.msg.startswith(typed.partition(":")[0] + ": ")
    assert caught.value.msg.endswith(shown)
    assert await validate(home, more | parse_yaml(shown))


@pytest.mark.parametrize("validate", [at_most, repeated])
@pytest.mark.parametrize(
    "key", ["kitchen", "light.kitchen", "sensor.door_trigger", "Room (1)", "trigger", 7]
)
async def test_a_constant_key_is_allowed(home, validate, key):
    assert (await validate(home, {"key": key}))["options"]["key"] == key
