"""Remakes the manual's pictures from the demo."""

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
_COLUMNS = (
    ("pump_short_cycling", "doorbell_hammered", "openings_today"),
    ("gone_quiet", "hall_notices"),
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


def shoot_preview(page: Page) -> None:
    """Picture the last form of a new counter, with its preview."""
    start_flow(page, "Whether it happens too often", "State changes")
    field(page, "name").locator("input").fill("Pump short cycling")
    add_target(page, "Pump")
    next_step(page, "Which changes count")
    next_step(page, "What is too often?")
    field(page, "count_limit").locator("input").fill("6")
    page.get_by_text("Preview:").click()
    # The preview takes a moment to follow an edit, and shows no sign of that.
    page.wait_for_timeout(2000)
    expect(page.locator("entity-preview-row")).to_contain_text("busiest")
    dialog = page.locator("dialog-data-entry-flow dialog").first
    _shoot_dialog(page, dialog, "preview.png")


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
    _shoot_dashboard(page, "card.png")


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
    _shoot_dashboard(page, "devices.png")


def _shoot_dashboard(page: Page, name: str) -> None:
    boxes = page.locator("windowed-counter-card").evaluate_all(
        "cards => cards.map(card => card.getBoundingClientRect().toJSON())"
    )
    left, top = (min(box[side] for box in boxes) - _MARGIN for side in ("x", "y"))
    width = max(box["right"] for box in boxes) + _MARGIN - left
    height = max(box["bottom"] for box in boxes) + _MARGIN - top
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
        shoot_preview(page)
        shoot_cards(home, page)


if __name__ == "__main__":
    main()
