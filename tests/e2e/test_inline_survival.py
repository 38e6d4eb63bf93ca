"""Automations keep their counts where there is no counter, and no line in the YAML."""

import re
import sqlite3
import time
from contextlib import closing

from devtools.instance import DOMAIN, wait_for
from tests.e2e.helpers import Home, wait_until_killable


def automations(name, window):
    """Return two automations, which limit and count the event of this name."""
    event = {"trigger": "event", "event_type": name}
    options = {"count_limit": 3, "window": window}
    limited = {
        "triggers": event,
        "conditions": {"condition": f"{DOMAIN}.at_most", "options": options},
    }
    repeated = {
        "triggers": {
            "trigger": f"{DOMAIN}.repeated",
            "options": {"triggers": [event], **options},
        }
    }
    return [
        {"id": title, "alias": title, "actions": [], **parts}
        for title, parts in ((f"limited_{name}", limited), (f"third_{name}", repeated))
    ]


def fire(home, name):
    """Fire an event, and return whether each of its two automations ran."""

    def last_runs():
        states = (home.state(f"automation.{n}_{name}") for n in ("limited", "third"))
        return [state["attributes"]["last_triggered"] for state in states]

    before = last_runs()
    home.api(f"events/{name}", {})
    return [old != new for old, new in zip(before, last_runs(), strict=True)]


def files(home):
    return set((home.folder / ".storage").glob(f"{DOMAIN}*"))


def test_counts_outlive_a_kill_and_a_restart_and_leave_nothing_behind(tmp_path):
    config = {"automation": automations("slow", 3600) + automations("quick", 3)}
    with Home(tmp_path / "config", config) as home:
        assert fire(home, "slow") == [True, False]
        wait_until_killable(home)
        # A kill may lose the last second.
        time.sleep(1.25)
        lasting = files(home)
        assert len(lasting) == 2
        assert not home.complaints()
        home.kill()
        home.start()
        assert fire(home, "slow") == [True, False]
        assert not home.complaints()
        home.stop()
        home.start()
        assert fire(home, "slow") == [True, True]
        assert fire(home, "slow") == [False, False]

        assert fire(home, "quick") == [True, False]
        wait_for(lambda: len(files(home)) == 4)
        wait_for(lambda: files(home) == lasting)
        assert not home.command("config_entries/get", domain=DOMAIN)
        entities = home.command("config/entity_registry/list")
        assert DOMAIN not in {entity["platform"] for entity in entities}
        assert DOMAIN not in str(home.api("states"))
        assert DOMAIN not in str(home.command("repairs/list_issues"))
        assert not home.complaints()
    assert files(home) == lasting

    with closing(sqlite3.connect(home.folder / "home-assistant_v2.db")) as database:
        recorded = "\n".join(database.iterdump())
    assert "automation.limited_slow" in recorded
    # Home Assistant itself notes that it has loaded us, and has registered our actions.
    ours = [line for line in recorded.splitlines() if DOMAIN in line]
    assert not [line for line in ours if not re.search('"(component|service)":', line)]
