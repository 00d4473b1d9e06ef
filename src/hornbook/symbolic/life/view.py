"""Drawing patterns as text and as GIFs. If a pattern is too large, one dot stands for a block of cells."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

from hornbook.symbolic.life.conway import Cell
from hornbook.symbolic.life.pattern import Bounds, Pattern

FRAME_SECONDS = 0.08

_GIF_SIDE = 600
_PALETTE = (250, 250, 247, 30, 41, 59)  # These are the RGB values of a dead cell, and then those of a live cell.
_CHARACTERS = {(False, False): " ", (True, False): "▀", (False, True): "▄", (True, True): "█"}


@dataclass(frozen=True)
class View:
    """A fixed part of the grid. `bounds` is measured in dots, and each dot is `zoom` cells wide."""

    bounds: Bounds
    zoom: int

    @classmethod
    def fit(cls, patterns: Sequence[Pattern], width: int, height: int) -> Self:
        """Return the closest view that shows all the patterns whole, in at most `width` by `height` dots."""
        all_bounds = [pattern.bounds for pattern in patterns if pattern.bounds] or [Bounds(0, 0, 1, 1)]
        whole = reduce(Bounds.union, all_bounds)
        zoom = 1
        while True:
            left = whole.x // zoom
            top = whole.y // zoom
            right = (whole.x + whole.width - 1) // zoom
            bottom = (whole.y + whole.height - 1) // zoom
            bounds = Bounds(left, top, right - left + 1, bottom - top + 1)
            # A pattern that lies across an axis needs two dots at any zoom.
            if bounds.width <= max(width, 2) and bounds.height <= max(height, 2):
                return cls(bounds, zoom)
            zoom *= 2

    def dots(self, pattern: Pattern) -> set[Cell]:
        """Return the dots that contain a live cell, counted from the top left corner of the view."""
        return {(x - self.bounds.x, y - self.bounds.y) for x, y in pattern.cells(self.zoom)}

    def text(self, pattern: Pattern) -> list[str]:
        """Draw the pattern in lines of text. A character shows one dot above another, so that the dots are square."""
        dots = self.dots(pattern)
        lines = []
        for y in range(0, self.bounds.height, 2):
            characters = [_CHARACTERS[(x, y) in dots, (x, y + 1) in dots] for x in range(self.bounds.width)]
            lines.append("".join(characters).rstrip())
        return lines


def to_gif(patterns: Sequence[Pattern]) -> bytes:
    """Return an animated GIF with one frame for each pattern."""
    from PIL import Image

    view = View.fit(patterns, _GIF_SIDE, _GIF_SIDE)
    width = view.bounds.width + 2  # There is a margin of one dot on each side.
    height = view.bounds.height + 2
    scale = min(16, max(1, _GIF_SIDE // max(width, height)))

    def draw(pattern: Pattern) -> Image.Image:
        pixels = bytearray(width * height)
        for x, y in view.dots(pattern):
            pixels[(y + 1) * width + x + 1] = 1
        image = Image.frombytes("P", (width, height), bytes(pixels))
        image.putpalette(_PALETTE)
        return image.resize((width * scale, height * scale), Image.Resampling.NEAREST)

    file = io.BytesIO()
    later_frames = map(draw, patterns[1:])
    draw(patterns[0]).save(
        file, "GIF", save_all=True, append_images=later_frames, duration=1000 * FRAME_SECONDS, loop=0
    )
    return file.getvalue()
