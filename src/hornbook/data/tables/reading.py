"""The one reader of tables, for training, evaluation and prediction."""

import copy
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hornbook.data.folders import existing, files_under
from hornbook.data.notes import Notes
from hornbook.data.tables import RECORDS, SHEETS, SUFFIXES
from hornbook.data.tables.delimited import split_text
from hornbook.data.tables.frames import from_memory
from hornbook.data.tables.headers import parse_header
from hornbook.data.tables.layout import LayoutHints, find_table
from hornbook.data.tables.parsed import PARSED
from hornbook.data.tables.table import Table
from hornbook.data.tables.totals import A_TOTAL, total_rows
from hornbook.data.tables.workbook import read_sheet
from hornbook.errors import HornbookError
from hornbook.files import opening, read_text
from hornbook.i18n import tr


def read_table(
    source: object,
    encoding: str | None = None,
    header: object = None,
    known: Sequence[str] = (),
    every_row: bool = False,
    every_line: bool = False,
) -> Table:
    """Read delimited text, a workbook, Parquet, JSON, a folder that holds one such file, or a table in memory.

    Args:
        source: A path, or data in memory.
        encoding: That of a text file. By default it is detected.
        header: The user's setting: true, false, or the number of the header's line.
        known: The names of the training columns. A later file may be laid out differently from the training file,
            and a row that holds these names is its header.
        every_row: Keep the rows whose cells are all empty, so that predictions stay in line with the input.
        every_line: Keep every line below the header, even a total or a blank one, since any text can be an input.
    """
    if isinstance(source, Table):
        return source
    every_row = every_row or every_line
    hints = LayoutHints(parse_header(header), known, every_row, every_line)
    if not isinstance(source, str | os.PathLike):
        return _without_totals(from_memory(source), hints)
    path = only_table(existing(Path(source)))
    parsed = PARSED.get()
    if parsed is None:
        return _read_file(path, encoding, hints)
    key = repr([path, encoding, hints.header, list(known), every_row, every_line])
    if key not in parsed:
        parsed[key] = _read_file(path, encoding, hints)
    return replace(parsed[key], notes=copy.deepcopy(parsed[key].notes))


def _read_file(path: Path, encoding: str | None, hints: LayoutHints) -> Table:
    suffix = path.suffix.lower()
    notes = Notes()
    how = ""
    if suffix in SHEETS:
        table = find_table(read_sheet(path, notes), notes, hints)
    elif suffix == ".parquet":
        table = _without_totals(from_memory(_read_parquet(path), str(path)), hints)
    elif suffix in RECORDS:
        table = _without_totals(_read_json(path, read_text(path, encoding), hints.every_row), hints)
    else:
        grid = split_text(read_text(path, encoding), str(path))
        table = find_table(grid, notes, hints)
        if grid.separator != "commas" and table.frame.width > 1:
            how = tr(", separated by {separator}", separator=grid.separator)
    table.notes.remarks.insert(
        0,
        tr(
            "Read {count:,} rows of {width:,} columns from {path}{how}.",
            count=len(table),
            width=table.frame.width,
            path=path,
            how=how,
        ),
    )
    return table


def _without_totals(table: Table, hints: LayoutHints) -> Table:
    """A source with names and types of its own has no header to find. It may still hold a sheet's totals."""
    if hints.header is not None and hints.header is not table.named and not hints.known:
        raise HornbookError(
            tr("header is for a text file or a workbook, and {name} is neither. Leave it out.", name=table.name)
        )
    if hints.every_row:
        return table
    totals = total_rows(table.frame)
    for line in table.lines[totals]:
        table.notes.skip(tr("line {line}", line=line), A_TOTAL)
    return table.take(np.flatnonzero(~totals), table.notes) if totals.any() else table


def only_table(path: Path) -> Path:
    """The file itself, or the one table in a folder."""
    if not path.is_dir():
        return path
    tables = [file for file in files_under(path) if file.suffix.lower() in SUFFIXES]
    if not tables:
        raise HornbookError(tr("{path} holds no table.", path=path))
    if len(tables) > 1:
        names = ", ".join(str(file.relative_to(path)) for file in tables[:10])
        raise HornbookError(tr("{path} holds several tables ({names}). Name one.", path=path, names=names))
    return tables[0]


def _read_parquet(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(opening(path), glob=False)
    except pl.exceptions.PolarsError as error:
        raise HornbookError(
            tr("{path} is not a whole Parquet file ({error}). Export it again.", path=path, error=error)
        ) from error


def _read_json(path: Path, text: str, every_row: bool) -> Table:
    """Read one row on each line, or one array of rows. Numbers are kept as they were written."""
    if re.match(r"\s*\[(\s*null\s*,)*\s*[{\[]", text):
        rows = [row for row in _parse_json(text, path, line=1, is_array=True) if every_row or row is not None]
        numbered = dict(enumerate(rows, start=1))
    else:
        lines = enumerate(text.split("\n"), start=1)
        numbered = {number: _parse_json(line, path, number) for number, line in lines if line.strip()}
        numbered = {number: row for number, row in numbered.items() if every_row or row is not None}
    first: Any = next((row for row in numbered.values() if row is not None), {})
    empty: Any = [None] * len(first) if isinstance(first, list) else {}
    rows = []
    for number, row in numbered.items():
        rows.append(empty if row is None else row)
        if type(rows[-1]) is not type(rows[0]):
            raise HornbookError(
                tr(
                    "{path}, line {number}: not a row like the first. Write one object on each line.",
                    path=path,
                    number=number,
                )
            )
    table = from_memory(rows, str(path))
    table.lines = np.array(list(numbered))
    return table


def _parse_json(text: str, path: Path, line: int, is_array: bool = False) -> Any:
    """Parse a row, or an array of rows, that begins on this line of a file."""
    try:
        value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        return list(map(_flat_row, value)) if is_array else _flat_row(value)
    except json.JSONDecodeError as error:
        raise HornbookError(
            tr(
                "{path}, line {line}: not valid JSON ({msg}). Write one object on each line.",
                path=path,
                line=line + error.lineno - 1,
                msg=error.msg,
            )
        ) from error
    except RecursionError:
        raise HornbookError(tr("{path}, line {line}: nested too deeply for a table.", path=path, line=line)) from None


def _flat_row(row: Any) -> Any:
    return dict(_flattened(row)) if isinstance(row, dict) else row


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
