"""What a rule would have done with the recorded history."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Final

from homeassistant.components.recorder.entity_options import is_entity_recorded
from homeassistant.core import HomeAssistant
from homeassistant.helpers.recorder import get_instance

from ..engine.model import DAY, Settings
from ..engine.replay import replay
from ..runtime.clock import as_iso, wall_time
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import DEFAULTS, EntitySource, Options, parse_settings
from ..settings.values import parse_duration
from ..settings.wording import describe_duration, translate
from ..sources.target import Target
from .rows import History, read_history

DEFAULT_DURATION: Final = 7 * DAY
OVERRIDES: Final = ("count_limit", "window", "window_mode", "cooldown")


@dataclass(frozen=True, slots=True)
class Backtest:
    """A source's past candidates, ready for any number of rules."""

    history: History
    # Members of the target that the history says nothing about.
    left_out: list[str]
    at_least: bool

    async def async_run(
        self, hass: HomeAssistant, settings: Settings
    ) -> dict[str, Any]:
        """Return the report for one rule."""
        history = self.history
        outcome = await hass.async_add_executor_job(
            replay, settings, zip(history.times, history.candidates, strict=True)
        )
        return {
            "summary": self._summary(hass, outcome.triggers),
            "candidates": len(history.times),
            "triggers": outcome.triggers,
            "at_least": self.at_least,
            "times": [as_iso(time) for time in outcome.times],
            "peak": outcome.peak,
            "covered_from": as_iso(history.covered_from),
            "left_out": self.left_out,
        }

    def _summary(self, hass: HomeAssistant, triggers: int) -> str:
        history = self.history
        whole = history.covered_from == history.start
        summary = translate(
            hass,
            "common.summary_at_least" if self.at_least else "common.summary",
            triggers=translate(
                hass,
                "common.one_trigger" if triggers == 1 else "common.triggers",
                number=f"{triggers:,}",
            ),
            period=translate(
                hass,
                "common.period" if whole else "common.period_short",
                duration=describe_duration(
                    hass, (history.end - history.covered_from) / 1000
                ),
            ),
        )
        if self.left_out:
            return translate(
                hass, "common.left_out", summary=summary, names=_some(self.left_out)
            )
        return summary


def replayable_source(options: Options) -> EntitySource:
    """Return a counter's source, or say why its past cannot be known."""
    if not isinstance(options.source, EntitySource):
        raise CounterError("kind_has_no_history")
    if options.conditions:
        raise CounterError("conditions_have_no_history")
    return options.source


async def async_prepare(
    hass: HomeAssistant, source: EntitySource, entry_id: str | None, duration: int
) -> Backtest:
    """Read a source's history, without the entities of the counter itself."""
    if "recorder" not in hass.config.components:
        raise CounterError("no_recorder")
    target = Target(hass, source.target)
    if not (members := target.entity_ids(entry_id)):
        raise CounterError("no_entities")
    excluded = {member for member in members if not is_entity_recorded(hass, member)}
    if excluded == members or excluded & target.selected.referenced:
        raise CounterError("not_recorded", names=_some(sorted(excluded)))

    recorder = get_instance(hass)
    await recorder.async_block_till_done()
    end = wall_time()
    history = await recorder.async_add_executor_job(
        read_history, hass, source.rule, members - excluded, end - duration, end
    )
    left_out = sorted(members - history.recorded)
    if not history.recorded:
        reason = "no_attribute_history" if source.rule.attribute else "no_history"
        raise CounterError(reason, names=_some(left_out))
    return Backtest(history, left_out, at_least=source.rule.counts_repeats)


async def async_backtest(runtime: Runtime, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Backtest a counter with its live limit and window, or with those given."""
    counter = runtime.counter
    settings = parse_settings(
        {
            **DEFAULTS,
            **runtime.entry.options,
            "count_limit": counter.count_limit,
            "window": counter.window / 1000,
            **{name: fields[name] for name in OVERRIDES if name in fields},
        }
    )
    duration = parse_duration(
        "duration", fields.get("duration", DEFAULT_DURATION / 1000)
    )
    backtest = await async_prepare(
        runtime.hass,
        replayable_source(runtime.options),
        runtime.entry.entry_id,
        duration,
    )
    return await backtest.async_run(runtime.hass, settings)


def _some(entity_ids: list[str]) -> str:
    return ", ".join(entity_ids[:3]) + ("…" if entity_ids[3:] else "")
