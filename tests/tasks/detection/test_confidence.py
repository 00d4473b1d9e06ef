"""The confidence that is chosen after training, and the empty pictures that are made for it and for training."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import f1_score

import hornbook
from hornbook.data.annotations.dataset import AnnotatedDataset, AnnotatedImage, Annotation
from hornbook.data.annotations.shapes import KINDS, sample_shapes
from hornbook.data.images.decode import Frame
from hornbook.data.pose.figures import sample_figures
from hornbook.data.pose.skeleton import Skeleton
from hornbook.tasks.detection.background import paint_over_objects
from hornbook.tasks.detection.batches import NO_AUGMENTATION, DetectionLoader
from hornbook.tasks.detection.confidence import best_threshold
from hornbook.tasks.detection.metrics import ScoredDetection
from hornbook.tasks.detection.settings import DetectionFacts
from hornbook.tasks.detection.sizing import usual_background
from hornbook.tasks.images.inputs import Normalise
from hornbook.tasks.pose.metrics import score_poses

pytestmark = pytest.mark.usefixtures("blank_plots")

QUICK = {"size": "tiny", "checks": 1, "quiet": True}
SAMPLE = sample_shapes(16)
TRAIN, VAL = SAMPLE.subset(range(8)), SAMPLE.subset(range(8, 12))


@given(st.integers(0, 1000))
def test_the_choice_has_nearly_the_best_f1(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random(30) * rng.uniform(0.1, 1)
    hits = np.append(rng.random(29) < 0.2 + scores[:29] / scores.max() / 2, True)
    scores[-1] = scores.max()
    chosen = best_threshold(list(map(ScoredDetection, scores, hits)), hits.sum() + 3)
    best = max(2 * hits[scores > n / 100].sum() / ((scores > n / 100).sum() + hits.sum() + 3) for n in range(1, 100))
    assert f1_score([*hits, 1, 1, 1], [*(scores > chosen), 0, 0, 0]) >= 0.98 * best - 1e-9


def test_the_choice_lies_between_the_hits_and_the_false_alarms():
    assert best_threshold([ScoredDetection(0.215, 1), ScoredDetection(0.095, 0)], 1) == 0.12
    assert best_threshold([ScoredDetection(0.9, 0)], 1) is best_threshold([], 1) is None


def test_a_pose_counts_by_its_share_of_right_joints_and_not_at_all_in_a_crowd():
    person = Annotation("a", (0, 0, 30, 30), keypoints=[[5, 5, 2], [25, 25, 2], [0, 0, 0]])
    crowd = Annotation("a", (50, 50, 90, 90), crowd=True, keypoints=[[0, 0, 0]] * 3)
    half = {"box": [5, 5, 9, 9], "keypoints": [5, 5, 1, 9, 9, 1, 9, 9, 1]}
    in_crowd = {"box": [60, 60, 70, 70], "keypoints": [60, 60, 1] * 3}
    found = [half | {"score": 0.9}, half | {"score": 0.8}, in_crowd | {"score": 0.7}]
    skeleton = Skeleton("a", list("xyz"), [], None)
    assert score_poses([AnnotatedImage("", None, 99, 99, [person, crowd])], [found], skeleton, 0.2) == [
        (0.9, 0.5),
        (0.8, 0),
    ]


@pytest.mark.parametrize(("model", "data"), [("yolo", SAMPLE), ("ppn", sample_figures(16))], ids=["yolo", "ppn"])
def test_the_confidence_is_chosen_on_training_pictures_said_saved_and_chosen_again(model, data):
    train, val = data.subset(range(8)), data.subset(range(8, 12))
    run = hornbook.train(model, train, val=val, steps=12, out="run", **QUICK)
    chosen = run.settings["confidence"]
    assert any(f"Chose a confidence of {chosen:g}," in note for note in run.record.notes)
    assert hornbook.load("run").evaluate(val) == pytest.approx(run.metrics)
    run.task.calibrate(train, data.subset(range(12, 16)))
    assert run.settings["confidence"] == chosen

    record = json.loads(Path("run/run.json").read_bytes())
    record["settings"]["confidence"] = 0.995
    Path("run/run.json").write_text(json.dumps(record))
    assert hornbook.resume("run", data=train, val=val, steps=13, quiet=True).settings["confidence"] < 0.995


def test_a_confidence_that_was_given_stays():
    run = hornbook.train("yolo", TRAIN, val=VAL, steps=1, confidence=0.3, mirror=True, **QUICK)
    assert hornbook.resume(run, steps=2, quiet=True).settings["confidence"] == 0.3


def test_a_run_of_an_earlier_release_keeps_its_confidence():
    saved = shutil.copytree(Path(__file__).parents[2] / "verbs" / "format-1" / "yolo", "run")
    task = hornbook.load(saved).task
    task.calibrate(TRAIN, VAL)
    assert task.settings.confidence == 0.3


@given(st.integers(0, 1000))
def test_a_background_has_nothing_of_the_objects_and_all_else_stays(seed):
    image = SAMPLE.images[seed % len(SAMPLE)]
    pixels = paint_over_objects(image.source, image.boxes(64, 64), np.random.default_rng(seed))
    assert np.ptp(pixels, axis=2).max() == 0  # the ground is grey, and every shape has a colour
    assert (pixels == image.source).all(2).mean() > 0.3


def test_a_picture_that_its_object_fills_has_no_background():
    assert (
        paint_over_objects(np.zeros((32, 32, 3), np.uint8), np.float32([[2, 2, 30, 30]]), np.random.default_rng(0))
        is None
    )


def test_a_training_picture_loses_its_boxes_and_masks_exactly_when_it_loses_its_objects():
    torch.manual_seed(0)
    loader = DetectionLoader(
        SAMPLE.decoded(Frame(64, 64, 3)), list(KINDS), Normalise([0] * 3, [1] * 3), with_masks=True
    )
    batch = loader.batch(np.arange(16), NO_AUGMENTATION.replace(background=0.5))
    grey = [image[0].equal(image[2]) for image in batch.images]
    assert grey == [not (len(target.boxes) or len(target.masks) or len(target.crowds)) for target in batch.targets]
    assert 3 < sum(grey) < 13
    assert not any(image[0].equal(image[2]) for image in loader.batch(np.arange(16)).images)


@pytest.mark.parametrize(
    ("changes", "share"),
    [
        ({}, 0.04),
        ({"objects": 200}, 0.02),
        ({"empty_images": 20}, 0),
        ({"objects": 1300}, 0),
        ({"median_object": 0.05}, 0),
    ],
)
def test_backgrounds_are_made_only_where_the_data_lacks_them(changes, share):
    sizes = {"small_object": 0.4, "median_object": 0.5, "large_object": 0.6}
    counts = {"images": 100, "empty_images": 0, "classes": 1, "objects": 100, "max_objects": 1}
    assert usual_background(DetectionFacts(64, 64, True, {}, [], **counts | sizes | changes)) == share


def test_a_detector_that_was_always_shown_an_object_seldom_finds_one_in_an_empty_picture():
    rng = np.random.default_rng(0)

    def image(count):
        picture = Image.fromarray(rng.integers(70, 190, (4, 4, 3), np.uint8)).resize((64, 64))
        left, top = rng.integers(12, 18, 2).tolist()
        annotations = [Annotation("square", (left, top, left + 34, top + 34))] * count
        for annotation in annotations:
            picture.paste(tuple(rng.integers(0, 255, 3).tolist()), annotation.box)
        return AnnotatedImage("", np.asarray(picture), 64, 64, annotations)

    train, val = (AnnotatedDataset("", [image(1) for _ in range(count)]) for count in (24, 8))
    run = hornbook.train("ssd", train, val=val, steps=60, width=8, neck=16, **QUICK)
    assert run.metrics["recall"] > 0.8
    assert sum(map(bool, run.predict([image(0).source for _ in range(20)]))) <= 1
