"""What a tagger is given to predict on: raw sentences, lists of words, or a file in any form that it trains on."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from hornbook.data.folders import existing, files_under
from hornbook.data.tables import SHEETS, is_table
from hornbook.data.text.lines import is_missing, read_lines
from hornbook.data.text.sniff import are_tagged
from hornbook.data.text.tagged import has_records, records_in_memory
from hornbook.data.text.tagged_columns import blocks, words_in
from hornbook.data.text.tagged_records import Records, read_records, text_of, tokens_of
from hornbook.data.text.unlabelled import is_one_text, read_inputs
from hornbook.data.text.word_splitter import WordSplitter
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.i18n import tr

Sentence = str | list[str]
"""A raw sentence, or one that is already cut into tokens."""


def is_one_sentence(item: object) -> bool:
    """Whether an input is a string or a list of words, and so gives exactly one prediction."""
    return is_one_text(item) or (isinstance(item, list | tuple) and all(isinstance(word, str) for word in item))


def read_untagged(item: object, encoding: str | None, tags: Collection[str], splitter: WordSplitter) -> list[list[str]]:
    """The tokens of each sentence of one input. A line, a row or a record with no text has none."""
    sentences: Sequence[Sentence]
    if is_missing(item):
        sentences = [""]
    elif is_one_sentence(item):
        sentences = [item if isinstance(item, str) else list(map(normalised, item))]  # type: ignore[call-overload]
    elif isinstance(item, str | os.PathLike):
        files = files_under(existing(Path(item)))
        sentences = [sentence for file in files for sentence in _in_file(file, encoding, tags, splitter.characters)]
    else:
        sentences = _in_records(records_in_memory([item] if isinstance(item, dict) else item))
        if not sentences:
            raise HornbookError(
                tr(
                    'Give strings, lists of words, files, or records with a "text", not this {name}.',
                    name=type(item).__name__,
                )
            )
    return [splitter.split(normalised(each)) if isinstance(each, str) else each for each in sentences]


def _in_file(path: Path, encoding: str | None, tags: Collection[str], characters: bool) -> Sequence[Sentence]:
    """Two columns of which one holds the run's own tags are tagged words, however few, and in any script."""
    lines = [] if has_records(path) or path.suffix.lower() in SHEETS else read_lines(path, encoding)
    text = "\n".join(lines)
    if has_records(path, text):
        return _in_records(read_records(path, encoding)) or read_inputs(path, encoding)
    sentences = blocks(text, drop_positions=characters)
    rows = [cells for sentence in sentences for _, cells in sentence]
    for word_column, tag_column in ((0, 1), (1, 0)):
        if sum(len(cells) == 2 and cells[tag_column] in tags for cells in rows) > 0.9 * len(rows):
            # The remainder lets a line that lacks its tag still give its one cell.
            return [[cells[word_column % len(cells)] for _, cells in sentence] for sentence in sentences]
    if are_tagged(text, either_order=True):
        return words_in(sentences)
    return read_inputs(path, encoding) if is_table(path) else lines


def _in_records(records: Records) -> list[Sentence]:
    """The sentence of each record. The list is empty if no record has a field with a usual name."""
    sentences: list[Sentence] = [tokens_of(record) or text_of(record) or "" for _, record in records]
    return sentences if any(sentences) else []
