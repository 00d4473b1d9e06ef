import contextlib
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from hornbook.data.annotations import masks
from hornbook.data.annotations.scenes import Scene, Thing
from hornbook.tasks.detection.results import Found, as_coco
from hornbook.tasks.detection.scoring import score

SIDE, SIGMAS = 80, [0.2, 0.3]


def marked(box):
    """An outline and keypoints that follow the box."""
    left, top, right, bottom = box
    outline = masks.as_rle([[left, top, right, top, left, bottom]], (SIDE, SIDE))
    return outline, [[left, top, 2], [right, bottom, 2]]


def generated(seed):
    rng, scenes, found = np.random.default_rng(seed), [], []
    for number in range(5):
        corners = rng.uniform(10, 30, (rng.integers(6) if number else 3, 2))
        boxes = np.hstack([corners, corners + rng.uniform(20, 40, corners.shape)]).tolist()
        crowds = [number > 0 and rng.random() < 0.2 for _ in boxes]
        things = [Thing("ab"[n % 2], box, crowds[n], *marked(box)) for n, box in enumerate(boxes)]
        scenes.append(Scene("", None, SIDE, SIDE, things))
        items = []
        for box in (np.reshape(boxes * 2, (-1, 4)) + rng.normal(0, 2, (2 * len(boxes), 4))).tolist():
            outline, joints = marked(box)
            item = {"label": rng.choice(["a", "b"]), "score": rng.random(), "box": box}
            items.append(item | {"segmentation": outline, "keypoints": np.ravel(joints).tolist()})
        found.append(Found(sorted(items, key=lambda item: -item["score"])))
    return scenes, found


def by_pycocotools(scenes, found, kind):
    def truth(thing, picture):
        item = {"box": thing.box, "segmentation": thing.outline, "keypoints": np.ravel(thing.keypoints).tolist()}
        extra = {"iscrowd": int(thing.crowd), "area": masks.area(thing.outline), "num_keypoints": 2}
        return as_coco(item, picture, ord(thing.label)) | extra

    truths = [truth(thing, picture) for picture, scene in enumerate(scenes) for thing in scene.things]
    with contextlib.redirect_stdout(io.StringIO()):
        data = COCO()
        data.dataset = {
            "images": [{"id": number, "height": SIDE, "width": SIDE} for number in range(len(scenes))],
            "categories": [{"id": ord(label)} for label in "ab"],
            "annotations": [truth | {"id": number + 1} for number, truth in enumerate(truths)],
        }
        data.createIndex()
        results = [as_coco(item, picture, ord(item["label"])) for picture, some in enumerate(found) for item in some]
        scorer = COCOeval(data, data.loadRes(results), kind)
        scorer.params.kpt_oks_sigmas = np.array(SIGMAS)
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return scorer


@pytest.mark.parametrize("kind", ["bbox", "segm", "keypoints"])
@settings(max_examples=6)
@given(st.integers(0, 1000))
def test_scores_agree_with_pycocotools(kind, seed):
    scenes, found = generated(seed)
    ours = score(scenes, found, kind, iou=0.75, confidence=0.3, sigmas=SIGMAS)
    theirs = by_pycocotools(scenes, found, kind)
    assert [ours.metrics["map"], ours.metrics["map50"]] == pytest.approx(theirs.stats[:2])
    pairs = [pair for pair in theirs.evalImgs if pair and pair["aRng"] == theirs.params.areaRng[0]]
    hits = np.concatenate(
        [(pair["dtMatches"][5] > 0)[(pair["dtIgnore"][5] == 0) & (np.array(pair["dtScores"]) > 0.3)] for pair in pairs]
    )
    assert (ours.hits.sum(), ours.false_alarms.sum()) == (hits.sum(), (~hits).sum())


def test_finding_nothing_scores_nothing():
    scenes, _ = generated(0)
    assert score(scenes, [Found()] * 5).metrics == {"map50": 0, "map": 0, "precision": 0, "recall": 0}
