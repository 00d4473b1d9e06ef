"""Splitting delimited text into a grid of cells, after sniffing its delimiter."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbook.data.tables.grid import MOST_COLUMNS, CellGrid
from hornbook.data.tables.headers import VALUE
from hornbook.data.tables.table import PADDING
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}  # the first wins a tie: `1,5;2,5`
_SPACES = " "
_SAMPLED_ROWS = 100
_SAMPLED_CHARACTERS = 1 << 20
_LEAST_CONSISTENCY = 0.3
_ROWS_AT_ONCE = 50_000
_LONGEST_CELL = 1 << 24
_DECIMAL_COMMAS_ALONE = re.compile(  # one column, whose name has no comma and whose numbers do: `1.234,5` or `7,5`
    r"(?=(?s:.*),\d\d?\b)[^\d,\n][^,;|\t\n]*(\n(-?\d{1,3}(\.\d{3})+(,\d+)?|-?\d+(,\d+)?)?)+"
)


def split_text(text: str, name: str) -> CellGrid:
    """Split the text of a file, which messages call `name`. Cells may be quoted as in CSV."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    separator = _sniff_separator(text[:_SAMPLED_CHARACTERS])
    text = text.rstrip("\n ")  # blank lines at the end are no rows
    if separator == _SPACES:
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text)
        text = re.sub(r"[ \t]+", _SPACES, text)
    if '"' not in text:
        return _split_rectangle(text, separator, name) or split_lines(text, separator, name)
    records = _records(text, separator, name)
    blocks = iter(lambda: list(itertools.islice(records, _ROWS_AT_ONCE)), [])
    schema = {"line": pl.Int64(), "cells": pl.List(pl.String)}
    rows = pl.concat(_block_as_frame(block).cast(schema) for block in blocks)  # type: ignore[arg-type]
    return CellGrid.of_rows(rows["cells"], rows["line"].to_numpy(), name, _SEPARATORS.get(separator, "spaces"))


def split_lines(text: str, separator: str, name: str) -> CellGrid:
    """Split text in which nothing is quoted. A line is then a row, and polars is many times faster than `csv`."""
    rows = pl.Series(text.split("\n")).str.split(separator)
    return CellGrid.of_rows(rows, np.arange(1, len(rows) + 1), name, _SEPARATORS.get(separator, "spaces"))


def _split_rectangle(text: str, separator: str, name: str) -> CellGrid | None:
    """As `split_lines` and sooner still, if every line has as many cells as the first. If not, None."""
    width = text.partition("\n")[0].count(separator) + 1
    if not (1 < width <= MOST_COLUMNS and separator.isascii()) or "\ufeff" in text:
        return None
    schema = {str(index): pl.String for index in range(width)}
    try:
        cells = pl.read_csv(text.encode(), has_header=False, separator=separator, quote_char=None, schema=schema)
    except (pl.exceptions.PolarsError, OSError, UnicodeEncodeError):  # as where a line has more cells
        return None
    count = text.count("\n") + 1
    if len(cells) != count or text.count(separator) != count * (width - 1):
        return None
    is_tidy = not any(character in text for character in PADDING if character not in ("\n", separator))
    lines = np.arange(1, count + 1)
    return CellGrid(cells, lines, name, _SEPARATORS.get(separator, "spaces"), np.full(count, width), is_tidy)


def _block_as_frame(block: list[tuple[int, list[str]]]) -> pl.DataFrame:
    """The cells go through one flat column, since polars is slow to take in Python lists."""
    flat = pl.DataFrame(
        {
            "line": np.repeat([line for line, _ in block], [len(cells) for _, cells in block]),
            "cells": [cell for _, cells in block for cell in cells],
        }
    )
    return flat.group_by("line", maintain_order=True).agg("cells")


def _records(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it begins."""
    sentinel = "\0the end"  # an open quotation mark would swallow this last line
    reader = csv.reader(itertools.chain(io.StringIO(text), [sentinel]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == [sentinel]:
                return
            begun = line
            line = reader.line_num + 1
            yield begun, cells or [""]
    except csv.Error as error:
        raise HornbookError(
            tr("{name}, line {line}: {error}. Is a quotation mark left open?", name=name, line=line, error=error)
        ) from error
    raise HornbookError(
        tr(
            "{name}, line {begun}: a quotation mark is opened and never closed. Close it, or remove it.",
            name=name,
            begun=begun,
        )
    )


def _sniff_separator(start: str) -> str:
    """The separator that cuts most rows into the same number of cells. Spaces count only between numbers.

    `csv.Sniffer` is not used, since titles, remarks and decimal commas mislead it.
    """
    declared = re.match(r'"?sep=(.)"?\n', start)
    if declared:
        return declared[1]
    lines = start.split("\n", _SAMPLED_ROWS)[:_SAMPLED_ROWS]
    if _DECIMAL_COMMAS_ALONE.fullmatch("\n".join(lines)):
        return ";"
    scores = {separator: _consistency(start, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    if scores[best] >= _LEAST_CONSISTENCY:
        return best
    rows = [line.split() for line in lines if line.strip()]
    rows_of_values = [row for row in rows if sum(1 for cell in row if VALUE.fullmatch(cell)) > 1]
    has_times = re.search(r"\d:\d\d", start)  # a space also stands between a date and its time
    return _SPACES if 2 * len(rows_of_values) >= len(rows) and not has_times else best


def _consistency(start: str, separator: str) -> float:
    """The mean of two shares of the rows: those that the separator splits, and those of the commonest such width."""
    rows = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in itertools.islice(rows, _SAMPLED_ROWS) if "".join(row).strip()]
    counts = Counter(width for width in widths if width > 1)
    return (counts.total() + max(counts.values(), default=0)) / max(2 * len(widths), 1)
