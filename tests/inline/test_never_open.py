"""Wherever `at_most` stands, it lets no more through than it has places."""

from random import Random

import pytest
from homeassistant.setup import async_setup_component

from .helpers import IS_OK, RECORD, at_most, automation, burst

LIMIT = at_most(count_limit=3, name="n")
STOP = {"stop": "Enough"}
BROKEN = {"condition": "template", "value_template": "{{ 1 / 0 }}"}


def constant(value):
    return {"condition": "template", "value_template": f"{{{{ {value} }}}}"}


YES, NO = constant(True), constant(False)


def no(*conditions):
    return {"not": list(conditions)}


def when(*conditions, then=RECORD):
    return {"if": list(conditions), "then": then}


def loop(*steps, **kind):
    return {"repeat": {"sequence": list(steps)} | (kind or {"count": 10})}


async def sent(home, *steps, runs=10, conditions=()):
    calls = await home.automate(automation(conditions, steps))
    for _ in range(runs):
        await burst(home, {})
    return len(calls)


@pytest.mark.parametrize(
    "steps",
    [
        [LIMIT, RECORD, loop(LIMIT, RECORD)],
        [
            loop(
                when(constant("repeat.index is odd"), then=[LIMIT, RECORD])
                | {"else": [LIMIT, RECORD]}
            )
        ],
        [when(LIMIT), loop(RECORD, **{"while": [LIMIT, constant("repeat.index<9")]})],
        [LIMIT, loop(RECORD, until=[{"or": [no(LIMIT), constant("repeat.index>9")]}])],
        [loop({"parallel": [when(LIMIT), when(LIMIT)]})],
    ],
)
async def test_a_loop_takes_places_whatever_the_run_holds(home, steps):
    assert await sent(home, *steps, runs=1) == 3


@pytest.mark.parametrize("limit", [LIMIT, at_most(count_limit=3)])
@pytest.mark.parametrize(
    "enough",
    [
        no,
        lambda limit: no({"and": [limit, YES]}),
        lambda limit: {"or": [no(limit), NO]},
        lambda limit: no({"and": [limit, BROKEN]}),
    ],
)
async def test_if_not_at_most_then_stop(home, limit, enough):
    assert await sent(home, when(enough(limit), then=STOP), RECORD) == 3


async def test_under_and_if_not_passes_the_runs_beyond_the_limit(home):
    assert await sent(home, RECORD, conditions=[no(LIMIT)]) == 7


async def test_a_broken_key_under_not_stops_the_run_and_says_so(home, caplog):
    broken = at_most(key="{{ 1 / 0 }}")
    assert await sent(home, when(no(broken), then=STOP), RECORD) == 0
    assert "division by zero" in caplog.text


async def test_a_run_that_stops_for_another_reason_takes_no_place(home):
    enough = when({"or": [no(LIMIT), no(IS_OK)]}, then=STOP)
    calls = await home.automate(automation(actions=[enough, RECORD]))
    await burst(home, *[{"ok": False}, {"ok": True}] * 5)
    assert len(calls) == 3


async def test_a_later_condition_that_throws_gives_the_place_back(home):
    assert await sent(home, loop(when(LIMIT, BROKEN), when(LIMIT)), runs=1) == 3


@pytest.mark.parametrize(
    ("conditions", "sends"),
    [
        # The first turn takes a place, though the next one fails further on.
        ([{"or": [{"and": [constant("repeat.first"), LIMIT]}, NO]}], 1),
        # The first turn takes none, though the next one ends sooner.
        ([{"and": [constant("repeat.first"), LIMIT]}, NO], 0),
    ],
)
async def test_one_turn_is_not_judged_by_the_next(home, conditions, sends):
    rest = loop(when(LIMIT, then={"action": "test.record", "data": {"rest": True}}))
    calls = await home.automate(automation(actions=[loop(when(*conditions)), rest]))
    await burst(home, {})
    assert [bool(call.data) for call in calls] == [False] * sends + [True] * (3 - sends)


async def add_button(home, *steps):
    config = {"template": {"button": {"name": "Bell", "press": list(steps)}}}
    assert await async_setup_component(home.hass, "template", config)
    await home.settle()
    return {"action": "button.press", "target": {"entity_id": "button.bell"}}


@pytest.mark.parametrize("limit", [LIMIT, at_most(count_limit=3)])
async def test_each_press_of_a_template_button_takes_a_place(home, limit):
    press = await add_button(home, limit, RECORD)
    assert await sent(home, *[press] * 4, runs=2) == 3


async def test_a_busy_button_does_not_give_back_the_place_of_its_caller(home):
    press = await add_button(home, {"wait_template": "{{ is_state('a.b', 'on') }}"})
    calls = await home.automate(automation([LIMIT], [RECORD, press]))
    for _ in range(9):
        home.hass.bus.async_fire("go")
    home.hass.loop.call_soon(home.hass.states.async_set, "a.b", "on")
    await home.settle()
    assert len(calls) == 3


class RandomScript:
    """Builds steps in which every send is guarded by one named allowance."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.limit = self.random.randint(1, 7)
        self.guard = at_most(count_limit=self.limit, name="n")
        self.scripts = {}

    def same_as(self, condition, depth=3):
        """Return a condition that always has the same result as this one."""
        for _ in range(self.random.randint(0, depth)):
            condition = self.random.choice(
                [
                    {"and": [YES, condition]},
                    {"and": [condition, YES | {"enabled": False}, YES]},
                    {"or": [condition, NO]},
                    {"or": [NO, condition]},
                    no(no(condition)),
                    no(no(condition), NO),
                ]
            )
        return condition

    def send(self):
        """Return steps that send once if there is a place."""
        passes, refuses = self.same_as(self.guard), self.same_as(no(self.guard))
        never = self.random.choice([{"and": [passes, NO]}, no(refuses, YES)])
        return self.random.choice(
            [
                [passes, RECORD],
                [when(passes)],
                [when(refuses, then=STOP), RECORD],
                [when(refuses, then=[]) | {"else": RECORD}],
                [{"choose": {"conditions": [passes], "sequence": RECORD}}],
                [
                    {
                        "choose": {"conditions": [refuses], "sequence": []},
                        "default": RECORD,
                    }
                ],
                [when(self.same_as(never)), when(passes)],
                [when({"or": [never, passes]})],
                [loop(RECORD, **{"while": [passes, constant("repeat.index < 4")]})],
            ]
        )

    def steps(self, depth, in_loop=False):
        """Outside a loop a run has one place, so there it sends only once."""
        if not depth:
            return self.send()

        def inner(in_loop=in_loop):
            return self.steps(depth - 1, in_loop)

        def more():
            return inner() if in_loop else [loop(*inner(True), count=2)]

        def called():
            steps, name = inner(False), f"s{len(self.scripts)}"
            self.scripts[name] = {"mode": "parallel", "max": 999, "sequence": steps}
            return [{"action": f"script.{name}"}]

        odd = constant("repeat is defined and repeat.index is odd")
        return self.random.choice(
            [
                lambda: [loop(*inner(True), count=3)],
                lambda: [loop(*inner(True), for_each=["a", "b"])],
                lambda: [loop(*inner(True), until=[constant("repeat.index > 1")])],
                lambda: [when(odd, then=inner()) | {"else": inner()}],
                lambda: inner() + more(),
                lambda: [
                    loop(
                        {"parallel": [{"sequence": inner(True)} for _ in range(2)]},
                        count=2,
                    )
                ],
                called,
            ]
        )()


@pytest.mark.parametrize("seed", range(60))
async def test_random_scripts_send_exactly_the_limit(home, seed):
    script = RandomScript(seed)
    steps = script.steps(seed % 4)
    assert await async_setup_component(home.hass, "script", {"script": script.scripts})
    calls = await home.automate(automation(actions=steps))
    for window in (1, 2):
        await burst(home, {})
        await burst(home, *[{}] * 8)
        assert len(calls) == window * script.limit
        await home.wait(60)
