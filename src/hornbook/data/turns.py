"""The turns of a conversation, from a record in any of the usual forms. A ValueError says why one cannot be used."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from hornbook.files import normalised

Turns = tuple[str, ...]
"""The user's and the assistant's turns by turns, the user's first."""

PROMPTS = ("instruction", "prompt", "question", "query", "user", "human", "q", "问题", "问", "指令", "input")
_DETAILS = ("input", "context", "输入")
REPLIES = (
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
LISTS = ("messages", "conversations", "instances")
_ROLES = {"system": 0, "developer": 0, "user": 0, "human": 0, "assistant": 1, "gpt": 1, "bot": 1, "model": 1}


def names_a_pair(names: Collection[object]) -> bool:
    return any_named(names, PROMPTS) and any_named(names, REPLIES)


def any_named(names: Iterable[object], usual: Sequence[str]) -> bool:
    return any(str(name).strip().lower() in usual for name in names)


def conversations_in(record: object) -> Iterator[Sequence[str]]:
    if isinstance(record, list | tuple):
        yield _messages(record) if any(map(is_message, record)) else list(map(_text, record))
        return
    if not isinstance(record, Mapping):
        raise ValueError("not a record or a list of turns")
    fields = {str(name).strip().lower(): value for name, value in record.items()}
    if listed := fields.pop("messages", None) or fields.pop("conversations", None):
        yield _messages(listed)
    elif isinstance(instances := fields.pop("instances", None), list) and instances:
        for instance in instances:
            yield from conversations_in(fields | instance if isinstance(instance, dict) else None)
    else:
        prompt = [_taken(fields, names) for names in (("system",), PROMPTS, _DETAILS)]
        earlier = [_text(turn) for pair in _list(fields.get("history") or []) for turn in _list(pair)]
        yield [*earlier, "\n\n".join(filter(None, prompt)), _taken(fields, REPLIES)]


def _taken(fields: dict[str, object], names: Sequence[str]) -> str:
    return next((_text(fields.pop(name)) for name in names if name in fields), "")


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and ("role" in value or "from" in value)


def _messages(messages: object) -> list[str]:
    """Messages in a row from one side are one turn, and so a system message opens the user's."""
    turns = [""]
    for message in _list(messages):
        side = _ROLES.get(str(message.get("role", message.get("from"))).lower()) if is_message(message) else None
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


def answered(turns: Sequence[str]) -> Turns:
    """Without a last turn that nobody answered."""
    kept = tuple(turns[: len(turns) // 2 * 2])
    if not kept or not all(kept):
        raise ValueError("no prompt or no reply")
    return kept


def unanswered(turns: Sequence[str]) -> Turns:
    """Up to the user's last turn."""
    return tuple(turns[: (len(turns) + 1) // 2 * 2 - 1]) or ("",)
