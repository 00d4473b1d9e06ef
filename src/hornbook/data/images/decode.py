"""From a picture, however it was saved, to upright 8-bit pixels of one shape."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from hornbook.cores import usable_cores

T = TypeVar("T")
Pixels = NDArray[np.uint8]
Source = Any
"""A path, an array or tensor, a Pillow image, or a function that gives one of these."""

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")

_IN_A_TASK, _AT_ONCE = 16, 512  # pictures
_UPRIGHT = {  # for each EXIF orientation. Pillow's exif_transpose rewrites all the tags, and fails on a mistyped one
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Unreadable(Exception):
    """Why one picture cannot be used."""


@dataclass(frozen=True)
class Frame:
    """The shape that a model takes, and how a picture is brought to it."""

    height: int
    width: int
    channels: int
    crop: float = 0.0
    """0 stretches the whole picture. Otherwise this share of the largest central part that has the frame's shape."""

    def fit(self, source: Source) -> Pixels:
        """(height, width, channels)."""
        return self.fit_and_measure(source)[0]

    def fit_and_measure(self, source: Source) -> tuple[Pixels, tuple[int, int]]:
        """The pixels, and the picture's own width and height."""
        image = open_picture(source, (int(self.width / (self.crop or 1)), int(self.height / (self.crop or 1))))
        size = image.info["size"]
        image = image if self.channels == 3 else image.convert("L")
        if self.crop:
            scale = self.crop * min(image.width / self.width, image.height / self.height)
            width, height = max(int(self.width * scale), 1), max(int(self.height * scale), 1)
            left, top = (image.width - width) // 2, (image.height - height) // 2
            image = image.crop((left, top, left + width, top + height))
        image = image.resize((self.width, self.height), Image.Resampling.BILINEAR)
        return np.atleast_3d(np.asarray(image.convert("RGB") if self.channels == 3 else image)), size


def open_picture(source: Source, least: int | tuple[int, int] | None = None) -> Image.Image:
    """Upright, in mode L or RGB, with white behind what is transparent.

    With `least`, a large JPEG is shrunk as it is decoded, to no less than that on either side, or than that width and
    height. `info["size"]` is the upright (width, height) at full size, in which annotations are given.
    """
    source = source() if callable(source) else source
    with _opened(source) as image:
        return _plain(image, (least, least) if isinstance(least, int) else least)


def measure(source: Source) -> tuple[tuple[int, int], int]:
    """The upright (width, height) and the EXIF orientation, from the header alone."""
    with _opened(source() if callable(source) else source) as image:
        # Pillow would decode a whole PNG in search of EXIF data that its header lacks.
        orientation = _orientation(image) if image.format != "PNG" or "exif" in image.info else 1
        return image.size[::-1] if _is_turned(image, orientation) else image.size, orientation


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    try:
        if not isinstance(source, str | Path):
            yield source.copy() if isinstance(source, Image.Image) else _from_array(source)
            return
        # Given a name, Pillow would map the file into memory, and then it scrambles a turned TIFF.
        with Path(source).open("rb") as file, Image.open(file, formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise Unreadable(f"over {2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6} megapixels; shrink it") from error
    except UnidentifiedImageError as error:
        raise Unreadable("not a picture in a format that can be read; save it as JPEG or PNG") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise Unreadable(getattr(error, "strerror", None) or "damaged or cut short") from error


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _is_turned(image: Image.Image, orientation: int) -> bool:
    """Whether the size that Pillow gives is that of the picture on its side."""
    return orientation in (5, 6, 7, 8) and image.format != "TIFF"


def _plain(image: Image.Image, least: tuple[int, int] | None) -> Image.Image:
    size, turned = image.size, _is_turned(image, _orientation(image))
    if least:
        image.draft(None, least[::-1] if turned else least)
    image.load()  # which sets a TIFF upright
    if (orientation := _orientation(image)) in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 255, and not scale them
        values = np.asarray(image)
        image = Image.fromarray(to_bytes(values if image.mode == "F" else values.clip(0, 65535).astype(np.uint16)))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("L", "RGB"):
        image = image.convert("RGB")
    image.info = {"size": size[::-1] if turned else size}  # with no orientation, or it could be turned again
    return image


def _from_array(source: Any) -> Image.Image:
    values = channels_last(to_bytes(as_array(source))[None])[0]
    return Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)


def as_array(source: Any) -> NDArray[Any]:
    return source.numpy(force=True) if hasattr(source, "detach") else np.asarray(source)


def channels_last(pictures: NDArray[Any]) -> NDArray[Any]:
    """(count, height, width, channels), from that, from torch's order, or from grey pictures with no such axis."""
    if pictures.size and pictures.ndim == 3:
        return pictures[..., None]
    if pictures.size and pictures.ndim == 4:
        if pictures.shape[3] in (1, 3, 4):
            return pictures
        if pictures.shape[1] in (1, 3, 4):
            return pictures.transpose(0, 2, 3, 1)
    raise Unreadable(f"a picture is height x width, with 1, 3 or 4 channels first or last, not {pictures.shape[1:]}")


def to_bytes(values: NDArray[Any]) -> Pixels:
    """White is 65,535 in 16 bits, 1 for truth values and for fractions that go no higher, and otherwise 255."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "biuf" or not values.size:
        raise Unreadable("not an array of pixels")
    low, high = values.min(), values.max()
    white = 65535 if values.dtype == np.uint16 else 1 if values.dtype.kind in "bf" and high <= 1.001 else 255
    if not (low >= -0.001 and high <= white + 0.001):
        raise Unreadable("pixels must run from 0 to 1 or from 0 to 255; leave normalising to Hornbook")
    return np.rint(values * np.float32(255 / white)).astype(np.uint8)


def each(work: Callable[[Source], T], sources: Sequence[Source]) -> Iterator[T | Unreadable]:
    """`work` on every source, in threads and in order. Only a few hundred results are held at once."""

    def attempt(source: Source) -> T | Unreadable:
        try:
            return work(source)
        except Unreadable as error:
            return Unreadable(*error.args)  # without the traceback, which holds the pixels

    with ThreadPoolExecutor(usable_cores()) as pool:
        for start in range(0, len(sources), _AT_ONCE):
            stop = min(start + _AT_ONCE, len(sources))
            tasks = [sources[first : first + _IN_A_TASK] for first in range(start, stop, _IN_A_TASK)]
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="PIL")  # of odd metadata, and of sizes that are allowed
                done = list(pool.map(lambda task: [attempt(source) for source in task], tasks))
            yield from (result for results in done for result in results)
