"""Alerts and all-clears across kills of a real process."""

import shutil
import time
from datetime import datetime

import pytest
from homeassistant.util.yaml import dump

from devtools import ROOT
from devtools.instance import wait_for
from tests.e2e.helpers import wait_until_killable

pytestmark = pytest.mark.release

HOUR = 3600
# Motion's window, and the least time that Home Assistant is down for.
SILENCE = 6
# Each counter's rule, limit and window.
COUNTERS = {
    # It stays on throughout.
    "Boiler": ("too_often", 1, HOUR),
    # Its count falls while Home Assistant is down.
    "Fan": ("too_often", 1, SILENCE),
    # Its all-clear falls due after the restart, unless the machine is very slow.
    "Pump": ("too_often", 1, 20),
    # It is waiting when the process is killed.
    "Motion": ("too_rarely", 1, HOUR),
    # Its notice joins the same queue, so any earlier one has been sent by then.
    "Marker": ("nth", 1, HOUR),
}
AUTOMATIONS = [
    {
        "use_blueprint": {
            "path": "windowed_counter/notify.yaml",
            "input": {
                "counters": [f"sensor.{name.lower()}" for name in COUNTERS],
                "all_clear": True,
            },
        }
    },
    {
        "triggers": {"trigger": "homeassistant", "event": "start"},
        "actions": {
            "action": "persistent_notification.create",
            "data": {"title": "Started", "message": "Started"},
        },
    },
]


def automate(folder):
    shutil.copytree(ROOT / "blueprints", folder / "blueprints")
    (folder / "automations.yaml").write_text(dump(AUTOMATIONS))


def notices(home):
    """Return the sorted titles of all the alerts and all-clears since the boot."""
    markers = len(home.notifications("Marker triggered"))
    home.act("count", "sensor.marker")
    wait_for(lambda: len(home.notifications("Marker triggered")) > markers)
    titles = (note["title"] for note in home.command("persistent_notification/get"))
    return sorted(title for title in titles if ":" in title)


def time_of(home, title):
    (note,) = wait_for(lambda: home.notifications(title))
    return datetime.fromisoformat(note["created_at"]).timestamp()


def verdicts(home, *names):
    return [home.state(f"binary_sensor.{name}")["state"] for name in names]


def kill(home):
    # A trigger or a command is saved at once, but the write takes a moment.
    time.sleep(1)
    home.kill()


def test_kills_repeat_no_alert_invent_none_and_lose_no_all_clear(boot):
    home = boot(automate)
    for name, (rule, limit, window) in COUNTERS.items():
        answers = {"name": name}, {"count_limit": limit, "window": window}
        entry = home.create_counter("action", *answers, rule=rule)
    wait_until_killable(home, entry)

    counted = time.time()
    home.act("count", ["sensor.boiler", "sensor.fan", "sensor.pump", "sensor.motion"])
    home.act("setwindow", "sensor.motion", window=SILENCE)
    assert notices(home) == ["Boiler: too often", "Fan: too often", "Pump: too often"]
    assert verdicts(home, "boiler", "fan", "pump", "motion") == ["on"] * 3 + ["off"]
    kill(home)
    watched = time.time() - counted
    assert watched < SILENCE - 2, "too slow to tell downtime from silence"
    time.sleep(SILENCE)
    home.start()

    # Downtime is not silence, so the rest of the window still has to pass.
    waited = time_of(home, "Motion: too rarely") - time_of(home, "Started")
    assert SILENCE - watched - 0.5 < waited < SILENCE + 2
    # Nor is it calm, so the all-clear waits until a whole window has been seen.
    held = time_of(home, "Fan: all clear") - time_of(home, "Started")
    assert SILENCE - 0.5 < held < SILENCE + 2
    assert time_of(home, "Pump: all clear") > counted + 20 - 0.1
    assert notices(home) == ["Fan: all clear", "Motion: too rarely", "Pump: all clear"]
    assert not home.complaints()

    kill(home)
    home.start()
    assert verdicts(home, "boiler", "fan", "pump", "motion") == [
        "on",
        "off",
        "off",
        "on",
    ]
    assert notices(home) == []
    home.act("count", "sensor.motion")
    assert notices(home) == ["Motion: all clear"]
    assert not home.complaints()
