import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.models.detection._utils import BoxCoder, Matcher
from torchvision.ops import box_iou, nms

from hornbook.models.detection import anchors, boxes
from hornbook.models.detection.detector import Target
from hornbook.models.detection.matching import BACKGROUND, IGNORED, match
from hornbook.models.detection.nms import NMS, non_maximum_suppression

seeds = st.integers(0, 1000)


def random_boxes(count):
    return boxes.boxes_from(40 * torch.rand(count, 2), 5 + 30 * torch.rand(count, 2))


def target(objects, crowds=()):
    objects = torch.as_tensor(objects).reshape(-1, 4)
    return Target(objects, torch.zeros(len(objects), dtype=torch.long), torch.tensor(crowds).reshape(-1, 4))


@given(seeds)
def test_box_coding_agrees_with_torchvision_and_inverts(seed):
    torch.manual_seed(seed)
    wanted, priors = random_boxes(9), random_boxes(9)
    offsets = boxes.encode_boxes(wanted, priors)
    torch.testing.assert_close(offsets, BoxCoder((10, 10, 5, 5)).encode_single(wanted, priors), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(boxes.decode_boxes(offsets, priors), wanted, atol=1e-4, rtol=1e-4)


@given(seeds)
def test_matching_agrees_with_torchvision(seed):
    torch.manual_seed(seed)
    objects, priors = random_boxes(4), random_boxes(60)
    assert match(priors, target(objects), 0.3, 0.5).equal(Matcher(0.5, 0.3)(box_iou(objects, priors)))


@given(seeds)
def test_matching_one_object_equals_the_definition(seed):
    torch.manual_seed(seed)
    one, priors = random_boxes(1), random_boxes(60)
    matches = match(priors, target(one), 0.5, 0.5, match_every_object=True)
    assert (matches == 0).equal(anchors.positive_anchors(boxes.iou(one, priors), 0.5))


def test_every_object_can_have_its_best_anchor_and_a_crowd_is_ignored():
    priors = torch.tensor([[0.0, 0, 10, 10], [20, 20, 30, 30], [40, 40, 50, 50]])
    tiny = target([[1.0, 1, 3, 3]], crowds=[[35.0, 35, 90, 90]])
    assert match(priors, tiny, 0.5, 0.5).tolist() == [BACKGROUND, BACKGROUND, IGNORED]
    assert match(priors, tiny, 0.5, 0.5, match_every_object=True).tolist() == [0, BACKGROUND, IGNORED]
    assert match(priors, target([]), 0.5, 0.5, match_every_object=True).tolist() == [BACKGROUND] * 3


def test_anchors_and_outputs_are_in_one_order():
    maps, images = torch.arange(24.0).view(1, 4, 2, 3), torch.zeros(1, 3, 20, 60)
    grid = anchors.grid_anchors(torch.tensor(anchors.anchor_sizes(4, [1, 4])), maps, images)
    row, column, shape = 1, 2, 1
    number = (row * 3 + column) * 2 + shape
    assert grid[number].tolist() == [46, 14, 54, 16]
    assert anchors.per_anchor(maps, 2)[0, number].equal(maps[0, 2:, row, column])


def test_clustering_finds_the_shapes_that_there_are():
    torch.manual_seed(0)
    kinds = torch.tensor([[8.0, 8], [20, 60], [200, 90]])
    sizes = kinds.repeat_interleave(torch.tensor([50, 30, 20]), 0) * (0.95 + torch.rand(100, 2) / 10)
    torch.testing.assert_close(anchors.kmeans_anchors(sizes, 3), kinds, rtol=0.03, atol=0)
    assert anchors.kmeans_anchors(kinds[:1], 5).equal(kinds[:1].expand(5, 2))


def test_only_a_box_of_the_same_class_with_a_higher_score_suppresses():
    candidates = torch.tensor([[0.0, 0, 10, 10], [1, 0, 11, 10], [15, 15, 40, 40], [30, 30, 40, 40]])
    scores = torch.tensor([[0.9, 0.0], [0.8, 0.7], [0.3, 0.1], [0.99, 0.0]])
    found = NMS()(candidates, scores, 20, 20)
    assert found.scores.tolist() == pytest.approx([0.9, 0.7, 0.3])
    assert (found.labels.tolist(), found.boxes[2].tolist()) == ([0, 1, 0], [15, 15, 20, 20])
    assert len(NMS(score_threshold=1)(candidates, scores, 20, 20).boxes) == 0


def test_iou_has_its_known_values_and_agrees_with_torchvision():
    others = torch.tensor([[0.0, 0, 2, 2], [1, 1, 3, 3], [5, 5, 6, 6]])
    assert boxes.iou(others[0], others).tolist() == pytest.approx([1, 1 / 7, 0])
    torch.manual_seed(0)
    some, others = random_boxes(7), random_boxes(9)
    torch.testing.assert_close(boxes.iou(some[:, None], others), box_iou(some, others))


@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.5])
def test_the_nms_that_the_detectors_use_equals_the_definition(threshold):
    torch.manual_seed(0)
    candidates, scores = 20 + random_boxes(60), torch.rand(60)
    kept = non_maximum_suppression(candidates, scores, threshold)
    assert 1 < len(kept) < 60
    assert nms(candidates, scores, threshold).tolist() == kept
    assert NMS(0, threshold)(candidates, scores[:, None], 99, 99).boxes.equal(candidates[kept])
