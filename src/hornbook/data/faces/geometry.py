"""The similarity transform that centres a face: a rotation, a scaling and a translation.

Points are complex numbers, x + iy. So the transform is z -> az + b, where a rotates and scales, and b translates.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Points = NDArray[np.complex128]

LANDMARKS = ("left_eye", "right_eye", "nose", "left_mouth", "right_mouth")
"""Left and right are as seen in the image."""
FLIP_INDICES = (1, 0, 2, 4, 3)
"""The landmark that each one becomes in a mirror image."""
TEMPLATE = np.array([0.355 + 0.43j, 0.645 + 0.43j, 0.5 + 0.595j, 0.38 + 0.76j, 0.62 + 0.76j])
"""Where the landmarks of a centred face lie in the unit square, with room for the hair and the chin."""

_CENTRE = 0.5 + 0.5j
MOST_SAMPLES = 16  # along each side of one pixel of a crop


@dataclass(frozen=True)
class FaceCrop:
    """A square in an image, which may be rotated. It maps a point z of the unit square to edge * z + corner.

    Attributes:
        edge: Its top edge, from left to right.
        corner: Its top left corner.
    """

    edge: complex
    corner: complex

    @classmethod
    def from_landmarks(cls, landmarks: Points) -> "FaceCrop":
        """Fit the transform from the template to the landmarks, by least squares. It never mirrors or shears."""
        centred = TEMPLATE - TEMPLATE.mean()
        edge = np.vdot(centred, landmarks) / np.vdot(centred, centred)
        corner = landmarks.mean() - edge * TEMPLATE.mean()
        return cls(complex(edge), complex(corner))

    @classmethod
    def from_box(cls, box: Sequence[float], factor: float = 1.0) -> "FaceCrop":
        """The upright square at the centre of (left, top, right, bottom), `factor` times its longer side across."""
        left, top, right, bottom = box
        side = factor * max(right - left, bottom - top)
        return cls(side, complex(left + right, top + bottom) / 2 - side * _CENTRE)

    def enlarged(self, factor: float) -> "FaceCrop":
        """A square with the same centre and rotation."""
        return FaceCrop(self.edge * factor, self.corner + self.edge * (1 - factor) * _CENTRE)

    def to_image(self, points: Points) -> Points:
        """Map points of the unit square to the image's pixels."""
        return self.edge * points + self.corner

    def from_image(self, points: Points) -> Points:
        """The inverse of `to_image`."""
        return (points - self.corner) / self.edge

    def extract(self, image: Image.Image, side: int) -> Image.Image:
        """Cut out the square and set it upright. Beyond the image it is black.

        A large face is sampled more finely and then averaged down, to avoid aliasing.
        """
        samples = min(max(math.ceil(abs(self.edge) / side - 0.25), 1), MOST_SAMPLES)
        fine_side = side * samples
        step = self.edge / fine_side
        matrix = (step.real, -step.imag, self.corner.real, step.imag, step.real, self.corner.imag)
        fine = image.transform((fine_side, fine_side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return fine.reduce(samples)

    def pixels(self, image: Image.Image, side: int, channels: int) -> NDArray[np.uint8]:
        """The same as `extract`, as an array (side, side, channels)."""
        return np.atleast_3d(np.asarray(self.extract(image, side).convert("RGB" if channels == 3 else "L")))
