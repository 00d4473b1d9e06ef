"""Reading a classifier's labels, where one picture or text may have several.

The `separator` is the user's setting, or what the training data showed: the character between the labels of a cell,
`space`, or `none` where each cell is one class. With None it is told from the cells.
"""

import ast
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from hornbook.data.labels import OFTEN_IN_A_NAME, SELDOM_IN_A_NAME, label_separator, split_labels
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.i18n import tr

NO_SEPARATOR = "none"
USUAL_SEPARATOR = ";"
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")

_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++(?:\.0*+)?+"""
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})[\s,]*+)*+\]")


class LabelSet(tuple[str, ...]):
    """The labels of one item in multi-label classification. There may be any number, or none."""

    __slots__ = ()

    def __new__(cls, labels: Iterable[object] = ()) -> Self:
        names = {normalised(str(label)).strip() for label in labels}
        return super().__new__(cls, sorted(names - {""}))

    def __str__(self) -> str:
        return "; ".join(self) or "[]"


class Labelling(NamedTuple):
    """Each item's `labels`, or None where it is not labelled, and the `separator` by which to read later data."""

    labels: Sequence[str | LabelSet | None]
    separator: str | None


def why_unlabelled(separator: str | None) -> str:
    """Why an item with an empty cell is left out. It is not taken for one to which no label applies."""
    return tr("no label; write [] where none applies") if is_multi_label(separator) else tr("no label")


def is_multi_label(separator: str | None) -> bool:
    """Whether items that are read by this separator have sets of labels."""
    return separator not in (None, NO_SEPARATOR)


def each_label(label: object) -> LabelSet:
    """The labels of an item, whether it has a set of them or one."""
    return label if isinstance(label, LabelSet) else LabelSet([label])


def rarest_labels(sets: Sequence[Iterable[str]]) -> list[str]:
    """The rarest label of each set, or "" if it is empty. A split that is stratified by these spreads rare labels."""
    counts = Counter(label for labels in sets for label in labels)
    return [min(labels, key=lambda label: (counts[label], label), default="") for labels in sets]


def strata(labels: Sequence[object]) -> list[str]:
    """One class for each item, whether it has a set of labels or one."""
    if not any(isinstance(label, LabelSet) for label in labels):
        return list(map(str, labels))
    return [label or str(LabelSet()) for label in rarest_labels(list(map(each_label, labels)))]


def read_labels(cells: Sequence[str | None], separator: str | None, place: str) -> Labelling:
    """The labels in a column's cells. A list of one label is that label. `place` names the column for a message."""
    distinct = list(filter(None, dict.fromkeys(cells)))
    lists = {cell: items for cell in distinct if (items := listed(cell)) is not None}
    are_lists = bool(lists) and len(lists) == len(distinct)
    if are_lists and not is_multi_label(separator) and all(cell[0] == "[" and len(lists[cell]) < 2 for cell in lists):
        return Labelling([(cell and "".join(lists[cell])) or None for cell in cells], separator)
    if are_lists and separator != NO_SEPARATOR and _are_indicators(list(lists.values())):
        return from_indicators([lists.get(cell or "") for cell in cells], None, separator)
    separator = separator or _told_separator(distinct, lists, place)
    if separator is None or separator == NO_SEPARATOR:
        return Labelling(cells, separator)
    are_bracketed = all(re.fullmatch(r"\[[^][]*\]", cell) for cell in distinct)
    sets = {cell: split(cell[1:-1] if are_bracketed else cell, separator) for cell in distinct}
    sets |= {cell: LabelSet(items) for cell, items in lists.items()}
    return Labelling([sets[cell] if cell else None for cell in cells], separator)


def split_names(labels: Sequence[Any], separator: str | None) -> list[Any]:
    """Labels that came from no cells, such as the names of folders. Only a known separator splits them."""
    if separator is None or separator == NO_SEPARATOR:
        return list(labels)
    return [label if isinstance(label, LabelSet) else split(str(label), separator) for label in labels]


def split(cell: str, separator: str) -> LabelSet:
    """The labels between the separators."""
    return LabelSet([] if cell == "[]" else cell.split(None if separator == "space" else separator))


def listed(cell: str) -> list[str] | None:
    """The items of a list as JSON, Python or NumPy writes it, or of fastText's labels. None if the cell is no list."""
    if cell.startswith("__label__"):
        return FASTTEXT_LABEL.findall(cell)
    return list(map(_unquoted, re.findall(_ITEM, cell))) if _LIST.fullmatch(cell) else None


def from_indicators(rows: Sequence[Any], names: Sequence[str] | None, separator: str | None) -> Labelling:
    """The labels of rows of 0 and 1, which by default are called by their numbers. One-hot rows are classes."""
    names = names or list(map(str, range(max(len(row) for row in rows if row is not None))))
    sets = [None if row is None else LabelSet(itertools.compress(names, np.array(row, float))) for row in rows]
    return _of_sets(sets, separator)


def from_memory(labels: Any, separator: str | None) -> Labelling | None:
    """Those of lists of labels, or of a multi-hot array or frame. None if each item has one plain label."""
    if len(getattr(labels, "shape", ())) == 2:
        rows = np.asarray(labels.toarray() if hasattr(labels, "toarray") else labels).tolist()
    else:
        rows = [_plain(row) for row in labels] if isinstance(labels, Iterable) else []
    if not all(isinstance(row, list | tuple | set | frozenset) for row in rows) or all(len(row) == 1 for row in rows):
        return None
    if _are_indicators(rows):
        return from_indicators(rows, list(map(str, getattr(labels, "columns", ()))), separator)
    are_labels = all(isinstance(label, str | int | np.integer) for row in rows for label in row)
    return _of_sets(list(map(LabelSet, rows)), separator) if are_labels else None


def _plain(row: Any) -> Any:
    """An array, a tensor or a series as a list."""
    return np.asarray(row).tolist() if hasattr(row, "shape") else row


def _of_sets(sets: Sequence[LabelSet | None], separator: str | None) -> Labelling:
    if not is_multi_label(separator) and all(labels is None or len(labels) == 1 for labels in sets):
        return Labelling([labels[0] if labels else None for labels in sets], separator)
    return Labelling(sets, separator if is_multi_label(separator) else USUAL_SEPARATOR)


def _are_indicators(rows: Sequence[Any]) -> bool:
    if len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return False
    return all(re.fullmatch(r"[01](\.0*)?|True|False", value) for value in {str(item) for row in rows for item in row})


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item.partition(".")[0]
    if "\\" in item:
        with suppress(ValueError, SyntaxError):
            return json.loads(item) if item[0] == '"' else ast.literal_eval(item)
    return item[1:-1]


def _told_separator(cells: list[str], lists: dict[str, list[str]], place: str) -> str | None:
    """Commas also stand in names and in ranges, so there the user is asked unless the labels leave no doubt."""
    if any(len(items) > 1 for items in lists.values()):
        if all(re.fullmatch(r"\[[-\d. ]+,[-\d. ]+\]", cell) for cell in cells):
            raise _ambiguous(place, cells[0], ",")
        return label_separator(cell for cell in cells if cell not in lists) or USUAL_SEPARATOR
    separator = label_separator(cells)
    if separator is None:
        has_marks = any(mark in cell for cell in cells for mark in SELDOM_IN_A_NAME + OFTEN_IN_A_NAME)
        return NO_SEPARATOR if has_marks else None
    parts = [split_labels(cell.casefold(), separator) for cell in cells]
    alone = {labels[0] for labels in parts if len(labels) == 1}
    in_company = [label for labels in parts if len(labels) > 1 for label in labels]
    if separator in OFTEN_IN_A_NAME and sum(label in alone for label in in_company) < 0.9 * len(in_company):
        raise _ambiguous(place, next(cell for cell in cells if separator in cell), separator)
    return separator


def _ambiguous(place: str, example: str, separator: str) -> HornbookError:
    return HornbookError(
        tr(
            "{place} has cells such as {example!r}, which may be several labels or the name of one class. "
            'For several, add --set "label_separator={separator}". For one, add --set label_separator=none.',
            place=place,
            example=example[:60],
            separator=separator,
        )
    )
