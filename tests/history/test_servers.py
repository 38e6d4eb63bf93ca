"""The queries give the same answers on the servers that the test starts itself."""

import pytest
from freezegun.api import FakeDatetime
from homeassistant.helpers.recorder import get_instance
from pymysql import converters
from pytest_homeassistant_custom_component.patch_time import HAFakeDatetime
from pytest_socket import socket_allow_hosts

from devtools.databases import SERVERS

from . import test_devices, test_learning, test_outline


@pytest.fixture(params=SERVERS)
def recorder_db_url(request, monkeypatch):
    start, is_installed = SERVERS[request.param]
    if not is_installed:
        pytest.skip(f"{request.param} is not installed")
    # MariaDB's driver is plain Python, so the test must allow its server's socket.
    socket_allow_hosts(["127.0.0.1"], allow_unix_socket=True)
    # The driver goes by a value's exact type, which a frozen clock changes.
    for frozen in (FakeDatetime, HAFakeDatetime):
        monkeypatch.setitem(converters.conversions, frozen, converters.escape_datetime)
    with start() as server:
        yield server.url


@pytest.mark.parametrize(
    "check",
    [
        test_outline.check_telling_rows,
        test_outline.check_forced_updates,
        test_devices.check_dropouts_against_live_counting,
        test_devices.check_silences,
        test_learning.check_devices_learn,
    ],
)
async def test_on_a_server(recorded_home, check):
    assert get_instance(recorded_home.hass).dialect_name in ("mysql", "postgresql")
    await check(recorded_home)
