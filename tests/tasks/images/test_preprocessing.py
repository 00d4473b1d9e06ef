"""A run sees a picture in one way: in training, in prediction and inside an exported file."""

import numpy as np
import pytest
import timm.data
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import hornbook
from hornbook.data.images.decode import Frame
from hornbook.tasks.images.inputs import framed

pytestmark = pytest.mark.usefixtures("blank_plots")


@given(
    st.integers(9, 120),
    st.integers(9, 120),
    st.sampled_from([0.875, 0.95, 1.0, 1.15]),
    st.sampled_from(["bicubic", "bilinear"]),
    st.sampled_from(["center", "squash"]),
)
def test_published_resizing_is_timms_also_in_an_export(height, width, crop, interpolation, mode):
    # No value is near black or white, where the clipping between Pillow's two passes depends on their order.
    picture = np.random.default_rng(height).integers(64, 192, size=(height, width, 3), dtype=np.uint8)
    options = {"interpolation": interpolation, "crop_mode": mode}
    theirs = timm.data.create_transform(32, crop_pct=crop, normalize=False, **options)(Image.fromarray(picture))
    frame = Frame(32, 32, 3, crop).with_schema({"resizing": options})
    np.testing.assert_array_equal(frame.fit(picture), theirs.permute(1, 2, 0))
    np.testing.assert_allclose(framed(torch.tensor(picture)[None], frame)[0], frame.fit(picture), atol=2)


def test_an_export_takes_the_pictures_own_values():
    frame = Frame(8, 8, 3, intensity=(-50.0, 40.0))
    picture = np.random.default_rng(0).uniform(-60, 60, (8, 8, 3)).astype(np.float32)
    picture[0, 0] = np.nan
    np.testing.assert_allclose(framed(torch.tensor(picture)[None], frame)[0], frame.fit(picture), atol=1)


@pytest.mark.parametrize(("model", "options"), [("resnet", {"steps": 2, "width": 8}), ("logistic", {})])
def test_a_narrow_range_is_learnt_from_the_training_part_and_saved(model, options):
    eight = np.random.default_rng(0).integers(256, size=(24, 12, 12), dtype=np.uint8)
    eight[:, :2, :4] = [0, 0, 1, 1]
    eight[:, -2:, :4] = [254, 254, 255, 255]
    narrow, labels = eight.astype(np.uint16) + 7200, [0, 1] * 6
    plain = hornbook.train(model, (eight[:12], labels), val=(eight[12:], labels), quiet=True, **options)
    deep = hornbook.train(model, (narrow[:12], labels), val=(narrow[12:] * 5, labels), quiet=True, **options)
    deep = hornbook.load(deep.path)
    assert deep.predictions([narrow[0] // 2 + 3600]).columns == plain.predictions([eight[0] // 2]).columns
    assert deep.evaluate((narrow[12:], labels)) == plain.metrics
