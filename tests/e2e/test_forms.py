"""The forms and the automation editor in Chromium, against the demo home."""

import re

import pytest
from playwright.sync_api import expect

from devtools.browser import add_target, field, next_step, start_flow
from devtools.demo import DASHBOARD, demo_home
from devtools.instance import wait_for

NTH = "When it has happened N times"


@pytest.fixture(scope="module")
def home():
    with demo_home() as home:
        yield home


def test_a_newcomer_signs_in_to_nothing_and_sees_a_trigger(browser, home):
    page = browser.new_page()
    page.goto(f"{home.url}/{DASHBOARD}")
    expect(page.locator(".last-trigger:visible").first).to_be_visible(timeout=60_000)
    page.close()
    assert wait_for(lambda: home.command("persistent_notification/get"))


def count_readings(page):
    field(page, "count_when").click()
    page.get_by_text("Each reading in the range").last.click()


def press(page, button):
    page.locator("ha-dialog-footer").get_by_role("button", name=button).click()


def submit(page):
    """Press the form's button, and wait for the form that comes back."""
    form = page.locator("step-flow-form").element_handle()
    press(page, re.compile("Next|Submit"))
    form.wait_for_element_state("hidden")


def go_back(page):
    switch = field(page, "go_back").locator("ha-switch")
    if not switch.evaluate("switch_ => switch_.checked"):
        switch.click()
    submit(page)


def see_refusal(page, words):
    submit(page)
    message = page.locator("step-flow-form ha-alert")
    expect(message).to_contain_text(words)
    expect(message).to_be_in_viewport(ratio=1)
    go_back(page)


def reach(page, name):
    """Scroll to a field, and open More options if that is where it is."""
    page.locator("step-flow-form ha-selector").first.wait_for()
    more = page.locator("ha-form-expandable > ha-expansion-panel:not([expanded])")
    if more.count():
        more.get_by_text("More options").click()
    place = field(page, name)
    place.evaluate("place => place.scrollIntoView({block: 'center'})")
    return place


def type_in(page, name, text):
    box = reach(page, name).locator("input, .cm-content").first
    box.fill(text)
    box.blur()


def refuse_each(page, *cases):
    """Type each wrong value, see its message, and then type the right one."""
    for name, wrong, words, right in cases:
        type_in(page, name, wrong)
        see_refusal(page, words)
        type_in(page, name, right)


def refuse_runs(page):
    refuse_each(
        page,
        ("min_pause", "9999", "Shortest pause", "0"),
        ("min_duration", "9999", "Shortest run", "0"),
        ("max_duration", "9999", "Longest run", "0"),
    )
    reach(page, "in_a_row").locator("ha-switch").click()
    see_refusal(page, "Only in a row")
    reach(page, "in_a_row").locator("ha-switch").click()


@pytest.mark.release
def test_each_wrong_value_gets_a_message_in_view(home, new_page):
    page = new_page(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    start_flow(page, NTH, "Readings above")
    refuse_each(page, ("name", "", "Enter a name", "Wrong"))
    reach(page, "attribute")
    see_refusal(page, "Choose whether")
    field(page, "count_when").click()
    page.get_by_text("Each crossing into the range").last.click()
    see_refusal(page, "Choose at least one")
    add_target(page, "Bathroom humidity")
    refuse_each(
        page,
        ("above", "", "Above, Below or both", "55"),
        ("below", "50", "must be less than", ""),
        ("hysteresis", "-1", "cannot be negative", ""),
        ("attribute", "nothing", "There is no attribute", ""),
    )
    refuse_runs(page)
    next_step(page, "When to trigger")
    refuse_each(
        page,
        ("count_limit", "2.5", "whole number", "3"),
        ("window", "9999", "The window must", "0"),
        ("cooldown", "9999", "The cooldown must", "0"),
        ("heartbeat", "9999", "The heartbeat must", "0"),
        ("min_gap", "9999", "The minimum gap must", "0"),
        ("min_gap", "1", "submit again", "0"),
    )
    type_in(page, "day_starts_at", "9")
    see_refusal(page, "The start of the day")
    reach(page, "day_starts_at").locator("ha-icon-button").first.click()
    reach(page, "conditions")
    pick(page, "condition", "Template")
    see_refusal(page, "Condition 1 is not complete")

    start_flow(page, NTH, "State changes")
    type_in(page, "name", "Wrong")
    see_refusal(page, "Choose at least one")
    add_target(page, "Bathroom humidity")
    refuse_each(page, ("attribute", "nothing", "There is no attribute", ""))
    next_step(page, "Which changes count")
    refuse_runs(page)

    start_flow(page, NTH, "Automation triggers")
    type_in(page, "name", "Wrong")
    see_refusal(page, "Add at least one trigger")
    pick(page, "trigger", "Manual event received")
    page.locator("ha-automation-trigger-event input").first.fill("knock")
    type_in(page, "key", "constant")
    see_refusal(page, "braces")

    start_flow(page, "Devices that keep dropping out")
    refuse_each(page, ("clear_at", "50", "must be below the limit", "3"))


@pytest.mark.release
def test_a_doubt_is_read_on_a_phone_before_it_is_saved(home, new_page):
    page = new_page(viewport={"width": 1280, "height": 800})
    start_flow(page, NTH, "Calls of the Count action")
    page.set_viewport_size({"width": 360, "height": 640})
    type_in(page, "name", "Taps")
    next_step(page, "When to trigger")
    type_in(page, "min_gap", "1")
    submit(page)
    message = page.locator("step-flow-form ha-alert")
    expect(message).to_contain_text("submit again")
    expect(message).to_be_in_viewport(ratio=1)
    press(page, "Submit")
    expect(page.get_by_role("button", name=re.compile("finish", re.I))).to_be_visible()


@pytest.mark.release
def test_fields_are_in_view_on_a_laptop(home, new_page):
    home.set_state("sensor.attic", 40, friendly_name="Attic")
    page = new_page(viewport={"width": 1280, "height": 800})
    start_flow(page, NTH, "Readings above")
    field(page, "name").locator("input").fill("Damp")
    add_target(page, "Bathroom humidity")
    for name in ("name", "count_when", "above", "below"):
        expect(field(page, name)).to_be_in_viewport(ratio=0.7)
    count_readings(page)
    add_target(page, "Attic")
    field(page, "above").locator("input").fill("55")
    next_step(page, "When to trigger")
    expect(field(page, "grouping")).to_be_visible()
    preview = page.locator("entity-preview-row")
    expect(preview).to_contain_text(re.compile("trigger|Cannot tell"))
    expect(field(page, "notify")).to_be_in_viewport(ratio=1)
    # This is the longest form, and its preview is below the fold.
    preview.scroll_into_view_if_needed()
    expect(preview).to_be_in_viewport(ratio=0.9)


def test_an_emptied_section_stays_empty_after_an_error(home, new_page):
    first = {
        "name": "Mist",
        "target": {"entity_id": ["sensor.bathroom_humidity"]},
        "above": 55,
        "count_when": "crossing",
        "advanced": {"hysteresis": 2},
    }
    home.create_counter("threshold", first, {}, rule="tally")
    page = edit(new_page, "sensor.mist")
    page.get_by_text("More options").click()
    field(page, "hysteresis").locator("input").fill("")
    field(page, "below").locator("input").fill("50")
    press(page, "Next")
    expect(page.locator("ha-form ha-alert")).to_be_in_viewport(ratio=1)
    go_back(page)
    field(page, "below").locator("input").fill("")
    next_step(page, "Over what time?")
    expect(page.get_by_text("Saving clears the counts")).to_be_in_viewport()
    press(page, "Submit")
    page.get_by_role("button", name=re.compile("finish", re.I)).click()
    page.close()

    page = edit(new_page, "sensor.mist")
    page.get_by_text("More options").click()
    expect(field(page, "above").locator("input")).to_have_value("55")
    expect(field(page, "hysteresis").locator("input")).to_have_value("")


def edit(new_page, entity_id):
    """Open the options in a new page, since a dialog that closes may still go back."""
    page = new_page(viewport={"width": 1280, "height": 800})
    page.goto(f"/history?more-info-entity-id={entity_id}")
    page.get_by_role("button", name="Settings").click()
    page.get_by_text("Windowed counter options").click(force=True)
    return page


def test_create_with_a_preview_then_edit(home, new_page):
    page = new_page()
    start_flow(page, NTH, "Readings above")
    field(page, "name").locator("input").fill("Steam")
    add_target(page, "Bathroom humidity")
    field(page, "above").locator("input").fill("55")
    count_readings(page)
    next_step(page, "When to trigger")

    preview = page.locator("entity-preview-row")
    expect(preview).to_contain_text(re.compile(r"[1-9]\d* triggers in the last 7 days"))
    field(page, "count_limit").locator("input").fill("500")
    # The answer depends on whether the demo's sensor has repeated a reading by now.
    expect(preview).to_contain_text(re.compile(r"\b0 triggers|Cannot tell"))
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("button", name=re.compile("finish", re.I)).click()
    assert home.state("sensor.steam")["attributes"]["count_limit"] == 500
    page.close()

    page = edit(new_page, "sensor.steam")
    expect(field(page, "above").locator("input")).to_have_value("55")
    next_step(page, "When to trigger")
    limit = field(page, "count_limit").locator("input")
    limit.fill("2.5")
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("ha-form ha-alert")).to_contain_text("whole number")
    field(page, "count_limit").locator("input").fill("7")
    page.get_by_role("button", name="Submit").click()
    wait_for(lambda: home.state("sensor.steam")["attributes"].get("count_limit") == 7)


def test_create_with_the_trigger_editor(home, new_page):
    page = new_page()
    start_flow(page, NTH, "Automation triggers")
    field(page, "name").locator("input").fill("Logins")
    pick(page, "trigger", "Manual event received")
    page.locator("ha-automation-trigger-event input").first.fill("login_failed")
    next_step(page, "When to trigger")
    expect(page.locator("entity-preview-row")).to_have_count(0)
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("button", name=re.compile("finish", re.I)).click()
    home.api("events/login_failed", {})
    wait_for(lambda: home.state("sensor.logins_count")["state"] == "1")


def pick(page, part, name):
    page.get_by_role("button", name=f"Add {part}").click()
    dialog = page.locator("add-automation-element-dialog")
    dialog.locator("input").first.fill(name)
    dialog.get_by_text(name, exact=True).first.click()
    dialog.locator("input").first.wait_for(state="detached")


def test_an_automation_that_is_saved_in_the_editor_runs(home, new_page):
    home.create_counter("action", {"name": "Knocks"}, {"count_limit": 2})
    page = new_page(viewport={"width": 1400, "height": 900})
    page.goto("/config/automation/edit/new")
    pick(page, "trigger", "Windowed counter triggered")
    add_target(page, "Knocks")
    pick(page, "action", "Fire manual event")
    page.locator("ha-automation-action-event input").first.fill("knocked")
    page.keyboard.press("Tab")
    page.get_by_role("button", name="Save").last.click()
    dialog = page.locator("ha-dialog-automation-save")
    dialog.locator("input").first.fill("Answer the door")
    dialog.get_by_role("button", name="Save").click()

    def automation():
        states = {state["entity_id"]: state for state in home.api("states")}
        return states.get("automation.answer_the_door")

    assert wait_for(automation)["attributes"]["last_triggered"] is None
    for _ in range(2):
        home.act("count", "sensor.knocks")
    assert wait_for(lambda: automation()["attributes"]["last_triggered"])


def test_a_run_and_the_start_of_the_day_are_under_more_options(home, new_page):
    source = {"name": "Wash", "target": {"entity_id": ["sensor.bathroom_humidity"]}}
    states = {"to": ["60"], "advanced": {"min_pause": {"minutes": 5}}}
    last = {"advanced": {"window_mode": "day", "day_starts_at": "09:00:00"}}
    home.create_counter("state", source, states, last)
    page = edit(new_page, "sensor.wash")
    next_step(page, "Which changes count")
    expect(page.get_by_text("More options")).to_be_in_viewport(ratio=1)
    page.get_by_text("More options").click()
    expect(field(page, "min_pause").locator("input").nth(1)).to_have_value("05")
    next_step(page, "When to trigger")
    page.get_by_text("More options").click()
    hours = field(page, "day_starts_at").locator("input").first
    expect(hours).to_have_value(re.compile("0?9"))


@pytest.mark.release
@pytest.mark.parametrize("size", [(1280, 800), (390, 844)])
@pytest.mark.parametrize(
    "choice", ["Devices that have stopped working", "Devices that keep dropping out"]
)
def test_a_ready_made_form_is_in_view(home, new_page, choice, size):
    page = new_page(viewport={"width": size[0], "height": size[1]})
    start_flow(page, choice)
    preview = page.locator("entity-preview-row")
    expect(preview).to_contain_text(re.compile(r"\d"))
    # The form for dropouts is longer, and may show only the start of its preview.
    expect(preview).to_be_in_viewport(ratio=0.9 if "stopped" in choice else 0.1)
    expect(field(page, "name")).to_be_in_viewport(ratio=0.9)
    expect(field(page, "notify")).to_be_in_viewport(ratio=0.9)
    expect(field(page, "notify")).to_contain_text("Send notices to")
