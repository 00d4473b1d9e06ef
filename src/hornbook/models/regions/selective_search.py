"""Selective search: where objects may be, from colour and texture alone, with nothing learnt.

The picture is cut into small even patches, and the two most alike neighbours are merged, again and again, until one is
left. The box around every patch along the way is a proposal. The grouping itself is OpenCV's.

Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", 2013.

Departures: the picture is shrunk first, and is cut at one scale. The paper ranks proposals partly at random, and OpenCV
draws from a generator that all threads share; here a box ranks by how many others agree with it, which repeats exactly.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import box_convert, box_iou, nms

from hornbook.errors import HornbookError, require

_BLUR, _COARSENESS = 0.5, 50  # sigma and k of the first cut (Felzenszwalb and Huttenlocher, 2004)
_LEAST_PATCH, _MOST_PATCHES = 12, 1000  # pixels in one; the merging takes time in the square of their number
_SAME = 0.75  # the IoU above which two boxes count as one


def selective_search(picture: NDArray[np.uint8], side: int = 160, most: int = 300) -> Tensor:
    """Grey or RGB bytes (height, width, channels) to boxes (at `most`, 4) in its pixels, the likeliest first.

    The search sees the picture with its longer side shrunk to `side`.
    """
    cv2 = opencv()
    height, width = picture.shape[:2]
    size = [max(round(length * min(side / max(height, width), 1)), 1) for length in (width, height)]
    small = cv2.resize(np.broadcast_to(picture, (height, width, 3)), size, interpolation=cv2.INTER_AREA)
    found = _searcher(cv2, small).process()
    boxes = box_convert(torch.tensor(sorted(found.tolist()), dtype=torch.float32), "xywh", "xyxy")
    votes = (box_iou(boxes, boxes) > _SAME).sum(1).float()
    return boxes[nms(boxes, votes, _SAME)[:most]] * torch.tensor([width / size[0], height / size[1]] * 2)


def opencv() -> Any:
    """The search is among OpenCV's contributed modules, which its commonest package lacks."""
    if not hasattr(cv2 := require("cv2", "opencv"), "ximgproc"):
        raise HornbookError(
            "This OpenCV has no selective search. Uninstall opencv-python and opencv-python-headless, then run: "
            "pip install --force-reinstall --no-deps opencv-contrib-python-headless"
        )
    return cv2


def _searcher(cv2: Any, picture: NDArray[np.uint8]) -> Any:
    """Two colour spaces and two measures of likeness, each of which finds objects that the other misses."""
    tools = cv2.ximgproc.segmentation
    searcher = tools.createSelectiveSearchSegmentation()
    for space in (cv2.COLOR_RGB2HSV, cv2.COLOR_RGB2Lab):
        searcher.addImage(cv2.cvtColor(picture, space))
    least = max(picture.shape[0] * picture.shape[1] // _MOST_PATCHES, _LEAST_PATCH)
    searcher.addGraphSegmentation(tools.createGraphSegmentation(_BLUR, _COARSENESS, least))
    for measures in (("Color", "Texture", "Size", "Fill"), ("Size", "Fill")):
        parts = [getattr(tools, f"createSelectiveSearchSegmentationStrategy{name}")() for name in measures]
        searcher.addStrategy(tools.createSelectiveSearchSegmentationStrategyMultiple(*parts))
    return searcher
