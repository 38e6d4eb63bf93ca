"""The card in Chromium. Each test makes its own counters in one shared home."""

import re
import time
from datetime import UTC, datetime

import httpx
import pytest
from homeassistant.util.yaml import parse_yaml
from playwright.sync_api import expect

from devtools import ROOT
from devtools.browser import add_dashboard
from devtools.instance import Instance, wait_for
from tests.e2e.helpers import count_of, query

PHONE = {"width": 320, "height": 700}
DESKTOP = {"width": 1400, "height": 900}
UNTIL_RESET = {"advanced": {"window_mode": "until_reset"}}
SEPARATE = {"grouping": "separate"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("home")) as home:
        yield home


def show_card(home, page, entity_id, **options):
    page.goto(add_dashboard(home, [{"entity": entity_id, **options}]))
    return page.locator("windowed-counter-card")


def count(home, entity_id, times=1, **data):
    for _ in range(times):
        home.act("count", entity_id, **data)


def pulse(home, entity_id, name, *states):
    for state in states or ("on", "off"):
        home.set_state(entity_id, state, friendly_name=name)


def watch_turning_on(home, name, entity_ids, answers, rule="nth"):
    source = {"name": name, "target": {"entity_id": entity_ids}}
    home.create_counter("state", source, {"to": ["on"]}, answers, rule=rule)


def test_it_counts_ticks_triggers_explains_and_obeys(home, new_page):
    answers = {"count_limit": 2, "window": {"minutes": 2}, "cooldown": 600}
    home.create_counter("action", {"name": "<b>x</b>"}, answers)
    entity_id, page = "sensor.b_x_b", new_page(viewport=PHONE)
    card = show_card(home, page, entity_id)
    status, mark = card.locator(".status"), card.locator(".mark")
    expect(card.locator(".name")).to_have_text("<b>x</b>")
    expect(status).to_have_text("Ready")

    count(home, entity_id)
    expect(status).to_contain_text("Counting · oldest expires in 1 min")
    expect(card.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "1")
    text, place = status.text_content(), mark.bounding_box()["x"]
    expect(status).not_to_have_text(text)
    assert wait_for(lambda: mark.bounding_box()["x"] < place)
    card.get_by_role("button", name="Reset").click()
    expect(status).to_have_text("Ready")
    expect(mark).to_have_count(0)

    card.locator("ha-card").evaluate(
        "card => card.onanimationstart = () => (window.flashed = true)"
    )
    count(home, entity_id, 3, key="<i>y</i>")
    page.wait_for_function("window.flashed")
    expect(status).to_contain_text("Cooldown · ends in 9 min")
    expect(card.locator(".flash")).to_have_count(0)
    expect(card.locator(".last-trigger")).to_contain_text("Triggered")
    expect(card.locator(".timeline .trigger")).to_be_visible()
    expect(card.locator(".timeline .dropped")).to_have_count(1)

    card.get_by_role("button", name="Why?").click()
    expect(card.locator(".outcome")).to_have_text(
        ["Held back by the cooldown", "Triggered", "Counted", "Counted"]
    )
    expect(card.locator(".what").first).to_have_text("<i>y</i>")
    expect(card.locator("b, i")).to_have_count(0)
    page.keyboard.press("Escape")

    card.get_by_role("button", name="Stop").press("Enter")
    expect(status).to_have_text("Ready")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(status).to_have_text("Disabled")
    page.keyboard.press("Space")
    expect(status).to_have_text("Ready")


def test_it_lists_live_sources_and_resets_one(home, new_page):
    names = {
        f"binary_sensor.{name}": name.title() for name in ("back", "front", "shed")
    }
    for entity_id, name in names.items():
        pulse(home, entity_id, name, "off")
    answers = {"count_limit": 3, "window": {"hours": 1}, "grouping": "separate"}
    watch_turning_on(home, "Doors", list(names), answers, "too_often")
    card = show_card(home, new_page(), "sensor.doors")
    expect(card.locator(".status")).to_have_text("Ready")
    for (entity_id, name), times in zip(names.items(), (2, 3, 1), strict=True):
        pulse(home, entity_id, name, *("on", "off") * times)

    rows = card.locator(".source")
    expect(rows.locator(".source-name")).to_have_text(["Front", "Back", "Shed"])
    expect(rows.locator(".count")).to_have_text(["3", "2", "1"])
    expect(rows.locator(".word")).to_have_text(["Too often", "Counting", "Counting"])
    expect(card.locator(".last-trigger")).to_contain_text("· Front")
    card.get_by_role("button", name="Reset Front").click()
    expect(rows.locator(".count")).to_have_text(["2", "1"])
    card.get_by_role("button", name="Reset all").click()
    expect(rows).to_have_count(0)


def test_it_asks_before_it_clears_sources_that_it_does_not_show(home, new_page):
    home.create_counter("action", {"name": "Keys"}, {"grouping": "separate"})
    for key in "abcdefg":
        count(home, "sensor.keys", key=key)
    page, questions = new_page(), []
    card = show_card(home, page, "sensor.keys")
    page.on("dialog", lambda ask: (questions.append(ask.message), ask.dismiss()))
    card.get_by_role("button", name="Reset all").click()
    card.get_by_role("button", name="Show more (2)").click()
    expect(card.locator(".source")).to_have_count(7)
    assert len(query(home, "sensor.keys")["keys"]) == 7
    card.get_by_role("button", name="Reset all").click()
    expect(card.locator(".source")).to_have_count(0)
    assert questions == ["Clear all 7 sources, including those that are not shown?"]


def count_sources(home, name, keys):
    answers = {"grouping": "separate", "window": {"hours": 1}}
    home.create_counter("action", {"name": name}, answers)
    for key in keys:
        count(home, f"sensor.{name}", key=key)
    return f"sensor.{name}"


def test_a_double_tap_resets_one_source_and_a_key_keeps_the_focus(home, new_page):
    entity_id, page = count_sources(home, "taps", "aabcd"), new_page(has_touch=True)
    card = show_card(home, page, entity_id)
    box = card.get_by_role("button", name="Reset a", exact=True).bounding_box()
    page.touchscreen.tap(box["x"] + 16, box["y"] + 16)
    expect(card.locator("header .count")).to_have_text("1")
    page.touchscreen.tap(box["x"] + 16, box["y"] + 16)
    expect(card.locator(".source")).to_have_count(3)
    assert len(query(home, entity_id)["keys"]) == 3

    card.get_by_role("button", name="Reset b").press("Enter")
    expect(card.locator(".source")).to_have_count(2)
    expect(card.locator(".body")).to_be_focused()


def test_three_rows_ask_before_they_clear_what_is_scrolled_away(home, new_page):
    entity_id, page, questions = count_sources(home, "rows", "abcd"), new_page(), []
    card = show_card(home, page, entity_id, grid_options={"rows": 3})
    page.on("dialog", lambda ask: (questions.append(ask.message), ask.dismiss()))
    card.get_by_role("button", name="Reset all").click()
    assert questions == ["Clear all 4 sources, including those that are not shown?"]
    assert len(query(home, entity_id)["keys"]) == 4


@pytest.mark.parametrize(
    ("rows", "grouping", "parts"),
    [
        (2, "separate", ".status, .last-trigger"),
        (3, "together", ".axis, .last-trigger"),
    ],
)
def test_few_rows_show_a_trigger_and_its_cooldown(
    home, new_page, rows, grouping, parts
):
    answers = {"count_limit": 2, "cooldown": 600, "grouping": grouping}
    home.create_counter("action", {"name": grouping}, answers)
    for key in "aab":
        count(home, f"sensor.{grouping}", key=key)
    page, size = new_page(viewport=PHONE), {"columns": 6, "rows": rows}
    card = show_card(home, page, f"sensor.{grouping}", grid_options=size)
    expect(card.locator(".status")).to_contain_text("Cooldown · ends in 9 min")
    for part in card.locator(parts).all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_page_loads_only_the_scripts_that_it_needs(home, new_page):
    home.create_counter("action", {"name": "Light"}, {})
    page, responses = new_page(), []
    page.on("response", lambda response: responses.append(response))

    def ours():
        scripts = (each for each in responses if "/windowed_counter/" in each.url)
        return {each.url.split("/", 5)[5]: len(each.body()) for each in scripts}

    page.goto(add_dashboard(home, []))
    page.wait_for_function("!!customElements.get('windowed-counter-card')")
    page.wait_for_load_state("networkidle")
    assert 0 < sum(ours().values()) < 5000
    responses.clear()
    expect(show_card(home, page, "sensor.light").locator(".word")).to_have_text("Ready")
    assert [name for name in ours() if "words/" in name] == ["words/en.js"]
    assert not {"why.js", "tuning.js", "chart.js"} & ours().keys()


@pytest.mark.parametrize("domain", ["sensor", "binary_sensor"])
def test_the_more_info_dialog_shows_the_face_first(home, new_page, domain):
    name = f"in_{domain}"
    home.create_counter("action", {"name": name}, {"count_limit": 4}, rule="too_often")
    count(home, f"sensor.{name}")
    page = new_page(viewport=PHONE)
    tile = {"type": "tile", "entity": f"{domain}.{name}"}
    page.goto(add_dashboard(home, [tile]))
    page.locator("hui-tile-card").click()
    face = page.locator("windowed-counter-more-info")
    expect(face.locator("header .score")).to_have_text("1 / 4")
    expect(face.locator(".status")).to_contain_text("Counting · oldest expires in")
    history = page.locator("ha-more-info-history")
    wait_for(lambda: face.bounding_box()["y"] < history.bounding_box()["y"])

    face.get_by_role("button", name="Why?").click()
    expect(face.locator(".outcome")).to_have_text("Counted")
    page.keyboard.press("Escape")
    face.get_by_role("button", name="Reset").click()
    expect(face.locator(".status")).to_have_text("Ready")


def test_the_manuals_tiles_fit_a_phone(home, new_page):
    entry_id = home.create_counter("action", {"name": "Pump"}, {})
    entity = {"entity_id": "sensor.pump_next_change", "disabled_by": None}
    home.command("config/entity_registry/update", **entity)
    home.api(f"config/config_entries/entry/{entry_id}/reload", {})
    count(home, "sensor.pump", 2)
    recipes = re.findall("type: tile[^`]+", (ROOT / "docs/reference.md").read_text())
    page = new_page(viewport=PHONE)
    page.goto(add_dashboard(home, [parse_yaml(recipe) for recipe in recipes]))
    lines = page.locator("state-display")
    expect(lines).to_have_text(["Counting · 2", re.compile(r"In 1[45] minutes")])
    for line in lines.all():
        expect(line).to_be_in_viewport(ratio=0.99)


def test_a_watch_for_one_sign_of_life_speaks_of_times(home, new_page):
    pulse(home, "button.bell", "Bell", "unknown")
    source = {"name": "Alive", "target": {"entity_id": ["button.bell"]}}
    home.create_counter(
        "state", source, {}, {"window": {"hours": 1}}, rule="too_rarely"
    )
    card = show_card(home, new_page(), "sensor.alive")
    status = card.locator(".status")
    expect(status).to_contain_text("Watching · nothing heard yet, next one due within")
    pulse(home, "button.bell", "Bell", datetime.now(UTC).isoformat())
    expect(status).to_contain_text(re.compile(r"last heard \d+\ssec ago, next one due"))
    expect(card.locator("header .score")).to_be_hidden()
    card.get_by_role("button", name="Why?").click()
    expect(card.locator(".what")).to_have_text(re.compile(r"^Bell( · [\d:]+\s[AP]M)?$"))


def test_a_held_episode_says_what_it_waits_for(home, new_page):
    pulse(home, "binary_sensor.valve", "Valve", "off")
    answers = {"count_limit": 2, "window": {"seconds": 5}}
    watch_turning_on(home, "Held", ["binary_sensor.valve"], answers, "too_often")
    status = show_card(home, new_page(), "sensor.held").locator(".status")
    expect(status).to_have_text("Ready")
    pulse(home, "binary_sensor.valve", "Valve", "on", "off", "on", "unavailable")
    expect(status).to_contain_text("waiting for the source to come back")
    pulse(home, "binary_sensor.valve", "Valve", "off")
    expect(status).to_contain_text(re.compile(r"all-clear in \d\ssec if it stays calm"))
    expect(status).to_have_text("Ready")


@pytest.mark.parametrize(("name", "offset"), [("ahead", 180), ("behind", -180)])
def test_it_uses_the_servers_time(home, new_page, name, offset):
    home.create_counter("action", {"name": name}, {"count_limit": 1, "cooldown": 60})
    page = new_page()
    page.clock.set_system_time(time.time() + offset)
    status = show_card(home, page, f"sensor.{name}").locator(".status")
    expect(status).to_have_text("Ready")
    assert abs(page.evaluate("Date.now()") / 1000 - time.time()) > 120
    count(home, f"sensor.{name}")
    expect(status).to_have_text(re.compile(r"Cooldown · ends in [45]\d\ssec"))


def test_a_small_card_keeps_its_name_on_a_line_and_its_buttons(home, new_page):
    name = "Filter changes in the utility room"
    home.create_counter("action", {"name": name}, {"window": {"days": 30}})
    entity_id = "sensor.filter_changes_in_the_utility_room"
    count(home, entity_id)
    size = {"columns": 6, "rows": 2}
    card = show_card(home, new_page(viewport=PHONE), entity_id, grid_options=size)
    expect(card.locator(".status")).to_contain_text("29 days 23 hr")
    assert card.locator(".name").bounding_box()["height"] < 30
    expect(card.locator("footer button:visible")).to_have_count(4)
    for part in card.locator("footer button:visible, .timeline").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def sign_in_as_guest(home):
    login = {"username": "gast", "password": "gast"}
    created = home.command(
        "config/auth/create", name="Gast", group_ids=["system-users"]
    )
    home.command(
        "config/auth_provider/homeassistant/create",
        user_id=created["user"]["id"],
        **login,
    )
    flows, client = f"{home.url}/auth/login_flow", {"client_id": home.client}
    start = {"handler": ["homeassistant", None], "redirect_uri": home.client}
    flow = httpx.post(flows, json=start | client).json()["flow_id"]
    code = httpx.post(f"{flows}/{flow}", json=login | client).json()["result"]
    return home.sign_in(code)


def test_it_works_for_a_non_admin_in_their_language(home, new_page):
    home.create_counter("action", {"name": "Guests"}, {"count_limit": 2000})
    count(home, "sensor.guests")
    page = new_page(sign_in_as_guest(home), locale="de")
    card = show_card(home, page, "sensor.guests")
    expect(card.locator("header .score")).to_have_text("1 / 2.000")
    expect(card.locator(".status")).to_contain_text("Zählt · älteste verfällt in")
    expect(card.locator("button.tune")).to_be_hidden()
    card.get_by_role("button", name="Zurücksetzen").click()
    expect(card.locator(".status")).to_have_text("Bereit")
    card.get_by_role("button", name="Warum?").click()
    expect(card.locator(".outcome")).to_have_text("Gezählt")


def test_tuning_redraws_and_apply_saves(home, new_page):
    pulse(home, "binary_sensor.motor", "Motor", "off", *("on", "off") * 4)
    answers = {"count_limit": 5, "window": {"hours": 1}}
    watch_turning_on(home, "Starts", ["binary_sensor.motor"], answers, "too_often")
    page = new_page(viewport=DESKTOP)
    card = show_card(home, page, "sensor.starts")
    card.get_by_role("button", name="Tune").click()
    triggers = card.locator(".triggers-figure dd")
    limit = card.get_by_role("spinbutton", name="Limit")
    apply = card.get_by_role("button", name="Apply")
    expect(triggers).to_have_text("0")
    expect(card.locator(".busiest-figure dd")).to_have_text("4")
    expect(apply).to_be_disabled()

    card.get_by_role("slider", name="Limit").press("ArrowLeft")
    expect(triggers).to_have_text("1")
    expect(card.locator(".flag")).to_have_count(1)
    card.locator(".handle").drag_to(card.locator(".level").nth(1), force=True)
    expect(limit).to_have_value("2")
    limit.fill("2.5")
    expect(apply).to_be_disabled()
    limit.fill("3")

    window = card.get_by_role("spinbutton", name="Window")
    card.get_by_label("Unit").select_option(label="seconds")
    window.fill("0.001")
    expect(triggers).to_have_text("0")
    card.get_by_label("Unit").select_option(label="hours")
    window.fill("1.5")
    expect(triggers).to_have_text("1")
    apply.click()

    expect(card.locator("dialog")).to_have_count(0)
    expect(card.locator("header .score")).to_have_text("4 / 3")
    expect(card.locator(".status")).to_contain_text("Too often")
    assert home.state("sensor.starts")["attributes"]["window"] == 5400
    pulse(home, "binary_sensor.motor", "Motor")
    expect(card.locator("header .score")).to_have_text("5 / 3")
    assert count_of(home, "sensor.starts") == 5


def test_it_names_a_problem_and_a_disabled_counter(home, new_page):
    source = {"name": "Lost", "target": {"entity_id": ["binary_sensor.gone"]}}
    entry_id = home.create_counter("state", source, {"to": ["on"]}, {})
    card = show_card(home, new_page(), "sensor.lost")
    expect(card.locator(".problem")).to_have_text("Something is missing")
    home.command("config_entries/disable", entry_id=entry_id, disabled_by="user")
    expect(card.locator(".status")).to_contain_text("This counter is disabled")
    home.command("config_entries/disable", entry_id=entry_id, disabled_by=None)
    expect(card.locator(".status")).to_have_text("Ready")


def test_the_picker_suggests_it_and_previews_it(home, new_page):
    home.create_counter("action", {"name": "Picked"}, {})
    page = new_page(viewport=DESKTOP)
    card = show_card(home, page, "sensor.nothing")
    expect(card).to_contain_text("There is no counter sensor.nothing.")
    page.goto(f"{page.url}?edit=1")
    page.get_by_role("button", name="Add card").first.click()
    dialog = page.locator("hui-dialog-create-card")
    dialog.locator("input").first.fill("Picked")
    dialog.get_by_text("Picked", exact=True).first.click()
    expect(dialog.locator("windowed-counter-card .status")).to_have_text("Ready")

    page.get_by_text("By card").click()
    picker = page.locator("hui-card-picker")
    picker.locator("input").first.fill("Windowed")
    expect(picker.locator("windowed-counter-card").first).to_contain_text("Why?")
    picker.locator(".card").filter(has_text="Windowed counter").first.click()
    editor = page.locator("hui-dialog-edit-card")
    editor.locator("ha-selector-text input").fill("My own")
    expect(editor.locator("windowed-counter-card .name")).to_have_text("My own")
    expect(editor.locator("windowed-counter-card header .count")).to_be_visible()


def test_a_button_shows_its_whole_label_or_none(home, new_page):
    home.create_counter("action", {"name": "Long words"}, {"grouping": "separate"})
    card = show_card(home, new_page(viewport=DESKTOP, locale="de"), "sensor.long_words")
    expect(card.locator("footer .clear")).to_have_text("Alle zurücksetzen")

    def shown_at(width):
        """Return how much of each label is in sight, in percent."""
        card.evaluate("(card, width) => (card.style.width = `${width}px`)", width)
        return card.locator("footer :is(.tune, .clear) .label").evaluate_all(
            """labels => labels.map(label => {
                const box = label.getBoundingClientRect();
                const button = label.parentElement.getBoundingClientRect();
                const width = Math.min(box.right, button.right) - box.left;
                const isAway = box.top >= button.bottom;
                return isAway ? 0 : Math.round(10 * width / label.scrollWidth) * 10;
            })"""
        )

    shares = [shown_at(width) for width in range(265, 450, 5)]
    assert {share for pair in shares for share in pair} == {0, 100}
    assert shares[-1] == [100, 100]


def test_windows_with_no_length_are_shown_as_they_are(home, new_page):
    windows = {
        "litter": {"window_mode": "until_reset"},
        "rain": {"window_mode": "day", "day_starts_at": "09:00:00"},
        "annual": {"window_mode": "year"},
    }
    for name, rare in windows.items():
        answers = {"count_limit": 5, "advanced": rare}
        home.create_counter("action", {"name": name}, answers)
        count(home, f"sensor.{name}", 3)
    home.act("reset", "sensor.litter")
    count(home, "sensor.litter")
    page = new_page(viewport=PHONE)
    page.goto(add_dashboard(home, [{"entity": f"sensor.{name}"} for name in windows]))
    litter, rain, annual = map(page.locator("windowed-counter-card").nth, range(3))
    expect(litter.locator(".status")).to_have_text("Counting · until it is reset")
    expect(litter.locator(".previous")).to_have_text("At the last reset: 3")
    expect(litter.locator(".timeline")).to_be_hidden()
    expect(rain.locator(".axis span")).to_have_count(2)
    expect(rain.locator(".axis")).not_to_contain_text("today")
    expect(annual.locator(".axis")).to_contain_text("this year")


def test_the_headline_gives_the_next_change_of_the_whole_counter(home, new_page):
    answers = {"grouping": "separate", "window": {"minutes": 10}}
    home.create_counter("action", {"name": "Due"}, answers, rule="too_rarely")
    home.create_counter("action", {"name": "Over"}, answers, rule="too_often")
    home.act("setcountlimit", "sensor.over", count_limit=2)
    for entity_id, keys in (("sensor.due", "aab"), ("sensor.over", "aaaabb")):
        for key in keys:
            count(home, entity_id, key=key)
    page = new_page()
    entities = ("sensor.due", "sensor.over", count_sources(home, "calm", "aab"))
    page.goto(add_dashboard(home, [{"entity": each} for each in entities]))
    expect(page.locator("windowed-counter-card .status")).to_contain_text(
        ["a: Often enough", "b: Too often", "a: Counting · all empty in 59 min"]
    )


def answer_questions(page, *answers):
    """Give these answers in turn, and return a list that gathers the questions."""
    questions = []

    def answer(ask):
        questions.append(ask.message)
        ask.accept() if answers[len(questions) - 1] else ask.dismiss()

    page.on("dialog", answer)
    return questions


@pytest.mark.parametrize(
    ("name", "answers", "button", "question"),
    [
        ("life", UNTIL_RESET, "Reset", "Clear the count of life? It stands at 2,"),
        ("year", {"advanced": {"window_mode": "year"}}, "Reset", "Clear the count"),
        ("month", {"window": {"days": 30}}, "Reset", "Clear the count of month?"),
        ("pause", {"count_limit": 2, "cooldown": 86_400}, "Stop", "Stop pause, and"),
        ("row", UNTIL_RESET | SEPARATE, "Reset k", "Clear the count of k?"),
    ],
)
def test_it_asks_before_it_clears_what_lasts(
    home, new_page, name, answers, button, question
):
    home.create_counter("action", {"name": name}, {"count_limit": 9} | answers)
    count(home, entity_id := f"sensor.{name}", 2, key="k")
    page, before = new_page(), query(home, entity_id)["state"]
    card = show_card(home, page, entity_id)
    questions = answer_questions(page, False, True)
    card.get_by_role("button", name=button, exact=True).click()
    assert query(home, entity_id)["state"] == before != "idle"
    card.get_by_role("button", name=button, exact=True).click()
    expect(card.locator(".status")).to_have_text("Ready")
    assert [each[: len(question)] for each in questions] == [question] * 2


def set_count(face, number):
    face.get_by_label("New count").fill(str(number))
    face.get_by_label("New count").press("Enter")


def test_the_dialog_sets_a_count_that_never_expires(home, new_page):
    answers = {"count_limit": 5000, "cooldown": 600} | UNTIL_RESET
    home.create_counter("action", {"name": "Brews"}, answers)
    count(home, "sensor.brews", 2)
    page = new_page(viewport=PHONE)
    page.goto(add_dashboard(home, [{"type": "tile", "entity": "sensor.brews"}]))
    page.locator("hui-tile-card").click()
    face = page.locator("windowed-counter-more-info")
    face.get_by_role("button", name="Set count").click()
    expect(face.get_by_label("New count")).to_have_value("2")
    for wrong in ("", -1, 2.5):
        set_count(face, wrong)
        expect(face.locator("input:invalid")).to_be_visible()
    set_count(face, 4999)
    expect(face.locator("header .score")).to_have_text("4,999 / 5,000")
    count(home, "sensor.brews")
    face.get_by_role("button", name="Set count").click()
    expect(face.locator("dialog")).to_contain_text("cannot be set during a cooldown")
    expect(face.get_by_role("button", name="Save")).to_be_disabled()


def test_it_sets_the_count_of_a_source_that_has_none_yet(home, new_page):
    answers = {"count_limit": 500} | UNTIL_RESET | SEPARATE
    for name in ("Left", "Right"):
        pulse(home, f"switch.{name.lower()}", name, "off")
    watch_turning_on(home, "Relays", ["switch.left", "switch.right"], answers)
    home.create_counter("action", {"name": "Cups"}, answers)
    page = new_page()
    card = show_card(home, page, "sensor.relays")
    card.get_by_role("button", name="Set count").click()
    card.get_by_role("combobox").select_option(label="Right")
    set_count(card, 70)
    expect(card.locator(".source :is(.source-name, .count)")).to_have_text(
        ["Right", "70"]
    )
    card = show_card(home, page, "sensor.cups")
    card.get_by_role("button", name="Set count").click()
    card.get_by_role("combobox").fill("Ann")
    set_count(card, 12)
    expect(card.locator(".source-name")).to_have_text("Ann")
    assert query(home, "sensor.cups", key="Ann")["count"] == 12


def test_a_small_card_tells_overdue_sources_from_healthy_ones(home, new_page):
    answers = SEPARATE | {"window": {"seconds": 1}}
    home.create_counter("action", {"name": "Beats"}, answers, rule="too_rarely")
    count(home, "sensor.beats", key="late")
    page, size = new_page(viewport=PHONE), {"columns": 6, "rows": 3}
    card = show_card(home, page, "sensor.beats", grid_options=size)
    expect(
        card.locator(".source").get_by_role("img", name="Too rarely")
    ).to_be_visible()
    count(home, "sensor.beats", key="fine")
    home.act("setwindow", "sensor.beats", window=600)
    count(home, "sensor.beats", key="fine")
    signs = card.locator(".sign")
    expect(signs.last).to_have_attribute("icon", "mdi:check")
    expect(signs.first).not_to_have_attribute("icon", "mdi:check")
    expect(signs.last).to_be_visible()
