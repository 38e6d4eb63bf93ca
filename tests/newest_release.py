"""Lets the locked test plugin run on a later Home Assistant than it was made for.

`scripts/test-releases` has pytest load this before the plugin.
"""

# Home Assistant must be imported before the plugin imports `httpx`.
from homeassistant.components import logger
from homeassistant.components.logger import helpers

# The plugin looks for this function in the module that it has moved out of.
vars(logger).setdefault(
    "_clear_logger_overwrites", vars(helpers).get("_clear_logger_overwrites")
)
