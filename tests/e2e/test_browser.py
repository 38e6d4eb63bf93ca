"""The forms and the card in Chromium, against the demo home."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from devtools.browser import (
    add_target,
    chromium,
    field,
    next_step,
    open_page,
    start_flow,
)
from devtools.demo import DASHBOARD, demo_home
from devtools.instance import wait_for

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def home():
    with demo_home() as home:
        yield home


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser, home):
    """Return a function that opens a page, whose errors from our code fail the test."""
    pages, errors = [], []

    def new_page(tokens=None, **options):
        page = open_page(browser, home, tokens, **options)
        page.on("pageerror", lambda error: errors.append(f"{error} {error.stack}"))
        page.on(
            "console",
            lambda line: (
                line.type == "error" and errors.append(f"{line.text} {line.location}")
            ),
        )
        pages.append(page)
        return page

    yield new_page
    for page in pages:
        page.context.close()
    assert not [e for e in errors if re.search("windowed.counter(-card|/|\\.)", e)]


def show_card(home, page, entity_id):
    """Open a dashboard that holds one counter's card, and return the card."""
    path = entity_id.replace(".", "-").replace("_", "-")
    card = {"type": "custom:windowed-counter-card", "entity": entity_id}
    home.command("lovelace/dashboards/create", url_path=path, title=path)
    home.command(
        "lovelace/config/save", url_path=path, config={"views": [{"cards": [card]}]}
    )
    page.goto(f"/{path}")
    return page.locator("windowed-counter-card")


def test_a_newcomer_signs_in_to_nothing_and_sees_a_trigger(browser, home):
    page = browser.new_page()
    page.goto(f"{home.url}/{DASHBOARD}")
    expect(page.get_by_text("Last trigger").first).to_be_visible(timeout=60_000)
    page.close()
    assert wait_for(lambda: home.command("persistent_notification/get"))


def test_create_with_a_preview_then_edit(home, new_page):
    page = new_page()
    start_flow(page, "Readings above")
    field(page, "name").locator("input").fill("Steam")
    add_target(page, "Bathroom humidity")
    field(page, "above").locator("input").fill("55")
    page.get_by_text("Each reading in the range").click()
    next_step(page, "When to trigger")

    preview = page.locator("entity-preview-row")
    expect(preview).to_contain_text(
        re.compile(r"At least [1-9]\d* triggers in the last 7 days")
    )
    field(page, "count_limit").locator("input").fill("500")
    expect(preview).to_contain_text("At least 0 triggers")
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("button", name=re.compile("finish", re.I)).click()
    assert home.state("sensor.steam")["attributes"]["count_limit"] == 500

    page.goto("/history?more-info-entity-id=sensor.steam")
    page.get_by_role("button", name="Settings").click()
    page.get_by_text("Windowed counter options").click(force=True)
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
    start_flow(page, "Automation triggers")
    field(page, "name").locator("input").fill("Logins")
    pick_trigger(page, "Manual event received")
    page.locator("ha-automation-trigger-event input").first.fill("login_failed")
    next_step(page, "When to trigger")
    expect(page.locator("entity-preview-row")).to_contain_text("No backtest")
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("button", name=re.compile("finish", re.I)).click()
    home.api("events/login_failed", {})
    wait_for(lambda: home.state("sensor.logins_count")["state"] == "1")


def pick_trigger(page, name):
    page.get_by_role("button", name="Add trigger").click()
    dialog = page.locator("add-automation-element-dialog")
    dialog.locator("input").first.fill(name)
    dialog.get_by_text(name, exact=True).first.click()
    dialog.locator("input").first.wait_for(state="detached")


def test_the_automation_editor_offers_the_trigger(home, new_page):
    page = new_page(viewport={"width": 1400, "height": 900})
    page.goto("/config/automation/edit/new")
    pick_trigger(page, "Windowed counter triggered")
    add_target(page, "Doorbell hammered")
    triggers = page.locator("manual-automation-editor").evaluate(
        "e => e.config.triggers"
    )
    assert triggers[0]["trigger"] == "windowed_counter.triggered"
    assert triggers[0]["target"] == {"entity_id": "sensor.doorbell_hammered"}


def test_the_card_counts_ticks_triggers_and_obeys(home, new_page):
    home.create_counter(
        "action", {"name": "<b>x</b>"}, {"count_limit": 2, "cooldown": 600}
    )
    entity_id = "sensor.b_x_b"
    page = new_page(viewport={"width": 320, "height": 600})
    card = show_card(home, page, entity_id)
    status = card.locator("#status")
    expect(card.locator("#name")).to_have_text("<b>x</b>")
    expect(card.locator("b")).to_have_count(0)
    expect(status).to_have_text("Ready")

    home.act("count", entity_id)
    written = home.state(entity_id)["last_reported"]
    for left in ("14:5[6-9]", "14:5[0-5]"):
        expect(status).to_have_text(
            re.compile(rf"Counting: 1/2 \| Oldest expires: 00:{left}")
        )
    assert home.state(entity_id)["last_reported"] == written
    assert card.locator("ha-card").evaluate("e => e.scrollWidth <= e.clientWidth")
    card.get_by_role("button", name="Reset").click()
    expect(status).to_have_text("Ready")

    card.locator("ha-card").evaluate(
        "e => e.onanimationstart = () => (window.flashed = true)"
    )
    for _ in range(2):
        home.act("count", entity_id)
    page.wait_for_function("window.flashed")
    expect(status).to_contain_text("Cooldown: 00:09:")

    card.get_by_role("button", name="Disable").focus()
    page.keyboard.press("Enter")
    expect(status).to_contain_text("Disabled | Cooldown: ")
    for key in ("Space", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(status).to_have_text("Ready")


def test_the_card_works_for_a_non_admin_in_their_language(home, new_page):
    user = home.command("config/auth/create", name="Gast", group_ids=["system-users"])[
        "user"
    ]
    login = {"username": "gast", "password": "gast"}
    home.command(
        "config/auth_provider/homeassistant/create", user_id=user["id"], **login
    )
    start = {
        "client_id": home.client,
        "handler": ["homeassistant", None],
        "redirect_uri": home.client,
    }
    flows = f"{home.url}/auth/login_flow"
    flow = httpx.post(flows, json=start).json()["flow_id"]
    code = httpx.post(
        f"{flows}/{flow}", json={**login, "client_id": home.client}
    ).json()["result"]

    home.create_counter("action", {"name": "Guests"}, {"count_limit": 2000})
    home.act("count", "sensor.guests")
    card = show_card(home, new_page(home.sign_in(code), locale="de"), "sensor.guests")
    expect(card.locator("#status")).to_contain_text(
        "Zählt: 1/2.000 | Ältester verfällt in"
    )
    card.get_by_role("button", name="Stoppen").click()
    expect(card.locator("#status")).to_have_text("Bereit")


def test_the_card_is_in_the_picker_with_a_visual_editor(home, new_page):
    page = new_page(viewport={"width": 1400, "height": 900})
    card = show_card(home, page, "sensor.nothing")
    expect(card).to_contain_text("Not a windowed counter: sensor.nothing")
    page.goto("/sensor-nothing/0?edit=1")
    page.get_by_role("button", name="Add card").click()
    page.get_by_text("By card").click()
    picker = page.locator("hui-card-picker")
    picker.locator("input").first.fill("Windowed")
    picker.locator(".card").filter(has_text="Windowed counter").first.click()
    editor = page.locator("hui-dialog-edit-card")
    editor.locator("ha-selector-text input").fill("My own")
    expect(editor.locator("windowed-counter-card #name")).to_have_text("My own")
    expect(editor.locator("windowed-counter-card #count")).to_be_visible()
