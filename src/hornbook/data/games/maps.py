"""The map of a grid world in the place of a data set. The agent learns by walking on it."""

import hashlib
import os
from dataclasses import dataclass, field

from hornbook.data.folders import existing, is_on_disk
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.files import as_path, read_text
from hornbook.i18n import tr
from hornbook.symbolic.games.grid_world import GridWorld


@dataclass
class GridMap:
    """A map, with a line for each row."""

    text: str
    notes: Notes = field(default_factory=Notes)

    @property
    def fingerprint(self) -> str:
        """A hash of the cells."""
        return hashlib.sha256(self.text.encode()).hexdigest()


def read_map(source: object, encoding: str | None) -> GridMap:
    """Read a text file, the text of a map that has several rows, or a list of rows."""
    if isinstance(source, list | tuple):
        text = "\n".join(" ".join(map(str, row)) if isinstance(row, list | tuple) else str(row) for row in source)
    elif isinstance(source, str) and (";" in source or "\n" in source) and not is_on_disk(source):
        text = source
    elif isinstance(source, str | os.PathLike) and existing(as_path(source)).is_file():
        text = read_text(as_path(source), encoding)
    else:
        raise HornbookError(tr("A grid world is one text file, with a line for each row of its map."))
    return GridMap("\n".join(GridWorld(text).rows()))
