"""An earlier release runs in a real process, and this one takes over its folder."""

import io
import shutil
import subprocess
import tarfile
import time

import pytest

from devtools import INTEGRATION, ROOT
from devtools.instance import DOMAIN, wait_for
from tests.e2e.helpers import configure, count_of, journal_of, query

pytestmark = pytest.mark.release

# The last commit that saved counts in each earlier format version.
RELEASES = {
    1: "b52e22f670d8f8361e1dfcec12521fdc09b136b5",
    2: "34818626347145017183f103bafd53cabf0136c8",
    3: "b68b0a8649869dec95047e13feb1d754ed418405",
}
HELPERS = {
    "input_boolean": {"door": {}, "armed": {"initial": True}},
    "input_number": {"humidity": {"min": 0, "max": 100}},
}
ARMED = {"condition": "state", "entity_id": "input_boolean.armed", "state": "on"}
HUMIDITY = {"entity_id": ["input_number.humidity"]}
# The answers to their forms, by counter. The first one is the kind.
COUNTERS = {
    "pump": ("action", {}, {"count_limit": 1, "cooldown": 3600}),
    "door": (
        "state",
        {"target": {"entity_id": ["input_boolean.door"]}},
        {"to": ["On"], "from": ["off"]},
        {"count_limit": 4, "advanced": {"window_mode": "fixed", "conditions": [ARMED]}},
    ),
    "damp": (
        "threshold",
        {"target": HUMIDITY, "above": 55, "count_when": "reading"},
        {"count_limit": 9},
    ),
    "spike": (
        "threshold",
        {
            "target": HUMIDITY,
            "above": 55,
            "count_when": "crossing",
            "advanced": {"hysteresis": 5},
        },
        {"count_limit": 9},
    ),
    "visitors": (
        "trigger",
        {
            "triggers": [{"trigger": "event", "event_type": "visit"}],
            "advanced": {"key": "{{ trigger.event.data.who }}"},
        },
        {"count_limit": 4, "advanced": {"grouping": "distinct"}},
    ),
    "codes": (
        "action",
        {},
        {"count_limit": 3, "cooldown": 3600, "advanced": {"grouping": "separate"}},
    ),
    "spaced": ("action", {}, {"window": 3600, "advanced": {"min_gap": 600}}),
    "tuned": ("action", {}, {"count_limit": 3}),
    "closed": ("action", {}, {"count_limit": 3}),
}


def files_of(version):
    """Return a release's files, as an archive."""
    git, commit = ("git", "-C", ROOT), RELEASES[version]
    if subprocess.run([*git, "cat-file", "-e", commit], check=False).returncode:
        pytest.skip("That release is not in this clone: git fetch --unshallow")
    return subprocess.check_output([*git, "archive", commit, "custom_components"])


def create_in(version, home, name, kind, source, *answers):
    flows = "config/config_entries/flow"
    step = home.api(flows, {"handler": DOMAIN})
    menus = [{"next_step_id": each} for each in ("nth", kind)[-version:]]
    for answer in (*menus, {"name": name.title(), **source}, *answers):
        if version >= 2 and "grouping" in answer.get("advanced", ()):
            # Those releases show this field outside the section.
            answer = answer | answer["advanced"] | {"advanced": {}}
        step = home.api(f"{flows}/{step['flow_id']}", answer)
    assert step["type"] == "create_entry", step
    return step["result"]["entry_id"]


def open_door(home):
    for action in ("turn_on", "turn_off"):
        home.api(
            f"services/input_boolean/{action}", {"entity_id": "input_boolean.door"}
        )


def measure(home, *values):
    for value in values:
        home.api("services/input_number/set_value", {**HUMIDITY, "value": value})


def visit(home, *people):
    for who in people:
        home.api("events/visit", {"who": who})


def counts(home):
    return {name: count_of(home, f"sensor.{name}") for name in COUNTERS}


def describe(home):
    """Return all that the counters tell, but for what changes by the second."""
    # Entities may be a quarter of a second behind.
    time.sleep(0.4)
    told = {}
    for entry in home.command("config/entity_registry/list"):
        if entry["platform"] == DOMAIN and not entry["disabled_by"]:
            state = home.state(entry["entity_id"])
            told[entry["entity_id"]] = {"state": state["state"], **state["attributes"]}
    for name in COUNTERS:
        told[name] = query(home, f"sensor.{name}")
    for key in ("front", "back", "side"):
        told[key] = query(home, "sensor.codes", key=key)
    return {
        (subject, name): value
        for subject, fields in told.items()
        for name, value in fields.items()
        if not name.endswith("_remaining")
    }


@pytest.mark.parametrize("version", RELEASES)
def test_all_that_an_earlier_release_stored_opens_whole(boot, version):
    release = files_of(version)

    def install(folder):
        with tarfile.open(fileobj=io.BytesIO(release)) as archive:
            archive.extractall(folder, filter="data")
        configure(folder, HELPERS)

    home = boot(install, link_integration=False)
    entries = [
        create_in(version, home, name, *answers) for name, answers in COUNTERS.items()
    ]
    for _ in range(2):
        open_door(home)
        for name in ("pump", "spaced", "tuned", "closed"):
            home.act("count", f"sensor.{name}", key="same")
    measure(home, 60, 40, 61, 62)
    visit(home, "Ann", "Bob", "Ann")
    for key in ("front", "back", "back", "side", "side", "side"):
        home.act("count", "sensor.codes", key=key, data={"at": [key, "é"]})
    home.act("setcountlimit", "sensor.tuned", count_limit=7)
    home.act("setwindow", "sensor.tuned", window=7200)
    home.act("disable", "sensor.closed")
    old = describe(home)
    assert counts(home) == {
        **dict.fromkeys(("door", "spike", "visitors", "codes", "tuned", "closed"), 2),
        "pump": 0,
        "damp": 3,
        "spaced": 1,
    }
    assert old["pump", "state"] == old["side", "state"] == "cooldown"
    assert (old["tuned", "count_limit"], old["tuned", "window"]) == (7, 7200)
    assert old["switch.closed_enabled", "state"] == "off"
    home.stop()

    journals = [journal_of(home, entry) for entry in entries]
    old_files = [journal.with_suffix("") for journal in journals]
    assert all(path.exists() for path in (old_files if version == 1 else journals))
    installed = home.folder / "custom_components" / DOMAIN
    shutil.rmtree(installed)
    installed.symlink_to(INTEGRATION)
    home.start()

    # This release may tell more than the earlier one did.
    new = describe(home)
    assert {name: new.get(name, "missing") for name in old} == old
    assert all(path.exists() for path in journals)
    assert not any(path.exists() for path in old_files)
    assert not home.notifications("triggered")
    assert not home.complaints()

    # Each counter carries on. A cooldown, a minimum gap and the gate still block.
    open_door(home)
    measure(home, 53, 63)
    visit(home, "Bob", "Cy")
    for name in ("pump", "spaced", "tuned", "closed"):
        home.act("count", f"sensor.{name}", key="same")
    new = describe(home)
    assert counts(home) == {
        **dict.fromkeys(("door", "visitors", "tuned"), 3),
        "pump": 0,
        "damp": 4,
        "spike": 2,
        "codes": 2,
        "spaced": 1,
        "closed": 2,
    }

    home.stop()
    home.start()
    assert describe(home) == new
    visit(home, "Di")
    wait_for(lambda: home.state("event.visitors_triggered")["state"] != "unknown")
    triggered = home.state("event.visitors_triggered")["attributes"]
    assert sorted(triggered["counted_keys"]) == ["Ann", "Bob", "Cy", "Di"]
    assert triggered["total"] == 6
    assert not home.complaints()
