"""From the menu to a counter of devices and its card, in Chromium, in the demo home."""

import re

import pytest
from playwright.sync_api import expect

from devtools.browser import add_dashboard, field, start_flow
from devtools.demo import demo_home
from devtools.instance import DOMAIN

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 320, "height": 640}
STOPPED = {"entity": "sensor.stopped_devices"}


@pytest.fixture(scope="module")
def home():
    with demo_home() as home:
        yield home


@pytest.mark.parametrize(
    ("choice", "name", "worst", "status"),
    [
        (
            "Devices that keep dropping out",
            "Flaky again",
            "Garden plug",
            "Ready|Counting",
        ),
        (
            "Devices that have stopped working",
            "Stopped again",
            "Freezer sensor",
            r"1\sin trouble",
        ),
    ],
)
def test_one_form_makes_a_counter(home, new_page, choice, name, worst, status):
    page = new_page(viewport=LAPTOP)
    start_flow(page)
    last = page.locator("step-flow-menu").get_by_text("Door openings today")
    expect(last).to_be_in_viewport(ratio=1)
    page.locator("step-flow-menu").get_by_text(choice).click()
    field(page, "name").locator("input").fill(name)
    preview = page.locator("entity-preview-row")
    expect(preview).to_contain_text(worst)
    page.locator("ha-dialog-footer").get_by_role("button", name="Submit").click()
    page.get_by_role("button", name=re.compile("finish", re.I)).wait_for()
    entity_id = f"sensor.{name.lower().replace(' ', '_')}"
    page.goto(add_dashboard(home, [{"entity": entity_id}]))
    expect(page.locator(".status .word")).to_have_text(re.compile(status))


def test_it_says_what_is_wrong_and_how_the_rest_are_watched(home, new_page):
    page = new_page(viewport=LAPTOP)
    page.goto(add_dashboard(home, [STOPPED]))
    expect(page.locator(".status")).to_have_text(
        re.compile(r"1\sin trouble, 8\sfine, 3\scannot be judged")
    )
    trouble, never_seen = (page.locator(".device").nth(index) for index in (0, 1))
    expect(trouble).to_contain_text(
        re.compile(r"Freezer sensorSilent for [12]\sday.*reports every 20\smin")
    )
    expect(never_seen).to_contain_text("Old shed doorAway for all of the recorded past")
    expect(page.locator(".device")).to_have_count(2)
    expect(page.get_by_role("button", name=re.compile("Tune|Why"))).to_have_count(0)

    page.locator(".fine summary").click()
    fine = page.locator(".fine .device")
    expect(fine.locator(".source-name")).to_contain_text(
        ["Cellar leak sensor", "Hall smoke alarm", "Attic thermometer"]
    )
    expect(fine.first).to_contain_text("Silence goes unnoticed")
    expect(fine.nth(2)).to_contain_text(re.compile(r"silent for 2\shr\s45\smin or"))
    page.locator(".unjudged summary").click()
    expect(page.locator(".unjudged .note")).to_contain_text(["often off", "carried"])
    fine.first.get_by_role("link").click()
    expect(page.locator("ha-config-device-page")).to_contain_text("Cellar leak sensor")


def test_trouble_shows_on_the_smallest_card_and_in_the_dialog(home, new_page):
    page = new_page(viewport=PHONE, locale="de-DE")
    smallest = STOPPED | {"grid_options": {"columns": 6, "rows": 2}}
    page.goto(add_dashboard(home, [smallest]))
    expect(page.locator(".alerts .state")).to_contain_text("still, meldet sich sonst")
    expect(page.locator(".alerts .state")).to_be_in_viewport(ratio=0.6)
    page.locator("button.name").click()
    dialog = page.locator("windowed-counter-more-info")
    expect(dialog.locator(".alerts .device")).to_be_in_viewport(ratio=1)


def test_switched_off_it_calls_nothing_fine(home, new_page):
    home.create_entry(DOMAIN, {"next_step_id": "quiet_devices"}, {"name": "Paused"})
    page = new_page(viewport=LAPTOP)
    page.goto(add_dashboard(home, [{"entity": "sensor.paused"}]))
    page.get_by_role("button", name="Disable").click()
    expect(page.locator(".status")).to_have_text(
        "Disabled · no device is being watched"
    )
    expect(page.locator("summary:visible")).to_have_text(
        ["Not watched while disabled (12)"]
    )
    page.get_by_role("button", name="Enable").click()
    expect(page.locator(".status")).to_contain_text("fine")


def test_a_device_can_be_left_out_and_put_back(home, new_page):
    home.create_entry(DOMAIN, {"next_step_id": "quiet_devices"}, {"name": "Choosy"})
    page = new_page(viewport=LAPTOP)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(add_dashboard(home, [{"entity": "sensor.choosy"}]))
    expect(page.locator(".alerts")).to_contain_text("Freezer sensor")
    page.get_by_role("button", name="Stop watching Freezer sensor").dblclick()
    expect(page.locator(".status .word")).to_have_text("None in trouble")
    assert home.state("binary_sensor.choosy")["state"] == "off"
    page.get_by_text("Left out (1)").click()
    page.get_by_role("button", name="Watch Freezer sensor again").click()
    expect(page.locator(".alerts")).to_contain_text("Freezer sensor")
    expect(page.locator(".left_out")).to_be_hidden()
    page.get_by_role("button", name="Reset Freezer sensor").click()
    expect(page.locator(".status .word")).to_have_text("None in trouble")


def test_the_flaky_card_puts_a_device_back_too(home, new_page):
    page = new_page(viewport=LAPTOP)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(add_dashboard(home, [{"entity": "sensor.flaky_devices"}]))
    page.get_by_role("button", name="Stop watching Garden plug").click(timeout=150_000)
    page.get_by_text("Left out (1)").click()
    expect(page.locator(".source", has_text="Garden plug")).to_have_count(0)
    page.get_by_role("button", name="Watch Garden plug again").click()
    expect(page.locator(".left_out")).to_be_hidden()
