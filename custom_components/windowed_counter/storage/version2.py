"""Turns what format version 2 saved into what the present version would have saved."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from homeassistant.helpers import config_validation as cv

from ..settings.fingerprint import chosen_fields, unordered
from ..settings.options import DeviceSource, EntitySource, Options
from ..settings.values import parse_text
from .tables import Tables


def upgrade(tables: Tables) -> None:
    """Convert the tables in place."""
    memories = tables["memory"]
    for entity_id, memory in memories.items():
        # Version 2 rounded a press to the millisecond, so it may have been this late.
        if isinstance(pressed := memory.get("pressed"), int):
            memories[entity_id] = {**memory, "pressed": pressed + 0.5}
    now = offset = 0
    if clock := tables["runtime"].get("clock"):
        now, offset = clock[:2]
        tables["time"][""], tables["runtime"]["clock"] = now, clock[1:]
    cycles = tables["cycle"]
    for key, cycle in cycles.items():
        if "active_since" in cycle:
            cycles[key] = {**cycle, "active_wall": cycle["active_since"] + offset}
    if controls := tables["counter"].get("controls"):
        controls["since"] = controls.pop("counting_since")
        controls["gap_ends"] = controls.pop("past_ends")
        # Version 2 did not say when it was last reset or switched on.
        controls["past_from"] = now + offset if controls["gap_ends"] is None else 0


def upgrade_fingerprint(
    tables: Tables, raw: Mapping[str, Any], options: Options
) -> None:
    """Replace what version 2 made of these options, so that the counts are kept."""
    # Version 2 knew nothing of runs or of devices.
    if isinstance(options.source, DeviceSource):
        return
    has_runs = isinstance(source := options.source, EntitySource) and source.wanted.runs
    saved = tables["runtime"].get("fingerprint")
    if not has_runs and saved == _fingerprint(raw, options):
        tables["runtime"]["fingerprint"] = options.fingerprint


def _fingerprint(raw: Mapping[str, Any], options: Options) -> str:
    """Return the fingerprint that version 2 made of these options. Never change it."""
    counted: dict[str, Any] = {
        "grouping": options.settings.grouping,
        "conditions": cv.ensure_list(raw.get("conditions") or None),
    }
    if isinstance(source := options.source, EntitySource):
        counted |= chosen_fields(source.wanted) | {"target": unordered(source.target)}
    elif source:
        counted["triggers"] = cv.ensure_list(raw["triggers"])
        counted["key"] = parse_text(raw.get("key"))
    chosen = {name: value for name, value in counted.items() if value not in (None, [])}
    text = json.dumps(chosen, sort_keys=True, default=sorted)
    return sha256(text.encode()).hexdigest()
