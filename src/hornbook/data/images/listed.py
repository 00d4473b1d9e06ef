"""Images named by a table: one column of paths, and one of labels or several that say yes or no."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from hornbook.data.folders import files_under, is_on_disk
from hornbook.data.images import is_picture
from hornbook.data.images.pictures import LabelColumn, Pictures
from hornbook.data.images.tiff import Page, file_of
from hornbook.data.label_sets import Labelling, why_unlabelled
from hornbook.data.notes import Notes
from hornbook.data.tables.label_column import labels_in, multi_label_target, single_labels, target_columns
from hornbook.data.tables.reading import read_table
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.i18n import tr

_USUAL_TARGETS = ("label", "class", "category", "target", "标签", "类别")
_SNIFFED_ROWS = 20


def read_listed(source: object, column: LabelColumn, encoding: str | None) -> Pictures:
    """Read a table or a data frame. A row with no label, or whose image is not found, is listed in the notes."""
    table, finder = open_listing(source, encoding)
    paths = path_column(table, finder)
    target = _label_column(table, paths, column)
    labels, separator = _labels(table, target, column)
    images = Pictures(table.name, [], [], [], table.notes, target, separator=separator)
    rows: list[int] = []
    for row, (line, name, label) in enumerate(zip(table.lines, table.text(paths), labels, strict=True)):
        if label is None:
            table.notes.skip(tr("line {line}", line=line), why_unlabelled(separator))
        elif found := finder.one(name, tr("line {line}", line=line), table.notes):
            images.add(name, found, label)
            rows += [row] * (len(images) - len(rows))  # a TIFF may have several pages
    table.notes.check_enough(len(images), table.name)
    if others := table.without(paths, *(target_columns(table, target) if target else ())):
        images.other_columns = others.take(np.array(rows))
    return images


def note_unlisted(folder: Path, listed: Iterable[Path | Page], notes: Notes) -> None:
    """List in the notes the images under a folder that its table does not name."""
    used = set(map(os.path.abspath, map(file_of, listed)))
    for file in files_under(folder):
        if is_picture(file) and os.path.abspath(file) not in used:  # noqa: PTH100
            notes.skip(file.relative_to(folder), tr("not in the list"))


def listed_paths(source: object, encoding: str | None) -> list[Path]:
    """The image of every row. None may be missing, so that predictions line up with the table."""
    table, finder = open_listing(source, encoding)
    paths = []
    for row, name in enumerate(table.text(path_column(table, finder))):
        found = finder.find(name)
        if len(found) != 1:
            raise HornbookError(
                tr(
                    "{row}: {name!r} names {count} pictures. Give its path.",
                    row=table.place(row),
                    name=name,
                    count=len(found),
                )
            )
        paths += found
    return paths


class Finder:
    """Finds the image that a table names, by its path from the table's folder.

    If that fails and `search` is set, it looks for the name at any depth, with or without a suffix.
    """

    def __init__(self, folder: Path, search: bool) -> None:
        self.folder = folder
        self.search = search

    def find(self, cell: str | None) -> list[Path]:
        """All the files that a cell may mean."""
        if not cell:
            return []
        written = Path(cell.replace("\\", "/"))
        path = self.folder / written
        if is_on_disk(path) and path.is_file():
            return [path]
        with_its_name = self._by_name.get(normalised(written.name), [])
        in_its_folder = [file for file in with_its_name if file.parent.name == written.parent.name]
        if len(with_its_name) > 1 or len(written.parts) == 1:
            return in_its_folder or with_its_name
        return in_its_folder

    def one(self, cell: str | None, place: str, notes: Notes) -> Path | None:
        """The image that a row names. If there is not exactly one, the row is listed in the notes by its `place`."""
        found = self.find(cell)
        if len(found) == 1:
            return found[0]
        reason = tr("several pictures have this name") if found else tr("no such picture")
        notes.skip(f"{place}: {cell}" if cell else place, reason)
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in files_under(self.folder) if self.search else []:
            if is_picture(file):
                files[normalised(file.name)].append(file)
                files[normalised(file.stem)].append(file)
        return files


def open_listing(source: object, encoding: str | None) -> tuple[Table, Finder]:
    """Read a table of paths, and make the finder of its images."""
    table = read_table(source, encoding)
    if any(is_picture(Path(name)) for name in table.columns):  # what looked like a header is a row
        table = table.headless()
    if isinstance(source, Path):
        return table, Finder(source.parent, search=True)
    return table, Finder(Path(), search=False)


def path_column(table: Table, finder: Finder) -> str:
    """The first column in which most cells have an image's suffix, or else name an image without its suffix."""
    cells = {name: table.text(name).drop_nulls().head(_SNIFFED_ROWS).to_list() for name in table.columns}
    for names_an_image in (lambda cell: is_picture(Path(cell)), finder.find):
        for name, first_cells in cells.items():
            if 2 * sum(bool(names_an_image(cell)) for cell in first_cells) > len(first_cells):
                return name
    raise HornbookError(tr("{name} has no column of pictures' paths, such as photos/cat.jpg.", name=table.name))


def _labels(table: Table, target: str | None, column: LabelColumn) -> Labelling:
    if target is None:
        return Labelling([""] * len(table), None)
    return labels_in(table, target, column.separator) if column.takes_several else single_labels(table, target)


def _label_column(table: Table, paths: str, column: LabelColumn) -> str | None:
    """Several yes/no columns are joined by `+`."""
    if column.given is not None:
        return "+".join(target_columns(table, column.given)) if column.takes_several else table.column(column.given)
    if column.trained_on and table.named:
        with suppress(HornbookError):
            return "+".join(target_columns(table, column.trained_on))
    others = [name for name in table.columns if name != paths]
    candidates = [name for name in others if name.lower() in _USUAL_TARGETS] or others
    if len(candidates) == 1:
        return candidates[0]
    if column.takes_several and (several := multi_label_target(table, candidates)):
        return several
    if not others and column.optional:
        return None
    if not others:
        raise HornbookError(tr("{name} has paths but no labels. Add a column of them.", name=table.name))
    raise HornbookError(
        tr(
            "{name}: say which column holds the labels, with --target {others}.",
            name=table.name,
            others=tr(" or ").join(others[:10]),
        )
    )
