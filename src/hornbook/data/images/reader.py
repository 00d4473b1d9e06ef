"""Labelled images, from wherever the user has them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hornbook.data.folders import entries, existing, files_under, find_parts, is_on_disk, unwrapped
from hornbook.data.images import is_picture
from hornbook.data.images.decode import Source, Unreadable
from hornbook.data.images.idx import find_idx, read_idx
from hornbook.data.images.opening import as_array, channels_last
from hornbook.data.images.pictures import ANY_COLUMN, Label, LabelColumn, Pictures
from hornbook.data.images.published import is_named, read_digits, read_named
from hornbook.data.label_sets import from_memory
from hornbook.data.notes import Notes
from hornbook.data.tables import is_table
from hornbook.errors import HornbookError
from hornbook.files import as_path, normalised
from hornbook.i18n import tr


def read_pictures(
    source: object, part: str = "train", *, column: LabelColumn = ANY_COLUMN, encoding: str | None = None
) -> Pictures:
    """Read class folders, a table of paths, IDX files, a set's name, a pair (images, labels), or a torch Dataset.

    Of a source that is already split, `part` is read: "train", or "val", for which a test set may stand.
    """
    if isinstance(source, Pictures):
        return source
    if is_named(source):
        return _from_arrays(str(source), *read_named(str(source), part == "train"))
    if not isinstance(source, str | os.PathLike):
        return _from_table(source, column, encoding) if hasattr(source, "columns") else _from_memory(source, column)
    path = existing(Path(unwrapped(source)))
    if files := find_idx(path):
        file = files.get(part) or next(iter(files.values()))
        return _from_arrays(str(file), *read_idx(file))
    if parts := find_parts(path):
        return read_pictures(parts.get(part) or parts["test"], column=column, encoding=encoding)
    if table := _table_at(path):
        return _from_table(table, column, encoding, path if path.is_dir() else None)
    return _from_class_folders(path)


def training_and_val(source: object, val: object) -> tuple[object, object]:
    """What to read for training and for validation. Unless `val` is given, a published test set validates."""
    source = unwrapped(source)
    if is_published_split(source):
        return read_pictures(source), source if val is None else val
    return source, val


def is_published_split(source: object) -> bool:
    """Whether this is a data set by name or of IDX files, whose test set serves for validation."""
    return is_named(source) or (_is_path(source) and len(find_idx(as_path(str(source)))) == 2)


def holds_pictures(source: object) -> bool:
    """Sniff whether a path or some data in memory is a set of images."""
    if _is_path(source):
        path = as_path(str(source))
        files = list(_a_few_files(path))
        return bool(find_idx(path)) or 2 * sum(map(is_picture, files)) > len(files)
    if isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], str):
        first = source[0][0] if isinstance(source[0], list) and source[0] else None
        if isinstance(first, str | Path):
            return is_picture(Path(first))
        return getattr(source[0], "ndim", 0) > 2 or getattr(first, "ndim", 0) > 1 or isinstance(first, Image.Image)
    return is_named(source) or isinstance(source, Pictures) or is_dataset(source)


def sample_pictures() -> Pictures:
    """The built-in sample of handwritten digits."""
    return _from_arrays(tr("the built-in digits"), *read_digits())


def picture_files(folder: Path, notes: Notes, root: Path | None = None) -> list[Path]:
    """The files under a folder that may be images, by their suffix or the lack of one. The rest are noted."""
    files = []
    for file in files_under(folder):
        if is_picture(file) or not file.suffix:
            files.append(file)
        else:
            notes.skip(file.relative_to(root) if root else file, tr("not a picture"))
    return files


def _table_at(path: Path) -> Path | None:
    """The file, if it is a table; or a folder's one table, unless that lies beside class folders."""
    if not path.is_dir():
        return path if is_table(path) else None
    inside = entries(path)
    tables = [entry for entry in inside if is_table(entry) and entry.is_file()]
    return tables[0] if len(tables) == 1 and sum(entry.is_dir() for entry in inside) < 2 else None


def _from_table(source: object, column: LabelColumn, encoding: str | None, folder: Path | None = None) -> Pictures:
    """`folder` is the table's, if the user named that and so may expect all its images to be used."""
    from hornbook.data.images.listed import note_unlisted, read_listed  # polars is loaded only for a table

    images = read_listed(source, column, encoding)
    if folder:
        note_unlisted(folder, images.sources, images.notes)
    return images


def _from_class_folders(root: Path) -> Pictures:
    if not root.is_dir():
        raise HornbookError(
            tr("{root} is one file. Name a folder of class folders, or a table of paths and labels.", root=root)
        )
    images = Pictures(str(root), [], [], [])
    prefix_length = len(str(root / "x")) - 1  # slicing a string is much faster than `relative_to`
    for entry in entries(root):
        if not entry.is_dir():
            images.notes.skip(entry.name, tr("not in a class's folder"))
            continue
        files = picture_files(entry, images.notes, root)
        if not files:
            images.notes.skip(entry.name, tr("a folder with no pictures"))
        label = normalised(entry.name)
        for file in files:
            images.add(str(file)[prefix_length:], file, label)
    if not images:
        raise HornbookError(
            tr(
                "{root} has no class folders with pictures. "
                "Lay it out as {name}/cat/1.jpg, {name}/dog/2.jpg, or name a table of paths and labels.",
                root=root,
                name=root.name,
            )
        )
    return images


def _from_memory(source: Any, column: LabelColumn) -> Pictures:
    if isinstance(source, tuple) and len(source) == 2 and all(hasattr(part, "__len__") for part in source):
        return _from_arrays(tr("the pictures in memory"), source[0], source[1], column)
    if not (is_dataset(source) or isinstance(source, list)):
        raise HornbookError(
            tr(
                "Pictures are a path, a pair (pictures, labels) or a torch Dataset, not {name}.",
                name=type(source).__name__,
            )
        )
    labels = []
    for item in range(len(source)):
        pair = source[item]
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise HornbookError(
                tr(
                    "Item {item} of the data must be a pair (picture, label), not {name}.",
                    item=item,
                    name=type(pair).__name__,
                )
            )
        labels.append(pair[1])
    if names := getattr(source, "classes", None):
        labels = [_named(label, names) for label in labels]
    return _from_arrays("the Dataset", [picture_of(source, item) for item in range(len(source))], labels, column)


def _named(label: Any, names: Sequence[str]) -> Any:
    """A Dataset's label is a name, an index into its `classes`, or several as a list or a multi-hot vector."""
    values = as_array(label)
    if values.dtype.kind not in "biuf":
        return label
    if values.size == 1 and not isinstance(label, list):
        return names[int(label)]
    is_multi_hot = len(values) == len(names) and values.max() <= 1
    return [names[int(index)] for index in (np.flatnonzero(values) if is_multi_hot else values)]


def picture_of(dataset: Any, item: int) -> Source:
    """A source that fetches a Dataset's image when it is needed, so that they are never all in memory."""

    def fetch() -> Source:
        example = dataset[item]
        return example[0] if isinstance(example, tuple | list) else example

    return fetch


def _from_arrays(origin: str, images: Any, labels: Any, column: LabelColumn = ANY_COLUMN) -> Pictures:
    if len(images) != len(labels) or not len(labels):
        raise HornbookError(
            tr(
                "{origin}: there are {count:,} pictures and {other_count:,} labels.",
                origin=origin,
                count=len(images),
                other_count=len(labels),
            )
        )
    is_one_array = getattr(images, "ndim", 1) > 1
    try:
        sources = np.ascontiguousarray(channels_last(as_array(images))) if is_one_array else list(images)
    except Unreadable as error:
        raise HornbookError(f"{origin}: {error}.") from error
    names = [f"picture {item}" for item in range(len(sources))]
    several = from_memory(labels, column.separator) if column.takes_several else None
    labels, separator = several or (_plain_labels(origin, labels), None)
    if is_one_array:
        return Pictures(origin, sources, labels, names, separator=separator)
    listed = Pictures(origin, [], [], [], separator=separator)
    for name, source, label in zip(names, sources, labels, strict=True):
        listed.add(name, source, label)
    return listed


def _plain_labels(origin: str, labels: Sequence[Any]) -> list[Label]:
    """Whole numbers stay numbers, and text stays text."""
    values = as_array(labels)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim == 1 and values.dtype.kind in "iuf" and np.isfinite(values).all() and not (values % 1).any():
        return values.astype(np.int64).tolist()
    if values.ndim != 1 or not all(isinstance(label, str | int) for label in values.tolist()):
        raise HornbookError(
            tr("{origin}: each picture needs one label, which is a name or a whole number.", origin=origin)
        )
    return [normalised(str(label)) for label in values.tolist()]


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and source != "" and is_on_disk(as_path(source))


def is_dataset(source: object) -> bool:
    """Whether this is a torch Dataset with a length, without importing torch."""
    return hasattr(source, "__len__") and any(base.__name__ == "Dataset" for base in type(source).__mro__)


def _a_few_files(path: Path, depth: int = 4) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif depth:
        for entry in entries(path)[:8]:
            yield from _a_few_files(entry, depth - 1)
