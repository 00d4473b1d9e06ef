"""Where a command's data came from, so that it can be named, found again, and never written into."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from hornbook.data.folders import is_on_disk
from hornbook.errors import HornbookError
from hornbook.files import as_path


def reference(source: object) -> str | None:
    """How to find a source again from any folder; None for data in memory."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = as_path(source)
    return str(path.resolve()) if is_on_disk(path) else str(source)


def title_of(source: object) -> str:
    if source is None:
        return "the built-in sample"
    return Path(where).name if (where := reference(source)) else "data in memory"


def output_folder(out: str | os.PathLike[str] | None, *sources: object) -> Path | None:
    """--out as a path. Neither it nor the default, `runs`, may lie inside the data."""
    path = None if out is None else as_path(out)
    for source in sources:
        if (where := reference(source)) and (path or Path("runs")).resolve().is_relative_to(where):
            raise HornbookError(
                f"The run would be written inside the data, {source}. Choose a place outside it with --out."
            )
    return path


def command_line(words: list[object], options: Mapping[str, object], settings: Mapping[str, object]) -> str:
    """The command that does what a call did."""
    words = words + [part for name, value in options.items() if value is not None for part in (f"--{name}", value)]
    for name, value in settings.items():
        words += ["--set", f"{name}={','.join(map(str, value)) if isinstance(value, list | tuple) else value}"]
    plain = (str, os.PathLike, int, float)
    return shlex.join(
        ["hornbook", *(str(word) if isinstance(word, plain) else "IN_MEMORY" for word in words if word is not None)]
    )
