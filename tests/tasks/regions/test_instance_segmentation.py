import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as oracle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch.nn import functional as F

import hornbook
from hornbook.data.annotations.shapes import sample_shapes
from hornbook.tasks.regions.instance_segmentation import paste_mask

pytestmark = [
    pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning"),  # of pycocotools
    pytest.mark.usefixtures("blank_plots"),
]


def spans(pixels):
    return st.lists(st.integers(0, pixels), min_size=2, max_size=2, unique=True).map(sorted)


@given(spans(7), spans(9), st.integers(0, 99), st.floats(0.1, 4))
def test_a_pasted_mask_is_the_resized_one_in_cocos_own_encoding(across, down, seed, fullness):
    (left, right), (top, bottom) = across, down
    mask, expected = fullness * np.random.default_rng(seed).random((4, 4)), np.zeros((9, 7), np.uint8, order="F")
    resized = F.interpolate(torch.tensor(mask)[None, None], (bottom - top, right - left), mode="bilinear")
    expected[top:bottom, left:right] = resized[0, 0] >= 0.5
    assert paste_mask(mask, (left, top, right, bottom), (9, 7))["counts"] == oracle.encode(expected)["counts"].decode()


def test_a_box_between_pixel_centres_has_an_empty_mask():
    assert oracle.area(paste_mask(np.ones((4, 4)), (2.1, 1.0, 2.4, 5.0), (9, 7))) == 0


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    options = {
        "size": "tiny",
        "steps": 80,
        "batch_size": 4,
        "most_boxes": 8,
        "mirror": True,
        "checks": 1,
        "quiet": True,
    }
    return hornbook.train("mask-rcnn", sample_shapes(60), out=tmp_path_factory.mktemp("masks"), **options)


def test_its_masks_follow_the_shapes_and_not_their_boxes(run):
    """A triangle fills half of its box."""
    found = run.predict([image.source for image in run.parts[1].images])
    fills = {"triangle": [], "square": []}
    for item in (item for items in found for item in items if item["label"] in fills):
        left, top, right, bottom = item["box"]
        fills[item["label"]].append(oracle.area(item["segmentation"]) / (right - left) / (bottom - top))
    assert run.metrics["mask_map50"] > 0.5
    assert np.mean(fills["triangle"]) < 0.7 < np.mean(fills["square"])


def test_the_written_results_score_the_same_under_pycocotools(run, tmp_path, monkeypatch):
    images, ids = run.parts[1].images, dict(zip(run.task.schema["classes"], run.task.schema["ids"], strict=True))
    monkeypatch.setattr(run.task.settings, "confidence", 0.005)
    run.predict([image.source for image in images], out=tmp_path / "results.json")
    annotations = [
        (number, annotation) for number, image in enumerate(images, start=1) for annotation in image.annotations
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": number + 1, "height": 64, "width": 64} for number in range(len(images))],
        "categories": [{"id": number} for number in ids.values()],
        "annotations": [
            {
                "id": n,
                "image_id": picture,
                "category_id": ids[annotation.label],
                "segmentation": annotation.segmentation,
            }
            | {"area": 1, "iscrowd": 0}
            for n, (picture, annotation) in enumerate(annotations, start=1)
        ],
    }
    truth.createIndex()
    scorer = COCOeval(truth, truth.loadRes(str(tmp_path / "results.json")), "segm")
    for stage in (scorer.evaluate, scorer.accumulate, scorer.summarize):
        stage()
    assert scorer.stats[:2].tolist() == pytest.approx([run.metrics["mask_map"], run.metrics["mask_map50"]], abs=1e-6)


def test_mask_files_have_their_pictures_size_and_number_the_results(run, cli, tmp_path):
    Image.fromarray(run.parts[1].images[0].source).resize((53, 37)).save("猫.png")
    Image.new("L", (5, 9), 60).save("blank.png")
    assert cli("predict", run.path, "猫.png", "blank.png", "--out", "out").status == 0
    results = json.loads((tmp_path / "out" / "results.json").read_bytes())
    numbers = np.asarray(Image.open("out/masks/猫.png"))
    assert numbers.shape == (37, 53)
    np.testing.assert_equal(numbers == 1, oracle.decode(results[0]["segmentation"]))
    np.testing.assert_equal(np.asarray(Image.open("out/masks/blank.png")), np.zeros((9, 5)))


def test_boxes_alone_are_refused():
    data = [(image.source, {"boxes": [[1, 1, 20, 20]], "labels": ["a"]}) for image in sample_shapes(5).images]
    with pytest.raises(hornbook.HornbookError, match="boxes, but no masks"):
        hornbook.train("mask-rcnn", data)
