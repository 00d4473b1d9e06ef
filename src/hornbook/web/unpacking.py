"""Trying a table in another process, before a server reads it in its own.

A workbook or a Parquet file is compressed, so its size says nothing of its cost. A sheet of a few kilobytes with one
stray cell in its last row and column asks for 500 GB, and its reader then ends the whole process.
"""

import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hornbook.data.folders import files_under
from hornbook.data.tables import SHEETS, SUFFIXES
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.processes import SECONDS_BETWEEN_CHECKS, Child, Limits

MOST_MEGABYTES = 1500
MOST_SECONDS = 30

_PACKED = (".parquet", *SHEETS)
_LARGE = 32 << 20  # bytes


def require_bearable(paths: Iterable[Path]) -> None:
    """Refuse the tables among these files and folders if reading them all takes too much memory or time."""
    tables = [file for path in paths for file in files_under(path) if _is_doubtful(file)]
    if tables and not _can_be_read(tables):
        raise HornbookError(
            tr(
                "This table takes more than {megabytes:,} MB or {seconds} s to read. "
                "Split it, or delete any stray cells far from its rows.",
                megabytes=MOST_MEGABYTES,
                seconds=MOST_SECONDS,
            )
        )


def _is_doubtful(file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in _PACKED or (suffix in SUFFIXES and file.stat().st_size > _LARGE)


def _can_be_read(tables: list[Path]) -> bool:
    command = [sys.executable, "-P", "-m", __name__, *(str(table.absolute()) for table in tables)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as reader:
        child = Child(reader.pid)
        limits = Limits(child, MOST_MEGABYTES, MOST_SECONDS)
        while reader.poll() is None:
            if limits.exceeded():
                child.kill()
            time.sleep(SECONDS_BETWEEN_CHECKS)
        return reader.returncode == 0


def _read_all(names: list[str]) -> None:
    """A table that is merely wrong passes. The server's own reader will say what is wrong with it."""
    from hornbook.data.tables.reading import read_table

    kept = []
    for name in names:
        with suppress(HornbookError):
            kept.append(read_table(name))


if __name__ == "__main__":
    _read_all(sys.argv[1:])
