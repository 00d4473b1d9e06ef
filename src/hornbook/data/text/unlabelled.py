"""What a model of text is given to predict on. Labels that stand in a file are left out of its texts."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hornbook.data.folders import existing, is_on_disk
from hornbook.data.label_sets import FASTTEXT_LABEL, each_label, is_multi_label, split_names
from hornbook.data.notes import Notes
from hornbook.data.tables import is_table
from hornbook.data.text.labelled import has_cells, read_documents
from hornbook.data.text.lines import is_missing, read_lines
from hornbook.data.text.texts import Layout
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.i18n import tr

_LABEL_THEN_TAB = re.compile(r"(?P<label>[^\t]+)\t(?P<text>.+)")
_TAB_THEN_LABEL = re.compile(r"(?P<text>.+)\t(?P<label>[^\t]+)")
_LABEL_AS_FIRST_WORD = re.compile(r"(?P<label>[^\s,;|]+)[\s,;|](?P<text>.+)")
_LABELS_THEN_BLANK = re.compile(r"(?P<label>\S+)\s(?P<text>.+)")
_TOO_MANY_FOR_CHANCE = 20  # lines that all begin with the name of a class


def read_inputs(path: Path, encoding: str | None) -> list[str]:
    """Read a text from each line of a plain file, or from each row of a table's column of texts."""
    return _texts_in_table(path, encoding, Layout()) if is_table(path) else read_lines(path, encoding)


def read_unlabelled(
    item: Any, encoding: str | None, layout: Layout, classes: Sequence[str], notes: Notes
) -> list[tuple[str, str]]:
    """Read the texts that one input of a classifier's `predict` holds, as (name, text)."""
    if is_missing(item):
        return [("", "")]
    if is_one_text(item):
        return [(item, normalised(item))]
    if not is_table(item):
        if not isinstance(item, os.PathLike):
            raise HornbookError(
                tr("Give texts as strings, a table, a file or a folder, not {name}.", name=type(item).__name__)
            )
        path = existing(Path(item))
        if path.is_dir() or layout.documents:
            return [(str(file), text) for file, text in read_documents(path, encoding, notes)]
        lines = read_lines(path, encoding)
        if not _has_columns(lines, layout.text):
            texts = _without_labels(lines, set(classes), layout)
            if texts != lines:
                notes.say(tr("The lines of {path} hold labels, which are not read as text.", path=path))
            return [(text.strip(), text) for text in texts]
    return [(text, text) for text in _texts_in_table(item, encoding, layout)]


def is_one_text(item: object) -> bool:
    """A string is the text itself, unless it names a table."""
    return isinstance(item, str) and not (is_table(item) and is_on_disk(item))


def _texts_in_table(source: object, encoding: str | None, layout: Layout) -> list[str]:
    from hornbook.data.text.columns import texts_in  # polars is slow to load

    return texts_in(source, encoding, layout)


def _has_columns(lines: Sequence[str], names: Sequence[str]) -> bool:
    """A comma after the first word is common in prose, so it makes no table unless a column's name stands above."""
    if not (names and has_cells(lines)):
        return False
    cells = {cell.strip('" ').lower() for line in lines[:30] for cell in re.split("[,;|]", line)}
    return any("\t" in cell for cell in cells) or any(name.isdecimal() or name.lower() in cells for name in names)


def _without_labels(lines: Sequence[str], classes: set[str], layout: Layout) -> list[str]:
    """Lines are labelled if nearly all have a known class in the same place. A few may be of a new class.

    A few texts may all begin with a class's name, as `good film` does. After training on a table, that is no label.
    """
    filled = sum(1 for line in lines if line.strip())
    patterns = [_LABEL_THEN_TAB, _TAB_THEN_LABEL]
    if not layout.text or filled >= _TOO_MANY_FOR_CHANCE:
        patterns += [_LABELS_THEN_BLANK] if is_multi_label(layout.separator) else []
        patterns.append(_LABEL_AS_FIRST_WORD)
    for pattern in patterns:
        matches = [pattern.fullmatch(line.strip()) for line in lines]
        labels = split_names([match["label"] for match in matches if match], layout.separator)
        if sum(classes.issuperset(each_label(label)) for label in labels) >= 0.9 * filled:
            return [match["text"] if match else line for match, line in zip(matches, lines, strict=True)]
    return [FASTTEXT_LABEL.sub("", line) for line in lines]
