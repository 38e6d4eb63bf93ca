"""Reads format version 1, which is one JSON file, and turns it into records."""

import json
import logging
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, Final, override

import voluptuous as vol
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError, UnsupportedStorageVersionError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.storage import Store

from ..const import DOMAIN
from ..engine.detectors.numbers import ThresholdFilter
from ..engine.model import DAY, NEVER, Record
from ..settings.fingerprint import unordered
from ..settings.options import EntitySource, Options
from ..settings.values import MAX_COUNT_LIMIT, MAX_DURATION, parse_text, parse_texts
from .journal import NewerFileError, name_for_damaged

_LOGGER = logging.getLogger(__name__)

_CENTURY: Final = 36_525 * DAY


def _whole(least: int, most: int) -> Any:
    return vol.All(int, vol.Range(least, most))


def _entries(value: Any) -> Any:
    """Check a list of keys and times, which is too long for a schema."""
    if not isinstance(value, list) or not all(
        isinstance(key, str) and isinstance(time, int) for key, time in value
    ):
        raise vol.Invalid("expected pairs of key and time")
    return value


def _in_order(saved: dict[str, Any]) -> dict[str, Any]:
    """Check that the parts fit together."""
    counter, now = saved["counter"], saved["now"]
    for entries in (counter["recent"], *(cycle["live"] for cycle in counter["cycles"])):
        times = [0, *(time for _, time in entries), now]
        if times != sorted(times):
            raise vol.Invalid("times are out of order")
    for cycle in counter["cycles"]:
        if cycle["phase"] != ("counting" if cycle["live"] else "cooldown"):
            raise vol.Invalid("a cycle's phase does not fit its entries")
        if cycle["ends"] > now + MAX_DURATION:
            raise vol.Invalid("a cycle ends too late")
    if counter["resting"]["phase"] != "idle":
        raise vol.Invalid("the resting cycle is not idle")
    return saved


_TIME: Final = _whole(0, 10 * _CENTURY)
_TALLY: Final = _whole(0, 2**62)
_CYCLE: Final = {
    "slot": str,
    "phase": str,
    "ends": _TIME,
    "total": _TALLY,
    "last_counted": vol.Maybe(
        vol.Schema(
            {"key": vol.Maybe(str), "state": vol.Maybe(str), "data": object},
            required=True,
        )
    ),
    "ignored_count": _TALLY,
    "last_ignored": vol.Maybe(_TIME),
    "live": _entries,
}
_SCHEMA: Final = vol.All(
    vol.Schema(
        {
            "now": _TIME,
            "wall_offset": _whole(-10 * _CENTURY, 10 * _CENTURY),
            "fingerprint": str,
            "counter": {
                "count_limit": {"option": int, "live": _whole(1, MAX_COUNT_LIMIT)},
                "window": {"option": int, "live": _whole(1, MAX_DURATION)},
                "disabled": bool,
                "last_triggered": vol.Maybe(_TIME),
                "next_heartbeat": vol.Maybe(_TIME),
                "recent": _entries,
                "resting": _CYCLE,
                "cycles": [_CYCLE],
            },
        },
        required=True,
    ),
    _in_order,
)


class Version1Store(Store[Any]):
    """The file that version 1 kept for one counter."""

    def __init__(self, hass: HomeAssistant, entry_id: str) -> None:
        super().__init__(hass, 1, f"{DOMAIN}.{entry_id}")

    async def async_read(
        self, raw: Mapping[str, Any], options: Options
    ) -> tuple[list[Record] | None, Path | None]:
        """Return the file as records, if it exists, and where it is kept if damaged."""
        path, run = Path(self.path), self.hass.async_add_executor_job
        try:
            saved = await self.async_load()
            if saved is None and not await run(path.exists):
                return None, None
            return await run(_records, saved, raw, options), None
        except UnsupportedStorageVersionError as err:
            raise NewerFileError from err
        # Store indexes into whatever the file holds, so a wrong shape can raise these.
        except (
            vol.Invalid,
            HomeAssistantError,
            LookupError,
            TypeError,
            ValueError,
        ) as err:
            if isinstance(err.__cause__, OSError):
                raise err.__cause__ from None
            _LOGGER.error("Cannot use the saved counts in %s: %r", path, err)
        kept = name_for_damaged(path)
        await run(path.rename, kept)
        await self.async_remove()
        return None, kept

    @override
    async def _async_migrate_func(
        self, old_major_version: int, old_minor_version: int, old_data: Any
    ) -> Any:
        # Left to itself, Store would save a newer minor version as the present one.
        if (old_major_version, old_minor_version) > (self.version, self.minor_version):
            raise NewerFileError
        raise ValueError(f"no version {old_major_version}.{old_minor_version} exists")


def _records(saved: Any, raw: Mapping[str, Any], options: Options) -> list[Record]:
    saved = _SCHEMA(saved)
    counter, offset = saved["counter"], saved["wall_offset"]
    limit, window = counter["count_limit"], counter["window"]

    def wall(time: int | None) -> int | None:
        return None if time is None else time + offset

    def describe(cycle: dict[str, Any]) -> dict[str, Any]:
        kept = {name: cycle[name] for name in ("phase", "total", "ignored_count")}
        return kept | {"last_ignored": wall(cycle["last_ignored"])}

    counts_the_same = saved["fingerprint"] == _fingerprint(raw, options)
    controls = {
        "options": {
            "count_limit": limit["option"],
            "window": window["option"],
            "window_mode": options.settings.window_mode,
            "clear_at": None,
        },
        "count_limit": limit["live"],
        "window": window["live"],
        "period": None,
        "disabled": counter["disabled"],
        "last_triggered": wall(counter["last_triggered"]),
        "next_heartbeat": counter["next_heartbeat"] or NEVER,
        "short_until": -NEVER,
        "counting_since": offset,
        "past_ends": None,
    }
    resting = counter["resting"]
    records: list[Record] = [
        ("runtime", "clock", [saved["now"], offset, 0]),
        ("runtime", "fingerprint", options.fingerprint if counts_the_same else ""),
        ("counter", "controls", controls),
        (
            "counter",
            "resting",
            describe(resting) | {"last_counted": resting["last_counted"]},
        ),
        ("recent", "", (True, len(counter["recent"]), counter["recent"])),
    ]
    distinct = options.settings.grouping == "distinct"
    for cycle in counter["cycles"]:
        key, ends = cycle["slot"], cycle["ends"]
        times = {"started": ends - window["live"], "ends": ends}
        records += (
            ("cycle", key, describe(cycle) | times),
            ("last", key, cycle["last_counted"]),
            ("marks", key, (distinct, len(cycle["live"]), cycle["live"])),
        )
    return records


def _fingerprint(raw: Mapping[str, Any], options: Options) -> str:
    """Return the fingerprint that version 1 made of these options. Never change it."""

    def states(name: str) -> set[str]:
        texts = parse_texts(raw.get(name))
        return {text.casefold().replace(" ", "_").removesuffix(".0") for text in texts}

    conditions = cv.ensure_list(raw.get("conditions") or None)
    counted: list[Any] = [options.settings.grouping, conditions]
    if isinstance(source := options.source, EntitySource):
        fields: list[Any] = [states("from"), states("to")]
        if isinstance(wanted := source.wanted, ThresholdFilter):
            fields = [wanted.above, wanted.below, wanted.count_when, wanted.hysteresis]
        counted += [unordered(source.target), [wanted.attribute, *fields]]
    elif source:
        counted += [cv.ensure_list(raw["triggers"]), parse_text(raw.get("key"))]
    text = json.dumps(counted, sort_keys=True, default=sorted)
    return sha256(text.encode()).hexdigest()
