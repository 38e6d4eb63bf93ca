"""A hash of the options that say what is counted. The counts are kept while it holds.

It takes options by name, and leaves out those that are empty or at their default. So
a new option changes no existing fingerprint, as long as its default is what counters
did before.
"""

import json
from collections.abc import Mapping
from dataclasses import fields
from hashlib import sha256
from typing import Any


def fingerprint(options: Mapping[str, Any]) -> str:
    """Return a hash that does not depend on the options' order."""
    chosen = {name: value for name, value in options.items() if value not in (None, [])}
    return sha256(
        json.dumps(chosen, sort_keys=True, default=sorted).encode()
    ).hexdigest()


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
