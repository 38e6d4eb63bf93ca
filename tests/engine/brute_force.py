"""The rules again, as slowly and plainly as they can be put: a tick at a time."""


class Model:
    def __init__(self, settings):
        self.rule = settings
        self.limit, self.window = settings.count_limit, settings.window
        self.now = 0
        self.disabled = False
        self.beat_from = None
        self.ever_counted = []
        # By slot: the cycle's candidates, the first one's time, and its cooldown.
        self.cycles = {}
        self.events = []

    def live(self, cycle):
        if cycle["cooldown"]:
            return []
        keys = [key for key, _ in cycle["entries"]]
        return set(keys) if self.rule.grouping == "distinct" else keys

    def ends(self, cycle):
        if cycle["cooldown"]:
            return cycle["cooldown"]
        if self.rule.window_mode == "fixed":
            return cycle["start"] + self.window
        if self.rule.grouping == "distinct":
            return min(dict(cycle["entries"]).values()) + self.window
        return cycle["entries"][0][1] + self.window

    def shown(self):
        """Return the count and deadline of the cycle nearest to triggering."""
        ranks = [(len(self.live(c)), self.ends(c)) for c in self.cycles.values()]
        return max(ranks, default=None)

    def say(self, event, slot=None, detail=None):
        self.events.append((self.now, event, slot, detail))

    def end(self, slot, event, detail=None):
        del self.cycles[slot]
        self.say(event, slot, detail)

    def expire(self):
        for slot, cycle in list(self.cycles.items()):
            if self.rule.window_mode == "sliding":
                cycle["entries"] = [
                    (key, time)
                    for key, time in cycle["entries"]
                    if self.now - time < self.window
                ]
            if cycle["cooldown"]:
                if self.now >= cycle["cooldown"]:
                    self.end(slot, "cooldownended")
            elif not cycle["entries"] or self.now >= self.ends(cycle):
                self.end(slot, "windowexpired", cycle["total"])

    def tick(self):
        self.now += 1
        self.expire()
        beat = self.rule.heartbeat
        if beat and self.cycles and (self.now - self.beat_from) % beat == 0:
            self.say("query")

    def trigger(self, slot):
        cycle = self.cycles[slot]
        self.end(slot, "triggered", cycle["total"])
        if self.rule.cooldown:
            self.cycles[slot] = {**cycle, "cooldown": self.now + self.rule.cooldown}
            self.say("cooldownstarted", slot)

    def count(self, key):
        slot = key if self.rule.grouping == "separate" else ""
        cycle = self.cycles.get(slot)
        cooling = bool(cycle and cycle["cooldown"])
        if cooling and not self.disabled and self.rule.cooldown_mode == "until_quiet":
            cycle["cooldown"] = self.now + self.rule.cooldown
        too_soon = any(
            counted == key and self.now - time < self.rule.min_gap
            for counted, time in self.ever_counted
        )
        if self.disabled or cooling or too_soon:
            self.say("ignored counted")
            return
        if not self.cycles:
            self.beat_from = self.now
        cycle = self.cycles.setdefault(
            slot, {"entries": [], "start": self.now, "cooldown": None, "total": 0}
        )
        self.ever_counted.append((key, self.now))
        cycle["entries"].append((key, self.now))
        cycle["total"] += 1
        if len(self.live(cycle)) >= self.limit:
            self.trigger(slot)
        else:
            self.say("counted", slot, len(self.live(cycle)))

    def cancel(self, event, key):
        slots = [
            slot
            for slot, cycle in self.cycles.items()
            if key in (None, slot) and (event == "stopped" or not cycle["cooldown"])
        ]
        for slot in slots:
            self.end(slot, event)
        if not slots:
            self.say(f"ignored {event}")

    def stop(self, key):
        self.cancel("stopped", key)

    def reset(self, key):
        self.cancel("reset", key)

    def set_disabled(self, disabled):
        event = "disabled" if disabled else "enabled"
        self.say(f"ignored {event}" if disabled == self.disabled else event)
        self.disabled = disabled

    def set_count_limit(self, limit):
        self.limit = limit
        self.say("countlimitset")
        for slot, cycle in list(self.cycles.items()):
            if len(self.live(cycle)) >= limit:
                self.trigger(slot)

    def set_window(self, window):
        self.window = window
        self.say("windowset")
        self.expire()
