"""Pictures with sentences that describe them, from wherever the user has them."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.folders import entries, existing, files_under, find_parts, in_order, part_of, unwrapped
from hornbook.data.images import is_picture
from hornbook.data.images.cache import Stored
from hornbook.data.images.decode import Frame, Pixels, Source
from hornbook.data.images.pictures import Pictures
from hornbook.data.images.reader import is_dataset, picture_files, picture_of
from hornbook.data.images.tiff import pages
from hornbook.data.notes import Notes
from hornbook.data.splits import Indices
from hornbook.data.tables import is_table
from hornbook.errors import HornbookError
from hornbook.files import normalised, read_text
from hornbook.i18n import tr

_OF_CAPTIONS = re.compile(r"(?i)caption|token|metadata")  # a file's name
_OF_ANNOTATIONS = re.compile(r"(?i)annotation|caption|text")  # the name of a folder that lies beside the pictures


@dataclass(eq=False)
class Captioned:
    """Pictures, each with one or more captions.

    A picture's label is its index, which finds its captions after the pictures that cannot be read are left out.
    """

    pictures: Pictures
    captions: list[list[str]]

    def __post_init__(self) -> None:
        self.notes: Notes = self.pictures.notes

    @classmethod
    def of(cls, origin: str, sources: Any, names: list[str], captions: list[list[str]], notes: Notes) -> "Captioned":
        """Make it from each picture's source, name and captions."""
        return cls(Pictures(origin, sources, list(range(len(names))), names, notes), captions)

    def __len__(self) -> int:
        return len(self.captions)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.pictures.content, self.captions]).encode()).hexdigest()

    def decoded(self, frame: Frame) -> tuple[Pixels | Stored, list[list[str]]]:
        """The pixels of the pictures that can be read, and their captions."""
        decoded = self.pictures.decoded(frame)
        return decoded.pixels, [self.captions[number] for number in np.array(decoded.labels, int)]

    def subset(self, items: Indices, notes: Notes) -> "Captioned":
        """Some of the pictures with their captions."""
        pictures = self.pictures.subset(items)
        captions = [self.captions[item] for item in items]
        return Captioned.of(pictures.origin, pictures.sources, pictures.names, captions, notes)


def read_captioned(source: object, encoding: str | None = None, part: str = "train") -> Captioned:
    """Read a file of captions, a folder that holds one, or pictures that each have a text file of their name.

    From Python the source may also be a frame, a pair (pictures, captions), or a list or Dataset of pairs. Of a folder
    that is already split, `part` is read.
    """
    if isinstance(source, Captioned):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_listing(source, Path(), encoding) if hasattr(source, "columns") else _from_memory(source)
    path = existing(Path(unwrapped(source)))
    if parts := caption_parts(path):
        return read_captioned(parts.get(part) or parts["test"], encoding)
    if not path.is_dir():
        return _from_listing(path, _pictures_folder(path), encoding)
    files = _caption_files(path)
    if len(files) > 1:
        raise HornbookError(
            tr(
                "{path} holds several files of captions ({name}, {other_name}). Name one.",
                path=path,
                name=files[0].name,
                other_name=files[1].name,
            )
        )
    if not files:
        return _from_text_files(path, encoding)
    from hornbook.data.images.listed import note_unlisted

    captioned = _from_listing(files[0], path, encoding)
    note_unlisted(path, captioned.pictures.sources, captioned.notes)
    return captioned


def caption_parts(source: object) -> dict[str, Path]:
    """The "train", "val" and "test" parts of a folder that is split, by its files of captions or else by folders."""
    if not isinstance(source, str | os.PathLike):
        return {}
    folder = existing(Path(unwrapped(source)))
    if not folder.is_dir():
        return {}
    files = _caption_files(folder)
    parts = {}
    for file in files:
        if part := part_of(file):
            parts[part] = file
    each_file_is_a_part = len(parts) == len(files) > 1
    return parts if each_file_is_a_part and "train" in parts else find_parts(folder)


def _pictures_folder(file: Path) -> Path:
    """The folder of a file of captions, or the one above if that holds only annotations, as COCO's does."""
    folder = file.absolute().parent
    has_only_annotations = _OF_ANNOTATIONS.search(folder.name) and not any(map(is_picture, files_under(folder)))
    return folder.parent if has_only_annotations else file.parent


def _caption_files(folder: Path) -> list[Path]:
    """The files here or in a folder of annotations that are named as captions. If there are none, the tables."""
    inside = entries(folder)
    candidates = inside.copy()
    for entry in inside:
        if entry.is_dir() and _OF_ANNOTATIONS.search(entry.name):
            candidates += entries(entry)
    files = [entry for entry in candidates if not is_picture(entry) and entry.is_file()]
    return [file for file in files if _OF_CAPTIONS.search(file.name)] or [file for file in files if is_table(file)]


def _from_listing(source: object, folder: Path, encoding: str | None) -> Captioned:
    from hornbook.data.images.caption_files import read_captions  # polars is loaded only for a file of captions

    notes = Notes()
    origin = str(source) if isinstance(source, Path) else "the data"
    by_picture: dict[Path, list[str]] = {}
    for picture, caption in read_captions(source, folder, encoding, notes):
        by_picture.setdefault(picture, []).append(caption)
    notes.check_enough(sum(map(len, by_picture.values())), origin)
    return _collect(origin, ((picture, picture.name, texts) for picture, texts in by_picture.items()), notes)


def _from_text_files(folder: Path, encoding: str | None) -> Captioned:
    """`cat.jpg` is described by the lines of `cat.txt`."""
    text_files = {picture: picture.with_suffix(".txt") for picture in picture_files(folder, Notes())}
    if not any(file.is_file() for file in text_files.values()):
        raise HornbookError(
            tr(
                "{folder} has no captions. Add captions.txt, with a picture's name, a tab and a caption on each "
                "line; or name the file that has them.",
                folder=folder,
            )
        )
    described = []
    for picture, file in text_files.items():
        lines = read_text(file, encoding).split("\n") if file.is_file() else []
        described.append((picture, str(picture.relative_to(folder)), lines))
    notes = Notes()
    for file in in_order({*files_under(folder)} - {*text_files, *text_files.values()}):
        notes.skip(file.relative_to(folder), tr("neither a picture nor the captions of one"))
    return _collect(str(folder), described, notes)


def _from_memory(source: Any) -> Captioned:
    if isinstance(source, tuple) and len(source) == 2 and all(hasattr(part, "__len__") for part in source):
        if len(source[0]) != len(source[1]):
            raise HornbookError(
                tr(
                    "There are {count:,} pictures, and captions for {other_count:,}.",
                    count=len(source[0]),
                    other_count=len(source[1]),
                )
            )
        source = list(zip(*source, strict=True))
    if not (is_dataset(source) or isinstance(source, list)):
        raise HornbookError(
            tr("Captioned pictures are a path or pairs (picture, captions), not {name}.", name=type(source).__name__)
        )
    return _collect("the data", _pairs(source), Notes())


def _pairs(source: Any) -> Iterator[tuple[Source, str, Sequence[str]]]:
    for item in range(len(source)):
        pair = source[item]
        texts = pair[1] if isinstance(pair, tuple | list) and len(pair) == 2 else None
        if isinstance(texts, str):
            texts = [texts]
        if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
            raise HornbookError(
                tr("Item {item} of the data must be a pair: a picture, and a caption or a list of them.", item=item)
            )
        yield picture_of(source, item), f"picture {item}", texts


def _collect(origin: str, described: Iterable[tuple[Source, str, Sequence[str]]], notes: Notes) -> Captioned:
    """Gather each picture's source, name and captions. Every page of a TIFF file gets the captions of that file."""
    sources = []
    names = []
    captions = []
    uncaptioned = Notes()
    for source, name, texts in described:
        tidied = [normalised(" ".join(text.split())) for text in texts if text.strip()]
        if tidied:
            for page_name, page in pages(name, source):
                sources.append(page)
                names.append(page_name)
                captions.append(tidied)
        else:
            uncaptioned.skip(name, tr("no caption"))
    uncaptioned.check_enough(len(names), origin)
    notes.say(
        tr(
            "Read {captions:,} captions of {count:,} pictures from {origin}.",
            captions=sum(map(len, captions)),
            count=len(names),
            origin=origin,
        )
    )
    return Captioned.of(origin, sources, names, captions, notes + uncaptioned)
