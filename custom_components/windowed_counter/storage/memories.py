"""What a counter's sources know of each entity."""

from collections.abc import Callable, Mapping
from typing import Any

from ..engine.saved import Record


class Memories:
    """Keeps a memory for each entity, and knows which of them are still to be saved."""

    def __init__(
        self, saved: Mapping[str, Mapping[str, Any]], changed: Callable[[], None]
    ) -> None:
        self.by_entity = dict(saved)
        self._changed = changed
        self._unsaved: set[str] = set()

    def put(self, entity_id: str, memory: Mapping[str, Any] | None) -> None:
        """Keep an entity's memory, or forget it."""
        if memory == self.by_entity.get(entity_id):
            return
        if memory is None:
            del self.by_entity[entity_id]
        else:
            self.by_entity[entity_id] = memory
        self._unsaved.add(entity_id)
        self._changed()

    def take_changes(self) -> list[Record]:
        """Return records of what has changed since the last call."""
        unsaved, self._unsaved = self._unsaved, set()
        return [("memory", name, self.by_entity.get(name)) for name in unsaved]
