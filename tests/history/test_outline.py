"""Which of the recorder's rows are read, and as which inputs of a fleet."""

from threading import Event

import pytest
from homeassistant.core import CoreState
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_purge_done,
    async_wait_recording_done,
)

from custom_components.windowed_counter.fleet.model import Changed, Resumed, Wrote
from custom_components.windowed_counter.history.outline import (
    OutlineRequest,
    async_read_outline,
)

A, B, SECRET = "sensor.a", "sensor.b", "sensor.secret"
BUTTON, LINK = "button.a", "binary_sensor.link"
DAY = 86_400

pytestmark = pytest.mark.usefixtures("recorded_home")


async def write(home, *writes, **more):
    """Write each state at its second. None removes the entity."""
    for second, entity_id, state in writes:
        await home.jump(second)
        if state is None:
            home.hass.states.async_remove(entity_id)
        else:
            home.hass.states.async_set(entity_id, state, **more)


async def read(home, since, **more):
    """Return the inputs of one device from a second on, each with its second."""
    await async_wait_recording_done(home.hass)
    end = round(dt_util.utcnow().timestamp() * 1000)
    zero = end - round(home.now * 1000)
    keys = dict.fromkeys([A, B, SECRET, BUTTON, LINK], "device")
    question = OutlineRequest((zero + since * 1000, end), keys, {A, B}, {LINK}, **more)
    outline = await async_read_outline(home.hass, question)
    return [((time - zero) / 1000, item) for time, item in outline.until(Event())]


async def check_telling_rows(home):
    await write(home, (1, A, "0"), (2, B, "0"), (3, BUTTON, "0"), (4, LINK, "on"))
    await write(home, (101, BUTTON, "1"))
    for second in range(200, 1001, 200):
        await write(home, (second, A, str(second)), (second, B, str(second)))
    await write(home, (1100, A, "1000"), attributes={"battery": 5})
    await write(home, (2000, A, "1"), (2100, A, "2"), (2200, LINK, "off"))
    await write(home, (2300, A, "3"), (2400, LINK, "on"), (2500, A, "4"))
    await write(home, (2600, B, "Dead"), (4000, B, "5"), (6000, A, None))
    await write(home, (8000, A, "unknown"), (8100, A, "6"), (8200, A, "6"))
    assert await read(home, 100) == [
        (100, Resumed({A: "0", B: "0", BUTTON: "0", LINK: "on"})),
        (200, Changed(A)),
        (200, Changed(B)),
        (1000, Changed(A, 200_000)),
        (2000, Changed(A)),
        (2100, Changed(A, 100_000)),
        (2200, Wrote(LINK, "off", before="on")),
        (2300, Changed(A)),
        (2400, Wrote(LINK, "on", before="off")),
        (2500, Changed(A)),
        (2600, Wrote(B, "Dead", before="1000")),
        (4000, Wrote(B, "5", before="Dead")),
        (6000, Wrote(A, None, is_reload=True, before="4")),
        (8000, Wrote(A, "unknown")),
        (8100, Wrote(A, "6", before="unknown")),
        (8200, Wrote(A, "6", before="6")),
    ]


async def test_only_the_telling_rows_are_read(home):
    await check_telling_rows(home)


async def check_forced_updates(home):
    await write(home, (1, A, "0"), (200, A, "0"), (2000, A, "0"), force_update=True)
    await write(home, (2100, A, "1"), (4000, A, "1"), force_update=True)
    await write(home, (4100, B, "0"))
    changes = await read(home, 100, compares=True)
    assert changes[1:] == [(2100, Changed(A)), (4100, Wrote(B, "0"))]
    assert [at for at, _ in await read(home, 100)] == [100, 200, 2000, 2100, 4000, 4100]


async def test_a_forced_update_is_a_report_but_no_change(home):
    await check_forced_updates(home)


async def test_only_the_time_that_is_asked_for_is_read_finely(home):
    await write(home, *((second, A, str(second)) for second in range(0, 3600, 100)))
    fine_from = round(dt_util.utcnow().timestamp() - 500) * 1000
    inputs = await read(home, 50, grain=60_000, fine_from=fine_from)
    assert [at for at, _ in inputs][1:] == [
        100,
        1800,
        1900,
        2900,
        *range(3000, 3600, 100),
    ]


async def test_an_entity_without_rows_is_known_by_its_present_state(home):
    await write(home, (1, A, "old"), (2, B, "old"))
    await write(home, (5 * DAY, BUTTON, "1"))
    await write(home, (5 * DAY + 5, B, "old"), attributes={"battery": 5})
    await write(home, (5 * DAY + 7, SECRET, "1"), (5 * DAY + 9, B, "unavailable"))
    await async_wait_recording_done(home.hass)
    await home.hass.services.async_call("recorder", "purge", {"keep_days": 1}, True)
    await async_wait_purge_done(home.hass)
    # What has been purged is not taken for a silence.
    assert await read(home, 0) == [
        (5 * DAY, Resumed({A: "old", B: "old"})),
        (5 * DAY, Wrote(BUTTON, "1")),
        (5 * DAY + 7, Wrote(SECRET, "1")),
        (5 * DAY + 9, Wrote(B, "unavailable", before="old")),
    ]


async def test_a_start_that_left_no_record_of_its_boot_is_a_start_too(home):
    await write(home, (1, A, "0"), (2, B, "0"), (DAY, A, "1"))
    for down in (2 * DAY, 3 * DAY):
        await write(home, (down, A, None), (down, B, None))
        home.hass.set_state(CoreState.not_running)
        await write(home, (down + 60, A, "unknown"), (down + 60, B, "0"))
        await home.finish_booting()
    resumed = Resumed({A: "unknown", B: "0"}, is_start=True)
    assert (await read(home, 0))[-3:] == [
        (DAY, Changed(A)),
        (2 * DAY + 60, resumed),
        (3 * DAY + 60, resumed),
    ]
