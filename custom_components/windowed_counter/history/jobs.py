"""Does long work in a thread, and stops it when nobody waits for it any more.

Work that needs the recorder passes through here, so that it fails with a translated
error if the recorder is not loaded, or is not as we know it.
"""

from collections.abc import Callable, Iterable
from threading import Event
from typing import TYPE_CHECKING

from homeassistant.core import HomeAssistant

from ..engine.model import USUAL_LIMITS
from ..runner.runner import LIMITS
from ..settings.errors import CounterError

if TYPE_CHECKING:
    from homeassistant.components.recorder.core import Recorder

# The recorder's insides are not public. If they change, or if its requirements are
# missing, counters must still load.
_import_error: Exception | None = None
try:
    from . import database
except (ImportError, AttributeError) as err:
    _import_error = err


async def async_run_cancellable[T](
    owner: HomeAssistant | Recorder, job: Callable[[Event], T]
) -> T:
    """Run a job in its owner's executor. The job must stop once its event is set."""
    cancelled = Event()
    try:
        return await owner.async_add_executor_job(job, cancelled)
    finally:
        cancelled.set()


def only_recorded(hass: HomeAssistant, entity_ids: Iterable[str]) -> set[str]:
    """Return the entities that the recorder is not set to exclude."""
    _require_recorder(hass)
    return {each for each in entity_ids if database.is_entity_recorded(hass, each)}


async def async_query(
    hass: HomeAssistant, job: Callable[[database.Database, Event], None]
) -> None:
    """Run a job on the recorder's database, after the recorder has caught up."""
    _require_recorder(hass)
    most_rows = hass.data.get(LIMITS, USUAL_LIMITS).rows

    def query(cancelled: Event) -> None:
        with database.connect(hass, most_rows) as connected:
            job(connected, cancelled)

    recorder = database.get_instance(hass)
    try:
        await recorder.async_block_till_done()
        await async_run_cancellable(recorder, query)
    except AttributeError as err:
        # A column that we know is gone.
        raise CounterError("database_error", error=err) from err


def _require_recorder(hass: HomeAssistant) -> None:
    if "recorder" not in hass.config.components:
        raise CounterError("no_recorder")
    if _import_error:
        raise CounterError("database_error", error=_import_error)
