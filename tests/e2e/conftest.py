"""Real Home Assistant processes."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from devtools.browser import chromium, open_page
from devtools.instance import Instance, wait_for

expect.set_options(timeout=20_000)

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


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser, home):
    """Return a function that opens a page, whose errors from our code fail the test."""
    pages, errors = [], []

    def note(line):
        # A page may ask for a script while Home Assistant is starting.
        if line.type == "error" and "Failed to load resource" not in line.text:
            errors.append(f"{line.text} {line.location}")

    def new_page(tokens=None, **options):
        page = open_page(browser, home, tokens, **options)
        page.on("pageerror", lambda error: errors.append(f"{error} {error.stack}"))
        page.on("console", note)
        pages.append(page)
        return page

    yield new_page
    for page in pages:
        page.context.close()
    assert not [error for error in errors if re.search("windowed_counter[/.]", error)]
