"""A demo home with simulated devices, counters, an automation and a dashboard."""

import argparse
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from homeassistant.util.yaml import load_yaml_dict

from . import ROOT
from .demo_devices.fleet import DOMAIN as DEVICES, FLEET
from .instance import DOMAIN, Instance, claim_port, wait_for
from .past import seed_history

DASHBOARD = "windowed-counter"
_PORT = 8123


@contextmanager
def demo_home(port: int = 0) -> Iterator[Instance]:
    """Run the demo in a folder that is deleted afterwards."""
    demo = load_yaml_dict(Path(__file__).with_name("demo.yaml"))
    with TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "blueprints", folder / "blueprints")
        home = Instance(folder, demo["configuration"], port=port)
        (folder / "custom_components" / DEVICES).symlink_to(ROOT / "devtools" / DEVICES)
        with home:
            home.create_entry(DEVICES)
            ids = ",".join(gadget.entity_id for gadget in FLEET)
            recorded = f"history/period?filter_entity_id={ids}"
            wait_for(lambda: len(home.api(recorded)) == len(FLEET))
            seed_history(folder / "home-assistant_v2.db")
            for rule, kind, *answers in demo["counters"]:
                home.create_counter(kind, *answers, rule=rule)
            for preset, answer in demo["device_counters"].items():
                home.create_entry(DOMAIN, {"next_step_id": preset}, answer)
            home.command(
                "lovelace/dashboards/create",
                url_path=DASHBOARD,
                title="Windowed counter",
                icon="mdi:timer-sand",
            )
            home.command(
                "lovelace/config/save", url_path=DASHBOARD, config=demo["dashboard"]
            )
            yield home


def main() -> None:
    """Run the demo until Ctrl-C."""
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--port", type=int, help=f"default: {_PORT}, or any free one")
    wanted = parser.parse_args().port
    try:
        port = claim_port(wanted or _PORT)
    except OSError as err:
        if wanted:
            parser.error(f"cannot use port {wanted}: {err.strerror}")
        port = claim_port()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    print("Starting Home Assistant…", flush=True)
    with suppress(KeyboardInterrupt), demo_home(port) as home:
        print(f"Open {home.url}/{DASHBOARD}\nCtrl-C stops it.", flush=True)
        # Home Assistant exits with 100 to ask for a restart.
        while (code := home.process.wait()) == 100:
            home.start()
        if code:
            sys.exit(home.log.read_text())


if __name__ == "__main__":
    main()
