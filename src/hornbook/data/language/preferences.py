"""Preference pairs: a prompt with two answers, of which one was chosen and the other rejected."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hornbook.data.folders import existing, find_parts, unwrapped
from hornbook.data.language.dialogues import read_records
from hornbook.data.language.turns import REPLIES, Turns, answered, conversations_in, is_message, note_left_out
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant):")  # of a transcript, as in Anthropic's HH-RLHF


class Pair(NamedTuple):
    """Two answers to one `prompt`, which is a conversation up to the user's last turn."""

    prompt: Turns
    chosen: str
    rejected: str


@dataclass(eq=False)
class Preferences:
    """A set of pairs. No text is empty, and the two answers of a pair differ."""

    pairs: list[Pair]
    notes: Notes = field(default_factory=Notes)

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.pairs).encode()).hexdigest()

    @property
    def chosen(self) -> list[Turns]:
        """The conversations that end with the chosen answers."""
        return [(*pair.prompt, pair.chosen) for pair in self.pairs]

    @property
    def rejected(self) -> list[Turns]:
        """The conversations that end with the rejected answers."""
        return [(*pair.prompt, pair.rejected) for pair in self.pairs]


def read_preferences(source: object, encoding: str | None = None) -> Preferences:
    """Read a file, a folder of files, a table in memory, or a list of records or of (prompt, chosen, rejected).

    A folder that is already split gives its validation set, or failing that its test set.
    """
    if isinstance(source, Preferences):
        return source
    name = tr("the data")
    if isinstance(source, str | os.PathLike):
        if parts := find_parts(existing(Path(unwrapped(source)))):
            return read_preferences(parts.get("val") or parts["test"], encoding)
        name = str(source)
    notes = Notes()
    pairs = []
    left_out = Counter[str]()
    for place, record in read_records(source, encoding, notes):
        try:
            pairs.append(_pair(record, left_out))
        except ValueError as reason:
            notes.skip(place, str(reason))
    try:
        notes.check_enough(len(pairs), name)
    except HornbookError as error:
        forms = tr('Give JSON records or a table with the names "prompt", "chosen" and "rejected".')
        raise HornbookError(f"{error} {forms}") from None
    notes.remarks.insert(0, tr("Read {count:,} preference pairs from {name}.", count=len(pairs), name=name))
    note_left_out(left_out, notes)
    return Preferences(pairs, notes)


def _pair(record: object, left_out: Counter[str]) -> Pair:
    """A ValueError says why the record cannot be used."""
    if isinstance(record, list | tuple) and len(record) == len(Pair._fields):
        record = dict(zip(Pair._fields, record, strict=True))
    named = record.items() if isinstance(record, Mapping) else ()
    fields = {str(name).strip().lower(): value for name, value in named}
    if fields.get("chosen") in (None, "") or fields.get("rejected") in (None, ""):
        raise ValueError(tr("no chosen or no rejected answer"))
    *prompt, chosen = _conversation(fields, fields["chosen"], left_out)
    *other_prompt, rejected = _conversation(fields, fields["rejected"], left_out)
    if prompt != other_prompt:
        raise ValueError(tr("answers to two different prompts"))
    if chosen == rejected:
        raise ValueError(tr("the same answer twice"))
    return Pair(tuple(prompt), chosen, rejected)


def _conversation(fields: dict[str, Any], answer: Any, left_out: Counter[str]) -> Turns:
    """The record's prompt and one answer, which is a text, some messages, or a whole conversation with its prompt."""

    def turns_of(record: object) -> Turns:
        return answered(next(conversations_in(record, left_out), ()))

    if isinstance(answer, str) and _SPEAKER.match(answer):
        _, *parts = _SPEAKER.split(answer)
        answer = [{"role": role, "content": text} for role, text in zip(parts[::2], parts[1::2], strict=True)]
    if isinstance(answer, list) and len(answer) > 1:
        return turns_of({"messages": answer})

    earlier = fields.get("messages") or fields.get("conversations") or fields.get("prompt")
    if isinstance(answer, list | Mapping) or isinstance(earlier, list):
        return turns_of({"messages": _messages(earlier, "user") + _messages(answer, "assistant")})
    return turns_of({name: value for name, value in fields.items() if name not in REPLIES} | {"reply": answer})


def _messages(value: object, role: str) -> list[object]:
    """A text becomes a message of this role."""
    if isinstance(value, list):
        return value
    return [value if is_message(value) else {"role": role, "content": value}]
