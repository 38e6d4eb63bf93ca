"""A counter's file. Everything here blocks, so it runs in the executor.

Home Assistant's `Store` would be much less code, but it rewrites the whole file for
each save. It could only be afforded about once a minute, so a kill would lose that
minute, and any damage would cost the whole file.

The first line gives the format's version, and the others hold records (see `lines.py`).
A save appends a line, so it costs the same however many counts are live, and a file
that is cut anywhere still holds all before the cut.

The journal also keeps in memory the state that its records add up to. When the file has
doubled in size, or a write has failed, it writes that state to a new file. Saves go on
meanwhile, and are added to the new file before it takes the place of the old.
"""

import json
import os
import shutil
import sys
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Final

from ..engine.model import Record
from . import version2, version3
from .lines import expand, line_of, lines_of_changes, lines_of_state, read_line, salvage
from .tables import Tables

VERSION: Final = 4

_HEADER: Final = b'{"version":%d}\n'
# This line ends the rewritten part of a file. Each version has its own, so it also
# tells the version if the header is damaged.
_ENDS: Final = {2: line_of([])} | {
    version: line_of([f'["file","version",{version}]']) for version in (3, VERSION)
}
# A small file may grow by this much before it is rewritten.
_SLACK_BYTES: Final = 512 * 1024


class NewerFileError(Exception):
    """The file was written by a later release."""


def name_for_damaged(path: Path) -> Path:
    """Return where to keep a damaged file."""
    return Path(f"{path}.corrupt.{datetime.now(UTC).isoformat()}")


class Journal:
    """Appends records to a file, and keeps that file short."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tables = Tables()
        # Records that wait to be written. The event loop may add to this at any time.
        self.queue: deque[list[Record]] = deque()
        # Why the file lacks some records, if it does.
        self.error: OSError | None = None
        # An older file, to be deleted once this one has been written.
        self.supersedes: Path | None = None
        # A file from a later release is never written.
        self.is_read_only = False
        # A temporary file exists only while the counter holds something.
        self.is_temporary = False
        # Whether the file holds all that has been appended, and can take more.
        self.is_whole = False
        self._lock = Lock()
        self._size = self._size_when_rewritten = 0
        # The lines that have been saved since a rewrite began, while one is going on.
        self._late_lines: list[bytes] | None = None

    def load(self) -> Path | None:
        """Read the file. If it is damaged, return where a copy has been kept."""
        try:
            with self.path.open("rb") as file:
                data = file.read()
                _leave_cache(file.fileno())
        except FileNotFoundError:
            return None
        version = _version_of(data)
        rewritten = data.find(_ENDS[version])
        self._size, self._size_when_rewritten = len(data), rewritten
        self.is_whole = version == VERSION and rewritten >= 0
        is_damaged = False
        for line in BytesIO(data.removeprefix(_HEADER % version)):
            if (records := read_line(line)) is None:
                records, self.is_whole = salvage(line), False
                # A kill cuts the last line short. A power cut can leave zeros after it,
                # but not in the rewritten part, which was synced before it was used.
                tail = line.rstrip(b"\0") if rewritten >= 0 else line
                is_damaged |= line.endswith(b"\n") or b"\0" in tail
            for record in expand(records):
                self.tables.apply(record)
        self.tables.pop("file", None)
        if version == 2:
            version2.upgrade(self.tables)
        if version <= 3:
            version3.upgrade(self.tables)
        if not data.startswith(_HEADER % version):
            self.is_whole = False
            is_damaged |= b"\n" in data
        if not is_damaged:
            return None
        return Path(shutil.copy2(self.path, name_for_damaged(self.path)))

    def append(self) -> None:
        """Write the queued records, without waiting for the disk."""
        with self._lock:
            changes: list[Record] = []
            while self.queue:
                changes += filter(self.tables.apply, self.queue.popleft())
            lines = lines_of_changes(changes)
            if self._late_lines is not None:
                self._late_lines += lines
            if not (lines and self.is_whole):
                return
            try:
                self._size += _append(self.path, b"".join(lines))
            except OSError as err:
                self.is_whole, self.error = False, err

    def sync(self) -> None:
        """Wait until all that has been appended would survive a power cut."""
        try:
            if self.is_whole:
                _sync(self.path)
        except OSError as err:
            self.is_whole, self.error = False, err

    def tidy(self, in_backup: bool = False) -> None:
        """Rewrite the file if it is incomplete or long, or remove it if it is done.

        During a backup only a missing file is written, and without a draft.
        """
        if self.is_read_only:
            return
        if in_backup and (self.supersedes or os.path.exists(self.path)):  # noqa: PTH110
            return
        if not self._remove_if_empty(in_backup):
            self._rewrite_if_due(in_backup)
            self._remove_if_empty(in_backup)

    def _remove_if_empty(self, in_backup: bool) -> bool:
        with self._lock:
            is_empty = self.is_temporary and not self.tables["cycle"]
            if is_empty and not in_backup and self._late_lines is None:
                self.is_whole, self.error = False, None
                with suppress(OSError):
                    self.path.unlink()
            return is_empty

    def _rewrite_if_due(self, in_backup: bool) -> None:
        is_long = self._size > 2 * self._size_when_rewritten + _SLACK_BYTES
        with self._lock:
            if (self.is_whole and not is_long) or self._late_lines is not None:
                return
            records, self._late_lines = self.tables.records(), []
        draft = self.path if in_backup else Path(f"{self.path}.new")
        try:
            self._rewrite(draft, records, self._late_lines)
        except OSError as err:
            # A long file that is whole can still be appended to, so nothing is lost.
            self.error = None if self.is_whole else err
            self._size_when_rewritten = self._size
            if not in_backup:
                with suppress(OSError):
                    draft.unlink()
        finally:
            self._late_lines = None

    def _rewrite(self, draft: Path, records: list[Record], late: list[bytes]) -> None:
        self.path.parent.mkdir(exist_ok=True)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(_HEADER % VERSION)
            file.writelines(lines_of_state(records))
            file.write(_ENDS[VERSION])
            size = file.tell()
            file.flush()
            os.fsync(file.fileno())
            _leave_cache(file.fileno())
            with self._lock:
                if late:
                    file.writelines(late)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self.path)
                self._size, self._size_when_rewritten = file.tell(), size
                self.is_whole, self.error = True, None
        _sync(self.path.parent)
        if self.supersedes:
            self.supersedes.unlink(missing_ok=True)


def _version_of(data: bytes) -> int:
    """Return the version of a file, even if its header is damaged."""
    ended = next((version for version, end in _ENDS.items() if end in data), None)
    with suppress(ValueError, LookupError, TypeError):
        stated = json.loads(BytesIO(data).readline())["version"]
        # One bad bit can make a header name a later version.
        if stated > VERSION and not (ended and (stated ^ ended).bit_count() == 1):
            raise NewerFileError
    named = (version for version in _ENDS if data.startswith(_HEADER % version))
    return ended or next(named, VERSION)


def _append(path: Path, data: bytes) -> int:
    """Add to a file, and return how much. A file object would cost more."""
    # A deleted file is not created here, because it would lack its start.
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
    try:
        written = 0
        while written < len(data):
            written += os.write(descriptor, data[written:])
    finally:
        os.close(descriptor)
    return written


def _leave_cache(descriptor: int) -> None:
    """Free the memory that holds a file, which will not be read again.

    Linux also caches a large file in large blocks, and each append would dirty one.
    """
    if sys.platform == "linux":
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
