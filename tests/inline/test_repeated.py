"""The trigger that counts other triggers with no helper."""

import pytest
import voluptuous as vol
from homeassistant.helpers import config_validation as cv, trigger

from .helpers import KEY, RING, counting, files, repeated, ring


async def test_it_fires_on_the_third_time_and_starts_over(home):
    calls = await home.automate(counting(key=KEY))
    await ring(home, *"abaxy")
    assert [call.data for call in calls] == [
        {
            "total": 3,
            "span": 2,
            "counted_keys": ["a", "b"],
            "key": "a",
            "last.id": "bell",
            "last.event.data": {"k": "a"},
        }
    ]
    assert (len(files(home)), home.events) == (1, [])
    await home.wait(62)
    assert not files(home)
    await ring(home, "z")
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ({"grouping": "together"}, "abb"),
        ({"grouping": "distinct"}, "ba"),
        ({"grouping": "separate"}, "ab"),
        ({"cooldown": 2.5}, "ab"),
        ({"window": 1}, ""),
    ],
)
async def test_the_options_mean_what_they_do_for_a_helper(home, options, keys):
    options = {"count_limit": 2, "key": KEY, "window": 60} | options
    await home.add(kind="trigger", triggers=[RING], **options)
    calls = await home.automate(counting(**options))
    await ring(home, *"aabbab")
    assert [call.data["key"] for call in calls] == list(keys)
    assert [each["candidate"]["key"] for each in home.triggers] == list(keys)


async def test_equal_triggers_share_a_count_through_a_reload(home, reload):
    calls = await home.automate(counting("a"), counting("b", window="00:01:00"))
    await ring(home, 1, 2)
    await reload(counting("c"), counting("d"), counting("e", window=61))
    await ring(home, 3)
    assert len(calls) == 2
    await reload(counting("c"))
    await ring(home, 4, 5, 6)
    assert len(calls) == 3
    await reload()
    assert "ring" not in home.hass.bus.async_listeners()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"triggers": []}, "triggers"),
        ({"triggers": [{"trigger": "nonsense"}]}, "triggers"),
        ({"triggers": [{"trigger": "state", "entity_id": []}]}, "triggers"),
        ({"count_limit": 2.5}, "count_limit"),
        ({"grouping": "apart"}, "grouping"),
        ({"cooldown": -1}, "cooldown"),
        ({"rule": "tally"}, "rule"),
    ],
)
async def test_a_bad_option_is_refused_by_name(home, options, named):
    config = cv.TRIGGER_SCHEMA(repeated(**options))
    with pytest.raises(vol.Invalid, match=named):
        await trigger.async_validate_trigger_config(home.hass, config)


@pytest.mark.parametrize("grouping", ["together", "separate"])
async def test_it_words_a_notice_as_a_helper_does(home, grouping):
    options = {"key": KEY, "window": 60, "grouping": grouping}
    await home.add(kind="trigger", triggers=[RING], **options)
    data = {each: f"{{{{ trigger.{each} }}}}" for each in ("title", "message")}
    actions = {"actions": {"action": "test.record", "data": data}}
    calls = await home.automate(
        *(counting(name, **options) | actions for name in ("Pump", "Gate"))
    )
    await ring(home, *"aaa")
    message = "Happened 3 times in 2 s: a"
    assert home.triggers[0]["message"] == message
    assert sorted((call.data["title"], call.data["message"]) for call in calls) == [
        ("Gate triggered", message),
        (home.triggers[0]["title"], message),
    ]
