"""What every task on a table does with rows in the same way: divide them into folds, predict them, and write them."""

import csv
import io
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.notes import Notes
from hornbook.data.spreadsheet import write_csv
from hornbook.data.tables.missing import blank_named_codes
from hornbook.data.tables.pixels import unlabelled_table
from hornbook.data.tables.rows import align_with_input, read_rows
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions, Request, Text
from hornbook.tasks.tables.encoder import Array, TableEncoder
from hornbook.tasks.tables.reader import TableReader
from hornbook.tasks.tables.splitting import FEWEST_TO_SPLIT

Outputs = dict[str, list[Any]]
"""The columns of `predict`, by name."""

_MOST_GENERATED = 1_000_000


def fold_rows(reader: TableReader, encoder: TableEncoder, data: Table, count: int) -> list[tuple[Table, Table]]:
    """Up to `count` folds for cross-validation. The notes of `data` then say how its columns are used."""
    if len(data) < FEWEST_TO_SPLIT:
        return [reader.splitter.hold_out(data)]
    folds = reader.splitter.folds(data, count)
    last_train, _ = folds[-1]
    encoder.choose_columns(replace(last_train, notes=data.notes))
    return folds


def predict_rows(
    reader: TableReader,
    encoder: TableEncoder,
    inputs: Sequence[Any],
    encoding: str | None,
    outputs: Callable[[Array], Outputs],
) -> Predictions:
    """Apply a model to tables, single rows or images. A column that identifies the rows is passed on.

    Args:
        reader: The task's reader.
        encoder: The task's fitted encoder.
        inputs: What the user gave to `predict`.
        encoding: That of text files, if the user named it.
        outputs: Maps features (rows, features) to the model's answers.
    """
    columns = encoder.columns
    if columns.picture_shape and inputs:
        images, one_each = unlabelled_table(inputs, columns.columns[0], encoding)
        return Predictions({"input": list(images.files), **outputs(columns.encode(images))}, one_each, images.notes)

    read = partial(reader.read_table, encoding=encoding, every_row=True)
    tables, one_each = read_rows(inputs, len(columns.columns), read)
    if not tables:
        return Predictions({"prediction": []})
    tables = [blank_named_codes(columns.aligned(table), reader.settings.missing, in_training=False) for table in tables]
    answers = outputs(np.concatenate([columns.encode(table) for table in tables]))
    key = columns.identifier
    if key and key not in answers and all(table.find(key) for table in tables):
        answers = {key: [cell for table in tables for cell in table.text(key)], **answers}
    notes = sum((table.notes for table in tables), Notes())
    return Predictions(align_with_input(answers, tables), one_each, notes)


def generate_rows(
    encoder: TableEncoder, request: Request, sample: Callable[[int, int | None], Array]
) -> Text | list[Path]:
    """Write new rows as CSV, in the columns' own units. `sample` maps a count and a seed to (rows, features)."""
    model = encoder.setup.model
    request.refuse(model, "prompt", "label", "temperature", "top_k", "top_p")
    started = time.perf_counter()
    count = request.n or 10
    if count > _MOST_GENERATED:
        raise HornbookError(
            tr("{model} draws at most {most_generated:,} rows at once.", model=model, most_generated=_MOST_GENERATED)
        )
    rows = encoder.in_own_units(sample(count, request.seed)).tolist()
    if request.out:
        write_csv(request.out, encoder.feature_names, rows)
        return [request.out]
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([encoder.feature_names, *rows])
    text = Text(buffer.getvalue())
    text.tokens_per_second = count / (time.perf_counter() - started)
    if request.on_text:
        request.on_text(text)
    return text
