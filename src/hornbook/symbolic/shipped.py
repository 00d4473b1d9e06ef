"""Choosing between a user's file and an example that comes with Hornbook."""

import os
from pathlib import Path

from hornbook.errors import HornbookError
from hornbook.files import as_path, read_text


def file_or_example(name: str | Path, examples: Path, folder: bool = False) -> Path:
    """The user's file of this name, or else the one in `examples` that has it as its stem. A `folder` may do too."""
    path = as_path(name)
    built_in = {example.stem: example for example in sorted(examples.iterdir())}
    if name and os.path.exists(path) and (folder or not path.is_dir()):  # noqa: PTH110 (pathlib raises on a long name)
        return path
    if str(name).lower() not in built_in:
        raise HornbookError(f"{str(name)[:200]}: no such file. The built-in examples are: {', '.join(built_in)}.")
    return built_in[str(name).lower()]


def read_file_or_example(name: str | Path, examples: Path, encoding: str | None = None) -> tuple[str, Path]:
    """Its text and its path. `encoding` is that of the user's files alone."""
    path = file_or_example(name, examples)
    return read_text(path, "utf-8" if path.parent == examples else encoding), path
