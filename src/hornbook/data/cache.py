"""Hornbook's cache folder: where it is, which files in it are Hornbook's, and writing there in private.

HORNBOOK_CACHE may name a folder that also holds the user's own files. So a file is deleted, or has its permissions
changed, only if it has a name that Hornbook gives, in the place where Hornbook puts it.
"""

import hashlib
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs

from hornbook.files import as_path
from hornbook.i18n import tr_noop

KINDS = {
    "images": tr_noop("decoded pictures"),
    "proposals": tr_noop("boxes from selective search"),
    "datasets": tr_noop("downloaded data sets"),
    "sources": tr_noop("where each run's data was, for a run that is moved"),
    "speeds": tr_noop("the measured speed of this machine, and the check of its GPU"),
    "indexes": tr_noop("Watson's indexes of documents"),
}
"""Each folder of the cache, and what it holds."""

_HASH = "[0-9a-f]{64}"
_SUFFIXES = {"sources": ("hornbook",), "speeds": ("speed", "check"), "indexes": ("index", "weights", "vectors")}
"""Of the files that `path_for` names."""
_ENTRIES = {
    "images": rf"{_HASH}(-\d+){{4}}-[\w.-]+\.(pixels|json)",
    "proposals": _HASH,
    **{kind: rf"{_HASH}\.({'|'.join(suffixes)})" for kind, suffixes in _SUFFIXES.items()},
}
_PINNED = r"[0-9a-f]{40}\.hornbook"  # a folder of the data sets from one commit of their owner
_SCRATCH = r"hornbook-[0-9a-f]{32}"
_OLD_SCRATCH = r"tmp[a-z0-9_]{8}"  # of version 0.3.0; they are recognised by what they hold
_IN_OLD_SCRATCH = rf"pixels|json|\.partial-json|{_HASH}"

_IDX = [f"{part}-{kind}-ubyte" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]
_IDX += [f"{name}.gz" for name in _IDX]
_CIFAR = ["batches.meta", "readme.html", "test_batch", *(f"data_batch_{number}" for number in range(1, 6))]
DOWNLOADS = {
    "MNIST": [f"MNIST/raw/{name}" for name in _IDX],
    "FashionMNIST": [f"FashionMNIST/raw/{name}" for name in _IDX],
    "CIFAR10": ["cifar-10-python.tar.gz", *(f"cifar-10-batches-py/{name}" for name in _CIFAR)],
}
"""The files that torchvision writes for each data set."""


def cache_folder() -> Path:
    """The folder that HORNBOOK_CACHE names, or else the system's usual one."""
    return as_path(os.environ.get("HORNBOOK_CACHE") or platformdirs.user_cache_path("hornbook"))


def folder_for(kind: str) -> Path:
    """One of the `KINDS` of folder, which may not exist yet. The first call in a process tidies the whole cache."""
    _tidy_once(cache_folder().absolute())
    return cache_folder() / kind


def path_for(kind: str, key: object, suffix: str) -> Path:
    """The file that holds the result for a `key` of plain values. It has a name that `entries` knows."""
    assert suffix in _SUFFIXES[kind]
    return folder_for(kind) / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.{suffix}"


def receipt(dataset: str) -> Path:
    """An empty file which says that Hornbook downloaded this set. The user's own copy would have the same names."""
    return cache_folder() / "datasets" / f"{dataset}.hornbook"


def entries(kind: str) -> list[Path]:
    """Hornbook's finished files of one kind."""
    folder = cache_folder() / kind
    if kind in _ENTRIES:
        files = _named(folder, _ENTRIES[kind])
    else:
        downloaded = [name for name in DOWNLOADS if _is_usual_place() or receipt(name).exists()]
        files = [folder / file for name in downloaded for file in DOWNLOADS[name]]
        files += map(receipt, downloaded)
        files += [file for pinned in _named(folder, _PINNED) if not pinned.is_symlink() for file in pinned.rglob("*")]
    files = [file for file in files if file.is_file() and not file.is_symlink()]
    return list(filter(_holds_boxes, files)) if kind == "proposals" else files


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A private folder in which to write files before they are renamed into `folder`.

    It is locked while in use. The system frees the lock of a process that dies, so a free lock marks a leftover.
    """
    from filelock import FileLock

    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    own = folder / f"hornbook-{uuid.uuid4().hex}"
    try:
        with FileLock(own.with_suffix(".lock"), mode=0o600):
            own.mkdir(0o700)
            yield own
    finally:
        _remove_scratch(own)


def keep(written: Path, path: Path) -> None:
    """Move a finished file from a scratch folder to its place, where only its owner can read it."""
    written.chmod(0o600)
    try:
        written.replace(path)
    except PermissionError:  # on Windows, if another process has just made the same file and is reading it
        if not path.is_file():
            raise


def store(path: Path, content: bytes) -> None:
    """Keep a result that can be found again, so that a cache that cannot be written is no failure."""
    with suppress(OSError), scratch(path.parent) as folder:
        (folder / path.name).write_bytes(content)
        keep(folder / path.name, path)


def tidy() -> None:
    """Delete what dead processes left half written, and make private what older versions left readable."""
    root = cache_folder()
    for kind in KINDS:
        with suppress(OSError):
            _remove_leftovers(root / kind)
        with suppress(OSError):
            if not _is_private(root / kind):
                _make_private(root / kind, entries(kind))
    with suppress(OSError):
        inside = list(root.iterdir())
        if inside and all(entry.name in KINDS and _is_private(entry) for entry in inside):
            root.chmod(0o700)


def clear(kind: str) -> None:
    """Delete Hornbook's files of one kind. A file stays if the system refuses, as Windows does while it is in use."""
    folder = cache_folder() / kind
    files = entries(kind)
    for file in files:
        with suppress(OSError):
            file.unlink()
    for inner in sorted(_folders_between(folder, files), reverse=True):
        with suppress(OSError):  # it is not empty
            inner.rmdir()


@cache
def _tidy_once(root: Path) -> None:
    tidy()


def _holds_boxes(file: Path) -> bool:
    """Other programs name files by a bare hash too. In safetensors, the names follow eight bytes of length."""
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(16)[8:] == b'{"boxes"'
    return False


def _is_usual_place() -> bool:
    return cache_folder() == platformdirs.user_cache_path("hornbook")


def _named(folder: Path, pattern: str) -> list[Path]:
    return [entry for entry in folder.iterdir() if re.fullmatch(pattern, entry.name)] if folder.is_dir() else []


def _remove_leftovers(folder: Path) -> None:
    from filelock import FileLock

    for own in _named(folder, _SCRATCH):
        with suppress(OSError):  # a lock that is held raises a TimeoutError
            with FileLock(own.with_suffix(".lock"), timeout=0, mode=0o600):
                pass
            _remove_scratch(own)
    for own in _named(folder, _OLD_SCRATCH):
        files = _named(own, _IN_OLD_SCRATCH)
        if files and len(files) == len(list(own.iterdir())) and all(file.is_file() for file in files):
            _remove_scratch(own)


def _remove_scratch(own: Path) -> None:
    shutil.rmtree(own, ignore_errors=True)  # this never follows a link
    if re.fullmatch(_SCRATCH, own.name):
        with suppress(OSError):
            own.with_suffix(".lock").unlink()


def _is_private(path: Path) -> bool:
    return not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def _make_private(folder: Path, files: list[Path]) -> None:
    """Make the files private, and the folder too if all that it holds is Hornbook's."""
    for file in files:
        file.chmod(0o600)
    own = {*files, *_folders_between(folder, files)}
    if files and own.issuperset(folder.iterdir()):
        folder.chmod(0o700)


def _folders_between(folder: Path, files: list[Path]) -> set[Path]:
    return {parent for file in files for parent in file.parents if folder in parent.parents}
