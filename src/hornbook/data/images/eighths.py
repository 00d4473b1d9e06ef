"""Large JPEG photos at an eighth of their width, kept in the cache.

A JPEG can be decoded straight to that size, but all its bits must still be read, which takes a tenth of a second for a
camera's photo. Training looks at each photo several times, so it keeps the result. The pixels are the same either way.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from hornbook.data.cache import folder_for, store

_FEWEST_PIXELS = 1 << 16  # of an eighth, which is that of a photo of four megapixels


def drafted(image: Image.Image, least: tuple[int, int], keeps: bool) -> Image.Image:
    """Pillow's `draft`: have a JPEG shrink as it is decoded, to no less than this width and height.

    An eighth is taken from the cache if it is there, and with `keeps` it is put there.
    """
    full_width = image.width
    image.draft(None, least)
    is_large_eighth = 7 * image.width < full_width and image.width * image.height >= _FEWEST_PIXELS
    if not (is_large_eighth and isinstance(image, JpegImageFile)):
        return image
    path = _path(image)
    with suppress(OSError, ValueError):  # it is missing or cut short
        kept = Image.frombytes(image.mode, image.size, path.read_bytes())
        kept.info = image.info
        os.utime(path)
        return kept
    if keeps:
        store(path, image.tobytes())
    return image


def _path(image: JpegImageFile) -> Path:
    assert image.fp is not None
    image.fp.seek(0)
    digest = hashlib.sha256(image.fp.read()).hexdigest()
    return folder_for("images") / f"{digest}-1-{image.height}-{image.width}-{len(image.mode)}-eighth.pixels"
