"""The column of a table that gives each text or picture its class."""

import polars as pl

from hornbook.data.labels import refuse_several_labels, several_labels_message
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_LIST = r"""^\[\s*(?:'([^']*)'|"([^"]*)"|(\d+))?\s*\]$"""  # of one label or none
_SEVERAL = r"""^\[\s*(?:'[^']*'|"[^"]*")[\s,]+['"].*\]$|__label__.*__label__"""


def single_labels(table: Table, column: str) -> pl.Series:
    """Each row's label, or null. A list of one label is unwrapped, and a cell with several labels is refused."""
    cells = table.text(column)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    place = tr("{name}: column {column!r}", name=table.name, column=column)
    several = distinct.filter(distinct.str.contains(_SEVERAL))
    if len(several):
        raise HornbookError(several_labels_message(place, several[0]))
    if len(distinct) and distinct.str.contains(_LIST).all():
        return cells.str.replace(_LIST, "${1}${2}${3}").replace("", None)
    refuse_several_labels(distinct, place)
    return cells
