"""A disk that is really full: a small one in memory, mounted on `.storage`."""

import shutil
import subprocess
import time

import pytest

from devtools.instance import DOMAIN, wait_for
from tests.e2e.helpers import count_of, journal_of, wait_until_killable

pytestmark = pytest.mark.release

DISK_BYTES = 2**20
# A failed save is tried again after ten seconds.
PAST_A_RETRY = 12


@pytest.fixture
def home(boot):
    """Return a Home Assistant whose `.storage` is a small disk of its own."""
    mounted = []

    def mount(folder):
        storage = folder / ".storage"
        files = {path: path.read_bytes() for path in storage.iterdir()}
        if not shutil.which("mount"):
            pytest.skip("There is no mount command here")
        command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", storage]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            pytest.skip(f"A tmpfs cannot be mounted here: {result.stderr.strip()}")
        mounted.append(storage)
        for path, content in files.items():
            path.write_bytes(content)

    try:
        home = boot(mount)
        yield home
        home.stop()
    finally:
        for storage in mounted:
            # A lazy unmount succeeds even if a process still has a file open.
            subprocess.run(["umount", "--lazy", storage], check=True)


def problems(home):
    """Return our open repairs, and the one that the status sensor names."""
    issues = home.command("repairs/list_issues")["issues"]
    ours = [issue["translation_key"] for issue in issues if issue["domain"] == DOMAIN]
    return ours, home.state("sensor.pump")["attributes"]["problem"]


def test_a_full_disk_is_reported_once_and_loses_no_count(home):
    entry = home.create_counter("action", {"name": "Pump"}, {"count_limit": 1000})
    home.act("count", "sensor.pump")
    counted = 1
    wait_until_killable(home, entry)
    assert problems(home) == ([], None)
    logged_before = len(home.log.read_text())

    filler = journal_of(home, entry).with_name("filler")
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(DISK_BYTES))
    until = time.monotonic() + PAST_A_RETRY
    while time.monotonic() < until:
        # The data soon uses up what is left of the file's last page.
        home.act("count", "sensor.pump", data=f"{counted:08000}")
        counted += 1
        time.sleep(0.25)
    assert problems(home) == (["save_failed"], "save_failed")
    assert count_of(home, "sensor.pump") == counted

    # No further count is needed to bring the save about.
    filler.unlink()
    wait_for(lambda: problems(home) == ([], None), PAST_A_RETRY + 3)
    log = home.log.read_text()[logged_before:]
    ours = [line for line in log.splitlines() if DOMAIN in line]
    assert 1 <= len(ours) <= 2, log
    assert "No space left" in ours[0]

    home.kill()
    home.start()
    assert count_of(home, "sensor.pump") == counted
    assert problems(home) == ([], None)
    assert not home.complaints()
