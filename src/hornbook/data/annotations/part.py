"""One part of a data set, such as its training set, as the reader of a format sees it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hornbook.data.annotations.columns import TABLE_SUFFIXES
from hornbook.data.annotations.layout import DatasetLayout
from hornbook.data.folders import in_order, is_on_disk
from hornbook.data.images import SUFFIXES
from hornbook.data.notes import Notes
from hornbook.i18n import tr

if TYPE_CHECKING:
    from hornbook.data.tables.table import Table


@dataclass
class DatasetPart:
    """A reader claims an image for each of its labels, and lists here what it cannot use.

    Attributes:
        origin: What messages call the part.
        layout: The whole set.
        pictures: The part's image files.
        label_files: The files that may describe them.
        own_label_files: Those of them that belong to this part alone, wherever their images lie.
        skipped_images: Images that are annotated but cannot be used.
        skipped_objects: Objects that cannot be used.
        claimed: The images for which labels have been found.
    """

    origin: str
    layout: DatasetLayout
    pictures: list[Path]
    label_files: list[Path]
    own_label_files: set[Path]
    skipped_images: Notes = field(default_factory=Notes)
    skipped_objects: Notes = field(default_factory=Notes)
    claimed: set[Path] = field(default_factory=set)

    @classmethod
    def of(cls, layout: DatasetLayout, name: str) -> "DatasetPart":
        """Return the named part of a set that is split. Otherwise return all that the user's path names."""
        origin = str(layout.given_path)
        labels = [file for file in layout.files if layout.is_label_file(file)]
        if layout.parts:
            pictures = [picture for picture in layout.pictures if layout.parts.get(picture) == name]
            labels = [file for file in labels if layout.parts.get(file, name) == name]
            own = {file for file in labels if file in layout.parts}
            return cls(f"{origin} ({name})", layout, pictures, labels, own)
        if layout.is_whole_set:
            return cls(origin, layout, layout.pictures, labels, set(labels))

        # The path names a part: by its labels, by its folder of images, or by a list of its images.
        path = layout.path
        part = layout.part_named_by(path / "*" if path.is_dir() else path)
        is_list = path.suffix == ".txt"
        own = {file for file in labels if file.is_relative_to(path)}
        if own and not is_list:
            pictures = [picture for picture in layout.pictures if layout.part_named_by(picture) == part]
            return cls(origin, layout, pictures, in_order(own), own)
        if part:
            labels = [file for file in labels if layout.part_named_by(file) in (part, None)]
        pictures = layout.pictures_in(path) if is_list or path.is_dir() else []
        return cls(origin, layout, pictures, labels, set())

    @cached_property
    def _picture_set(self) -> set[Path]:
        return set(self.pictures)

    def has_any(self, pictures: list[Path]) -> bool:
        """Whether any of these images belongs to this part."""
        return not self._picture_set.isdisjoint(pictures)

    def name(self, file: Path) -> str:
        """What messages call a file: its path inside the set."""
        return str(file).removeprefix(f"{self.layout.root}{os.sep}")

    def files(self, suffix: str) -> list[Path]:
        """The label files that have this suffix."""
        return [file for file in self.label_files if file.suffix.lower() == suffix]

    def tables(self) -> "dict[Path, Table]":
        """The label files that are tables, each with its content."""
        tables = {file: self.layout.table(file) for file in self.label_files if file.suffix.lower() in TABLE_SUFFIXES}
        return {file: table for file, table in tables.items() if table is not None}

    def find(self, file: Path, written: str) -> list[Path]:
        """Return the images that a path in a label file may mean. One outside the set counts if none inside fits."""
        path = file.parent / written.replace("\\", "/")
        found = self.layout.index.nearest(path)
        if not found and path.suffix.lower() in SUFFIXES and is_on_disk(path):
            return [path]
        return found

    def claim_by_path(self, mentions: Sequence[tuple[Path, str]]) -> list[Path | None]:
        """Claim an image for each label file and path that is written in it. Names that match exactly go first."""
        pictures: list[Path | None] = [None] * len(mentions)
        is_exact = [self.layout.index.has_name(Path(written)) for _, written in mentions]
        for index in sorted(range(len(mentions)), key=lambda index: not is_exact[index]):
            file, written = mentions[index]
            pictures[index] = self._claim(self.find(file, written), file, written)
        return pictures

    def claim_by_name(self, files: list[Path]) -> list[tuple[Path, Path]]:
        """Pair each label file with the image that has its name. The list is empty if none of them has one."""
        index = self.layout.index
        find = index.beside if any(map(index.beside, files)) else index.nearest
        if not any(map(find, files)):
            return []
        exact_first = sorted(files, key=lambda file: not index.has_name(file))
        pictures = {file: self._claim(find(file), file, self.name(file)) for file in exact_first}
        return [(file, picture) for file in files if (picture := pictures[file])]

    def _claim(self, candidates: list[Path], file: Path, mention: str) -> Path | None:
        """Claim the one candidate that the label file means, or note why there is none."""
        in_this_part = [picture for picture in candidates if picture in self._picture_set]
        if candidates and not in_this_part and file not in self.own_label_files:
            return None  # The image belongs to another part.
        candidates = in_this_part or candidates
        if not candidates:
            self.skipped_images.skip(mention, tr("no such picture"))
        elif len(candidates) > 1:
            self.skipped_images.skip(mention, tr("several pictures have this name"))
        elif candidates[0] in self.claimed:
            self.skipped_images.skip(mention, tr("its picture is annotated twice"))
        else:
            self.claimed.add(candidates[0])
            return candidates[0]
        return None
