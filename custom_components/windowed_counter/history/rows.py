"""Reads the recorder's rows, and passes them through the live detectors.

It queries the tables itself: the history API can neither count rows before it loads
them nor stream them, and it does not say where Home Assistant restarted.
"""

from array import array
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from math import inf
from typing import Any, Final

from homeassistant.components.recorder.db_schema import (
    Events,
    EventTypes,
    RecorderRuns,
    StateAttributes,
    States,
    StatesMeta,
)
from homeassistant.components.recorder.models import process_timestamp
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED, EVENT_HOMEASSISTANT_STOP
from homeassistant.core import HomeAssistant
from homeassistant.helpers.recorder import session_scope
from homeassistant.util.json import json_loads_object
from sqlalchemy import Connection, func, null, select

from ..engine.detector import DROPOUTS, Detector, StateRule, ThresholdRule, detector_for
from ..engine.model import Candidate
from ..settings.errors import CounterError

MAX_ROWS: Final = 2_000_000
# Few enough live rows not to set off the garbage collector, which stops every thread.
_BATCH: Final = 200


@dataclass(slots=True)
class History:
    """Past candidates, oldest first, with wall times."""

    start: int
    end: int
    # When the recorded history really begins.
    covered_from: int
    # An array and shared candidates, because a million objects would stall the
    # garbage collector, and the event loop with it.
    times: array[int] = field(default_factory=lambda: array("q"))
    candidates: list[Candidate] = field(default_factory=list)
    # The entities that have any usable row.
    recorded: set[str] = field(default_factory=set)


def read_history(
    hass: HomeAssistant,
    rule: StateRule | ThresholdRule,
    entity_ids: set[str],
    start: int,
    end: int,
) -> History:
    """Return the candidates since `start`. Runs in the recorder's executor."""
    with session_scope(hass=hass, read_only=True) as session:
        database = session.connection()
        named = select(StatesMeta.metadata_id, StatesMeta.entity_id).where(
            StatesMeta.entity_id.in_(entity_ids)
        )
        entities = {number: str(name) for number, name in database.execute(named)}
        with_attributes = any(
            detector_for(rule, entity_id, start).attribute for entity_id in entity_ids
        )
        return _detect(
            History(start, end, covered_from=end),
            rule,
            entities,
            _rows(database, list(entities), start / 1000, with_attributes),
            _restarts(database, start / 1000),
        )


def _rows(
    database: Connection, entities: list[int], start: float, with_attributes: bool
) -> Iterator[Sequence[Any]]:
    """Yield each entity's last row before `start`, then all later rows in order."""
    in_range = (States.metadata_id.in_(entities), States.last_updated_ts >= start)
    some = select(States.metadata_id).where(*in_range).limit(MAX_ROWS + 1).subquery()
    if database.execute(select(func.count()).select_from(some)).scalar_one() > MAX_ROWS:
        raise CounterError("too_many_rows", limit=f"{MAX_ROWS:,}")

    rows = select(
        States.metadata_id,
        States.last_updated_ts,
        States.state,
        States.last_changed_ts,
        States.attributes_id,
        StateAttributes.shared_attrs if with_attributes else null(),
    ).select_from(States)
    if with_attributes:
        rows = rows.outerjoin(
            StateAttributes, States.attributes_id == StateAttributes.attributes_id
        )
    latest = rows.where(States.last_updated_ts < start).order_by(
        States.last_updated_ts.desc()
    )
    for entity in entities:
        yield from database.execute(latest.where(States.metadata_id == entity).limit(1))
    ordered = rows.where(*in_range).order_by(States.last_updated_ts, States.state_id)
    for batch in database.execute(
        ordered.execution_options(yield_per=_BATCH)
    ).partitions():
        yield from batch


def _restarts(database: Connection, start: float) -> deque[tuple[float, float]]:
    """Return when Home Assistant stopped or booted, and when it next was running."""
    marks = [
        (process_timestamp(booted).timestamp(), "booted")
        for booted in database.scalars(select(RecorderRuns.start))
    ]
    events = (
        select(Events.time_fired_ts, EventTypes.event_type)
        .join(EventTypes, Events.event_type_id == EventTypes.event_type_id)
        .where(
            EventTypes.event_type.in_(
                [EVENT_HOMEASSISTANT_STARTED, EVENT_HOMEASSISTANT_STOP]
            ),
            Events.time_fired_ts >= start,
        )
    )
    marks += [(time, event) for time, event in database.execute(events)]
    return deque(
        (time, later if following == EVENT_HOMEASSISTANT_STARTED else time)
        for (time, mark), (later, following) in pairwise([*sorted(marks), (inf, "")])
        if mark != EVENT_HOMEASSISTANT_STARTED and time >= start
    )


def _detect(
    history: History,
    rule: StateRule | ThresholdRule,
    entities: Mapping[int, str],
    rows: Iterator[Sequence[Any]],
    restarts: deque[tuple[float, float]],
) -> History:
    decode = lru_cache(maxsize=256)(json_loads_object)
    candidates: dict[int, Candidate] = {
        entity: {"key": entity_id, "state": None, "data": None}
        for entity, entity_id in entities.items()
    }
    detectors: dict[int, Detector] = {}
    previous: dict[int, tuple[str | None, int]] = {}
    since, running_from = history.start, 0.0
    for entity, time, state, last_changed, attributes_id, encoded in rows:
        while restarts and time >= restarts[0][0]:
            restarted, running_from = restarts.popleft()
            since = round(restarted * 1000)
            detectors.clear()
        report = (state, attributes_id)
        repeat = last_changed is None and previous.get(entity) == report
        previous[entity] = report
        if state is None:
            continue
        at, attributes = round(time * 1000), decode(encoded) if encoded else {}
        if rule.attribute is None or rule.attribute in attributes:
            history.recorded.add(entities[entity])
            if at < history.covered_from:
                history.covered_from = max(at, history.start)
        if entity not in detectors:
            detectors[entity] = detector_for(rule, entities[entity], since)
        value = detectors[entity].observe(state, attributes, at, repeat)
        if value is None or at < history.start:
            continue
        if time >= running_from or value not in DROPOUTS:
            history.times.append(at)
            history.candidates.append(candidates[entity])
    return history
