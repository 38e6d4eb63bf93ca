"""What a backtest found, as figures and as a sentence."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, Final

from homeassistant.core import HomeAssistant

from ..engine.model import Settings
from ..engine.rules import rule_of
from ..runner.clock import as_iso
from ..settings.wording import describe_duration, translate, translate_number
from ..sources.names import list_names, name_of_key
from .past import Past

# A report lists no more times or sources than this.
MOST_LISTED: Final = 100


@dataclass(frozen=True, slots=True)
class SourceReport:
    """What a backtest found for one source. None means that it cannot be known."""

    key: str
    name: str
    candidates: int | None
    triggers: int
    longest_silence: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """What a backtest found. Durations are in seconds.

    A figure is None if it cannot be known, or if it means nothing under the rule.
    """

    settings: Settings
    covered_from: int
    left_out: Collection[str]
    candidates: int | None = None
    triggers: int | None = None
    peak: int | None = None
    busiest: int | None = None
    longest_episode: float | None = None
    held_back: int | None = None
    longest_silence: float | None = None
    # True if there may have been more candidates and triggers than were recorded.
    at_least: bool = False
    # The wall times of the latest triggers.
    times: Collection[int] = ()
    # The worst sources come first. There are none unless each has its own count.
    sources: tuple[SourceReport, ...] = ()

    def figures(self) -> dict[str, Any]:
        """Return the figures that the rule has, by their names in a response."""
        rule = rule_of(self.settings)
        figures: dict[str, Any] = {
            "candidates": self.candidates,
            "triggers": self.triggers,
            "peak": self.peak,
            "busiest": self.busiest,
        }
        if "active" in rule.states:
            figures["longest_episode"] = self.longest_episode
        if rule.turns_away:
            figures["held_back"] = self.held_back
        if rule.watches:
            figures["longest_silence"] = self.longest_silence
        return figures

    def as_response(self, summary: str) -> dict[str, Any]:
        """Return the response of the `backtest` action."""
        response = {"summary": summary, **self.figures()}
        if self.settings.is_separate:
            response["sources"] = list(map(asdict, self.sources))
        return response | {
            "at_least": self.at_least,
            "times": list(map(as_iso, self.times)),
            "covered_from": as_iso(self.covered_from),
            "left_out": sorted(self.left_out),
        }


def summarize(hass: HomeAssistant, past: Past, report: Report) -> str:
    """Say the result in the words of the rule."""
    if (triggers := report.triggers) is None:
        return translate(hass, "common.summary_unknown")
    summary = translate(
        hass,
        f"common.summary_{'at_least' if report.at_least else report.settings.rule}",
        triggers=translate_number(hass, "triggers", triggers),
        episodes=translate_number(hass, "episodes", triggers),
        counts=translate_number(hass, "counts", report.candidates or 0),
        passed=triggers,
        held_back=report.held_back,
        silence=describe_duration(hass, report.longest_silence or 0),
        period=describe_period(hass, past.start, past.covered_from, past.end),
    )
    # A sentence that names the longest silence need not name the longest episode.
    episode = report.longest_episode if report.longest_silence is None else None
    if triggers and episode is not None:
        longest = describe_duration(hass, episode)
        summary = translate(hass, "common.longest", summary=summary, duration=longest)
    summary = with_left_out(hass, summary, past.left_out)
    if past.has_several and (worst := _name_worst(hass, report)):
        summary = translate(hass, "common.with_worst", summary=summary, names=worst)
    if past.is_outline:
        summary = translate(hass, "common.by_changes", summary=summary)
    if past.may_hold_reloads:
        summary = translate(hass, "common.with_reloads", summary=summary)
    return summary


def describe_period(
    hass: HomeAssistant, start: int, covered_from: int, end: int
) -> str:
    """Say how much time a result is for, and whether more was asked for."""
    return translate(
        hass,
        "common.period" if covered_from == start else "common.period_short",
        duration=describe_duration(hass, (end - covered_from) / 1000),
    )


def with_left_out(hass: HomeAssistant, summary: str, keys: Collection[str]) -> str:
    """Add the names of any sources that have no history."""
    if not keys:
        return summary
    names = list_names([name_of_key(hass, key) for key in sorted(keys)], 3)
    return translate(hass, "common.left_out", summary=summary, names=names)


def _name_worst(hass: HomeAssistant, report: Report) -> str:
    """Return the worst few sources, each with its longest silence or its count."""
    names = []
    for source in report.sources[:3]:
        if report.longest_silence is not None:
            silence = describe_duration(hass, source.longest_silence or 0)
            names.append(f"{source.name} ({silence})")
        elif source.candidates:
            names.append(f"{source.name} ({source.candidates})")
    return ", ".join(names)
