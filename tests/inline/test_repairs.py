"""A repair about a trigger or a condition leads to the automations that use it."""

import json

from homeassistant.helpers import issue_registry as ir

from ..home import DOMAIN, ROOT
from .helpers import KEY, at_most, automation, burst, counting

GONE = {"trigger": "state", "entity_id": "sensor.gone"}
NO_COUNTER = {"trigger": f"{DOMAIN}.triggered", "target": {"entity_id": "sensor.x"}}
WORDS = ROOT / "custom_components" / DOMAIN / "translations" / "en.json"


def read(home):
    """Return the title and the text of the one repair."""
    (issue,) = ir.async_get(home.hass).issues.values()
    words = json.loads(WORDS.read_text())["issues"][issue.translation_key]
    return [
        words[part].format(**issue.translation_placeholders)
        for part in ("title", "description")
    ]


async def test_it_links_to_each_automation_that_shares_a_trigger(home, reload):
    first = counting("Door [`x`]", triggers=[GONE]) | {"id": "1 (a)"}
    second = counting("Gate", triggers=[GONE])
    await home.automate(first, second)
    title, text = read(home)
    assert title == "Door [`x`], Gate depends on something that is missing"
    assert "counter" not in text
    assert text.endswith(
        "- [`Door ['x']`](/config/automation/edit/1%20%28a%29)\n"
        "- [`Gate`](/config/automation/show/automation.gate)"
    )
    await reload(second)
    await home.wait(11)
    assert read(home)[0] == "Gate depends on something that is missing"


async def test_a_trigger_with_no_counter_names_its_automations(home, reload):
    first, second = (
        automation(event=name, alias=name, triggers=NO_COUNTER) for name in "ab"
    )
    await home.automate(first, second, counting("c", triggers=[NO_COUNTER]))
    assert home.issues["no_counter"]["automations"].splitlines() == [
        "- [`a`](/config/automation/edit/a)",
        "- [`b`](/config/automation/edit/b)",
        "- [`c`](/config/automation/dashboard)",
    ]
    await reload(second)
    assert read(home)[1].endswith(":\n\n- [`b`](/config/automation/edit/b)")


async def test_the_repair_for_too_many_keys_goes_with_the_keys(home):
    home.limit(keys=2)
    await home.automate(automation([at_most(key=KEY)], alias="Doorbell"))
    for key in "abc":
        await burst(home, {"k": key})
    assert read(home)[1].endswith("- [`Doorbell`](/config/automation/edit/go)")
    await home.wait(61)
    assert not home.issues
