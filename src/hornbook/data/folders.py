"""Finding the user's files in a folder, and the training, validation and test sets among them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from hornbook.data.images import is_picture
from hornbook.errors import HornbookError, NotFound
from hornbook.files import FILE_MANAGERS_FILES, Verbatim, as_path, is_misread, normalised
from hornbook.i18n import tr

_CLUTTER = {"__MACOSX", "__pycache__", *FILE_MANAGERS_FILES}
_PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_PARTS |= dict.fromkeys(("val", "valid", "validation", "dev"), "val")
_PART = re.compile(rf"(?<![a-z])({'|'.join(_PARTS)})(?![a-z])")

SortKey = Callable[[str], str]
_sort_key: ContextVar[SortKey] = ContextVar("sort_key", default=normalised)


def existing(source: str | Path) -> Path:
    """The path of a file or a folder, which must exist."""
    path = as_path(source)
    if not is_on_disk(path):
        raise NotFound(tr("{source}: no such file or folder.", source=str(source)[:200]), source)
    return path


def is_on_disk(name: str | Path) -> bool:
    """Whether any string at all, however long or odd, names a file or a folder."""
    try:
        return bool(name) and not isinstance(name, Verbatim) and not is_misread(name) and Path(name).exists()
    except OSError:
        return False


def entries(folder: Path) -> list[Path]:
    """A folder's files and folders in a fixed order, without those that systems and editors leave behind."""
    key = _sort_key.get()
    paths = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")) and path.name not in _CLUTTER)
    return sorted(paths, key=lambda path: (key(path.name), path.name))


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Sort paths alike on every system. pathlib ignores capitals on Windows, and a Mac may decompose accents."""
    key = _sort_key.get()
    return sorted(paths, key=lambda path: [(key(name), name) for name in path.parts])


@contextmanager
def sorting_names_by(key: SortKey) -> Iterator[None]:
    """Inside this, files come in another order: that in which an old run read them."""
    token = _sort_key.set(key)
    try:
        yield
    finally:
        _sort_key.reset(token)


def files_under(path: Path) -> list[Path]:
    """The file itself, or every file at any depth of the folder. Links are followed, but never round a loop."""
    if not path.is_dir():
        return [path]
    if path.is_symlink() and path.resolve() in (parent.resolve() for parent in path.parents):
        return []
    return [file for entry in entries(path) for file in files_under(entry)]


def unwrapped(source: Any) -> Any:
    """Step into a folder that holds only one thing, as unpacking an archive often leaves it.

    A lone picture stays in its folder, and so does a lone folder of plain files, which is a class. A source that is
    not a path comes back as it is.
    """
    if not isinstance(source, str | os.PathLike):
        return source
    path = as_path(source)
    if not is_on_disk(path):
        return source
    inside = entries(path) if path.is_dir() else []
    if len(inside) != 1 or not _is_whole_data(inside[0]):
        return path
    return inside[0] if inside[0].is_symlink() else unwrapped(inside[0])


def _is_whole_data(entry: Path) -> bool:
    """Whether a file or a folder is a data set, and not one picture or one class of it."""
    inside = entries(entry) if entry.is_dir() else [entry]
    if any(path.is_dir() for path in inside):
        return True
    if len(inside) == 1:
        return not is_picture(inside[0])
    return bool(find_parts(entry))


def part_of(path: Path) -> str | None:
    """Which of "train", "val" and "test" a name says that it is, if any."""
    match = _PART.search(path.name.lower())
    return _PARTS[match[1]] if match else None


def find_parts(folder: Path) -> dict[str, Path]:
    """The "train", "val" and "test" parts of a folder that is already split; empty if it is not.

    The parts' names differ in that word alone, as `ptb.train.txt` and `ptb.valid.txt` do, so that a story called
    `night-train.txt` is not taken for one. Nor is a picture, such as `train_1.png`.
    """
    if not folder.is_dir():
        return {}
    patterns: dict[str, dict[str, Path]] = {}
    for entry in entries(folder):
        part = part_of(entry)
        if part and not is_picture(entry):
            pattern = _PART.sub("*", entry.name.lower(), count=1)
            patterns.setdefault(pattern, {})[part] = entry
    split = [parts for parts in patterns.values() if "train" in parts and len(parts) > 1]
    if len(split) > 1:
        names = tr(" and ").join(parts["train"].name for parts in split)
        raise HornbookError(
            tr(
                "{folder} holds several training sets ({names}). Name one, and its validation set with --val.",
                folder=folder,
                names=names,
            )
        )
    return split[0] if split else {}
