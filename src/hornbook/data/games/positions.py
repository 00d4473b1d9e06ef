"""Positions of a game, as they were typed or from a file."""

import re
from pathlib import Path

from hornbook.data.folders import existing, is_on_disk
from hornbook.files import normalised, read_text
from hornbook.symbolic.games import formats
from hornbook.symbolic.games.game import AnyGame
from hornbook.symbolic.games.record import Record

_FILE = re.compile(r"(?i)\.(pgn|fen|epd|sgf|txt)$")


def read_positions(source: str | Path | None, game: AnyGame, encoding: str | None) -> list[Record]:
    """Those of a file, or of a text; by default the start."""
    if source is None or not str(source).strip():
        return [Record.new(game)]
    if names_a_file(source):
        return formats.read(game, read_text(existing(source), encoding), source)
    return formats.read(game, normalised(str(source)), "The position")


def names_a_file(source: object) -> bool:
    """Even one that is not there, so that a mistyped name is not taken for a move."""
    return isinstance(source, Path) or (isinstance(source, str) and (is_on_disk(source) or bool(_FILE.search(source))))
