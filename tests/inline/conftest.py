"""Automations that can be changed and reloaded."""

from unittest.mock import patch

import pytest

from ..home import Home


class InlineHome(Home):
    @property
    def issues(self):
        """Return the repairs by their kind, however they are worded."""
        issues = super().issues
        return {key.removeprefix("inline_"): issues[key] for key in issues}


@pytest.fixture
async def home(frozen, hass, enable_custom_integrations):
    await hass.config.async_set_time_zone("UTC")
    return InlineHome(hass, frozen)


@pytest.fixture
def reload(home):
    async def reload(*automations):
        config = {"automation": list(automations)}
        with patch("homeassistant.config.load_yaml_config_file", return_value=config):
            await home.hass.services.async_call("automation", "reload", blocking=True)
        await home.settle()

    return reload
