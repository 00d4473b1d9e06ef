"""Reading text and writing files, in the one way that every part of Hornbook does it."""

import itertools
import json
import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hornbook.errors import HornbookError
from hornbook.i18n import tr

StrPath = str | os.PathLike[str]

FILE_MANAGERS_FILES = {".DS_Store", "Icon\r", "Thumbs.db", "desktop.ini"}

_PAUSES_FOR_READERS = (0.01, 0.1, 0.5, 1, 2) if os.name == "nt" else ()  # seconds
_FORBIDDEN_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]\Z')
_DEVICE_ON_WINDOWS = re.compile(r"(?i)(con|conin\$|conout\$|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|\Z)")


class NotText(HornbookError):
    """A file holds something other than text."""


class InUse(HornbookError):
    """A file cannot be replaced, since another program holds it open. Only Windows refuses that."""

    exit_status = 1


class Verbatim(str):
    """A string that is the input itself, and never the name of a file. A request's strings are of this type."""


def as_path(name: StrPath) -> Path:
    """With ~ as the home folder. pathlib's own way raises on a name such as ~notes.txt."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def name_for_windows(name: str) -> str:
    """A file's name, with an underscore for each character that Windows forbids, and before a device's name."""
    name = _FORBIDDEN_ON_WINDOWS.sub("_", name)
    return f"_{name}" if _DEVICE_ON_WINDOWS.match(name) else name


def is_misread(path: StrPath) -> bool:
    """Whether this system takes a name for another. To Windows `con` is the keyboard, and `...` the current folder."""
    name = Path(path).name if os.name == "nt" else ""
    return name != ".." and name != name_for_windows(name)


def opening(path: StrPath) -> str:
    """The name to give to a library that opens a file from C. Python's audit hooks hear of it, as of any `open`.

    The name is absolute, so that no library takes its start for a home folder or for an address.
    """
    name = str(Path(path).absolute())
    sys.audit("open", name, "r", os.O_RDONLY)
    return name


def read_text(path: Path, encoding: str | None = None, as_typed: bool = False) -> str:
    """A file's text, `normalised` unless it is wanted `as_typed`. The encoding is detected unless it is given."""
    import chardet

    try:
        raw = path.read_bytes()
    except OSError as error:
        raise HornbookError(tr("Cannot read {path}: {strerror}.", path=path, strerror=error.strerror)) from error
    era = chardet.EncodingEra.MODERN_WEB
    encoding = (
        encoding or chardet.detect(raw, max_bytes=len(raw) + 1, encoding_era=era, prefer_superset=True)["encoding"]
    )
    if encoding is None:
        raise NotText(tr("{path} is not plain text. Save it as text, or name its encoding with --encoding.", path=path))
    try:
        text = raw.decode(encoding).removeprefix("\ufeff")
        return text if as_typed else normalised(text)
    except LookupError as error:
        raise HornbookError(
            tr("Unknown encoding {encoding!r}. Try utf-8, gbk, utf-16 or cp1252.", encoding=encoding)
        ) from error
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise HornbookError(
            tr(
                "{path}, line {line}: not valid {encoding}. Name the encoding with --encoding.",
                path=path,
                line=line,
                encoding=encoding,
            )
        ) from error


def normalised(text: str) -> str:
    """The same text whichever system typed it: LF line ends and composed accents."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def parse_json(text: str, source: object) -> Any:
    """The value of a whole file of JSON."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise HornbookError(
            tr(
                "{source}, line {lineno}: not valid JSON ({msg}). Export it again.",
                source=source,
                lineno=error.lineno,
                msg=error.msg,
            )
        ) from error
    except (RecursionError, ValueError) as error:
        fault = (
            tr("is nested too deeply") if isinstance(error, RecursionError) else tr("has a number with too many digits")
        )
        raise HornbookError(tr("{source} {fault}. Export it again.", source=source, fault=fault)) from None


@contextmanager
def reading_saved(path: Path) -> Iterator[Path]:
    """Around the reading of a file that a program saved: whatever goes wrong, the file is named as damaged."""
    try:
        yield path
    except (HornbookError, MemoryError):
        raise
    except Exception as error:  # tokenizers raises the bare class
        raise HornbookError(
            tr("{path} is missing or damaged ({error}). Restore it from a copy.", path=path, error=error)
        ) from error


@contextmanager
def replacing(path: Path, private: bool = False, will_retry: bool = False) -> Iterator[Path]:
    """Yield a path to write beside `path`, then rename it: a crash leaves the old file or the new one, whole.

    A `private` file can be read by its owner alone.

    Raises:
        InUse: If another program holds `path` open. The new file is then kept beside it under a free name. But a
            caller that `will_retry` is told at once, and nothing is kept.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{path.name}")
    try:
        partial.touch(0o600 if private else 0o666)
        mode = partial.stat().st_mode
        yield partial
        partial.chmod(mode)  # safetensors would leave its files readable by their owner alone
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if not will_retry:
            _rename_or_keep_beside(partial, path)
        elif not _renamed(partial, path):
            raise InUse(tr("{path} is open in another program.", path=path))
    finally:
        partial.unlink(missing_ok=True)


def _renamed(partial: Path, path: Path) -> bool:
    """False if a program holds one of them open. Windows gives the same error for a folder and a read-only file."""
    try:
        partial.replace(path)
    except PermissionError:
        if not _PAUSES_FOR_READERS or path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
            raise
        return False
    return True


def _rename_or_keep_beside(partial: Path, path: Path) -> None:
    """A virus scanner or a reader lets go in a moment. A spreadsheet holds its file for as long as it shows it."""
    for pause in (0, *_PAUSES_FOR_READERS):
        time.sleep(pause)
        if _renamed(partial, path):
            return
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    other = partial.rename(next(other for other in numbered if not os.path.lexists(other)))
    raise InUse(tr("{path} is open in another program, so the new file is saved as {other}.", path=path, other=other))


def is_empty(folder: Path) -> bool:
    """Whether a folder looks empty. Finder and Explorer leave hidden files in one that they have shown."""
    return all(path.name in FILE_MANAGERS_FILES for path in folder.iterdir())


def require_empty(folder: Path) -> None:
    """Before writing many files into a folder, so that none of the user's is overwritten."""
    if folder.exists() and not (folder.is_dir() and is_empty(folder)):
        raise HornbookError(tr("{folder} is taken. Name a new or empty folder with --out.", folder=folder))


def write(path: Path, content: str | bytes, will_retry: bool = False) -> None:
    """Write a whole file atomically, text as UTF-8."""
    with replacing(path, will_retry=will_retry) as partial:
        partial.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
