"""Expanding `*.csv` in the arguments that name files. Windows' shells leave that to the program."""

import glob
import os
import re

from typer import BadParameter

from hornbook.data.folders import in_order, is_on_disk
from hornbook.files import as_path
from hornbook.i18n import tr

_LIKE_A_PATH = re.compile(r"[/\\]|\.\w+\Z")
_MOST_SHOWN = 3


def expanded(arguments: list[str] | None) -> list[str]:
    """The arguments, with each pattern replaced by the files that it matches."""
    return [match for argument in arguments or () for match in _matches(argument)]


def only_match(argument: str | None) -> str | None:
    """The same, for an argument that names one file or folder."""
    if argument is None:
        return None
    first, *others = matches = _matches(argument)
    if others:
        names = ", ".join(matches[:_MOST_SHOWN])
        raise BadParameter(
            tr(
                "{pattern} matches {count:,} files, such as {names}. Name one, or their folder.",
                pattern=argument,
                count=len(matches),
                names=names,
            )
        )
    return first


def _matches(argument: str) -> list[str]:
    """An argument may be a text. So it is a pattern only if it has a folder or a suffix, and some file matches it."""
    has_wildcard = "*" in argument or "?" in argument
    if not has_wildcard or not _LIKE_A_PATH.search(argument) or "\0" in argument or is_on_disk(argument):
        return [argument]
    pattern = os.path.expanduser(argument).replace("[", "[[]")  # noqa: PTH111 (a bracket is a part of a name)
    return list(map(str, in_order(map(as_path, glob.glob(pattern))))) or [argument]  # noqa: PTH207
