"""What all detectors share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from enum import StrEnum
from typing import Any, Final, Literal

type Attributes = Mapping[str, Any]

type Stage = Literal["joining", "starting", "running", "stopping"]
"""When a report is made. `joining` is the state that an entity has already when a
counter begins to follow it. The others are the stages of Home Assistant's own life."""

DROPOUTS: Final = frozenset({"unavailable", "unknown"})


class Finding(StrEnum):
    """What a detector makes of a report. The debug log shows these words."""

    CANDIDATE = "it is a candidate"
    BASELINE = "there is no earlier value to compare it with"
    STARTING = "Home Assistant or the counter is starting, so it is only a baseline"
    STOPPING = "Home Assistant is stopping"
    PLACEHOLDER = "its integration is not loaded, which is not the device's doing"
    NO_VALUE = "the entity has no value"
    AT_REST = "the empty state is a rest"
    UNCHANGED = "the value has not changed"
    NOT_WANTED = "it does not match To and From"
    OLD_PRESS = "it is not a new press"
    NOT_A_NUMBER = "it is not a number"
    NEW_UNIT = "it is in a unit that cannot be converted, so it is only a baseline"
    OUTSIDE = "it is outside the range, or a state that breaks the row"
    NOT_REARMED = "the value has not been far enough outside the range since it crossed"


class Detector(ABC):
    """Follows one entity."""

    def __init__(self, attribute: str | None) -> None:
        # The attribute that holds the value, or None where the state does.
        self.attribute = attribute
        # The value in the latest report, as the entity spelled it.
        self.value = ""
        # The wall time of that report.
        self.at = 0.0
        # Whether readings are counted, and the last one was in the range.
        self.is_in_range = False
        # Whether the latest baseline would have counted, had Home Assistant been
        # running.
        self.would_have_counted = False

    def observe(
        self,
        state: str,
        attributes: Attributes,
        at: float,
        repeat: bool = False,
        stage: Stage = "running",
    ) -> Finding:
        """Judge a report made at wall time `at`.

        `repeat` says that the entity reported again and nothing at all had changed.
        """
        if stage == "stopping":
            # Integrations close one by one, so templates fall back to their defaults.
            return Finding.STOPPING
        if state == "unavailable" and attributes.get("restored"):
            self.interrupt()
            return Finding.PLACEHOLDER
        self.value, self.at = self._read(state, attributes), at
        if stage != "running":
            self.would_have_counted = self._take_baseline(attributes)
            return Finding.STARTING
        return self._judge(attributes, repeat)

    def interrupt(self) -> None:  # noqa: B027
        """Take note of a restart or a reload, in which the entity was not heard."""

    @abstractmethod
    def memory(self) -> dict[str, Any]:
        """Return what a later detector needs to carry on from this one."""

    @abstractmethod
    def recall(self, memory: Mapping[str, Any]) -> None:
        """Carry on from an earlier detector, which may have had other options.

        Whatever was None in that detector's memory is absent here.
        """

    @abstractmethod
    def gist(self) -> Hashable:
        """Return the part of the memory that decides whether the next report counts.

        The memory has to be saved only when this changes, so a sensor that wanders
        far from its bound costs the disk nothing.
        """

    @abstractmethod
    def is_running(self) -> bool | None:
        """Return whether `self.value` is part of a run, or None if it is no value."""

    @abstractmethod
    def _take_baseline(self, attributes: Attributes) -> bool:
        """Take `self.value` as the one to compare with. Return if it could count."""

    @abstractmethod
    def _judge(self, attributes: Attributes, repeat: bool) -> Finding:
        """Judge `self.value`."""

    def _read(self, state: str, attributes: Attributes) -> str:
        if self.attribute is None or state == "unavailable":
            return state
        value = attributes.get(self.attribute)
        return "unknown" if value is None else str(value)
