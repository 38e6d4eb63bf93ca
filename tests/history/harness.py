"""Restarts Home Assistant, as far as a counter and the recorder can tell."""

from homeassistant.components.recorder.db_schema import RecorderRuns
from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import CoreState, Event
from homeassistant.helpers.recorder import get_instance, session_scope
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)


async def stop(home):
    """Record a stop, and unload the counter."""
    get_instance(home.hass).queue_task(Event(EVENT_HOMEASSISTANT_STOP))
    await home.unload()


async def boot(home):
    """Record a boot, and load the counter. The start-up is not over yet."""

    def record(time):
        with session_scope(hass=home.hass) as session:
            session.add(RecorderRuns(start=time, created=time))

    await async_wait_recording_done(home.hass)
    await get_instance(home.hass).async_add_executor_job(record, dt_util.utcnow())
    home.hass.set_state(CoreState.not_running)
    await home.load()


async def reboot(home, down):
    """Be down for some seconds. A door opens during the start-up."""
    await home.wait(0.5)
    await stop(home)
    await home.wait(down)
    await boot(home)
    await home.report("binary_sensor.a", "off", "on")
    await home.wait(1)
    # The recorder hears this through the bus.
    await home.finish_booting()
