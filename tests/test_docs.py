"""The manual's links lead somewhere, and its reference names all that there is."""

import json
import re
from typing import get_args

import pytest

from custom_components.windowed_counter.engine.model import EventType

from .home import DOMAIN, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("bench*/*.md")])
WORDS = json.loads(
    (ROOT / "custom_components" / DOMAIN / "translations/en.json").read_text()
)


def links_in(page):
    return re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_somewhere(page):
    for link in links_in(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_each_picture_is_shown():
    shown = {(page.parent / link) for page in PAGES for link in links_in(page)}
    assert set(ROOT.glob("docs/images/*")) <= shown


def test_the_reference_has_every_name():
    steps = WORDS["config"]["step"].values()
    forms = [*steps, *(part for s in steps for part in s.get("sections", {}).values())]
    names = {name for form in forms for name in form.get("data", {})}
    for kind in ("services", "triggers", "conditions"):
        names |= WORDS[kind].keys()
        names |= {
            name for one in WORDS[kind].values() for name in one.get("fields", {})
        }
    names |= {*get_args(EventType.__value__)}
    names |= WORDS["entity"]["sensor"]["status"]["state_attributes"].keys()
    listed = re.findall(r"`([\w.]+)`", (ROOT / "docs/reference.md").read_text())
    # Going back is a form's own switch, and no option.
    assert names - {*listed} == {"go_back"}
