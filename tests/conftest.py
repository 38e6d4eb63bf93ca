"""Fixtures for the tests that run Home Assistant in this process."""

import logging

import pytest

import custom_components  # noqa: F401  (before the plugin's own can take the name)

from .home import START, Home

# The plugin turns on a line for each step of a setup, and for each SQL statement.
logging.getLogger().setLevel(logging.WARNING)
logging.getLogger("sqlalchemy.engine").setLevel(logging.WARNING)


def pytest_itemcollected(item):
    """Leave the tests that start a database server for a release."""
    if item.path.name == "test_servers.py":
        item.add_marker(pytest.mark.release)


@pytest.fixture
def frozen(freezer):
    freezer.move_to(START)
    return freezer


@pytest.fixture
def hass_config_dir(tmp_path):
    """Give each test's counters a folder of their own for their files."""
    return str(tmp_path)


@pytest.fixture
async def home(frozen, hass, enable_custom_integrations):
    await hass.config.async_set_time_zone("UTC")
    return Home(hass, frozen)


@pytest.fixture
def recorded_home(frozen, recorder_mock, home):
    """Return a home with a real SQLite recorder."""
    return home


@pytest.fixture(autouse=True)
def enable_event_loop_debug():
    """Keep asyncio's debug mode off. It records a stack trace for every callback."""
