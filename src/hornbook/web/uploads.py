"""Taking files from a browser into the working folder. Nothing is overwritten, and a failed upload leaves nothing.

An upload is one stream: a line of JSON that lists each file as [name, bytes], and then the files, end to end.
So a folder of any number of files is one request, and its limits are known before its first file arrives.
"""

import io
import itertools
import json
import os
import shutil
import stat
import tempfile
import time
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO

from hornbook.errors import HornbookError
from hornbook.files import name_for_windows
from hornbook.i18n import tr
from hornbook.web.confinement import inside

FOLDER = "uploads"
MOST_BYTES = 2 << 30
"""Of one upload, as it is sent."""
MOST_UNPACKED_BYTES = 8 << 30
MOST_FILES = 100_000

_LONGEST_LIST = 32 << 20  # bytes
_DEEPEST = 32  # folders
_PARTIAL = ".hornbook-partial-"
_ABANDONED_AFTER = 24 * 3600  # seconds
_CHUNK = 1 << 20
_ENCRYPTED = 0x1  # flags of an entry of a zip
_IN_UTF8 = 0x800
_LATIN_LETTERS = {*range(0xA6), 0xE1}  # ASCII and the accented letters, in code page 437


def receive(stream: IO[bytes], working: Path) -> Path:
    """Save an upload under a free name in `uploads`, and give its path. A lone zip is unpacked."""
    from filelock import FileLock

    files = _read_list(stream)
    uploads = inside(working, FOLDER)
    uploads.mkdir(exist_ok=True)
    _remove_leftovers(uploads)
    _require_room(uploads, [size for _, size in files], MOST_BYTES)
    with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=uploads) as partial:
        received = Path(partial, "received", "files")
        for name, size in files:
            _save(stream, received, name, size)
        first, *others = received.iterdir()
        whole = received if others else first
        if whole.is_file() and whole.suffix.lower() == ".zip":
            whole = _unpack(whole, Path(partial, "unpacked"))
        with FileLock(uploads / ".lock"):
            return whole.rename(_free_path(uploads, whole))


def _remove_leftovers(uploads: Path) -> None:
    """Of uploads during which the server was killed."""
    for partial in uploads.glob(f"{_PARTIAL}*"):
        with suppress(OSError):  # another upload has just removed it
            if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(partial)


def _read_list(stream: IO[bytes]) -> list[tuple[str, int]]:
    try:
        files = [(str(name), int(size)) for name, size in json.loads(stream.readline(_LONGEST_LIST))]
    except (ValueError, TypeError, OverflowError, RecursionError):
        files = []
    if not files or any(size < 0 for _, size in files):
        raise HornbookError(tr("There are no files in this upload."))
    return files


def _require_room(folder: Path, sizes: Sequence[int], most_bytes: int) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > most_bytes:
        raise HornbookError(too_large(most_bytes))
    if sum(sizes) > shutil.disk_usage(folder).free:
        raise HornbookError(tr("The disk has no room for these {megabytes:,} MB.", megabytes=sum(sizes) >> 20))


def too_large(most_bytes: int = MOST_BYTES) -> str:
    """What is said of an upload that is past the limits."""
    return tr(
        "This is more than {gigabytes} GB or {files:,} files. Copy it into the working folder, and pick it there.",
        gigabytes=most_bytes >> 30,
        files=MOST_FILES,
    )


def _save(stream: IO[bytes], folder: Path, name: str, size: int) -> None:
    """Write the next `size` bytes of a stream to a new file. Windows' names are read as such on every system."""
    written = PureWindowsPath(name)
    if written.anchor or ".." in written.parts or not 0 < len(written.parts) <= _DEEPEST:
        raise HornbookError(tr("The name {name} does not stay inside its folder.", name=repr(name[:200])))
    try:
        path = inside(folder, "/".join(map(name_for_windows, written.parts) if os.name == "nt" else written.parts))
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
    except FileExistsError:
        raise HornbookError(tr("Two of the files are called {name}.", name=repr(name[:200]))) from None
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", error)
        raise HornbookError(tr("Cannot save {name}: {reason}.", name=repr(name[:200]), reason=reason)) from error
    with file:
        while size:
            chunk = stream.read(min(size, _CHUNK))
            if not chunk:
                raise HornbookError(tr("The upload was cut short. Try again."))
            size -= file.write(chunk)


class _Archive(io.FileIO):
    """`ZipFile` reads a zip's list of entries in one piece, and makes an object of each before they can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _LONGEST_LIST:
            raise HornbookError(too_large(MOST_UNPACKED_BYTES))
        return super().read(size)


def _unpack(archive: Path, parent: Path) -> Path:
    """Unpack a zip into a folder of its name. No entry gives more bytes than it states, so their sum is a limit."""
    folder = inside(parent, archive.stem.strip(". ") or "files")
    try:
        with _Archive(archive) as file, zipfile.ZipFile(file) as opened:
            members = [member for member in opened.infolist() if not member.filename.startswith("__MACOSX/")]
            _require_room(archive.parent, [member.file_size for member in members], MOST_UNPACKED_BYTES)
            for member, name in zip(members, _names(members), strict=True):
                _require_plain(member, name)
                if not name.endswith(("/", "\\")):
                    with opened.open(member) as stream:
                        _save(stream, folder, name, member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise HornbookError(tr("{name} is damaged, or is not a zip.", name=archive.name)) from error
    if not folder.exists():
        raise HornbookError(tr("There are no files in this upload."))
    first, *others = folder.iterdir()
    is_wrapped = not others and first.is_dir() and first.name == folder.name
    return first if is_wrapped else folder


def _require_plain(member: zipfile.ZipInfo, name: str) -> None:
    """Python unpacks the other methods of compression with no limit on memory."""
    if stat.S_ISLNK(member.external_attr >> 16):
        raise HornbookError(tr("{name} in the zip is a link. Zip the file itself.", name=repr(name[:200])))
    if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise HornbookError(tr("This zip has a password or an unusual compression. Unpack it, and drop the folder."))


def _names(members: Sequence[zipfile.ZipInfo]) -> list[str]:
    """A name that is not marked as UTF-8 is in the encoding of the system that zipped it, which the zip does not say.

    That is UTF-8 on a Mac, GBK on Chinese Windows, and code page 437 or a near relative on Western Windows.
    """
    unmarked = {member: member.orig_filename.encode("cp437") for member in members if not member.flag_bits & _IN_UTF8}
    encoding = _encoding_of(b"\n".join(unmarked.values()))
    return [unmarked[member].decode(encoding) if member in unmarked else member.orig_filename for member in members]


def _encoding_of(names: bytes) -> str:
    for encoding in () if _LATIN_LETTERS.issuperset(names) else ("utf-8", "gb18030"):
        try:
            names.decode(encoding)
        except UnicodeDecodeError:
            continue
        return encoding
    return "cp437"


def _free_path(folder: Path, source: Path) -> Path:
    """The place in a folder for a file such as `a.csv`, or else `a-2.csv`, and so on."""
    suffix = source.suffix if source.is_file() else ""
    stem = source.name.removesuffix(suffix)
    names = itertools.chain([source.name], (f"{stem}-{number}{suffix}" for number in itertools.count(2)))
    return next(folder / name for name in names if not os.path.lexists(folder / name))
