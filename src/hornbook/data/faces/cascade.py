"""Finding upright faces with OpenCV's bundled cascade (Viola and Jones, 2001; trained by Lienhart)."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hornbook.errors import require

Box = tuple[float, float, float, float]

_SEARCHED, _LEAST_SEARCHED = 960, 112  # pixels on a picture's longer side
_SMALLEST_FACE = 24
_MARGIN = 24  # of repeated edge, so that a face that fills its picture is found

_own = threading.local()  # a classifier may not be shared between threads


def find_faces(image: Image.Image) -> list[Box]:
    """Each face's (left, top, right, bottom), from brow to chin."""
    scale = min(max(max(image.size), _LEAST_SEARCHED), _SEARCHED) / max(image.size)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    grey = np.pad(np.asarray(image.convert("L").resize(size, Image.Resampling.BILINEAR)), _MARGIN, "edge")
    found = _classifier().detectMultiScale(grey, scaleFactor=1.1, minNeighbors=3, minSize=(_SMALLEST_FACE,) * 2)
    corners = np.reshape(found, (-1, 2, 2)).cumsum(1).reshape(-1, 4)
    return [tuple(box) for box in ((corners - _MARGIN) / scale).tolist()]


def _classifier() -> Any:
    if not hasattr(_own, "classifier"):
        cv2 = require("cv2", "opencv")
        _own.classifier = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")))
    return _own.classifier
