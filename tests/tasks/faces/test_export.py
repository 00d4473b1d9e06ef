import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hornbook.data.faces.geometry import FaceCrop
from hornbook.tasks.faces.export import _Cropper
from hornbook.tasks.images.inputs import Normalise

PIXELS = np.random.default_rng(0).integers(256, size=(40, 50, 3), dtype=np.uint8)


@given(st.integers(0, 10**6), st.sampled_from([1, 3]))
def test_the_exported_crop_is_pillows(seed, channels):
    """The crops are turned, of many sizes, and reach beyond the image. tests/slow/test_exports.py runs the files."""
    rng = np.random.default_rng(seed)
    edge = complex(*rng.uniform(-40, 40, 2))
    corner = complex(*rng.uniform(0, 40, 2))
    cropper = _Cropper(Normalise([0] * channels, [1 / 255] * channels), side=8)
    images = torch.tensor(PIXELS).permute(2, 0, 1)[None].float()
    found = cropper(images, torch.tensor([edge.real, edge.imag, corner.real, corner.imag]))[0].permute(1, 2, 0)
    errors = abs(found.numpy() - FaceCrop(edge, corner).pixels(Image.fromarray(PIXELS), 8, channels))
    assert errors.max() < 1.01
    assert errors.mean() < 0.1
