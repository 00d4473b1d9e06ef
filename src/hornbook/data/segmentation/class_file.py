"""The file that names the classes of a set of masks: a name on each line, alone or with its value or its colour."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hornbook.data.folders import entries
from hornbook.data.segmentation.values import pack_colours
from hornbook.errors import HornbookError
from hornbook.files import read_text
from hornbook.i18n import tr

_FILE_NAME = re.compile(r"_?(class(es)?|class_?(names|dict)|labels|label_?(map|colou?rs|names))\.(txt|csv)")
_GAP = r"(?:[,;:=，：]\s*|\s+(?:[,;:=]\s+)?)"  # a delimiter, or only spaces
_DELIMITER = r"\s*[,;:=\t，：]\s*"
_RGB = rf"\(?(?P<red>\d{{1,3}}){_GAP}(?P<green>\d{{1,3}}){_GAP}(?P<blue>\d{{1,3}})\)?"
_LINE_FORMATS = [
    re.compile(rf"{_RGB}{_GAP}(?P<name>\S.*)"),  # 64 128 64 Animal
    re.compile(rf"(?P<name>\S.*?){_GAP}{_RGB}(:.*)?"),  # Animal,64,128,64, and CVAT's Animal:64,128,64::
    re.compile(rf"(?P<value>\d{{1,7}}){_GAP}(?P<name>\S.*)"),  # 1, road
    re.compile(rf"(?P<name>\S.*?){_DELIMITER}(?P<value>\d{{1,7}})"),  # road: 1
]
_HEADING = re.compile(r"(?i)((pixel|class|label)[ _]?)?(class(es)?|names?|labels?|id|index|value|colou?r|[rgb])")


@dataclass(frozen=True)
class ClassFile:
    """The content of a file such as `classes.txt`."""

    path: Path
    names: dict[int, str]
    """The name of each value of the masks. Several values may share a name."""
    numbered: bool
    """Whether the file gives the values. If it does not, they count its lines from 0."""


def find_class_file(folders: Iterable[Path], encoding: str | None) -> ClassFile | None:
    """Read the first class file that lies in one of these folders."""
    for folder in folders:
        for entry in entries(folder):
            if _FILE_NAME.fullmatch(entry.name.lower()) and entry.is_file():
                return read_class_file(entry, encoding)
    return None


def read_class_file(path: Path, encoding: str | None = None) -> ClassFile:
    """Read the file in the format that most of its lines have. If they have none, each line is just a name."""
    lines = _table_lines(path, encoding) if path.suffix.lower() == ".csv" else {}
    lines = lines or _text_lines(path, encoding)
    if not lines:
        raise HornbookError(tr("{path} names no class. Write one on each line, or delete the file.", path=path))

    matches = max((_matches(line_format, lines) for line_format in _LINE_FORMATS), key=len)
    if 2 * len(matches) <= len(lines):
        return ClassFile(path, dict(enumerate(lines.values())), numbered=False)
    names: dict[int, str] = {}
    for number, line in lines.items():
        match = matches.get(number)
        if match is None or _value(match) in names:
            good_line = lines[min(matches)]
            raise HornbookError(
                tr(
                    "{path}, line {number}: {line!r} needs a value of its own, written as in {good_line!r}.",
                    path=path,
                    number=number,
                    line=line[:80],
                    good_line=good_line[:80],
                )
            )
        names[_value(match)] = match["name"].strip()
    return ClassFile(path, names, numbered=True)


def _matches(line_format: re.Pattern[str], lines: dict[int, str]) -> dict[int, re.Match[str]]:
    return {number: match for number, line in lines.items() if (match := line_format.fullmatch(line))}


def _value(match: re.Match[str]) -> int:
    if "value" in match.groupdict():
        return int(match["value"])
    return int(pack_colours([int(level) for level in match.group("red", "green", "blue")]))


def _text_lines(path: Path, encoding: str | None) -> dict[int, str]:
    """The lines by their numbers, without comments and without a heading."""
    lines = {}
    for number, line in enumerate(read_text(path, encoding).split("\n"), start=1):
        text = line.replace('"', "").strip().strip(",;").strip()
        if text and not text.startswith("#"):
            lines[number] = text
    first_cells = re.split(_DELIMITER, next(iter(lines.values()), ""))
    if len(first_cells) > 1 and all(map(_HEADING.fullmatch, first_cells)):
        del lines[min(lines)]
    return lines


def _table_lines(path: Path, encoding: str | None) -> dict[int, str]:
    """A table's rows as lines such as `7 road`, if it has a header that says which column is which."""
    from hornbook.data.tables.reading import read_table  # polars is loaded only for a table

    table = read_table(path, encoding)

    def find_column(*names: str) -> str | None:
        return next(filter(None, map(table.find, names)), None)

    name_column = find_column("name", "class name", "class", "label", "类别")
    if name_column is None:
        return {}
    value_columns = [find_column("r", "red"), find_column("g", "green"), find_column("b", "blue")]
    if not any(value_columns):
        value_columns = [find_column("pixel value", "value", "id", "index")]
    elif not all(value_columns):
        raise HornbookError(tr("{path} needs all of the columns r, g and b.", path=path))
    values = [table.text(column) for column in value_columns if column]
    lines = {}
    for number, name, *cells in zip(table.lines.tolist(), table.text(name_column), *values, strict=True):
        try:
            lines[number] = " ".join([*map(_whole_number, cells), *name.split()])
        except (AttributeError, TypeError, ValueError):
            message = tr(
                "{path}, line {number}: a class needs a name, and whole numbers as its value.", path=path, number=number
            )
            raise HornbookError(message) from None
    return lines


def _whole_number(cell: str) -> str:
    """A spreadsheet may have written 128 as 128.0 or 1.28E+02."""
    number = float(cell)
    if not number.is_integer():
        raise ValueError
    return str(int(number))
