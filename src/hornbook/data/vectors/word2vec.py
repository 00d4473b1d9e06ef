"""Files of word vectors: word2vec's text and binary formats, and GloVe's, which is the text format with no header."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hornbook.errors import HornbookError
from hornbook.files import replacing
from hornbook.i18n import tr
from hornbook.models.vectors.word_vectors import Matrix, WordVectors

MOST_WORDS = 500_000
"""No more words than this are read. The most frequent come first, and a published file may hold millions."""

_HEADER = re.compile(rb"\s*\d+ +(?P<dim>[1-9]\d{0,4})\s*")
_LONGEST_LINE = 1 << 20  # bytes

Entries = Iterator[tuple[bytes, Matrix]]
"""Each word, still in UTF-8, with its vector."""


def write_word2vec(vectors: WordVectors, path: Path) -> None:
    """Write the text format, with enough digits to give back each float32 exactly."""
    template = " %.9g" * vectors.vectors.shape[1]
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        print(*vectors.vectors.shape, file=file)
        for word, vector in zip(vectors.words, vectors.vectors, strict=True):
            print(word + template % tuple(vector.tolist()), file=file)


def read_word2vec(path: Path) -> WordVectors:
    """Read the first `MOST_WORDS` words of a file in any of the three formats."""
    with path.open("rb") as file:
        entries = list(itertools.islice(_entries(file, path), MOST_WORDS))
    if not entries:
        raise HornbookError(tr("{path} holds no word vectors.", path=path))
    words = [word.decode(errors="replace") for word, _ in entries]
    vectors = np.stack([vector for _, vector in entries])
    is_finite = np.isfinite(vectors).all(axis=1)
    if not is_finite.all():
        raise HornbookError(
            tr(
                "{path}: the vector of {words!r} is not finite. Remove it.",
                path=path,
                words=words[is_finite.argmin()][:40],
            )
        )
    return WordVectors(words, vectors)


def _entries(file: BinaryIO, path: Path) -> Entries:
    first_line = file.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
    header = _HEADER.fullmatch(first_line)
    if header is None:
        dim = max(len(first_line.split()) - 1, 1)
        return _text_entries(enumerate(itertools.chain([first_line], file), start=1), dim, path)
    if path.suffix.lower() == ".bin":
        return _binary_entries(file, int(header["dim"]), path)
    return _text_entries(enumerate(file, start=2), int(header["dim"]), path)


def _text_entries(numbered_lines: Iterable[tuple[int, bytes]], dim: int, path: Path) -> Entries:
    for number, line in numbered_lines:
        cells = line.rsplit(maxsplit=dim)
        if not cells:
            continue
        try:
            yield cells[0], np.array(cells[1:], np.float32).reshape(dim)
        except ValueError:
            if number == 1:
                raise HornbookError(tr("{path} is not a run folder, nor a file of word vectors.", path=path)) from None
            raise HornbookError(
                tr(
                    "{path}, line {number}: not a word and its {dim} numbers. Correct it.",
                    path=path,
                    number=number,
                    dim=dim,
                )
            ) from None


def _binary_entries(file: BinaryIO, dim: int, path: Path) -> Entries:
    """Each entry is a word, a space, and `dim` little-endian float32 numbers."""
    while word := _read_to_space(file).strip():
        numbers = file.read(4 * dim)
        if len(numbers) < 4 * dim:
            raise HornbookError(tr("{path} ends in the middle of a vector. Copy or download it again.", path=path))
        yield word, np.frombuffer(numbers, "<f4")


def _read_to_space(file: BinaryIO) -> bytes:
    word = bytearray()
    byte = file.read(1)
    while byte not in (b" ", b""):
        word += byte
        byte = file.read(1)
    return bytes(word)
