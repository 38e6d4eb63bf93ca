"""The card in Firefox."""

import shutil

import pytest

from devtools.browser import add_dashboard
from devtools.firefox import firefox
from devtools.instance import wait_for

pytestmark = pytest.mark.release

END, BACKSPACE, ENTER = "\ue010", "\ue003", "\ue007"


@pytest.mark.skipif(not shutil.which("firefox-esr"), reason="No firefox-esr is here.")
def test_the_card_counts_tunes_and_resets(home, tmp_path):
    home.set_state("binary_sensor.motor", "off")
    source = {"name": "Starts", "target": {"entity_id": ["binary_sensor.motor"]}}
    home.create_counter("state", source, {"to": ["on"]}, {"count_limit": 5})
    with firefox(home, tmp_path / "profile") as tab:

        def shows(selector, text):
            return wait_for(lambda: tab.text(selector) == text)

        tab.goto(add_dashboard(home, [{"entity": "sensor.starts"}]))
        assert shows("header .score", "0 / 5")
        for state in ("on", "off") * 2:
            home.set_state("binary_sensor.motor", state)
        assert shows("header .score", "2 / 5")

        tab.click("[aria-label=Tune]")
        assert shows(".busiest-figure dd", "2")
        tab.click(".knob.limit [type=number]")
        for key in (END, BACKSPACE, "4"):
            tab.press(key)
        assert shows(".plot .handle", "Limit 4")
        tab.press(ENTER)
        assert shows("header .score", "2 / 4")
        assert shows("dialog.tuning", None)
        tab.click("[aria-label=Reset]")
        assert shows("header .score", "0 / 4")
