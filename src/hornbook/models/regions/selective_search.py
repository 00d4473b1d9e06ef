"""Selective search proposes regions that may hold objects. It uses only colour and texture, and learns nothing.

The image is cut into small uniform segments. The two most similar neighbours are merged, again and again, until one
segment is left. The box around every segment along the way is a proposal. OpenCV does the work here.
`graph_segments.py` and `hierarchy.py` have the definitions.

Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", 2013.

Departures: the image is shrunk first, and is segmented at one scale. The paper ranks the proposals partly at random,
and OpenCV draws those numbers from a generator that all threads share. So that the result repeats exactly, a box is
ranked here by the number of other boxes that nearly equal it.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import box_convert, box_iou, nms

from hornbook.errors import require_opencv
from hornbook.models.regions.graph_segments import SIGMA

_K = 50  # See `graph_segments.py`.
_MIN_SEGMENT_PIXELS = 12
_MAX_SEGMENTS = 1000  # The time of the merging grows as the square of their number.
_DUPLICATE_IOU = 0.75


def selective_search(picture: NDArray[np.uint8], side: int = 160, most: int = 300) -> Tensor:
    """Propose the boxes that may hold objects.

    Args:
        picture: Grey or RGB bytes (height, width, channels).
        side: A larger picture is shrunk to this many pixels on its longer side before the search.
        most: The largest number of proposals.

    Returns:
        The boxes (proposals, 4) as left, top, right and bottom in the picture's own pixels. The likeliest is first.

    Example:
        >>> import numpy as np
        >>> from hornbook.models.regions.selective_search import selective_search
        >>> selective_search(np.zeros((20, 30, 3), np.uint8))  # a blank picture is one segment
        tensor([[ 0.,  0., 30., 20.]])
    """
    cv2 = require_opencv("ximgproc")
    height, width = picture.shape[:2]
    small_width, small_height = searched_size(height, width, side)
    rgb = np.broadcast_to(picture, (height, width, 3))
    small = cv2.resize(rgb, (small_width, small_height), interpolation=cv2.INTER_AREA)

    rectangles = sorted(_make_searcher(cv2, small).process().tolist())
    boxes = box_convert(torch.tensor(rectangles, dtype=torch.float32), "xywh", "xyxy")
    votes = (box_iou(boxes, boxes) > _DUPLICATE_IOU).sum(1).float()
    kept = nms(boxes, votes, _DUPLICATE_IOU)[:most]
    return boxes[kept] * torch.tensor([width / small_width, height / small_height] * 2)


def searched_size(height: int, width: int, side: int) -> tuple[int, int]:
    """The width and the height to which a picture is shrunk before the search."""
    scale = min(side / max(height, width), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _make_searcher(cv2: Any, picture: NDArray[np.uint8]) -> Any:
    """It uses two colour spaces and two measures of similarity, since each finds objects that the other misses."""
    tools = cv2.ximgproc.segmentation
    searcher = tools.createSelectiveSearchSegmentation()
    for colour_space in (cv2.COLOR_RGB2HSV, cv2.COLOR_RGB2Lab):
        searcher.addImage(cv2.cvtColor(picture, colour_space))
    min_pixels = max(picture.shape[0] * picture.shape[1] // _MAX_SEGMENTS, _MIN_SEGMENT_PIXELS)
    searcher.addGraphSegmentation(tools.createGraphSegmentation(SIGMA, _K, min_pixels))
    for measures in (("Color", "Texture", "Size", "Fill"), ("Size", "Fill")):
        strategies = [getattr(tools, f"createSelectiveSearchSegmentationStrategy{name}")() for name in measures]
        searcher.addStrategy(tools.createSelectiveSearchSegmentationStrategyMultiple(*strategies))
    return searcher
