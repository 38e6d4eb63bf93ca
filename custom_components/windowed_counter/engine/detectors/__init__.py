"""Decides which of an entity's reports are candidates.

Live states and recorded rows pass through the same detectors, one for each entity.
An entity that is unavailable, unknown or missing has dropped out. It has no value
then, so a detector compares its next value with the last one that it had.
"""

from .base import Detector
from .changes import ChangeDetector, StateFilter
from .numbers import Converter, NumberDetector, ThresholdFilter
from .presses import PressDetector, is_pressed

type Filter = StateFilter | ThresholdFilter


def detector_for(
    wanted: Filter, entity_id: str, since: int, convert: Converter
) -> Detector:
    """Return a detector for an entity that is followed from wall time `since`."""
    if isinstance(wanted, ThresholdFilter):
        return NumberDetector(wanted, convert)
    if wanted.attribute is None and is_pressed(entity_id):
        return PressDetector(wanted, entity_id, since)
    return ChangeDetector(wanted)
