"""The built-in predicates on text, and those that write."""

import re
import sys
from collections.abc import Callable

from hornbook.symbolic.logic.prolog.arithmetic import evaluate
from hornbook.symbolic.logic.prolog.control import Solutions, built_in
from hornbook.symbolic.logic.prolog.machine import Machine
from hornbook.symbolic.logic.prolog.reading import read_number
from hornbook.symbolic.logic.prolog.values import (
    NIL,
    String,
    error,
    expect,
    list_items,
    make_list,
    number_text,
    split_list,
    within_limit,
)
from hornbook.symbolic.terms import Term, Var, walk


def _text(term: Term) -> str:
    term = expect(term, "atomic", str, String, int, float)
    return str(term) if isinstance(term, str) else number_text(term)


def _spelt(term: Term) -> str:
    """Of a list of characters or of codes, or else of an atom or a string."""
    if type(term := walk(term)) is not tuple and term != NIL:
        return _text(term)
    return "".join(_character(item) if type(item) is int else _text(item) for item in list_items(term))


def _character(code: Term) -> str:
    if not 0 <= expect(code, "integer", int) <= sys.maxunicode:
        raise error("representation_error", "character_code")
    return chr(walk(code))


def _number(text: str) -> float:
    if (number := read_number(text.strip())) is None:
        raise error("syntax_error", "illegal_number")
    return number


def _enter_conversion(name: str, forth: Callable[[str], Term], back: Callable[[Term], Term]) -> None:
    @built_in(name)
    def convert(machine: Machine, one: Term, other: Term) -> bool:
        if type(walk(one)) is Var:
            return machine.unify(one, back(other))
        return machine.unify(other, forth(_text(one)))


def _enter_spellings(name: str, kind: Callable[[str], Term]) -> None:
    _enter_conversion(f"{name}_chars", make_list, lambda items: kind(_spelt(items)))
    _enter_conversion(f"{name}_codes", lambda text: make_list(map(ord, text)), lambda items: kind(_spelt(items)))


_enter_spellings("atom", str)
_enter_spellings("string", String)
_enter_spellings("number", _number)
_enter_conversion("atom_string", String, _text)
_enter_conversion("char_code", lambda text: ord(text) if len(text) == 1 else expect(text, "character"), _character)

built_in("atom_length", "string_length")(lambda machine, atom, length: machine.unify(length, len(_text(atom))))
built_in("upcase_atom")(lambda machine, atom, result: machine.unify(result, _text(atom).upper()))
built_in("downcase_atom")(lambda machine, atom, result: machine.unify(result, _text(atom).lower()))


@built_in("atom_number")
def _atom_number(machine: Machine, atom: Term, number: Term) -> bool:
    if type(walk(atom)) is Var:
        return machine.unify(atom, _text(number))
    return (value := read_number(_text(atom))) is not None and machine.unify(number, value)


@built_in("sub_atom")
def _sub_atom(machine: Machine, atom: Term, before: Term, length: Term, after: Term, part: Term) -> Solutions:
    text, wanted = _text(atom), None if type(walk(part)) is Var else _text(part)
    start, size, left = (None if type(walk(n)) is Var else expect(n, "integer", int) for n in (before, length, after))
    size = size if wanted is None else len(wanted)
    if start is None and size is not None and left is not None:
        start = len(text) - size - left
    for first in range(len(text) + 1) if start is None else [start]:
        room = len(text) - first
        for taken in [size] if size is not None else range(room + 1) if left is None else [room - left]:
            if first >= 0 and 0 <= taken <= room and wanted in (None, piece := text[first : first + taken]):
                yield ("", before, length, after, piece if wanted else part), ("", first, taken, room - taken, piece)


@built_in("atomic_list_concat")
def _join(machine: Machine, items: Term, separator: Term, atom: Term) -> bool:
    parts, tail = split_list(items)
    if (type(tail) is Var or any(type(part) is Var for part in parts)) and _text(separator):
        return machine.unify(items, make_list(_text(atom).split(_text(separator))))
    texts = [_text(part) for part in list_items(items)]
    within_limit(sum(map(len, texts)) + len(texts) * len(_text(separator)))
    return machine.unify(atom, _text(separator).join(texts))


built_in("write")(lambda machine, term: machine.write(machine.text(term, quoted=False)))
built_in("writeq", "print")(lambda machine, term: machine.write(machine.text(term)))
built_in("nl")(lambda machine: machine.write("\n"))
built_in("tab")(lambda machine, width: machine.write(" " * within_limit(expect(evaluate(width), "integer", int))))


@built_in("format")
def _format(machine: Machine, template: Term, values: Term) -> None:
    items, tail = split_list(values)
    waiting = items[::-1] if tail == NIL else [values]

    def filled(directive: re.Match[str]) -> str:
        count, letter = int(directive[1]) if directive[1] else None, directive[2]
        if letter in ("n", "~"):
            return "~" if letter == "~" else "\n" * (1 if count is None else count)
        if letter not in set("wpqasdcfeg") or (count is not None and letter not in "feg"):
            raise error("format", f"{directive[0]} is not supported")
        if not waiting:
            raise error("format", "not enough arguments")
        value = waiting.pop()
        if letter in "feg":
            return f"{evaluate(('float', value)):.{6 if count is None else count}{letter}}"
        if letter in "sc":
            return _spelt(value) if letter == "s" else _character(value)
        return machine.text(expect(value, "integer", int) if letter == "d" else value, quoted=letter in "pq")

    text = re.sub(r"~([0-9]{0,4})(.?)", filled, _spelt(template))
    if waiting:
        raise error("format", "too many arguments")
    machine.write(text)
