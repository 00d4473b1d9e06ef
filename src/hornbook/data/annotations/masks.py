"""An object's outline, kept as COCO keeps it: polygons, or the lengths of the runs of pixels down the columns."""

from typing import Any

import numpy as np
from faster_coco_eval import mask as coco
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Rle = dict[str, Any]
"""`size` is [height, width], and `counts` is COCO's compressed string. It spans the picture, whatever its size."""
Outline = list[list[float]] | Rle
"""Polygons are x, y, x, y... in the picture's pixels."""
Size = tuple[int, int]
"""(height, width)."""


def encode(mask: Mask) -> Rle:
    return _plain(coco.encode(np.asfortranarray(mask, np.uint8)))


def compressed(runs: list[int], size: Size) -> Rle:
    return _plain(coco.frPyObjects({"size": list(size), "counts": runs}, *size))


def as_rle(outline: Outline, picture: Size) -> Rle:
    if isinstance(outline, list):
        return _plain(coco.merge(coco.frPyObjects(outline, *picture)))
    return outline if tuple(outline["size"]) == picture else encode(decode(outline, picture, picture))


def decode(outline: Outline, picture: Size, size: Size) -> Mask:
    """The outline's pixels, with the picture stretched to `size`."""
    if isinstance(outline, list):
        scale = np.divide(size, picture)[::-1]
        outline = as_rle([(np.reshape(polygon, (-1, 2)) * scale).ravel().tolist() for polygon in outline], size)
    mask = coco.decode(outline).view(bool)
    if mask.shape == size:
        return mask
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(mask.shape, size, strict=True)
    )
    return mask[rows][:, columns]


def bounds(rle: Rle) -> tuple[float, float, float, float]:
    """Left, top, right, bottom."""
    left, top, width, height = coco.toBbox(rle).tolist()
    return left, top, left + width, top + height


def _plain(rle: Rle) -> Rle:
    return {"size": list(map(int, rle["size"])), "counts": rle["counts"].decode()}
