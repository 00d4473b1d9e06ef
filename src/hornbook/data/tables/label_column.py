"""The column of a table that gives each text or picture its labels, or the yes/no columns that do."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbook.data.label_sets import NO_SEPARATOR, Labelling, from_indicators, listed, read_labels
from hornbook.data.labels import label_separator, refuse_several_labels, several_labels_message
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_FEW_CLASSES = 20
_YES = ("1", "1.0", "true", "yes", "y", "是")
_NO = ("0", "0.0", "false", "no", "n", "否")


def labels_in(table: Table, target: str, separator: str | None) -> Labelling:
    """Each row's label or labels. The `target` is a column, or several yes/no columns that are joined by `+`."""
    columns = target_columns(table, target)
    if len(columns) == 1:
        return read_labels(table.text(columns[0]).to_list(), separator, _place(table, columns[0]))
    answers = np.column_stack([_answers(table, name) for name in columns])
    return from_indicators([None if np.isnan(row).any() else row for row in answers], columns, separator)


def single_labels(table: Table, column: str) -> Labelling:
    """For a model that takes one label. A cell with several is refused."""
    place = _place(table, column)
    cells = table.text(column)
    for cell in cells.drop_nulls().unique(maintain_order=True):
        if len(listed(cell) or ()) > 1:
            raise HornbookError(several_labels_message(place, cell))
    labels = read_labels(cells.to_list(), NO_SEPARATOR, place).labels
    refuse_several_labels(map(str, filter(None, labels)), place)
    return Labelling(labels, None)


def target_columns(table: Table, target: str) -> list[str]:
    """The columns of a target such as `toxic+insult`. A name may itself hold a `+`, as `C++` does."""
    if "+" in (whole := table.find(target) or ""):
        return [whole]
    parts = target.split("+")
    columns = []
    while parts:
        count = next((count for count in range(len(parts), 1, -1) if "+".join(parts[:count]) in table.columns), 1)
        columns.append(table.column("+".join(parts[:count]).strip()))
        parts = parts[count:]
    return list(dict.fromkeys(columns))


def multi_label_target(table: Table, candidates: Sequence[str]) -> str | None:
    """Of the `candidates`, the column of several labels or the yes/no columns. None if another has classes too."""
    with_classes = [name for name in candidates if has_classes(table.text(name))]
    with_several = [name for name in candidates if has_several_labels(table.text(name))]
    if len(with_several) == 1 and set(with_classes) <= set(with_several):
        return with_several[0]
    yes_or_no = [name for name in candidates if _says_yes_or_no(table.text(name))]
    if len(yes_or_no) > 1 and not with_several and set(with_classes) <= set(yes_or_no):
        return "+".join(yes_or_no)
    return None


def has_classes(cells: pl.Series) -> bool:
    """Whether a column has few enough values to be labels. Many different numbers are a quantity, and not classes."""
    distinct = cells.drop_nulls().unique()
    most = max(min(_FEW_CLASSES, len(cells) / 2), len(cells) / 10, 2)
    all_are_numbers = not distinct.cast(pl.Float64, strict=False).has_nulls()
    if all_are_numbers:
        most = min(most, _FEW_CLASSES)
    return 1 < len(distinct) <= most


def has_several_labels(cells: pl.Series) -> bool:
    """Whether the cells of a column are lists of labels that recur."""
    sample = cells.drop_nulls().head(1000).to_list()
    separator = label_separator(sample)
    lists = [listed(cell) or cell.split(separator or "\0") for cell in sample]
    labels = [label.strip() for labels in lists for label in labels]
    return len(labels) > len(lists) and len(set(labels)) <= len(labels) / 2


def _says_yes_or_no(cells: pl.Series) -> bool:
    values = set(cells.drop_nulls().unique().str.to_lowercase())
    return not values.isdisjoint(_YES) and values <= {*_YES, *_no_marks(values)}


def _no_marks(values: set[str]) -> tuple[str, ...]:
    """Where there is no other word for no, -1 is one. Beside 0 it means something else, such as "uncertain"."""
    return ("-1",) if values.isdisjoint(_NO) else _NO


def _answers(table: Table, name: str) -> np.ndarray:
    """1 for yes and 0 for no. An empty cell is no if the column has no other way to say it, and otherwise NaN."""
    cells = table.text(name).str.to_lowercase()
    values = set(cells.drop_nulls().unique())
    if strange := sorted(values - {*_YES, *_no_marks(values)}):
        raise HornbookError(
            tr(
                "{place} holds {value!r}. Each of several target columns must say yes or no, or 1 or 0.",
                place=_place(table, name),
                value=strange[0][:60],
            )
        )
    return cells.is_in(_YES).cast(pl.Float64).fill_null(0 if values <= set(_YES) else np.nan).to_numpy()


def _place(table: Table, column: str) -> str:
    return tr("{name}: column {column!r}", name=table.name, column=column)
