"""What the tests of restarts, files and sources have in common."""

from homeassistant.util.yaml import dump

from devtools.instance import DOMAIN, wait_for


def configure(folder, config):
    """Add to the YAML of a Home Assistant that has not started yet."""
    with (folder / "configuration.yaml").open("a") as file:
        file.write(dump(config))


def query(home, entity_id, **fields):
    """Ask a counter how it stands. Unlike its entities, the answer is never late."""
    path = f"services/{DOMAIN}/query?return_response"
    answer = home.api(path, {"entity_id": entity_id, **fields})
    return answer["service_response"][entity_id]


def count_of(home, entity_id):
    return query(home, entity_id)["count"]


def journal_of(home, entry_id):
    return home.folder / ".storage" / f"{DOMAIN}.{entry_id}.journal"


def wait_until_killable(home, entry_id):
    """Wait for Home Assistant to save a new entry and our sign-in, which it delays."""

    def holds(name, text):
        path = home.folder / ".storage" / name
        return path.exists() and text in path.read_text()

    wait_for(lambda: holds("core.config_entries", entry_id))
    wait_for(lambda: holds("auth", home.tokens["refresh_token"]))
