import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import hornbook
from hornbook.data.annotations.dataset import AnnotatedImage, Annotation
from hornbook.data.annotations.lsp import JOINTS, LIMBS
from hornbook.data.pose.figures import sample_figures
from hornbook.data.pose.skeleton import Skeleton
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.pose.encoder import TopDownPoseEncoder
from hornbook.tasks.pose.metrics import count_correct_joints
from hornbook.tasks.pose.settings import CPMSettings

pytestmark = pytest.mark.usefixtures("blank_plots")

QUICK = {"size": "tiny", "checks": 1, "quiet": True}


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    """Unseen figures in COCO's format, on pictures that are larger than those of training, and not square."""
    root, images, annotations = tmp_path_factory.mktemp("coco"), [], []
    for number, image in enumerate(sample_figures(12, seed=1).images, start=70):
        Image.fromarray(image.source).resize((128, 128)).crop((0, 0, 128, 126)).save(root / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": 128, "height": 126})
        for annotation in image.annotations:
            left, top, right, bottom = np.multiply(annotation.box, 2).clip(0, [128, 126] * 2).tolist()
            joints = np.multiply(annotation.keypoints, [2, 2, 1]) * (np.arange(14) != number % 14)[:, None]
            box = {"bbox": [left, top, right - left, bottom - top], "area": 0.53 * (right - left) * (bottom - top)}
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": 7, "iscrowd": 0}
            annotations.append(box | ids | {"keypoints": joints.ravel().tolist(), "num_keypoints": 13})
    category = {"id": 7, "name": "person", "keypoints": JOINTS, "skeleton": np.add(LIMBS, 1).tolist()}
    content = {"info": {}, "images": images, "annotations": annotations, "categories": [category]}
    (root / "people.json").write_text(json.dumps(content))
    return root


@pytest.fixture(scope="module")
def openpose(tmp_path_factory):
    return hornbook.train(
        "openpose", sample_figures(80), steps=100, stages=2, batch_size=4, out=tmp_path_factory.mktemp("run"), **QUICK
    )


def test_pck_goes_by_the_torso_and_leaves_out_what_is_not_marked():
    skeleton = Skeleton("person", ["left_shoulder", "right_hip", "nose", "tail"], [], None)
    person = Annotation("person", (0, 0, 99, 99), keypoints=[[0, 0, 2], [30, 40, 1], [5, 5, 2], [9, 9, 0]])
    guesses = [{"keypoints": [0, 0, 1, *[99, 99, 1] * 3]}, {"keypoints": [9, 0, 1, 30, 51, 1, 5, 5, 1, 9, 9, 1]}]
    right, marked = count_correct_joints([AnnotatedImage("", None, 99, 99, [person])] * 2, [guesses, []], skeleton, 0.2)
    assert right.tolist() == [[1, 0, 1, 0], [0, 0, 0, 0]]
    assert marked.tolist() == [[1, 1, 1, 0]] * 2


def test_written_results_score_in_pycocotools_as_evaluate_says(openpose, coco):
    openpose.adjust(confidence=0)
    openpose.predict(coco / "people.json", out="out")
    results = [result | {"category_id": 7} for result in json.loads(Path("out/results.json").read_bytes())]
    truth = COCO(coco / "people.json")
    theirs = COCOeval(truth, truth.loadRes(results), "keypoints")
    theirs.params.kpt_oks_sigmas = np.array(openpose.task.skeleton.sigmas)
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()
    ours = openpose.evaluate(coco)
    assert [ours["map"], ours["map50"]] == pytest.approx(theirs.stats[:2])
    assert ours["map50"] > 0.3
    assert Image.open("out/70.jpg").size == (128, 126)
    assert "head_top confidence" in Path("out/results.csv").read_text(encoding="utf-8-sig")


def test_cpm_takes_its_boxes_from_a_detector(openpose, coco, cli):
    detector = hornbook.train(
        "yolov2", coco, steps=2, confidence=0, most_boxes=3, width=8, neck=16, mirror=True, **QUICK
    )
    run, picture = hornbook.train("cpm", coco, steps=2, width=8, stages=2, **QUICK), coco / "70.png"
    alone = cli("predict", run.path, picture, "--json")
    assert len(alone.json["predictions"][0]["prediction"]) == 1
    assert "--detector" in alone.err
    (row,) = cli("predict", run.path, picture, "--detector", detector.path, "--json").json["predictions"]
    assert len(row["prediction"]) == len(detector.predict(picture)) == 3
    assert "must be a run of a detector" in cli("evaluate", run.path, "--detector", openpose.path).error
    assert "takes no --detector" in cli("evaluate", openpose.path, "--detector", detector.path).error


@pytest.mark.parametrize("model", ["cpm", "openpose", "ppn"])
@pytest.mark.parametrize("joints", [1, 3])
def test_yolo_text_of_any_skeleton_trains_and_resumes_exactly(model, joints):
    for folder in ("images", "labels"):
        Path("set", folder).mkdir(parents=True)
    for number, image in enumerate(sample_figures(9).images):
        Image.fromarray(image.source[:37, :53]).save(f"set/images/{number}.png")
        Path(f"set/labels/{number}.txt").write_text(f"0 .5 .5 .4 .4 {'.4 .5 2 ' * joints}" * bool(number))
    options = {"schedule": "constant", "degrees": 9, "zoom": 1.1, "shrink": 1, "shift": 0, "tint": 0, **QUICK}
    options |= {"image_size": 32, "stages": 2, "width": 8, "hidden": 8}
    whole = hornbook.train(model, "set", steps=2, **options)
    assert len(whole.task.skeleton.joints) == joints
    if joints > 1:
        resumed = hornbook.resume(hornbook.train(model, "set", steps=1, **options).path, steps=2, quiet=True)
        np.testing.assert_equal(resumed.task.weights(), whole.task.weights())


def test_cpm_sees_each_person_in_a_window_of_their_own():
    people = [Annotation("person", box, keypoints=[[*box[:2], 2]]) for box in [(10, 10, 30, 50), (60, 20, 76, 28)]]
    encoder = TopDownPoseEncoder(Setup("cpm", CPMSettings(window="box"), builder=None))
    examples = encoder.examples([AnnotatedImage("", None, 99, 99, people)])
    assert [example.window for example in examples] == [(-5, 5, 50), (58, 14, 20)]
    assert [example.image.annotations for example in examples] == [people[:1], people[1:]]
