"""Data augmentation for a whole batch at once. Boxes, masks and keypoints are transformed with their images.

Coordinates are in pixels, (x, y) from the top left corner, so the centre of the first pixel is (0.5, 0.5).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.kernels import batch_rng


@dataclass(frozen=True)
class Warp:
    """One affine transform for each image of a batch.

    Args:
        matrices: (count, 2, 3). Each maps a point of the result to the point of the original that it shows.
        height: The height of the result.
        width: The width of the result.

    Example:
        >>> import torch
        >>> from hornbook.data.images.augment import Warp
        >>> warp = Warp.random(8, 32, 32, shift=0.1, mirror=True)
        >>> warp.images(torch.rand(8, 3, 32, 32)).shape
        torch.Size([8, 3, 32, 32])
    """

    matrices: Tensor
    height: int
    width: int

    @classmethod
    def random(
        cls,
        count: int,
        height: int,
        width: int,
        *,
        shift: float = 0.0,
        zoom: float = 1.0,
        degrees: float = 0.0,
        mirror: bool = False,
        shrink: float = 1.0,
        vertical_flip: bool = False,
    ) -> "Warp":
        """Draw a random transform for each image.

        Translations are by whole pixels, so that with no zoom and no rotation a small image is not blurred.

        Args:
            count: The number of images.
            height: Their height.
            width: Their width.
            shift: Translate until up to this share of a side lies outside the original.
            zoom: Magnify by up to this factor.
            degrees: Rotate either way by up to this angle.
            mirror: Flip half of the images horizontally.
            shrink: Reduce by up to this factor.
            vertical_flip: Flip half of the images vertically.
        """
        size = torch.tensor([width, height], dtype=torch.float32)
        zoom_draw, angle_draw, flip_draws, shift_draws = batch_rng.uniform(count, 6).split([1, 1, 2, 2], 1)
        scale = shrink * (zoom * shrink) ** -zoom_draw
        angle = math.radians(degrees) * (2 * angle_draw[:, 0] - 1)
        linear = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).mul(scale).view(count, 2, 2)
        if mirror:
            linear[:, :, 0] *= (flip_draws[:, :1] - 0.5).sign()
        if vertical_flip:
            linear[:, :, 1] *= (flip_draws[:, 1:] - 0.5).sign()
        largest_shift = (size * (shift + (1 - scale).abs() / 2)).round()
        offset = (shift_draws * (2 * largest_shift + 1)).floor() - largest_shift
        translation = size / 2 + offset - linear @ (size / 2)
        return cls(torch.cat([linear, translation[:, :, None]], 2), height, width)

    def images(self, images: Tensor, padding_mode: str = "border") -> Tensor:
        """Transform floats (count, channels, height, width). The padding repeats the "border", or is "zeros"."""
        return grid_sample(images, self._grid(images), padding_mode)

    def masks(self, masks: Tensor, outside: int) -> Tensor:
        """Transform indices (count, height, width) by the nearest neighbour. The padding has the index `outside`."""
        warped = grid_sample((masks.float() - outside)[:, None], self._grid(masks), "zeros", "nearest")
        return (warped[:, 0] + outside).to(masks.dtype)

    def boxes(self, boxes: Tensor) -> Tensor:
        """Transform boxes (count, boxes, 4) of left, top, right and bottom, and clip them to the result.

        A box that has left the image has no area.
        """
        corners = boxes[..., [0, 1, 2, 1, 0, 3, 2, 3]].unflatten(2, (4, 2))
        warped = self._transform_points(corners.flatten(1, 2)).view_as(corners).clamp(min=0)
        warped = warped.minimum(warped.new_tensor([self.width, self.height]))
        return torch.cat([warped.amin(2), warped.amax(2)], 2)

    def keypoints(self, points: Tensor, counterparts: Sequence[int] | None = None) -> Tensor:
        """Transform keypoints (count, people, joints, 3) of x, y and visibility. One that leaves becomes invisible.

        In a mirror image a left hand is a right hand, so `counterparts` must then give each joint's opposite.
        """
        is_mirrored = torch.linalg.det(self.matrices[:, :, :2]).to(points.device) < 0
        if is_mirrored.any():
            if counterparts is None:
                raise ValueError("keypoints cannot be mirrored unless each joint's counterpart is known")
            points = torch.where(is_mirrored[:, None, None, None], points[:, :, list(counterparts)], points)
        warped = self._transform_points(points[..., :2].flatten(1, 2)).view(*points.shape[:3], 2)
        is_inside = ((warped >= 0) & (warped <= warped.new_tensor([self.width, self.height]))).all(3, keepdim=True)
        return torch.cat([warped, points[..., 2:] * is_inside], 3)

    def _transform_points(self, points: Tensor) -> Tensor:
        """Map points (count, points, 2) from the original to the result, which is the inverse of the `matrices`."""
        matrices = self.matrices.to(points.device)
        return (points - matrices[:, None, :, 2]) @ matrices[:, :, :2].inverse().mT

    def _grid(self, original: Tensor) -> Tensor:
        """Where each pixel of the result comes from, with the original running from -1 to 1."""
        height, width = original.shape[-2:]
        matrices = (self.matrices * 2 / torch.tensor([[width], [height]])).to(original.device)
        x = torch.arange(self.width, device=original.device) + 0.5
        y = torch.arange(self.height, device=original.device) + 0.5
        x_step, y_step, translation = matrices[:, None, None].unbind(4)  # each (count, 1, 1, 2)
        return (translation - 1 + x[:, None] * x_step) + y[:, None, None] * y_step


def grid_sample(maps: Tensor, grid: Tensor, padding_mode: str = "border", mode: str = "bilinear") -> Tensor:
    """torch's `grid_sample`. MPS can neither repeat a border nor take the gradient, so there the CPU does it."""
    if maps.is_mps:
        return grid_sample(maps.cpu(), grid.cpu(), padding_mode, mode).to(maps.device)
    return F.grid_sample(maps, grid, mode, padding_mode, align_corners=False)


def tint(images: Tensor, strength: float) -> Tensor:
    """Colour jitter: vary the contrast and brightness of normalised images, and each channel's by a third as much."""
    count, channels = images.shape[:2]
    draws = 2 * batch_rng.uniform(count, 2, 1 + channels, 1, 1) - 1
    shared, per_channel = draws.split([1, channels], 2)
    log_contrast, brightness = (strength * (shared + per_channel / 3)).to(images.device).unbind(1)
    return torch.addcmul(brightness, images, log_contrast.exp())


def erase(images: Tensor, share: float) -> Tensor:
    """Cutout (DeVries and Taylor, 2017): blank a square, `share` of a side across, in half of the images."""
    count, _, height, width = images.shape
    y, x, coin = batch_rng.uniform(count, 3, 1).unbind(1)
    in_rows = (torch.arange(height) - height * y).abs() < share * height / 2
    in_columns = (torch.arange(width) - width * x).abs() < share * width / 2
    is_erased = (in_rows & (coin < 0.5))[:, None, :, None] & in_columns[:, None, None, :]
    return images.masked_fill(is_erased.to(images.device), 0.0)
