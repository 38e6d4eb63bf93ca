"""The short form that follows a wrong answer loses none of the other answers."""

import pytest

from .harness import HUMID, NAMED, STRINGS, filled_in

STAY, BACK = {"go_back": False}, {"go_back": True}
TYPED = {"count_limit": 7, "cooldown": {"minutes": 1}}
BAD_BEAT = TYPED | {"advanced": {"heartbeat": 0.5, "min_gap": {"seconds": 2}}}
EMPTY_STATE = {"condition": "state", "entity_id": "a.b", "state": ""}
DOUBTED = TYPED | {"advanced": {"conditions": [EMPTY_STATE]}}


@pytest.mark.parametrize("mended", [{"advanced": {"heartbeat": {"seconds": 5}}}, {}])
async def test_a_rare_field_is_mended_or_emptied_alone(home, mended):
    form = await home.create("action", NAMED, BAD_BEAT)
    shown = filled_in(form["data_schema"])
    assert shown == {"advanced": {"heartbeat": 0.5}, **STAY}
    assert STRINGS["config"]["step"][form["step_id"]]["data"]["go_back"]
    await home.create("action", NAMED, BAD_BEAT, mended | STAY)
    options = home.entry.options
    assert options.items() >= (TYPED | {"min_gap": {"seconds": 2}}).items()
    assert options.get("heartbeat") == mended.get("advanced", {}).get("heartbeat")


async def test_one_fault_after_another_is_mended(home):
    first = {"target": HUMID["target"], "advanced": {"hysteresis": 2}}
    mends = [{"name": "Pump"}, {"count_when": "crossing"}, {"above": 5}]
    await home.create("threshold", first, *(each | STAY for each in mends), {})
    assert home.entry.options.items() >= {"hysteresis": 2, "above": 5}.items()


async def test_an_emptied_limit_is_not_replaced_by_another(home):
    form = await home.create("action", NAMED, {"count_limit": 0}, STAY)
    assert form["errors"] == {"count_limit": "invalid_count_limit"}


async def test_going_back_saves_nothing_and_shows_all_that_was_typed(home):
    mended = {"advanced": {"heartbeat": {"seconds": 5}}}
    form = await home.create("action", NAMED, BAD_BEAT, mended | BACK)
    shown = filled_in(form["data_schema"])
    assert not form["errors"]
    assert shown.items() >= TYPED.items()
    assert shown["advanced"]["heartbeat"] == {"seconds": 5}


async def test_a_field_that_may_be_tall_is_mended_in_the_whole_form(home):
    wrong = {"advanced": {"conditions": [{"condition": "no.such"}]}}
    form = await home.create("action", NAMED, wrong)
    assert filled_in(form["data_schema"]) == BACK
    form = await home.create("action", NAMED, wrong, BACK)
    assert form["errors"] == {"base": "invalid_conditions"}
    assert not form["data_schema"].schema["advanced"].options["collapsed"]


async def test_a_doubt_is_kept_or_taken_back_to_the_whole_form(home):
    form = await home.create("action", NAMED, DOUBTED)
    assert filled_in(form["data_schema"]) == STAY
    form = await home.create("action", NAMED, DOUBTED, BACK)
    assert form["errors"] == {"base": "empty_state"}
    await home.create("action", NAMED, DOUBTED, STAY)
    assert home.entry.options["conditions"] == [EMPTY_STATE]


async def test_a_script_may_answer_the_whole_form_again(home):
    await home.create("action", NAMED, BAD_BEAT, {"advanced": {"heartbeat": 5}})
    assert home.entry.options["count_limit"] == 7
    assert not home.entry.options.keys() & {"cooldown", "min_gap"}
