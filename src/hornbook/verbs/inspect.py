"""The verb `inspect`."""

from typing import Any

from hornbook.engine.threads import sharing
from hornbook.errors import HornbookError
from hornbook.files import StrPath, write
from hornbook.i18n import current_language, tr
from hornbook.inspection.case import Case
from hornbook.inspection.inspection import Inspection
from hornbook.inspection.views import view_of
from hornbook.verbs.pages import check_page_name, in_language
from hornbook.verbs.rereading import reread
from hornbook.verbs.run import Run, load


def inspect(
    run: Run | StrPath, input: Any, *, out: StrPath | None = None, encoding: str | None = None, lang: str | None = None
) -> Inspection:
    """Open a trained model on one input, and show how it comes to its prediction. The result displays in Jupyter.

    Args:
        run: A run, its folder or a hub id.
        input: One picture, text, row or position, in any form that `predict` takes.
        out: An .html file to write, with the pictures.
        encoding: The encoding of text files. By default it is detected.
        lang: "en" or "zh". By default it is the language of the locale.

    Returns:
        An `Inspection` with `prediction`, `steps` and `result`. It has `text()`, `html()` and `to_dict()`.
    """
    with in_language(lang):
        loaded = load(run)
        path = loaded.output(out, input)
        check_page_name(path)
        inspection = _inspect(loaded, input, encoding)
        if path:
            write(path, inspection.html())
        return inspection


@sharing()
def _inspect(run: Run, input: Any, encoding: str | None) -> Inspection:
    view = view_of(run.task)
    predictions = run.predictions([input], encoding=encoding)
    rows = predictions.rows()
    if len(rows) != 1:
        message = tr("Inspect one picture, text, row or position. This input has {count}.", count=len(rows))
        if run.choice.listed.family == "tables":
            cure = tr('Write a row as "COLUMN=VALUE,COLUMN=VALUE".')
            message = tr("{sentence} {cure}", sentence=message, cure=cure)
        raise HornbookError(message)

    def training_set() -> Any:
        train, _ = run.parts or reread(run.record, run.path, run.task)
        return train

    solution = view(Case(run.task, input, encoding, rows[0], training_set))
    notes = list(predictions.notes.lines())
    if "classes" in run.task.schema and {"calibration", "threshold"} & run.task.schema.keys():
        notes.append(tr("The prediction follows the run's calibration or threshold. The steps are the model's own."))
    return Inspection(current_language(), run.record.model, rows[0], solution.steps, solution.result, notes)
