"""Reads the option that says where a counter's notices go."""

from collections.abc import Mapping
from typing import Any, Final

from homeassistant.core import valid_entity_id

from ..engine.model import RuleName
from .errors import InvalidValue
from .options import DEFAULTS
from .values import parse_choice, parse_texts

# `at_most` triggers whenever all is well, and `tally` never triggers.
NOTIFYING_RULES: Final = ("nth", "too_often", "too_rarely")


def parse_notify(raw: Mapping[str, Any]) -> list[str]:
    """Return the notify entities, each once, from a list or from text with commas."""
    typed = ",".join(parse_texts(raw.get("notify"))).lower().split(",")
    entity_ids = list(dict.fromkeys(parse_texts(typed)))
    rule = parse_choice("rule", raw.get("rule", DEFAULTS["rule"]), RuleName)
    if entity_ids and rule not in NOTIFYING_RULES:
        raise InvalidValue("notify", "rule_takes_no_notify")
    for entity_id in entity_ids:
        if not (entity_id.startswith("notify.") and valid_entity_id(entity_id)):
            raise InvalidValue("notify", "invalid_notify", value=entity_id)
    return entity_ids
