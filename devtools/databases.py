"""Runs Debian's database servers, each only on a socket in a folder of its own."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

_POSTGRESQL: Final = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path())
_MARIADB: Final = Path("/usr/sbin/mariadbd")
_SECONDS_TO_START: Final = 60


class Server(NamedTuple):
    """A running server: the recorder's `db_url` for it, and its process."""

    url: str
    pid: int


@contextmanager
def _folder_of(owner: str) -> Iterator[tuple[str, str | None]]:
    """Yield a new folder, and the user to run as. Neither server will run as root."""
    user = owner if os.geteuid() == 0 else None
    # Not in /tmp, which may be held in memory.
    with TemporaryDirectory(dir="/var/tmp") as folder:
        if user:
            shutil.chown(folder, user)
        yield folder, user


@contextmanager
def postgresql() -> Iterator[Server]:
    """Run PostgreSQL with an empty database."""
    with _folder_of("postgres") as (folder, user):

        def run(program: str, *arguments: str) -> None:
            command = [f"{_POSTGRESQL}/{program}", "--pgdata", "data", *arguments]
            subprocess.run(
                command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-c listen_addresses= -c fsync=off -k {folder}"
        run("pg_ctl", "start", "--options", options, "--log", f"{folder}/log")
        try:
            pid = Path(folder, "data/postmaster.pid").read_text().split()[0]
            yield Server(f"postgresql://test@/postgres?host={folder}", int(pid))
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def mariadb() -> Iterator[Server]:
    """Run MariaDB with an empty database."""
    with _folder_of("mysql") as (folder, user):
        socket = Path(folder, "socket")
        options = ["--no-defaults", f"--datadir={folder}/data"]
        subprocess.run(
            [
                "mariadb-install-db",
                *options,
                "--auth-root-authentication-method=normal",
            ],
            user=user,
            cwd=folder,
            check=True,
            capture_output=True,
        )
        options += [
            "--skip-networking",
            "--table-open-cache=200",
            f"--socket={socket}",
            f"--log-error={folder}/log",
            "--innodb-flush-log-at-trx-commit=0",
        ]
        with subprocess.Popen([_MARIADB, *options], user=user, cwd=folder) as process:
            try:
                for _ in range(_SECONDS_TO_START * 20):
                    if socket.exists() or process.poll() is not None:
                        break
                    time.sleep(0.05)
                if not socket.exists():
                    raise RuntimeError(Path(folder, "log").read_text())
                query = f"unix_socket={socket}&charset=utf8mb4"
                yield Server(f"mysql+pymysql://root@/test?{query}", process.pid)
            finally:
                process.kill()


# Each server by its name, and whether it is installed.
SERVERS: Final[dict[str, tuple[Callable[[], AbstractContextManager[Server]], bool]]] = {
    "MariaDB": (mariadb, _MARIADB.exists()),
    "PostgreSQL": (postgresql, (_POSTGRESQL / "pg_ctl").exists()),
}
