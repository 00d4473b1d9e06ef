"""Inputs that name classes, such as "cat ? dog", where a question mark stands for no label."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.lessons import inputs
from hornbook.models.tables.label_model import winners
from hornbook.report.text import printable

_BLANKS = ("?", "-", "_", "None")
_MOST_CLASSES = 5
_LONGEST_NAME = 16


@dataclass(frozen=True)
class Labels:
    """Indices (rows, columns) into the `names` of the classes. A blank is -1."""

    indices: Array
    names: Sequence[str]

    def name(self, index: int) -> str:
        """The name of a class, or a question mark for a blank."""
        return "?" if index < 0 else self.names[index]

    def decision(self, probabilities: Array) -> str:
        """The name of the most probable class, or a question mark for a tie."""
        return self.name(winners(probabilities[None])[0])

    def typed(self) -> str:
        """As a student would type them."""
        return "; ".join(" ".join(map(self.name, row)) for row in self.indices)


def labels(example: str, help: str) -> Any:
    """An optional input of `Labels`, with semicolons between its rows."""

    def parse(name: str, text: str) -> Labels:
        lines = re.split("[;\n]", unicodedata.normalize("NFKC", text).strip("'\" "))
        rows = [words for line in lines if (words := re.findall(r"[^\s,、]+", printable(line)))]
        names = sorted({word for row in rows for word in row} - set(_BLANKS))
        if not 2 <= len(names) <= _MOST_CLASSES or max(map(len, names)) > _LONGEST_NAME:
            problem = tr("{name} must name 2 to {most} classes, each by a short word.", name=name, most=_MOST_CLASSES)
        elif len(set(map(len, rows))) > 1:
            problem = tr("The rows of {name} must be equally long. Write ? where there is no label.", name=name)
        else:
            return Labels(
                np.array([[names.index(word) if word in names else -1 for word in row] for row in rows]), names
            )
        raise HornbookError(problem + tr(' An example is "{example}".', example=example))

    return inputs.optional(inputs.custom("text", example, help, parse))
