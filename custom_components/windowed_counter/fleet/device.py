"""One device through time: when it came, went and reported, and when it is overdue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

from ..engine.habit import Habit
from ..engine.model import DAY, HOUR, MINUTE, NEVER
from .evidence import Evidence
from .model import TOGETHER, Away, Profile, Standing, Terms, Unjudged
from .signs import Sign, Signs
from .traits import Traits

# For this long after a report, a device's further values are noted but not judged,
# which keeps a chatty device cheap.
_REST: Final = MINUTE


@dataclass(slots=True)
class Household:
    """What all devices are judged by: the options, the people and the last start."""

    terms: Terms
    # When the home last seemed empty, and whether it still does.
    empty_at: int = -NEVER
    is_empty: bool = False
    started_at: int = -NEVER


class Device:
    """A watched device. Only its own methods change it."""

    def __init__(self, profile: Profile, household: Household, now: int) -> None:
        self.profile, self.key = profile, profile.key
        self.traits = Traits(profile)
        self.signs, self.evidence = Signs(self.traits), Evidence(self.traits)
        self._household = household
        self.is_saved = False
        # The key of the alert that it is part of.
        self.trouble: str | None = None

        # A device is away until one of its entities says otherwise.
        self.away: Away | None = "unavailable"
        self.went = self.came_back = now
        self._has_state = False
        self.last_absence = 0
        # When it came back from its last absence of more than a moment.
        self.stays_from = now
        self.went_with_others = self.came_with_others = False
        self.reloaded_at = -NEVER

        self.heard_at = -NEVER
        self._speaker = ""
        # When the present silence began, moved on by each absence so that absences do
        # not count as silence.
        self._silent_from = now
        # When a device that is connected through this one last reported.
        self.relayed_at = -NEVER
        # No deadline is counted from before this moment.
        self._excused_at = -NEVER
        self.rests_until = -NEVER
        self._longest_silence = 0

    # Questions, which change nothing.

    @property
    def is_seen(self) -> bool:
        """Return whether the device has ever been there."""
        return self.evidence.first_seen is not None

    def silence_limit(self) -> int | None:
        """Return for how long it may be silent, or None if that is not judged."""
        terms, learnt = self._household.terms, self._learnt_silence_limit()
        if learnt is None or not terms.learns:
            return terms.window if self._is_always_judged else None
        return min(terms.window, learnt)

    def away_limit(self, now: int) -> int | None:
        """Return for how long it may be away, or None if that is not judged."""
        terms, evidence = self._household.terms, self.evidence
        limit = None
        if terms.learns:
            is_chosen = self.profile.is_chosen and self.is_seen
            is_sure = is_chosen or bool(self.away and self.went_with_others)
            limit = evidence.away_limit(self.went if self.away else now, is_sure)
        if limit and evidence.pace == "regular" and self._went_at_a_start:
            # A device that sleeps is unavailable after a start, until it next reports.
            limit = max(limit, 3 * evidence.silences.longest)
        if self._is_always_judged:
            limit = min(limit or NEVER, terms.window)
        return min(limit or NEVER, DAY) if self.traits.is_safety else limit

    def deadline(self) -> int:
        """Return when it will be in trouble if nothing changes, or `NEVER`."""
        household, due = self._household, NEVER
        if self._is_always_judged:
            # This deadline runs on while the device is away.
            heard = max(self._heard_or_seen, self.relayed_at, self._excused_at)
            due = heard + household.terms.window
        if self.away:
            since, limit = self.went, self.away_limit(self.went)
        elif household.terms.learns and self._learnt_silence_limit():
            since, limit = self._silent_while_in_use, self.silence_limit()
        else:
            return due
        return min(due, max(since, self._excused_at) + limit) if limit else due

    def failed_at(self) -> int:
        """Return when it went away, or when it should have reported."""
        if self.away:
            return self.went
        late = (self.silence_limit() or NEVER) // 2
        if self.evidence.pace:
            late = min(late, round(1.1 * self.evidence.silences.usual))
        return self._silent_from + late

    def is_missing(self, now: int) -> bool:
        """Return whether it may be part of an outage, though it is not yet overdue."""
        if self.away:
            is_unusual = self.evidence.is_good_company(self.went)
            has_lasted = now - self.went >= self._moment
            return has_lasted and (is_unusual or self.deadline() <= now + HOUR)
        is_judged = self.evidence.pace == "regular" or self._is_always_judged
        return is_judged and max(self.failed_at(), self.relayed_at + TOGETHER) <= now

    def can_be_in_trouble(self, now: int, was_told_as_away: bool) -> bool:
        """Return whether it is judged for the state that it is in."""
        if self.silence_limit() or self.evidence.pace:
            return True
        is_away = was_told_as_away or (self.away and not self._went_at_a_start)
        is_meant_to_stay = self.evidence.is_good_company(self.went)
        return bool(is_away and (is_meant_to_stay or self.away_limit(now)))

    def is_unheard_since(self, moment: int) -> bool:
        """Return whether it was there at a moment, and has not reported after it."""
        was_there = not self.away or self.went >= moment - TOGETHER
        return was_there and self.heard_at <= moment + TOGETHER

    def is_mainly_away(self, now: int) -> bool:
        """Return whether its trouble is that it is away, and not that it is silent."""
        if not self.away:
            return False
        is_by_window = now < self.went + (self.away_limit(now) or 0)
        return not is_by_window or now - self.went >= self.went - self._heard_or_seen

    @property
    def may_be_cached(self) -> bool:
        """Return whether its last return may be the work of its integration's cache."""
        return self.came_with_others or self.came_back - self.reloaded_at <= HOUR

    def unused_for(self, now: int) -> int:
        """Return for how long it has been there without reporting."""
        return now - self._silent_from

    def silent_for(self, now: int) -> int:
        """Return the time since its last report, or since it was first seen."""
        return now - self._heard_or_seen

    def standing(self, now: int) -> Standing:
        """Describe the device for a person."""
        evidence = self.evidence
        silence_limit, away_limit = self.silence_limit(), self.away_limit(now)
        is_learnt = self._household.terms.learns and self._learnt_silence_limit()
        return Standing(
            self.key,
            self.traits.is_safety,
            trouble=self.trouble,
            unjudged=None if silence_limit or away_limit else self._why_unjudged(now),
            silence_limit=silence_limit,
            away_limit=away_limit,
            pace=evidence.pace if is_learnt else None,
            usual=evidence.silences.usual if evidence.pace else None,
            away=self.away,
            away_for=now - self.went if self.away else 0,
            silent_for=None if self.heard_at == -NEVER else now - self.heard_at,
            longest_silence=max(self._longest_silence, self.silent_for(now)),
        )

    def _why_unjudged(self, now: int) -> Unjudged:
        if not self.is_seen:
            return "never_seen"
        if self.traits.is_carried:
            return "carried"
        return "new" if self.evidence.seems_to_stay(now) else "often_away"

    def _learnt_silence_limit(self) -> int | None:
        is_unused = self.evidence.pace == "daily_use" and self._household.is_empty
        return None if is_unused else self.evidence.silence_limit()

    @property
    def _moment(self) -> int:
        """Return for how long a blip, a slow start or a cache's replay may last."""
        return min(TOGETHER, self._household.terms.window // 10)

    @property
    def _is_always_judged(self) -> bool:
        return self.profile.is_chosen or not self._household.terms.learns

    @property
    def _heard_or_seen(self) -> int:
        seen = self.evidence.first_seen
        return max(self.heard_at, self.went if seen is None else seen)

    @property
    def _went_at_a_start(self) -> bool:
        return bool(self.away) and abs(self.went - self.reloaded_at) < TOGETHER

    @property
    def _silent_while_in_use(self) -> int:
        is_used = self.evidence.pace == "daily_use"
        return max(self._silent_from, self._household.empty_at if is_used else -NEVER)

    # What happens to it.

    def update(self, profile: Profile) -> None:
        """Take up what the registries say now."""
        before, self.profile, self.traits = self.traits, profile, Traits(profile)
        self.evidence.traits = self.traits
        self.signs.update(self.traits)
        is_fewer = len(self.traits.voices) < len(before.voices)
        if is_fewer and self._speaker in before.voices - self.traits.voices:
            self.evidence.forget_pace()
        self.is_saved = False

    def reload(self, now: int) -> None:
        """Take note that Home Assistant or the device's integration is starting."""
        self.reloaded_at, self.is_saved = now, False

    def move(self, now: int) -> bool:
        """Go by what the entities say now, and return whether it has come or gone."""
        away, self.is_saved = self.signs.away, False
        if not self._has_state:
            # Nothing is known of the time before an entity's first state.
            self.went, self._has_state = now, self.signs.has_state
        has_moved = (away is None) != (self.away is None)
        if has_moved and away:
            self.went, self.went_with_others = now, False
        elif has_moved:
            self._come_back(now)
        self.away = away
        self._plan_rest()
        return has_moved

    def _come_back(self, now: int) -> None:
        length = self.last_absence = now - self.went
        self.came_back, self.came_with_others = now, False
        if not self.is_seen:
            self.evidence.arrive(now)
            self._silent_from = self.stays_from = now
            return
        self._silent_from += length
        is_overdue = length >= (self.away_limit(now) or NEVER)
        if is_overdue or length >= HOUR:
            self.stays_from = now
        # Someone has probably just switched a light or a player off for longer.
        is_fault = (is_overdue or bool(self.trouble)) and not self.traits.is_switched
        self.evidence.learn_absence(now, length, is_fault or self.went_with_others)

    def note_company(self) -> None:
        """Take note that others have just come or gone too."""
        if self.away:
            self.went_with_others = True
        else:
            self.came_with_others = True
        self.is_saved = False

    def hear(self, now: int, sign: Sign, speaker: str, silence: int | None) -> bool:
        """Take an entity's sign of life, and return whether it is a report."""
        evidence = self.evidence
        is_cached = now - max(self.came_back, self.reloaded_at) < self._moment
        if self.away or (sign == "repeat" and is_cached):
            return False
        if silence is None:
            silence = now - self._silent_from
            self._longest_silence = max(self._longest_silence, self.silent_for(now))
        is_real = sign == "change" or evidence.learn_repeat(silence)
        # Neither an outage nor an empty home says anything about this device.
        is_its_own = self.trouble in (None, self.key) and (
            self._silent_while_in_use == self._silent_from
        )
        if is_real and is_its_own:
            is_fault = silence >= (evidence.silence_limit() or NEVER)
            evidence.learn_silence(now, silence, is_fault)
        self.heard_at = self._silent_from = now
        self._speaker = speaker
        self._plan_rest()
        return True

    def relay(self, now: int) -> None:
        """Take note that a report has come through this device."""
        if self._is_always_judged and not self.away:
            self.relayed_at, self.is_saved = now, False

    def _plan_rest(self) -> None:
        terms = self._household.terms
        if self.away or self.signs.has_link_off:
            self.rests_until = -NEVER
        elif terms.job in ("judge", "reports"):
            self.rests_until = self.heard_at + min(_REST, terms.window // 10)
        else:
            self.rests_until = NEVER

    def review(self, now: int) -> None:
        """Let the device earn a watch, if it has been there for long enough."""
        if not self.away and self.evidence.review(now):
            self.is_saved = False

    def enter(self, trouble: str | None) -> None:
        """Become part of an alert, or with None of none."""
        self.trouble, self.is_saved = trouble, False

    def excuse(self, now: int) -> None:
        """Count its deadlines from now on."""
        self._excused_at, self.is_saved = now, False

    def start_over(self, now: int) -> None:
        """Leave its alert with a fresh deadline, and learn nothing of this silence."""
        self.enter(None)
        self.excuse(now)
        self._silent_from = self.went if self.away else now

    def move_in(
        self, household: Household, now: int, inherited: Mapping[str, Any] | None
    ) -> None:
        """Go on live, after a life in the recorder's past."""
        self._household = household
        self.reload(max(self.reloaded_at, household.started_at))
        self.enter(None)
        if inherited:
            self._inherit(inherited)
        elif self.evidence.pace is None and not self.away:
            # The recorder keeps no repeated values, so the device may have reported
            # during what looks like a silence.
            self.excuse(now)
        self._plan_rest()

    def _inherit(self, saved: Mapping[str, Any]) -> None:
        """Add what format version 3 had learnt live to the recorded past."""
        self.excuse(saved["watched_from"])
        if (heard_at := saved["heard_at"]) is not None:
            self.evidence.inherit(Habit.restored(saved["silences"]), heard_at)
            if heard_at > self.heard_at:
                self.heard_at = self._silent_from = heard_at

    # What is saved. A report changes only the second record, which is short.

    def take_saved(self) -> tuple[dict[str, Any], list[int]]:
        """Return what must outlast a restart."""
        self.is_saved = True
        saved = {
            **self.evidence.saved(),
            **self.signs.saved(with_values=bool(self.away or self.trouble)),
            "away": self.away,
            "moves": [self.went, self.came_back, self.stays_from, self.last_absence],
            "company": [self.went_with_others, self.came_with_others],
            "reloaded_at": self.reloaded_at,
            "excused_at": self._excused_at,
        }
        times = [self.heard_at, self._silent_from, self.relayed_at]
        return saved, times[: 2 if self.relayed_at == -NEVER else 3]

    def restore(self, saved: Mapping[str, Any], times: Sequence[int]) -> None:
        """Carry on from what `take_saved` returned."""
        self.evidence.restore(saved)
        self.signs.restore(saved)
        self.away, self._has_state = saved["away"], True
        self.went, self.came_back, self.stays_from, self.last_absence = saved["moves"]
        self.went_with_others, self.came_with_others = saved["company"]
        self.reloaded_at, self._excused_at = saved["reloaded_at"], saved["excused_at"]
        self.heard_at, self._silent_from, self.relayed_at, *_ = *times, -NEVER
