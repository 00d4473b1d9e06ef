"""The definitions of selective search, against the OpenCV that training calls."""

import numpy as np
import pytest

from hornbook.models.regions.graph_segments import SIGMA, graph_segments
from hornbook.models.regions.hierarchy import MEASURES, describe_segments, merges

tools = pytest.importorskip("cv2").ximgproc.segmentation


def bricks(seed):
    """A wall of 4 x 3 bricks of random sizes, in which no four corners meet. Their colours often share a channel."""
    rng = np.random.default_rng(seed)
    rows = []
    for row, height in enumerate(rng.integers(4, 15, 4)):
        cuts = 4 * rng.choice(np.arange(1, 12), 2, replace=False) + 2 * (row % 2)
        rows += [3 * row + np.digitize(np.arange(53), np.sort(cuts))] * height
    labels = np.array(rows)
    colours = rng.permutation(list(np.ndindex(3, 3, 3)))[:12] * 100 + 25
    return colours[labels].astype(np.uint8), labels


@pytest.mark.parametrize("seed", range(3))
def test_the_segments_are_opencvs(seed):
    picture, _ = bricks(seed)
    picture = picture + np.random.default_rng(seed).integers(0, 25, picture.shape, np.uint8)
    ours = graph_segments(picture, 80, 12)
    theirs = tools.createGraphSegmentation(SIGMA, 80, 12).processImage(picture)
    pairs = set(zip(ours.ravel(), theirs.ravel(), strict=True))
    assert len(pairs) == ours.max() + 1 == theirs.max() + 1 > 12


@pytest.mark.parametrize("seed", range(3))
def test_the_merges_give_opencvs_boxes(seed):
    picture, labels = bricks(seed)
    searcher = tools.createSelectiveSearchSegmentation()
    searcher.addImage(picture)
    searcher.addGraphSegmentation(tools.createGraphSegmentation(0.001, 1, 1))
    parts = [getattr(tools, f"createSelectiveSearchSegmentationStrategy{name}")() for name in ("Color", "Size", "Fill")]
    searcher.addStrategy(tools.createSelectiveSearchSegmentationStrategyMultiple(*parts))
    theirs = {(x, y, x + width, y + height) for x, y, width, height in searcher.process().tolist()}
    segments = describe_segments(picture, labels)
    merged = [each.region for each in merges(segments, labels, ["colour", "size", "fill"])]
    assert {tuple(region.box) for region in segments + merged} == theirs


def test_texture_tells_stripes_from_flat_grey_whatever_their_brightness():
    labels = np.arange(3).repeat(32) * np.ones((32, 1), int)
    stripes = 100 * (np.arange(32)[:, None] // 4 % 2)
    picture = np.choose(labels, [stripes, stripes + 50, 100])[..., None].astype(np.uint8)
    dark, light, flat = describe_segments(picture, labels)
    assert MEASURES["texture"](dark, light, labels.size) > 0.9 > 0.75 > MEASURES["texture"](light, flat, labels.size)
