"""A table as it was written. A cell read from text stays text until it is asked for as a number or a date."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.data.notes import Notes
from hornbook.errors import HornbookError, unknown
from hornbook.i18n import tr

IN_MEMORY = "the data"
PADDING = " \t\n\0\u00a0\u3000\u200b\ufeff"


@dataclass(eq=False)
class Table:
    """The rows of data that were read from a source, with where they stood in it.

    Attributes:
        frame: Columns of trimmed text, with null for an empty cell. A source with types also gives numbers or dates.
        lines: Where each row stood in the source, counted from 1.
        name: The source, for messages.
        notes: What was decided and what was left out in reading it.
        named: False where there was no header, and the columns are called 1, 2, 3.
        target: The column that came as y in a pair (X, y).
        decimal_comma: How to read `1,234` in a column that does not itself show it. None if nothing shows it.
        titles: The cells of a file's header as they were written, before they were made into names.
        other_lines: The lines below the header that hold no data: units, totals, remarks, or the header again.
        has_blank_lines: Whether blank lines that are not rows stand between the rows.
        unlabelled: Further rows that have no target, if the model can learn from such rows.
        distinct_in: The columns in which no two rows were found to be near copies. That holds for any of them too.
    """

    frame: pl.DataFrame
    lines: NDArray[np.int64]
    name: str = IN_MEMORY
    notes: Notes = field(default_factory=Notes)
    named: bool = True
    target: str | None = None
    decimal_comma: bool | None = False
    titles: Sequence[str | None] = ()
    other_lines: Sequence[int] = ()
    has_blank_lines: bool = False
    unlabelled: "Table | None" = None
    distinct_in: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    @property
    def size(self) -> int:
        """The number of cells."""
        return len(self) * self.frame.width

    @property
    def fingerprint(self) -> str:
        """A hash of the names and the cells."""
        digest = hashlib.sha256()
        texts = self.frame.select(pl.col(pl.String).fill_null("").str.join("\0")).to_dict()
        for cells in self.frame:
            digest.update(cells.name.encode())
            if cells.dtype == pl.String:
                digest.update(texts[cells.name].item().encode())
            else:
                digest.update(cells.to_numpy().tobytes())
        if self.unlabelled is not None:
            digest.update(self.unlabelled.fingerprint.encode())
        return digest.hexdigest()

    def take(self, rows: NDArray[np.int64], notes: Notes | None = None) -> "Table":
        """Some of the rows, with these notes or with new ones."""
        return replace(self, frame=self.frame[rows], lines=self.lines[rows], notes=notes or Notes())

    def with_unlabelled(self) -> "Table":
        """These rows and the `unlabelled` ones as one table, in the order of the source."""
        if self.unlabelled is None:
            return self
        frame = pl.concat([self.frame, self.unlabelled.frame])
        lines = np.concatenate([self.lines, self.unlabelled.lines])
        order = np.argsort(lines, kind="stable")
        return replace(self, frame=frame[order], lines=lines[order], unlabelled=None)

    def without(self, *names: str | None) -> "Table | None":
        """The other columns, if there are any."""
        others = [name for name in self.columns if name not in names]
        return replace(self, frame=self.frame[others]) if others else None

    def headless(self) -> "Table":
        """The same table, with what looked like its header as its first row."""
        rows = [self.titles or self.columns, *zip(*map(self.text, self.columns), strict=True)]
        frame = pl.DataFrame(rows, dict.fromkeys(unique_names([None] * len(rows[0])), pl.String), orient="row")
        return replace(self, frame=frame, lines=np.insert(self.lines, 0, self.lines[0] - 1), named=False, titles=())

    def find(self, name: str) -> str | None:
        """The column of this name, or else the only one that differs just in case, spacing or punctuation."""
        alike = self._columns_by_bare_name.get(bare_name(name), [])
        if name in alike:
            return name
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _columns_by_bare_name(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for column in self.columns:
            groups.setdefault(bare_name(column), []).append(column)
        return groups

    def column(self, name: str) -> str:
        """As `find`, but a column that is not there is an error."""
        found = self.find(name)
        if found is not None:
            return found
        if not self.named:
            raise HornbookError(
                tr(
                    "{name} has no header, so its columns are called 1 to {width}.",
                    name=self.name,
                    width=self.frame.width,
                )
            )
        error = unknown(tr("column"), name, self.columns[:40])
        raise HornbookError(f"{self.name}: {error}")

    def text(self, name: str) -> pl.Series:
        """A column as it would be typed: `007` and `NA` are those strings, and only an empty cell is null."""
        cells = self.frame[self.column(name)]
        if cells.dtype.is_float():
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if cells.dtype.is_temporal():
            return cells.dt.to_string("%F %T%.f").str.strip_suffix(" 00:00:00")
        return cells.cast(pl.String)

    def say(self, remark: str) -> None:
        """Note a decision once, however often the table is read."""
        self.notes.say_once(remark)

    def where(self, row: int) -> str:
        """The place of a row within the source, for messages."""
        return tr("line {line}", line=self.lines[row])

    def place(self, row: int) -> str:
        """The source and the place of a row, for messages."""
        return f"{self.name}, {self.where(row)}"


def tidy(cells: pl.Expr) -> pl.Expr:
    """Strip the invisible padding from text. A cell with nothing left becomes null."""
    trimmed = cells.str.strip_chars(PADDING)
    return pl.when(trimmed != "").then(trimmed)


def unique_names(header: Sequence[str | None]) -> list[str]:
    """A column with no name is called by its number, and a repeated name gets that number added."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, start=1):
        name = " ".join((cell or "").split()) or str(number)
        if name.startswith("^") and name.endswith("$"):  # polars would take it for a regular expression
            name += " "
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def spaced_sample(cells: pl.Series, size: int) -> pl.Series:
    """At most `size` evenly spaced cells, from which to sniff a column."""
    return cells if len(cells) < size else cells.gather_every(len(cells) // size + 1)


def filled(cells: pl.Series) -> pl.Series:
    """The cells that are not empty. Most columns have no others, and are spared a query."""
    return cells.drop_nulls() if cells.has_nulls() else cells


@lru_cache(maxsize=2**17)
def bare_name(name: str) -> str:
    """A name in lower case, without its spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name
