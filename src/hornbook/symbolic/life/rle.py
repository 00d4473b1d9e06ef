"""Pattern files. Run-length encoded files (.rle) are read and written, and plain text files (.cells) are read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.life.conway import Cell, LifeRule
from hornbook.symbolic.life.pattern import MAX_DIGITS, Pattern
from hornbook.symbolic.syntax import BadSyntax

MAX_CELLS = 5_000_000
"""The limit on the live cells of a file. Without it, a few characters could ask for any amount of memory."""

_INTEGER = rf"-?[0-9]{{1,{MAX_DIGITS}}}"
_HEADER = re.compile(r"x\s*=\s*\d+\s*,?\s*y\s*=\s*\d+\s*,?\s*(?:rule\s*=\s*(?P<rule>.+?)[\s,]*)?", re.IGNORECASE)
# The program Golly keeps the position and the generation in a comment that begins with #CXRLE.
_POSITION = re.compile(rf"#CXRLE.*\bPos\s*=\s*({_INTEGER})\s*,\s*({_INTEGER})")
_GENERATION = re.compile(rf"#CXRLE.*\bGen\s*=\s*({_INTEGER})")
_DEAD = "b."
_ALIVE = "oxyz*"
_NEW_ROW = "$"
_MAX_LINE_LENGTH = 70

_Run = tuple[int, str]
"""A count, and the tag that is repeated so many times. `3o` is three live cells."""


class _Line(NamedTuple):
    number: int
    text: str


def parse_pattern(text: str, source: object, rule: LifeRule | None = None) -> Pattern:
    """Read the text of an .rle or a .cells file. If `rule` is given, it replaces the rule that the file names."""
    lines = [_Line(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    comments = "\n".join(line.text for line in lines if line.text.startswith("#"))
    if comments.startswith("#Life") or text.startswith("[M2]"):
        raise BadSyntax(source, 1, tr("only RLE and .cells patterns can be read. Save this one as RLE."))
    rows = [line.text for line in lines if not line.text.startswith(("#", "!"))]
    if any(rows) and all(re.fullmatch(r"[.O*]*", row) for row in rows):
        return Pattern.of(_plain_text_cells(rows), rule)

    body = [line for line in lines if line.text and not line.text.startswith("#")]
    rule_lines = [_Line(line.number, line.text[2:]) for line in lines if line.text.startswith("#r ")]
    if body and "=" in body[0].text:
        first = body.pop(0)
        header = _HEADER.fullmatch(first.text)
        if not header:
            raise BadSyntax(source, first.number, tr("expected a header such as: x = 3, y = 3, rule = B3/S23"))
        if header["rule"]:
            rule_lines.append(_Line(first.number, header["rule"]))
    if rule_lines and rule is None:
        try:
            rule = LifeRule.parse(rule_lines[-1].text)
        except HornbookError as error:
            raise BadSyntax(source, rule_lines[-1].number, str(error)) from None
    runs = list(_parse_runs(body, source))
    if sum(count for count, tag in runs if tag in _ALIVE) > MAX_CELLS:
        raise BadSyntax(
            source,
            None,
            tr("a pattern may start with {max_cells:,} live cells, and this has more.", max_cells=MAX_CELLS),
        )
    position = _POSITION.search(comments)
    generation = _GENERATION.search(comments)
    left, top = map(int, position.groups()) if position else (0, 0)
    return Pattern.of(_decode(runs, left, top), rule, int(generation[1]) if generation else 0)


def _plain_text_cells(rows: list[str]) -> Iterator[Cell]:
    for y, row in enumerate(rows):
        for x, character in enumerate(row):
            if character != ".":
                yield x, y


def _parse_runs(lines: list[_Line], source: object) -> Iterator[_Run]:
    digits = ""  # Some programs break a line between a count and its tag, so the digits carry over.
    for number, text in lines:
        for count, tag in re.findall(r"([0-9]*)([^0-9]?)", "".join(text.lower().split())):
            digits += count
            if len(digits) > MAX_DIGITS:
                raise BadSyntax(
                    source,
                    number,
                    tr("a count may have {max_digits} digits, and this has more.", max_digits=MAX_DIGITS),
                )
            if not tag:
                continue
            if tag == "!":
                return
            if tag not in _DEAD + _ALIVE + _NEW_ROW:
                raise BadSyntax(
                    source, number, tr("expected b (dead), o (alive), $ (new row) or !, but found {tag!r}.", tag=tag)
                )
            yield int(digits or 1), tag
            digits = ""
    last = lines[-1].number if lines else None
    raise BadSyntax(source, last, tr("the pattern does not end with '!'. Add it, unless the file was cut short."))


def _decode(runs: list[_Run], left: int, top: int) -> Iterator[Cell]:
    x = left
    y = top
    for count, tag in runs:
        if tag == _NEW_ROW:
            x = left
            y += count
            continue
        if tag in _ALIVE:
            for offset in range(count):
                yield x + offset, y
        x += count


def to_rle(pattern: Pattern) -> str:
    """Return the text of an .rle file, which also keeps the pattern's position and generation."""
    if pattern.population > MAX_CELLS:
        raise HornbookError(
            tr(
                "{population:,} live cells are too many for an RLE file (the limit is {max_cells:,}). "
                "Run fewer steps, or write a .gif.",
                population=pattern.population,
                max_cells=MAX_CELLS,
            )
        )
    left, top, width, height = pattern.bounds or (0, 0, 0, 0)
    lines = [
        f"#CXRLE Pos={left},{top} Gen={pattern.generation}",
        f"x = {width}, y = {height}, rule = {pattern.rule}",
        "",
    ]
    for count, tag in _encode(pattern, left, top):
        run = tag if count == 1 else f"{count}{tag}"
        if lines[-1] and len(lines[-1]) + len(run) > _MAX_LINE_LENGTH:  # A line must not break inside a run.
            lines.append("")
        lines[-1] += run
    return "\n".join(lines) + "\n"


def _encode(pattern: Pattern, left: int, top: int) -> Iterator[_Run]:
    next_x = left
    next_y = top
    length = 0  # This is the length of the run of live cells that ends just before (next_x, next_y).
    for y, x in sorted((y, x) for x, y in pattern.cells()):
        if length and (x, y) != (next_x, next_y):
            yield length, "o"
            length = 0
        if y > next_y:
            yield y - next_y, _NEW_ROW
            next_x = left
            next_y = y
        if x > next_x:
            yield x - next_x, "b"
        next_x = x + 1
        length += 1
    if length:
        yield length, "o"
    yield 1, "!"
