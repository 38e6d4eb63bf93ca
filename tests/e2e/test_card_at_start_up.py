"""Pages that are open, or are opened, while Home Assistant starts."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from devtools import ROOT
from devtools.browser import add_dashboard
from devtools.instance import wait_for
from tests.e2e.helpers import configure

# Home Assistant sets up an integration of this name after the frontend, and before any
# helper. This stand-in holds start-up there for as long as a file exists.
EARLY = "mqtt_eventstream"
HOLDER = """
import asyncio
from pathlib import Path


async def async_setup(hass, config):
    hold = Path(hass.config.path("hold"))
    while hold.exists():
        hold.with_name("holding").touch()
        await asyncio.sleep(0.05)
    return True
"""


def add_holder(folder):
    package = folder / "custom_components" / EARLY
    package.mkdir()
    (package / "__init__.py").write_text(HOLDER)
    manifest = {"domain": EARLY, "name": "Holder", "version": "1.0.0"}
    (package / "manifest.json").write_text(json.dumps(manifest))
    configure(folder, {EARLY: {}})


@pytest.fixture
def home(boot):
    return boot(add_holder)


@contextmanager
def restarting(home):
    """Restart, and stay at the point where pages are served but no counter exists."""
    home.stop()
    (home.folder / "hold").touch()
    with ThreadPoolExecutor(1) as thread:
        started = thread.submit(home.start)
        try:
            wait_for((home.folder / "holding").exists, 120)
            yield
        finally:
            (home.folder / "hold").unlink()
        started.result()


def test_pages_recover_without_a_reload(home, new_page):
    home.create_counter("action", {"name": "Pump"}, {"count_limit": 5})
    home.act("count", "sensor.pump")
    path = add_dashboard(home, [{"entity": "sensor.pump"}])
    before, during = new_page(), new_page()
    before.goto(path)
    expect(before.locator("header .score")).to_have_text("1 / 5")
    # Only the second page has the manual's resource, which fetches the card late.
    (loader,) = re.findall("data:text/.+", (ROOT / "docs/reference.md").read_text())
    home.command("lovelace/resources/create", res_type="module", url=loader)

    with restarting(home):
        during.goto(path)
        expect(during.locator("hui-error-card")).to_be_attached()
        before.wait_for_function(
            """() => {
                const { hass } = document.querySelector("home-assistant");
                return hass.connected && hass.config.state !== "RUNNING";
            }"""
        )
        status = before.locator("windowed-counter-card .status")
        expect(status).to_have_text("Waiting for the counter to start…")

    home.act("count", "sensor.pump")
    for page in (before, during):
        expect(page.locator("header .score")).to_have_text("2 / 5")
        expect(page.locator("windowed-counter-card .word")).to_have_text("Counting")
    assert not home.complaints()
