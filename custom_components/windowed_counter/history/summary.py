"""Says what a backtest found, in a sentence."""

from collections.abc import Collection, Mapping
from typing import Any, Final

from homeassistant.core import HomeAssistant

from ..engine.model import RuleName
from ..settings.wording import describe_duration, translate, translate_number
from ..sources.names import list_names, name_of_key
from .past import Past

# A response lists no more times or sources than this.
MOST_LISTED: Final = 100


def summarize(
    hass: HomeAssistant,
    past: Past,
    rule: RuleName,
    figures: Mapping[str, Any],
    at_least: bool,
) -> str:
    """Say the result in the words of the rule."""
    triggers = figures["triggers"]
    if triggers is None:
        return translate(hass, "common.summary_unknown")
    summary = translate(
        hass,
        f"common.summary_{'at_least' if at_least else rule}",
        triggers=translate_number(hass, "triggers", triggers),
        episodes=translate_number(hass, "episodes", triggers),
        counts=translate_number(hass, "counts", figures["candidates"] or 0),
        passed=triggers,
        held_back=figures.get("held_back"),
        silence=describe_duration(hass, figures.get("longest_silence") or 0),
        period=describe_period(hass, past.start, past.covered_from, past.end),
    )
    if triggers and "longest_silence" not in figures and "longest_episode" in figures:
        longest = describe_duration(hass, figures["longest_episode"])
        summary = translate(hass, "common.longest", summary=summary, duration=longest)
    summary = with_left_out(hass, summary, past.left_out)
    if past.has_several and (worst := _name_worst(hass, figures)):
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


def _name_worst(hass: HomeAssistant, figures: Mapping[str, Any]) -> str:
    """Return the worst few sources, each with its longest silence or its count."""
    names = []
    for source in figures.get("sources", ())[:3]:
        if "longest_silence" in figures:
            silence = describe_duration(hass, source["longest_silence"])
            names.append(f"{source['name']} ({silence})")
        elif source["candidates"]:
            names.append(f"{source['name']} ({source['candidates']})")
    return ", ".join(names)
