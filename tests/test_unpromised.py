"""A counter loads and counts although something that nobody promised us has gone."""

import sys
from importlib import import_module
from pathlib import Path

import pytest
from homeassistant.config_entries import ConfigEntryState

import custom_components

from .home import DOMAIN, watching

PACKAGE = f"custom_components.{DOMAIN}"
RECORDER = "homeassistant.components.recorder"
HELPERS = "homeassistant.helpers"
EXTRACTORS = "async_extract_entities async_extract_devices async_extract_targets"


@pytest.fixture
def home(recorded_home, monkeypatch):
    """Return a home that will import the integration afresh."""

    def loaded():
        return [name for name in sys.modules if name.startswith(PACKAGE)]

    monkeypatch.setattr(custom_components, DOMAIN, import_module(PACKAGE))
    for name in loaded():
        monkeypatch.delitem(sys.modules, name)
    yield recorded_home
    for name in loaded():
        del sys.modules[name]


@pytest.mark.parametrize(
    ("module", "names"),
    [
        (f"{RECORDER}.entity_options", ""),
        (f"{RECORDER}.core", ""),
        (f"{RECORDER}.db_schema", ""),
        (f"{RECORDER}.models", ""),
        ("sqlalchemy.exc", "SQLAlchemyError"),
        (f"{HELPERS}.recorder", "get_instance"),
        (f"{HELPERS}.recorder", "session_scope"),
        (f"{HELPERS}.selector", "NumberSelector NumberSelectorMode StateSelector"),
        (f"{HELPERS}.trace", "trace_clear"),
        (f"{HELPERS}.condition", EXTRACTORS),
        (f"{HELPERS}.trigger", EXTRACTORS),
        ("homeassistant.components.mqtt", ""),
    ],
)
async def test_a_counter_loads_without(home, monkeypatch, module, names):
    # Home Assistant's own code would have moved along with the name.
    import_module("homeassistant.components.sensor.recorder")
    for name in names.split():
        monkeypatch.delattr(f"{module}.{name}")
    if not names:
        monkeypatch.setitem(sys.modules, module, None)
    for path in Path(import_module(PACKAGE).__file__).parent.glob("[a-z]*.py"):
        import_module(f"{PACKAGE}.{path.stem}")

    await home.report("switch.motor", "off")
    entry = await home.add(**watching("switch.motor", to=["on"]), rule="too_often")
    await home.fill()
    await home.report("switch.motor", "on")
    assert (entry.state, home.count) == (ConfigEntryState.LOADED, 1)
