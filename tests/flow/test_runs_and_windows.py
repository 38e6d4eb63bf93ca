"""The forms for runs, and for the windows that have no length."""

import pytest
import voluptuous as vol

from .harness import NAMED, SWITCH, filled_in

ON = {"to": ["on"]}
ENDLESS = {"count_limit": 5, "advanced": {"window_mode": "until_reset"}}


async def test_runs_and_the_start_of_the_day_are_saved_and_can_be_emptied(home):
    runs = {"min_pause": {"minutes": 2}, "max_duration": {"minutes": 5}}
    year = {"window_mode": "year", "day_starts_at": "09:00:00"}
    await home.create("state", SWITCH, ON | {"advanced": runs}, {"advanced": year})
    options = home.entry.runtime_data.options
    assert options.source.wanted.runs.max_duration == 300_000
    assert options.settings.day_starts_at == 9 * 3_600_000
    await home.configure(SWITCH, ON | {"advanced": {}}, {"advanced": {}})
    assert not home.entry.options.keys() & {*runs, "day_starts_at"}
    assert home.entry.options["window_mode"] == "year"


@pytest.mark.parametrize(
    ("answers", "error"),
    [
        ([ON | {"advanced": {"min_duration": 9, "max_duration": 5}}], "max_below_min"),
        ([{"advanced": {"min_pause": 9}}], "runs_need_starts"),
        ([ON | {"advanced": {"in_a_row": True}}], "in_a_row_needs_readings"),
        ([ON, {"advanced": {"day_starts_at": "09:00"}}], "day_start_needs_calendar"),
    ],
)
async def test_a_contradiction_is_named(home, answers, error):
    form = await home.create("state", SWITCH, *answers)
    assert form["errors"]["base"] == error


async def test_no_gap_is_too_long_for_a_count_that_never_expires(home):
    rare = {"window_mode": "until_reset", "min_gap": {"hours": 1}}
    result = await home.create("state", SWITCH, ON, ENDLESS | {"advanced": rare})
    assert result["type"] == "create_entry"


@pytest.mark.parametrize(("mode", "count"), [("until_reset", 1), ("sliding", 0)])
async def test_the_notice_is_true_until_reset(home, mode, count):
    await home.create("state", SWITCH, ON, ENDLESS)
    await home.act("count")
    form = await home.configure(SWITCH, {"to": ["off"]})
    assert "keeps the count" in form["description_placeholders"]["notice"]
    await home.configure(SWITCH, {"to": ["off"]}, {"window_mode": mode, "window": 60})
    assert home.entry.runtime_data.counter.shown_count() == count


@pytest.mark.parametrize(
    ("mode", "ending"), [("until_reset", "reached 2."), ("year", "held 2.")]
)
async def test_the_preview_counts_runs(preview, home, mode, ending):
    await home.report("switch.a", "off", "on", "off", *["on"] * 8, "off")
    await home.report("switch.a", *["on"] * 8, "off")
    await home.until(120)
    form = await home.create("state", SWITCH, ON | {"advanced": {"min_duration": 5}})
    row = await preview(form, {"count_limit": 2, "advanced": {"window_mode": mode}})
    assert row["state"].startswith("1 trigger ")
    assert row["state"].endswith(ending)


@pytest.mark.parametrize("mode", ["until_reset", "day"])
@pytest.mark.parametrize("window", [{}, {"window": {"hours": 0}}])
async def test_a_window_with_no_length_demands_none(home, mode, window):
    schema = (await home.create("action", NAMED, rule="tally"))["data_schema"]
    assert type(next(key for key in schema.schema if key == "window")) is vol.Optional
    answer = {"window_mode": mode, "grouping": "together", **window}
    done = await home.create("action", NAMED, answer, rule="tally")
    assert done["description"] == ("until_reset" if mode == "until_reset" else None)
    form = await home.configure(NAMED)
    assert "window" not in form["data_schema"].schema
    hints = "Set count" in form["description_placeholders"]["notice"]
    assert hints == (mode == "until_reset")
    assert (await home.configure(NAMED, answer))["type"] == "create_entry"


async def test_a_window_that_needs_a_length_asks_for_one(home):
    emptied = {"window_mode": "sliding", "grouping": "together"}
    form = await home.create("action", NAMED, emptied, rule="tally")
    assert form["errors"] == {"window": "needs_length"}
    await home.create("action", NAMED, {"window_mode": "until_reset"}, rule="tally")
    form = await home.configure(NAMED, emptied)
    assert form["errors"] == {"window": "needs_length"}
    form = await home.configure(NAMED, emptied, {"go_back": True})
    assert "window" in form["data_schema"].schema
    await home.configure(NAMED, emptied, {"window": {"hours": 2}, "go_back": False})
    assert home.status.attributes["window"] == 7200


@pytest.mark.parametrize(
    ("name", "words"), [("count_limit", "The limit must"), ("window", "needs a length")]
)
async def test_the_preview_asks_for_what_is_empty(preview, home, name, words):
    form = await home.create("state", SWITCH, ON)
    answer = filled_in(form["data_schema"])
    del answer[name]
    assert words in (await preview(form, answer))["state"]


@pytest.mark.parametrize(
    ("mode", "before", "after", "is_refused"),
    [
        ("day", "together", "separate", True),
        ("year", "separate", "distinct", True),
        ("day", "together", "distinct", False),
        ("until_reset", "together", "separate", False),
    ],
)
async def test_an_edit_keeps_the_kind_of_statistics(
    home, mode, before, after, is_refused
):
    await home.add(window_mode=mode, grouping=before)
    kind = home.hass.states.get("sensor.pump_count").attributes["state_class"]
    picker = (await home.configure(NAMED))["data_schema"].schema["grouping"]
    assert (after not in picker.config["options"]) == is_refused
    result = await home.configure(NAMED, {"grouping": after})
    assert (result.get("errors") == {"grouping": "separate_is_fixed"}) == is_refused
    assert home.hass.states.get("sensor.pump_count").attributes["state_class"] == kind
