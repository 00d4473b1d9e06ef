"""Reading a table, or a set of pictures as a table of pixels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.data.images.reader import holds_pictures, read_pictures, training_and_val
from hornbook.data.notes import Notes
from hornbook.data.tables import is_table
from hornbook.data.tables.headers import parse_header
from hornbook.data.tables.missing import blank_named_codes, usual_range, without_codes
from hornbook.data.tables.numerals import parse_numbers
from hornbook.data.tables.pixels import PictureTable, labelled_table, usual_shape
from hornbook.data.tables.reading import read_table
from hornbook.data.tables.samples import sample_table
from hornbook.data.tables.schema import Schema
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.tables.settings import TableSettings
from hornbook.tasks.tables.sniff import tasks_for
from hornbook.tasks.tables.splitting import RowSplitter
from hornbook.tasks.tables.target import find_target, target_format

_UNLABELLED_FOLDERS = ("unlabelled", "unlabeled", "无标签")
_FEWEST_FOR_A_RANGE = 10  # rows, below which a table cannot show which values are usual


class TableReader(Reader[Table, TableSettings]):
    """For unsupervised learning. If there is a target, it is only set aside to be compared with the result.

    The first table that is read is the training data. The columns of every later one are matched to its columns.
    """

    sample_name: ClassVar[str] = "iris"
    needs_target: ClassVar[bool] = False
    is_stratified: ClassVar[bool] = False

    def __init__(self, setup: Setup[TableSettings]) -> None:
        super().__init__(setup)
        self._columns: Schema | None = None
        self._first_header: list[str] = []
        self._image_shape: list[int] | None = None

    @property
    def columns(self) -> Schema | None:
        """The columns as training fixed them, or None while the encoder has not been fitted."""
        if self._columns is None and "columns" in self.schema:
            self._columns = Schema.from_json(self.schema)
        return self._columns

    @property
    def splitter(self) -> RowSplitter:
        return RowSplitter(self.settings, self.setup.seed, self.target_of, self.is_stratified)

    def target_of(self, table: Table) -> str | None:
        """The name that the target has in this table."""
        if self.columns is None:
            return find_target(table, self.settings.target, self.needs_target)
        target = self.columns.target
        if target is None:
            return None
        if self.needs_target:
            self.columns.require(table, target)
        return self.columns.find(table, target)

    def sample(self) -> Table:
        return self.read(sample_table(self.sample_name), None)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Table, Table | None]:
        return super().read_parts(*training_and_val(source, val), encoding)

    def read(self, source: object, encoding: str | None) -> Table:
        table = self._read_images(source, encoding) if holds_pictures(source) else self.read_table(source, encoding)
        self._refuse_unused_settings(table)
        table = self.columns.aligned(table) if self.columns else self._named_as_the_first(table)
        table = blank_named_codes(table, self.settings.missing, in_training=self.columns is None)
        return self._labelled_rows(table) if self.needs_target else table

    def read_table(self, source: object, encoding: str | None, every_row: bool = False) -> Table:
        """Read a table as it is written. With `every_row`, even a row whose cells are all empty is kept.

        The setting `header` describes the training file. In a later file, the header is found by its names.
        """
        header = parse_header(self.settings.header)
        names = self.columns.header if self.columns else self._first_header
        if not names:
            return read_table(source, encoding, header)
        are_numbered = names == [str(number) for number in range(1, len(names) + 1)]
        known_names = names if header or not are_numbered else ()
        header_line = None if isinstance(header, bool) else header
        table = read_table(source, encoding, header_line, known_names, every_row)
        if table.titles and self._header_is_a_row(table, header):
            return read_table(source, encoding, False, every_row=every_row)
        return table

    def _header_is_a_row(self, table: Table, header: bool | int | None) -> bool:
        """Whether what was taken for the header of a later file is really its first row."""
        if not self.columns:
            return header is False
        if header is False and self.columns.could_be_a_row(table.titles):
            return True
        return self.columns.begins_with_a_row(table)

    def _named_as_the_first(self, table: Table) -> Table:
        """Validation data may lack the header that the training data has."""
        self._first_header = self._first_header or table.columns
        names = self._first_header
        if table.named or table.target or table.columns == names or len(table.columns) != len(names):
            return table
        return replace(table, frame=table.frame.rename(dict(zip(table.columns, names, strict=True))), named=True)

    def _read_images(self, source: object, encoding: str | None) -> Table:
        """The first images that are read fix the size of all."""
        images = read_pictures(source, "val", encoding=encoding)
        shape = self.columns.picture_shape if self.columns else self._image_shape
        self._image_shape = shape or usual_shape(images, self.settings.image_size)
        return labelled_table(images, self._image_shape)

    def _refuse_unused_settings(self, table: Table) -> None:
        if isinstance(table, PictureTable):
            for name in ("header", "missing"):
                if self.settings.is_set(name):
                    raise HornbookError(
                        tr("{name} is for a table, and {source} holds pictures.", name=name, source=table.name)
                    )
        elif self.settings.image_size is not None:
            raise HornbookError(tr("image_size is for pictures, and {name} is a table.", name=table.name))

    def _labelled_rows(self, table: Table) -> Table:
        """The rows that have a target. The notes list the others."""
        target = str(self.target_of(table))
        is_unlabelled = self.lacks_target(table, target)
        if not is_unlabelled.any():
            return table
        skipped = Notes()
        for row in np.flatnonzero(is_unlabelled).tolist():
            skipped.skip(table.where(row), tr("no {target}", target=target))
        kept = np.flatnonzero(~is_unlabelled)
        skipped.check_enough(len(kept), table.name)
        return table.take(kept, table.notes + skipped)

    def lacks_target(self, table: Table, target: str) -> NDArray[np.bool_]:
        """Whether each row has no value in the column `target`."""
        return table.text(target).is_null().to_numpy()


class ClassTableReader(TableReader):
    """For classification: the target holds each row's class."""

    sample_name = "wine"
    needs_target = True
    is_stratified = True

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return "classify" in tasks_for(source, given)


class NumberTableReader(TableReader):
    """For regression: the target holds numbers."""

    sample_name = "diabetes"
    needs_target = True

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return "regress" in tasks_for(source, given)

    def lacks_target(self, table: Table, target: str) -> NDArray[np.bool_]:
        """A code such as -9999 is no value either."""
        trained = target_format(self.schema)
        parsed = trained.parse(table, target) if trained else parse_numbers(table.frame[target], table.decimal_comma)
        if len(parsed.unreadable) and not parsed.mostly_read:
            row = int(parsed.unreadable[0])
            raise HornbookError(
                tr(
                    "{row}: {target} is {value!r}, which is not a number. "
                    "To predict classes, use a classifier such as logistic.",
                    row=table.place(row),
                    target=target,
                    value=table.text(target)[row][:40],
                )
            )
        finds_codes = trained.finds_codes if trained else self.settings.missing is None
        if not finds_codes:
            return np.isnan(parsed.values)
        usual = usual_range(parsed.values)
        if trained and len(table) < _FEWEST_FOR_A_RANGE:
            usual = trained.usual
        elif trained:  # many rows may rightly go beyond the training values
            usual = [min(trained.usual + usual), max(trained.usual + usual)]
        return np.isnan(without_codes(table, target, parsed.values, usual))


class PartlyLabelledReader(ClassTableReader):
    """The rows with no target are kept, as the table's `unlabelled`. So are the pictures in a folder of that name."""

    def sample(self) -> Table:
        table = sample_table(self.sample_name)
        target = str(table.target)
        table.frame = table.frame.with_columns(pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.col(target)))
        table.say(tr("In the sample, only every third row keeps its {target}.", target=target))
        return self.read(table, None)

    def lacks_target(self, table: Table, target: str) -> NDArray[np.bool_]:
        if isinstance(table, PictureTable):
            return table.text(target).str.to_lowercase().is_in(_UNLABELLED_FOLDERS).to_numpy()
        return super().lacks_target(table, target)

    def _labelled_rows(self, table: Table) -> Table:
        target = str(self.target_of(table))
        is_unlabelled = self.lacks_target(table, target)
        if not is_unlabelled.any():
            return table
        if is_unlabelled.all():
            raise HornbookError(
                tr(
                    "{name}: no row has a {target}. Label a few of each class, to score the model.",
                    name=table.name,
                    target=target,
                )
            )
        table.say(
            tr(
                "{unlabelled:,} of {total:,} rows have no {target}, so they are never scored.",
                unlabelled=is_unlabelled.sum(),
                total=len(table),
                target=target,
            )
        )
        labelled = table.take(np.flatnonzero(~is_unlabelled), table.notes)
        return replace(labelled, unlabelled=table.take(np.flatnonzero(is_unlabelled)))


class AnyClassTableReader(ClassTableReader):
    """For a model that also classifies text. It takes all that is not plainly text, and says what is wrong with it."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return True


class OwnClassTableReader(ClassTableReader):
    """A user's own module could be for any kind of data, so the source must plainly be a table."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return _is_plainly_a_table(source) and super().accepts(source, given)


class OwnNumberTableReader(NumberTableReader):
    """As `OwnClassTableReader`, for regression."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return _is_plainly_a_table(source) and super().accepts(source, given)


def _is_plainly_a_table(source: object) -> bool:
    return not holds_pictures(source) and is_table(source)
