"""A row of a table as a model reads it, and rows as the user would write them."""

from collections.abc import Sequence

import numpy as np

from hornbook.inspection.case import Case
from hornbook.kernels.blocks import Array
from hornbook.lessons.steps import Table
from hornbook.tasks.tables.encoder import TableEncoder
from hornbook.tasks.tables.rows import Outputs, predict_rows

_MOST_FEATURES = 6
MOST_ROWS = 15


def features_of(case: Case) -> Array:
    """The matrix (1, features) that `predict` gives to the model."""
    task = case.task
    given = []

    def outputs(features: Array) -> Outputs:
        given.append(features)
        return task.outputs(features)

    predict_rows(task.reader, task.encoder, [case.input], case.encoding, outputs)
    return given[0]


def own_values(encoder: TableEncoder, features: Array) -> Array:
    """Features in the columns' own units. What is zero but for the rounding of their scaling is zero."""
    values = encoder.in_own_units(features)
    return np.where(np.abs(values) < 1e-6 * encoder.scales, 0, values)


def rows_table(encoder: TableEncoder, headings: Sequence[str], cells: Sequence[Sequence[object]], rows: Array) -> Table:
    """The `cells` of each row, and then the features that differ most among the rows. The first row is marked."""
    ranges = np.ptp(rows, axis=0)
    widest = np.argsort(-ranges, kind="stable")[:_MOST_FEATURES]
    shown = np.sort(widest[ranges[widest] > 0])
    names = encoder.feature_names
    values = own_values(encoder, rows)[:, shown].tolist()
    table = [[*first, *rest] for first, rest in zip(cells, values, strict=True)]
    return Table([*headings, *(names[index] for index in shown)], table, marked=[0])
