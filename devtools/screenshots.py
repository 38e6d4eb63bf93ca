"""Remakes the manual's pictures from the demo."""

import re

from homeassistant.util.yaml import parse_yaml
from playwright.sync_api import Locator, Page, expect

from . import ROOT
from .browser import (
    add_dashboard,
    add_target,
    chromium,
    field,
    next_step,
    open_page,
    start_flow,
)
from .demo import demo_home
from .instance import Instance

IMAGES = ROOT / "docs" / "images"
_GUIDE = ROOT / "docs" / "guide.md"
# The counters in each column of the dashboard, and the name of each one's own picture.
_COLUMNS = (
    {
        "pump_short_cycling": "too-often",
        "doorbell_hammered": "nth",
        "openings_today": "tally",
    },
    {"gone_quiet": "too-rarely", "hall_notices": "may-pass"},
)
_MARGIN = 12


def shoot_tuning(home: Instance, page: Page) -> None:
    """Picture the tuning panel, with a limit that is being tried."""
    page.goto(add_dashboard(home, [{"entity": "sensor.pump_short_cycling"}]))
    page.get_by_role("button", name="Tune").click()
    page.get_by_role("spinbutton", name="Limit").fill("6")
    page.locator("dialog.tuning").focus()
    expect(page.locator(".all_clear_at-figure dd")).to_have_text("3")
    _shoot_dialog(page, page.locator("dialog.tuning"), "tuning.png")


def shoot_forms(page: Page) -> None:
    """Picture the first menu, and the last forms of the guide's pump and devices."""
    dialog = page.locator("dialog-data-entry-flow dialog").first
    start_flow(page)
    expect(page.locator("step-flow-menu")).to_contain_text("too often")
    _shoot_dialog(page, dialog, "menu.png")

    start_flow(page, "Whether it happens too often", "State changes")
    field(page, "name").locator("input").fill("Pump starts")
    add_target(page, "Pump")
    next_step(page, "Which changes count")
    next_step(page, "What is too often?")
    field(page, "count_limit").locator("input").fill("5")
    _pick_phone(page, "busiest")
    _shoot_dialog(page, dialog, "preview.png")

    start_flow(page, "Devices that have stopped working")
    _pick_phone(page, "Freezer sensor")
    _shoot_dialog(page, dialog, "devices-form.png")


def _pick_phone(page: Page, preview: str) -> None:
    field(page, "notify").locator("ha-generic-picker").last.click()
    page.locator("ha-picker-combo-box").get_by_text("My phone").first.click()
    page.get_by_text("Preview:").click()
    # The preview takes a moment to follow an edit, and shows no sign of that.
    page.wait_for_timeout(2000)
    expect(page.locator("entity-preview-row")).to_contain_text(preview)


def shoot_editor(home: Instance, page: Page) -> None:
    """Picture the guide's inline condition and trigger in the automation editor."""
    examples = re.findall(r"```yaml\n(.*?)```", _GUIDE.read_text(), re.S)
    condition, trigger = map(parse_yaml, examples)
    automation = {"triggers": [trigger], "conditions": [condition], "actions": []}
    lock = {"state": "locked", "attributes": {"friendly_name": "Lock"}}
    home.api("states/lock.front_door", lock)
    home.api("config/automation/config/guide", {"alias": "Guide", **automation})
    page.goto("/config/automation/edit/guide")
    form = page.locator("ha-automation-sidebar-card")
    for kind, name in (("condition", "at-most"), ("trigger", "repeated")):
        page.locator(f"ha-automation-{kind}-row h3").first.click()
        page.mouse.move(0, 0)
        # The form slides in, and its icons load after its words.
        page.wait_for_timeout(1500)
        heading = page.get_by_text("Window", exact=True)
        window = form.locator("ha-settings-row").filter(has=heading)
        top, last = form.bounding_box(), window.bounding_box()
        assert top
        assert last
        height = last["y"] + last["height"] - top["y"]
        page.screenshot(path=IMAGES / f"{name}.png", clip={**top, "height": height})


def shoot_cards(home: Instance, page: Page) -> None:
    """Picture a card of each rule, once the demo has given each something to show."""
    columns = [[{"entity": f"sensor.{name}"} for name in names] for names in _COLUMNS]
    page.goto(add_dashboard(home, *columns))
    for word in ("Too often", "Full", "Often enough", "Too rarely"):
        shown = page.locator(".word", has_text=word).first
        expect(shown).to_be_visible(timeout=300_000)
    for _ in range(2):
        home.api("services/input_button/press", {"entity_id": "input_button.doorbell"})
        page.wait_for_timeout(2500)
    expect(page.locator("ha-card.flash")).to_have_count(0)
    cards = page.locator("windowed-counter-card")
    _shoot_cards(page, cards, "card.png")
    for number, name in enumerate(name for each in _COLUMNS for name in each.values()):
        _shoot_cards(page, cards.nth(number), f"{name}.png", margin=3)


def shoot_devices(home: Instance, page: Page) -> None:
    """Picture the cards of the devices that have stopped, and of the flaky ones."""
    columns = [[{"entity": f"sensor.{each}_devices"}] for each in ("stopped", "flaky")]
    page.goto(add_dashboard(home, *columns))
    expect(page.locator(".alerts")).to_contain_text("Freezer sensor")
    expect(page.locator(".source", has_text="Too often")).to_be_visible(timeout=400_000)
    page.locator(".unjudged summary").click()
    page.mouse.move(0, 0)
    # The icons load after the words.
    page.wait_for_timeout(1000)
    _shoot_cards(page, page.locator("windowed-counter-card"), "devices.png")


def _shoot_cards(page: Page, cards: Locator, name: str, margin: int = _MARGIN) -> None:
    boxes = cards.evaluate_all(
        "cards => cards.map(card => card.getBoundingClientRect().toJSON())"
    )
    left, top = (min(box[side] for box in boxes) - margin for side in ("x", "y"))
    width = max(box["right"] for box in boxes) + margin - left
    height = max(box["bottom"] for box in boxes) + margin - top
    page.screenshot(
        path=IMAGES / name,
        clip={"x": left, "y": top, "width": width, "height": height},
    )


def _shoot_dialog(page: Page, dialog: Locator, name: str) -> None:
    """Picture a dialog with square corners, so that nothing behind it shows."""
    page.mouse.move(0, 0)
    # The outline covers the part of a pixel that lies beyond each edge.
    style = "border-radius: 0; outline: 2px solid white"
    dialog.evaluate("(dialog, style) => (dialog.style.cssText += style)", style)
    dialog.screenshot(path=IMAGES / name, animations="disabled")


def main() -> None:
    """Remake all the pictures."""
    expect.set_options(timeout=20_000)
    with demo_home() as home, chromium() as browser:
        viewport = {"width": 1130, "height": 900}
        page = open_page(browser, home, viewport=viewport, device_scale_factor=1.5)
        shoot_devices(home, page)
        shoot_tuning(home, page)
        shoot_cards(home, page)
        page.set_viewport_size({"width": 1400, "height": 1400})
        shoot_forms(page)
        shoot_editor(home, page)


if __name__ == "__main__":
    main()
