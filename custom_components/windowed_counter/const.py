"""Names that several modules share."""

from typing import Final

DOMAIN: Final = "windowed_counter"
# With this attribute, an entity's dialog shows the card's face.
DIALOG: Final = {"custom_ui_more_info": "windowed-counter-more-info"}

EVENT_TRIGGERED: Final = f"{DOMAIN}_triggered"
EVENT_CLEARED: Final = f"{DOMAIN}_cleared"
EVENT_COMMAND: Final = f"{DOMAIN}_command"
EVENT_QUERY: Final = f"{DOMAIN}_query"
EVENT_OTHER: Final = f"{DOMAIN}_event"

# A timer is set this many milliseconds early, so that rounding cannot make it late.
EARLY: Final = 0.4
