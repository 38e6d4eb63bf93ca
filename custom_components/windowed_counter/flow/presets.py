"""The counters that the first menu offers ready-made, by the name of their step."""

from collections.abc import Mapping
from typing import Any, Final

# These are set high enough for phones, TVs and bulbs to give few needless notices.
FLAKY_LIMIT: Final = 12
FLAKY_CLEAR_AT: Final = 3
FLAKY_WINDOW: Final = {"hours": 24}
QUIET_WINDOW: Final = {"days": 7}
# Only a device's latest report means anything, so these options have no use there.
NOT_FOR_REPORTS: Final = frozenset({"count_limit", "clear_at", "min_gap"})

PRESETS: Final[dict[str, dict[str, Any]]] = {
    "quiet_devices": {
        "rule": "too_rarely",
        "kind": "device",
        "count_when": "report",
        "grouping": "separate",
        "window_mode": "automatic",
        "window": QUIET_WINDOW,
    },
    "flaky_devices": {
        "rule": "too_often",
        "kind": "device",
        "count_when": "dropout",
        "grouping": "separate",
        "count_limit": FLAKY_LIMIT,
        "clear_at": FLAKY_CLEAR_AT,
        "window": FLAKY_WINDOW,
    },
}


def hears_devices(options: Mapping[str, Any]) -> bool:
    """Return whether a form's options so far count the reports of whole devices."""
    return options.get("kind") == "device" and options.get("count_when") == "report"
