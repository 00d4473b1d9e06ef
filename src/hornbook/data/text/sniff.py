"""Telling labelled texts and tagged sentences from running text and from numbers, for models that take them all."""

import os
import re
import statistics
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hornbook.data.folders import entries, existing, find_parts, unwrapped
from hornbook.data.label_sets import FASTTEXT_LABEL
from hornbook.data.tables import is_table
from hornbook.data.text.entity_tags import is_entity_scheme, part_and_kind
from hornbook.data.text.tagged import CONLL_SUFFIXES, Tagged, has_records, records_in_memory, sentence_files
from hornbook.data.text.tagged_columns import blocks, is_conllu, tag_stands_first
from hornbook.data.text.tagged_records import Records, read_records, tag_fields
from hornbook.data.text.texts import Layout, Texts
from hornbook.errors import HornbookError
from hornbook.files import normalised

_SNIFFED_BYTES = 1 << 15
_SNIFFED_RECORDS = 200
_FEWEST_DOCUMENTS = 5  # in a class's folder
_LONGEST_DOCUMENT = 20_000  # bytes; longer files are taken for books
_NUMBER_THEN_TEXT = re.compile(r"\s*([-+]?\d{1,2}) +.*[^\W\d]")
_SEVERAL_WORDS = re.compile(r"[^\W\d] [^\W\d]|[^\x00-\u02ff]{3}")
_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".eml", ".html")


def holds_texts(source: object, layout: Layout, encoding: str | None, alone: bool = False) -> bool:
    """Whether this is plainly texts with labels. With `alone`, a table must have nothing else to learn from."""
    if isinstance(source, Texts) or layout.text:
        return True
    if _holds_tagged_records(source, encoding, layout.target):
        return False
    if not isinstance(source, str | os.PathLike):
        is_list_of_pairs = isinstance(source, list) and bool(source) and isinstance(source[0], tuple)
        is_tabular = is_list_of_pairs or is_table(source) or _is_x_and_y(source)
        return is_tabular and _has_prose(source, layout, encoding, alone)
    path = _training_part(source)
    if path is None:
        return False
    if path.is_dir():
        return _has_class_folders(path)
    if is_table(path) and path.suffix.lower() not in (".csv", ".tsv"):
        return _has_prose(path, layout, encoding, alone)

    lines = [line for line in start_of(path, encoding).split("\n") if line.strip()]
    if _share(FASTTEXT_LABEL.search(line) for line in lines) > 0.5:
        return True
    if is_table(path) or _share("\t" in line.strip() for line in lines) > 0.9:
        has_words = _share(_SEVERAL_WORDS.search(line) for line in lines) > 0.25
        return has_words and _has_prose(path, layout, encoding, alone)  # a table of numbers is not read twice
    labels = [match[1] for match in map(_NUMBER_THEN_TEXT.match, lines) if match]
    return len(labels) > 0.9 * len(lines) and len(set(labels)) <= min(len(labels) / 4, 20)


def _share(tests: Iterable[object]) -> float:
    """The share of the values that are true, or 0 if there are none."""
    results = list(map(bool, tests))
    return sum(results) / max(len(results), 1)


def holds_tagged(source: Any, encoding: str | None, target: str | None = None) -> bool:
    """Whether this is plainly sentences with a tag on each word."""
    if isinstance(source, Tagged) or _holds_tagged_records(source, encoding, target):
        return True
    if not isinstance(source, str | os.PathLike):
        first = source[0] if isinstance(source, list | tuple) and source else None
        if not (isinstance(first, list) and first and isinstance(first[0], list | tuple)):
            return False
        return all(isinstance(word, str) for word in first[0])
    path = _first_file(source)
    if path is None or has_records(path):
        return False
    return path.suffix.lower() in CONLL_SUFFIXES or are_tagged(start_of(path, encoding))


def _holds_tagged_records(source: Any, encoding: str | None, target: str | None) -> bool:
    """A record may have a class as well as tags. Then `target` says which is meant."""
    fields = tag_fields(_first_records(source, encoding))
    return bool(fields) and (target is None or target in fields)


def _first_records(source: Any, encoding: str | None) -> Records:
    if not isinstance(source, str | os.PathLike):
        return records_in_memory(source.head(_SNIFFED_RECORDS) if hasattr(source, "head") else source)[
            :_SNIFFED_RECORDS
        ]
    path = _first_file(source)
    if path is None:
        return []
    start = "" if is_table(path) else start_of(path, encoding)
    if has_records(path, start):
        with suppress(HornbookError):  # the reader will say what is wrong
            return read_records(path, encoding, _SNIFFED_RECORDS)
    return []


def _first_file(source: str | os.PathLike[str]) -> Path | None:
    """The training set if it is a file, or else the first file of sentences that lies directly in it."""
    path = _training_part(source)
    if path is None or not path.is_dir():
        return path
    return next(iter(sentence_files(list(filter(Path.is_file, entries(path))))), None)


def are_tagged(text: str, either_order: bool = False) -> bool:
    """Whether a text is CoNLL-U, or blocks of lines that each begin with a word and end with one of a few tags.

    Lines with the tag first could as well be short texts after their labels, so they count only with `either_order`.
    """
    sentences = blocks(text[:_SNIFFED_BYTES])
    rows = [cells for sentence in sentences for _, cells in sentence][:-1]  # the last may be cut short
    if any(map(is_conllu, rows[:5])):
        return True
    if not rows or len(rows) < 2 * len(sentences):
        return False
    if tag_stands_first(sentences) and (either_order or _are_entity_tags([cells[0] for cells in rows])):
        rows = [cells[::-1] for cells in rows]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width > 1 and _are_entity_tags([cells[-1] for cells in rows]):
        return True
    if len(sentences) < 2:
        return False
    tags = {cells[-1] for cells in rows}
    words = sum(cells[0].isalpha() and len(cells[0]) < 30 for cells in rows)
    is_regular = 1 < width < 6 and count > 0.95 * len(rows)
    look_like_tags = len(tags) <= count / 2 and all(tag.isascii() and " " not in tag for tag in tags)
    return is_regular and words > count / 2 and look_like_tags


def _are_entity_tags(cells: list[str]) -> bool:
    """Whether nearly all are tags such as O, B-PER or B-人名. Bare letters could as well be classes."""
    entity_tags = [cell for cell in cells if part_and_kind(cell)]
    nearly_all = len(entity_tags) + cells.count("O") > 0.95 * len(cells)
    return nearly_all and is_entity_scheme(set(entity_tags)) and max(map(len, entity_tags)) > 2


def _training_part(source: str | os.PathLike[str]) -> Path | None:
    try:
        path = existing(Path(unwrapped(source)))
        return unwrapped(find_parts(path).get("train", path))
    except HornbookError:
        return None


def start_of(path: Path, encoding: str | None) -> str:
    """Read enough of a file to sniff it. One that cannot be read counts as empty, and its reader will refuse it."""
    import chardet

    try:
        with path.open("rb") as file:
            raw = file.read(_SNIFFED_BYTES)
        encoding = encoding or chardet.detect(raw)["encoding"]
        return normalised(raw.decode(encoding, errors="ignore").removeprefix("\ufeff")) if encoding else ""
    except (OSError, LookupError):
        return ""


def _is_x_and_y(source: Any) -> bool:
    return isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], str)


def _has_class_folders(path: Path) -> bool:
    """Whether there are several folders that each hold a number of short texts."""
    folders = [entries(entry) for entry in entries(path) if entry.is_dir()]
    files = [file for folder in folders for file in folder[:50]]
    texts = [file for file in files if file.suffix.lower() in _TEXT_SUFFIXES and file.is_file()]
    return (
        sum(len(folder) >= _FEWEST_DOCUMENTS for folder in folders) > 1
        and len(texts) > len(files) / 2
        and statistics.median(file.stat().st_size for file in texts) < _LONGEST_DOCUMENT
    )


def _has_prose(source: Any, layout: Layout, encoding: str | None, alone: bool) -> bool:
    """Whether a table has a column of prose and a column of classes."""
    from hornbook.data.tables.label_column import has_classes, has_several_labels, target_columns
    from hornbook.data.text.columns import is_an_index, is_prose, read_labelled_table, target_column

    cells = source[0] if _is_x_and_y(source) else source
    if hasattr(cells, "dtype") and re.search("int|float", str(cells.dtype)):  # a large array is slow to make a table of
        return False
    try:
        table, layout = read_labelled_table(source, encoding, layout)
    except HornbookError:
        return False
    strings = [name for name in table.columns if table.frame[name].dtype.to_python() is str]
    prose = [name for name in strings if is_prose(table.text(name))]
    if not prose:
        return False
    others = [name for name in table.columns if name not in prose]
    try:
        targets = target_columns(table, target_column(table, layout))
    except HornbookError:  # the reader will ask which
        targets = others
    if alone and not all(name in targets or is_an_index(table.text(name)) for name in others):
        return False
    columns = map(table.text, targets)
    return bool(layout.separator) or any(has_classes(cells) or has_several_labels(cells) for cells in columns)
