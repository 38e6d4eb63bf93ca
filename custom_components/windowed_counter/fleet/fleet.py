"""A fleet: the devices that one counter watches.

Each write of an entity goes to its `Device`, which works out from `signs.py` whether it
has gone, come back or reported, and learns from that in `evidence.py`. What happens
next depends on the counter's job. `troubles.py` tells of the devices that are past
their deadline, and `dropouts.py` counts those that go. Both leave news for the caller.

The caller gives the time with each call, and calls `advance` when `due` has come. For
the jobs that listen to reports, that time must stand still while Home Assistant is
down.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, Final

from ..engine.model import DAY, HOUR, NEVER, Record
from .device import Device, Household
from .dropouts import Dropouts
from .model import (
    CROWD,
    TOGETHER,
    Alert,
    Changed,
    Dropped,
    Heard,
    Input,
    Moved,
    News,
    Overview,
    Profile,
    Resumed,
    Standing,
    Terms,
    Wrote,
)
from .signs import Sign
from .troubles import Troubles

# A device can earn a watch just by staying, which causes no event. So all devices are
# reviewed this often.
_LOOKS_EVERY: Final = HOUR


class Fleet:
    """Takes what entities write, and finds the news in it."""

    def __init__(self, terms: Terms, is_on: bool = True) -> None:
        self._household = Household(terms)
        self._devices: dict[str, Device] = {}
        self._by_entity: dict[str, Device] = {}
        self._news: list[tuple[int, News]] = []
        self._troubles = Troubles(self._devices, self._tell)
        self._dropouts = Dropouts(self._devices, self._tell)
        self._next_look = NEVER
        self._is_on = is_on
        # When each of the last few devices went (under True) and came back (under
        # False).
        self._moves: dict[bool, dict[Device, int]] = {True: {}, False: {}}
        self._removed: set[str] = set()

    # Questions, which change nothing.

    @property
    def due(self) -> int:
        """Return when time alone may bring news."""
        return min(self._next_look, self._troubles.due, self._dropouts.due)

    def __contains__(self, key: str) -> bool:
        return key in self._devices

    def overview(self, now: int) -> Overview:
        """Describe the open alerts and every device."""
        standings = [device.standing(now) for device in self._devices.values()]
        return Overview(self.alerts(now), standings)

    def standing(self, now: int, key: str) -> Standing | None:
        """Describe one device, if it is watched."""
        device = self._devices.get(key)
        return device.standing(now) if device else None

    def alerts(self, now: int) -> list[Alert]:
        """Describe the open alerts, oldest first."""
        return self._troubles.alerts(now)

    @property
    def hubs(self) -> Collection[str]:
        """Return the keys under which devices have dropped out together."""
        return self._dropouts.crowds

    def is_away(self, key: str) -> bool | None:
        """Return whether a device or a hub is away, or None if it cannot drop out."""
        if crowd := self._dropouts.crowds.get(key):
            return self._dropouts.are_away(crowd)
        device = self._devices.get(key)
        is_counted = device and not self._is_meant_to_leave(device)
        return bool(device.away) if device and is_counted else None

    # Which devices there are.

    def add(self, now: int, profile: Profile) -> None:
        """Watch a device, or take up its new profile. Its states must follow."""
        if device := self._devices.get(profile.key):
            self._unlist(device)
            device.update(profile)
        self._list(now, device or Device(profile, self._household, now))

    def remove(self, now: int, key: str) -> None:
        """Stop watching a device, and forget it."""
        if device := self._devices.get(key):
            if device.trouble:
                self._troubles.release(now, device, "left")
            self._unlist(self._devices.pop(key))
            self._removed.add(key)

    def adopt(self, now: int, past: Fleet, inherited: Mapping[str, Any]) -> None:
        """Take over the devices of a fleet that has lived through the recorded past.

        Its alerts are left behind. Those that still hold are found again at once.
        """
        household = self._household
        if not self._devices:
            household.empty_at = past._household.empty_at
        for device in past._devices.values():
            device.move_in(household, now, inherited.get(device.key))
            self._list(now, device)
        self._note_people(now)

    def _list(self, now: int, device: Device) -> None:
        self._devices[device.key] = device
        for entity in device.profile.entities:
            self._by_entity[entity.entity_id] = device
        self._look_by(now)

    def _unlist(self, device: Device) -> None:
        for entity in device.profile.entities:
            # An entity that has moved may already belong to its new device.
            if self._by_entity.get(entity.entity_id) is device:
                del self._by_entity[entity.entity_id]

    # What entities write.

    def passes_over(self, now: int, entity_id: str, state: str | None) -> bool:
        """Deal with a write that cannot be news, or return False if it may be.

        Every write in the home comes here, and few need the longer way through `take`.
        """
        if (device := self._by_entity.get(entity_id)) is None:
            return True
        is_resting = now < device.rests_until and state is not None
        return is_resting and device.signs.skim(entity_id, state or "")

    def take(self, now: int, item: Input) -> None:
        """Take an input, after letting happen what was due before it."""
        self.advance(now - 1)
        if isinstance(item, Resumed):
            self._resume(now, item)
        elif device := self._by_entity.get(item.entity_id):
            self._take_write(now, device, item)

    def _take_write(self, now: int, device: Device, item: Wrote | Changed) -> None:
        silence, is_reload = None, False
        if isinstance(item, Changed):
            sign, silence = device.signs.take_change(now, item.entity_id), item.silence
        else:
            sign = device.signs.take(now, item.entity_id, item.state, item.before)
            if is_reload := item.is_reload:
                device.reload(now)
        if self._move(now, device) and device.away and not is_reload:
            self._drop_out(now, device)
        if sign:
            self._hear(now, device, sign, item.entity_id, silence)

    def _resume(self, now: int, item: Resumed) -> None:
        speakers: dict[Device, str] = {}
        for entity_id, state in item.states.items():
            if device := self._by_entity.get(entity_id):
                is_change = device.signs.take(now, entity_id, state) == "change"
                speakers[device] = entity_id if is_change else speakers.get(device, "")
        if item.is_start:
            self._household.started_at = now
            for device in self._devices.values():
                device.reload(now)
        for device, speaker in speakers.items():
            self._move(now, device)
            if speaker:
                self._hear(now, device, "change", speaker)

    def report(self, now: int, key: str) -> None:
        """Take a sign of life that has not come through one of a device's entities."""
        self.advance(now - 1)
        self._hear(now, self._devices[key], "change", "")

    def _move(self, now: int, device: Device) -> bool:
        was_seen = device.is_seen
        if not device.move(now):
            return False
        if not self._is_meant_to_leave(device):
            self._tell(now, Moved(device.key, bool(device.away)))
        if self._household.terms.job != "judge":
            self._dropouts.follow(now, device)
            return True
        if was_seen and (device.evidence.is_good_company(now) or device.trouble):
            self._find_company(now, device)
        if device.trouble and not device.away:
            self._troubles.stir(now, device)
        self._look_by(max(now, device.deadline()))
        return True

    def _find_company(self, now: int, device: Device) -> None:
        """Mark a device that has moved with others, and mark those others."""
        moves = self._moves[bool(device.away)]
        moves.pop(device, None)
        moves[device] = now
        # Only the last few are kept. The earlier ones have been marked as moving with
        # others already.
        if len(moves) > CROWD:
            del moves[next(iter(moves))]
        company = [each for each, at in moves.items() if now - at <= TOGETHER]
        if len(company) < CROWD:
            # A hub's cache brings back all of its devices, even if it has only two.
            hub = None if device.away else device.profile.hub
            company = [each for each in company if each.profile.hub == hub]
        for each in company if len(company) > 1 else ():
            if bool(each.away) == bool(device.away):
                each.note_company()

    def _drop_out(self, now: int, device: Device) -> None:
        job = self._household.terms.job
        was_mostly_off = now - device.came_back < device.last_absence
        is_routine = self._is_meant_to_leave(device) or (
            job == "flakiness"
            and device.traits.is_switched
            and was_mostly_off
            and not device.profile.is_chosen
        )
        if job == "dropouts":
            self._tell(now, Dropped(device.key))
        elif job in ("outages", "flakiness") and not is_routine:
            self._dropouts.drop(now, device)

    def _is_meant_to_leave(self, device: Device) -> bool:
        is_carried = device.traits.is_carried and not device.profile.is_chosen
        return is_carried and self._household.terms.job == "flakiness"

    def _hear(
        self,
        now: int,
        device: Device,
        sign: Sign,
        speaker: str,
        silence: int | None = None,
    ) -> None:
        job = self._household.terms.job
        if job not in ("judge", "reports"):
            return
        if not device.hear(now, sign, speaker, silence):
            return
        if job == "reports":
            self._tell(now, Heard(device.key))
        bridges = list(filter(None, map(self._devices.get, device.profile.via)))
        for bridge in bridges:
            bridge.relay(now)
        for each in (device, *bridges):
            if each.trouble:
                self._troubles.stir(now, each)
                self._look_by(max(now, each.deadline()))

    # What time and the user do.

    def advance(self, now: int) -> None:
        """Let everything happen that is due by now, each thing at its own time."""
        while (due := self.due) <= now:
            self._dropouts.advance(due)
            if self._troubles.due <= due:
                self._troubles.review(due)
                self._look_by(due + min(_LOOKS_EVERY, self._household.terms.window))
            if self._next_look <= due:
                self._look(due)

    def set_terms(self, now: int, terms: Terms) -> None:
        """Take up another window."""
        self._household.terms = terms
        self._look_by(now)

    def set_on(self, now: int, is_on: bool) -> None:
        """Turn the counter's switch. A fleet that is off still learns."""
        if is_on != self._is_on:
            self._is_on = is_on
            self.reset(now, None)

    def reset(self, now: int, key: str | None) -> None:
        """Forget one alert, or all, and count the deadlines from now."""
        troubles = self._troubles
        for alert in troubles.alerts(now):
            if key in (None, alert.key):
                troubles.drop(now, alert.key)
        for device in self._devices.values():
            if key in (None, device.key):
                if device.trouble:
                    troubles.release(now, device, "command")
                device.excuse(now)
        self._look_by(now)

    def agree_with(self, now: int, episodes: Collection[str]) -> set[str]:
        """Make the alerts match a counter's episodes, and return those that are void.

        They differ after an edit, an upgrade or damage to the file.
        """
        return self._troubles.agree_with(now, episodes)

    def _look_by(self, moment: int) -> None:
        if self._household.terms.job == "judge":
            self._next_look = min(self._next_look, moment)

    def _look(self, now: int) -> None:
        """Tell of each device that is overdue, the one that failed first leading."""
        self._note_people(now)
        self._next_look = (now // _LOOKS_EVERY + 1) * _LOOKS_EVERY
        overdue = []
        for device in self._devices.values():
            device.review(now)
            if self._is_on and not device.trouble:
                if (deadline := device.deadline()) <= now:
                    # A bridge comes after its devices, so that it joins their outage.
                    overdue.append((deadline, -len(device.profile.via), device.key))
                elif deadline < self._next_look:
                    self._next_look = deadline
        for *_, key in sorted(overdue):
            if not (device := self._devices[key]).trouble:
                self._troubles.begin(now, device)

    def _note_people(self, now: int) -> None:
        """Take the home for empty while most sensors in daily use go a day unused.

        One such sensor alone cannot tell an empty home from its own failure.
        """
        unused = [
            device.unused_for(now) > DAY
            for device in self._devices.values()
            if device.evidence.pace == "daily_use"
            and not (device.trouble or device.away)
        ]
        household = self._household
        household.is_empty = len(unused) == 1 or 2 * sum(unused) > len(unused)
        if household.is_empty:
            household.empty_at = now

    # What the caller takes away.

    def take_news(self) -> list[tuple[int, News]]:
        """Return the news since the last call, each with its time."""
        news, self._news = self._news, []
        return news

    def _tell(self, now: int, news: News) -> None:
        self._news.append((now, news))

    def take_changes(self) -> Iterator[Record]:
        """Yield records of all that has changed since the last call."""
        while self._removed:
            key = self._removed.pop()
            yield from (("device", key, None), ("heard", key, None))
        for key, device in self._devices.items():
            if not device.is_saved:
                saved, times = device.take_saved()
                yield from (("device", key, saved), ("heard", key, times))
        yield "fleet", "job", self._household.terms.job
        yield "fleet", "troubles", self._troubles.saved()
        yield "fleet", "dropouts", self._dropouts.saved()
        yield "fleet", "empty_at", self._household.empty_at

    def restore(
        self,
        now: int,
        profiles: Mapping[str, Profile],
        tables: Mapping[str, Mapping[str, Any]],
    ) -> None:
        """Carry on with those of the saved devices that are still watched."""
        saved, job = tables["fleet"], self._household.terms.job
        if saved.get("job", job) != job:
            # The counter has been edited to count something else.
            saved, profiles = {}, {}
        self._removed = tables["device"].keys() - profiles.keys()
        for key, profile in profiles.items():
            if key in tables["device"] and key in tables["heard"]:
                self.add(now, profile)
                self._devices[key].restore(tables["device"][key], tables["heard"][key])
        self._troubles.restore(now, saved.get("troubles", []))
        self._dropouts.restore(saved.get("dropouts", {"waves": [], "crowds": {}}))
        self._household.empty_at = saved.get("empty_at", -NEVER)
        self._note_people(now)
