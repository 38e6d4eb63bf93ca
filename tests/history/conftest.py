"""The recorder's settings for the tests of the history."""

import pytest


@pytest.fixture
def recorder_config():
    return {"exclude": {"entity_globs": ["sensor.secret*", "binary_sensor.secret"]}}
