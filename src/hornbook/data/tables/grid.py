"""The cells of a text file or a sheet, before anything is known of their header."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.errors import HornbookError
from hornbook.i18n import tr

MOST_COLUMNS = 100_000
SAMPLED_ROWS = 200
"""The layout of a table is judged from this many of its first rows."""


@dataclass
class CellGrid:
    """A rectangle of text cells.

    Attributes:
        cells: One row for each row of the source, blank rows included.
        lines: The line on which each row begins, counted from 1.
        name: The source, for messages.
        separator: The delimiter of a text file in words, such as "commas".
        widths: The number of cells in each row of a text file. The rows of a sheet all have the same.
        is_tidy: Whether no cell has padding, and an empty one is null.
    """

    cells: pl.DataFrame
    lines: NDArray[np.int64]
    name: str
    separator: str | None = None
    widths: NDArray[np.int64] | None = None
    is_tidy: bool = False

    @classmethod
    def of_rows(cls, rows: pl.Series, lines: NDArray[np.int64], name: str, separator: str) -> "CellGrid":
        """Make a grid from a list of cells for each row.

        Cells beyond the widest of the first rows are joined in one more column, so one very long row costs little.
        """
        widths = rows.list.len().to_numpy().astype(np.int64)
        width = int(widths[:SAMPLED_ROWS].max())
        if width > MOST_COLUMNS:
            raise HornbookError(
                tr(
                    "{name} has {width:,} columns, and the limit is {most_columns:,}.",
                    name=name,
                    width=width,
                    most_columns=MOST_COLUMNS,
                )
            )
        row = pl.first().list
        columns = [row.get(index, null_on_oob=True) for index in range(width)]
        if widths.max() > width:
            columns.append(row.slice(width).list.join(""))
        cells = rows.to_frame().select(column.alias(str(index)) for index, column in enumerate(columns))
        return cls(cells, lines, name, separator, widths)
