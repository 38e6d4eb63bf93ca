"""The inline condition and trigger are built in the editor, with no counter."""

from contextlib import suppress

import pytest
from homeassistant.util.yaml import load_yaml
from playwright.sync_api import expect

from devtools.browser import start_flow
from devtools.instance import DOMAIN, wait_for
from tests.e2e.helpers import Home

DESKTOP = {"width": 1400, "height": 1000}
PHONE = {"width": 390, "height": 844}


@pytest.fixture
def home(tmp_path, request):
    """Unless a test says otherwise, only a line in the YAML loads the integration."""
    config = getattr(request, "param", {DOMAIN: None})
    with Home(tmp_path / "config", config) as home:
        yield home


def add(page, kind, name, search=None, inside=None):
    (inside or page).get_by_role("button", name=f"Add {kind}").first.click()
    dialog = page.locator("add-automation-element-dialog")
    dialog.locator("input").first.fill(search or name)
    dialog.get_by_text(name, exact=True).first.click()
    dialog.locator("input").first.wait_for(state="detached")


def fill(place, text):
    place.locator("input").first.fill(text)
    place.locator("input").first.press("Tab")


def option(page, label):
    heading = page.get_by_text(label, exact=True)
    return page.locator("ha-settings-row").filter(has=heading).first


def new_automation(new_page):
    """Open the editor, and give the automation an action."""
    page = new_page(viewport=DESKTOP)
    page.goto("/config/automation/edit/new")
    add(page, "action", "Fire manual event")
    fill(page.locator("ha-automation-action-event"), "answered")
    return page


def add_knock(page, inside=None):
    add(page, "trigger", "Manual event received", inside=inside)
    fill(page.locator("ha-automation-trigger-event"), "knock")


def save(page, name=None):
    page.get_by_role("button", name="Save").last.click()
    if name:
        dialog = page.locator("ha-dialog-automation-save")
        dialog.locator("input").first.fill(name)
        dialog.get_by_role("button", name="Save").click()


def saved(home):
    """Return the new automation, once it is listening."""
    wait_for(lambda: "automation.door" in str(home.api("states")))
    wait_for(lambda: home.state("automation.door")["state"] == "on")
    return load_yaml(home.folder / "automations.yaml")[-1]


def limit_in_force(home):
    """Return the automation's limit, or None while the automation is being reloaded."""
    with suppress(RuntimeError):
        config = home.command("automation/config", entity_id="automation.door")
        if home.state("automation.door")["state"] == "on":
            return config["config"]["conditions"][0]["options"]["count_limit"]
    return None


def knock(home):
    """Fire the event, and return whether the automation ran its action."""
    before = home.state("automation.door")["attributes"]["last_triggered"]
    home.api("events/knock", {})
    return home.state("automation.door")["attributes"]["last_triggered"] != before


def reload(page):
    """Load the saved automation afresh, once the editor has moved to its address."""
    page.wait_for_url(lambda url: not url.endswith("/new"))
    page.reload()


def photograph(page, row, folder, name):
    """Leave pictures of the form, as a desktop and a phone show it."""
    for screen, size in (("desktop", DESKTOP), ("phone", PHONE)):
        page.set_viewport_size(size)
        reload(page)
        # Home Assistant fetches the words for choices only as the first form opens.
        row.click()
        option(page, "Limit").wait_for()
        page.wait_for_timeout(1000)
        page.locator("ha-automation-sidebar-card ha-icon-button").first.click()
        option(page, "Limit").wait_for(state="hidden")
        row.click()
        expect(option(page, "Window type")).to_contain_text("Sliding: each count")
        form = page.locator("ha-automation-sidebar-card")
        form.screenshot(path=folder / f"{name}-{screen}.png", animations="disabled")


@pytest.mark.parametrize(
    "name", [pytest.param(None, marks=pytest.mark.release), "Knocks"]
)
def test_at_most(home, new_page, tmp_path, name):
    page = new_automation(new_page)
    add_knock(page)
    add(page, "condition", "At most N times", search="times" if name else "limit")
    row = page.locator("ha-automation-condition-row")
    if name:
        option(page, "Shared name").locator("ha-checkbox").click()
        fill(option(page, "Shared name").locator("ha-selector"), name)
    save(page, "Door")
    options = {"count_limit": 1, "window": {"hours": 1}, "window_mode": "sliding"}
    options |= {"name": name} if name else {}
    assert saved(home)["conditions"][0]["options"] == options

    reload(page)
    row.get_by_text("At most N times").click()
    fill(option(page, "Limit"), "2.5")
    save(page)
    expect(page.get_by_text("count_limit: The limit must be").first).to_be_visible()
    fill(option(page, "Limit"), "2")
    with page.expect_response("**/api/config/automation/config/*"):
        save(page)
    wait_for(lambda: limit_in_force(home) == 2)

    # The editor polls all this time, both before and after a place is taken.
    for _ in range(2):
        row.locator("ha-dropdown ha-icon-button").click()
        row.locator("ha-dropdown-item[value=test]").click()
        expect(row.get_by_text("Condition passes").first).to_be_visible()
        page.wait_for_timeout(3000)
        assert knock(home)
    assert not knock(home)
    if name:
        # Only a name tells the editor's check which count is meant.
        expect(row.locator("ha-tooltip").first).to_contain_text("did not pass")
    photograph(page, row.get_by_text("At most N times"), tmp_path, "at-most")
    assert not home.complaints()


def test_repeated(home, new_page, tmp_path):
    page = new_automation(new_page)
    add(page, "trigger", "Happened N times", search="limit")
    save(page, "Door")
    expect(page.get_by_text("triggers: Add at least one").first).to_be_visible()
    page.keyboard.press("Escape")
    # Fields that are ticked and then left alone must be valid too.
    for label in ("Several sources", "Key", "Cooldown"):
        option(page, label).locator("ha-checkbox").click()
    fill(option(page, "Key").locator("ha-selector"), "{{ trigger.id }}")
    add_knock(page, inside=page.locator("ha-selector-trigger"))
    save(page)
    options = saved(home)["triggers"][0]["options"]
    assert (options["count_limit"], options["window"]) == (3, {"minutes": 15})
    assert options["key"] == "{{ trigger.id }}"
    # The open editor listens to the trigger too, and no knock may count twice.
    assert [knock(home) for _ in range(6)] == [False, False, True] * 2
    row = page.locator("ha-automation-trigger-row").first
    photograph(page, row.get_by_text("Happened N times"), tmp_path, "repeated")
    assert not home.complaints()


@pytest.mark.release
@pytest.mark.parametrize("home", [{}], indirect=True)
def test_the_first_menu_brings_both_to_a_fresh_install(home, new_page):
    assert DOMAIN not in home.api("config")["components"]
    page = new_page(viewport=DESKTOP)
    start_flow(page, "A limit inside one automation")
    expect(page.locator("step-flow-abort")).to_contain_text("At most N times")
    assert not home.command("config_entries/get", domain=DOMAIN)
    page.close()

    page = new_automation(new_page)
    add_knock(page)
    add(page, "condition", "At most N times")
    save(page, "Door")
    saved(home)
    add(page, "trigger", "Happened N times")
    page.close()

    home.stop()
    home.start()
    page = new_automation(new_page)
    add(page, "condition", "At most N times")
    add(page, "trigger", "Happened N times")
    expect(option(page, "Limit")).to_be_visible()
    assert [knock(home), knock(home)] == [True, False]
    assert not home.complaints()
