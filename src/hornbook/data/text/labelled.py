"""The one reader of texts to classify: a table, lines that hold a label and a text, class folders, or Python data."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from hornbook.data.folders import entries, existing, files_under, find_parts, unwrapped
from hornbook.data.label_sets import FASTTEXT_LABEL, read_labels, split_names
from hornbook.data.notes import Notes
from hornbook.data.tables import is_table
from hornbook.data.text.texts import Layout, TextRow, Texts
from hornbook.errors import HornbookError
from hornbook.files import NotText, normalised, read_text
from hornbook.i18n import tr

_CELLS = re.compile(r"[^\t]*\t|\s*[^\s,;|]+[,;|]")  # a line with a tab, or with a separator after its first word
_SNIFFED_LINES = 200
_FEW_CLASSES = 20


def read_texts(source: object, encoding: str | None = None, layout: Layout | None = None) -> Texts:
    """Read labelled texts. A folder that is already split gives its validation set, or else its test set."""
    from hornbook.data.text.columns import from_table, read_labelled_table  # polars is slow to load

    if isinstance(source, Texts):
        return source
    layout = layout or Layout()
    if not isinstance(source, str | os.PathLike):
        return from_table(*read_labelled_table(source, encoding, layout))
    path = existing(Path(unwrapped(source)))
    if parts := find_parts(path):
        return read_texts(parts.get("val") or parts["test"], encoding, layout)
    if path.is_dir():
        return _from_class_folders(path, encoding, layout.separator)
    lines = [] if is_table(path) else read_text(path, encoding).split("\n")
    if is_table(path) or has_cells(lines, layout.separator):
        return from_table(*read_labelled_table(path, encoding, layout))
    return _from_lines(lines, str(path), layout.separator)


def has_cells(lines: Sequence[str], label_separator: str | None = None) -> bool:
    """Whether most lines are the rows of a table, and not each a label, a space and a text."""
    filled = [line.replace(label_separator or "", "") for line in lines[:_SNIFFED_LINES] if line.strip()]
    rows = [line for line in filled if _CELLS.match(line) and "__label__" not in line]
    return len(rows) > len(filled) / 2


def _from_lines(lines: Sequence[str], name: str, separator: str | None) -> Texts:
    """The label is a line's first word, or the words that fastText's `__label__` marks."""
    place = tr("line {line}")
    filled = [(place.format(line=number), line) for number, line in enumerate(lines, start=1) if line.strip()]
    if not filled:
        raise HornbookError(tr("{name} is empty.", name=name))
    is_fasttext = any(FASTTEXT_LABEL.search(line) for line in lines[:_SNIFFED_LINES])
    cells, sentences = zip(
        *(_fasttext_row(line) if is_fasttext else _first_word_row(line) for _, line in filled), strict=True
    )
    counts = Counter(label for cell in cells for label in re.split("[,;|]", cell or "") if label)
    seen_once = list(counts.values()).count(1)
    if not is_fasttext and len(counts) > _FEW_CLASSES and seen_once > len(counts) / 3:
        raise HornbookError(
            tr(
                "{name} has no labels: its lines begin with {count:,} different words. "
                "Begin each line with its label and a blank.",
                name=name,
                count=len(counts),
            )
        )
    labels, separator = read_labels(cells, separator, name)
    rows = zip((place for place, _ in filled), sentences, labels, strict=True)
    texts = Texts.of(rows, name, Notes(), Layout(separator=separator))
    texts.notes.say(tr("Read {count:,} labelled lines from {name}.", count=len(texts), name=name))
    return texts


def _first_word_row(line: str) -> tuple[str | None, str]:
    label, *text = line.split(maxsplit=1)
    return label, "".join(text)


def _fasttext_row(line: str) -> tuple[str | None, str]:
    labels = list(dict.fromkeys(FASTTEXT_LABEL.findall(line)))
    cell = str(labels) if len(labels) > 1 else "".join(labels)
    return cell or None, FASTTEXT_LABEL.sub("", line)


def _from_class_folders(root: Path, encoding: str | None, separator: str | None) -> Texts:
    notes = Notes()
    rows: list[TextRow] = []
    if not any(entry.is_dir() for entry in entries(root)):
        raise HornbookError(
            tr("{root} has no folder for each class. Name a file of labelled texts, or make the folders.", root=root)
        )
    for entry in entries(root):
        if entry.is_dir():
            documents = read_documents(entry, encoding, notes)
            (label,) = split_names([normalised(entry.name)], separator)
            rows += [(str(file.relative_to(root)), text, label) for file, text in documents]
        else:
            notes.skip(entry.name, tr("not in a class's folder"))
    notes.check_enough(len(rows), root)
    texts = Texts.of(rows, str(root), notes, Layout(documents=True, separator=separator))
    texts.notes.say(tr("Read {count:,} texts from the class folders of {root}.", count=len(texts), root=root))
    return texts


def read_documents(path: Path, encoding: str | None, notes: Notes) -> Iterator[tuple[Path, str]]:
    """Yield each text file under a path with its content, and note the files that are not text."""
    for file in files_under(path):
        try:
            yield file, read_text(file, encoding)
        except NotText:
            if file == path:
                raise
            notes.skip(file.relative_to(path.parent), tr("not text"))
