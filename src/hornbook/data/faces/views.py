"""Where a face lies in a picture, as a square that may be turned.

Points are complex numbers, x + iy, so a similarity transform is z -> az + b.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Points = NDArray[np.complex128]

LANDMARKS = ("left_eye", "right_eye", "nose", "left_mouth", "right_mouth")
"""Left and right are the picture's."""
COUNTERPARTS = (1, 0, 2, 4, 3)
TEMPLATE = np.array([0.355 + 0.43j, 0.645 + 0.43j, 0.5 + 0.595j, 0.38 + 0.76j, 0.62 + 0.76j])
"""Where they lie in the unit square when a face is centred, with room for the hair and the chin."""

_MIDDLE = 0.5 + 0.5j
_MOST_SAMPLES = 16  # along each side of a pixel that is cut


@dataclass(frozen=True)
class View:
    """The unit square, laid on a picture."""

    edge: complex
    """Its top edge, from left to right."""
    corner: complex

    @classmethod
    def around(cls, box: Sequence[float], growth: float = 1.0) -> "View":
        """The upright square about the middle of (left, top, right, bottom), `growth` times its longer side."""
        left, top, right, bottom = box
        side = growth * max(right - left, bottom - top)
        return cls(side, complex(left + right, top + bottom) / 2 - side * _MIDDLE)

    @classmethod
    def centring(cls, landmarks: Points) -> "View":
        """That which puts the template nearest to the landmarks, by least squares. It never mirrors or shears."""
        spokes = TEMPLATE - TEMPLATE.mean()
        edge = np.vdot(spokes, landmarks) / np.vdot(spokes, spokes)
        return cls(complex(edge), complex(landmarks.mean() - edge * TEMPLATE.mean()))

    def grown(self, growth: float) -> "View":
        return View(self.edge * growth, self.corner + self.edge * (1 - growth) * _MIDDLE)

    def to_picture(self, points: Points) -> Points:
        return self.edge * points + self.corner

    def from_picture(self, points: Points) -> Points:
        return (points - self.corner) / self.edge

    def cut(self, image: Image.Image, side: int) -> Image.Image:
        """What it shows, upright, and black beyond the picture. A large face is averaged down, not sampled."""
        samples = min(max(math.ceil(abs(self.edge) / side - 0.25), 1), _MOST_SAMPLES)
        step = self.edge / (side * samples)
        matrix = (step.real, -step.imag, self.corner.real, step.imag, step.real, self.corner.imag)
        large = image.transform((side * samples,) * 2, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return large.reduce(samples)
