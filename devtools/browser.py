"""Chromium, signed in to an instance, and the way through its dialogs."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from playwright.sync_api import Browser, Locator, Page, sync_playwright

from .instance import Instance
from .launcher import LOOPBACK

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    """Run a Chromium on PATH, or else Playwright's own."""
    # The shell has no window to set up, so it opens a page with much less work.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


def open_page(
    browser: Browser,
    home: Instance,
    tokens: Mapping[str, Any] | None = None,
    **options: Any,
) -> Page:
    """Return a new page, signed in as the owner unless given other tokens."""
    context = browser.new_context(base_url=home.url, service_workers="block", **options)
    context.add_init_script(sign_in_script(home, tokens))
    return context.new_page()


def sign_in_script(home: Instance, tokens: Mapping[str, Any] | None = None) -> str:
    """Return a script that signs a page in, if it runs before the page's own."""
    session = {
        **(tokens or home.tokens),
        "hassUrl": home.url,
        "clientId": home.client,
        "expires": 2**50,
    }
    return f"localStorage.hassTokens = {json.dumps(json.dumps(session))}"


def add_dashboard(home: Instance, *sections: Sequence[Mapping[str, Any]]) -> str:
    """Make a dashboard of counters' cards from their options, and return its path."""
    path = f"cards-{uuid4().hex}"
    card = {"type": "custom:windowed-counter-card"}
    view = {
        "type": "sections",
        "sections": [
            {"cards": [{**card, **options} for options in cards]} for cards in sections
        ],
    }
    home.command("lovelace/dashboards/create", url_path=path, title="Counters")
    home.command("lovelace/config/save", url_path=path, config={"views": [view]})
    return f"/{path}"


def field(page: Page, name: str) -> Locator:
    """Return the open form's field for an option."""
    page.locator("step-flow-form ha-selector").first.wait_for()
    fields = page.locator("step-flow-form ha-selector")
    names = fields.evaluate_all("all => all.map(selector => selector.name)")
    return fields.nth(names.index(name))


def start_flow(page: Page, *choices: str) -> None:
    """Go from the Helpers page through the menus, to a counter's first form."""
    page.goto("/config/helpers")
    page.get_by_role("button", name="Create helper").first.click()
    dialog = page.locator("dialog-helper-detail")
    dialog.locator("input").first.fill("Windowed")
    dialog.get_by_text("Windowed counter").click()
    for choice in choices:
        page.locator("step-flow-menu").get_by_text(choice).click()


def next_step(page: Page, title: str) -> None:
    """Submit a form, and wait for the one with this title."""
    page.locator("ha-dialog-footer").get_by_role("button", name="Next").click()
    page.locator("dialog-data-entry-flow").get_by_text(title, exact=True).wait_for()


def add_target(page: Page, name: str) -> None:
    """Pick an entity in the target selector."""
    page.get_by_role("button", name="Add target").click()
    picker = page.locator("ha-picker-combo-box")
    picker.locator("input").fill(name)
    picker.get_by_text(name, exact=True).first.click()
    picker.wait_for(state="detached")
