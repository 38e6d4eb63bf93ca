"""The forms for runs, and for the windows that have no length."""

import pytest

from .test_preview import WATCH, ask, preview  # noqa: F401

ON = {"to": ["on"]}
ENDLESS = {"count_limit": 5, "advanced": {"window_mode": "until_reset"}}


async def test_runs_and_the_start_of_the_day_are_saved_and_can_be_emptied(home):
    runs = {"min_pause": {"minutes": 2}, "max_duration": {"minutes": 5}}
    year = {"window_mode": "year", "day_starts_at": "09:00:00"}
    await home.create("state", WATCH, ON | {"advanced": runs}, {"advanced": year})
    options = home.entry.runtime_data.options
    assert options.source.wanted.runs.max_duration == 300_000
    assert options.settings.day_starts_at == 9 * 3_600_000
    await home.configure(WATCH, ON | {"advanced": {}}, {"advanced": {}})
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
    form = await home.create("state", WATCH, *answers)
    assert form["errors"]["base"] == error


async def test_no_gap_is_too_long_for_a_count_that_never_expires(home):
    rare = {"window_mode": "until_reset", "min_gap": {"hours": 1}}
    result = await home.create("state", WATCH, ON, ENDLESS | {"advanced": rare})
    assert result["type"] == "create_entry"


@pytest.mark.parametrize(("mode", "count"), [("until_reset", 1), ("sliding", 0)])
async def test_the_notice_is_true_until_reset(home, mode, count):
    await home.create("state", WATCH, ON, ENDLESS)
    await home.act("count")
    form = await home.configure(WATCH, {"to": ["off"]})
    assert "keeps the count" in form["description_placeholders"]["notice"]
    await home.configure(WATCH, {"to": ["off"]}, {"window_mode": mode})
    assert home.entry.runtime_data.counter.shown_count() == count


@pytest.mark.parametrize(
    ("mode", "ending"), [("until_reset", "reached 2."), ("year", "held 2.")]
)
async def test_the_preview_counts_runs(preview, home, mode, ending):  # noqa: F811
    await home.report("switch.a", "off", "on", "off", *["on"] * 8, "off")
    await home.report("switch.a", *["on"] * 8, "off")
    await home.until(120)
    form = await home.create("state", WATCH, ON | {"advanced": {"min_duration": 5}})
    row = await preview(form, {"count_limit": 2, "advanced": {"window_mode": mode}})
    assert row["state"].startswith("1 trigger ")
    assert row["state"].endswith(ending)
