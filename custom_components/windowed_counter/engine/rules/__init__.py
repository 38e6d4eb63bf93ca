"""The five questions that a counter can answer. Each rule owns what it does."""

from typing import Final

from ..model import RuleName, Settings
from .base import Rule, Tally
from .flagged import Flagged
from .pulses import AtMost, Nth
from .too_often import TooOften
from .too_rarely import TooRarely

RULES: Final[dict[RuleName, type[Rule]]] = {
    "nth": Nth,
    "too_often": TooOften,
    "too_rarely": TooRarely,
    "at_most": AtMost,
    "tally": Tally,
}


def rule_of(settings: Settings) -> Rule:
    """Return the rule that some settings call for."""
    rule = Flagged if settings.is_judged else RULES[settings.rule]
    return rule(settings.count_limit, settings.clear_at)
