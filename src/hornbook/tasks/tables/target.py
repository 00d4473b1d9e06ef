"""The target is the column that a model learns to predict."""

from hornbook.data.tables.number_format import NumberFormat
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.setup import Schema

_USUAL_NAMES = ("target", "label", "class", "y", "标签", "类别")


def find_target(table: Table, asked: str | None, required: bool = True) -> str | None:
    """The column that the user `asked` for, or that came as y in a pair (X, y).

    A target that is `required` may also be the one column with a usual name, or the last of a table with no header.
    """
    if asked is not None:
        return table.column(asked)
    if table.target or not required:
        return table.target
    candidates = list(filter(None, map(table.find, _USUAL_NAMES))) if table.named else table.columns[-1:]
    if len(candidates) != 1:
        raise HornbookError(
            tr(
                "Say which column of {name} to predict, with --target: {columns}.",
                name=table.name,
                columns=", ".join(table.columns[:40]),
            )
        )
    table.say(tr("With no --target, the column to predict is {column}.", column=candidates[0]))
    return candidates[0]


def target_format(schema: Schema) -> NumberFormat | None:
    """How the numbers of a regression's target were written in training. Before training it is None."""
    saved = schema.get("target_format")
    return NumberFormat.from_json(saved) if saved else None
