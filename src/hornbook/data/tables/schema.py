"""What training fixes about a table: which columns are used, and how each is encoded as features."""

from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import psutil
from numpy.typing import NDArray

from hornbook.data.tables.column_types import NOT_NUMBERS, ROW_NUMBERS, SAMPLE_SIZE, SchemaOptions, fit_column
from hornbook.data.tables.columns import FEW_LEVELS, Category, Column, Date, Number, Time, Words
from hornbook.data.tables.headers import VALUE
from hornbook.data.tables.identifiers import is_identifier_name
from hornbook.data.tables.number_format import NumberFormat
from hornbook.data.tables.numerals import MISSING, parse_numbers
from hornbook.data.tables.pixels import PictureTable, Pixels
from hornbook.data.tables.plain_numbers import encode_plain, fit_plain
from hornbook.data.tables.table import Table
from hornbook.data.tables.tags import Tags
from hornbook.errors import HornbookError
from hornbook.i18n import tr

__all__ = ["Schema", "SchemaOptions"]

_COLUMN_TYPES = {kind.__name__.lower(): kind for kind in (Number, Date, Time, Category, Tags, Words, Pixels)}
_FEWEST_PIXELS = 64  # this many columns of whole numbers from 0 to 255 share one scale
_MOST_INDICATORS = 2000  # 0/1 features in all, since the time of a linear solver grows with their square
_MOST_INDICATOR_CELLS = 100_000_000  # 800 MB
_LISTED = 12
_SAVED = ("header", "target", "named", "scale", "row_number")


@dataclass
class Schema:
    """The preprocessing of a table, learnt from its training rows.

    Attributes:
        columns: The columns that are used as features.
        header: The name of every column of the training table.
        target: The column that is predicted or set aside, if there is one.
        named: Whether the training table had a header.
        scale: How the numbers are scaled: "standard", "shared" or "none".
        row_number: A column that was left out because its values number the rows.
    """

    columns: list[Column]
    header: list[str]
    target: str | None
    named: bool
    scale: str
    row_number: str | None = None

    @classmethod
    def fit(cls, table: Table, options: SchemaOptions) -> "Schema":
        """Learn from these rows alone, and say in the table's notes what was decided."""
        if isinstance(table, PictureTable):
            return cls([_pixel_column(table, options)], table.columns, table.target, True, options.scale or "shared")
        options = replace(
            options,
            only=[table.column(name) for name in options.only],
            ignored=[table.column(name) for name in options.ignored],
            categorical=[table.column(name) for name in options.categorical],
        )
        if options.target in options.only:
            raise HornbookError(
                tr("{target} is the target, so it cannot be among the columns that predict it.", target=options.target)
            )
        found, plain = _fit_columns(table, options)
        row_numbers = [name for name, column in found.items() if column == ROW_NUMBERS]
        if len(row_numbers) == 1 and not any(isinstance(column, Column) for column in found.values()):
            return cls.fit(table, replace(options, only=row_numbers))  # as in a curve of one quantity against 1, 2, 3
        if options.numbers_alone:
            if not any(isinstance(column, Number) for column in found.values()):
                return cls.fit(table, replace(options, numbers_alone=False))
            asked = {*options.only, *options.categorical}
            found = {name: _if_number(column, name in asked) for name, column in found.items()}
        columns = [column for column in found.values() if isinstance(column, Column)]
        _note_decisions(table, found, plain)
        if not columns:
            raise HornbookError(
                tr(
                    "{name} has no column to learn from. {remarks}",
                    name=table.name,
                    remarks=" ".join(table.notes.remarks[1:]),
                )
            )
        scale = options.scale or ("shared" if _are_pixels(table, columns) else "standard")
        row_number = row_numbers[0] if row_numbers else None
        return cls(_rescaled(columns, scale), table.columns, options.target, table.named, scale, row_number)

    @property
    def features(self) -> list[str]:
        """The name of each feature."""
        return [feature for column in self.columns for feature in column.features]

    @property
    def identifier(self) -> str | None:
        """The unused column that names the rows, if there is one."""
        used = {self.target, *(column.name for column in self.columns)}
        return next((name for name in self.header if name not in used and is_identifier_name(name)), self.row_number)

    @property
    def picture_shape(self) -> list[int] | None:
        """The height, width and channels of the images, if the rows are images."""
        return self.columns[0].shape if isinstance(self.columns[0], Pixels) else None

    def categories(self) -> list[tuple[int, int]]:
        """The one-hot groups of features, each as its first feature and its size. A lone 0/1 feature is a group."""
        groups = []
        first = 0
        for column in self.columns:
            count = len(column.features)
            if isinstance(column, Category):
                groups.append((first, count))
            elif isinstance(column, Words | Tags):
                groups += [(first + index, 1) for index in range(count)]
            elif isinstance(column, Number) and column.has_indicator:
                groups.append((first + 1, 1))
            first += count
        return groups

    def units(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The origin and the unit of each feature: origin + unit * feature is the number as the user wrote it."""
        pairs = [column.unit(index) for column in self.columns for index in range(len(column.features))]
        return np.array(pairs)[:, 0], np.array(pairs)[:, 1]

    def aligned(self, table: Table) -> Table:
        """The table under the training names. Where either had no header, columns are matched by position."""
        if self.begins_with_a_row(table):
            table = table.headless()
        if table.named and (self.named or all(table.find(column.name) for column in self.columns)):
            if table.target is None or self.target is None or self.target in table.columns:
                return table
            return replace(table, frame=table.frame.rename({table.target: self.target}), target=self.target)
        return self._aligned_by_position(table)

    def _aligned_by_position(self, table: Table) -> Table:
        given = [name for name in table.columns if name != table.target]
        inputs = [name for name in self.header if name != self.target]
        orders = [inputs, [column.name for column in self.columns]]
        if table.target is None:
            orders.append(self.header)
        names = next((order for order in orders if len(order) == len(given)), None)
        if names is None:
            raise HornbookError(
                tr(
                    "{name} has {count} columns with no names to match, and training had {other_count}: {inputs}. "
                    "Give those, in that order.",
                    name=table.name,
                    count=len(given),
                    other_count=len(inputs),
                    inputs=_listed(inputs),
                )
            )
        if self.named:
            table.say(tr("The columns have no names, and are taken to be: {names}.", names=_listed(names)))
        elif table.named:
            table.say(tr("The model was trained with no header, so the columns are matched by position."))
        if table.target is not None:
            names = [*names, self.target or "\0y"]  # the NUL keeps an unused y from clashing with a column
        frame = table.frame.clone()
        frame.columns = names
        return replace(table, frame=frame, named=True, target=None)

    def begins_with_a_row(self, table: Table) -> bool:
        """Whether the header is really a row. Among a few rows of words, the first one looks like a header."""
        if not table.titles or any(table.find(column.name) for column in self.columns):
            return False
        levels = {level for column in self.columns if isinstance(column, Category) for level in column.levels}
        seen = sum(title in levels for title in table.titles)
        return 2 * seen >= len(table.titles) or (seen > 0 and not self.named and self.could_be_a_row(table.titles))

    def could_be_a_row(self, titles: Sequence[str | None]) -> bool:
        """Whether what looks like a header has as many values as a row has numbers."""
        values = sum(not title or bool(VALUE.fullmatch(title)) or title.lower() in MISSING for title in titles)
        return values >= sum(isinstance(column, Number) for column in self.columns)

    def find(self, table: Table, name: str) -> str | None:
        """As `Table.find`, but one training column never stands for another, as `CD4+` would for `CD4-`."""
        found = table.find(name)
        return found if found == name or found not in self._known else None

    @cached_property
    def _known(self) -> set[str]:
        return set(self.header)

    def require(self, table: Table, *names: str) -> None:
        """Refuse a table that lacks any of these columns."""
        missing = [repr(name) for name in names if self.find(table, name) is None]
        if missing:
            raise HornbookError(
                tr(
                    "{name} has no column {missing}, which the model was trained on. It has: {columns}.",
                    name=table.name,
                    missing=_listed(missing),
                    columns=_listed(table.columns),
                )
            )

    def encode(self, table: Table) -> NDArray[np.floating]:
        """The features of each row, of shape (rows, features)."""
        table = self.aligned(table)
        self.require(table, *(column.name for column in self.columns))
        size = 8 * len(table) * len(self.features)
        if size > psutil.virtual_memory().total / 2:
            raise HornbookError(
                tr(
                    "{count:,} rows of {other_count:,} features would take {size:.0f} GB, over half of the memory. "
                    "Use fewer rows, or leave out columns with --set ignore=a+b.",
                    count=len(table),
                    other_count=len(self.features),
                    size=size / 2**30,
                )
            )
        if len(self.columns) == 1:
            return self.columns[0].encode(table)
        features = np.empty((len(self.features), len(table)), np.float32 if self.scale == "shared" else np.float64)
        done = encode_plain(table, self.columns, features)
        start = 0
        for column in self.columns:
            end = start + len(column.features)
            if column.name not in done:
                features[start:end] = column.encode(table).T
            start = end
        return features.T

    def to_json(self) -> dict[str, Any]:
        columns = [{"kind": type(column).__name__.lower(), **asdict(column)} for column in self.columns]
        return {"columns": columns} | {name: getattr(self, name) for name in _SAVED}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Schema":
        columns: list[Column] = []
        for fields in saved["columns"]:
            arguments = {key: value for key, value in fields.items() if key != "kind"}
            if "format" in arguments:
                arguments["format"] = NumberFormat.from_json(arguments["format"])
            columns.append(_COLUMN_TYPES[fields["kind"]](**arguments))
        return cls(columns, **{name: saved[name] for name in _SAVED})


def _pixel_column(table: PictureTable, options: SchemaOptions) -> Pixels:
    if options.only or options.ignored or options.categorical or options.dates or options.scale == "standard":
        raise HornbookError(tr("Pictures have no columns to choose, and their pixels share one scale."))
    pixels = Pixels.fit(table)
    return replace(pixels, mean=0.0) if options.scale == "none" else pixels


def _fit_columns(table: Table, options: SchemaOptions) -> tuple[dict[str, Column | str], Container[str]]:
    """Each column or the reason why it is left out, and the names of the plain ones.

    Those with too many 0/1 features are fitted again with fewer.
    """
    names = [name for name in options.only or table.columns if name != options.target and name not in options.ignored]
    room = min(_MOST_INDICATORS, _MOST_INDICATOR_CELLS // len(table))
    plain = fit_plain(table, [name for name in names if name not in options.categorical], options.finds_codes)
    found = {name: plain.get(name) or fit_column(table, name, options, room) for name in names}
    for name, share in _shares_of_room(found, room).items():
        found[name] = fit_column(table, name, options, share)
    return found, plain


def _shares_of_room(found: dict[str, Column | str], room: int) -> dict[str, int]:
    """The number of 0/1 features for each column that must have fewer. Narrow columns keep all of theirs."""
    widths = {name: len(one.features) for name, one in found.items() if isinstance(one, Category | Tags | Words)}
    shares = {}
    for place, name in enumerate(sorted(widths, key=widths.__getitem__)):
        share = room // (len(widths) - place)
        if widths[name] > max(share, FEW_LEVELS):
            shares[name] = share
        room -= min(widths[name], share)
    return shares


def _if_number(column: Column | str, asked: bool) -> Column | str:
    if isinstance(column, Number):
        return replace(column, has_indicator=False)
    return column if asked or isinstance(column, str) else NOT_NUMBERS


def _are_pixels(table: Table, columns: Sequence[Column]) -> bool:
    if len(columns) < _FEWEST_PIXELS or not all(isinstance(column, Number) for column in columns):
        return False

    def hold_pixels(some: Sequence[Column]) -> bool:
        cells = table.frame[:SAMPLE_SIZE][[column.name for column in some]]
        values = cells.cast(pl.Float64, strict=False).to_numpy()
        return bool(np.isin(values, np.arange(256)).all() or ((values >= 0) & (values <= 1)).all())

    return hold_pixels(columns[:_FEWEST_PIXELS]) and hold_pixels(columns)  # a few rule most tables out


def _rescaled(columns: Sequence[Column], scale: str) -> list[Column]:
    """`shared` keeps the columns' sizes relative to each other, as suits measurements in one unit."""
    if scale == "standard":
        return list(columns)
    changes: dict[str, Any] = {"mean": 0.0, "std": 1.0}
    if scale == "shared":
        changes = {"std": max((column.std for column in columns if isinstance(column, Number)), default=1.0)}
    return [replace(column, **changes) if isinstance(column, Number) else column for column in columns]


def _note_decisions(table: Table, found: dict[str, Column | str], plain: Container[str]) -> None:
    """The `plain` columns are known to have no missing number."""
    by_role: dict[str, list[str]] = {}
    left_out: dict[str, list[str]] = {}
    for name, column in found.items():
        if isinstance(column, Column):
            by_role.setdefault(column.role, []).append(name)
        else:
            left_out.setdefault(column, []).append(name)
    for role, names in by_role.items():
        table.say(tr("Used as {role}: {names}.", role=tr(role), names=_listed(names)))
    for reason, names in left_out.items():
        table.say(tr("Left out, since {reason}: {names}.", reason=tr(reason), names=_listed(names)))
    for column in found.values():
        if isinstance(column, Category | Tags | Words) and column.left_out:
            table.say(
                tr(
                    "In {name}, the {count:,} commonest values or words have a feature each, "
                    "and {left_out:,} rarer ones get none, since more would take too much time and memory.",
                    name=column.name,
                    count=len(column.features),
                    left_out=column.left_out,
                )
            )
    numbers = [name for name, column in found.items() if isinstance(column, Number) and name not in plain]
    gaps = [name for name in numbers if np.isnan(parse_numbers(table.frame[name], table.decimal_comma).values).any()]
    if gaps:
        table.say(tr("Missing numbers become the training median in: {gaps}.", gaps=_listed(gaps)))


def _listed(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_LISTED])
    return (
        tr("{listed} and {count:,} more", listed=listed, count=len(names) - _LISTED) if len(names) > _LISTED else listed
    )
