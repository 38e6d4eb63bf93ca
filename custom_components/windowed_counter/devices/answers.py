"""Describes a judged counter's keys for its events and for the Query action."""

from collections.abc import Container
from typing import Any

from ..fleet.model import Alert, Overview, Standing, hub_of
from ..runner.envelope import KEYS_QUERIED


def describe_key(
    key: str, standing: Standing | None, alerts: list[Alert]
) -> dict[str, Any]:
    """Return a key's own window, which it has only if its silence is judged."""
    limit = standing and standing.silence_limit
    members = [list(alert.devices) for alert in alerts if alert.key == key]
    described = {"window": limit / 1000 if limit else None}
    return {**described, "devices": members[0]} if members else described


def list_keys(
    overview: Overview, episodes: Container[str], only: str | None
) -> list[dict[str, Any]]:
    """Return the outages and the devices, the worst first, or just one of them."""

    def row(key: str, standing: Standing | None) -> dict[str, Any]:
        is_heard = bool(
            standing and standing.silent_for is not None and not standing.trouble
        )
        state = "active" if key in episodes else "counting" if is_heard else "idle"
        described = describe_key(key, standing, [] if standing else overview.alerts)
        return {"key": key, "count": int(is_heard), "state": state, **described}

    def badness(standing: Standing) -> tuple[bool, bool, float]:
        lateness = (standing.silent_for or 0) / (standing.silence_limit or float("inf"))
        return standing.key in episodes, bool(standing.trouble), lateness

    outages = [(each.key, None) for each in overview.alerts if hub_of(each.key)]
    devices = sorted(overview.devices, key=badness, reverse=True)
    keys = [*outages, *((each.key, each) for each in devices)]
    return [row(*each) for each in keys if only in (None, each[0])][:KEYS_QUERIED]
