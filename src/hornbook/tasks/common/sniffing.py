"""Telling what kind of data a source holds, and saying why."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hornbook.data.annotations.columns import TABLE_SUFFIXES, try_annotation_table
from hornbook.data.annotations.reader import holds_annotations
from hornbook.data.folders import existing, files_under, find_parts, unwrapped
from hornbook.data.images import is_picture
from hornbook.data.images.listed import open_listing
from hornbook.data.images.published import is_named
from hornbook.data.images.reader import holds_pictures
from hornbook.data.language.dialogues import holds_dialogues
from hornbook.data.segmentation.files import holds_masks
from hornbook.data.series.time_columns import find_time_columns, sample_of
from hornbook.data.tables import is_table
from hornbook.data.tables.missing import blank_named_codes
from hornbook.data.tables.numerals import parse_numbers
from hornbook.data.tables.reading import only_table, read_table
from hornbook.data.tables.table import Table
from hornbook.data.text.sniff import holds_tagged, holds_texts, start_of
from hornbook.data.text.texts import Layout
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common import kinds
from hornbook.tasks.common.kinds import Kind
from hornbook.tasks.tables.sniff import tasks_for_target
from hornbook.tasks.tables.target import find_target

Options = Mapping[str, str]
"""The user's settings, and `encoding`, as text."""

_NAMES_A_PICTURE = re.compile(r"(?i)\w\.(jpe?g|png|bmp|tiff?|webp)\b")
_SEVERAL_WORDS = r"\pL \pL|\p{Han}{3}"
_OF_SERIES = ("horizon", "series", "season", "tau", "past_covariates", "future_covariates")
_NARROW = 3  # columns
_MOST_KEYS = 2  # columns, such as a shop and an item
_SHORTEST_SERIES = 8
_WIDEST_IN_TIME = 30  # columns, among which a time is looked for
_MOST_BESIDE_PATHS = 4  # columns. A wider table lists pictures only if they are there


class Guess(NamedTuple):
    """What some data may be.

    Attributes:
        kinds: If the data can be read as the first of these, it is all of them.
        why: The evidence, as a clause. It is empty where only reading the data can tell.
    """

    kinds: tuple[Kind, ...]
    why: str = ""


def guesses(source: object, given: Mapping[str, Any], has_classes: bool = False) -> Iterator[Guess]:
    """What the data may be, the likeliest first. A special kind of data goes before a general one.

    Args:
        source: A path, or data in memory.
        given: As for `Reader.accepts`.
        has_classes: Whether the user has said that the data is for classifying.

    Raises:
        HornbookError: The guesses have run out, and the user can mend that, as by naming a table's target.
    """
    options = {name: str(value) for name, value in given.items() if value is not None}
    source = unwrapped(source)
    is_path = isinstance(source, str | os.PathLike) and not is_named(source)
    files = files_under(existing(Path(str(source)))) if is_path else []
    are_pictures = holds_pictures(source) or 4 * sum(map(is_picture, files)) > len(files)
    if any(file.suffix.lower() == ".sgf" for file in files):
        yield Guess((kinds.GO,))
        return
    if not has_classes:
        annotated = list(_of_annotated(source, files))
        yield from annotated
        if annotated and are_pictures:
            return
    if are_pictures:
        yield from _of_pictures(files)
    else:
        yield from _of_texts_and_tables(source, files, options, has_classes)


def of_annotations(data: Any) -> tuple[Kind, ...]:
    """What annotated pictures are, once they have been read."""
    if data.has("keypoints"):
        return (kinds.POSES, kinds.BOXES)
    return (kinds.BOXES, kinds.INSTANCES, kinds.MASKS) if data.has("masks") else (kinds.BOXES,)


def table_in(source: object, given: Mapping[str, Any]) -> Table:
    """The table that a source is, or of a folder its training table."""
    table = read_table(_training_table(source), given.get("encoding"), given.get("header"))
    return blank_named_codes(table, given.get("missing"))


def _training_table(source: object) -> object:
    if not isinstance(source, str | os.PathLike):
        return source
    path = existing(Path(unwrapped(source)))
    return only_table(find_parts(path).get("train", path))


# Pictures


def _of_annotated(source: object, files: Sequence[Path]) -> Iterator[Guess]:
    if holds_masks(source):
        yield Guess((kinds.MASKS,), tr("the pictures have masks"))
    elif holds_annotations(source):
        yield Guess((kinds.BOXES,), tr("the pictures have boxes"))
        yield from _perhaps(kinds.CAPTIONS, kinds.LANDMARKS)
    elif any(file.name.lower() == "joints.mat" for file in files):
        yield from _perhaps(kinds.BOXES, kinds.CAPTIONS, kinds.LANDMARKS)


def _of_pictures(files: Sequence[Path]) -> Iterator[Guess]:
    others = [file.name.lower() for file in files if not is_picture(file)]
    if any(file.parent.name.lower() == "traina" for file in files):
        yield from _perhaps(kinds.DOMAINS)
    if others:
        yield from _perhaps(kinds.LANDMARKS)
    if any("caption" in name or "token" in name for name in others):
        yield from _perhaps(kinds.CAPTIONS)
    yield _labelled_pictures()
    yield from _perhaps(kinds.CAPTIONS, kinds.COLLECTION)


def _of_a_listing(source: object, file: Path | None, options: Options) -> Iterator[Guess]:
    """Of a table that may name pictures. The `file` is None if it is in memory."""
    if file:
        has_boxes = file.suffix.lower() in TABLE_SUFFIXES and try_annotation_table(file, options.get("encoding"))
        yield Guess((kinds.BOXES,), tr("the pictures have boxes") if has_boxes else "")
        yield from _perhaps(kinds.LANDMARKS)
    if _lists_pictures(source, options):
        yield _labelled_pictures()
    if file:
        yield from _perhaps(kinds.CAPTIONS)


def _lists_pictures(source: object, options: Options) -> bool:
    try:
        table, finder = open_listing(_training_table(source), options.get("encoding"))
    except HornbookError:
        return False
    for name in table.columns:
        cells = table.text(name).drop_nulls().head(20)
        if len(cells) and all(is_picture(Path(cell)) and "://" not in cell for cell in cells):
            if table.frame.width <= _MOST_BESIDE_PATHS:
                return True
            target = table.find(options.get("target", ""))
            has_quantities = target is not None and tasks_for_target(table, target) == {"regress"}
            return not has_quantities and any(map(finder.find, cells))
    return False


def _labelled_pictures() -> Guess:
    return Guess((kinds.PICTURES, kinds.COLLECTION), tr("the data is pictures with labels"))


def _perhaps(*each: Kind) -> Iterator[Guess]:
    return (Guess((kind,)) for kind in each)


# Texts and tables


def _of_texts_and_tables(source: object, files: Sequence[Path], options: Options, has_classes: bool) -> Iterator[Guess]:
    encoding = options.get("encoding")
    target = options.get("target")
    largest = max(files, key=lambda file: file.stat().st_size, default=None)
    start = start_of(largest, encoding) if largest else ""
    is_tabular = is_table(source) or 2 * sum(map(is_table, files)) >= len(files) > 0
    if not has_classes and any(name in options for name in _OF_SERIES):
        yield Guess((kinds.SERIES,), tr("a setting of forecasts is given"))
    if is_tabular and '"annotations"' in start:
        yield from _perhaps(kinds.BOXES)
    if "text" not in options and (hasattr(source, "columns") or (is_tabular and _NAMES_A_PICTURE.search(start))):
        yield from _of_a_listing(source, largest, options)
    if is_tabular and "rejected" in start:
        yield from _perhaps(kinds.PREFERENCES)
    if holds_tagged(source, encoding, target):
        yield Guess((kinds.TAGGED,), tr("each word has a tag"))
    if holds_dialogues(source, encoding):
        yield from _perhaps(kinds.DIALOGUES)
    if holds_texts(source, Layout.given(options), encoding, alone=True):
        yield Guess((kinds.TEXTS,), tr("the data is texts with labels"))
    if is_tabular or (target and not files):
        yield from _of_a_table(table_in(source, options), options, has_classes)
    elif table := _table_of_any_suffix(source, start, options):
        yield from _of_a_table(table, options, has_classes)
    else:
        yield from _perhaps(kinds.PAIRS, kinds.CORPUS)


def _table_of_any_suffix(source: object, start: str, options: Options) -> Table | None:
    """Such a file is a table if a target is named or a column holds numbers. Running text is not parsed to find out."""
    lines = list(filter(str.strip, start.split("\n")))
    if "target" in options or 2 * sum(any(map(str.isdigit, line)) for line in lines) >= len(lines):
        with suppress(HornbookError):
            table = table_in(source, options)
            samples = (sample_of(table, name) for name in table.columns)
            if "target" in options or any(parse_numbers(cells, table.decimal_comma).mostly_read for cells in samples):
                return table
    return None


def _of_a_table(table: Table, options: Options, has_classes: bool) -> Iterator[Guess]:
    asked = options.get("target")
    is_narrow = table.frame.width <= _NARROW
    if not has_classes and not {"group", "split"} & options.keys() and _is_series(table, asked):
        yield Guess((kinds.SERIES,), tr("the table has one quantity over time, and nothing else to learn from"))
    if is_narrow and all(_holds_sentences(table, name) for name in table.columns[:2]):
        yield Guess((kinds.PAIRS, kinds.DIALOGUES))
    try:
        target = str(find_target(table, asked))
    except HornbookError:
        if is_narrow and _time_columns(table, None):
            yield from _perhaps(kinds.SERIES)
        yield from _perhaps(kinds.ROWS)
        raise
    yield Guess((kinds.CLASSES,), tr("--task says so")) if has_classes else _of_a_target(table, target)
    if not asked:
        yield from _perhaps(kinds.ROWS)


def _of_a_target(table: Table, target: str) -> Guess:
    tasks = tasks_for_target(table, target)
    if tasks == {"classify"}:
        return Guess((kinds.CLASSES, kinds.ROWS), tr("the column {target} holds classes", target=target))
    in_time = (kinds.SERIES,) if _time_columns(table, target) else ()
    if "classify" in tasks:
        why = tr(
            "the column {target} holds a few whole numbers. If they are quantities, give --task regress", target=target
        )
        return Guess((kinds.CLASSES, kinds.NUMBERS, *in_time, kinds.ROWS), why)
    why = tr("the column {target} holds quantities", target=target)
    if in_time:
        why = tr(
            "the column {target} holds quantities, and there are other columns to predict it from. "
            "To forecast it from its own past, give --task forecast",
            target=target,
        )
    return Guess((kinds.NUMBERS, *in_time, kinds.ROWS), why)


def _holds_sentences(table: Table, name: str) -> bool:
    cells = table.text(name).head(200)
    return 2 * min(cells.str.contains(_SEVERAL_WORDS).sum(), cells.n_unique()) > len(cells)


def _time_columns(table: Table, target: str | None) -> list[str]:
    try:
        return find_time_columns(table, target) if table.frame.width <= _WIDEST_IN_TIME else []
    except HornbookError:  # what looks like a time and cannot be read may still be a feature
        return []


def _is_series(table: Table, asked: str | None) -> bool:
    """Whether it has only the time, one quantity, and perhaps the columns that tell several series apart."""
    target = table.column(asked) if asked else table.target
    if table.frame.width == 1:
        return "regress" in tasks_for_target(table, table.columns[0])
    times = _time_columns(table, target)
    if not times:
        return False
    others = [name for name in table.columns if name not in times and len(sample_of(table, name))]
    quantities = [name for name in others if target in (None, name) and "regress" in tasks_for_target(table, name)]
    if len(quantities) != 1:
        return False
    keys = [name for name in others if name not in quantities]
    if table.frame[times + keys].n_unique() < 0.95 * len(table):
        return False
    if not keys:
        return True
    count = table.frame[keys].n_unique()
    share_times = table.frame[times].n_unique() <= 1.5 * len(table) / count
    return len(keys) <= _MOST_KEYS and count * _SHORTEST_SERIES <= len(table) and share_times
