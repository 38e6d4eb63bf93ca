"""What a counter would have done with the recorded history."""

from collections.abc import Mapping
from typing import Any, Final

from homeassistant.core import HomeAssistant

from ..engine.model import DAY, Settings
from ..engine.replay import replay
from ..runtime.clock import as_iso, wall_time
from ..runtime.runtime import Runtime
from ..settings.options import DEFAULTS, parse_settings
from ..settings.values import parse_duration
from ..settings.wording import describe_duration, translate
from ..sources.member import units_of_bounds
from ..sources.names import list_names
from .past import Past, async_read_past, replayable_source

DEFAULT_DURATION: Final = 7 * DAY
OVERRIDES: Final = ("count_limit", "window", "window_mode", "cooldown")


async def async_backtest(runtime: Runtime, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Backtest a counter with its live limit and window, or with those given."""
    counter = runtime.counter
    settings = parse_settings(
        {
            **DEFAULTS,
            **runtime.entry.options,
            "count_limit": counter.rule.limit,
            "window": counter.window.length / 1000,
            **{name: fields[name] for name in OVERRIDES if name in fields},
        }
    )
    duration = parse_duration(
        "duration", fields.get("duration", DEFAULT_DURATION / 1000)
    )
    source, end = replayable_source(runtime.options), wall_time()
    units = units_of_bounds(runtime.memories.by_entity)
    past = await async_read_past(
        runtime.hass, source, runtime.entry.entry_id, end - duration, end, units
    )
    return await async_report(runtime.hass, past, settings)


async def async_report(
    hass: HomeAssistant, past: Past, settings: Settings
) -> dict[str, Any]:
    """Return what a counter with these settings would have done."""
    outcome = await hass.async_add_executor_job(replay, settings, past.inputs)
    triggers: int | None = outcome.triggers
    at_least = past.hides_repeats and bool(triggers) and _only_grows(settings, past)
    if past.hides_repeats and not at_least:
        triggers = None
    return {
        "summary": _summary(hass, past, triggers),
        "candidates": outcome.candidates,
        "triggers": triggers,
        "at_least": at_least,
        "times": [] if past.hides_repeats else list(map(as_iso, outcome.times)),
        "peak": None if past.hides_repeats else outcome.peak,
        "covered_from": as_iso(past.covered_from),
        "left_out": sorted(past.left_out),
    }


def _only_grows(settings: Settings, past: Past) -> bool:
    """Return whether more candidates can only ever make more triggers."""
    renews = settings.cooldown and settings.cooldown_mode == "until_quiet"
    breaks_runs = past.has_several and past.inputs.has_breaks()
    return settings.window_mode == "sliding" and not (
        renews or settings.min_gap or breaks_runs
    )


def _summary(hass: HomeAssistant, past: Past, triggers: int | None) -> str:
    if triggers is None:
        return translate(hass, "common.summary_unknown")
    summary = translate(
        hass,
        "common.summary_at_least" if past.hides_repeats else "common.summary",
        triggers=translate(
            hass,
            "common.one_trigger" if triggers == 1 else "common.triggers",
            number=f"{triggers:,}",
        ),
        period=translate(
            hass,
            "common.period"
            if past.covered_from == past.start
            else "common.period_short",
            duration=describe_duration(hass, (past.end - past.covered_from) / 1000),
        ),
    )
    if past.left_out:
        names = list_names(sorted(past.left_out), 3)
        return translate(hass, "common.left_out", summary=summary, names=names)
    return summary
