import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hornbook.data.images.augment import Warp, erase

seeds = st.integers(0, 10_000)


def test_no_change_is_asked_for_and_none_is_made():
    images = torch.rand(3, 2, 37, 53)
    torch.testing.assert_close(Warp.random(3, 37, 53).images(images), images, atol=1e-4, rtol=0)


def test_a_mirror_is_a_flip_of_about_half():
    torch.manual_seed(0)
    images = torch.rand(200, 1, 5, 8)
    result = Warp.random(200, 5, 8, mirror=True).images(images)
    same, flipped = ((result - other).abs().amax((1, 2, 3)) < 1e-4 for other in (images, images.flip(3)))
    assert (same ^ flipped).all()
    assert 70 < flipped.sum() < 130


@given(seeds)
def test_boxes_and_masks_stay_on_the_object(seed):
    torch.manual_seed(seed)
    masks = torch.zeros(4, 37, 53, dtype=torch.uint8)
    masks[:, 12:25, 10:30] = 2
    warp = Warp.random(4, 37, 53, shift=0.2, zoom=1.6, mirror=True)
    boxes = warp.boxes(torch.tensor([10.0, 12, 30, 25]).expand(4, 1, 4))[:, 0]
    moved, images = warp.masks(masks, outside=255), warp.images(masks[:, None].float())
    assert set(moved.unique().tolist()) <= {0, 2, 255}
    for mask, image, box in zip(moved, images, boxes, strict=True):
        rows, columns = (mask == 2).nonzero().T
        drawn = torch.stack([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        assert (drawn - box).abs().max() <= 0.501
        assert image[0][mask == 2].mean() > 1.5  # its edge is blurred, and a sliver is mostly edge


@given(seeds)
def test_keypoints_follow_and_a_mirror_swaps_left_and_right(seed):
    torch.manual_seed(seed)
    images = torch.zeros(4, 1, 40, 60)
    images[:, :, 18:23, 20:25], images[:, :, 18:23, 36:41] = 1, 2
    warp = Warp.random(4, 40, 60, shift=0.05, degrees=20, mirror=True)
    points = warp.keypoints(torch.tensor([[22.5, 20.5, 1], [38.5, 20.5, 1], [-90, 0, 1]]).expand(4, 1, 3, 3), [1, 0, 2])
    for image, (left, right, outside) in zip(warp.images(images), points[:, 0], strict=True):
        assert left[0] < right[0]
        assert {round(image[0, int(y), int(x)].item()) for x, y, _ in (left, right)} == {1, 2}
        assert (left[2], outside[2]) == (1, 0)


def test_keypoints_are_not_mirrored_without_their_pairs():
    torch.manual_seed(0)
    with pytest.raises(ValueError, match="counterpart"):
        Warp.random(20, 8, 8, mirror=True).keypoints(torch.ones(20, 1, 2, 3))


def test_erasing_blanks_a_square_in_some():
    torch.manual_seed(0)
    blanks = (erase(torch.ones(100, 1, 20, 20), 0.3) == 0).sum((1, 2, 3))
    assert blanks.max() == 36
    assert 30 < (blanks == 0).sum() < 70
