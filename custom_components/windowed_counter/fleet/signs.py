"""Tells from a device's entities whether it is away, and whether it has reported."""

from collections.abc import Mapping
from typing import Any, Final, Literal

from ..engine.model import HOUR, NEVER, SECOND
from .model import GONE, NO_VALUE, TELLING, TOGETHER, Away
from .traits import Traits

type Sign = Literal["change", "repeat"]

# This stands for a state that is known only to be an ordinary value.
_SOME_VALUE: Final = ""
# A connectivity sensor means something else, such as "the mop is attached", if its
# device changes a value so often within so long while the sensor is off.
_CHANGES_UNLINKED, _CHANGES_WITHIN = 3, 6 * HOUR


class Signs:
    """The states of a device's entities, and the last real value of each."""

    def __init__(self, traits: Traits) -> None:
        self._traits = traits
        self._states: dict[str, str | None] = {}
        self._values: dict[str, str] = {}
        # When a connectivity sensor turned off, if it has not turned on since.
        self._unlinked_at: int | None = None
        self._changes_unlinked: list[int] = []
        self._trusts_links = True

    def update(self, traits: Traits) -> None:
        """Take up a device's new set of entities."""
        self._traits = traits
        self._values = {e: v for e, v in self._values.items() if e in traits.voices}
        if not traits.links:
            self._unlinked_at = None

    @property
    def away(self) -> Away | None:
        """Return why the device is away, if it is."""
        if not GONE.isdisjoint(self._values.values()):
            return "dead"
        states = map(self._states.get, self._traits.deciding)
        if all(state in (None, "unavailable") for state in states):
            return "unavailable"
        return None if self._unlinked_at is None else "disconnected"

    @property
    def has_state(self) -> bool:
        """Return whether any entity exists."""
        return any(state is not None for state in self._states.values())

    @property
    def has_link_off(self) -> bool:
        """Return whether a connectivity sensor that is believed is off."""
        return self._trusts_links and "off" in map(self._values.get, self._traits.links)

    def skim(self, entity_id: str, state: str) -> bool:
        """Take a write from one ordinary value to another, or else return False."""
        if (
            state in TELLING
            or self._states.get(entity_id) in TELLING
            or entity_id in self._traits.links
        ):
            return False
        self._states[entity_id] = self._values[entity_id] = state
        return True

    def take(
        self, now: int, entity_id: str, state: str | None, before: str | None = None
    ) -> Sign | None:
        """Take an entity's write, and return what sign of life it is."""
        is_voice = entity_id in self._traits.voices
        if is_voice and before is not None and before not in NO_VALUE:
            self._states[entity_id] = self._values[entity_id] = before
        was, self._states[entity_id] = self._states.get(entity_id), state
        if state is None or state in NO_VALUE or not is_voice:
            return None
        last, self._values[entity_id] = self._values.get(entity_id), state
        if state != last and self._trusts_links and entity_id in self._traits.links:
            if state != "off":
                self._unlinked_at = None
            elif last is not None:
                self._unlinked_at = now
            return None
        if last is None or state in GONE:
            return None
        if state != last:
            return self._changed(now)
        # A value that follows a time without one may just have been restored, and an
        # event entity's state is the time of its last event.
        is_repeat = was == state and not entity_id.startswith("event.")
        is_link_off = state == "off" and entity_id in self._traits.links
        return "repeat" if is_repeat and not is_link_off else None

    def take_change(self, now: int, entity_id: str) -> Sign | None:
        """Take an entity's change to a value that is not known."""
        self._states[entity_id] = _SOME_VALUE
        # The changes of its other entities may have been skipped too.
        self._values = {
            each: value
            for each, value in self._values.items()
            if self._states.get(each) in TELLING or each in self._traits.links
        }
        return self._changed(now) if entity_id in self._traits.voices else None

    def _changed(self, now: int) -> Sign:
        times, turned_off = self._changes_unlinked, self._unlinked_at
        # The last values may trail the loss of the link, and several come at once.
        is_late = now - (-NEVER if turned_off is None else turned_off) > TOGETHER
        if self.has_link_off and is_late and not (times and now - times[-1] < SECOND):
            times[:] = [*(at for at in times if at > now - _CHANGES_WITHIN), now]
            if len(times) >= _CHANGES_UNLINKED:
                self._trusts_links, self._unlinked_at = False, None
        return "change"

    def saved(self, with_values: bool) -> dict[str, Any]:
        """Return what must outlast a restart. Ordinary values change too often."""
        values, links = self._values, self._traits.links
        return {
            "values": {e: v for e, v in values.items() if with_values or e in links},
            "unlinked_at": self._unlinked_at,
            "trusts_links": self._trusts_links,
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Carry on from what `saved` returned."""
        self._values = dict(saved["values"])
        self._unlinked_at = saved["unlinked_at"]
        self._trusts_links = saved["trusts_links"]
        self.update(self._traits)
