"""The rules again, as slowly and plainly as they can be put: a tick at a time."""

from dataclasses import dataclass, field

DAY = 86_400_000


@dataclass
class Tally:
    """What the model knows of one key, or of all keys together."""

    entries: list = field(default_factory=list)
    start: int = 0
    total: int = 0
    cooldown: int | None = None
    active: bool = False
    watched_from: int = 0
    member: bool = False
    # The present blind spell's length within the episode, and whether it earns a hold.
    spell: int | None = None
    earns_hold: bool = False
    holds: list = field(default_factory=list)


class Model:
    def __init__(self, settings, period_of):
        self.options, self.rule = settings, settings.rule
        self.limit, self.window = settings.count_limit, settings.window
        self.separate = settings.grouping == "separate"
        # This turns a time into the day, week or month that it lies in.
        self.period_of = period_of
        self.now = 0
        self.disabled = False
        self.beat_from = 0
        self.ever_counted = []
        self.tallies = {}
        self.events = []
        self.blind = False
        self.previous_count = 0
        # For each member of the target: "out", "in range", both or neither.
        self.sources = None
        if self.rule == "too_rarely" and not self.separate:
            self.tallies[""] = Tally()

    def size(self, tally):
        keys = [key for key, _ in tally.entries]
        return len(set(keys) if self.options.grouping == "distinct" else keys)

    def shown_count(self):
        best = min if self.rule == "too_rarely" else max
        tallies = self.tallies.values()
        worst = [tally for tally in tallies if tally.active] or tallies
        sizes = list(map(self.size, worst))
        return sum(sizes) if self.rule == "tally" else best(sizes, default=0)

    def say(self, event, slot=None, detail=None):
        self.events.append((self.now, event, slot, detail))

    def open(self, slot):
        if not self.tallies:
            self.beat_from = self.now
        return self.tallies.setdefault(slot, Tally(watched_from=self.now))

    def turn_off(self, slot, tally, cause):
        if tally.active:
            tally.active, tally.spell, tally.holds = False, None, []
            self.say("cleared", slot, cause)

    def should_be_on(self, tally):
        count, limit, clear_at = self.size(tally), self.limit, self.options.clear_at
        if self.disabled:
            return False
        if self.rule == "too_often" and tally.active:
            return count > (
                limit // 2 if clear_at is None or clear_at >= limit else clear_at
            )
        if self.rule == "too_often":
            return count >= limit
        if self.rule == "too_rarely" and tally.active:
            return count < (limit if clear_at is None or clear_at < limit else clear_at)
        watched = self.now - tally.watched_from >= self.window
        return self.rule == "too_rarely" and watched and count < limit

    def sources_of(self, slot):
        if self.separate:
            return [(self.sources or {}).get(slot, set())]
        return [set()] if self.sources is None else list(self.sources.values())

    def sees(self, slot):
        return not (self.blind or all("out" in s for s in self.sources_of(slot)))

    def is_held(self, slot, tally):
        return self.rule == "too_often" and (
            not self.sees(slot)
            or any("in range" in s and "out" not in s for s in self.sources_of(slot))
            or any(self.now < end for end in tally.holds)
        )

    def follow_spell(self, slot, tally):
        if not tally.active:
            return
        if not self.sees(slot) and tally.spell is None:
            tally.spell, tally.earns_hold = 0, self.should_be_on(tally)
        elif self.sees(slot) and tally.spell is not None:
            sliding = self.options.window_mode == "sliding"
            if tally.earns_hold:
                longest = self.window if sliding else DAY
                tally.holds.append(self.now + min(tally.spell, longest))
            tally.spell = None

    def judge(self, slot, tally, cause):
        if not self.should_be_on(tally):
            if not (cause in ("time", "count") and self.is_held(slot, tally)):
                self.turn_off(slot, tally, cause)
        elif not tally.active:
            tally.active = True
            tally.member |= self.separate and slot in (self.sources or ())
            self.follow_spell(slot, tally)
            self.say("triggered", slot, self.size(tally))

    def is_live(self, tally, time):
        mode = self.options.window_mode
        if mode == "sliding":
            return self.now - time < self.window
        if mode == "until_reset":
            return True
        if mode == "fixed":
            return self.now - tally.start < self.window
        return self.period_of(time) == self.period_of(self.now)

    def expire(self, cause):
        for slot, tally in list(self.tallies.items()):
            had_any = bool(tally.entries)
            tally.entries = [e for e in tally.entries if self.is_live(tally, e[1])]
            if had_any and not tally.entries:
                self.say("windowexpired", slot, tally.total)
            if tally.cooldown and self.now >= tally.cooldown:
                tally.cooldown = None
                self.say("cooldownended", slot)
            self.judge(slot, tally, cause)
            is_kept = tally.active or self.rule == "too_rarely"
            if not (tally.entries or tally.cooldown or is_kept):
                del self.tallies[slot]

    def tick(self, length):
        is_calendar = self.options.window_mode in ("day", "week", "month", "year")
        if is_calendar and self.period_of(self.now) != self.period_of(
            self.now + length
        ):
            self.previous_count = self.shown_count()
        self.now += length
        for tally in self.tallies.values():
            if tally.spell is not None:
                tally.spell += length
        self.expire("time")
        beat = self.options.heartbeat
        if beat and self.tallies and (self.now - self.beat_from) % beat == 0:
            self.say("query")

    def start_over(self, slot):
        tally = self.tallies[slot]
        self.say("triggered", slot, self.size(tally))
        tally.entries = []
        if self.options.cooldown:
            tally.cooldown = self.now + self.options.cooldown
            self.say("cooldownstarted", slot)
        else:
            del self.tallies[slot]

    def reason_to_ignore(self, key, tally):
        if self.disabled:
            return "disabled"
        if tally.cooldown:
            if self.options.cooldown_mode == "until_quiet":
                tally.cooldown = self.now + self.options.cooldown
            return "cooldown"
        for counted, time in self.ever_counted:
            if counted == key and self.now - time < self.options.min_gap:
                return "min_gap"
        return (
            "limit"
            if self.rule == "at_most" and self.size(tally) >= self.limit
            else None
        )

    def count(self, key):
        slot = key if self.separate else ""
        if reason := self.reason_to_ignore(key, self.tallies.get(slot, Tally())):
            self.say("ignored counted", None, reason)
            return
        tally = self.open(slot)
        if not tally.entries:
            tally.start, tally.total = self.now, 0
        self.ever_counted.append((key, self.now))
        tally.entries.append((key, self.now))
        tally.total += 1
        if self.rule == "nth" and self.size(tally) >= self.limit:
            self.start_over(slot)
        elif self.rule == "at_most":
            self.say("triggered", slot, self.size(tally))
        else:
            if tally.active or not self.should_be_on(tally):
                self.say("counted", slot, self.size(tally))
            self.judge(slot, tally, "count")

    def cancel(self, event, key):
        chosen = [
            (slot, tally)
            for slot, tally in self.tallies.items()
            if key in (None, slot) and (event == "stopped" or not tally.cooldown)
        ]
        if any(tally.entries for _, tally in chosen):
            whole = self.shown_count() if key is None else self.size(chosen[0][1])
            self.previous_count = whole
        for slot, tally in chosen:
            self.say(event, slot)
            self.turn_off(slot, tally, "command")
            tally.entries, tally.watched_from = [], self.now
            if self.rule != "too_rarely" or (self.separate and not tally.member):
                del self.tallies[slot]
        if not chosen and self.rule == "too_rarely":
            self.say(event, key or "?")
        elif not chosen:
            self.say(f"ignored {event}")

    def stop(self, key):
        self.cancel("stopped", key)

    def reset(self, key):
        self.cancel("reset", key)

    def set_disabled(self, disabled):
        event = "disabled" if disabled else "enabled"
        if disabled == self.disabled:
            self.say(f"ignored {event}")
            return
        self.disabled = disabled
        self.say(event)
        for tally in self.tallies.values():
            tally.watched_from = self.now
        self.expire("command")

    def look(self, cause="time", only=None):
        """Judge again, now that the counter sees more or less than it did."""
        for slot, tally in self.tallies.items():
            self.follow_spell(slot, tally)
            if self.rule != "too_often" or (self.separate and slot != only):
                continue
            if cause == "count" and not (self.blind or self.should_be_on(tally)):
                tally.holds = []
            if not self.is_held(slot, tally):
                self.judge(slot, tally, cause)
        self.expire("time")

    def set_blind(self, blind):
        self.blind = blind
        self.look()

    def set_presence(self, change):
        key, is_out, is_in_range = change
        if key in (self.sources or ()):
            is_good = "in range" in self.sources[key] and not is_in_range
            self.sources[key] = {is_out and "out", is_in_range and "in range"}
            self.look("count" if is_good else "time", key)

    def set_members(self, keys):
        before = self.sources or {}
        self.sources = {key: before.get(key, {"out"}) for key in keys}
        for slot, tally in list(self.tallies.items()):
            if tally.member and slot not in keys:
                self.turn_off(slot, tally, "left")
                del self.tallies[slot]
            tally.member |= tally.active and self.separate and slot in keys
        if self.rule == "too_rarely" and self.separate:
            for key in keys:
                self.open(key).member = True
        self.look("left")

    def set_count_limit(self, limit):
        self.limit = limit
        self.say("countlimitset")
        self.follow_command()

    def follow_command(self):
        for slot, tally in list(self.tallies.items()):
            if self.rule == "nth" and self.size(tally) >= self.limit:
                self.start_over(slot)
        self.expire("command")

    def set_count(self, change):
        slot, count = change
        if self.tallies.get(slot, Tally()).cooldown:
            self.say("ignored countset")
            return
        tally = self.open(slot)
        tally.entries, tally.total = [("", self.now)] * count, count
        self.say("countset", slot)
        self.follow_command()

    def set_window(self, window):
        if window > self.window:
            for tally in self.tallies.values():
                tally.watched_from = max(tally.watched_from, self.now - self.window)
        self.window = window
        self.say("windowset")
        self.expire("command")
