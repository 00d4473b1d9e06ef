"""Well-known sets: the built-in digits, and those that torchvision downloads by name."""

import numpy as np

from hornbook.data.folders import is_on_disk
from hornbook.data.images.cache import cache_folder
from hornbook.data.images.decode import Pixels, as_array
from hornbook.errors import HornbookError

_NAMED = {"mnist": "MNIST", "fashion-mnist": "FashionMNIST", "cifar10": "CIFAR10"}


def is_named(source: object) -> bool:
    """A file or folder of the same name comes first."""
    return isinstance(source, str) and source.lower() in _NAMED and not is_on_disk(source)


def read_named(name: str, train: bool) -> tuple[Pixels, list[str]]:
    from torchvision import datasets

    folder = cache_folder() / "datasets"
    try:
        dataset = getattr(datasets, _NAMED[name.lower()])(folder, train=train, download=True)
    except (OSError, RuntimeError) as error:
        raise HornbookError(
            f"Cannot download {name} into {folder} ({str(error).splitlines()[0]}). "
            "Check the connection, or name a folder that holds the data."
        ) from error
    names = [name.partition(" - ")[0] for name in dataset.classes]  # MNIST's are "0 - zero" and so on
    return as_array(dataset.data), [names[target] for target in as_array(dataset.targets)]


def read_digits() -> tuple[Pixels, list[int]]:
    """1,797 handwritten digits of 8 x 8 pixels (Alpaydin and Kaynak, 1998), which come with scikit-learn."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    return np.rint(digits.images * 255 / 16).astype(np.uint8), digits.target.tolist()
