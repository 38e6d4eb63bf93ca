"""What is wrong with one automation's file costs no other, and nothing is left over."""

import gc
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from homeassistant.const import (
    EVENT_HOMEASSISTANT_FINAL_WRITE,
    EVENT_HOMEASSISTANT_STOP,
)

from custom_components.windowed_counter.inline.counters import (
    InlineCounter,
    async_inline_counters,
)

from ..home import DOMAIN
from .helpers import RECORD, at_most, automation, burst, counting, files, ring

LIMIT = at_most(count_limit=3, window=3600)
GUARDS = {
    "condition": automation([LIMIT]),
    "if": automation(actions=[{"if": LIMIT, "then": RECORD}]),
}


@pytest.fixture
def boot(home, reload):
    """Stop the automations' counters, and start others from their files."""

    async def boot(*automations):
        await reload()
        await home.fire(EVENT_HOMEASSISTANT_STOP)
        await home.fire(EVENT_HOMEASSISTANT_FINAL_WRITE)
        home.hass.data.pop(f"{DOMAIN}_inline", None)
        await async_inline_counters(home.hass)
        await reload(*automations)

    return boot


@contextmanager
def unreadable(path):
    """Refuse to open a file. Its mode would not do, as the tests may run as root."""
    real, refused = Path.open, []

    def refuse(self, *args, **kwargs):
        if self == path:
            with real(path, "rb") as file:
                refused.append(file.read())
            raise PermissionError(13, "Permission denied")
        return real(self, *args, **kwargs)

    with patch.object(Path, "open", refuse):
        yield
    assert path.read_bytes() == refused[0]


@pytest.mark.parametrize("guard", GUARDS)
async def test_a_limit_is_shut_until_its_file_can_be_read(home, boot, guard):
    limited = GUARDS[guard] | {"alias": "Doorbell"}
    calls = await home.automate(limited)
    await burst(home, {}, {})
    await home.wait(1)
    with unreadable(*files(home)):
        await boot(limited, automation([LIMIT], event="other"))
        await burst(home, {}, {})
        await home.wait(31)
        assert len(calls) == 2
        assert home.issues["store_unreadable"]["name"] == "Doorbell"
        await burst(home, *[{}] * 5, event="other")
        assert len(calls) == 5
    await home.wait(31)
    await burst(home, {}, {}, {})
    assert (len(calls), home.issues) == (6, {})


@pytest.mark.parametrize(("meanwhile", "fired", "needed"), [(0, 0, 1), (4, 1, 2)])
async def test_a_trigger_counts_on_without_its_file(
    home, boot, reload, meanwhile, fired, needed
):
    calls = await home.automate(counting(window=3600))
    await ring(home, 1, 2)
    with unreadable(*files(home)):
        await boot(counting(window=3600))
        await reload(counting("b", window=3600))
        await ring(home, *range(meanwhile))
        assert (len(calls), home.issues["store_unreadable"]["name"]) == (fired, "b")
    await home.wait(31)
    assert not home.issues
    await boot(counting(window=3600))
    await ring(home, *range(needed - 1))
    assert len(calls) == fired
    await ring(home, 1)
    assert len(calls) == fired + 1


async def test_a_file_that_is_read_late_still_expires(home, boot):
    await home.automate(counting())
    await ring(home, 1)
    with unreadable(*files(home)):
        await boot()
        assert "cannot be named" in home.issues["store_unreadable"]["automations"]
    await home.wait(31)
    await home.wait(31)
    assert (files(home), home.issues) == ([], {})


async def test_a_damaged_file_with_no_automation_is_copied_once(home, boot, tmp_path):
    await home.automate()
    path = tmp_path / ".storage" / f"{DOMAIN}.inline_x.journal"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"nonsense\n" * 3)
    for _ in range(3):
        await boot()
        await home.wait(1)
    assert [each.read_bytes() for each in files(home)] == [b"nonsense\n" * 3]
    assert list(home.issues) == ["store_damaged"]


async def test_edits_leave_no_counters_in_memory(home, reload):
    def counters():
        gc.collect()
        return sum(type(each) is InlineCounter for each in gc.get_objects())

    calls = await home.automate(counting())
    before = counters()
    await ring(home, 1, 2)
    for window in range(20, 30):
        await reload(counting(window=window))
        await ring(home, 1)
    await reload()
    gc.collect()
    await reload(counting())
    await ring(home, 3)
    assert len(calls) == 1
    await home.wait(100)
    assert counters() <= before
