"""From a photo to its faces: detection, and then alignment."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from PIL import Image
from torch import nn

from hornbook.data.faces.cascade import Box, detect_faces
from hornbook.data.faces.geometry import FaceCrop, Points
from hornbook.data.images.decode import Source, Unreadable, open_picture
from hornbook.data.images.intensity import Intensity
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.data.notes import Notes
from hornbook.i18n import tr, tr_noop
from hornbook.tasks.images.inputs import Normalise

T = TypeVar("T")
FaceDetector = Callable[[Image.Image], list[Box]]

CROP_OVER_BOX = 1.3  # the side of a face's crop, over that of its box from brow to chin
CASCADE_LEVELS = 3
_LARGEST_CROP = 256  # pixels


def whole_image(image: Image.Image) -> list[Box]:
    """The detector for images that are each one face already. It gives the box whose crop is the whole image."""
    x = image.width / 2
    y = image.height / 2
    half_side = max(image.size) / CROP_OVER_BOX / 2
    return [(x - half_side, y - half_side, x + half_side, y + half_side)]


DETECTORS: dict[str, FaceDetector] = {"cascade": detect_faces, "none": whole_image}


@dataclass(frozen=True)
class LandmarkCascade:
    """A trained `FaceAligner` on the CPU. Each level of the cascade runs it on the crop that the last one found."""

    model: nn.Module
    normalise: Normalise
    image_size: int

    @torch.no_grad()
    def landmarks(self, image: Image.Image, crop: FaceCrop) -> Points:
        """Find the five landmarks in the image's own pixels, starting from a rough `crop`."""
        for _ in range(CASCADE_LEVELS):
            pixels = crop.pixels(image, self.image_size, self.normalise.channels)
            x, y = self.model(self.normalise.of(pixels[None]))[0].double().numpy().T
            landmarks = crop.to_image(x + 1j * y)
            crop = FaceCrop.from_landmarks(landmarks)
        return landmarks


@dataclass(frozen=True)
class Face:
    """One face in a photo. It has no `landmarks` if there is no aligner."""

    box: Box
    crop: FaceCrop
    landmarks: Points


class FacePipeline:
    """Finds the faces in photos.

    Args:
        detector: Gives the boxes of the faces in an image.
        aligner: Centres each face. Without one, the crop is the box, widened to the head.
        intensity: How images of more than 8 bits are read.
        key: Names the detector and the aligner in the cache of cropped faces.
    """

    def __init__(
        self, detector: FaceDetector, aligner: LandmarkCascade | None, intensity: Intensity, key: str = ""
    ) -> None:
        self.detector = detector
        self.aligner = aligner
        self.intensity = intensity
        self.key = key

    def __repr__(self) -> str:
        return self.key

    def open(self, source: Source) -> Image.Image:
        """Decode a photo."""
        return open_picture(source, intensity=self.intensity)

    def detect(self, image: Image.Image) -> list[Box]:
        """The boxes of the faces, the largest first."""
        return sorted(self.detector(image), key=lambda box: (-_area(box), box))

    def align(self, image: Image.Image, box: Box) -> Face:
        """Centre the face in a box."""
        crop = FaceCrop.from_box(box, CROP_OVER_BOX)
        if self.aligner is None:
            return Face(box, crop, np.empty(0, complex))
        landmarks = self.aligner.landmarks(image, crop)
        return Face(box, FaceCrop.from_landmarks(landmarks), landmarks)

    def main_face(self, image: Image.Image) -> Face:
        """The largest face in an image that is known to show one. If none is detected, a small image is the face."""
        boxes = self.detect(image)
        if not boxes and max(image.size) > _LARGEST_CROP:
            raise Unreadable(tr("no face was found"))
        return self.align(image, (boxes or whole_image(image))[0])

    def map_faces(
        self, photos: Unlabelled, function: Callable[[Image.Image, Face], T], notes: Notes
    ) -> Iterator[tuple[str, list[T]]]:
        """Give each photo's name, and the function's result for each of its faces."""

        def of_photo(source: Source) -> list[T]:
            image = self.open(source)
            return [function(image, self.align(image, box)) for box in self.detect(image)]

        for batch in photos.map_batches(of_photo, 1):
            for index, results in batch.items():
                if not results:
                    notes.skip(photos.names[index], tr_noop("no face was found"))
                yield photos.names[index], results
        notes.skipped |= photos.notes.skipped


def _area(box: Box) -> float:
    left, top, right, bottom = box
    return (right - left) * (bottom - top)
