"""The notify blueprint. The clicks blueprint is tested as a recipe of the cookbook."""

import pytest
from homeassistant.helpers import entity_registry as er, label_registry as lr

from .automations import complaints, run_actions, slow_action, with_blueprints
from .home import HOUR, watching

OWN_ACTIONS = [
    {"action": "notify.me", "data": {"title": "{{ title }}", "text": "{{ message }}"}}
]


@pytest.fixture
def hass_config_dir(tmp_path):
    return with_blueprints(tmp_path)


@pytest.fixture(autouse=True)
def no_complaints(caplog):
    yield
    assert not complaints(caplog)


async def use_blueprint(home, **inputs):
    path, inputs = (
        "windowed_counter/notify.yaml",
        {"counters": ["sensor.pump"]} | inputs,
    )
    await home.automate({"use_blueprint": {"path": path, "input": inputs}})


async def listen(home, **inputs):
    """Return a function that gives the title and message of each notice so far."""
    calls = slow_action(home, "notify.me")
    await use_blueprint(home, notify=OWN_ACTIONS, **inputs)
    return lambda: [(call["title"], call["text"]) for call in calls]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0.7, "less than a second"),
        (1, "1 s"),
        (42.4, "42 s"),
        (59.8, "1 min"),
        (436.5, "7 min 16 s"),
        (11_904, "3 h 18 min"),
        (50.2 * HOUR, "2 days 2 h"),
    ],
)
async def test_times_are_as_people_say_them(home, seconds, words):
    await home.add(count_limit=2, window=100 * HOUR)
    notices = await listen(home)
    await home.act("count")
    await home.jump(seconds)
    await home.act("count")
    assert notices() == [("Pump triggered", f"Happened 2 times in {words}")]


@pytest.mark.parametrize("inputs", [{}, {"all_clear": True}])
async def test_too_often_has_an_all_clear_if_asked(home, inputs):
    await home.add(rule="too_often", count_limit=2, window=HOUR)
    notices = await listen(home, **inputs)
    await home.count_keys("a", "b", "c")
    await home.wait(2 * HOUR)
    alert = "Pump: too often", "Happened too often, 2 times in less than a second: a, b"
    all_clear = "Pump: all clear", "Back to normal after 1 h"
    assert notices() == ([alert, all_clear] if inputs else [alert])


async def test_too_rarely_names_the_silent_member(home):
    await home.report("sensor.a", 1, friendly_name="Attic")
    await home.add(
        **watching("sensor.a", "sensor.b"),
        rule="too_rarely",
        window=HOUR,
        grouping="separate",
    )
    notices = await listen(home, all_clear=True)
    await home.wait(HOUR / 2)
    await home.report("sensor.b", 1, 2)
    await home.wait(HOUR / 2 + 600)
    await home.report("sensor.a", 2, friendly_name="Attic")
    assert notices() == [
        ("Pump: too rarely", "Nothing for 1 h: Attic"),
        ("Pump: all clear", "Back to normal after 10 min 3 s: Attic"),
    ]


async def test_too_rarely_does_not_blame_the_source_that_did_report(home):
    await home.add(rule="too_rarely", count_limit=3, window=HOUR)
    notices = await listen(home)
    await home.wait(60)
    await home.count_keys("a", "a")
    await home.until(HOUR)
    assert notices() == [
        ("Pump: too rarely", "Happened too rarely, only 2 of 3 times in 1 h")
    ]


@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("sliding", "in 1 h"),
        ("day", "today"),
        ("week", "this week"),
        ("month", "this month"),
    ],
)
async def test_at_most_tells_of_those_let_through(home, mode, words):
    await home.add(rule="at_most", count_limit=2, window=HOUR, window_mode=mode)
    notices = await listen(home)
    await home.count_keys("a", "b", "c")
    assert notices() == [
        ("Pump triggered", f"Let one through, number 1 of at most 2 {words}: a"),
        ("Pump triggered", f"Let one through, number 2 of at most 2 {words}: b"),
    ]


@pytest.mark.parametrize(
    ("cause", "end"),
    [
        ("command", lambda home: home.act("reset")),
        ("command", lambda home: home.act("disable")),
        ("edit", lambda home: home.edit(**watching("sensor.b"))),
    ],
)
async def test_only_a_recovery_is_an_all_clear(home, cause, end):
    await home.add(**watching("sensor.a"), rule="too_rarely", window=HOUR)
    notices = await listen(home, all_clear=True)
    await home.wait(HOUR)
    await end(home)
    assert [event["cause"] for event in home.events if "cause" in event] == [cause]
    assert notices() == [("Pump: too rarely", "Nothing for 1 h: sensor.a")]


async def test_leaving_the_target_is_no_all_clear(home):
    lr.async_get(home.hass).async_create("Watched")
    registry = er.async_get(home.hass)
    member = registry.async_get_or_create("sensor", "test", "a").entity_id
    registry.async_update_entity(member, labels={"watched"})
    source = {"kind": "state", "target": {"label_id": ["watched"]}}
    await home.add(**source, rule="too_rarely", window=HOUR, grouping="separate")
    notices = await listen(home, all_clear=True)
    await home.wait(HOUR)
    registry.async_update_entity(member, labels=set())
    await home.wait(5)
    assert [event["cause"] for event in home.events if "cause" in event] == ["left"]
    assert notices() == [("Pump: too rarely", f"Nothing for 1 h: {member}")]


async def test_run_actions_sends_a_test(home):
    await home.add()
    notices = await listen(home)
    await run_actions(home)
    assert notices() == [
        ("Windowed counter test", "This is a test. No counter has triggered.")
    ]


async def test_hundreds_at_once_are_all_notified_in_order(home):
    members = [f"sensor.s{number}" for number in range(300)]
    for member in members:
        home.hass.states.async_set(member, "1")
    await home.add(
        **watching(*members), rule="too_rarely", window=HOUR, grouping="separate"
    )
    notices = await listen(home, all_clear=True)
    await home.wait(HOUR)
    for member in members:
        home.hass.states.async_set(member, "2")
    await home.settle()
    titles = [title for title, _ in notices()]
    assert titles == ["Pump: too rarely"] * 300 + ["Pump: all clear"] * 300
    assert {text.split(": ")[1] for _, text in notices()} == {m[7:] for m in members}


@pytest.mark.parametrize(
    ("named", "grouping", "message"),
    [
        ({}, "together", "Happened once: ring"),
        ({}, "separate", "Happened once: ring"),
        ({"id": "gate"}, "together", "Happened once: gate"),
        ({"id": "0123"}, "together", "Happened once: 0123"),
    ],
)
async def test_a_trigger_is_named_by_its_id_or_its_event(
    home, named, grouping, message
):
    triggers = [{"trigger": "event", "event_type": "ring", **named}]
    await home.add(kind="trigger", triggers=triggers, count_limit=1, grouping=grouping)
    notices = await listen(home)
    await home.fire("ring")
    assert notices() == [("Pump triggered", message)]


async def test_a_separate_count_with_no_key(home):
    await home.add(count_limit=1, grouping="separate")
    notices = await listen(home)
    await home.act("count")
    assert notices() == [("Pump triggered", "Happened once")]


async def test_names_and_keys_stay_text_in_the_default_notification(home):
    await home.add(count_limit=3)
    await use_blueprint(home)
    notes = slow_action(home, "persistent_notification.create")
    await home.report("sensor.a", 1, friendly_name="`[a](b)\r\r# <b>\n\nc")
    await home.count_keys("sensor.a", "{{ 1 + 1 }}", "[1, 2]")
    assert notes == [
        {
            "title": "Pump triggered",
            "message": "Happened 3 times in less than a second: "
            r"\`\[a\](b) # \<b\> c, {{ 1 + 1 }}, \[1, 2\]",
        }
    ]
