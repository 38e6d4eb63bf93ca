"""The backtest under the form."""

from datetime import timedelta
from threading import Event
from unittest.mock import patch

import pytest
from pytest_homeassistant_custom_component.common import CLIENT_ID

from custom_components.windowed_counter.engine.what_if.replay import TimedInputs
from custom_components.windowed_counter.history.database import Database
from devtools.instance import wait_for

from ..devices import Device
from ..home import DOMAIN, at
from .harness import SWITCH


def spy_on(query):
    real = getattr(Database, query)
    return patch.object(Database, query, autospec=True, side_effect=real)


async def test_it_follows_the_input_and_reads_history_once(preview, home):
    await home.report("switch.a", *["off", "on"] * 6)
    await home.until(120)
    form = await home.create("state", SWITCH, {"to": ["on"]})
    assert form["preview"] == DOMAIN

    with spy_on("read_rows") as read:
        rows = [
            await preview(form, {"count_limit": n, "window": 60}) for n in (3, 6, 7)
        ]
    period = "in the last 1 min 59 s (all the history there is)"
    assert [row["state"] for row in rows] == [
        f"{triggers} {period}. The busiest window held 6."
        for triggers in ("2 triggers", "1 trigger", "0 triggers")
    ]
    assert rows[0]["attributes"]["times"] == [at(6), at(12)]
    assert read.call_count == 1


async def test_it_works_while_editing(preview, home):
    await home.report("switch.a", "off", "on", "off")
    await home.create("state", SWITCH, {}, {})
    form = await home.configure(SWITCH, {})
    row = await preview(form, {"count_limit": 1, "window": 1}, "options_flow")
    assert row["state"].startswith("2 triggers")


@pytest.mark.parametrize(
    ("user_input", "message"),
    [
        ({"count_limit": 3, "window": 60}, "no history for switch.a"),
        ({"count_limit": 0, "window": 60}, "whole number"),
        ({"count_limit": None}, "whole number"),
        (
            {"count_limit": 3, "window": 9, "advanced": {"conditions": ["{{ 1 }}"]}},
            "conditions",
        ),
    ],
)
async def test_it_says_why_there_is_no_answer(preview, home, user_input, message):
    form = await home.create("state", SWITCH, {})
    assert message in (await preview(form, user_input))["state"]


async def test_it_is_for_admins(preview, home, hass_read_only_access_token):
    form = await home.create("state", SWITCH, {})
    refused = await preview(form, {}, token=hass_read_only_access_token)
    assert refused["code"] == "unauthorized"


@pytest.mark.parametrize(
    ("rule", "answers", "summary"),
    [
        (
            "too_often",
            {"count_limit": 3},
            "2 episodes in the last 20 min, the longest 1 min",
        ),
        ("too_rarely", {}, "2 episodes in the last 20 min, longest silence 10 min"),
        ("at_most", {"count_limit": 2}, "Would have held back 3 and let 4 through in"),
        ("tally", {}, "7 counts in the last 20 min"),
    ],
)
async def test_it_speaks_the_language_of_the_rule(
    preview, home, rule, answers, summary
):
    home.hass.states.async_set("switch.a", "off")
    await home.report("switch.a", *["on", "off"] * 3)
    await home.until(600 + 4)
    await home.report("switch.a", *["on", "off"] * 4)
    await home.until(1200)
    form = await home.create("state", SWITCH, {"to": ["on"]}, rule=rule)
    row = await preview(form, {**answers, "window": 60})
    assert row["state"].replace(" (all the history there is)", "").startswith(summary)
    assert row["attributes"]["busiest"] == 4


@pytest.mark.parametrize(("window", "suggested"), [(60, 75), (75, None), (20, None)])
async def test_it_suggests_a_margin_for_a_late_beat(preview, home, window, suggested):
    home.hass.states.async_set("switch.a", "off")
    # One silence is a real failure.
    for silence in (60, 61, 59, 62, 400, 60, 61):
        await home.wait(silence - 2)
        await home.report("switch.a", "on", "off")
    form = await home.create("state", SWITCH, {"to": ["on"]}, rule="too_rarely")
    row = await preview(form, {"window": window})
    assert row["attributes"].get("suggested_window") == suggested
    assert ("a window of 1 min 15 s." in row["state"]) == bool(suggested)


async def test_an_abandoned_preview_stops_and_a_closed_form_logs_nothing(
    recorded_home, hass_ws_client, caplog
):
    home, started, stopped = recorded_home, Event(), []
    await home.report("switch.a", "off", "on")
    form = await home.create("state", SWITCH, {})
    client = await hass_ws_client(home.hass)
    ask = {
        "type": f"{DOMAIN}/start_preview",
        "flow_id": form["flow_id"],
        "flow_type": "config_flow",
        "user_input": {},
    }

    def until(_, cancelled):
        started.set()
        stopped.append(cancelled.wait(20))
        return iter(())

    with patch.object(TimedInputs, "until", until):
        await client.send_json({"id": 1, **ask})
        await home.hass.async_add_executor_job(started.wait)
        await client.send_json(
            {"id": 2, "type": "unsubscribe_events", "subscription": 1}
        )
        home.hass.config_entries.flow.async_abort(form["flow_id"])
        await client.send_json({"id": 3, **ask})
        answers = [await client.receive_json() for _ in range(3)]
        await home.hass.async_add_executor_job(wait_for, lambda: stopped)
    assert [answer["success"] for answer in answers] == [True] * 3
    assert (stopped[0], "ERROR" in caplog.text) == (True, False)


async def test_it_reads_as_far_back_as_the_window_needs(preview, home):
    home.begin_at(home.start - timedelta(days=13.5))
    await home.report("switch.a", "off")
    for day in range(1, 14):
        await home.jump(day * 86_400 - 3600)
        await home.report("switch.a", "on", "off")
    await home.jump(13.5 * 86_400)
    form = await home.create("state", SWITCH, {"to": ["on"]}, rule="too_often")
    short, long = [
        (await preview(form, {"count_limit": 10, "window": {"days": days}}))["state"]
        for days in (1, 14)
    ]
    assert short.startswith("0 episodes in the last 7 days.")
    assert long.startswith("1 episode in the last 13 days 11 h (all the history")
    assert long.endswith("held 13. The counter will be on as soon as it is saved.")


@pytest.mark.parametrize(
    ("to", "action", "edit", "is_on"),
    [
        ("on", None, None, True),
        ("unavailable", None, None, False),
        ("on", "query", "window", True),
        ("on", "query", "target", True),
        ("on", "reset", "window", False),
        ("on", "reset", "target", False),
        ("on", "disable", "window", False),
        ("on", "disable", "target", False),
    ],
)
async def test_it_foresees_the_first_verdict(preview, home, to, action, edit, is_on):
    await home.report("switch.a", *["off", to] * 4, "off")
    await home.wait(100)
    flows, answer = home.hass.config_entries.flow, {"count_limit": 3, "window": 600}
    form = await home.create("state", SWITCH, {"to": [to]}, rule="too_often")
    if edit:
        await flows.async_configure(form["flow_id"], answer | {"window": 10})
        await home.fill()
        (home.entry,) = home.hass.config_entries.async_entries(DOMAIN)
        await home.act(action)
        members = ["switch.a", "switch.b"] if edit == "target" else ["switch.a"]
        watch = SWITCH | {"target": {"entity_id": members}}
        flows = home.hass.config_entries.options
        form = await home.configure(watch, {"to": [to]})
    row = await preview(form, answer, "options_flow" if edit else "config_flow")
    await flows.async_configure(form["flow_id"], answer)
    await home.fill()
    assert ("will be on" in row["state"], home.verdict.state == "on") == (is_on, is_on)


async def stopped_devices_form(home):
    flows = home.hass.config_entries.flow
    menu = await flows.async_init(DOMAIN, context={"source": "user"})
    return await flows.async_configure(
        menu["flow_id"], {"next_step_id": "quiet_devices"}
    )


async def test_it_tells_the_first_day_of_devices_and_reads_once(
    preview, home, hass_admin_user
):
    Device(home.hass, "lost").drop()
    # What that device wrote before it went is older than anything that is read.
    await home.jump(22 * 86_400)
    fine, freezer = Device(home.hass, "fine"), Device(home.hass, "freezer")
    Device(home.hass, "phone", entities=["device_tracker.phone"])
    for step in range(1, 3 * 72):
        await home.jump(home.now + 1200)
        fine.report()
        if step < 3 * 72 - 9:
            freezer.report()
    form = await stopped_devices_form(home)
    # The usual token has run out by now.
    refresh = await home.hass.auth.async_create_refresh_token(
        hass_admin_user, CLIENT_ID
    )
    token = home.hass.auth.async_create_access_token(refresh)
    with spy_on("read_oldest") as read:
        rows = [
            await preview(form, {"name": name}, token=token) for name in ("D", "De")
        ]
    assert (rows[0], read.call_count) == (rows[1], 1)
    assert rows[0]["state"] == (
        "Unavailable for as long as the history goes back: Lost. It will report at "
        "once: Freezer has been silent for 3 h, and usually reports every 20 min. "
        "Devices that it can judge: 2. Devices that it cannot judge yet, or at all: 2"
    )
    figures = [rows[0]["attributes"][n] for n in ("judged", "unjudged", "starts_on")]
    assert figures == [2, 2, True]


async def test_the_first_day_of_devices_needs_no_recorder(ask, home):
    form = await stopped_devices_form(home)
    row = await ask(form, {"name": "Devices"})
    assert "judged" not in row["attributes"]
    Device(home.hass, "plug")
    row = await ask(await stopped_devices_form(home), {"name": "Devices"})
    assert row["state"] == (
        "It has nothing to report today. Devices that it can judge: 0. Devices that it "
        "cannot judge yet, or at all: 1. There is no history, so it learns about most "
        "devices in the next few days"
    )
    assert row["attributes"]["starts_on"] is False


@pytest.mark.parametrize("is_away", [False, True])
async def test_the_first_day_is_what_the_saved_counter_says(preview, home, is_away):
    """A device with no pace may have repeated its value, which no recorder keeps."""
    switch = Device(home.hass, "switch")
    await home.wait(60)
    if is_away:
        switch.drop()
    await home.wait(900)
    form = await stopped_devices_form(home)
    chosen = {"target": {"device_id": [switch.id]}, "window": {"minutes": 10}}
    answer = {"name": "Pump", "advanced": chosen}
    row = await preview(form, answer)
    await home.hass.config_entries.flow.async_configure(form["flow_id"], answer)
    await home.fill()
    await home.wait(1)
    assert row["attributes"]["starts_on"] == (home.verdict.state == "on") == is_away
