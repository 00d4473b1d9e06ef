"""The layout of a data set: which files it has, and which of them belong to the training, validation and test sets."""

import os
import re
from collections.abc import Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from hornbook.data.annotations.columns import TABLE_SUFFIXES, is_predictions_table, try_annotation_table
from hornbook.data.annotations.index import GENERIC_FOLDERS, LABEL_SUFFIXES, ImageIndex
from hornbook.data.folders import entries, files_under, is_on_disk, part_of
from hornbook.data.images import SUFFIXES
from hornbook.errors import HornbookError
from hornbook.files import read_text
from hornbook.i18n import tr

_YAML_SUFFIXES = (".yaml", ".yml")
_YOLO_KEYS = re.compile(r"""(?m)(^|[{,])[ "']*(names|train)["' ]*:""")
# The part that each list of images names. An image in several lists belongs to the last, so it never leaks.
_PART_OF_LIST = {
    "trainval": "train",
    "test": "test",
    "validation": "val",
    "valid": "val",
    "val": "val",
    "train": "train",
}


class DatasetLayout:
    """The files of one data set.

    Args:
        path: The set's folder, a folder or a list of its images, its COCO file, or its YAML file.
        encoding: That of its text files, if the user gave one.
    """

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.given_path = path
        self.encoding = encoding
        self.path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow links)
        self.table = cache(partial(try_annotation_table, encoding=encoding))
        """Returns a file's table, or None if it is not a table of annotations."""
        self.root = self.path if self.path.is_dir() else self.path.parent
        self.files = files_under(self.root)
        self._climb_to_root()
        if self.is_whole_set:
            outside = [place for _, place in self._configured_places() if not place.is_relative_to(self.root)]
            self.files += dict.fromkeys(file for place in outside for file in _images_and_labels(place))
        prediction_folders = [file.parent for file in self.files if self.is_predictions_file(file)]
        pictures = (file for file in self.files if file.suffix.lower() in SUFFIXES)
        self.pictures = [picture for picture in pictures if not any(map(picture.is_relative_to, prediction_folders))]
        self.index = ImageIndex(self.pictures)

    @property
    def is_whole_set(self) -> bool:
        """Whether the user's path names the whole set, and not only one part of it."""
        return self.path == self.root or self.path.suffix.lower() in _YAML_SUFFIXES

    def _climb_to_root(self) -> None:
        """From a folder that has only labels or only images, go up to the one that has both."""
        for _ in range(2):
            if self._has_images_and_labels() or not _is_inner_folder(self.root):
                return
            self.root = self.root.parent
            relevant = (entry for entry in entries(self.root) if entry.is_file() or _is_inner_folder(entry))
            self.files = [file for entry in relevant for file in files_under(entry)]

    def _has_images_and_labels(self) -> bool:
        suffixes = {file.suffix.lower() for file in self.files}
        if suffixes.isdisjoint(SUFFIXES):
            return False
        return not suffixes.isdisjoint([*LABEL_SUFFIXES, ".mat"]) or any(map(self.is_label_file, self.files))

    def is_predictions_file(self, file: Path) -> bool:
        """Whether it is the table in a folder that `predict` wrote. The images there have their boxes drawn on them."""
        if file.name != "results.csv" or not file.with_suffix(".json").exists():
            return False
        table = self.table(file)
        return table is not None and is_predictions_table(table)

    def is_label_file(self, file: Path) -> bool:
        """Whether it may hold annotations."""
        suffix = file.suffix.lower()
        return suffix in LABEL_SUFFIXES or (suffix in TABLE_SUFFIXES and self.table(file) is not None)

    def nearby_files(self) -> Iterator[Path]:
        """Yield the files that may describe the whole set: its own, and if it is a part of a set, those above it."""
        yield from sorted(self.files, key=lambda file: len(file.parts))
        if part_of(self.root):
            yield from (entry for entry in entries(self.root.parent) if entry.is_file())

    def pictures_in(self, place: Path) -> list[Path]:
        """Return the images in a folder, or those that a text file lists."""
        if place.is_dir():
            return [picture for picture in self.pictures if picture.is_relative_to(place)]
        lines = [line.strip() for line in read_text(place, self.encoding).split("\n")]
        return [picture for line in lines if line for picture in self.index.nearest(self.root / line)]

    # YOLO's data.yaml

    @property
    def config(self) -> dict[str, Any]:
        """The content of YOLO's data.yaml, whatever the file is called. Its `download` script is never run."""
        _, content = self._config_folder_and_content
        return content

    @cached_property
    def _config_folder_and_content(self) -> tuple[Path, dict[str, Any]]:
        files = [self.path] if self.path.suffix.lower() in _YAML_SUFFIXES else self.nearby_files()
        for file in files:
            if file.suffix.lower() in _YAML_SUFFIXES:
                text = read_text(file, self.encoding)
                if _YOLO_KEYS.search(text):
                    return file.parent, _parse_yaml(text, file)
        return self.root, {}

    def _configured_places(self) -> Iterator[tuple[str, Path]]:
        """Yield each part with each folder or list that data.yaml gives for it, if that can be found."""
        folder, config = self._config_folder_and_content
        if not folder.is_relative_to(self.root):
            return
        for key, part in _PART_OF_LIST.items():
            places = config.get(key) or []
            for place in places if isinstance(places, list) else [places]:
                written = Path(str(config.get("path") or "."), str(place).replace("\\", "/"))
                if found := _find_from(folder, written):
                    yield part, found

    # The parts

    @cached_property
    def parts(self) -> dict[Path, str]:
        """The part of each file that has one. It comes from data.yaml, from the names of files, or from lists."""
        if not self.is_whole_set:
            return {}
        for find_parts in (self._parts_by_config, self._parts_by_name, self._parts_by_list):
            parts = find_parts()
            names = {part for file, part in parts.items() if self._can_define_a_part(file)}
            if "train" in names and len(names) > 1:
                return parts
        return {}

    def _parts_by_config(self) -> dict[Path, str]:
        return {picture: part for part, place in self._configured_places() for picture in self.pictures_in(place)}

    def _parts_by_name(self) -> dict[Path, str]:
        parts = {}
        for file in self.files:
            if file.suffix.lower() in SUFFIXES or self.is_label_file(file):
                part = self.part_named_by(file)
                if part:
                    parts[file] = part
        return parts

    def _parts_by_list(self) -> dict[Path, str]:
        """Use Pascal VOC's ImageSets/Main, or Darknet's train.txt and val.txt."""
        lists = [file for file in self.files if file.suffix == ".txt" and file.stem.lower() in _PART_OF_LIST]
        lists = [file for file in lists if file.parent.name == "Main"] or lists
        lists.sort(key=lambda file: list(_PART_OF_LIST).index(file.stem.lower()))
        return {picture: _PART_OF_LIST[file.stem.lower()] for file in lists for picture in self.pictures_in(file)}

    def part_named_by(self, file: Path) -> str | None:
        """Return the part that a file's path names, such as `val` for val2017/1.jpg. The innermost name counts."""
        names = file.parts[len(self.root.parts) :]
        if file.suffix.lower() not in self._suffixes_of_whole_parts:
            names = names[:-1]
        for name in reversed(names):
            if part := part_of(Path(name)):
                return part
        return None

    @cached_property
    def _suffixes_of_whole_parts(self) -> set[str]:
        """The suffixes of files that may be named after a part. LabelMe's `test_1.json` is named after an image."""
        suffixes = set(TABLE_SUFFIXES)
        for suffix in (".json", ".xml"):
            files = [file for file in self.files if file.suffix.lower() == suffix]
            sample = files[:: 1 + len(files) // 100]
            named_after_images = [file for file in sample if self.index.nearest(file)]
            if len(named_after_images) <= len(sample) / 2:
                suffixes.add(suffix)
        return suffixes

    def _can_define_a_part(self, file: Path) -> bool:
        """A table such as train_labels.csv is often made from other labels, and then it is those that are read."""
        return file.suffix.lower() not in TABLE_SUFFIXES or not self._has_labels_besides_tables

    @cached_property
    def _has_labels_besides_tables(self) -> bool:
        files = [file for file in self.files if file.suffix.lower() in LABEL_SUFFIXES]
        if any(map(self.index.nearest, files)):
            return True
        return any(file.suffix.lower() == ".json" and b'"categories"' in file.read_bytes() for file in files)


def _is_inner_folder(folder: Path) -> bool:
    """Whether it is named as the folders inside a data set are."""
    return folder.name.lower() in (*GENERIC_FOLDERS, "imagesets", "main") or part_of(folder) is not None


def _find_from(folder: Path, written: Path) -> Path | None:
    """Find a path that may have been written on another computer, by looking for each of its endings in a folder.

    The path as written is tried last, because in a copy of the set it would lead back to the original.
    """
    names = written.parts
    endings = [Path(*names[start:]) for start in range(len(names)) if ".." not in names[start:]]
    guesses = [folder / ending for ending in endings if not ending.is_absolute()] + [folder / written]
    return next((Path(os.path.normpath(guess)) for guess in guesses if is_on_disk(guess)), None)


def _images_and_labels(place: Path) -> Iterator[Path]:
    """Yield the files in a folder of images, and in the folder of their labels: YOLO turns `images` into `labels`."""
    before, images, after = f"{place}{os.sep}".rpartition(f"{os.sep}images{os.sep}")
    folders = [place, Path(before, "labels", after)] if images else [place]
    for folder in folders:
        if folder.is_dir():
            yield from files_under(folder)


def _parse_yaml(text: str, file: Path) -> dict[str, Any]:
    """Every value is read as text, so that classes called `no`, `null` and `007` keep their names."""
    import yaml

    try:
        content = yaml.load(text.expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = tr(", line {line}", line=mark.line + 1) if mark else ""
        problem = getattr(error, "problem", "unreadable")
        raise HornbookError(
            tr(
                "{file}{line}: not valid YAML ({problem}). Correct it, or export it again.",
                file=file,
                line=line,
                problem=problem,
            )
        ) from error
    return content if isinstance(content, dict) else {}
