"""What the tests of real processes have in common."""

from homeassistant.util.yaml import dump

from devtools.instance import DOMAIN, Instance, wait_for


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


def wait_until_killable(home, entry_id=None):
    """Wait for Home Assistant to save a new entry and our sign-in, which it delays."""

    def holds(name, text):
        path = home.folder / ".storage" / name
        return path.exists() and text in path.read_text()

    if entry_id:
        wait_for(lambda: holds("core.config_entries", entry_id))
    wait_for(lambda: holds("auth", home.tokens["refresh_token"]))


class Home(Instance):
    def notifications(self, title):
        """Return what the automation has made of one type of event since the boot."""
        notes = self.command("persistent_notification/get")
        return [note for note in notes if note["title"] == title]

    def complaints(self):
        """Return the log's warnings and errors about this integration."""
        return [
            entry["message"]
            for entry in self.command("system_log/list")
            if "windowed_counter" in str(entry)
            and "has not been tested" not in str(entry)
        ]

    def run_main_job(self):
        """Three humidity readings above 55 in 15 minutes run an automation."""
        self.set_state("sensor.humidity", 50, friendly_name="Bathroom")
        self.create_counter(
            "threshold",
            {
                "name": "Pump",
                "target": {"entity_id": ["sensor.humidity"]},
                "above": 55,
                "count_when": "reading",
            },
            {"count_limit": 3, "window": {"minutes": 15}},
        )
        for reading in (56, 54, 58):
            self.set_state("sensor.humidity", reading, friendly_name="Bathroom")
        assert self.state("sensor.pump_count")["state"] == "2"
        assert not self.notifications("triggered")
        self.set_state("sensor.humidity", 61, friendly_name="Bathroom")
        assert len(wait_for(lambda: self.notifications("triggered"))) == 1
        assert not self.complaints()
