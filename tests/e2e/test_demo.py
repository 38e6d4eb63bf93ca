"""The README's demo command."""

import re
import signal
import subprocess
import sys

import httpx
import psutil

from devtools import ROOT


def test_it_restarts_after_its_access_token_has_expired(home):
    home.stop()
    home._http.headers["Authorization"] = "Bearer expired"  # noqa: SLF001
    home.start()
    assert home.api("config")["state"] == "RUNNING"


def test_it_prints_its_address_and_stops_cleanly():
    command = [sys.executable, "-m", "devtools.demo"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as demo:
        try:
            address = next(
                filter(None, (re.search(r"http\S+", x) for x in demo.stdout))
            )[0]
            assert address.startswith("http://127.0.0.1:")
            assert httpx.get(address).is_success
            (home,) = psutil.Process(demo.pid).children()
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    assert not home.is_running()
