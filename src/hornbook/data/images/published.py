"""Well-known sets: the built-in digits, and those of torchvision, by name."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.cache import DOWNLOADS, folder_for, keep, receipt, scratch
from hornbook.data.images.decode import Pixels, as_array
from hornbook.data.named.download import obtain_archive
from hornbook.data.named.listing import DATASETS, NamedData, named

TORCHVISION_NAMES = {"mnist": "MNIST", "fashion-mnist": "FashionMNIST", "cifar10": "CIFAR10"}


def is_named(source: object) -> bool:
    """Whether this is the name of a well-known set. A file or folder of the same name comes first."""
    dataset = named(source)
    return dataset is not None and dataset.name in TORCHVISION_NAMES


def read_named(name: str, train: bool) -> tuple[Pixels, list[str]]:
    """The images and labels of a published training or test set. It is downloaded into the cache the first time."""
    from torchvision import datasets

    folder = folder_for("datasets")
    dataset = _fetch(DATASETS[name.lower()], getattr(datasets, TORCHVISION_NAMES[name.lower()]), folder, train)
    names = [name.partition(" - ")[0] for name in dataset.classes]  # MNIST's are "0 - zero" and so on
    return as_array(dataset.data), [names[target] for target in as_array(dataset.targets)]


def archives_of(dataset_class: Any) -> dict[str, str]:
    """The address and the MD5 checksum of each archive of one of torchvision's data sets."""
    if hasattr(dataset_class, "resources"):
        return {dataset_class.mirrors[0] + file: md5 for file, md5 in dataset_class.resources}
    return {dataset_class.url: dataset_class.tgz_md5}


def _fetch(dataset: NamedData, dataset_class: Any, folder: Path, train: bool) -> Any:
    """A download takes its place only once it is whole, since torchvision would trust a file that was cut short."""
    with suppress(RuntimeError):  # it is not there yet
        return dataset_class(folder, train=train)
    files = DOWNLOADS[dataset_class.__name__]
    if not receipt(dataset_class.__name__).exists() and any((folder / file).exists() for file in files):
        _unpack(dataset, dataset_class, folder)  # the user has put the archives there
        return dataset_class(folder, train=train)
    with scratch(folder) as download:
        _unpack(dataset, dataset_class, download)
        receipt(dataset_class.__name__).touch(0o600)
        for file in files:
            if (download / file).exists():
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                keep(download / file, folder / file)
    return dataset_class(folder, train=train)


def _unpack(dataset: NamedData, dataset_class: Any, folder: Path) -> None:
    """torchvision finds each archive in its place, and so only unpacks it."""
    place = (folder / DOWNLOADS[dataset_class.__name__][0]).parent
    for url, md5 in archives_of(dataset_class).items():
        obtain_archive(dataset, url, md5, place)
    dataset_class(folder, download=True)


def read_digits() -> tuple[Pixels, list[int]]:
    """1,797 handwritten digits of 8 x 8 pixels (Alpaydin and Kaynak, 1998), which come with scikit-learn."""
    pixels, labels = _digits()
    return pixels.copy(), labels.copy()


@cache
def _digits() -> tuple[Pixels, list[int]]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return np.rint(digits.images * 255 / 16).astype(np.uint8), digits.target.tolist()
