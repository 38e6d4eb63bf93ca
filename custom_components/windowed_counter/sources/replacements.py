"""Notices that a renamed entity has been replaced under its former ID.

A counter follows an entity to its new ID. But people also rename a dead device to
`…_old` so that its successor can take the ID, and then the counter hears nothing.
"""

from homeassistant.core import (
    CALLBACK_TYPE,
    Event,
    EventStateChangedData,
    HomeAssistant,
    State,
    callback,
)
from homeassistant.helpers.event import async_track_state_change_event

from ..engine.detectors.base import DROPOUTS
from ..settings.errors import Problems
from .names import name_of_key


class ReplacementCheck:
    """Reports a renamed entity that is silent while another one has its former ID."""

    def __init__(
        self, hass: HomeAssistant, problems: Problems, entity_id: str, former_id: str
    ) -> None:
        self._hass = hass
        self._problems = problems
        self._entity_id = entity_id
        self._former_id = former_id
        # The successor has changed its value since the renamed entity last did.
        self._outdone = False
        self._stop_listening: CALLBACK_TYPE = async_track_state_change_event(
            hass, (entity_id, former_id), self._state_changed
        )
        self._check()

    @callback
    def stop(self) -> None:
        """Stop listening, and clear the problem."""
        self._stop_listening()
        self._problems.clear("source_replaced", self._entity_id)

    @callback
    def _state_changed(self, event: Event[EventStateChangedData]) -> None:
        old, new = _value(event.data["old_state"]), _value(event.data["new_state"])
        if old != new and None not in (old, new):
            self._outdone = event.data["entity_id"] == self._former_id
        elif event.data["entity_id"] == self._former_id and not event.data["new_state"]:
            self._outdone = False
        self._check()

    def _check(self) -> None:
        states = self._hass.states
        successor = states.get(self._former_id)
        is_silent = self._outdone or _value(states.get(self._entity_id)) is None
        if successor and is_silent and not successor.attributes.get("restored"):
            self._problems.report(
                "source_replaced",
                self._entity_id,
                source=name_of_key(self._hass, self._entity_id),
                entity_id=self._entity_id,
                former_id=self._former_id,
            )
        else:
            self._problems.clear("source_replaced", self._entity_id)


def _value(state: State | None) -> str | None:
    return None if state is None or state.state in DROPOUTS else state.state
