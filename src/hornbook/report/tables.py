"""How a table's columns are set: numbers so that they line up, and text by how much room it needs."""

from collections.abc import Sequence
from numbers import Real
from statistics import mean
from typing import Literal, NamedTuple

from hornbook.report.text import breadth, shown

_WORD, _PHRASE = 16, 30  # Latin letters


class Column(NamedTuple):
    heading: str
    kind: Literal["number", "word", "phrase", "prose"]
    cells: list[str]

    @property
    def is_long_headed(self) -> bool:
        return breadth(self.heading) > _WORD

    @classmethod
    def of(cls, heading: str, values: Sequence[object]) -> "Column":
        if any(isinstance(value, Real) for value in values):
            return cls(heading, "number", [_number(value) for value in values])
        cells = ["" if value is None else shown(value) for value in values]
        breadths = [breadth(cell) for cell in cells] or [0]
        return cls(
            heading, "word" if max(breadths) <= _WORD else "prose" if mean(breadths) > _PHRASE else "phrase", cells
        )


def _number(value: object) -> str:
    """Zeros at the end stay, so that shares line up."""
    if not isinstance(value, float):
        return "–" if value is None else shown(value)
    if not value or (abs(value) < 0.01 and value != round(value, 4)):
        return f"{value:z.3g}"
    if abs(value) <= 1:
        return f"{value:.4f}"
    return f"{value:#.4g}" if abs(value) < 999 else shown(value)
