"""Where a labelling tool has put things: which files belong to which part, and which picture each one means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hornbook.data.folders import entries, files_under, is_on_disk, part_of
from hornbook.data.images import SUFFIXES
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.files import normalised, read_text

YAML = (".yaml", ".yml")
_OF_YOLO = re.compile(r"""(?m)(^|[{,])[ "']*(names|train)["' ]*:""")
_ANNOTATIONS = (".json", ".xml", ".txt")
# Folders that only part the pictures from their labels.
_PLAIN = {"images", "image", "imgs", "img", "jpegimages"}
_PLAIN |= {"labels", "label", "annotations", "annotation", "xml", "xmls", "json", "jsons"}
# Lists of pictures. One that is in several belongs to the last, so nothing that trains also validates.
_LISTS = {"trainval": "train", "test": "test", "validation": "val", "valid": "val", "val": "val", "train": "train"}

Key = tuple[str, ...]


class Index:
    """Pictures by their paths, less the suffix and such folders as `images`: what they share with their labels."""

    def __init__(self, pictures: Iterable[Path]) -> None:
        self.whole: dict[Key, list[Path]] = defaultdict(list)
        self.endings: dict[Key, list[Path]] = defaultdict(list)
        for picture in pictures:
            self.whole[key := _key(picture)].append(picture)
            for start in range(len(key)):
                self.endings[key[start:]].append(picture)

    def beside(self, path: Path) -> list[Path]:
        return self.whole.get(_key(path), [])

    def nearest(self, path: Path) -> list[Path]:
        """Those whose paths end most like this one, which may be from another computer."""
        key = _key(path)
        endings = (self.endings[key[start:]] for start in range(len(key)) if key[start:] in self.endings)
        found = self.beside(path) or next(endings, [])
        return [picture for picture in found if picture.suffix == path.suffix] or found


def _key(path: Path) -> Key:
    *folders, name = normalised(str(path)).casefold().replace("\\", "/").split("/")
    stem, _, suffix = name.rpartition(".")
    known = f".{suffix}" in SUFFIXES or f".{suffix}" in _ANNOTATIONS
    return (*(folder for folder in folders if folder not in _PLAIN), stem if known else name)


class Layout:
    """The files of one data set, from its folder, a folder or a list of its pictures, its COCO file or its YAML."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.given, self.encoding = path, encoding
        self.path = path = Path(os.path.abspath(path))  # noqa: PTH100 (links stay as they are)
        self.root = path if path.is_dir() else path.parent
        self.files = files_under(self.root)
        for _ in range(2):  # from a folder of labels or of pictures alone, go up to the one that has both
            if self._is_whole() or not _is_inner(self.root):
                break
            self.root = self.root.parent
            usual = (entry for entry in entries(self.root) if entry.is_file() or _is_inner(entry))
            self.files = [file for entry in usual for file in files_under(entry)]
        if path.suffix.lower() in YAML or path == self.root:
            outside = [place for _, place in self._configured() if not place.is_relative_to(self.root)]
            self.files += dict.fromkeys(file for place in outside for file in _with_labels(place))
        self.pictures = [file for file in self.files if file.suffix.lower() in SUFFIXES]
        self.index = Index(self.pictures)

    def _is_whole(self) -> bool:
        suffixes = {file.suffix.lower() for file in self.files}
        return bool(suffixes & SUFFIXES and suffixes & {*_ANNOTATIONS, ".mat"})

    def nearby(self) -> Iterator[Path]:
        """The files that may speak for the whole set: those in it, and those above it if it is a part of one."""
        yield from sorted(self.files, key=lambda file: len(file.parts))
        if part_of(self.root):
            yield from (entry for entry in entries(self.root.parent) if entry.is_file())

    @cached_property
    def config(self) -> tuple[Path, dict[str, Any]]:
        """YOLO's data.yaml, under any name, and its folder. Its `download` is never run."""
        named = self.path.suffix.lower() in YAML
        for file in [self.path] if named else (file for file in self.nearby() if file.suffix.lower() in YAML):
            if _OF_YOLO.search(text := read_text(file, self.encoding)):
                return file.parent, _parsed(text, file)
        return self.root, {}

    def _configured(self) -> Iterator[tuple[str, Path]]:
        """The folders and lists that data.yaml gives for each part, if they can be found."""
        folder, config = self.config
        for name, part in _LISTS.items() if folder.is_relative_to(self.root) else ():
            for entry in places if isinstance(places := config.get(name) or [], list) else [places]:
                words = Path(f"{config.get('path') or '.'}", f"{entry}".replace("\\", "/")).parts
                # As written comes last: in a copy of the set, a whole path would lead back to the original.
                tails = [Path(*words[start:]) for start in range(len(words)) if ".." not in words[start:]]
                guesses = [folder / tail for tail in tails if not tail.is_absolute()] + [folder.joinpath(*words)]
                if found := next(filter(is_on_disk, guesses), None):
                    yield part, Path(os.path.normpath(found))

    @cached_property
    def parts(self) -> dict[Path, str]:
        """The part of each file that has one: by data.yaml, by the names of folders and COCO files, or by lists."""
        whole = self.path == self.root or self.path.suffix.lower() in YAML
        for found in (self._by_config, self._by_names, self._by_lists) if whole else ():
            if "train" in (names := set((parts := found()).values())) and len(names) > 1:
                return parts
        return {}

    def _by_config(self) -> dict[Path, str]:
        return {picture: part for part, place in self._configured() for picture in self._pictures_of(place)}

    def _by_names(self) -> dict[Path, str]:
        files = (file for file in self.files if file.suffix.lower() in (*SUFFIXES, *_ANNOTATIONS))
        return {file: part for file in files if (part := self._named(file))}

    def _named(self, file: Path) -> str | None:
        of_a_part = file.suffix.lower() == ".json" and not self._has_json_for_each
        names = file.parts[len(self.root.parts) : None if of_a_part else -1]
        return next(filter(None, (part_of(Path(name)) for name in reversed(names))), None)

    @cached_property
    def _has_json_for_each(self) -> bool:
        """As from LabelMe, where `test_1.json` is named after a picture, and not after a part."""
        files = [file for file in self.files if file.suffix.lower() == ".json"]
        return 2 * sum(bool(self.index.nearest(file)) for file in files) > len(files)

    def _by_lists(self) -> dict[Path, str]:
        """Pascal VOC's ImageSets/Main, or Darknet's train.txt and val.txt."""
        lists = [file for file in self.files if file.suffix == ".txt" and file.stem.lower() in _LISTS]
        lists = [file for file in lists if file.parent.name == "Main"] or lists
        lists.sort(key=lambda file: list(_LISTS).index(file.stem.lower()))
        return {picture: _LISTS[file.stem.lower()] for file in lists for picture in self._pictures_of(file)}

    def _pictures_of(self, place: Path) -> list[Path]:
        if place.is_dir():
            return [picture for picture in self.pictures if picture.is_relative_to(place)]
        lines = filter(None, map(str.strip, read_text(place, self.encoding).split("\n")))
        return [picture for line in lines for picture in self.index.nearest(self.root / line)]

    def part(self, name: str) -> "Part":
        """One part of a set that is split, or else all that the path names."""
        labels = [file for file in self.files if file.suffix.lower() in _ANNOTATIONS]
        if self.parts:
            pictures = [picture for picture in self.pictures if self.parts.get(picture) == name]
            labels = [file for file in labels if self.parts.get(file, name) == name]
            own = {file for file in labels if file in self.parts}
            return Part(f"{self.given} ({name})", self, pictures, labels, own)
        if self.path == self.root or self.path.suffix.lower() in YAML:
            return Part(str(self.given), self, self.pictures, labels, set(labels))
        named, is_list = self._named(self.path / "*" if self.path.is_dir() else self.path), self.path.suffix == ".txt"
        if not is_list and (own := {file for file in labels if file.is_relative_to(self.path)}):
            pictures = [picture for picture in self.pictures if self._named(picture) == named]
            return Part(str(self.given), self, pictures, sorted(own), own)
        labels = [file for file in labels if not named or self._named(file) in (named, None)]
        pictures = self._pictures_of(self.path) if is_list or self.path.is_dir() else []
        return Part(str(self.given), self, pictures, labels, set())


@dataclass
class Part:
    """What a reader is given."""

    origin: str
    layout: Layout
    pictures: list[Path]
    labels: list[Path]
    """The files that may describe them."""
    own: set[Path]
    """Those of the labels that are of this part alone, wherever their pictures lie."""
    lost: Notes = field(default_factory=Notes)
    """Pictures that are annotated but cannot be used."""
    flaws: Notes = field(default_factory=Notes)
    """Objects that cannot be used."""
    taken: set[Path] = field(default_factory=set)

    @cached_property
    def _pictures(self) -> set[Path]:
        return set(self.pictures)

    def name(self, file: Path) -> str:
        return str(file).removeprefix(f"{self.layout.root}{os.sep}")

    def files(self, suffix: str) -> list[Path]:
        return [file for file in self.labels if file.suffix.lower() == suffix]

    def take(self, found: list[Path], file: Path, mention: str) -> Path | None:
        """The one picture of this part, among those `found`, of which a file of labels speaks."""
        mine = [picture for picture in found if picture in self._pictures]
        if found and not mine and file not in self.own:
            return None  # it is another part's
        if len(found := mine or found) != 1:
            self.lost.skip(mention, "several pictures have this name" if found else "no such picture")
        elif found[0] in self.taken:
            self.lost.skip(mention, "its picture is annotated twice")
        else:
            self.taken.add(found[0])
            return found[0]
        return None

    def pairs(self, files: list[Path]) -> list[tuple[Path, Path]]:
        """Files of labels, each with the picture of its name. Empty if none of them has one."""
        index = self.layout.index
        find = index.beside if any(map(index.beside, files)) else index.nearest
        if not any(map(find, files)):
            return []
        return [(file, picture) for file in files if (picture := self.take(find(file), file, self.name(file)))]


def _is_inner(folder: Path) -> bool:
    """Whether it is named as the folders inside a data set are."""
    return folder.name.lower() in (*_PLAIN, "imagesets", "main") or part_of(folder) is not None


def _with_labels(place: Path) -> Iterator[Path]:
    """The files of a folder of pictures, and of its twin: YOLO's rule is that `images` becomes `labels`."""
    before, images, after = f"{place}{os.sep}".rpartition(f"{os.sep}images{os.sep}")
    for folder in [place, Path(before, "labels", after)] if images else [place]:
        yield from files_under(folder) if folder.is_dir() else []


def _parsed(text: str, file: Path) -> dict[str, Any]:
    """Every value is text, so that classes called `no`, `null` and `007` keep their names."""
    import yaml

    try:
        content = yaml.load(text.expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        problem = getattr(error, "problem", "unreadable")
        raise HornbookError(f"{file}{line}: not valid YAML ({problem}). Correct it, or export it again.") from error
    return content if isinstance(content, dict) else {}
