"""From the name of a data set to its copy in the cache, and back."""

import os
from pathlib import Path

from hornbook.data.cache import DOWNLOADS, cache_folder, folder_for, keep, scratch
from hornbook.data.folders import files_under
from hornbook.data.images.published import TORCHVISION_NAMES
from hornbook.data.named.download import is_whole, obtain
from hornbook.data.named.listing import DATASETS, NamedData, named


def fetched(source: object) -> object:
    """The path of the pinned data set that a source names, which is fetched if need be. Any other source is kept."""
    dataset = named(source)
    if dataset is None or not dataset.repository:
        return source
    if not is_whole(dataset, _folder(dataset)):
        _fetch(dataset)
    return _path(dataset)


def dataset_of(source: object) -> NamedData | None:
    """The data set that a source stands for, before or after it is `fetched`."""
    if isinstance(source, Path):
        return next((dataset for dataset in DATASETS.values() if dataset.repository and _path(dataset) == source), None)
    return named(source)


def credits_for(*sources: object) -> list[str]:
    """A line of credit for each data set among the sources."""
    return [dataset.credit for dataset in dict.fromkeys(map(dataset_of, sources)) if dataset]


def is_cached(dataset: NamedData) -> bool:
    """Whether the data set can be used with no download."""
    if dataset.repository:
        return is_whole(dataset, _folder(dataset))
    files = DOWNLOADS[TORCHVISION_NAMES[dataset.name]]
    return any((cache_folder() / "datasets" / file).exists() for file in files)


def without_cache(text: str) -> str:
    """The text with each path into a data set shortened, so that it begins with the data set's name."""
    for dataset in DATASETS.values():
        if _pinned_name(dataset) in text:  # few texts have it, and resolving a path is slow
            text = text.replace(f"{_folder(dataset).parent}{os.sep}", "")
    return text


def _pinned_name(dataset: NamedData) -> str:
    return f"{dataset.commit}.hornbook"


def _folder(dataset: NamedData) -> Path:
    return cache_folder().resolve() / "datasets" / _pinned_name(dataset) / dataset.name


def _path(dataset: NamedData) -> Path:
    """What a reader is given: the only file, or else the folder."""
    folder = _folder(dataset)
    return folder / dataset.files[0].name if len(dataset.files) == 1 else folder


def _fetch(dataset: NamedData) -> None:
    """The files take their places only when all of them have been checked."""
    with scratch(folder_for("datasets")) as own:
        download = own / dataset.name
        obtain(dataset, download)
        for file in files_under(download):
            path = _folder(dataset) / file.relative_to(download)
            path.parent.mkdir(parents=True, exist_ok=True)
            keep(file, path)
