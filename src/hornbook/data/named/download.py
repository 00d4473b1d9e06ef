"""Getting the files of a data set, from its owner, a mirror or a local folder, and checking them."""

import hashlib
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from hornbook.data.folders import files_under
from hornbook.data.named.listing import Archive, File, NamedData
from hornbook.errors import HornbookError
from hornbook.files import as_path
from hornbook.i18n import tr

_FILE_HOST = "https://raw.githubusercontent.com"
_ARCHIVE_HOST = "https://codeload.github.com"
_TIMEOUT = (3, 8)  # seconds to connect, and of silence after that


def obtain(dataset: NamedData, folder: Path) -> None:
    """Write the files of a data set into a folder. HORNBOOK_DATA may name a mirror or a local folder."""
    place = os.environ.get("HORNBOOK_DATA", "")
    if place and not place.startswith(("http://", "https://")):
        _copy(dataset, as_path(place), folder)
        problem = tr(
            "{folder} holds no exact copy of {name}. Put its files there, or unset HORNBOOK_DATA to download it.",
            folder=place,
            name=dataset.name,
        )
    else:
        _download(dataset, place.rstrip("/"), folder)
        problem = _cannot_download(dataset, tr("the checksum is wrong"))
    if not is_whole(dataset, folder):
        raise HornbookError(problem)


def is_whole(dataset: NamedData, folder: Path) -> bool:
    """Whether the folder holds the files of the data set, with every byte as it was pinned."""
    if dataset.archive is None:
        return all(_is_copy(folder / file.name, file) for file in dataset.files)
    return folder.is_dir() and checksum_of_folder(folder) == dataset.archive.sha256


def checksum_of_folder(folder: Path) -> str:
    """The SHA-256 of a list of each file's SHA-256 and name, as `sha256sum` prints it."""
    names = sorted(path.relative_to(folder).as_posix() for path in files_under(folder))
    lines = "".join(f"{_checksum(folder / name)}  {name}\n" for name in names)
    return hashlib.sha256(lines.encode()).hexdigest()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_copy(path: Path, file: File) -> bool:
    return path.is_file() and path.stat().st_size == file.size and _checksum(path) == file.sha256


def _copy(dataset: NamedData, source: Path, folder: Path) -> None:
    """A single file is known by its checksum, so it may have any name and lie at any depth."""
    paths = files_under(source.absolute())
    if dataset.archive:
        for name, path in _wanted(dataset.archive, (path.as_posix() for path in paths)).items():
            shutil.copyfile(path, _new_file(folder, name))
    for file in dataset.files:
        if copy := next((path for path in paths if _is_copy(path, file)), None):
            shutil.copyfile(copy, _new_file(folder, file.name))


def _download(dataset: NamedData, mirror: str, folder: Path) -> None:
    if dataset.archive:
        zipped = folder.with_suffix(".zip")
        _retrieve(dataset, f"{mirror or _ARCHIVE_HOST}/{dataset.repository}/zip/{dataset.commit}", zipped)
        try:
            _unpack(dataset.archive, zipped, folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise HornbookError(_cannot_download(dataset, tr("the archive is damaged"))) from error
    for file in dataset.files:
        url = f"{mirror or _FILE_HOST}/{dataset.repository}/{dataset.commit}/{quote(file.path)}"
        _retrieve(dataset, url, _new_file(folder, file.name))


def _retrieve(dataset: NamedData, url: str, path: Path) -> None:
    import pooch
    import requests

    try:
        pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=1 << 16)(url, path, None)
    except requests.HTTPError as error:
        assert error.response is not None
        raise HornbookError(_cannot_download(dataset, f"HTTP {error.response.status_code}")) from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise HornbookError(_cannot_download(dataset, tr("the download was cut short"))) from error
    except (requests.RequestException, ValueError) as error:
        raise HornbookError(_cannot_download(dataset, tr("the server does not answer"))) from error


def _unpack(archive: Archive, zipped: Path, folder: Path) -> None:
    """Only names that the pattern allows are written, so none leaves the folder. Nor can the archive fill the disk."""
    with zipfile.ZipFile(zipped) as opened:
        members = _wanted(archive, opened.namelist())
        if sum(opened.getinfo(member).file_size for member in members.values()) == archive.size:
            for name, member in members.items():
                _new_file(folder, name).write_bytes(opened.read(member))


def _wanted(archive: Archive, paths: Iterable[str]) -> dict[str, str]:
    """For the name of each file of the data set, its path among these."""
    return {match[1]: path for path in paths if (match := re.search(rf"{archive.pattern}\Z", path))}


def _new_file(folder: Path, name: str) -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _cannot_download(dataset: NamedData, reason: str) -> str:
    return tr(
        "Cannot download {name}: {reason}. Try again, or set HORNBOOK_DATA to a mirror that works "
        "or to a folder that holds the files from {origin}.",
        name=dataset.name,
        reason=reason,
        origin=dataset.origin,
    )
