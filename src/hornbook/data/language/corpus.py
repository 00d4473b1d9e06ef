"""Running text, from a file, a folder of files or a list of strings."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hornbook.data.folders import existing, files_under, find_parts, unwrapped
from hornbook.data.notes import Notes
from hornbook.data.spool import spool
from hornbook.errors import HornbookError
from hornbook.files import NotText, normalised, read_text
from hornbook.i18n import tr

MOST_HELD_OUT = 1_000_000
"""The most characters that are held out. More would make no score more exact, and would be slow to evaluate."""

_CHUNK = 1 << 20  # bytes
_MOST_SHIFT = 200  # characters by which a cut may move to fall between lines or words


@dataclass(eq=False)
class Corpus:
    """UTF-8 text that ends with a line end, memory-mapped when it is large."""

    utf8: NDArray[np.uint8]
    notes: Notes = field(default_factory=Notes)

    @classmethod
    def of(cls, texts: Iterable[str], notes: Notes | None = None) -> "Corpus":
        """Join texts, each of which is given a line end if it has none."""
        ended = (text if text.endswith("\n") else text + "\n" for text in texts)
        encoded = (np.frombuffer(text.encode(errors="replace"), np.uint8) for text in ended)
        return cls(spool(encoded, np.uint8), notes or Notes())

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.utf8.data).hexdigest()

    def chunks(self) -> Iterator[str]:
        """The text in chunks of about a megabyte, cut between lines, or else between words or characters."""
        start = 0
        while start < len(self.utf8):
            chunk = self.utf8[start : start + _CHUNK].tobytes()
            last_line_end = chunk.rfind(b"\n")
            if last_line_end >= 0:
                chunk = chunk[: last_line_end + 1]
            elif chunk.rfind(b" ") > 0:
                chunk = chunk[: chunk.rfind(b" ")]
            text = chunk.decode(errors="ignore")  # a character that was cut in two opens the next chunk
            start += len(text.encode())
            yield text

    def split(self) -> tuple["Corpus", "Corpus"]:
        """The text without its last tenth, and that tenth."""
        characters = sum(map(len, self.chunks()))
        if characters < 3:
            raise HornbookError(
                tr("The text is too short to hold out a part of it. Give more text, or a second one with --val.")
            )
        count = min(max(2, math.ceil(characters / 10)), MOST_HELD_OUT)
        tail = self.utf8[-4 * count :].tobytes().decode(errors="ignore")[-count:]  # a character has up to 4 bytes
        opening = tail[: min(_MOST_SHIFT, count // 2)]
        gap = re.search("\n", opening) or re.search(r"\s", opening)
        if gap:
            tail = tail[gap.end() :]
        cut = len(self.utf8) - len(tail.encode())
        held_out = Notes(
            [
                tr(
                    "Held out the last {count:,} of {characters:,} characters for validation.",
                    count=len(tail),
                    characters=characters,
                )
            ]
        )
        return Corpus(self.utf8[:cut], self.notes), Corpus(self.utf8[cut:], held_out)


def read_corpus(source: object, encoding: str | None = None) -> Corpus:
    """Read a file, every text file under a folder in order of name, or strings that are each a line or a document.

    Of a folder that is already split, this is the validation set, or else the test set.
    """
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | os.PathLike):
        path = existing(Path(source))
        notes = Notes()
        if parts := find_parts(unwrapped(path)):
            path = parts.get("val") or parts["test"]
        return Corpus.of(_texts_under(path, encoding, notes), notes)
    texts = list(source) if isinstance(source, Iterable) else []
    if not all(isinstance(text, str) for text in texts) or not any(text.strip() for text in texts):
        raise HornbookError(
            tr("A text is given as the path of a file or a folder, or as a list of strings that are not all blank.")
        )
    return Corpus.of(map(normalised, texts))


def _texts_under(path: Path, encoding: str | None, notes: Notes) -> Iterator[str]:
    used = 0
    characters = 0
    for file in files_under(path):
        try:
            text = read_text(file, encoding)
        except NotText:
            if file == path:
                raise
            notes.skip(file.relative_to(path), tr("not text"))
            continue
        if text and not text.isspace():
            used += 1
            characters += len(text)
            yield text
        elif file == path:
            raise HornbookError(tr("{path} is empty.", path=path))
        else:
            notes.skip(file.relative_to(path), "empty")
    notes.check_enough(used, path)
    where = tr("{used:,} files in {path}", used=used, path=path) if used > 1 else path
    notes.say(tr("Read {characters:,} characters from {where}.", characters=characters, where=where))


def sample_corpus() -> Corpus:
    """The help topics that ship with Python: about half a megabyte of English, with no download."""
    from pydoc_data.topics import topics

    paragraphs = dict.fromkeys(paragraph for topic in topics.values() for paragraph in topic.split("\n\n"))
    notes = Notes([tr("Read the built-in sample: Python's help topics, without repeats.")])
    return Corpus.of(["\n\n".join(paragraphs)], notes)
