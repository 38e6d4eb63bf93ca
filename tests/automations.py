"""What the tests that run automations have in common."""

import asyncio
import logging
import shutil

from .home import DOMAIN, ROOT

NAMES = ("triggered", "window_expired", "cooldown_started", "cooldown_ended")


def with_blueprints(folder):
    """Install the blueprints in a configuration folder, and return its path."""
    shutil.copytree(ROOT / "blueprints", folder / "blueprints")
    return str(folder)


def slow_action(home, action):
    """Mock an action that takes a while, as a real one does, so that runs pile up.

    Return the data of each call that was made.
    """
    calls = []

    async def handle(call):
        calls.append(dict(call.data))
        for _ in range(20):
            await asyncio.sleep(0)

    home.hass.services.async_register(*action.split("."), handle)
    return calls


async def run_actions(home):
    """Do what "Run actions" does in the automation editor."""
    everything = {"entity_id": "all"}
    await home.hass.services.async_call("automation", "trigger", everything, True)
    await home.settle()


def complaints(caplog):
    """Return what automations, scripts and templates have warned of."""
    return [
        record.getMessage()
        for record in caplog.get_records("call")
        if record.levelno >= logging.WARNING
        and any(name in record.name for name in ("automation", "script", "template"))
    ]


def recording(target, names=NAMES):
    fields = ("platform", "entity_id", "type", "state", "candidate")
    return {
        "mode": "parallel",
        "triggers": [
            {"trigger": f"{DOMAIN}.{name}", "target": target} for name in names
        ],
        "actions": {
            "action": "test.record",
            "data": {field: f"{{{{ trigger.{field} }}}}" for field in fields},
        },
    }
