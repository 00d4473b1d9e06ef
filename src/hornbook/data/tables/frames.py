"""Tables that are already in memory: pandas and polars frames, arrays, dicts of columns, lists of rows, and (X, y)."""

from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

from hornbook.data.notes import Notes
from hornbook.data.tables.table import IN_MEMORY, Table, tidy, unique_names
from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop

_ACCEPTED = tr_noop("a file, a pandas or polars frame, an array, a dict of columns, a list of rows, or a pair (X, y)")


def from_memory(source: Any, name: str = IN_MEMORY) -> Table:
    """Make a table of data in memory, which messages call `name`."""
    is_a_pair = isinstance(source, tuple) and len(source) == 2 and not np.isscalar(source[0])
    if is_a_pair:
        return _with_target(from_memory(source[0]), source[1])
    header, columns = _columns(source)
    if not columns or not len(columns[0]):
        raise HornbookError(tr("{name} has no rows.", name=name))
    if len({len(column) for column in columns}) > 1:
        raise HornbookError(tr("The columns of {name} differ in length.", name=name))
    titles = [None] * len(columns) if header is None else [str(title) for title in header]
    names = unique_names(titles)
    frame = pl.DataFrame([_as_series(column).alias(title) for title, column in zip(names, columns, strict=True)])
    frame = frame.with_columns(tidy(pl.col(pl.String).str.normalize("NFC")).name.keep())
    return Table(frame, np.arange(1, len(frame) + 1), name, Notes(), header is not None)


def _with_target(table: Table, y: Any) -> Table:
    labels = from_memory(y, "y")
    if labels.frame.shape != (len(table), 1):
        raise HornbookError(
            tr(
                "X has {count:,} rows, so y must be one column of as many, not {shape}.",
                count=len(table),
                shape=labels.frame.shape,
            )
        )
    table.target = unique_names([*table.columns, labels.columns[0] if labels.named else "y"])[-1]
    table.frame = table.frame.with_columns(labels.frame.to_series().alias(table.target))
    return table


def _columns(source: Any) -> tuple[Sequence[object] | None, list[Any]]:
    """The names, if there are any, and the columns."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return source.columns, source.get_columns()
    if isinstance(source, pl.Series):
        names = [source.name] if source.name else None
        return names, [source]
    if hasattr(source, "iloc"):
        return _pandas_columns(source.to_frame() if source.ndim == 1 else source)
    if isinstance(source, Mapping):
        return list(source), [[cells] if cells is None or np.isscalar(cells) else cells for cells in source.values()]
    if isinstance(source, list | tuple) and source and all(isinstance(row, Mapping) for row in source):
        names = list(dict.fromkeys(name for row in source for name in row))
        return names, [[row.get(name) for row in source] for name in names]
    if hasattr(source, "toarray"):  # a sparse matrix
        source = source.toarray()
    array = np.asarray(source, dtype=None if hasattr(source, "shape") else object)
    if array.dtype.names:
        return array.dtype.names, [array[name] for name in array.dtype.names]
    is_ragged = array.dtype == object and array.size and isinstance(array.flat[0], list | tuple)
    if not array.ndim or is_ragged:
        raise HornbookError(
            tr(
                "A table is {accepted}, with rows of one length. This {name} is not.",
                accepted=tr(_ACCEPTED),
                name=type(source).__name__,
            )
        )
    columns = list(array.reshape(len(array), -1).T) if array.size else []
    return None, columns


def _pandas_columns(frame: Any) -> tuple[Sequence[object] | None, list[Any]]:
    """An index of dates is a column; any other only numbers the rows."""
    named = list(frame.columns) != list(range(frame.shape[1]))
    if frame.index.dtype.kind == "M" or hasattr(frame.index, "to_timestamp"):
        frame = frame.reset_index(allow_duplicates=True)
        named = True
    columns = []
    for _, cells in frame.items():
        has_numpy_type = isinstance(cells.dtype, np.dtype) and cells.dtype != object
        columns.append(cells.to_numpy() if has_numpy_type else cells.to_numpy(object, na_value=None))
    names = list(frame.columns) if named else None
    return names, columns


def _as_series(cells: Any) -> pl.Series:
    """Numbers and datetimes keep their type, and all else becomes text."""
    if not isinstance(cells, pl.Series):
        cells = _to_polars(cells)
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64) if cells.dtype.is_decimal() else cells
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("us"))
    if cells.dtype == pl.Duration:
        return cells.dt.total_milliseconds() / 1000
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        return pl.Series([_as_text(cell) for cell in cells.to_list()], dtype=pl.String)
    return cells.cast(pl.String)


def _to_polars(cells: Any) -> pl.Series:
    array = np.asarray(cells, dtype=None if hasattr(cells, "dtype") else object)
    if array.dtype == object:
        types = set(map(type, array))
        value_types = types - {NoneType}
        if value_types and all(map(_is_number, value_types)):
            array = array.astype(np.float64) if NoneType in types else np.array(array.tolist())
    if array.dtype.kind in "iufb":
        return pl.Series(array)
    if array.dtype.kind in "Mm":  # datetimes and durations, for which polars lacks some of NumPy's units
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    return pl.Series([_as_text(cell) for cell in array], dtype=pl.String)


def _is_number(kind: type) -> bool:
    return issubclass(kind, int | float | np.number) and kind is not bool


def _as_text(cell: object) -> str | None:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else str(cell).removesuffix(".0")
    if isinstance(cell, list | tuple | set | np.ndarray) and all(isinstance(item, str | np.integer) for item in cell):
        cell = [item.item() if isinstance(item, np.generic) else item for item in cell]  # labels, written in one way
    return None if cell is None else str(cell).encode(errors="replace").decode()
