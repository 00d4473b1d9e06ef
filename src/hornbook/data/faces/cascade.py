"""Detecting upright faces with OpenCV's bundled cascade (Viola and Jones, 2001; trained by Lienhart)."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hornbook.errors import require_opencv

Box = tuple[float, float, float, float]

_SMALLEST_SEARCHED = 112  # pixels on an image's longer side
_LARGEST_SEARCHED = 960
_SMALLEST_FACE = 24  # pixels
_PADDING = 24  # pixels of repeated edge, so that a face that fills its image is found

_thread_local = threading.local()  # OpenCV's classifier may not be shared between threads


def detect_faces(image: Image.Image) -> list[Box]:
    """Give each face's (left, top, right, bottom), from brow to chin."""
    longer_side = max(image.size)
    scale = min(max(longer_side, _SMALLEST_SEARCHED), _LARGEST_SEARCHED) / longer_side
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    grey = np.asarray(image.convert("L").resize(size, Image.Resampling.BILINEAR))
    found = _classifier().detectMultiScale(
        np.pad(grey, _PADDING, "edge"), scaleFactor=1.1, minNeighbors=3, minSize=(_SMALLEST_FACE, _SMALLEST_FACE)
    )
    boxes = np.array([(x, y, x + width, y + height) for x, y, width, height in found])
    return [tuple(box) for box in ((boxes - _PADDING) / scale).tolist()]


def _classifier() -> Any:
    if not hasattr(_thread_local, "classifier"):
        cv2 = require_opencv("CascadeClassifier")
        path = Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")
        # Python reads the file, since on Windows OpenCV cannot open a path with Chinese in it.
        storage = cv2.FileStorage(path.read_text("utf-8"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        classifier = cv2.CascadeClassifier()
        classifier.read(storage.getFirstTopLevelNode())
        _thread_local.classifier = classifier
    return _thread_local.classifier
