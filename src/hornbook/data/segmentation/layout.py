"""Pairing images with their masks, under the folder names that data sets and labelling tools use.

Take from a path the words that only say "image", "mask" or which part it is in, and what is left is the same for an
image and its mask. That one rule covers `train/images` with `train/masks`, `images/train` with `annotations/train`,
`train` with `trainannot`, and `1.jpg` beside `1_mask.png`.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hornbook.data.folders import entries, files_under
from hornbook.data.images import is_picture
from hornbook.data.notes import Notes
from hornbook.files import normalised, read_text
from hornbook.i18n import tr

_IMAGE = "(?:jpeg|png)?images?|imgs?|pictures?|photos?|frames?|rgb|imgdir|图片|图像"
_OBJECT_MASK = "segmentationobject(?:png)?|instances?|instancemasks?|pedmasks"
_MASK = (
    f"{_OBJECT_MASK}|masks?|labels?|annotations?|annots?|anndir|gts?|groundtruth|segmentations?|segs?|trimaps?"
    "|segmentationclass(?:png)?|标签|标注|掩码"
)
_PART = "(?:train(?:ing)?|val(?:id|idation)?|dev|test(?:ing)?)"
_FOLDER = re.compile(rf"(?P<before>{_PART})?(?:(?P<mask>{_MASK})|{_IMAGE})?(?P<after>{_PART})?")
_AFFIX = re.compile(rf"^(?:{_MASK}|{_IMAGE})[-_. ]?(?=\d)|[-_. ](?:{_MASK}|{_IMAGE}|l)$")
_MASK_FILE = re.compile(rf"^(?:{_MASK})[-_. ]?\d|[-_. ](?:{_MASK})$")
_VOC_LISTS = {"test.txt": "test", "validation.txt": "val", "val.txt": "val", "train.txt": "train"}

WHOLE = "whole"
"""The name of the one part of a set that is not split."""


@dataclass
class PairedFiles:
    """The image files of one part, and the mask file of each."""

    root: Path
    """The folder that holds both the images and the masks."""
    images: list[Path] = field(default_factory=list)
    masks: list[Path] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)

    def among(self, images: set[Path]) -> "PairedFiles":
        """The pairs whose image is one of these."""
        kept = [index for index, image in enumerate(self.images) if image in images]
        return PairedFiles(self.root, [self.images[index] for index in kept], [self.masks[index] for index in kept])

    @property
    def numbers_objects(self) -> bool:
        """Whether the name of the masks' folder says that each value is one object."""
        return bool(self.masks) and all(_parse_path(mask, self.root).numbers_objects for mask in self.masks)

    def class_file_folders(self) -> list[Path]:
        """Where a class file may be: from the masks' folder up to the root, and above a root such as `train`."""
        folders = []
        if self.masks:
            folders = [folder for folder in self.masks[0].parents if folder.is_relative_to(self.root)]
        if _parse_folder(self.root.resolve().name):
            folders.append(self.root.resolve().parent)
        return folders


class _Folder(NamedTuple):
    """What a folder's name, such as `train_masks`, says of its files."""

    part: str | None
    mask_word: str | None


@dataclass(frozen=True)
class _File:
    """What a file's path says of it."""

    path: Path
    part: str
    other_folders: tuple[str, ...]
    """The folders whose names give neither its part nor whether it is a mask."""
    mask_word: str | None
    """The word in a folder's name that makes it a mask."""

    @property
    def numbers_objects(self) -> bool:
        return bool(re.fullmatch(_OBJECT_MASK, self.mask_word or ""))

    @property
    def key(self) -> tuple[object, ...]:
        """What an image and its mask have in common, if their names are the same."""
        return self.part, self.other_folders, normalised(self.path.stem).lower()

    @property
    def short_key(self) -> tuple[object, ...]:
        """The same without such affixes as `_mask`."""
        return self.part, self.other_folders, _AFFIX.sub("", normalised(self.path.stem).lower())


def find_paired_files(
    folder: Path, prefer_objects: bool = False, encoding: str | None = None
) -> dict[str, PairedFiles]:
    """Pair the files of each part: "train", "val", "test" or `WHOLE`. The result is empty if there are no masks.

    In Pascal VOC an image has both a mask of classes and a mask of objects. `prefer_objects` chooses between them.
    """
    if not folder.is_dir():
        return {}
    root, folders = _with_mask_folders(folder)
    files = [_parse_path(path, root) for inner in folders for path in files_under(inner) if is_picture(path)]
    masks = _masks_among(files)
    listed_parts = _voc_lists(root, encoding)
    if not masks:
        return {}
    masks.sort(key=lambda mask: mask.numbers_objects == prefer_objects)  # of two masks with one key, the later wins
    mask_of = {mask.short_key: mask for mask in masks} | {mask.key: mask for mask in masks}

    parts = defaultdict[str, PairedFiles](lambda: PairedFiles(root))
    are_masks = set(masks)
    paired_keys = set()
    for image in (file for file in files if file not in are_masks):
        mask = mask_of.get(image.key) or mask_of.get(image.short_key)
        if listed_parts and not mask and image.path.stem not in listed_parts:
            continue  # Pascal VOC has masks for only some of its images
        part = parts[listed_parts.get(image.path.stem, image.part)]
        if mask:
            part.images.append(image.path)
            part.masks.append(mask.path)
            paired_keys.add(mask.key)
        else:
            part.notes.skip(image.path.relative_to(root), tr("a picture with no mask"))
    for mask in masks:
        if mask.key not in paired_keys and not listed_parts:
            parts[mask.part].notes.skip(mask.path.relative_to(root), tr("a mask with no picture"))
    return dict(parts)


def choose_part(parts: dict[str, PairedFiles], wanted: str) -> PairedFiles:
    """The part that is wanted, or the nearest thing to it. A part without masks is the last resort."""
    in_order = [parts[name] for name in (wanted, WHOLE, "val", "test", "train") if name in parts]
    return next((part for part in in_order if part.masks), in_order[0])


def _parse_folder(name: str) -> _Folder | None:
    """The result is None for a name that has other words than those for images, masks and parts."""
    match = _FOLDER.fullmatch(re.sub(r"[-_. ]", "", name.lower()))
    if match is None:
        return None
    word = match["before"] or match["after"]
    if word is None:
        return _Folder(None, match["mask"])
    part = next((part for part in ("train", "test") if word.startswith(part)), "val")
    return _Folder(part, match["mask"])


def _parse_path(path: Path, root: Path) -> _File:
    part = WHOLE
    other_folders = []
    mask_word = None
    for name in path.relative_to(root).parts[:-1]:
        if folder := _parse_folder(name):
            part = folder.part or part
            mask_word = folder.mask_word or mask_word
        else:
            other_folders.append(name)
    return _File(path, part, tuple(other_folders), mask_word)


def _masks_among(files: list[_File]) -> list[_File]:
    """Masks are told by their folders, or else by their names, or else as a PNG beside a JPEG of the same name."""
    if masks := [file for file in files if file.mask_word]:
        return masks
    if masks := [file for file in files if _MASK_FILE.search(file.path.stem.lower())]:
        return masks
    jpegs = {file.key for file in files if file.path.suffix.lower() in (".jpg", ".jpeg")}
    return [file for file in files if file.path.suffix.lower() == ".png" and file.key in jpegs]


def _with_mask_folders(folder: Path) -> tuple[Path, list[Path]]:
    """The root, and the folders to read. A folder of images alone, such as `images/test`, has its masks beside it."""
    if folder.name in ("", ".."):
        folder = folder.resolve()
    for level in (folder, folder.parent):
        own = _parse_folder(level.name)
        if own is None or own.mask_word:
            break
        mask_folders = []
        for sibling in entries(level.parent):
            other = _parse_folder(sibling.name)
            candidate = sibling / folder.relative_to(level)
            if other and other.mask_word and other.part == own.part and candidate.is_dir():
                mask_folders.append(candidate)
        if mask_folders:
            return level.parent, [folder, *mask_folders]
    return folder, [folder]


def _voc_lists(root: Path, encoding: str | None) -> dict[str, str]:
    """The part of each image that Pascal VOC's lists name, by the stem of its file."""
    folder = root / "ImageSets" / "Segmentation"
    files = {path.name.lower(): path for path in entries(folder)} if folder.is_dir() else {}
    parts = {}
    for name, part in _VOC_LISTS.items():
        if name in files:
            for line in read_text(files[name], encoding).splitlines():
                parts[Path(line.strip()).name] = part
    return parts
