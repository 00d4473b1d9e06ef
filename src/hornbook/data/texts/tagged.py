"""The one reader of tagged sentences: CoNLL-U, or a word and its tag on each line with blank lines between."""

import csv
import hashlib
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hornbook.data.folders import existing, files_under, find_parts, unwrapped
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError, unknown
from hornbook.files import normalised, read_text

CONLL_SUFFIXES = (".conllu", ".conll")

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_CONLLU_ID = re.compile(r"\d+([-.]\d+)?")
_COMMENT = re.compile(r"# ?[\w.:\- ]+ = |#\s*new(doc|par)\b|-DOCSTART-")
_ALL_QUOTED = re.compile(r'"[^\t]+"(\t"[^\t]+")+\s*')
_HEADER = re.compile(r"(?i)(word|token|form|char|词|字|词语)s?")

Line = tuple[int, list[str]]
"""A line's number and its cells."""


@dataclass(eq=False)
class Tagged:
    sentences: list[list[str]]
    tags: list[list[str]]
    name: str
    notes: Notes = field(default_factory=Notes)

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def fingerprint(self) -> str:
        joined = "\n".join(map("\t".join, [*self.sentences, *self.tags]))
        return hashlib.sha256(joined.encode(errors="replace")).hexdigest()

    def take(self, items: Iterable[int], notes: Notes | None = None) -> "Tagged":
        rows = list(items)
        return Tagged([self.sentences[i] for i in rows], [self.tags[i] for i in rows], self.name, notes or Notes())


def read_tagged(source: object, encoding: str | None = None, target: str | None = None) -> Tagged:
    """A file, a folder of files, or sentences in memory. `target` is the tags' column: a number, or CoNLL-U's name."""
    if isinstance(source, Tagged):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_memory(source)
    if parts := find_parts(path := existing(Path(unwrapped(source)))):
        return read_tagged(parts.get("val") or parts["test"], encoding, target)
    tagged, files = Tagged([], [], str(path)), files_under(path)
    chosen = set(_of_sentences(files) if path.is_dir() else files)
    for file in files:
        if file not in chosen:
            tagged.notes.skip(file.relative_to(path), "not a file of tagged sentences")
            continue
        for words, tags in _sentences(blocks(read_text(file, encoding)), str(file), target):
            tagged.sentences.append(words)
            tagged.tags.append(tags)
    if not tagged:
        raise HornbookError(f"{path} holds no tagged sentence.")
    tagged.notes.say(f"Read {len(tagged):,} sentences of {sum(map(len, tagged.tags)):,} words from {path}.")
    return tagged


def _of_sentences(files: Sequence[Path]) -> list[Path]:
    """Of a folder's files, those that are named as CoNLL, or else those of the commonest suffix."""
    if named := [file for file in files if file.suffix.lower() in CONLL_SUFFIXES]:
        return named
    files = [file for file in files if file.stem.upper() not in ("README", "LICENSE", "LICENCE")]
    commonest = dict(Counter(file.suffix for file in files).most_common(1))
    return [file for file in files if file.suffix in commonest]


def blocks(text: str) -> list[list[Line]]:
    """The lines of each sentence, without comments."""
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if not _COMMENT.match(line)]
    separator = _separator([line for _, line in numbered[:200] if line.strip()])
    lines = ((number, _cells(line, separator)) for number, line in numbered)
    found = [list(block) for filled, block in itertools.groupby(lines, lambda line: any(line[1])) if filled]
    if found and _HEADER.fullmatch((first := found[0][0][1])[0]) and len(first) > 1:
        tags = (cells[-1] for block in found for _, cells in block)
        found[0] = found[0][sum(tag == first[-1] for tag in tags) == 1 :]
    return [block for block in found if block]


def is_conllu(cells: Sequence[str]) -> bool:
    return len(cells) == len(_CONLLU) and bool(_CONLLU_ID.fullmatch(cells[0]))


def words_in(found: Sequence[Sequence[Line]]) -> list[list[str]]:
    """The words alone, for a file whose tags may be blank."""
    if is_conllu(found[0][0][1]):
        return [[cells[1] for _, cells in block if cells[0].isdecimal() and len(cells) > 1] for block in found]
    word = -1 if tag_stands_first(found) else 0
    return [[cells[word] for _, cells in block] for block in found]


def tag_stands_first(found: Sequence[Sequence[Line]]) -> bool:
    """Whether there are two columns, and the first varies much less than the second."""
    lines = [cells for block in found[:100] for _, cells in block]
    pairs = [cells for cells in lines if len(cells) == 2]
    return 2 * len(pairs) > len(lines) and 2 * len({first for first, _ in pairs}) < len({last for _, last in pairs})


def _separator(lines: Sequence[str]) -> str | None:
    """The first that most lines hold. None is any run of blanks."""
    for separator in ("\t", " ", ",", ";"):
        if 2 * sum(separator in line.strip() for line in lines) > len(lines):
            return None if separator == " " else separator
    return None


def _cells(line: str, separator: str | None) -> list[str]:
    if separator in (",", ";") or (separator and _ALL_QUOTED.fullmatch(line)):
        reader = csv.reader([line[: csv.field_size_limit()]], delimiter=str(separator))
        return [cell.strip() for cell in next(reader, [])]
    cells = line.rstrip().split(separator if "\t" in line else None)
    return [cell.strip() or cell for cell in cells]


def _sentences(found: Sequence[Sequence[Line]], name: str, target: str | None) -> Iterator[tuple[list[str], list[str]]]:
    if not found:
        return
    widths = Counter(len(cells) for block in found[:100] for _, cells in block)
    width, conllu = max(widths.most_common(1)[0][0], 2), any(is_conllu(cells) for _, cells in found[0][:5])
    word, tag = (1 if conllu else 0), _tag_column(target, width, conllu, name)
    if width == 2 and target is None and tag_stands_first(found):
        word, tag = 1, 0
    for block in found:
        lines = [line for line in block if len(line[1]) == width or not line[1][0].startswith("#")]
        for number, cells in lines:
            if len(cells) != width or not cells[tag]:
                raise HornbookError(
                    f"{name}, line {number}: {sum(map(bool, cells))} cells, where {width} are expected. "
                    "Write a word and its tag on each line, and a blank line after each sentence."
                )
        if conllu:  # ranges such as 3-4 and empty nodes such as 8.1 are not words
            lines = [line for line in lines if line[1][0].isdecimal()]
        if lines:
            yield [cells[word] for _, cells in lines], [cells[tag] for _, cells in lines]


def _tag_column(target: str | None, width: int, conllu: bool, name: str) -> int:
    if target is None:
        return _CONLLU.index("upos") if conllu else width - 1
    if target.isdecimal() and 1 + conllu < int(target) <= width:
        return int(target) - 1
    if not conllu:
        raise HornbookError(f"{name} has {width} columns, so --target is a number from 2 to {width}, not {target!r}.")
    if target.lower() not in _CONLLU[2:]:
        raise unknown("CoNLL-U column", target, _CONLLU[2:])
    return _CONLLU.index(target.lower())


def _from_memory(source: Any) -> Tagged:
    try:
        if isinstance(source, tuple):
            source = [zip(*pair, strict=True) for pair in zip(*source, strict=True) if not isinstance(pair[0], str)]
        pairs = [[(normalised(word), str(tag)) for word, tag in sentence] for sentence in source]
    except (TypeError, ValueError):
        pairs = []
    if not (pairs := [sentence for sentence in pairs if sentence]):
        raise HornbookError(
            "Tagged sentences are a file, a list of lists of (word, tag), or a pair (lists of words, lists of tags)."
        )
    return Tagged([[word for word, _ in s] for s in pairs], [[tag for _, tag in s] for s in pairs], "the data")
