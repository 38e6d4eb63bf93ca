"""What sort of device a profile describes."""

from typing import Final

from ..engine.detectors.presses import is_pressed
from ..engine.model import HOUR
from .model import Entity, Profile

_SAFETY: Final = frozenset({"moisture", "smoke", "gas", "carbon_monoxide"})
_CLIMATE: Final = frozenset({"temperature", "humidity"})
_PEOPLE: Final = frozenset(
    {"motion", "occupancy", "presence", "door", "window", "opening"}
)


def is_link(entity: Entity) -> bool:
    """Return whether an entity says if its device is connected."""
    return entity.device_class == "connectivity"


def is_own_voice(entity_id: str) -> bool:
    """Return whether it is the device that writes an entity.

    Its buttons are pressed from here, and news of its firmware comes from a server.
    """
    domain = _domain(entity_id)
    return domain == "event" or not (domain == "update" or is_pressed(entity_id))


class Traits:
    """The facts about a device that decide how it is judged."""

    def __init__(self, profile: Profile) -> None:
        entities = profile.entities
        nearest = min(map(_remoteness, entities))
        deciding = [each for each in entities if _remoteness(each) == nearest]
        domains = {_domain(each.entity_id) for each in deciding}
        classes = {each.device_class for each in deciding}

        # The device is away while all of these entities are unavailable.
        self.deciding = frozenset(each.entity_id for each in deciding)
        self.links = frozenset(each.entity_id for each in entities if is_link(each))
        self.voices = frozenset(filter(is_own_voice, (e.entity_id for e in entities)))
        self.is_safety = any(
            _domain(each.entity_id) == "binary_sensor" and each.device_class in _SAFETY
            for each in entities
        )
        is_tracked = any(_domain(e.entity_id) == "device_tracker" for e in entities)
        # A router's guest has nothing but a setting, and a camera has a tracker too.
        self.is_carried = not self.is_safety and (
            (is_tracked and "camera" not in domains)
            or all(each.category == "config" for each in entities)
        )
        # People cut the power to lights and players.
        self.is_switched = not self.is_safety and (
            "media_player" in domains or domains == {"light"}
        )
        self.senses_people = not classes.isdisjoint(_PEOPLE)
        self.only_measures = domains == {"sensor"}
        is_slow = classes & (_SAFETY | _CLIMATE) and not self.senses_people
        # A device whose usual silence is longer than this reports only when it is used.
        self.slowest_pace = (26 if is_slow else 4) * HOUR


def _domain(entity_id: str) -> str:
    return entity_id.partition(".")[0]


def _remoteness(entity: Entity) -> tuple[bool, bool]:
    """Rank an entity by how likely it is to stay available when its device is gone."""
    return is_link(entity), bool(entity.category)
