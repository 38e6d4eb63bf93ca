"""What a counter that judges devices would have said, and what it will say at first."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any, Final

from homeassistant.core import HomeAssistant

from ..devices.roster import terms_of
from ..devices.wording import word_alert
from ..engine.habit import REMEMBERS
from ..engine.model import Settings
from ..fleet.fleet import Fleet
from ..fleet.model import Alert, Profile, Recovery, Resumed, Terms
from ..runner.clock import wall_time
from ..settings.errors import CounterError
from ..settings.options import DeviceSource
from ..settings.wording import translate, translate_number
from ..sources.names import list_names, name_of_key
from .devices import (
    FleetReplay,
    async_read_rows,
    async_read_to_study,
    lack_of_rows,
    watched_by,
)
from .jobs import async_run_cancellable
from .outline import Outline
from .report import MOST_LISTED, Report, SourceReport, describe_period, with_left_out

_MOST_NAMED: Final = 3


@dataclass(frozen=True, slots=True)
class KnownDevices:
    """The watched devices, and what a new counter will know of their past."""

    watched: list[Profile]
    outline: Outline


async def async_gather(
    hass: HomeAssistant, source: DeviceSource, terms: Terms
) -> KnownDevices:
    """Read the past until now. Without a recorder, the present is all there is."""
    watched, end = watched_by(hass, source), wall_time()
    try:
        outline = await async_read_to_study(hass, terms, watched, end)
    except CounterError:
        entity_ids = (each.entity_id for one in watched for each in one.entities)
        states = filter(None, map(hass.states.get, entity_ids))
        outline = Outline(end, end)
        outline.add(end, Resumed({each.entity_id: each.state for each in states}))
    return KnownDevices(watched, outline)


async def async_first_day(
    hass: HomeAssistant, terms: Terms, known: KnownDevices
) -> tuple[str, dict[str, Any]]:
    """Return what a new counter will say, in words and in figures."""
    replay, fleet = FleetReplay(terms, known.watched, known.outline), Fleet(terms)
    # A saved counter takes over its past in the same way.
    fleet.adopt(replay.now, await async_run_cancellable(hass, replay.finish), {})
    fleet.advance(replay.now)
    alerts, devices = fleet.overview(replay.now)
    if alerts:
        notices = list_names([word_alert(hass, each) for each in alerts], _MOST_NAMED)
        text = translate(hass, "common.first_day_trouble", names=notices)
    else:
        text = translate(hass, "common.first_day_fine")
    unjudged = sum(bool(each.unjudged and not each.trouble) for each in devices)
    numbers = {"judged": len(devices) - unjudged, "unjudged": unjudged}
    text = translate(hass, "common.first_day_judged", summary=text, **numbers)
    if not known.outline.known_from:
        text = translate(hass, "common.first_day_no_history", summary=text)
    if unseen := [each.key for each in devices if each.unjudged == "never_seen"]:
        names = list_names(sorted(name_of_key(hass, key) for key in unseen))
        text = translate(hass, "common.first_day_never_seen", names=names, summary=text)
    return text, numbers | {"starts_on": bool(alerts)}


async def async_backtest_verdicts(
    hass: HomeAssistant, source: DeviceSource, settings: Settings, span: tuple[int, int]
) -> dict[str, Any]:
    """Return the backtest's response. The figures about counts are None.

    Only alerts within the span count, but the fleet also learns from the time before.
    """
    (start, end), terms = span, terms_of(source, settings)
    watched, taught = watched_by(hass, source), (min(start, end - REMEMBERS), end)
    outline = await async_read_rows(hass, terms, watched, taught, start)
    if not (known_from := outline.known_from):
        raise lack_of_rows(hass, watched)
    # A device without rows would seem to have been silent all along.
    left_out = {each.key for each in watched} - known_from.keys()
    replay = FleetReplay(
        terms, [each for each in watched if each.key in known_from], outline
    )
    episodes = await async_run_cancellable(hass, partial(_episodes, replay, span))
    triggers = defaultdict[str, int](int)
    for episode in episodes:
        triggers[episode.key] += 1
    silences = {
        each.key: each.longest_silence / 1000
        for each in replay.fleet.overview(replay.now).devices
    }
    keys = sorted(
        {*silences, *triggers},
        key=lambda key: (-triggers[key], -silences.get(key, 0), key),
    )
    covered_from = max(start, min(known_from.values()))
    summary = translate(
        hass,
        "common.summary_devices",
        episodes=translate_number(hass, "episodes", len(episodes)),
        period=describe_period(hass, start, covered_from, end),
    )
    longest = max((each.ended - each.began for each in episodes), default=0)
    report = Report(
        settings=settings,
        covered_from=covered_from,
        left_out=left_out,
        triggers=len(episodes),
        longest_episode=longest / 1000,
        longest_silence=max(silences.values()),
        times=[each.began for each in episodes[-MOST_LISTED:]],
        sources=tuple(
            SourceReport(
                key, name_of_key(hass, key), None, triggers[key], silences.get(key)
            )
            for key in keys[:MOST_LISTED]
        ),
    )
    return report.as_response(with_left_out(hass, summary, left_out))


@dataclass(slots=True)
class _Episode:
    key: str
    began: int
    ended: int


def _episodes(
    replay: FleetReplay, span: tuple[int, int], cancelled: Event
) -> list[_Episode]:
    """Return the episodes that began within a span. Its end closes an open one."""
    episodes, open_ones = [], dict[str, _Episode]()
    for wall, news, _ in replay.news(cancelled):
        if isinstance(news, Alert) and wall >= span[0]:
            open_ones[news.key] = _Episode(news.key, wall, span[1])
            episodes.append(open_ones[news.key])
        elif isinstance(news, Recovery) and news.key in open_ones:
            open_ones.pop(news.key).ended = wall
    return episodes
