import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import ndimage
from scipy.spatial.distance import cdist
from torch.nn import functional as F
from torchvision import ops
from torchvision.models.detection._utils import BoxCoder, Matcher

import hornbook
from hornbook.models.detection.boxes import iou
from hornbook.models.images.resnet import ResNet
from hornbook.models.layers.losses import dice, pixel_cross_entropy
from hornbook.models.pose.openpose import OpenPose
from hornbook.models.regions.pooling import RoIAlign, SpatialPyramidPooling
from hornbook.models.segmentation.weights import near_edges

seeds = st.integers(0, 1000)
few = settings(max_examples=10)


def random_boxes(rng, count):
    corners = rng.uniform(0, 10, (count, 2))
    return np.hstack([corners, corners + rng.uniform(6, 14, (count, 2))])


def test_iou_and_dice_of_a_worked_example():
    lesson = hornbook.show("交并比", a="0 0 2 2", b="1 1 3 3")
    assert (lesson.result["iou"], lesson.result["dice"]) == pytest.approx((1 / 7, 1 / 4))
    assert "IoU = 1 / (4 + 4 - 1) = 0.1429" in lesson.text()
    assert [lesson.result[name] for name in ("tp", "fp", "fn", "precision", "recall")] == [3, 1, 1, 0.75, 0.75]
    assert lesson.result["ap"] == pytest.approx(0.25 + 0.25 + 0.25 * 0.75)
    assert hornbook.show("iou", a="0 0 1 1", b="2 2 3 3", confidence=1).result["dice"] == 0


@few
@given(seeds)
def test_average_precision_equals_cocos(seed):
    rng = np.random.default_rng(seed)
    truths, boxes, scores = random_boxes(rng, 5), random_boxes(rng, 10), rng.random(10)

    def dataset(boxes):
        coco = COCO()
        shared = {"image_id": 1, "category_id": 1, "iscrowd": 0, "area": 1}
        annotations = [
            shared | {"id": index + 1, "bbox": [*box[:2], *(box[2:] - box[:2])], "score": scores[index]}
            for index, box in enumerate(boxes)
        ]
        coco.dataset = {"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": annotations}
        coco.createIndex()
        return coco

    reference = COCOeval(dataset(truths), dataset(boxes), "bbox")
    reference.evaluate()
    reference.accumulate()
    result = hornbook.show("iou", truths=truths, detections=np.column_stack([boxes, scores])).result
    assert result["coco_ap"] == pytest.approx(reference.eval["precision"][0, :, 0, 0, -1].mean())


@few
@given(seeds, st.sampled_from([0, 0.2, 0.5]))
def test_nms_equals_torchvisions(seed, threshold):
    rng = np.random.default_rng(seed)
    boxes, scores = random_boxes(rng, 10), rng.random(10)
    result = hornbook.show("nms", boxes=boxes, scores=scores, threshold=threshold).result
    assert list(result["kept"]) == ops.nms(torch.tensor(boxes), torch.tensor(scores), threshold).tolist()
    assert sorted([*result["kept"], *result["suppressed"]]) == list(range(10))


def test_a_suppressed_box_suppresses_no_other():
    assert list(hornbook.show("nms", boxes="0 0 10 10; 3 0 13 10; 6 0 16 10").result["kept"]) == [0, 2]


@few
@given(seeds, st.integers(1, 4), st.integers(1, 3))
def test_roi_pooling_and_alignment_equal_the_layers_that_train(seed, bins, samples):
    rng = np.random.default_rng(seed)
    feature_map, roi = rng.normal(size=(6, 7)), random_boxes(rng, 1)[0]
    result = hornbook.show("roi-pooling", input=feature_map, roi=roi, bins=bins, samples=samples, stride=4).result
    maps, rois = torch.tensor(feature_map)[None, None], torch.tensor([[0, *roi]]).float()
    assert np.allclose(result["pooled"], SpatialPyramidPooling([bins], 4)(maps, rois).view(bins, bins), atol=1e-5)
    assert np.allclose(result["aligned"], RoIAlign(bins, 4, samples)(maps, rois)[0, 0], atol=1e-4)


def test_yolo_chooses_the_cell_of_the_centre_and_the_prior_of_the_nearest_shape():
    result = hornbook.show("anchors", box="210 100 290 140", size=400, grid=4, priors="40 80; 100 40").result
    assert (result["row"], result["column"], result["best_prior"]) == (1, 2, 1)
    assert result["prior_ious"] == pytest.approx([1 / 3, 0.8])


@few
@given(seeds)
def test_ssd_matches_and_encodes_as_torchvision_does(seed):
    box = 4 * random_boxes(np.random.default_rng(seed), 1)
    result = hornbook.show("anchors", box=box, size=100, grid=4, scales="0.3 0.5", ratios="1 2", threshold=0.3).result
    centred = [
        [100 * (x + 0.5) / grid, 100 * (y + 0.5) / grid, side * math.sqrt(ratio), side / math.sqrt(ratio)]
        for grid, side in ((4, 30), (2, 50))
        for y, x in np.ndindex(grid, grid)
        for ratio in (1, 2)
    ]
    anchors = ops.box_convert(torch.tensor(centred).double(), "cxcywh", "xyxy")
    ious = ops.box_iou(torch.tensor(box), anchors)
    assert result["positives"] == max(int((Matcher(0.3, 0.3)(ious) == 0).sum()), 1)
    best = torch.tensor(result["best_default_box"])[None]
    assert ops.box_iou(torch.tensor(box), best).item() == pytest.approx(ious.max().item())
    assert np.allclose(result["offsets"], BoxCoder((1, 1, 1, 1)).encode_single(torch.tensor(box), best)[0])


def test_selective_search_has_the_similarities_that_are_worked_by_hand():
    """The pairs 1 and 2, 1 and 3, and 2 and 3 have the similarities 4/6 + 1, 1/6 + 5/6 and 1/6 + 5/6."""
    lesson = hornbook.show("selective-search", regions="1 3 3; 2 3 3")
    assert "s = 0.6667 + 1 = 1.667" in lesson.text()
    assert lesson.result["merges"] == [[1, 2], [3, 4]]
    assert lesson.result["proposals"].tolist() == [[0, 0, 1, 1], [0, 0, 1, 2], [0, 0, 3, 2], [0, 1, 1, 2], [1, 0, 3, 2]]


@pytest.mark.parametrize("side", [1, 40])
def test_selective_search_takes_a_picture(side, tmp_path, check_lesson):
    picture = np.zeros((40, 40, 3), np.uint8)
    picture[10:30, 5:20] = 200
    Image.fromarray(picture[:side, :side]).save(tmp_path / "a.png")
    lesson = hornbook.show("selective-search", picture=str(tmp_path / "a.png"))
    check_lesson(lesson)
    expected = np.array([5, 10, 20, 30] if side > 1 else [0, 0, 1, 1])
    assert iou(expected, lesson.result["proposals"]).max() == 1


@few
@given(seeds, st.integers(1, 2))
def test_pixel_losses_equal_those_of_training(seed, radius):
    rng = np.random.default_rng(seed)
    mask = rng.permutation(np.arange(42) < 3).reshape(6, 7).astype(int)
    prediction = rng.uniform(0.01, 0.99, mask.shape)
    result = hornbook.show("pixel-losses", mask=mask, prediction=prediction, radius=radius).result
    logits = torch.tensor(np.stack([1 - prediction, prediction])).log()[None]
    targets = torch.tensor(mask)[None]
    weights = 1 + 4 * near_edges(targets, 2, radius)
    assert result["cross_entropy"] == pytest.approx(F.cross_entropy(logits, targets).item())
    assert result["dice_loss"] == pytest.approx(dice(logits, targets).item(), rel=1e-5)
    assert result["weights"].tolist() == weights[0].tolist()
    assert result["weighted_cross_entropy"] == pytest.approx(
        pixel_cross_entropy(logits, targets, weights).item(), rel=1e-5
    )


def test_mirror_padding_and_a_certain_mistake():
    result = hornbook.show("镜像填充", image="1 2", padding=2, prediction="0 0").result
    assert result["padded"].tolist() == [[2, 1, 1, 2, 2, 1]] * 5
    assert result["cross_entropy"] == math.inf


@few
@given(seeds)
def test_faces_are_compared_by_scipys_cosine(seed):
    rng = np.random.default_rng(seed)
    gallery, probes = rng.normal(size=(2, 6, 3))
    result = hornbook.show("face-embedding", gallery=gallery, probes=probes, names="甲甲甲乙乙乙", threshold=0.6).result
    cosines = 1 - cdist(probes, gallery, "cosine")
    assert np.allclose(result["cosines"], cosines)
    assert result["closed_set"] == ["甲" if row.argmax() < 3 else "乙" for row in cosines]
    assert [name is None for name in result["open_set"]] == (cosines.max(1) <= 0.6).tolist()
    assert result["false_accept"] == pytest.approx((cdist(gallery[:3], gallery[3:], "cosine") < 0.4).mean())


def test_only_an_open_set_has_strangers():
    result = hornbook.show("face-embedding").result
    assert (result["closed_set"], result["open_set"]) == (["A", "C"], ["A", None])
    assert (result["true_accept"], result["false_accept"]) == pytest.approx((2 / 3, 0))


def test_a_heat_map_is_gaussian_in_the_distance_to_the_nearest_joint():
    result = hornbook.show("heatmaps").result
    is_empty = np.ones((11, 11))
    is_empty[[1, 5], [1, 6]] = 0
    assert np.allclose(result["heatmaps"][0], np.exp(-(ndimage.distance_transform_edt(is_empty) ** 2) / 2))
    assert result["people"] == [[[1, 1], [6, 2], [9, 6]], [[6, 5], [1, 6], [3, 9]]]


@few
@given(seeds)
def test_the_lesson_finds_the_people_that_openpose_decodes(seed):
    result = hornbook.show("heatmaps", people=np.random.default_rng(seed).uniform(0, 15, (3, 6))).result
    network = OpenPose(ResNet(1, width=4, stages=2, depth=10), 3, [(0, 1), (1, 2)], hidden=4, refinements=0)
    maps = torch.tensor(np.concat([result["heatmaps"], *result["fields"]])).float()
    decoded = network.decode(maps).numpy()
    expected = np.where(decoded[..., 2:] > 0, decoded[..., :2] / network.stride - 0.5, -1).reshape(-1, 6)
    found = np.reshape([[joint or [-1, -1] for joint in person] for person in result["people"]], (-1, 6))
    assert len(found) == len(expected)
    assert cdist(found, expected).min(1).max() < 0.01


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("iou", {"a": "4 4 2 2"}, "x1 < x2"),
        ("iou", {"detections": "1 2 3"}, "its score may follow"),
        ("nms", {"scores": "1 2"}, "6 boxes and 2 scores"),
        ("roi-pooling", {"roi": "0 0 50 50", "stride": 8}, "48 pixels wide"),
        ("anchors", {"box": "0 0 500 500"}, "from 0 to 448"),
        ("anchors", {"ratios": "1 0"}, "above 0"),
        ("selective-search", {"measures": "shape"}, "texture"),
        ("pixel-losses", {"mask": "0 2"}, "1 on the object"),
        ("pixel-losses", {"mask": "0 1", "prediction": "0.5; 0.5"}, "mask is 1 × 2"),
        ("face-embedding", {"gallery": "0 0; 1 1"}, "no direction"),
        ("face-embedding", {"probes": "1 2 3"}, "needs 2 numbers"),
        ("face-embedding", {"names": "Ann Bo"}, "6 faces and 2 names"),
        ("heatmaps", {"people": "1 2 3"}, "two to four joints"),
    ],
)
def test_a_wrong_input_gets_a_message_that_teaches(name, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(name, **values)
