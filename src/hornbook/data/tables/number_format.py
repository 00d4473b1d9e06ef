"""How a column of numbers was written in the training set. Every later table is read in the same way."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from hornbook.data.tables.missing import usual_range, without_codes
from hornbook.data.tables.numerals import Floats, ParsedColumn, parse_numbers
from hornbook.data.tables.table import Table
from hornbook.data.tables.units import PERCENT, Notation, conversion
from hornbook.errors import HornbookError
from hornbook.i18n import tr


@dataclass
class NumberFormat:
    """The decimal mark, the units and the usual range of one column."""

    decimal_comma: bool | None = None
    notation: Notation = field(default_factory=Notation)
    usual: list[float] = field(default_factory=list)
    """The least and the greatest training value, if they are known."""
    finds_codes: bool = False
    """Whether a number such as -9999, far outside `usual`, counts as missing."""
    multiply: bool = True
    """Whether a suffix such as `%` or `万` multiplies a number. Otherwise it is a unit, and is dropped."""

    @classmethod
    def fit(cls, parsed: ParsedColumn, table: Table, finds_codes: bool) -> "NumberFormat":
        """The format of a column of the training `table` that has been `parsed`."""
        values = parsed.values
        usual = usual_range(values) if finds_codes else [float(np.nanmin(values)), float(np.nanmax(values))]
        comma = table.decimal_comma if parsed.decimal_comma is None else parsed.decimal_comma
        return cls(comma, parsed.notation, usual, finds_codes)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "NumberFormat":
        fields: dict[str, Any] = saved | {"notation": Notation(**saved["notation"])}
        return cls(**fields)

    def parse(self, table: Table, name: str) -> ParsedColumn:
        """Read the column in the unit of the training set. Another unit, or another scale, is refused."""
        parsed = self._with_its_decimal_mark(table.frame[table.column(name)], table.decimal_comma)
        given = _unit_of(parsed.notation)
        trained = _unit_of(self.notation)
        if given and trained and conversion(given, trained) != 1:
            raise HornbookError(
                tr(
                    "{name} gives {other_name} in {given}, and training had {trained}. Convert it to that.",
                    name=table.name,
                    other_name=name,
                    given=given,
                    trained=trained,
                )
            )
        self._refuse_another_scale(parsed, table, name)
        return parsed

    def without_codes(self, table: Table, name: str, values: Floats) -> Floats:
        """The values with NaN in place of codes for a missing value, if this format looks for them."""
        return without_codes(table, name, values, self.usual) if self.finds_codes else values

    def _with_its_decimal_mark(self, cells: pl.Series, table_comma: bool | None) -> ParsedColumn:
        """`12.500` follows its table, unless only training's decimal mark makes it a number of the usual size."""
        comma = self.decimal_comma if table_comma is None else table_comma
        parsed = parse_numbers(cells, comma, self.notation, self.multiply)
        if bool(comma) == bool(self.decimal_comma) or cells.dtype != pl.String or not self.usual:
            return parsed
        other = parse_numbers(cells, self.decimal_comma, self.notation, self.multiply)
        return other if self._count_usual(other.values) > self._count_usual(parsed.values) else parsed

    def _refuse_another_scale(self, parsed: ParsedColumn, table: Table, name: str) -> None:
        """A bare 45 after training on `45%`, or `350万` after training on a bare 350, cannot be read as it stands."""
        trained = self.notation
        given = parsed.notation
        if trained.power and not given.magnitudes:
            advice = tr(
                "Training had {magnitudes} after each number. Write it here too.", magnitudes=trained.magnitudes[0]
            )
        elif given.power and not trained.magnitudes:
            advice = tr(
                "Training had no {magnitudes} after its numbers. Write them in the same way.",
                magnitudes=given.magnitudes[0],
            )
        else:
            return
        rescaled = parsed.values * 10.0 ** (trained.power - given.power)
        if self._count_usual(rescaled) > 2 * self._count_usual(parsed.values):
            low, high = self.usual
            raise HornbookError(
                tr(
                    "In {name}, {other_name} is far from its training values, {low:g} to {high:g}. {advice}",
                    name=table.name,
                    other_name=name,
                    low=low,
                    high=high,
                    advice=advice,
                )
            )

    def _count_usual(self, values: Floats) -> int:
        """How many values, other than zeros, are of about the size that training had."""
        low, high = self.usual
        least = 0.0 if low <= 0 <= high else min(abs(low), abs(high))
        most = max(abs(low), abs(high))
        sizes = np.abs(values)
        return int(np.count_nonzero((sizes > least / 2) & (sizes < 2 * most)))


def _unit_of(notation: Notation) -> str:
    if notation.units:
        return notation.units[0]
    return PERCENT if notation.power < 0 else ""
