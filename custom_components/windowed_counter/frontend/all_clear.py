"""Finds the count at which a rule gives the all-clear."""

from bisect import bisect_left

from ..engine.rules import Rule
from ..settings.values import MAX_COUNT_LIMIT


def all_clear_at(rule: Rule) -> int | None:
    """Return the count that ends an episode, by asking the rule for its verdicts."""
    if not rule.has_episodes:
        return None

    def stays_on(count: int) -> bool:
        return rule.is_active(count, was_active=True, has_watched=True)

    counts = range(MAX_COUNT_LIMIT + 1)
    if stays_on(0):
        return bisect_left(counts, True, key=lambda count: not stays_on(count))
    return bisect_left(counts, True, key=stays_on) - 1
