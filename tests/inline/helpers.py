"""Automations that use the inline condition and trigger, and what sets them off."""

from pathlib import Path

from ..home import DOMAIN

RECORD = {"action": "test.record"}
IS_OK = {"condition": "template", "value_template": "{{ trigger.event.data.ok }}"}


def at_most(**options):
    return {"condition": f"{DOMAIN}.at_most", "options": {"window": 60} | options}


def automation(conditions=(), actions=(RECORD,), event="go", **more):
    return {
        "id": event,
        "mode": "parallel",
        "max": 100,
        "triggers": {"trigger": "event", "event_type": event},
        "conditions": list(conditions),
        "actions": list(actions),
    } | more


def files(home):
    return list(Path(home.hass.config.path(".storage")).glob(f"{DOMAIN}*"))


async def burst(home, *runs, event="go"):
    for data in runs:
        home.hass.bus.async_fire(event, data)
    await home.settle()


RING = {"trigger": "event", "event_type": "ring", "id": "bell"}
KEY = "{{ trigger.event.data.k }}"


def repeated(**options):
    options = {"triggers": [RING], "window": 60} | options
    return {"trigger": f"{DOMAIN}.repeated", "options": options}


def counting(name="a", **options):
    names = ("total", "span", "counted_keys", "key", "last.id", "last.event.data")
    data = {each: f"{{{{ trigger.{each} }}}}" for each in names}
    return {
        "alias": name,
        "mode": "parallel",
        "triggers": repeated(**options),
        "actions": {"action": "test.record", "data": data},
    }


async def ring(home, *keys):
    for key in keys:
        await home.wait(1)
        await home.fire("ring", k=key)
