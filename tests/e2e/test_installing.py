"""Each way of installing what is committed runs the main job outside the checkout."""

import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx
import pytest

from devtools import INTEGRATION, ROOT

pytestmark = pytest.mark.release

SCRIPTS = INTEGRATION / "frontend" / "www"


def run(*command):
    subprocess.run(command, check=True)


def check(home):
    home.run_main_job()
    (address,) = set(re.findall(r"/windowed_counter/\w+/", httpx.get(home.url).text))
    for script in SCRIPTS.rglob("*.js"):
        served = httpx.get(f"{home.url}{address}{script.relative_to(SCRIPTS)}")
        assert served.is_success, script
    assert "customElements.define" in httpx.get(f"{home.url}{address}card.js").text
    strings = home.command(
        "frontend/get_translations",
        language="de",
        category="entity",
        integration="windowed_counter",
    )["resources"]
    assert "Bereit" in strings.values()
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
