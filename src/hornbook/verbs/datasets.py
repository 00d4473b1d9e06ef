"""The verb `datasets`."""

from typing import Any

from hornbook.data.named.listing import DATASETS
from hornbook.data.named.store import is_cached
from hornbook.i18n import tr


def datasets() -> list[dict[str, Any]]:
    """The real data sets that `train`, `compare` and `evaluate` take by name. Nothing is downloaded.

    Returns:
        For each, its `name`, what it is `about`, its `authors`, `origin` and `licence`, its `bytes` if they are pinned,
        whether it is `cached`, and a `command` to try.
    """
    return [
        {
            "name": dataset.name,
            "about": tr(dataset.about),
            "authors": dataset.authors,
            "origin": dataset.origin,
            "licence": tr(dataset.licence),
            "bytes": dataset.size,
            "cached": is_cached(dataset),
            "command": f"hornbook train {dataset.model} {dataset.name}",
        }
        for dataset in DATASETS.values()
    ]
