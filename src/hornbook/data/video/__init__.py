"""Reading and writing videos, with PyAV. This module needs no PyAV, so that anything can tell a video by its name."""

import os
from pathlib import PurePath

SUFFIXES = {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv"}
SUFFIXES |= {".ts", ".mts", ".m2ts", ".mpg", ".mpeg"}


def is_video(source: object) -> bool:
    """Whether an input is a path whose suffix is that of a video."""
    return isinstance(source, str | os.PathLike) and PurePath(source).suffix.lower() in SUFFIXES
