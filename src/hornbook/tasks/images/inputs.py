"""From bytes to a network's input. The steps are the same in training, in prediction and inside an exported file."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.data.images.decode import Frame, Pixels
from hornbook.tasks.images.resizing import resize_then_crop

_LUMA = (0.299, 0.587, 0.114)  # the weights with which Pillow makes an image grey


class Normalise(nn.Module):
    """Maps bytes (batch, height, width, channels) to (pixels / 255 - mean) / std, with the channels second."""

    scale: Tensor
    offset: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.channels = len(mean)
        self.register_buffer("scale", 1 / (255 * torch.tensor(std)))
        self.register_buffer("offset", -torch.tensor(mean) / torch.tensor(std))

    def forward(self, pixels: Tensor) -> Tensor:
        count, height, width, channels = pixels.shape
        rows = pixels.reshape(count, height, width * channels).float()  # three numbers at a time would not vectorise
        rows = torch.addcmul(self.offset.repeat(width), rows, self.scale.repeat(width))
        return rows.view(count, height, width, channels).permute(0, 3, 1, 2)

    def of(self, pixels: Pixels) -> Tensor:
        """The same for a NumPy array, which is copied to this module's device."""
        return self(torch.tensor(pixels, device=self.scale.device))


def framed(pixels: Tensor, frame: Frame) -> Tensor:
    """Do what `Frame.fit` does, in operations that can be exported.

    Args:
        pixels: RGB (batch, height, width, 3). They are bytes, or the image's own values if the frame has a range of
            intensity.
        frame: Gives the shape of the result, (batch, frame.height, frame.width, frame.channels).
    """
    images = with_channels(as_bytes(pixels, frame), frame)
    if frame.crop_mode:
        return resize_then_crop(images, frame).permute(0, 2, 3, 1)
    if frame.crop:
        images = _centre_crop(images, frame.crop)
    images = F.interpolate(images, (frame.height, frame.width), mode="bilinear", antialias=True).round()
    return images.permute(0, 2, 3, 1)


def as_bytes(pixels: Tensor, frame: Frame) -> Tensor:
    """Do what `Frame.open` does. The result is whole numbers from 0 to 255, as floats (batch, 3, height, width)."""
    images = pixels.permute(0, 3, 1, 2).float()
    if isinstance(frame.intensity, tuple):
        black, white = frame.intensity
        images = ((images - black) / (white - black) * 255).nan_to_num(0).clamp(0, 255).round()
    return images


def with_channels(images: Tensor, frame: Frame) -> Tensor:
    """Make such images grey, if the frame is."""
    if frame.channels == 1:
        return (images * images.new_tensor(_LUMA)[:, None, None]).sum(1, keepdim=True).round()
    return images


def size_of(pixels: Tensor) -> Tensor:
    """The width and the height of one image (height, width, ...), which an exported file measures as it runs."""
    return torch.stack([torch.full((), pixels.size(axis), dtype=torch.float32) for axis in (1, 0)])


def _centre_crop(images: Tensor, share: float) -> Tensor:
    """The exporter knows no size in advance. So sizes stay whole numbers, and indices take the place of slices."""
    height, width = images.shape[2:]
    side = torch.sym_max(torch.sym_min(height, width) * round(share * 10_000) // 10_000, 1)
    offsets = torch.arange(side)
    return images.index_select(2, offsets + (height - side) // 2).index_select(3, offsets + (width - side) // 2)
