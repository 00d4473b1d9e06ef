"""Conversations to learn from: pairs of a prompt and its reply, instruction records, or lists of `messages`."""

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data import splits
from hornbook.data.folders import existing, files_under, find_parts
from hornbook.data.notes import Notes
from hornbook.data.tables import RECORDS, SUFFIXES, is_table
from hornbook.data.texts.labelled import unwrapped
from hornbook.errors import HornbookError
from hornbook.files import normalised, read_text

Turns = tuple[str, ...]
"""The user's and the assistant's turns by turns, the user's first."""

Records = Iterable[tuple[str, Any]]
"""Each record, after the place where it stands."""

_PROMPTS = ("instruction", "prompt", "question", "query", "user", "human", "q", "问题", "问", "指令", "input")
_DETAILS = ("input", "context", "输入")
_REPLIES = (
    "output",
    "response",
    "reply",
    "answer",
    "completion",
    "assistant",
    "bot",
    "a",
    "回答",
    "答案",
    "答",
    "输出",
)
_LISTS = ("messages", "conversations", "instances")
_ROLES = {"system": 0, "developer": 0, "user": 0, "human": 0, "assistant": 1, "gpt": 1, "bot": 1, "model": 1}
_FORMS = 'Give a prompt and its reply with a tab between, or JSON with "instruction" and "output", or with "messages".'


@dataclass(eq=False)
class Dialogues:
    conversations: list[Turns]
    """Each ends with a reply, and has no empty turn."""
    notes: Notes = field(default_factory=Notes)

    def __len__(self) -> int:
        return len(self.conversations)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.conversations).encode()).hexdigest()

    def exchanges(self, most: int) -> list[tuple[Turns, str]]:
        """Each reply, after at `most` so many of the turns that led to it."""
        replies = ((turns, at) for turns in self.conversations for at in range(1, len(turns), 2))
        return [(turns[max(at - most, 0) : at], turns[at]) for turns, at in replies]

    def split(self, seed: int) -> tuple["Dialogues", "Dialogues"]:
        """A fifth is held out. Conversations that open alike stay together, so that validation is on new prompts."""
        numbers: dict[str, int] = {}
        openings = [numbers.setdefault(turns[0], len(numbers)) for turns in self.conversations]
        held = np.isin(openings, splits.hold_out(len(numbers), seed)[1])
        train, val = ([self.conversations[at] for at in np.flatnonzero(part)] for part in (~held, held))
        remark = f"Held out {len(val):,} of {len(self):,} conversations for validation."
        return Dialogues(train, self.notes), Dialogues(val, Notes([remark]))


def read_dialogues(source: object, encoding: str | None = None) -> Dialogues:
    """A file, a folder of files, a table in memory, a list of records or of turns, or (prompts, replies).

    A folder that is already split gives its validation part, or failing that its test part.
    """
    if isinstance(source, Dialogues):
        return source
    if isinstance(source, str | os.PathLike) and (parts := find_parts(unwrapped(source))):
        return read_dialogues(parts.get("val") or parts["test"], encoding)
    notes, conversations = Notes(), list[Turns]()
    name = str(source) if isinstance(source, str | os.PathLike) else "the data"
    for place, record in _records(source, encoding, notes):
        try:
            conversations += [_checked(turns) for turns in _conversations(record)]
        except ValueError as reason:
            notes.skip(place, str(reason))
    try:
        notes.check_enough(len(conversations), name)
    except HornbookError as error:
        raise HornbookError(f"{error} {_FORMS}") from None
    notes.remarks.insert(0, f"Read {len(conversations):,} conversations from {name}.")
    return Dialogues(conversations, notes)


def holds_dialogues(source: object, encoding: str | None = None) -> bool:
    """At a glance: whether these are records, or a table, with the fields of a conversation. Bare pairs do not say."""
    if isinstance(source, Dialogues):
        return True
    try:
        files: list[Any] = files_under(existing(Path(source))) if isinstance(source, str | os.PathLike) else [source]
        if 2 * sum(map(is_table, files)) < len(files):
            return False
        _, record = next(iter(_records(source, encoding, Notes())))
    except (HornbookError, StopIteration):
        return False
    if not isinstance(record, Mapping):
        return False
    lists = (name for name, value in record.items() if isinstance(value, list | tuple))
    return _names_a_pair(record) or _any_named(lists, _LISTS)


def _names_a_pair(names: Collection[object]) -> bool:
    return _any_named(names, _PROMPTS) and _any_named(names, _REPLIES)


def _any_named(names: Iterable[object], usual: Sequence[str]) -> bool:
    return any(str(name).strip().lower() in usual for name in names)


# From a source to records


def _records(source: object, encoding: str | None, notes: Notes) -> Records:
    if isinstance(source, str | os.PathLike):
        path = existing(Path(source))
        for file in _files(path, notes):
            within = "" if file == path else f"{file.relative_to(path)} "
            yield from ((within + place, record) for place, record in _file(file, encoding, notes))
    elif isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], tuple | Mapping | str):
        yield from _records(_zipped(*source), encoding, notes)
    elif isinstance(source, list | tuple):
        yield from ((f"item {number}", record) for number, record in enumerate(source, start=1))
    else:
        yield from _table(source, encoding, notes)


def _zipped(prompts: Any, replies: Any) -> list[tuple[object, object]]:
    try:
        return list(zip(prompts, replies, strict=True))
    except (TypeError, ValueError):
        raise HornbookError("A pair (prompts, replies) must be two lists of the same length.") from None


def _files(path: Path, notes: Notes) -> list[Path]:
    """Of a folder, its tables and JSON; only if it has none, its other files."""
    files = files_under(path)
    chosen = list(filter(is_table, files)) or files
    if others := [str(file.relative_to(path)) for file in files if not is_table(file) and len(chosen) < len(files)]:
        notes.say(f"These are not tables or JSON, and were not read: {', '.join(others[:10])}.")
    return chosen


def _file(path: Path, encoding: str | None, notes: Notes) -> Records:
    if path.suffix.lower() in SUFFIXES and path.suffix.lower() not in (*RECORDS, ".tsv"):
        return _table(path, encoding, notes)
    text = read_text(path, encoding)
    if path.suffix.lower() in RECORDS or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _json(path, text)
    if path.suffix.lower() == ".tsv" and "\t" not in text:
        return _table(path, encoding, notes)
    return _rows(_tabbed(text), notes)


def _json(path: Path, text: str) -> Records:
    """One array of records, or records one after another, however they are spread over lines."""
    decoder, at, line = json.JSONDecoder(parse_int=str, parse_float=str), 0, 1
    blank = re.compile(r"[\s\ufeff]*")
    while (start := blank.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, stop = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise HornbookError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from error
        except RecursionError:
            raise HornbookError(f"{path}, line {line}: nested too deeply for a conversation.") from None
        line += text.count("\n", at, start)
        if isinstance(value, list) and value and not isinstance(value[0], str) and not _is_message(value[0]):
            yield from ((f"record {number}", record) for number, record in enumerate(value, start=1))
        else:
            yield f"line {line}", value
        at, line = stop, line + text.count("\n", start, stop)


def _tabbed(text: str) -> list[tuple[int, Sequence[str | None]]]:
    """Quotation marks enclose cells only if the whole file keeps to that, as a spreadsheet's does."""
    reader = csv.reader(io.StringIO(text), delimiter="\t", strict=True)
    try:
        return [(reader.line_num, cells) for cells in reader]
    except csv.Error:
        return [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), start=1)]


def _table(source: object, encoding: str | None, notes: Notes) -> Records:
    from hornbook.data.tables.reading import read_table

    if records := _nested(source):
        return _records(records, encoding, notes)
    table = read_table(source, encoding)
    rows = list(zip(table.lines.tolist(), zip(*map(table.text, table.columns), strict=True), strict=True))
    # Among columns of sentences, the first pair is easily taken for a header.
    header = table.named and (isinstance(source, Path) or _names_a_pair(table.columns))
    return _rows([(rows[0][0] - 1, table.columns)] * header + rows, notes)


def _nested(source: Any) -> list[dict[str, Any]]:
    """The rows of a frame or a Parquet file that has a column such as `messages`, whose lists a table would flatten."""
    import polars as pl

    if isinstance(source, Path) and source.suffix.lower() == ".parquet":
        with suppress(pl.exceptions.PolarsError):  # the reader of tables will say what is wrong
            source = pl.read_parquet(source, glob=False)
    if not _any_named(getattr(source, "columns", ()), _LISTS):
        return []
    if isinstance(source, pl.DataFrame):
        return source.to_dicts()
    rows = source.to_dict("records") if hasattr(source, "iloc") else []
    return [{name: list(cell) if isinstance(cell, np.ndarray) else cell for name, cell in row.items()} for row in rows]


def _rows(rows: Sequence[tuple[int, Sequence[str | None]]], notes: Notes) -> Records:
    """Cells by the names in a header, if one names a prompt and a reply; else the first two of each row."""
    rows = [(line, cells) for line, cells in rows if any(cell and cell.strip() for cell in cells)]
    for index, (_, names) in enumerate(rows[:10]):
        if _names_a_pair(names):
            for line, _ in rows[:index]:
                notes.skip(f"line {line}", "above the header")
            below = (row for row in rows[index + 1 :] if row[1] != names)
            return [(f"line {line}", dict(zip(names, cells, strict=False))) for line, cells in below]
    if len(filled := sorted({at for _, cells in rows for at, cell in enumerate(cells) if cell})) > 2:
        notes.say("No header names the prompt and the reply, so they are the first two columns; the rest is not read.")
    return [(f"line {line}", [cells[at] for at in filled[:2] if at < len(cells)]) for line, cells in rows]


# From a record to turns. A ValueError says why one cannot be used.


def _conversations(record: object) -> Iterator[Sequence[str]]:
    if isinstance(record, list | tuple):
        yield _messages(record) if any(map(_is_message, record)) else list(map(_text, record))
        return
    if not isinstance(record, Mapping):
        raise ValueError("not a record or a list of turns")
    fields = {str(name).strip().lower(): value for name, value in record.items()}
    if listed := fields.pop("messages", None) or fields.pop("conversations", None):
        yield _messages(listed)
    elif isinstance(instances := fields.pop("instances", None), list) and instances:
        for instance in instances:
            yield from _conversations(fields | instance if isinstance(instance, dict) else None)
    else:
        prompt = [_taken(fields, names) for names in (("system",), _PROMPTS, _DETAILS)]
        earlier = [_text(turn) for pair in _list(fields.get("history") or []) for turn in _list(pair)]
        yield [*earlier, "\n\n".join(filter(None, prompt)), _taken(fields, _REPLIES)]


def _taken(fields: dict[str, object], names: Sequence[str]) -> str:
    return next((_text(fields.pop(name)) for name in names if name in fields), "")


def _is_message(value: object) -> bool:
    return isinstance(value, Mapping) and ("role" in value or "from" in value)


def _messages(messages: object) -> list[str]:
    """Messages in a row from one side are one turn, and so a system message opens the user's."""
    turns = [""]
    for message in _list(messages):
        side = _ROLES.get(str(message.get("role", message.get("from"))).lower()) if _is_message(message) else None
        if side is None:
            raise ValueError("a message that is not the system's, the user's or the assistant's")
        turns += [""] * (side == len(turns) % 2)
        turns[-1] = f"{turns[-1]}\n\n{_text(message.get('content', message.get('value')))}".strip()
    return turns


def _list(value: object) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise ValueError("turns that are not in a list")
    return value


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(part, Mapping) and "text" in part for part in value):
        return "\n".join(_text(part["text"]) for part in value)
    if not isinstance(value, str | int | float | None):
        raise ValueError("a turn that is not text")
    return "" if value is None else normalised(str(value).encode(errors="replace").decode()).strip()


def _checked(turns: Sequence[str]) -> Turns:
    """Without a last turn that nobody answered."""
    answered = tuple(turns[: len(turns) // 2 * 2])
    if not answered or not all(answered):
        raise ValueError("no prompt or no reply")
    return answered
