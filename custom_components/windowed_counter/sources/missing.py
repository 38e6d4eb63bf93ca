"""The repair for a source that no longer exists."""

from typing import Any

from homeassistant.core import CALLBACK_TYPE, CoreState, Event, callback
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.start import async_at_started

from ..runtime.runtime import Runtime
from .target import Target, combine


@callback
def async_check_missing(runtime: Runtime, target: Target, number: int = 0) -> None:
    """Raise or clear the repair, but not while start-up is still adding entities."""
    if runtime.hass.state is not CoreState.running:
        return
    if missing := target.missing():
        runtime.issues.report("source_missing", number, sources=", ".join(missing))
    else:
        runtime.issues.clear("source_missing", number)


@callback
def async_watch_missing(runtime: Runtime, target: Target, number: int) -> CALLBACK_TYPE:
    """Keep the repair current for a target that nothing else follows."""

    @callback
    def check(*_: Any) -> None:
        async_check_missing(runtime, target, number)

    @callback
    def state_changed(event: Event[Any]) -> None:
        if event.data["old_state"] is None or event.data["new_state"] is None:
            check()

    return combine(
        target.async_track(check),
        async_track_state_change_event(
            runtime.hass, target.selected.referenced, state_changed
        ),
        async_at_started(runtime.hass, check),
    )
