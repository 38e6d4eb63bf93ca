"""Random lives with a real recorder, in which no verdict may contradict the sources."""

import random
from math import inf

import pytest

from custom_components.windowed_counter.engine.rules import RULES

from ..history.harness import reboot
from ..home import watching

DOORS = ["binary_sensor.x", "binary_sensor.y", "binary_sensor.z"]


class Truth:
    """What the doors really did, and when nobody could have seen it."""

    def __init__(self, separate):
        self.separate = separate
        self.watched = DOORS[:2]
        self.openings = []
        self.downtimes = []
        self.out = set()
        # The last reset or switching on, and when the switch was turned off.
        self.fresh_from, self.off_from = -inf, inf

    def doors_of(self, event):
        return [event["key"]] if self.separate else self.watched

    def count(self, doors, start, end):
        return sum(door in doors and start < at <= end for at, door in self.openings)

    def start_of(self, end, seconds):
        """Return where so many seconds of uptime began."""
        start = end - seconds
        for down, up in reversed(self.downtimes):
            if start < up <= end:
                start -= up - down
        return start

    def check(self, event):
        at, window, rule = event["at"], event["window"], event["rule"]
        doors, limit = self.doors_of(event), event["count_limit"]
        real = self.count(doors, at - window, at)
        if event["type"] == "triggered" and rule == "too_rarely":
            start = self.start_of(at, window)
            assert start >= self.fresh_from
            assert self.count(doors, start, at) < limit
            assert at <= self.off_from
        elif event["type"] == "triggered":
            assert 0 < event["live_count"] <= real
            assert rule == "at_most" or real > limit // 2
            assert at <= self.off_from
        elif event.get("cause") == "count":
            assert self.count(doors, self.start_of(at, window), at) >= limit
        elif event.get("cause") == "time":
            assert event["count"] <= limit // 2
            assert at <= self.off_from
            assert not self.out.issuperset(doors)
            # The counter has looked again since any downtime in which the count fell.
            for down, up in self.downtimes:
                if at - event["duration"] < down < event["fell_after"]:
                    assert at >= up + min(up - down, window) - 0.001


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("grouping", ["together", "separate"])
@pytest.mark.parametrize("rule", RULES)
async def test_no_verdict_contradicts_the_sources(recorded_home, rule, grouping, seed):
    home, rng = recorded_home, random.Random(f"{rule} {grouping} {seed}")
    truth = Truth(grouping == "separate")
    for door in DOORS:
        home.hass.states.async_set(door, "off")
    options = {"rule": rule, "grouping": grouping, "count_limit": 2, "window": 100}
    await home.add(**watching(*truth.watched, to=["on"], **options))
    last_bad, verdicts = {}, 0

    async def check():
        nonlocal verdicts
        await home.fill()
        while home.events:
            event = home.events.pop(0)
            if event["type"] in ("triggered", "cleared"):
                verdicts += 1
                truth.check(event | {"fell_after": last_bad.get(event.get("key"), 0)})
            if event["state"] == "active" and event["count"] >= event["count_limit"]:
                last_bad[event.get("key")] = event["at"] + 1
        status = home.status.attributes
        if rule == "tally":
            real = truth.count(truth.watched, home.now - status["window"], home.now)
            known = home.start.fromisoformat(status["counting_since"]) - home.start
            start = max(home.now - status["window"], known.total_seconds())
            least = truth.count(truth.watched, start, min(home.now, truth.off_from))
            assert least <= home.entry.runtime_data.counter.shown_count() <= real
            verdicts += bool(least)

    async def open_door():
        if (door := rng.choice(DOORS)) not in truth.out:
            truth.openings.append((home.now + 1, door))
            await home.report(door, "on", "off")

    async def wait():
        await home.wait(rng.choice([20, 70, 250]))

    async def come_or_go():
        door = rng.choice(DOORS)
        await home.wait(1)
        await check()
        truth.out ^= {door}
        home.hass.states.async_set(door, "unavailable" if door in truth.out else "off")

    async def switch():
        is_on = truth.off_from == inf
        await home.act("disable" if is_on else "enable")
        truth.off_from = home.now if is_on else inf
        truth.fresh_from = truth.fresh_from if is_on else home.now

    async def reset():
        await home.act("reset")
        truth.fresh_from = home.now

    async def resize():
        await home.edit(
            window=rng.choice([50, 100, 400]), count_limit=rng.randint(1, 3)
        )

    async def set_window():
        await home.act("setwindow", window=rng.choice([50, 100, 400]))

    async def retarget():
        truth.watched = DOORS[: 5 - len(truth.watched)]
        await home.edit(target={"entity_id": truth.watched})

    async def restart():
        down = home.now + 0.5
        await reboot(home, rng.choice([5, 300]))
        truth.downtimes.append((down, home.now))

    rare = [come_or_go, switch, reset, resize, set_window, retarget, restart]
    for step in rng.choices([*[open_door] * 14, *[wait] * 4, *rare], k=70):
        await step()
        await check()
        if truth.off_from < home.now and rng.random() < 0.3:
            await switch()
            await check()
        await home.wait(0.25)
        await check()
    assert verdicts
