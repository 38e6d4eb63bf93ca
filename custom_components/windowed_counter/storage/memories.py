"""What a counter's sources know of each entity."""

from collections.abc import Callable, Mapping

from ..engine.saved import Record
from ..sources.sink import Memory


class Memories:
    """Keeps a memory for each entity, and knows which of them are still to be saved."""

    def __init__(
        self, saved: Mapping[str, Memory], changed: Callable[[], None]
    ) -> None:
        self._by_entity = dict(saved)
        self._changed = changed
        self._outdated: dict[str, Callable[[], Memory | None]] = {}
        self._unsaved: set[str] = set()

    @property
    def by_entity(self) -> Mapping[str, Memory]:
        """Return each entity's memory."""
        while self._outdated:
            entity_id, describe = self._outdated.popitem()
            if (memory := describe()) is None:
                self._by_entity.pop(entity_id, None)
            else:
                self._by_entity[entity_id] = memory
            self._unsaved.add(entity_id)
        return self._by_entity

    def put(self, entity_id: str, describe: Callable[[], Memory | None]) -> None:
        """Take note that a memory has changed. It is asked for only when needed."""
        self._outdated[entity_id] = describe
        self._changed()

    def take_changes(self) -> list[Record]:
        """Return records of what has changed since the last call."""
        memories = self.by_entity
        unsaved, self._unsaved = self._unsaved, set()
        return [("memory", name, memories.get(name)) for name in unsaved]
