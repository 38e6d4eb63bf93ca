"""Real Home Assistant processes."""

from contextlib import ExitStack

import pytest

from devtools.instance import Instance, wait_for

# An automation that makes a notification of each trigger and each cooldown's end.
CONFIG = {
    "automation": [
        {
            "mode": "parallel",
            "triggers": [
                {
                    "trigger": f"windowed_counter.{name}",
                    "target": {"entity_id": "sensor.pump"},
                }
                for name in ("triggered", "cooldown_ended")
            ],
            "actions": {
                "action": "persistent_notification.create",
                "data": {
                    "title": "{{ trigger.type }}",
                    "message": "{{ trigger.name }}",
                },
            },
        }
    ]
}


class Home(Instance):
    def notifications(self, title):
        """Return what the automation has made of one type of event since the boot."""
        notes = self.command("persistent_notification/get")
        return [note for note in notes if note["title"] == title]

    def complaints(self):
        """Return the log's warnings and errors about this integration."""
        return [
            entry["message"]
            for entry in self.command("system_log/list")
            if "windowed_counter" in str(entry)
            and "has not been tested" not in str(entry)
        ]

    def run_main_job(self):
        """Three humidity readings above 55 in 15 minutes run an automation."""
        self.set_state("sensor.humidity", 50, friendly_name="Bathroom")
        self.create_counter(
            "threshold",
            {
                "name": "Pump",
                "target": {"entity_id": ["sensor.humidity"]},
                "above": 55,
                "count_when": "reading",
            },
            {"count_limit": 3, "window": {"minutes": 15}},
        )
        for reading in (56, 54, 58):
            self.set_state("sensor.humidity", reading, friendly_name="Bathroom")
        assert self.state("sensor.pump_count")["state"] == "2"
        assert not self.notifications("triggered")
        self.set_state("sensor.humidity", 61, friendly_name="Bathroom")
        assert len(wait_for(lambda: self.notifications("triggered"))) == 1
        assert not self.complaints()


@pytest.fixture
def boot(tmp_path):
    """Return a function that starts a fresh Home Assistant."""
    with ExitStack() as stack:
        yield lambda before=None, **options: stack.enter_context(
            prepared(Home(tmp_path / "config", CONFIG, **options), before)
        )


def prepared(home, before):
    if before:
        before(home.folder)
    return home


@pytest.fixture
def home(boot):
    return boot()
