"""A hash of the options that say what is counted. A new hash clears the counts.

It takes options by name, and leaves out those that are empty or at their default. So
a new option changes no existing fingerprint, as long as its default is what counters
did before.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import fields
from hashlib import sha256
from typing import Any

from homeassistant.helpers import config_validation as cv

from .parts import is_enabled, plain_part


def fingerprint(options: Mapping[str, Any]) -> str:
    """Return a hash that does not depend on the options' order."""
    chosen = {name: value for name, value in options.items() if value not in (None, [])}
    return sha256(
        json.dumps(chosen, sort_keys=True, default=_as_json).encode()
    ).hexdigest()


def _as_json(value: Any) -> Any:
    """Return a set in order, and a date or a time from YAML as its text."""
    return sorted(value) if isinstance(value, set | frozenset) else str(value)


def chosen_fields(options: Any) -> dict[str, Any]:
    """Return those fields of a dataclass that are not at their default."""
    return {
        field.name: value
        for field in fields(options)
        if (value := getattr(options, field.name)) != field.default
    }


def unordered(target: Mapping[str, Any]) -> dict[str, Any]:
    """Return a target with sets in place of its lists."""
    return {
        kind: unordered(ids) if isinstance(ids, dict) else set(ids)
        for kind, ids in target.items()
    }


def what_fires(triggers: Any, readers: str, keys_matter: bool) -> list[str]:
    """Return the enabled triggers, with no name or ID that the counting ignores.

    `readers` is the text of the conditions and the key template, which may use either.
    A trigger's place is its ID unless it has one, and that is the key of a firing that
    has no entity.
    """
    flat = [
        trigger
        for item in cv.ensure_list(triggers)
        for trigger in cv.ensure_list(item.get("triggers", item))
    ]
    reads_id = re.search(r"\bidx?\b", readers)
    firing = []
    for place, trigger in enumerate(flat):
        part = plain_part(trigger)
        name = part.pop("id", str(place))
        if reads_id or (keys_matter and not part.keys() & {"entity_id", "target"}):
            part["id"] = name
        if re.search(r"\balias\b", readers):
            part["alias"] = trigger.get("alias")
        if is_enabled(trigger):
            firing.append(json.dumps(part, sort_keys=True, default=_as_json))
    return sorted(firing)
