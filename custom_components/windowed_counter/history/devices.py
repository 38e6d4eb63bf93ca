"""Replays the recorded past of some devices to a fleet."""

from collections.abc import Collection, Iterator
from functools import cache, partial
from threading import Event

from homeassistant.core import HomeAssistant

from ..devices.roster import profiles, terms_of
from ..engine.habit import REMEMBERS
from ..engine.inputs import Joined, Presence, Skipped
from ..engine.model import DAY, Candidate, Settings
from ..fleet.fleet import Fleet
from ..fleet.model import Changed, Dropped, Heard, Input, Moved, News, Profile, Terms
from ..fleet.traits import is_link, is_own_voice
from ..settings.errors import CounterError
from ..settings.options import DeviceSource
from ..sources.names import list_names, name_of_key
from .jobs import async_run_cancellable, only_recorded
from .outline import COARSEST, Outline, OutlineRequest, async_read_outline, grain_for
from .past import Past
from .timeline import Timeline


def grain_of(terms: Terms) -> int:
    """Return the length below which a silence does not matter to a fleet."""
    return grain_for(terms.window) if _minds_silence(terms) else COARSEST


def _minds_silence(terms: Terms) -> bool:
    return terms.job in ("judge", "reports")


async def async_read_rows(
    hass: HomeAssistant,
    terms: Terms,
    watched: Collection[Profile],
    span: tuple[int, int],
    fine_from: int,
) -> Outline:
    """Read what a fleet needs. Before `fine_from`, short silences are passed over."""
    keys: dict[str, str] = {}
    voices, links = set[str](), set[str]()
    for profile in watched:
        entities = profile.entities
        keys |= {each.entity_id: profile.key for each in entities}
        own_links = {each.entity_id for each in entities if is_link(each)}
        links |= own_links
        # Changes also show whether a connectivity sensor speaks of its own device.
        if own_links or _minds_silence(terms):
            voices.update(filter(is_own_voice, (each.entity_id for each in entities)))
    request = OutlineRequest(span, keys, voices, links, grain_of(terms), fine_from)
    return await async_read_outline(hass, request)


async def async_read_to_study(
    hass: HomeAssistant, terms: Terms, watched: Collection[Profile], wall: int
) -> Outline:
    """Read what a fleet needs to begin its watch at a wall time."""
    span = wall - REMEMBERS, wall
    return await async_read_rows(hass, terms, watched, span, wall - DAY)


class FleetReplay:
    """A new fleet, and the outline to be given to it. Another thread may use it."""

    def __init__(
        self, terms: Terms, watched: Collection[Profile], outline: Outline, now: int = 0
    ) -> None:
        """Make the fleet. Its clock will show `now` at the end of the outline."""
        self.fleet, self.now = Fleet(terms), now
        self._watched, self._outline = watched, outline
        # The clock of a counter that watches for silence stands still during downtime.
        downtimes = outline.downtimes if _minds_silence(terms) else []
        self._timeline = Timeline.showing(now, outline.end, downtimes)

    def news(self, cancelled: Event) -> Iterator[tuple[int, News, Input | None]]:
        """Replay, and yield each piece of news with its wall time and its cause.

        The cause is an input, or None if time alone has brought the news.
        """
        fleet, outline, timeline = self.fleet, self._outline, self._timeline
        for profile in self._watched:
            fleet.add(timeline.from_wall(outline.start), profile)
        for wall, item in outline.until(cancelled):
            fleet.take(now := timeline.from_wall(wall), item)
            for moment, news in fleet.take_news():
                if moment == now:
                    yield wall, news, item
                else:
                    yield timeline.to_wall(moment), news, None
        if not cancelled.is_set():
            fleet.advance(self.now)
        for moment, news in fleet.take_news():
            yield timeline.to_wall(moment), news, None

    def finish(self, cancelled: Event) -> Fleet:
        """Replay the whole outline, drop the news, and return the fleet."""
        for _ in self.news(cancelled):
            pass
        return self.fleet


async def async_study(
    hass: HomeAssistant,
    terms: Terms,
    profiles: Collection[Profile],
    wall: int,
    now: int,
) -> Fleet:
    """Return a fleet that knows the past up to a wall time, `now` on its clock."""
    watched = list(profiles)
    outline = await async_read_to_study(hass, terms, watched, wall)
    return await async_run_cancellable(
        hass, FleetReplay(terms, watched, outline, now).finish
    )


def watched_by(hass: HomeAssistant, source: DeviceSource) -> list[Profile]:
    """Return the devices of a source, or say that there are none."""
    if not (watched := profiles(hass, source)):
        raise CounterError("no_entities")
    return list(watched.values())


def lack_of_rows(hass: HomeAssistant, watched: Collection[Profile]) -> CounterError:
    """Return why the recorder has no row for any of some devices."""
    entity_ids = (each.entity_id for profile in watched for each in profile.entities)
    return CounterError(
        "no_history" if only_recorded(hass, entity_ids) else "not_recorded",
        names=list_names(sorted(name_of_key(hass, each.key) for each in watched), 3),
    )


async def async_read_devices(
    hass: HomeAssistant, source: DeviceSource, settings: Settings, span: tuple[int, int]
) -> Past:
    """Return the reports or the dropouts of the devices that are watched now."""
    terms, watched = terms_of(source, settings), watched_by(hass, source)
    outline = await async_read_rows(hass, terms, watched, span, span[0])
    past = Past.outlined(span, [each.key for each in watched], outline)
    past.is_outline = _minds_silence(terms)
    replay = FleetReplay(terms, watched, outline)
    await async_run_cancellable(hass, partial(_add_news, past, replay))
    if not past.known():
        past.flaw = lack_of_rows(hass, watched)
    return past


def _add_news(past: Past, replay: FleetReplay, cancelled: Event) -> None:
    """Turn a fleet's news into a counter's inputs."""
    # These are made once, as the garbage collector would have to visit each of them.
    candidate, skipped = cache(Candidate), cache(Skipped)
    joined, left_out = dict(past.known()), past.left_out
    for wall, news, cause in replay.news(cancelled):
        if (key := news.key) in left_out:
            continue
        at = max(wall, past.covered_from)
        # The keys of hubs are known only once the fleet has used them.
        joined[key] = min(at, joined.get(key, at))
        if isinstance(news, Moved):
            past.inputs.add(at, Presence(key, news.is_away))
        elif isinstance(news, Heard | Dropped):
            if isinstance(cause, Changed) and cause.silence and past.is_outline:
                past.inputs.add(at, skipped(key))
            past.inputs.add(at, candidate(key))
            past.may_hold_reloads |= isinstance(news, Dropped)
    past.weave([(since, Joined(key)) for key, since in joined.items()])
