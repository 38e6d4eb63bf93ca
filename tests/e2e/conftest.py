"""Real Home Assistant processes."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from devtools.browser import chromium, open_page
from devtools.instance import claim_port, wait_for
from devtools.launcher import LOOPBACK
from tests.e2e.helpers import Home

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


@pytest.fixture
def broker(tmp_path):
    """Run Mosquitto on loopback, and return its port and its log."""
    # Debian puts it where only root's path looks.
    program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("Mosquitto is not installed")
    port, config, log = claim_port(), tmp_path / "broker.conf", tmp_path / "broker.log"
    config.write_text(
        f"listener {port} {LOOPBACK}\nallow_anonymous true\n"
        "log_type error\nlog_type information\nlog_type subscribe\n"
    )
    with log.open("w") as file:
        process = subprocess.Popen([program, "-c", config], stderr=file)
    try:
        wait_for(lambda: " running" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield port, log
    finally:
        process.terminate()
        process.wait(30)
