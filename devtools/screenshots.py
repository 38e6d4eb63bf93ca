"""Remakes the README's pictures from the demo."""

from playwright.sync_api import expect

from . import ROOT
from .browser import add_target, chromium, field, next_step, open_page, start_flow
from .demo import DASHBOARD, demo_home

IMAGES = ROOT / "docs" / "images"

if __name__ == "__main__":
    with demo_home() as home, chromium() as browser:
        page = open_page(
            browser,
            home,
            viewport={"width": 1100, "height": 860},
            device_scale_factor=1.5,
        )
        start_flow(page, "State changes")
        field(page, "name").locator("input").fill("Pump short cycling")
        add_target(page, "Pump")
        next_step(page, "Which changes count")
        field(page, "to").locator("ha-picker-field").click()
        page.locator("ha-picker-combo-box").get_by_text("Running", exact=True).click()
        page.locator("ha-picker-combo-box").wait_for(state="detached")
        next_step(page, "When to trigger")
        field(page, "count_limit").locator("input").fill("4")
        field(page, "window").locator("input").nth(2).fill("45")
        page.keyboard.press("Tab")
        page.get_by_text("Preview:").click()
        expect(page.locator("entity-preview-row")).to_contain_text("Peak count 4")
        page.locator("home-assistant-main").evaluate("main => (main.style.opacity = 0)")
        dialog = page.locator("dialog-data-entry-flow dialog").first
        dialog.screenshot(path=IMAGES / "preview.png", animations="disabled")

        page.goto(f"/{DASHBOARD}")
        for shown in ("Cooldown: 00:00:1", "Counting: 1/2"):
            expect(page.get_by_text(shown)).to_be_visible(timeout=90_000)
        page.screenshot(
            path=IMAGES / "card.png",
            clip={"x": 272, "y": 64, "width": 812, "height": 410},
        )
