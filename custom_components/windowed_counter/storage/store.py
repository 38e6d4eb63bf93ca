"""A counter's file: its format, and what happens when it cannot be used."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, override

import voluptuous as vol
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError, UnsupportedStorageVersionError
from homeassistant.helpers.storage import Store
from homeassistant.util import dt as dt_util

from ..const import DOMAIN
from ..engine.model import DAY
from ..runtime.repairs import Repairs
from ..settings.values import MAX_COUNT_LIMIT, MAX_DURATION

_LOGGER = logging.getLogger(__name__)

_VERSION: Final = 1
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
            vol.Optional("memory", default=dict): dict,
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


class CounterStore(Store[Any]):
    """One counter's saved state."""

    def __init__(self, hass: HomeAssistant, entry_id: str) -> None:
        super().__init__(
            hass, _VERSION, f"{DOMAIN}.{entry_id}", private=True, atomic_writes=True
        )

    async def async_read(self, issues: Repairs) -> dict[str, Any] | None:
        """Return what was saved, or None if there is nothing that can be used."""
        try:
            saved = await self.async_load()
            return await self.hass.async_add_executor_job(self._check, saved)
        except UnsupportedStorageVersionError:
            self.make_read_only()
            issues.report("store_newer", path=self.path)
        # Store indexes into whatever the file holds, so a wrong shape can raise these.
        except (
            vol.Invalid,
            HomeAssistantError,
            LookupError,
            NotImplementedError,
            OSError,
            TypeError,
            ValueError,
        ) as err:
            _LOGGER.error("Cannot use the saved counts in %s: %r", self.path, err)
            kept = await self.hass.async_add_executor_job(self._set_aside)
            issues.report("store_damaged", path=kept)
        return None

    @override
    async def async_remove(self) -> None:
        await super().async_remove()
        await self.hass.async_add_executor_job(self._remove_damaged)

    @override
    async def _async_migrate_func(
        self, old_major_version: int, old_minor_version: int, old_data: Any
    ) -> Any:
        # Left to itself, Store would save a newer minor version as the present one.
        if (old_major_version, old_minor_version) > (self.version, self.minor_version):
            raise UnsupportedStorageVersionError(
                self.key, old_major_version, self.version
            )
        raise ValueError(f"no version {old_major_version}.{old_minor_version} exists")

    def _check(self, saved: Any) -> dict[str, Any] | None:
        if saved is None and not Path(self.path).exists():
            return None
        checked: dict[str, Any] = _SCHEMA(saved)
        return checked

    def _set_aside(self) -> str:
        """Keep a bad file from being overwritten, and return where it is."""
        kept = f"{self.path}.corrupt.{dt_util.utcnow().isoformat()}"
        try:
            with suppress(FileNotFoundError):
                Path(self.path).rename(kept)
        except OSError:
            self.make_read_only()
            return str(self.path)
        return kept

    def _remove_damaged(self) -> None:
        for path in Path(self.path).parent.glob(f"{self.key}.corrupt.*"):
            path.unlink()
