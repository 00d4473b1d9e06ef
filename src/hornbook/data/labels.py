"""Cells that hold several labels at once, such as `comedy;drama`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from hornbook.errors import HornbookError
from hornbook.i18n import tr

SELDOM_IN_A_NAME = ";|；"
OFTEN_IN_A_NAME = ",，、"
_ONE_NUMBER = re.compile(r"[-+]?\d+(,\d+)?|[-+]?\d{1,3}(,\d{3})+")


def split_labels(cell: str, separator: str) -> list[str]:
    """The labels in one cell, which may also be written as a list: `['a', 'b']`."""
    if cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1]
    labels = (part.strip().strip("'\"") for part in cell.split(separator))
    return [label for label in labels if label]


def label_separator(cells: Iterable[str]) -> str | None:
    """The character that stands between the labels of a cell, or None if each cell is one label.

    A cell holds several labels when its parts also stand in other cells. A comma needs more proof, since it is in
    names such as `Salem, OR` and `Yes, often`: there, each part always has the same place in its cell.
    """
    distinct = set(cells)
    for separator in SELDOM_IN_A_NAME + OFTEN_IN_A_NAME:
        if not any(separator in cell for cell in distinct):
            continue
        lists = {tuple(split_labels(cell.casefold(), separator)) for cell in distinct}
        if separator in SELDOM_IN_A_NAME and _share_a_label(lists):
            return separator
        if _labels_change_places(lists) and not all(map(_ONE_NUMBER.fullmatch, distinct)):
            return separator
    return None


def refuse_several_labels(cells: Iterable[str], place: str) -> None:
    """Refuse a target whose cells hold several labels. `place` names the file and the column for the message."""
    distinct = list(dict.fromkeys(cells))
    separator = label_separator(distinct)
    if separator is None:
        return
    example = next(cell for cell in distinct if len(split_labels(cell, separator)) > 1)
    message = several_labels_message(place, example)
    raise HornbookError(
        tr(
            "{message} If such a cell is one class, write it without {separator!r}.",
            message=message,
            separator=separator,
        )
    )


def several_labels_message(place: str, example: str) -> str:
    """Tell the user that a model of one class cannot learn from a cell such as `example`."""
    return tr(
        "{place} has several labels in one cell, such as {example!r}, and this model gives one class. "
        "Make a column of yes and no for each label, and train on each.",
        place=place,
        example=example[:60],
    )


def _share_a_label(lists: set[tuple[str, ...]]) -> bool:
    counts = Counter(label for labels in lists for label in set(labels))
    return any(counts[label] > 1 for labels in lists if len(labels) > 1 for label in labels)


def _labels_change_places(lists: set[tuple[str, ...]]) -> bool:
    places = defaultdict(set)
    for labels in lists:
        for place, label in enumerate(labels):
            places[label].add(place)
    moving = sum(len(seen) > 1 for seen in places.values())
    return moving > len(places) / 5
