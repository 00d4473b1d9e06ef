"""Parts of pictures, such as tiles and crops, kept in the cache as whole pictures are."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import astuple

from hornbook.data.images.cache import Stored, decode_once
from hornbook.data.images.decode import Frame, Pixels
from hornbook.errors import HornbookError


class _Ready(Frame):
    def fit(self, source: Callable[[], Pixels]) -> Pixels:
        return source()


def cut_once(cuts: Sequence[Callable[[], Pixels]], recipe: object, shape: Frame) -> Pixels | Stored:
    """What each cut gives, which has this shape. The `repr` of `recipe` must say all that the pixels depend on."""
    pixels, failures = decode_once(cuts, hashlib.sha256(repr(recipe).encode()).hexdigest(), _Ready(*astuple(shape)))
    if failures:
        raise HornbookError(f"A picture changed while it was being read, and is now {min(failures.values())}.")
    return pixels
