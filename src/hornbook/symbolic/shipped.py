"""Finding an input that is either a user's file or an example shipped with Hornbook."""

import os
from pathlib import Path

from hornbook.errors import HornbookError
from hornbook.files import as_path, read_text
from hornbook.i18n import tr


def file_or_example(name: str | Path, examples: Path, folder: bool = False) -> Path:
    """Return the user's file of this name. If there is none, return the built-in example of this name.

    Args:
        name: A path, or the name of an example without its suffix.
        examples: The folder that holds the examples.
        folder: Whether the user may give a folder in place of a file.
    """
    path = as_path(name)
    built_in = {example.stem: example for example in sorted(examples.iterdir())}
    if name and os.path.exists(path) and (folder or not path.is_dir()):  # noqa: PTH110 (pathlib raises on a long name)
        return path
    if str(name).lower() not in built_in:
        raise HornbookError(
            tr(
                "{name}: no such file. The built-in examples are: {built_in}.",
                name=str(name)[:200],
                built_in=", ".join(built_in),
            )
        )
    return built_in[str(name).lower()]


def read_file_or_example(name: str | Path, examples: Path, encoding: str | None = None) -> tuple[str, Path]:
    """Return the text and the path of a file or an example. `encoding` applies only to a user's file."""
    path = file_or_example(name, examples)
    return read_text(path, "utf-8" if path.parent == examples else encoding), path
