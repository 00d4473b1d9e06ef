"""Rows that are copies or near copies of each other, whatever their identifiers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbook.data import duplicates
from hornbook.data.splits import Indices, renumbered
from hornbook.data.tables.identifiers import is_identifier_name, numbers_the_rows
from hornbook.data.tables.numerals import Floats, parse_numbers
from hornbook.data.tables.table import Table, spaced_sample

_MOST_COLUMNS = 48  # that are looked at one by one
_BY_CHANCE = 0.1  # equal rows are copies if chance would give a row fewer than so many equals
_FEWEST_MEASUREMENTS = 3
_FEWEST_VALUES = 20
_SAMPLE_SIZE = 1000


def descriptive_columns(table: Table, names: Sequence[str]) -> list[str]:
    """Those of the `names` that describe a row, and do not merely identify it."""
    serial = {name for name in {*names[:3], *names[-3:]} if _is_serial(table, name)}
    return [name for name in names if name not in serial and not is_identifier_name(name)] or list(names)


def equal_rows(tables: Sequence[Table], names: Sequence[str]) -> Indices:
    """A number for each row of the tables in turn, which is the same for rows that are copies in these columns.

    Rows of a few categories, such as sex and class, are often equal by chance. Those are not copies.
    """
    frames = [table.frame[[table.column(name) for name in names]] for table in tables]
    for frame in frames:
        frame.columns = list(names)
    rows = pl.concat(frames, how="vertical_relaxed")
    groups = renumbered(rows.hash_rows().to_numpy())
    if groups.max() + 1 == len(rows):
        return groups
    # The expected number of a row's equals, if its columns were independent.
    others = len(rows) - 1
    shares = rows.select((pl.len().over(name) - 1).alias(name) / others for name in _some_of(names))
    by_chance = others * shares.to_numpy().prod(1) >= _BY_CHANCE
    return renumbered(np.where(by_chance, -1 - np.arange(len(rows)), groups))


def similar_rows(table: Table, names: Sequence[str], exact: Indices) -> Indices:
    """Join the `exact` groups of rows whose measurements are all nearly equal, as in copies with a little noise."""
    ranks = []
    for name in _some_of(names):
        sample = spaced_sample(table.frame[name], _SAMPLE_SIZE).drop_nulls()
        if sample.n_unique() >= _FEWEST_VALUES and parse_numbers(sample, table.decimal_comma).mostly_read:
            ranks.append(_ranks(parse_numbers(table.frame[name], table.decimal_comma).values))
    if len(ranks) < _FEWEST_MEASUREMENTS:
        return exact
    return duplicates.near_vectors(exact, np.array(ranks).T, reach=0.35)


def _ranks(values: Floats) -> Floats:
    """From 0 to 1, and the mean for equal values. They spread evenly, however skewed the values are."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((counts.cumsum() - (counts - 1) / 2) / len(values))[places]


def _some_of(names: Sequence[str]) -> list[str]:
    return list(names[:: len(names) // (_MOST_COLUMNS + 1) + 1])


def _is_serial(table: Table, name: str) -> bool:
    """Whether a column is a row number, or has a different code or name in each row."""
    cells = table.frame[name]
    if cells.dtype.is_nested() or any(some.n_unique() < len(some) for some in (cells[:_SAMPLE_SIZE], cells)):
        return False
    parsed = parse_numbers(cells, table.decimal_comma)
    if parsed.mostly_read:
        return (name == "1" and table.named) or numbers_the_rows(name, parsed.values, table.lines)
    return cells.dtype == pl.String and not cells.str.contains(r"\s\S+\s|\d[-/:.年]\d|\p{Han}{5}").any()
