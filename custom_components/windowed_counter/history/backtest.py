"""What a counter would have done with the recorded history."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, Final

from homeassistant.core import HomeAssistant

from ..engine.inputs import GoodValue
from ..engine.model import Settings, WindowMode
from ..engine.rules import rule_of
from ..engine.what_if.replay import Density, Replay
from ..engine.windows import CALENDAR_MODES, LENGTHLESS_MODES
from ..runner.clock import wall_time
from ..runtime.runtime import Runtime
from ..settings.errors import InvalidValue
from ..settings.options import (
    DeviceSource,
    check_clear_at,
    parse_options,
    parse_settings,
)
from ..settings.values import parse_choice, parse_duration
from ..sources.names import name_of_key
from .fetch import DEFAULT_DURATION, async_read_own_past
from .jobs import async_run_cancellable
from .past import Past, replayable_source
from .report import MOST_LISTED, Report, SourceReport, summarize
from .timeline import Timeline
from .verdicts import async_backtest_verdicts

OVERRIDES: Final = ("count_limit", "clear_at", "window", "window_mode", "cooldown")


@dataclass(frozen=True, slots=True)
class Trial:
    """One set of settings, tried on a past."""

    past: Past
    settings: Settings
    replay: Replay
    density: Density
    # The replay's times are on this timeline.
    timeline: Timeline
    # Where each stretch of a chart ends.
    edges: list[int]

    @property
    def worst_counts(self) -> list[int]:
        """Return the count of each stretch that came nearest to a trigger."""
        return (
            self.density.lows if rule_of(self.settings).watches else self.density.highs
        )


async def async_backtest(runtime: Runtime, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Backtest a counter with its live limit and window, or with those given."""
    settings = settings_with(runtime, fields)
    duration = parse_duration(
        "duration", fields.get("duration", DEFAULT_DURATION / 1000)
    )
    options, end = replace(runtime.options, settings=settings), wall_time()
    span = end - duration, end
    if settings.is_judged:
        # Which devices are watched depends on the kind of window.
        source = replayable_source(parse_options(_options_with(runtime, fields)))
        if isinstance(source, DeviceSource):
            return await async_backtest_verdicts(runtime.hass, source, settings, span)
    past = await async_read_own_past(runtime, options, span)
    report = report_on(runtime.hass, await async_try(runtime.hass, past, settings))
    return report.as_response(summarize(runtime.hass, past, report))


def settings_with(runtime: Runtime, fields: Mapping[str, Any]) -> Settings:
    """Return the settings that are in force, with any of `OVERRIDES` in their place.

    An override that would have no effect is refused, or the answer would be for other
    settings than those asked for. A new limit is accepted even if the stored `clear_at`
    does not suit it.
    """
    if "count_limit" in fields and runtime.counter.count_limit is None:
        raise InvalidValue("count_limit", "rule_has_no_limit")
    settings = parse_settings(_options_with(runtime, fields))
    if settings.window_mode in LENGTHLESS_MODES:
        if "window" in fields:
            raise InvalidValue("window", "calendar_has_no_length")
    elif "window" not in fields and runtime.counter.window.seconds is None:
        raise InvalidValue("window", "window_is_needed")
    if "clear_at" in fields:
        check_clear_at(settings)
    return settings


def _options_with(runtime: Runtime, fields: Mapping[str, Any]) -> dict[str, Any]:
    overrides = {name: fields[name] for name in OVERRIDES if name in fields}
    options = runtime.options_in_force() | overrides
    mode = options.get("window_mode", runtime.counter.window.mode)
    if parse_choice("window_mode", mode, WindowMode) not in CALENDAR_MODES:
        options.pop("day_starts_at", None)
    return options


async def async_try(
    hass: HomeAssistant,
    past: Past,
    settings: Settings,
    stretches: int = 0,
    density: Density | None = None,
) -> Trial:
    """Try settings on a past, which is cut into so many equal stretches for a chart.

    The density of an earlier trial can be passed in, if only the limit has changed.
    """
    if past.flaw:
        raise past.flaw

    def job(cancelled: Event) -> Trial:
        timeline, start = past.timeline(settings), past.covered_from
        inputs = timeline.convert(past.inputs.between(start, past.end, start))
        edges = [
            timeline.from_wall(start + (past.end - start) * (number + 1) // stretches)
            for number in range(stretches)
        ]
        measured = density or Density(settings, inputs, edges, cancelled)
        return Trial(
            past,
            settings,
            Replay(settings, inputs, cancelled),
            measured,
            timeline,
            edges,
        )

    return await async_run_cancellable(hass, job)


def report_on(hass: HomeAssistant, trial: Trial) -> Report:
    """Return what a trial found, without the figures that its past cannot tell."""
    past, replay, density = trial.past, trial.replay, trial.density
    report = Report(
        settings=trial.settings, covered_from=past.covered_from, left_out=past.left_out
    )
    if past.hides_repeats and not _is_lower_bound(trial):
        return report
    report = replace(
        report,
        candidates=None if past.is_outline else sum(replay.candidates.values()),
        triggers=len(replay.trigger_times),
        sources=_worst_sources(hass, trial) if trial.settings.is_separate else (),
    )
    if past.hides_repeats:
        return replace(report, at_least=True)
    rule = rule_of(trial.settings)
    has_episodes = rule.all_clear is not None
    return replace(
        report,
        peak=replay.peak,
        busiest=density.busiest,
        longest_episode=replay.longest_episode / 1000 if has_episodes else None,
        held_back=replay.held_back if rule.turns_away else None,
        longest_silence=density.longest_silence / 1000 if rule.watches else None,
        times=list(map(trial.timeline.to_wall, replay.trigger_times[-MOST_LISTED:])),
    )


def _worst_sources(hass: HomeAssistant, trial: Trial) -> tuple[SourceReport, ...]:
    """Return the sources with most triggers, and then the quietest or the busiest."""
    candidates, triggers = trial.replay.candidates, trial.replay.triggers
    past, silences = trial.past, trial.density.silences
    measure = silences if rule_of(trial.settings).watches else candidates
    keys = sorted(
        silences.keys() - past.left_out,
        key=lambda key: (-triggers[key], -measure[key], key),
    )
    return tuple(
        SourceReport(
            key,
            name_of_key(hass, key),
            candidates=None if past.is_outline else candidates[key],
            triggers=triggers[key],
            longest_silence=None if past.hides_repeats else silences[key] / 1000,
        )
        for key in keys[:MOST_LISTED]
    )


def _is_lower_bound(trial: Trial) -> bool:
    """Return whether there were triggers, and repeats could only have added more."""
    settings, past = trial.settings, trial.past
    renews = settings.cooldown and settings.cooldown_mode == "until_quiet"
    breaks_rows = past.has_several and any(
        isinstance(item, GoodValue) for item in past.inputs.items
    )
    return (
        bool(trial.replay.trigger_times)
        and rule_of(settings).starts_over
        and settings.window_mode == "sliding"
        and not (renews or settings.min_gap or breaks_rows)
    )
