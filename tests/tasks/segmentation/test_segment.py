import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics as sk
from torch import nn
from torch.nn import functional as F

import hornbook
from hornbook.data.annotations.shapes import sample_shapes
from hornbook.data.images.decode import Frame
from hornbook.errors import HornbookError
from hornbook.tasks.images.inference import map_side_by_side
from hornbook.tasks.images.inputs import Normalise
from hornbook.tasks.segmentation.inference import segment_by_tiles
from hornbook.tasks.segmentation.loss import PointLoss
from hornbook.tasks.segmentation.metrics import confusion_matrix, segmentation_metrics
from hornbook.tasks.segmentation.settings import SegmentationSettings

pytestmark = pytest.mark.usefixtures("blank_plots")

NAMES = ["background", "<script>", "方块", "=1+1"]
INDEX = {"circle": 1, "square": 2, "triangle": 3}
QUICK = {"size": "tiny", "checks": 1, "quiet": True}


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Pictures of 37 x 53, nine to train on with a batch of eight, one of them with no object."""
    root = tmp_path_factory.mktemp("数据 集")
    for number, scene in enumerate(sample_shapes(12).images):
        part = root / ("train" if number < 9 else "val")
        picture, mask = scene.source[:37, :53], scene.class_map(INDEX)[:37, :53].astype(np.uint8)
        for folder, pixels in {"images": picture, "masks": mask}.items():
            (part / folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels * bool(number)).save(part / folder / f"{number}.png")
    (root / "classes.txt").write_text("\n".join(NAMES), encoding="gbk")
    return root


@pytest.fixture(scope="module")
def run(shapes, tmp_path_factory, blank_plots):
    return hornbook.train("fcn", shapes, steps=40, batch_size=8, out=tmp_path_factory.mktemp("run"), **QUICK)


def test_the_scores_equal_scikit_learns():
    true, predicted = np.random.default_rng(0).integers(3, size=(2, 20, 30), dtype=np.uint8)
    true[:5] = 255
    pair = true[5:].ravel(), predicted[5:].ravel()
    assert segmentation_metrics(confusion_matrix(true, predicted, classes=4)) == pytest.approx(
        {
            "miou": sk.jaccard_score(*pair, average="macro"),
            "dice": sk.f1_score(*pair, average="macro"),
            "accuracy": sk.accuracy_score(*pair),
        }
    )


@given(st.integers(1, 70), st.integers(1, 70))
def test_tiles_give_what_one_pass_over_the_mirrored_picture_gives(height, width):
    pixels = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)

    def brightest_around(tile):
        return F.max_pool2d(torch.tensor(tile).permute(2, 0, 1).float(), 3, 1, 1)

    expected = brightest_around(pixels).argmax(0).numpy()
    np.testing.assert_equal(segment_by_tiles(brightest_around, pixels, Frame(16, 24, 3), (height, width)), expected)
    assert segment_by_tiles(brightest_around, pixels, Frame(16, 24, 3), (5, 99)).max() < 3


def test_the_loss_at_chosen_pixels_estimates_that_of_the_enlarged_logits():
    torch.manual_seed(0)
    settings = SegmentationSettings(
        loss="cross-entropy", class_weight=0, shift=0, zoom=1, shrink=1, mirror=False, tint=0
    )
    masks = torch.stack([torch.tensor(scene.class_map(INDEX)) for scene in sample_shapes(16).images])
    scores = 8 * F.avg_pool2d(F.one_hot(masks, 4).permute(0, 3, 1, 2).float(), 4)
    loss = PointLoss(settings, Normalise([0.5], [0.5]), torch.ones(4))
    points = loss.points(loss.augmented(torch.stack([masks, masks], 3).byte().numpy())[1])
    expected = F.cross_entropy(F.interpolate(scores, scale_factor=4, mode="bilinear"), masks)
    assert loss(scores, points).item() == pytest.approx(expected.item(), rel=0.1)


def test_masks_come_back_at_their_own_size_and_score_as_evaluate_says(run, shapes):
    files = sorted((shapes / "val" / "images").iterdir())
    true = np.stack([Image.open(shapes / "val" / "masks" / file.name) for file in files])
    predicted = np.stack(run.predict(files))
    assert predicted.shape == (3, 37, 53)
    assert run.metrics["miou"] == pytest.approx(sk.jaccard_score(true.ravel(), predicted.ravel(), average="macro"))
    assert run.metrics["miou"] > 2 * run.record.baseline["miou"]


def test_pictures_that_are_scored_side_by_side_get_the_same_scores(run):
    threads = torch.get_num_threads()
    try:
        torch.set_num_threads(2)
        assert run.evaluate(quiet=True) == pytest.approx(run.metrics, abs=1e-3)
        assert map_side_by_side(lambda item: (item, torch.get_num_threads()), "abc") == [("a", 1), ("b", 1), ("c", 1)]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)


def test_predict_writes_masks_that_read_back_as_a_perfect_truth(run, shapes, cli):
    pictures = shapes / "val" / "images"
    assert cli("predict", run.path, pictures, "--out", "out", "--json").json["count"] == 3
    assert Image.open("out/overlays/9.jpg").size == Image.open("out/masks/9.png").size == (53, 37)
    assert "is taken" in cli("predict", run.path, pictures, "--out", "out").error
    assert "one picture" in cli("predict", run.path, pictures, "--out", "mask.png").error
    for file in Path("out/overlays").iterdir():
        file.unlink()
    Path("out/images").symlink_to(pictures)
    assert run.evaluate("out")["miou"] == 1

    (row,) = cli("predict", run.path, pictures / "9.png", "--json").json["predictions"]
    assert sum(row["prediction"].values()) == pytest.approx(1, abs=1e-3)
    assert "background" in cli("predict", run.path, pictures / "9.png").out
    run.predict(pictures, out="shares.csv")
    assert Path("shares.csv").read_text(encoding="utf-8-sig").count("%") >= 3


def test_resuming_is_exact_under_every_weight_of_the_loss(shapes):
    options = {"edge_weight": 2, "small_weight": 2, "class_weight": 1, "schedule": "constant", **QUICK}
    whole = hornbook.train("pspnet", shapes, steps=4, **options)
    resumed = hornbook.resume(hornbook.train("pspnet", shapes, steps=2, **options).path, steps=4, quiet=True)
    np.testing.assert_equal(resumed.task.weights(), whole.task.weights())


@pytest.mark.parametrize(("model", "frozen"), [("pspnet", 3), ("segnet", 2)])
def test_echoed_features_leave_the_frozen_stages_alone_and_resume_exactly(model, frozen, run, shapes):
    options = {"weights": run, "frozen": frozen, "echo": 2, "batch_size": 5, "schedule": "constant", "checks": 1}
    whole = hornbook.train(model, shapes, steps=8, quiet=True, **options)
    resumed = hornbook.resume(hornbook.train(model, shapes, steps=5, quiet=True, **options), steps=8, quiet=True)
    np.testing.assert_equal(resumed.task.weights(), whole.task.weights())
    stages = zip(whole.model.backbone.stages, run.model.backbone.stages, strict=True)
    unchanged = [torch.equal(next(ours.parameters()), next(theirs.parameters())) for ours, theirs in stages]
    assert unchanged == [True, True, frozen == 3]


def test_a_run_is_a_start_for_another(run, shapes):
    again = hornbook.train("fcn", shapes, weights=run.path, steps=1, lr=0, frozen=0, quiet=True)
    torch.testing.assert_close(dict(again.model.named_parameters()), dict(run.model.named_parameters()))
    other = hornbook.train("segnet", shapes, weights=run.path, steps=1, lr=0, quiet=True)
    torch.testing.assert_close(other.model.backbone.stages[0].state_dict(), run.model.backbone.stages[0].state_dict())


def test_your_own_module_learns_from_arrays():
    class Colours(nn.Conv2d):
        def __init__(self, channels, num_classes):
            super().__init__(channels, num_classes, 1)

    scenes = sample_shapes(20).images
    data = [scene.source for scene in scenes], [scene.class_map(INDEX) for scene in scenes]
    assert hornbook.train(Colours, data, task="segment", steps=40, lr=0.3, checks=1, quiet=True).metrics["miou"] > 0.7
    with pytest.raises(HornbookError, match="must map pictures"):
        hornbook.train(nn.Conv2d(3, 9, 1), data, task="segment", steps=1, quiet=True)
    with pytest.raises(HornbookError, match="needs two or more"):
        hornbook.train("fcn", (data[0], np.zeros((20, 64, 64), int)), steps=1, quiet=True)


@pytest.mark.parametrize(
    ("model", "scale"),
    [("fcn", 0), pytest.param("segnet", 1, marks=pytest.mark.slow), pytest.param("pspnet", 0, marks=pytest.mark.slow)],
)
def test_onnx_gives_the_same_masks(model, scale, run, shapes):
    runtime = pytest.importorskip("onnxruntime")
    if model != "fcn":
        skips = 1 if model == "pspnet" else None
        run = hornbook.train(model, shapes, steps=12, scale=scale, stages=2, image_size=32, skips=skips, **QUICK)
    session = runtime.InferenceSession(run.export("onnx", "model.onnx"))
    picture = np.ascontiguousarray(
        sample_shapes(1).images[0].source[:32, :32] if scale else sample_shapes(1).images[0].source
    )
    assert (session.run(None, {"pixels": picture})[0] == run.predict(picture)).mean() > 0.95
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == NAMES
