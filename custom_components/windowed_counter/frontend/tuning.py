"""Tries limits and windows on a counter's history, and saves the chosen ones."""

from asyncio import Task
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any, Final

from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import callback

from ..engine.rules import rule_of
from ..fleet.model import HUB
from ..history.backtest import Trial, async_try, report_on, settings_with
from ..history.fetch import PastCache
from ..history.forecast import async_starts_on
from ..runner.clock import as_iso
from ..runtime.registries import async_save_options
from ..runtime.runtime import Runtime
from ..settings.errors import CounterError
from ..settings.options import Options, tidy_options
from ..sources.names import list_names, name_of_key, name_of_source

# A week in half hours.
STRETCHES: Final = 336
_MOST_NAMED: Final = 5


class Tuner:
    """One open tuning panel. It keeps the history, and charts it on request."""

    def __init__(
        self, runtime: Runtime, send: Callable[[dict[str, Any]], None]
    ) -> None:
        self._runtime = runtime
        self._send = send
        self._latest: Trial | None = None
        self._charting: Task[None] | None = None
        self._cache = PastCache(runtime.hass)

    def __call__(self) -> None:
        """Stop all work. A connection calls its subscriptions to end them."""
        self._cache.close()
        if self._charting:
            self._charting.cancel()

    @callback
    def send_chart(self, changes: Mapping[str, Any]) -> None:
        """Send a chart, in place of any that is still being worked out."""
        if self._charting:
            self._charting.cancel()
        self._charting = self._runtime.hass.async_create_background_task(
            self._async_answer(changes), "Tuning chart"
        )

    async def _async_answer(self, changes: Mapping[str, Any]) -> None:
        entry = self._runtime.entry
        is_loaded = entry.state is ConfigEntryState.LOADED
        if is_loaded and entry.runtime_data is not self._runtime:
            # The counter has been edited elsewhere, and may count something else.
            self._runtime = entry.runtime_data
            self._cache.close()
        runtime, hass = self._runtime, self._runtime.hass
        in_force = {
            "count_limit": runtime.counter.count_limit,
            "window": runtime.counter.window.seconds,
        }
        answer: dict[str, Any] = {"in_force": in_force, "starts_on": False}
        try:
            answer["starts_on"] = await async_starts_on(
                hass, _changed_options(runtime, changes), runtime, self._cache
            )
            answer["chart"] = await self.async_chart(changes)
        except CounterError as err:
            answer["error"] = {
                "message": err.translated(hass),
                "translation_key": err.reason,
                "translation_placeholders": err.details,
            }
        self._send(answer)

    async def async_chart(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return what the counter would have done with this limit and window."""
        options = _changed_options(self._runtime, changes)
        hass, latest, settings = self._runtime.hass, self._latest, options.settings
        past = await self._cache.async_past(options, self._runtime)
        is_same_window = (
            latest and latest.past is past and latest.settings.window == settings.window
        )
        density = latest.density if latest and is_same_window else None
        trial = self._latest = await async_try(hass, past, settings, STRETCHES, density)
        report, entry = report_on(hass, trial), self._runtime.entry
        left_out = [name_of_key(hass, key) for key in sorted(report.left_out)]
        worst = [
            {
                **asdict(source),
                "name": name_of_source(hass, entry.options, source.key),
                "is_hub": source.key.startswith(HUB),
            }
            for source in report.sources[:_MOST_NAMED]
        ]
        figures = report.figures() | {
            "at_least": report.at_least,
            "covered_from": as_iso(report.covered_from),
            "all_clear_at": rule_of(settings).all_clear,
        }
        return {
            "covered": past.end - past.covered_from,
            "is_whole": past.covered_from == past.start,
            "figures": figures,
            "worst": worst,
            "left_out": list_names(left_out),
            "may_hold_reloads": past.may_hold_reloads,
            "series": None if past.hides_repeats else _series(trial),
        }


@callback
def async_apply(runtime: Runtime, changes: Mapping[str, Any]) -> None:
    """Save a limit and a window, which reloads the counter."""
    settings = settings_with(runtime, changes)
    options = tidy_options(runtime.options_in_force() | dict(changes))
    if settings.clear_at != rule_of(settings).all_clear:
        # `clear_at` does not suit the new limit. The rule would ignore it, and the form
        # would refuse it.
        options.pop("clear_at", None)
    async_save_options(runtime.hass, runtime.entry, options)


def _changed_options(runtime: Runtime, changes: Mapping[str, Any]) -> Options:
    return replace(runtime.options, settings=settings_with(runtime, changes))


def _series(trial: Trial) -> dict[str, Any]:
    """Return the count that matters in each stretch, and how many triggers it held."""
    start, end = trial.past.covered_from, trial.past.end
    times = trial.replay.trigger_times
    so_far = [0, *(bisect_right(times, edge) for edge in trial.edges)]
    return {
        "start": start,
        "end": end,
        # Before this time the history holds less than a whole window.
        "whole_from": start + trial.settings.window,
        "counts": trial.worst_counts,
        "triggers": [after - before for before, after in pairwise(so_far)],
    }
