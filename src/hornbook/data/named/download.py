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
from hornbook.files import as_path, replacing
from hornbook.i18n import tr
from hornbook.shell import setting_of

_FILE_HOST = "https://raw.githubusercontent.com"
_ARCHIVE_HOST = "https://codeload.github.com"


def obtain(dataset: NamedData, folder: Path) -> None:
    """Write the files of a data set into a folder. HORNBOOK_DATA may name a mirror or a local folder."""
    if source := local_source():
        _copy(dataset, source, folder)
    else:
        _download(dataset, folder)
    if not is_whole(dataset, folder):
        raise _no_exact_copy(dataset)


def obtain_archive(dataset: NamedData, url: str, md5: str, folder: Path) -> None:
    """The same for one archive of a data set of torchvision's, whose own download would wait for ever."""
    path = folder / url.rpartition("/")[2]
    if path.is_file() and _checksum(path, "md5") == md5:
        return
    with replacing(path) as partial:
        partial.write_bytes(b"")
        if source := local_source():
            archives = (file for file in files_under(source.absolute()) if file.suffix == path.suffix)
            if copy := next((file for file in archives if _checksum(file, "md5") == md5), None):
                shutil.copyfile(copy, partial)
        else:
            _retrieve(dataset, mirrored(dataset, url), partial)
        if _checksum(partial, "md5") != md5:
            raise _no_exact_copy(dataset)


def local_source() -> Path | None:
    """The folder that HORNBOOK_DATA names, if it names one."""
    place = os.environ.get("HORNBOOK_DATA", "")
    return as_path(place) if place and not _mirror() else None


def addresses(dataset: NamedData) -> list[str]:
    """The address of a pinned data set's archive, or of each of its files."""
    if dataset.archive:
        return [f"{_mirror() or _ARCHIVE_HOST}/{dataset.repository}/zip/{dataset.commit}"]
    commit = f"{_mirror() or _FILE_HOST}/{dataset.repository}/{dataset.commit}"
    return [f"{commit}/{quote(file.path)}" for file in dataset.files]


def mirrored(dataset: NamedData, url: str) -> str:
    """The address from which an archive of torchvision's is fetched."""
    return f"{_mirror()}/{dataset.name}/{url.rpartition('/')[2]}" if _mirror() else url


def mirror_advice() -> str:
    """The cures for a host that cannot be reached."""
    return tr(
        "Try again, or name a mirror that you trust or a folder that holds the files: {command}",
        command=setting_of("HORNBOOK_DATA", "MIRROR_OR_FOLDER"),
    )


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


def _checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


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


def _mirror() -> str:
    place = os.environ.get("HORNBOOK_DATA", "")
    return place.rstrip("/") if place.startswith(("http://", "https://")) else ""


def _download(dataset: NamedData, folder: Path) -> None:
    if dataset.archive is None:
        for file, url in zip(dataset.files, addresses(dataset), strict=True):
            _retrieve(dataset, url, _new_file(folder, file.name))
        return
    zipped = folder.with_suffix(".zip")
    _retrieve(dataset, addresses(dataset)[0], zipped)
    try:
        _unpack(dataset.archive, zipped, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _cannot_download(dataset, tr("the archive is damaged")) from error


def _retrieve(dataset: NamedData, url: str, path: Path) -> None:
    from hornbook.data.download import download
    from hornbook.data.network import NetworkFailure, new_client

    try:
        with new_client() as client:
            download(client, url, path, dataset.name)
    except NetworkFailure as failure:
        raise _cannot_download(dataset, str(failure)) from failure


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


def _no_exact_copy(dataset: NamedData) -> HornbookError:
    if source := local_source():
        return HornbookError(
            tr(
                "{folder} holds no exact copy of {name}. Put its files there, or unset HORNBOOK_DATA to download it.",
                folder=source,
                name=dataset.name,
            )
        )
    return _cannot_download(dataset, tr("the checksum is wrong"))


def _cannot_download(dataset: NamedData, reason: str) -> HornbookError:
    values = {"name": dataset.name, "origin": dataset.origin, "reason": reason, "advice": mirror_advice()}
    return HornbookError(tr("Cannot download {name} ({origin}): {reason}. {advice}", **values))
