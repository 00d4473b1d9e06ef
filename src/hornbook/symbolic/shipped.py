"""Choosing between a user's file and an example that comes with Hornbook."""

import os
from pathlib import Path

from hornbook.errors import HornbookError


def file_or_example(name: str | Path, examples: Path) -> Path:
    """The user's file of this name if there is one, or else the file in `examples` that has it as its stem."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    built_in = {example.stem: example for example in sorted(examples.iterdir())}
    if str(name).lower() in built_in and not path.is_file():
        return built_in[str(name).lower()]
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise HornbookError(f"{str(name)[:200]}: no such file. The built-in examples are: {', '.join(built_in)}.")
    return path
