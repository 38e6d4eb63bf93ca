"""Turns what format version 3 saved into what the present version would have saved."""

from typing import Any

from ..engine.rules import RULES
from ..fleet.model import HUB, hub_of
from ..settings.options import DeviceSource, Options
from .tables import Tables

_CYCLE_TABLES = ("cycle", "total", "last", "marks")


def upgrade(tables: Tables) -> None:
    """Convert in place what any counter saved."""
    cycles, counter = tables["cycle"], tables["counter"]
    now = tables["time"].get("", 0)
    for key, cycle in cycles.items():
        if "active_since" in cycles.get(cycle.get("hub"), ()):
            # The hub's episode is about to end, so its devices get a fresh deadline.
            cycles[key] = cycle | {"watched_from": now}
    cycles.update({key: _with_habit(cycle) for key, cycle in cycles.items()})
    if "resting" in counter:
        counter["resting"] = _with_habit(counter["resting"])
    if retired := counter.get("controls", {}).get("retired"):
        for key, (silences, watched_for) in retired.items():
            retired[key] = [silences, [], now - watched_for]
    tables["runtime"].get("settings", {}).pop("hears_devices", None)


def _with_habit(cycle: dict[str, Any]) -> dict[str, Any]:
    gone = ("silences", "learning_from", "hub", "is_excused")
    kept = {name: value for name, value in cycle.items() if name not in gone}
    if "silences" in cycle:
        kept["habit"] = [cycle["silences"], [], cycle.get("learning_from", 0)]
    return kept


def drop_nameless_watch(tables: Tables, options: Options) -> None:
    """Forget the source that a count with no key invented, whose alert never ended."""
    saved = tables["counter"].get("controls", {}).get("options", {})
    if saved.get("grouping") == "separate" and RULES[options.settings.rule].watches:
        for table in _CYCLE_TABLES:
            tables[table].pop("", None)


def upgrade_devices(tables: Tables, options: Options) -> None:
    """Hand to the fleet what a counter of devices kept itself, if it has none yet."""
    if not isinstance(options.source, DeviceSource) or tables["fleet"]:
        return
    now = tables["time"].get("", 0)
    waiting = tables.pop("memory", {}).get(HUB, {}).get("waiting", ())
    waves = [
        {"began": now, "latest": now, "devices": [key], "counted": 0}
        for _, _, keys in waiting
        for key in keys or ()
    ]
    if waves:
        tables["fleet"]["dropouts"] = {"waves": waves, "crowds": {}}
    if options.settings.is_judged:
        _hand_over_silences(tables)


def _hand_over_silences(tables: Tables) -> None:
    """Leave the counter nothing but its episodes."""
    for key, cycle in list(tables["cycle"].items()):
        heard = (
            [time for _, time in tables["marks"][key].marks()]
            if key in tables["marks"]
            else []
        )
        if not heard and key in tables["last"]:
            # The cycle has no live count. Its last one was made when the cycle started.
            heard = [cycle.get("started", 0)]
        if not hub_of(key):
            tables["inherited"].setdefault(
                key,
                {
                    "silences": cycle.get("habit", [[], [], None]),
                    "heard_at": max(heard, default=None),
                    "watched_from": cycle.get("watched_from", 0),
                },
            )
        for table in _CYCLE_TABLES:
            tables[table].pop(key, None)
        if "active_since" in cycle:
            episode = cycle.keys() & {"active_since", "active_wall"}
            tables["cycle"][key] = {name: cycle[name] for name in episode}
