"""Each way of installing what is committed runs the main job outside the checkout."""

import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx
import pytest

from devtools import ROOT


def run(*command):
    subprocess.run(command, check=True)


def check(home):
    home.run_main_job()
    assert "windowed_counter/windowed-counter-card.js" in httpx.get(home.url).text
    card = httpx.get(f"{home.url}/windowed_counter/windowed-counter-card.js")
    assert "customElements.define" in card.text
    strings = home.command(
        "frontend/get_translations",
        language="de",
        category="common",
        integration="windowed_counter",
    )["resources"]
    assert strings["component.windowed_counter.common.card_stop"] == "Stoppen"
    assert "count" in home.command("get_services")["windowed_counter"]


def test_the_release_zip(boot, tmp_path):
    run(ROOT / "scripts/package", tmp_path / "release.zip")

    def unpack(folder):
        with zipfile.ZipFile(tmp_path / "release.zip") as release:
            release.extractall(folder / "custom_components" / "windowed_counter")

    check(boot(unpack, link_integration=False))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(boot, tmp_path, source):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    pip = (venv / "bin/python", "-m", "pip", "--quiet")
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    # Home Assistant itself is borrowed, in place of a second download.
    (site,) = venv.glob("lib/python*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(*pip, "install", package)
    assert Path(site, "custom_components/windowed_counter/brand/icon.png").exists()

    check(boot(python=venv / "bin/python", link_integration=False))
