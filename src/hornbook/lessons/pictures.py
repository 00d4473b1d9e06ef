"""A student's own picture."""

import numpy as np

from hornbook.data.folders import existing
from hornbook.data.images import Unreadable
from hornbook.data.images.decode import open_picture
from hornbook.errors import HornbookError
from hornbook.files import as_path
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array


def read_picture(path: str, side: int) -> Array:
    """The picture as bytes (height, width, 3), shrunk to at most `side` pixels a side."""
    try:
        image = open_picture(existing(as_path(path)), (side, side)).convert("RGB")
    except Unreadable as error:
        raise HornbookError(tr("{path} cannot be read as a picture: {reason}.", path=path, reason=error)) from error
    image.thumbnail((side, side))
    return np.array(image)
