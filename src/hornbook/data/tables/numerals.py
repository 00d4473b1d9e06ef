"""Numbers as people write them: `1.234,5`, `1 234`, `$5`, `(12)`, `39 mm`, `１２`, and `NA` or `?` for none."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MISSING = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "unknown", "\\n", "?", "."}
    | {"..", "...", "-", "--", "–", "—", "/", "无", "空", "缺失", "未知"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)

_WRITTEN = (
    r"^(?<open>\()?(?<sign>[-+])?\s*(?<currency>\p{Sc}|[A-Z]{1,2}\$)?\s*(?<late_sign>-)?"
    r"(?<digits>\d(?:[\d.,' ]*\d)?|[.,]\d+)(?<exponent>[eE][-+]?\d+)?(?<last_sign>-)?"
    r"\s*(?<unit>[\p{L}\p{Sc}%‰°][\p{L}/°]{0,7}[23]?)?\)?$"
)


def _shows_decimal(mark: str, other: str) -> str:
    """Digits in which `mark` can only be the decimal mark. `1,234` is not such."""
    not_three_after = rf"\d+{mark}(\d{{1,2}}|\d{{4,}})"
    no_group_before = rf"(0?|\d{{4,}}){mark}\d+"
    grouped = rf"\d+{other}\d{{3}}({other}\d{{3}}|{mark}\d+)+"
    return f"^({not_three_after}|{no_group_before}|{grouped})$"


def _well_formed(mark: str, other: str) -> str:
    return rf"^(\d*|\d{{1,3}}([{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})({mark}\d+)?$"


@dataclass
class Parsed:
    values: Floats
    """NaN where a cell is missing or unreadable."""
    unreadable: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """The rows whose cell is neither a value nor a mark for a missing one."""
    remark: str = ""
    """What had to be decided."""
    unit: str = ""

    @property
    def mostly_read(self) -> bool:
        """Whether the column is of this kind, with at most a few stray cells."""
        return bool(np.count_nonzero(~np.isnan(self.values)) >= max(4 * len(self.unreadable), 1))


def is_missing(cells: pl.Series) -> NDArray[np.bool_]:
    return cells.str.to_lowercase().is_in(list(MISSING)).fill_null(True).to_numpy()


def uses_decimal_comma(cells: pl.Series) -> bool | None:
    """What these cells show the decimal mark to be; None if they do not."""
    digits = cells.str.strip_chars("+-()").str.replace_all(r"[' ]", "")
    commas, points = (digits.str.contains(_shows_decimal(*marks)).sum() for marks in ((",", "[.]"), ("[.]", ",")))
    return None if commas == points else commas > points


def parse_numbers(cells: pl.Series, decimal_comma: bool | None = None) -> Parsed:
    """An infinite value counts as unreadable, since no model can use it."""
    values = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if cells.dtype != pl.String:
        infinite = np.flatnonzero(np.isinf(values))
        values[infinite] = np.nan
        return Parsed(values, infinite)
    odd = np.flatnonzero(~np.isfinite(values))
    odd, remark, unit = odd[~is_missing(cells.gather(odd))], "", ""
    if len(odd) or decimal_comma:
        written, remark, unit = _written(cells, bool(decimal_comma))
        values = np.where(np.isnan(written), values, written)
    values[np.isinf(values)] = np.nan
    return Parsed(values, odd[np.isnan(values[odd])], remark, unit)


def _written(cells: pl.Series, decimal_comma: bool) -> tuple[Floats, str, str]:
    """The slow way, for a column that holds more than plain numbers. A unit is dropped if it is the column's own."""
    parts = cells.str.normalize("NFKC").str.replace_all("[−–]", "-").str.extract_groups(_WRITTEN).struct.unnest()
    shown = uses_decimal_comma(parts["digits"])
    comma = decimal_comma if shown is None else shown
    mark, other = (",", ".") if comma else (".", ",")
    units = parts.filter(pl.col("digits").is_not_null()).select(_unit())["unit"].value_counts()
    unit = units.sort("count", "unit", descending=True)["unit"].first() or ""
    number = pl.col("digits").str.replace_all(f"[{other}' ]", "").str.replace(",", ".", literal=True)
    negative = pl.any_horizontal(pl.col("open", "late_sign", "last_sign").is_not_null(), pl.col("sign").eq_missing("-"))
    values = parts.select(
        pl.when(pl.col("digits").str.contains(_well_formed(f"[{mark}]", other)), _unit().is_in(["", unit])).then(
            (number + pl.col("exponent").fill_null("")).cast(pl.Float64, strict=False) * (1 - 2 * negative.cast(int))
        )
    )
    remarks = [f"the unit {unit!r} is dropped"] * bool(unit)
    if parts["digits"].str.contains(",", literal=True).any():
        remarks.append("a comma is the decimal mark" if comma else "a comma separates thousands")
    return values.to_series().to_numpy(), " and ".join(remarks), str(unit)


def _unit() -> pl.Expr:
    return pl.coalesce("unit", "currency", pl.lit("")).alias("unit")
