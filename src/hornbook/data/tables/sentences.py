"""Tables whose cells are sentences. Their quotation marks are usually text, and they often have no header."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from hornbook.data.notes import Notes
from hornbook.data.tables import RECORDS, SHEETS
from hornbook.data.tables.delimited import split_lines
from hornbook.data.tables.layout import LayoutHints, find_table
from hornbook.data.tables.reading import read_table
from hornbook.data.tables.table import Table
from hornbook.files import read_text
from hornbook.i18n import tr

_SAMPLED_LINES = 100  # lines
_NAME = re.compile(r"(?![\u3400-\u9fff]{5})[\w-]{1,30}( [\w()-]{1,15})?")  # of a column: two words at most
_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t\n]*+)'
_AS_A_SPREADSHEET = re.compile(rf"{_CELL}(?:[\t\n]{_CELL})*+")


def read_prose(source: object, encoding: str | None = None, every_line: bool = False) -> Table:
    """As `read_table`. But between tabs a quotation mark is text, unless the whole file quotes its cells properly."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() not in (*SHEETS, *RECORDS, ".parquet"):
        text = read_text(Path(source), encoding)
        if is_tabbed(text) and not _AS_A_SPREADSHEET.fullmatch(text):
            hints = LayoutHints(every_row=every_line, every_line=every_line)
            table = find_table(split_lines(text.rstrip("\n"), "\t", str(source)), Notes(), hints)
            table.notes.remarks.insert(0, tr("Read {count:,} rows from {source}.", count=len(table), source=source))
            return table
    return read_table(source, encoding, every_line=every_line)


def read_sentences(
    source: object, encoding: str | None = None, asked: Iterable[str | None] = (), every_line: bool = False
) -> Table:
    """As `read_prose`. The first row is a header if it has a name that is `asked` for, or alone looks like names."""
    table = read_prose(source, encoding, every_line)
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() in (*RECORDS, ".parquet"):
        return table
    if not table.named or any(table.find(name) for name in asked if name):
        return table
    rows = [row for row in table.frame.head(_SAMPLED_LINES).rows() if any(row)]
    rows_of_names = [row for row in rows if _looks_like_names(row)]
    has_header = _looks_like_names(table.columns) and 2 * len(rows_of_names) < len(rows)
    return table if has_header else table.headless()


def is_tabbed(text: str) -> bool:
    """Whether most of the first lines have a tab inside them."""
    lines = [line for line in map(str.strip, text.split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES]) if line]
    return 2 * sum("\t" in line for line in lines) > len(lines)


def _looks_like_names(cells: Iterable[str | None]) -> bool:
    return all(_NAME.fullmatch(cell or "") for cell in cells)
