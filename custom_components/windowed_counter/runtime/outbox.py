"""The events that wait to be fired."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from homeassistant.core import Context, HomeAssistant

from ..const import (
    EVENT_CLEARED,
    EVENT_COMMAND,
    EVENT_OTHER,
    EVENT_QUERY,
    EVENT_TRIGGERED,
)
from ..engine.model import Record
from ..runner.envelope import Envelope

# These events are fired a second time under a name that the recorder keeps.
_RECORDED = {"triggered": EVENT_TRIGGERED, "cleared": EVENT_CLEARED}
_LOGGED = ("entity_id", "name", "type", "value")


class Outbox:
    """Fires events in order. Until automations listen, it holds and saves them."""

    def __init__(
        self,
        hass: HomeAssistant,
        held: Iterable[Envelope],
        word: Callable[[Envelope], Envelope],
    ) -> None:
        self.is_open = False
        self.trigger_listeners: list[Callable[[Envelope, Context], None]] = []
        # These hear each trigger and each clear, once it has a title and a message.
        self.notice_listeners: list[Callable[[Envelope, Context], None]] = []
        self.waiting: deque[tuple[Envelope, Context, float | None]] = deque(
            (envelope, Context(), None) for envelope in held
        )
        self._bus = hass.bus
        self._word = word
        self._saved = len(self.waiting)

    def add(self, envelope: Envelope, context: Context) -> None:
        """Queue an event."""
        # A recorded event is dated before the entities are written, or else the logbook
        # would take those writes for its cause.
        fired = time.time() if envelope["type"] in _RECORDED else None
        self.waiting.append((envelope, context, fired))

    def add_command(
        self, envelope: Envelope, key: str | None, context: Context
    ) -> None:
        """Queue the one event that gives a command its line in the logbook."""
        data = {name: envelope[name] for name in _LOGGED if name in envelope}
        self.waiting.append(({**data, "key": key, "command": True}, context, None))

    def open(self, entity_id: str) -> None:
        """Let the events go, with the entity ID that the counter has by now."""
        self.is_open = True
        self.waiting = deque(
            ({**envelope, "entity_id": entity_id}, context, fired)
            for envelope, context, fired in self.waiting
        )

    def fire_next(self) -> None:
        """Fire the oldest event."""
        envelope, context, fired = self.waiting.popleft()
        if "command" in envelope:
            self._bus.async_fire(EVENT_COMMAND, envelope, context=context)
            return
        event = envelope["type"]
        if event in _RECORDED:
            envelope = envelope | self._word(envelope)
            for listener in self.notice_listeners:
                listener(envelope, context)
        if event == "triggered":
            for listener in self.trigger_listeners:
                listener(envelope, context)
        if name := _RECORDED.get(event):
            self._bus.async_fire(name, envelope, context=context, time_fired=fired)
        name = EVENT_QUERY if event == "query" else EVENT_OTHER
        self._bus.async_fire(name, envelope, context=context)

    def take_changes(self) -> list[Record]:
        """Return records that save the events being held, or drop those let go."""
        saved, self._saved = self._saved, 0 if self.is_open else len(self.waiting)
        if self.is_open:
            return [("held", str(number), None) for number in range(saved)]
        unsaved = enumerate(islice(self.waiting, saved, None), saved)
        return [("held", str(number), event[0]) for number, event in unsaved]
