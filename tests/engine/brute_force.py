"""The rules again, as slowly and plainly as they can be put: a tick at a time."""

from dataclasses import dataclass, field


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
        if self.rule == "too_rarely" and not self.separate:
            self.tallies[""] = Tally()

    def size(self, tally):
        keys = [key for key, _ in tally.entries]
        return len(set(keys) if self.options.grouping == "distinct" else keys)

    def shown_count(self):
        best = min if self.rule == "too_rarely" else max
        return best(map(self.size, self.tallies.values()), default=0)

    def say(self, event, slot=None, detail=None):
        self.events.append((self.now, event, slot, detail))

    def open(self, slot):
        if not self.tallies:
            self.beat_from = self.now
        return self.tallies.setdefault(slot, Tally(watched_from=self.now))

    def turn_off(self, slot, tally, cause):
        if tally.active:
            tally.active = False
            self.say("cleared", slot, cause)

    def should_be_on(self, tally):
        count, limit, clear_at = self.size(tally), self.limit, self.options.clear_at
        if self.rule == "too_often" and tally.active:
            return count > (
                limit // 2 if clear_at is None or clear_at >= limit else clear_at
            )
        if self.rule == "too_often":
            return count >= limit
        if self.rule == "too_rarely" and tally.active:
            return count < (limit if clear_at is None or clear_at < limit else clear_at)
        watched = self.now - tally.watched_from >= self.window
        return (
            self.rule == "too_rarely"
            and not self.disabled
            and watched
            and count < limit
        )

    def judge(self, slot, tally, cause):
        if not self.should_be_on(tally):
            self.turn_off(slot, tally, cause)
        elif not tally.active:
            tally.active = True
            self.say("triggered", slot, self.size(tally))

    def is_live(self, tally, time):
        mode = self.options.window_mode
        if mode == "sliding":
            return self.now - time < self.window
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
            if not (tally.entries or tally.cooldown or self.rule == "too_rarely"):
                del self.tallies[slot]

    def tick(self, length):
        self.now += length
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
        for slot, tally in self.tallies.items():
            if self.rule == "too_rarely":
                tally.watched_from = self.now
                self.turn_off(slot, tally, "command")

    def set_members(self, keys):
        if not (self.rule == "too_rarely" and self.separate):
            return
        for slot, tally in list(self.tallies.items()):
            if tally.member and slot not in keys:
                self.turn_off(slot, tally, "left")
                del self.tallies[slot]
        for key in keys:
            self.open(key).member = True

    def set_count_limit(self, limit):
        self.limit = limit
        self.say("countlimitset")
        for slot, tally in list(self.tallies.items()):
            if self.rule == "nth" and self.size(tally) >= limit:
                self.start_over(slot)
        self.expire("command")

    def set_window(self, window):
        self.window = window
        self.say("windowset")
        self.expire("command")
