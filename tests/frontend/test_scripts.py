"""How the scripts are served, and that their words are complete."""

import json
import re
from shutil import copytree
from typing import get_args
from unittest.mock import patch

import pytest
from homeassistant.setup import async_setup_component

from custom_components.windowed_counter.engine.model import Reason
from custom_components.windowed_counter.fleet.model import Away, Unjudged
from custom_components.windowed_counter.frontend import serving


@pytest.fixture
def serve(hass, tmp_path):
    """Return a function that serves a copy of the scripts, and returns the address."""
    folder = copytree(serving.SCRIPTS, tmp_path / "www")

    async def serve():
        assert await async_setup_component(hass, "http", {})
        with (
            patch.object(serving, "SCRIPTS", folder),
            patch.object(serving, "add_extra_js_url") as add,
        ):
            await serving.async_serve_scripts(hass)
        return add.call_args.args[1]

    return serve


async def test_a_change_to_any_script_changes_the_address(serve, tmp_path):
    address = await serve()
    assert await serve() == address
    (tmp_path / "www/words/nl.js").write_text("export default {};")
    assert await serve() != address


async def test_an_address_always_gives_the_same_script(
    serve, tmp_path, hass_client_no_auth
):
    address, client = await serve(), await hass_client_no_auth()
    (tmp_path / "www/card.js").write_text("An update that waits for a restart.")
    response = await client.get(address)
    assert "customElements.define" in await response.text()
    assert response.content_type == "text/javascript"
    assert "immutable" in response.headers["Cache-Control"]
    assert (await client.get(address.replace("card.js", "words/de.js"))).status == 200
    assert (await client.get(address.replace("card.js", "feed.py"))).status == 404


async def test_an_old_address_leads_to_the_new_one(serve, hass_client_no_auth):
    address, client = await serve(), await hass_client_no_auth()
    response = await client.get("/windowed_counter/old/card.js", allow_redirects=False)
    assert response.headers["Location"] == address
    assert response.headers["Cache-Control"] == "no-store"


def words_in(language):
    script = (serving.SCRIPTS / "words" / f"{language}.js").read_text()
    return json.loads(script.removeprefix("export default ").removesuffix(";\n"))


@pytest.mark.parametrize("language", ["de", "es", "fr", "nl"])
def test_each_language_has_the_keys_and_placeholders_of_english(language):
    def placeholders(words):
        return {key: set(re.findall(r"{\w+}", text)) for key, text in words.items()}

    assert placeholders(words_in(language)) == placeholders(words_in("en"))


def test_every_text_that_is_asked_for_exists():
    scripts = "".join(path.read_text() for path in serving.SCRIPTS.glob("*.js"))
    named = set(re.findall(r'(?:say|until)\("(\w+)"', scripts))
    outcomes = {f"outcome_{reason}" for reason in get_args(Reason.__value__)}
    devices = {f"unjudged_{why}" for why in get_args(Unjudged.__value__)} | {
        f"is_{reason}" for reason in (*get_args(Away.__value__), "silent")
    }
    folds = {f"group_{kind}" for kind in re.findall(r'Fold\("(\w+)"', scripts)}
    assert len(named) > 20
    assert devices | folds <= words_in("en").keys()
    assert named | outcomes <= words_in("en").keys() | words_in("tune-en").keys()
