"""Keeping a server, and the jobs that it starts, inside one folder.

A path in a request is checked by `inside`. But data names further files: a table lists pictures, annotations name
theirs, and any of them may be a link. So `confined` also watches every file that Hornbook's code opens, through
Python's audit events (PEP 578). Code that hands a path to a library written in C announces it by `files.opening`.
"""

import errno
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from hornbook.data.cache import cache_folder
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_LISTING = ("os.listdir", "os.scandir")
_CHANGING = ("os.chmod", "os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.utime")
_PATHS_OF_EVENT = dict.fromkeys(("open", *_LISTING, *_CHANGING), 1) | {"os.link": 2, "os.rename": 2, "os.symlink": 2}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

_LIBRARIES_WITH_OWN_FILES = {
    *("importlib", "_frozen_importlib", "_frozen_importlib_external", "ctypes", "linecache", "mimetypes", "platform"),
    *("subprocess", "tempfile", "zoneinfo", "huggingface_hub", "joblib", "llvmlite", "matplotlib", "numba"),
    *("onnxruntime", "httpx2", "psutil", "threadpoolctl", "torch", "PIL.ImageFont"),
}
"""These open their own modules, fonts, caches and system files. Hornbook gives none of them a path from a request."""
_FETCHER = "hornbook.data.named.download"
"""It searches the folder that HORNBOOK_DATA names, and keeps only the files that have a data set's checksum."""

_folders: list[Path] = []
"""Where files may be read and written. It is empty while nothing is confined."""
_temporary: set[Path] = set()
"""The temporary files and folders that this process has made."""


def inside(folder: Path, name: str) -> Path:
    """The path of a name from a request, relative to the working `folder`, which it may not leave."""
    if "\0" in name or not _is_within(folder / name, [folder.resolve()]):
        raise HornbookError(tr("{name} is outside the working folder.", name=repr(name)))
    return folder / name


@contextmanager
def confined(folder: Path) -> Iterator[None]:
    """Inside this, on every thread, Hornbook opens only what is in this folder, in its caches or in its own program.

    It may also use the temporary files that it makes, and fetch a named data set from wherever that is.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    _install_hook()
    cache_folder().mkdir(0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # its parents could not be made later
        Path(HF_HUB_CACHE).mkdir(parents=True, exist_ok=True)
    before = list(_folders)
    _folders[:] = [each.resolve() for each in (folder, cache_folder(), Path(HF_HUB_CACHE))]
    try:
        yield
    finally:
        _folders[:] = before


@cache
def _install_hook() -> None:
    sys.addaudithook(_check)  # a hook can never be removed, so it does nothing while `_folders` is empty


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if not _folders:
        return
    if event in ("tempfile.mkstemp", "tempfile.mkdtemp"):
        _temporary.add(Path(os.fsdecode(arguments[0])).resolve())
    if event not in _PATHS_OF_EVENT:
        return
    only_reads = event in _LISTING or (event == "open" and not arguments[2] & _WRITING)
    for name in arguments[: _PATHS_OF_EVENT[event]]:
        if not isinstance(name, str | bytes | os.PathLike):  # a file that is open already
            continue
        path = Path(os.fsdecode(name))
        if not _is_allowed(path, only_reads) and not _is_asked_by_a_library():
            raise PermissionError(errno.EACCES, tr("It is outside the working folder"), str(path))


def _is_allowed(path: Path, only_reads: bool) -> bool:
    if _is_within(path, [*_folders, *_program_folders()] if only_reads else _folders):
        return True
    if only_reads and _FETCHER in _callers():
        return True
    resolved = _resolved(path, _folders)
    return resolved is not None and not _temporary.isdisjoint([resolved, *resolved.parents])


@cache
def _program_folders() -> list[Path]:
    """Hornbook's own files, and those of the libraries, such as their dictionaries."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    libraries += [*site.getsitepackages(), site.getusersitepackages()]
    return [folder.resolve() for folder in {Path(__file__).parent.parent, *map(Path, libraries)}]


def _is_within(path: Path, folders: Sequence[Path]) -> bool:
    resolved = _resolved(path, folders)
    return resolved is not None and any(resolved.is_relative_to(folder) for folder in folders)


def _resolved(path: Path, folders: Sequence[Path]) -> Path | None:
    """With links followed. On Windows, merely resolving //host/share would call that host, so that gives None."""
    drive = Path(os.path.abspath(path)).drive  # noqa: PTH100
    if drive.startswith("\\\\") and not any(drive == folder.drive for folder in folders):
        return None
    return Path(os.path.realpath(path))


def _is_asked_by_a_library() -> bool:
    """Whether a library that has files of its own is nearer to this call than any code of Hornbook's."""
    for module in _callers():
        package = module.partition(".")[0]
        if package == "hornbook":
            return False
        if package in _LIBRARIES_WITH_OWN_FILES or module in _LIBRARIES_WITH_OWN_FILES:
            return True
    return False


def _callers() -> Iterator[str]:
    """The module of each call that led here, the nearest first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        module = frame.f_globals.get("__name__") or ""
        if module != __name__:
            yield module
        frame = frame.f_back
