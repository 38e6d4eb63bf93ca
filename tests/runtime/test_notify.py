"""The option that sends a counter's notices to notify entities."""

import asyncio

import pytest
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import Context, CoreState
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry as er

from ..home import watching
from ..phones import add_phones

NAME = {"name": "Pump"}
PHONE = ["notify.phone"]
BOTH = ["notify.phone", "notify.tablet"]
MINUTE = {"minutes": 1}
ALL_CLEAR = "Pump: all clear"


@pytest.fixture
async def phone(home):
    return (await add_phones(home.hass, "phone"))[0]


@pytest.fixture
async def tablet(home):
    return (await add_phones(home.hass, "tablet"))[0]


@pytest.fixture
def slow_phone(home, phone):
    """Return a phone that hangs. The home then settles without waiting for it."""

    async def take_turns():
        for _ in range(20):
            await asyncio.sleep(0)

    home.settle = take_turns
    phone.line.clear()
    return phone


def last_words(phone):
    """Return the key that each of a phone's notices ends with."""
    return [message.split()[-1] for _, message in phone.notices]


async def set_off(home, rule):
    """Make a counter with a limit of one and a window of a minute trigger."""
    await (home.wait(61) if rule == "too_rarely" else home.act("count"))


@pytest.mark.parametrize(
    ("rule", "titles"),
    [
        ("nth", ["Pump triggered"]),
        ("too_often", ["Pump: too often", ALL_CLEAR]),
        ("too_rarely", ["Pump: too rarely", ALL_CLEAR]),
    ],
)
async def test_each_trigger_and_all_clear_is_sent(home, phone, tablet, rule, titles):
    answer = {"count_limit": 1, "window": MINUTE, "notify": BOTH}
    await home.create("action", NAME, answer, rule=rule)
    await set_off(home, rule)
    await home.restart(down=1)
    await (home.act("count") if rule == "too_rarely" else home.wait(120))
    assert phone.titles == titles
    worded = [(e["title"], e["message"]) for e in home.events if "title" in e]
    assert phone.notices == tablet.notices == worded
    assert not home.issues


@pytest.mark.parametrize("rule", ["nth", "too_often", "too_rarely"])
@pytest.mark.parametrize("end", ["reset", "disable", "edit", "delete"])
async def test_being_turned_off_is_no_all_clear(home, phone, rule, end):
    await home.add(rule=rule, count_limit=1, window=MINUTE, notify=PHONE)
    await set_off(home, rule)
    if end == "edit":
        await home.edit(grouping="separate")
    elif end == "delete":
        await home.hass.config_entries.async_remove(home.entry.entry_id)
    else:
        await home.act(end)
    await home.settle()
    assert ("cleared" in home.types) == (rule != "nth")
    assert len(phone.notices) == 1


@pytest.mark.parametrize("rule", ["nth", "too_often", "too_rarely"])
async def test_editing_the_recipients_clears_nothing(home, phone, tablet, rule):
    answer = {"count_limit": 3, "window": MINUTE}
    await home.create("action", NAME, answer | {"notify": PHONE}, rule=rule)
    await home.count_keys("a", "a")
    await home.configure(NAME, answer | {"notify": ["notify.tablet"]})
    assert home.count == 2
    await set_off(home, rule)
    assert (len(phone.notices), len(tablet.notices)) == (0, 1)
    await home.configure(NAME, answer | {"notify": []})
    assert "notify" not in home.entry.options
    await home.count_keys("a", "a", "a")
    await home.wait(120)
    assert len(tablet.notices) == 1


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (" Notify.Phone ", PHONE),
        ("notify.phone, NOTIFY.tablet,", BOTH),
        (["notify.phone", " notify.Phone", ""], PHONE),
        (" ", None),
    ],
)
async def test_recipients_are_read_as_people_type_them(home, typed, stored):
    await home.create("action", NAME, {"notify": typed})
    assert home.entry.options.get("notify") == stored


@pytest.mark.parametrize("typed", ["light.a", "phone", "all", "notify.", 5, {"a": 1}])
async def test_anything_but_a_notify_entity_is_refused(home, typed):
    form = await home.create("action", NAME, {"notify": typed})
    assert form["errors"] == {"notify": "invalid_notify"}


@pytest.mark.parametrize("rule", ["at_most", "tally"])
async def test_other_rules_send_no_notices(home, rule):
    form = await home.create("action", NAME, rule=rule)
    assert "notify" not in form["data_schema"].schema
    entry = await home.add(rule=rule, notify=PHONE)
    assert entry.state is ConfigEntryState.SETUP_ERROR
    assert entry.error_reason_translation_key == "rule_takes_no_notify"


async def test_it_follows_a_renamed_entity(home, phone, tablet, caplog):
    await home.add(count_limit=2, notify=BOTH)
    await home.act("count")
    er.async_get(home.hass).async_update_entity(PHONE[0], new_entity_id="notify.new")
    await home.settle()
    assert home.entry.options["notify"] == ["notify.new", "notify.tablet"]
    await home.act("count")
    assert len(phone.notices) == len(tablet.notices) == 1
    assert "has a problem" not in caplog.text


@pytest.mark.parametrize("error", [HomeAssistantError("No signal"), KeyError("token")])
async def test_a_failure_is_a_repair_until_one_gets_through(home, phone, tablet, error):
    await home.add(count_limit=1, notify=BOTH)
    phone.error = error
    await home.count_keys("a")
    assert home.issues["notify_failed"]["error"] == str(error)
    assert home.problem == "notify_failed"
    phone.error = None
    await home.count_keys("b")
    assert not home.issues
    assert (last_words(phone), last_words(tablet)) == (["b"], ["a", "b"])


async def test_a_hanging_entity_holds_up_no_other(home, slow_phone, tablet):
    await home.add(count_limit=1, notify=BOTH)
    await home.count_keys("a", "b", "c")
    assert last_words(tablet) == ["a", "b", "c"]
    await home.wait(61)
    await home.settle()
    assert home.issues["notify_failed"]["error"] == "TimeoutError"
    slow_phone.line.set()
    await home.settle()
    assert last_words(slow_phone) == ["b", "c"]
    assert not home.issues


async def test_a_reload_loses_and_repeats_nothing(home, slow_phone):
    await home.add(count_limit=1, notify=PHONE)
    await home.count_keys("a", "b")
    await home.restart()
    await home.count_keys("c")
    await home.unload()
    slow_phone.line.set()
    await home.settle()
    await home.load()
    assert last_words(slow_phone) == ["a", "b", "c"]


async def test_notices_wait_an_hour_for_an_unavailable_entity(home, phone, tablet):
    await home.add(count_limit=1, notify=BOTH)
    phone.set_available(False)
    await home.settle()
    assert not home.issues
    await home.count_keys("a")
    assert home.issues["notify_missing"]["entity_id"] == "notify.phone"
    await home.wait(1800)
    await home.count_keys("b", "c")
    await home.wait(1801)
    phone.set_available(True)
    await home.settle()
    assert (last_words(phone), last_words(tablet)) == (["b", "c"], ["a", "b", "c"])
    assert not home.issues


@pytest.mark.parametrize("how", ["deleted", "disabled", "unavailable"])
async def test_a_lost_entity_is_a_repair_before_any_notice(home, phone, how):
    await home.create("action", NAME, {"notify": PHONE})
    registry = er.async_get(home.hass)
    if how == "deleted":
        registry.async_remove(PHONE[0])
    elif how == "disabled":
        registry.async_update_entity(
            PHONE[0], disabled_by=er.RegistryEntryDisabler.USER
        )
    else:
        phone.set_available(False)
        await home.settle()
        await home.wait(301)
    await home.settle()
    assert list(home.issues) == ["notify_missing"]
    await home.configure(NAME, {})
    assert not home.issues


async def test_notices_are_held_until_home_assistant_has_started(home, phone):
    await home.add(count_limit=1, notify=PHONE)
    await home.restart(booting=True)
    await home.count_keys("a")
    await home.restart(booting=True)
    await home.count_keys("b")
    assert not phone.notices
    await home.finish_booting()
    assert last_words(phone) == ["a", "b"]


@pytest.mark.parametrize(("delay", "issues"), [(290, []), (310, ["notify_missing"])])
async def test_an_entity_may_be_slow_to_load(home, delay, issues):
    await home.add(count_limit=1, notify=PHONE)
    await home.restart(booting=True)
    await home.count_keys("a")
    await home.finish_booting()
    await home.wait(delay)
    assert list(home.issues) == issues
    (phone,) = await add_phones(home.hass, "phone")
    await home.settle()
    assert last_words(phone) == ["a"]
    assert not home.issues


@pytest.mark.parametrize("seconds", [1, 20])
async def test_a_counter_of_its_own_notices_does_not_loop(home, slow_phone, seconds):
    await home.add(**watching(*PHONE, count_limit=1, notify=PHONE))
    await home.act("count")
    for _ in range(10):
        await home.wait(seconds)
        slow_phone.line.set()
        slow_phone.line.clear()
        await home.settle()
    assert len(slow_phone.notices) == 2
    path = "sensor.pump → notify.phone → sensor.pump"
    assert home.issues["feedback_loop"]["path"] == path


async def test_a_notice_does_not_depend_on_who_caused_it(home, phone, hass_admin_user):
    await home.add(rule="too_often", count_limit=2, notify=PHONE)
    await home.act("count")
    await home.act("setcountlimit", Context(hass_admin_user.id), count_limit=1)
    await home.settle()
    context = home.hass.states.get("notify.phone").context
    assert (context.user_id, context.parent_id) == (None, home.verdict.context.id)


async def test_a_shutdown_still_sends_and_raises_no_repair(home, phone, tablet):
    await home.add(count_limit=1, notify=BOTH)
    home.hass.set_state(CoreState.stopping)
    tablet.set_available(False)
    await home.count_keys("a")
    assert last_words(phone) == ["a"]
    assert not home.issues
    home.hass.set_state(CoreState.running)
