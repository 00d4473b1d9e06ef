"""Conversations to learn from: pairs of a prompt and its reply, instruction records, or lists of `messages`."""

import csv
import hashlib
import io
import itertools
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.folders import existing, files_under, find_parts, unwrapped
from hornbook.data.language.turns import (
    MESSAGE_LISTS,
    PROMPTS,
    REPLIES,
    Turns,
    answered,
    any_named,
    conversations_in,
    is_message,
    names_a_pair,
    note_left_out,
    unanswered,
)
from hornbook.data.notes import Notes
from hornbook.data.records import JSON_START, frame_of, frame_records, json_values
from hornbook.data.tables import RECORDS, SUFFIXES, is_table
from hornbook.data.text.lines import USUAL_COLUMNS, read_lines, read_strings
from hornbook.errors import HornbookError
from hornbook.files import read_text
from hornbook.i18n import tr, tr_noop

Records = Iterable[tuple[str, Any]]
"""Pairs of a place, such as "line 3", and the record that stands there."""

Row = tuple[int, Sequence[str | None]]
"""A line's number and its cells."""

_HEADER_NAMES = PROMPTS + REPLIES + USUAL_COLUMNS
_MOST_TITLE_ROWS = 10  # above a header
_FORMS = tr_noop(
    'Give a prompt and its reply with a tab between, or JSON with "instruction" and "output", or with "messages".'
)


@dataclass(eq=False)
class Dialogues:
    """A set of conversations. Each ends with a reply, and has no empty turn."""

    conversations: list[Turns]
    notes: Notes = field(default_factory=Notes)

    def __len__(self) -> int:
        return len(self.conversations)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.conversations).encode()).hexdigest()

    def exchanges(self, most: int) -> list[tuple[Turns, str]]:
        """Each reply with its history, which is at `most` so many of the turns before it."""
        return [
            (turns[max(reply - most, 0) : reply], turns[reply])
            for turns in self.conversations
            for reply in range(1, len(turns), 2)
        ]


def read_dialogues(source: object, encoding: str | None = None) -> Dialogues:
    """Read a file, a folder of files, a table in memory, a list of records or of turns, or (prompts, replies).

    A folder that is already split gives its validation set, or failing that its test set.
    """
    if isinstance(source, Dialogues):
        return source
    name = "the data"
    if isinstance(source, str | os.PathLike):
        if parts := find_parts(existing(Path(unwrapped(source)))):
            return read_dialogues(parts.get("val") or parts["test"], encoding)
        name = str(source)
    notes = Notes()
    conversations: list[Turns] = []
    left_out = Counter[str]()
    for place, record in read_records(source, encoding, notes):
        try:
            conversations += [answered(turns) for turns in conversations_in(record, left_out)]
        except ValueError as reason:
            notes.skip(place, str(reason))
    try:
        notes.check_enough(len(conversations), name)
    except HornbookError as error:
        raise HornbookError(f"{error} {tr(_FORMS)}") from None
    notes.remarks.insert(0, tr("Read {count:,} conversations from {name}.", count=len(conversations), name=name))
    note_left_out(left_out, notes)
    return Dialogues(conversations, notes)


def read_prompts(path: Path, encoding: str | None, notes: Notes) -> list[Turns]:
    """Read what there is to reply to: each line of a plain file, or each conversation up to the user's last turn.

    An empty line, row or record is an empty prompt, so that the replies line up with the file.
    """
    from hornbook.data.tables.sentences import is_tabbed

    if not is_table(path):
        text = read_text(path, encoding)
        if not is_tabbed(text) and not JSON_START.match(text):
            return [(line,) for line in read_lines(path, encoding)]
    strings = read_strings(path, encoding)
    if strings is not None:
        return [(string,) for string in strings]
    prompts = []
    left_out = Counter[str]()
    records = [(place, _with_prompt(record)) for place, record in _file_records(path, encoding, Notes(), one_side=True)]
    mappings = [record for _, record in records if record and isinstance(record, Mapping)]
    if mappings and not any(any_named(record, PROMPTS + MESSAGE_LISTS) for record in mappings):
        raise HornbookError(
            tr(
                "{path}: nothing is called {names} or messages. {forms}",
                path=path,
                names=", ".join(PROMPTS[:3]),
                forms=tr(_FORMS),
            )
        )
    for place, record in records:
        try:
            prompts += [unanswered(turns) for turns in conversations_in(record or [], left_out)]
        except ValueError as reason:
            raise HornbookError(
                tr("{path}, {place}: {reason}. {forms}", path=path, place=place, reason=reason, forms=tr(_FORMS))
            ) from None
    note_left_out(left_out, notes)
    return prompts


def _with_prompt(record: Any) -> Any:
    """In a record with no usual name for a prompt, a field such as `text` is taken for it."""
    if not isinstance(record, Mapping) or any_named(record, PROMPTS + MESSAGE_LISTS):
        return record
    for name, value in record.items():
        if any_named([name], USUAL_COLUMNS):
            return {"prompt": value}
    return record


def holds_dialogues(source: object, encoding: str | None = None) -> bool:
    """Sniff whether the first record has the fields of a conversation. Pairs with no names could be translations."""
    if isinstance(source, Dialogues):
        return True
    try:
        files: list[Any] = files_under(existing(Path(source))) if isinstance(source, str | os.PathLike) else [source]
        if sum(map(is_table, files)) < len(files) / 2:
            return False
        is_csv = len(files) == 1 and isinstance(files[0], Path) and files[0].suffix.lower() == ".csv"
        _, record = next(iter(read_records(_top_of(files[0], encoding) if is_csv else source, encoding, Notes())))
    except (HornbookError, StopIteration):
        return False
    if not isinstance(record, Mapping):
        return False
    lists = (name for name, value in record.items() if isinstance(value, list | tuple))
    return names_a_pair(record) or any_named(lists, MESSAGE_LISTS)


def _top_of(path: Path, encoding: str | None) -> object:
    """The first rows of a table. To make records of all would take seconds."""
    from hornbook.data.tables.reading import read_table

    table = read_table(path, encoding)
    return table.take(np.arange(min(len(table), 2 * _MOST_TITLE_ROWS)))


def read_records(source: object, encoding: str | None, notes: Notes) -> Records:
    """The records of a file, of a folder or of data in memory, each with its place."""
    if isinstance(source, str | os.PathLike):
        path = existing(Path(source))
        for file in _files(path, notes):
            within = "" if file == path else f"{file.relative_to(path)} "
            yield from ((within + place, record) for place, record in _file_records(file, encoding, notes))
    elif isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], tuple | Mapping | str):
        yield from read_records(_zipped(*source), encoding, notes)
    elif isinstance(source, list | tuple):
        yield from ((tr("item {number}", number=number), record) for number, record in enumerate(source, start=1))
    else:
        yield from _table_records(source, encoding, notes)


def _zipped(prompts: Any, replies: Any) -> list[tuple[object, object]]:
    try:
        return list(zip(prompts, replies, strict=True))
    except (TypeError, ValueError):
        raise HornbookError(tr("A pair (prompts, replies) must be two lists of the same length.")) from None


def _files(path: Path, notes: Notes) -> list[Path]:
    """A folder's tables and JSON files. Its other files are read only if it has none of those."""
    files = files_under(path)
    tables = list(filter(is_table, files))
    others = [str(file.relative_to(path)) for file in files if not is_table(file)]
    if tables and others:
        notes.say(tr("These are not tables or JSON, and were not read: {others}.", others=", ".join(others[:10])))
    return tables or files


def _file_records(path: Path, encoding: str | None, notes: Notes, one_side: bool = False) -> Records:
    """`one_side` is for prediction. Then a header need not name a reply, and a blank row keeps its place."""
    suffix = path.suffix.lower()
    if suffix in SUFFIXES and suffix not in (*RECORDS, ".tsv"):
        return _table_records(path, encoding, notes, one_side)
    text = read_text(path, encoding)
    if suffix in RECORDS or JSON_START.match(text):
        return _json_records(path, text)
    if suffix == ".tsv" and "\t" not in text:
        return _table_records(path, encoding, notes, one_side)
    return _row_records(_tabbed_rows(text.rstrip("\n")), notes, one_side)


def _json_records(path: Path, text: str) -> Records:
    """One array of records, or records one after another, however they are spread over lines."""
    for line, value in json_values(path, text):
        if isinstance(value, list) and value and not isinstance(value[0], str) and not is_message(value[0]):
            yield from ((tr("record {number}", number=number), record) for number, record in enumerate(value, start=1))
        else:
            yield tr("line {line}", line=line), value


def _tabbed_rows(text: str) -> list[Row]:
    """Cut lines at tabs. Quotation marks enclose cells only if the whole file is valid that way."""
    reader = csv.reader(io.StringIO(text), delimiter="\t", strict=True)
    try:
        return [(reader.line_num, cells) for cells in reader]
    except csv.Error:
        return [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), start=1)]


def _table_records(source: object, encoding: str | None, notes: Notes, one_side: bool = False) -> Records:
    from hornbook.data.tables.reading import read_table

    if records := _nested_records(source):
        return read_records(records, encoding, notes)
    table = read_table(source, encoding, every_line=one_side)
    notes.skipped = (notes + table.notes).skipped
    cells = zip(*map(table.text, table.columns), strict=True)
    rows: list[Row] = list(zip(table.lines.tolist(), cells, strict=True))
    # Among columns of sentences, the first pair is easily taken for a header. So `_row_records` judges it again.
    if table.named and (isinstance(source, Path) or names_a_pair(table.columns)):
        first_line, _ = rows[0]
        rows.insert(0, (first_line - 1, table.columns))
    return _row_records(rows, notes, one_side)


def _nested_records(source: Any) -> list[dict[str, Any]]:
    """The rows of a frame or a Parquet file that has a column such as `messages`, whose lists a table would flatten."""
    frame = frame_of(source)
    return frame_records(frame) if any_named(getattr(frame, "columns", ()), (*MESSAGE_LISTS, "chosen")) else []


def _row_records(rows: Sequence[Row], notes: Notes, one_side: bool) -> Records:
    """Records by the names in a header, if there is one. Otherwise the first two cells of each row."""
    if not one_side:
        rows = [(line, cells) for line, cells in rows if not _is_blank(cells)]
    header = _find_header(rows, one_side)
    if header is None:
        used = sorted({column for _, cells in rows for column, cell in enumerate(cells) if cell})
        if len(used) > 2:
            notes.say(
                tr("No header names the prompt and the reply, so they are the first two columns; the rest is not read.")
            )
        return [
            (tr("line {line}", line=line), [cells[column] for column in used[:2] if column < len(cells)])
            for line, cells in rows
        ]

    for line, _ in rows[:header]:
        notes.skip(tr("line {line}", line=line), tr("above the header"))
    _, names = rows[header]
    records = []
    for line, cells in rows[header + 1 :]:
        if one_side or cells != names:  # files that were joined repeat their header
            records.append((tr("line {line}", line=line), dict(itertools.zip_longest(names, cells[: len(names)]))))
    return records


def _find_header(rows: Sequence[Row], one_side: bool) -> int | None:
    """The index of the row that names a prompt and a reply. With `one_side`, the first row may name just one thing."""
    first = next((index for index, (_, cells) in enumerate(rows) if not _is_blank(cells)), 0)
    for index, (_, cells) in enumerate(rows[: first + _MOST_TITLE_ROWS]):
        if names_a_pair(cells) or (one_side and index == first and any_named(cells, _HEADER_NAMES)):
            return index
    return None


def _is_blank(cells: Sequence[str | None]) -> bool:
    return not any(cell and cell.strip() for cell in cells)
