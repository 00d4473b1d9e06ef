"""What `predict` and `generate` take and give."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hornbook.data.notes import Notes
from hornbook.data.spreadsheet import write_csv
from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.i18n import tr


class Table(NamedTuple):
    """The content of a CSV file."""

    header: Sequence[str]
    lines: Iterable[Sequence[object]]


@dataclass
class Predictions:
    """Columns of plain values, in input order. One is called `prediction`. A task with other outputs extends `save`."""

    columns: dict[str, list[Any]]
    one_each: bool = True
    """False where an input, such as a file of lines, may give several rows."""
    notes: Notes = field(default_factory=Notes)

    def rows(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True)]

    def table(self) -> Table:
        """What is saved as a .csv file."""
        return Table(list(self.columns), zip(*self.columns.values(), strict=True))

    def save(self, out: Path) -> None:
        if out.suffix.lower() == ".csv":
            write_csv(out, *self.table())
        elif out.suffix.lower() == ".json":
            write(out, json.dumps(self.rows(), ensure_ascii=False, indent=1))
        else:
            raise HornbookError(tr("Cannot write {out}: name a .csv or a .json file.", out=out))


@dataclass(frozen=True)
class Request:
    """The options of `generate`. None leaves the choice to the task."""

    prompt: str | None = None
    label: str | None = None
    n: int | None = None
    temperature: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    seed: int | None = None
    out: Path | None = None
    on_text: Callable[[str], object] | None = None
    """Called with each piece of a text as it is written."""

    def __post_init__(self) -> None:
        for name, least, most in (
            ("n", 1, 1e9),
            ("temperature", 0, 1e6),
            ("top_k", 1, 1e9),
            ("top_p", 1e-9, 1),
            ("seed", 0, math.inf),
        ):
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise HornbookError(
                    tr(
                        "{name} must be from {least:g} to {most:g}, not {value}.",
                        name=name,
                        least=least,
                        most=most,
                        value=value,
                    )
                )

    def refuse(self, model: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise HornbookError(tr("{model} takes no --{replace}.", model=model, replace=name.replace("_", "-")))


class Text(str):
    """A generated text, its prompt included."""

    tokens_per_second: float
