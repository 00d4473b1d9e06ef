"""How what arrives in a request becomes the inputs of a run, for `serve` and for the studio.

`predict` takes a string for a file's name wherever that is plausible. A string from a request never is one.
"""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from hornbook.data.images import is_picture
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.files import Verbatim
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import Predicts
from hornbook.verbs.run import Run
from hornbook.web.unpacking import require_bearable

Cell = str | bool | Annotated[int, Field(gt=-(2**63), lt=2**63)] | float | None
Value = Cell | dict[str, Cell | list[Cell]] | list[Cell | list[Cell] | dict[str, Cell]]
"""One input, as JSON: a text, a row or a small table."""

MOST_INPUTS = 1000
LONGEST_TEXT = 100_000
"""In characters."""

_FAMILIES_OF_PICTURES = ("images", "detection", "regions", "segmentation", "faces", "pose", "generative")
_DATA_URL = re.compile(r"data:[\w/+.-]*;base64,")
_SUFFIX = re.compile(r"\.[a-z0-9]{1,8}")


class Kind(Enum):
    """What one input of a run is."""

    ROW = auto()
    SERIES = auto()
    TEXT = auto()
    PICTURE = auto()
    POSITION = auto()


class File(NamedTuple):
    """A file that came in a request. Its name is only shown, and tells its format."""

    name: str
    content: bytes


def input_kind(run: Run) -> Kind | None:
    """What the run predicts on. It is None if the run only generates."""
    family = run.choice.listed.family
    if not isinstance(run.task, Predicts):
        return None
    if family in ("series", "games"):
        return Kind.SERIES if family == "series" else Kind.POSITION
    if family == "tables" or run.record.task == "simulate":
        return Kind.PICTURE if run.task.encoder.columns.picture_shape else Kind.ROW
    return Kind.PICTURE if family in _FAMILIES_OF_PICTURES or run.record.task == "caption" else Kind.TEXT


def inputs_from(values: Sequence[Value | File], kind: Kind) -> list[Any]:
    """Check the values of one request. The result is ready for `predict`, once its files are `Saved`."""
    if len(values) > MOST_INPUTS:
        raise HornbookError(tr("A request may hold at most {count:,} inputs.", count=MOST_INPUTS))
    if kind is Kind.PICTURE:
        return [_picture(value, f"picture {number}") for number, value in enumerate(values)]
    return [value if isinstance(value, File) else _in_memory(value, kind) for value in values]


def _picture(value: Value | File, name: str) -> File:
    if isinstance(value, File):
        return value
    try:
        prefix = _DATA_URL.match(value) if isinstance(value, str) else None
        if prefix:
            return File(name, base64.b64decode(prefix.string[prefix.end() :], validate=True))
    except ValueError:
        pass
    raise HornbookError(
        tr("Upload the picture, or send it as a data URL such as data:image/png;base64,... A file's name is not read.")
    )


def _in_memory(value: Value, kind: Kind) -> object:
    if kind is Kind.SERIES and isinstance(value, str):
        raise HornbookError(tr("Upload the series, or send its rows or its numbers. A file's name is not read."))
    if kind is Kind.POSITION and not isinstance(value, str):
        raise HornbookError(tr("Send each position as a string."))
    if isinstance(value, str):
        return checked_text(value)
    if kind is Kind.TEXT:
        checked_text(json.dumps(value, ensure_ascii=False))
    return value


def checked_text(text: str) -> Verbatim:
    """A text from a request, which may not be too long."""
    if len(text) > LONGEST_TEXT:
        raise HornbookError(tr("A text may have at most {count:,} characters.", count=LONGEST_TEXT))
    return Verbatim(text)


class Saved:
    """Inputs whose files have been written into a scratch folder, under numbers, so that the usual readers read them.

    Whatever is sent to a model of pictures is saved as a picture. As a table, it could name the server's own files.
    """

    def __init__(self, inputs: Sequence[Any], kind: Kind, folder: Path) -> None:
        self.inputs = list(inputs)
        self._given = inputs
        self._saved_name = re.compile(rf"{re.escape(str(folder))}[\\/](\d+)(?:{_SUFFIX.pattern})?")
        for number, file in enumerate(inputs):
            if isinstance(file, File):
                self.inputs[number] = folder / f"{number}{_suffix(file.name, kind)}"
                self.inputs[number].write_bytes(file.content)
        require_bearable(each for each in self.inputs if isinstance(each, Path))

    @contextmanager
    def under_own_names(self) -> Iterator[None]:
        """An error inside this calls each file by the name that it came with."""
        try:
            yield
        except HornbookError as error:
            raise HornbookError(self._with_own_names(str(error))) from None

    def _with_own_names(self, text: str) -> str:
        return self._saved_name.sub(lambda match: self._given[int(match[1])].name, text)

    def renamed(self, predictions: Predictions) -> Predictions:
        """The same predictions, whose inputs and notes now have the names that the files came with."""
        if "input" in predictions.columns:
            cells = predictions.columns["input"]
            predictions.columns["input"] = [self._with_own_names(cell) if type(cell) is str else cell for cell in cells]
        predictions.notes = Notes([self._with_own_names(line) for line in predictions.notes.lines()])
        return predictions


def _suffix(name: str, kind: Kind) -> str:
    """A picture's format is told from its content, so any picture's suffix will do."""
    path = PurePosixPath(name.lower())
    if kind is Kind.PICTURE and not is_picture(path):
        return ".png"
    return path.suffix if _SUFFIX.fullmatch(path.suffix) else ""


def example_of(run: Run) -> Value:
    """An input to begin with: a typical row, a sentence or an empty board. None where there is no obvious one."""
    kind = input_kind(run)
    if kind is Kind.ROW:
        return {column["name"]: _typical_cell(column) for column in run.record.schema["columns"]}
    if kind is Kind.POSITION:
        return "S" if run.record.task == "control" else ""
    if kind is Kind.TEXT:
        return {"pretrain": "This is a [MASK] day.", "embed": "man"}.get(run.record.task, "This is a good day.")
    return None


def _typical_cell(column: dict[str, Any]) -> Cell:
    from hornbook.data.tables.numerals import MISSING

    if column["kind"] == "number":
        return float(f"{column['median']:.6g}")
    if column["kind"] in ("date", "time"):
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=column["mean"])
        return moment.date().isoformat() if column["kind"] == "date" else moment.strftime("%H:%M:%S")
    levels = [level for level in column.get("levels", ()) if level]
    return min(levels, key=lambda level: level.lower() in MISSING, default="")
