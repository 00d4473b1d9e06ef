import csv
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from torchvision.ops import box_iou, masks_to_boxes

import hornbook
from hornbook.data.annotations.reader import read_annotated
from hornbook.data.annotations.shapes import KINDS, sample_shapes
from hornbook.data.images.decode import Frame
from hornbook.engine.budget import Budget
from hornbook.errors import HornbookError
from hornbook.models.detection.detector import Detector
from hornbook.models.detection.yolov2 import YOLOv2
from hornbook.tasks.detection.batches import NO_AUGMENTATION, DetectionLoader
from hornbook.tasks.images.backbone_settings import BackboneSettings
from hornbook.tasks.images.drawing import unique_stems
from hornbook.tasks.images.inputs import Normalise
from hornbook.verbs.choosing import Choice
from hornbook.verbs.trials import Candidate

pytestmark = pytest.mark.usefixtures("blank_plots")

NAMES = {"circle": "<script>圆", "square": "=1+1", "triangle": "$x$"}
IDS = {"circle": 90, "square": 0, "triangle": 7}
SAMPLE = sample_shapes(72)
FEW = {"data": SAMPLE.subset(range(9)), "val": SAMPLE.subset(range(9, 12)), "quiet": True, "checks": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The sample at three times its size, as a COCO export with hostile names."""
    folder, images, annotations = tmp_path_factory.mktemp("数据 集"), [], []
    for number, image in enumerate(SAMPLE.images):
        Image.fromarray(image.source).resize((192, 192), 0).save(folder / f"图{number}.png")
        images.append({"id": 500 + number, "file_name": f"图{number}.png"})
        for annotation in image.annotations:
            left, top, right, bottom = (3 * edge for edge in annotation.box)
            box = [left, top, right - left, bottom - top]
            annotations.append({"image_id": 500 + number, "category_id": IDS[annotation.label], "bbox": box})
    categories = [{"id": IDS[kind], "name": NAMES[kind]} for kind in KINDS]
    (folder / "result.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return folder


@pytest.fixture(scope="module")
def run(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    options = {"steps": 50, "size": "tiny", "image_size": 64, "neck": 32, "most_boxes": 10, "checks": 1, "quiet": True}
    return hornbook.train("ssd", folder, out=out, **options)


def overlap(item, box):
    return box_iou(torch.tensor([item["box"]]), torch.tensor([box])).item()


def test_boxes_are_in_the_pixels_of_the_picture_as_given(run):
    image = next(image for image in SAMPLE.images if len(image.annotations) == 1)
    (annotation,), stretched = image.annotations, Image.fromarray(image.source).resize((320, 128))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stretched.rotate(90, expand=True).save("turned.jpg", exif=exif)
    for found in run.predict([stretched, "turned.jpg"]):
        assert found[0]["label"] == NAMES[annotation.label]
        assert overlap(found[0], np.multiply(annotation.box, [5, 2, 5, 2]).tolist()) > 0.6


def test_predict_writes_coco_results_a_table_and_pictures(run, folder, cli):
    assert cli("predict", run.path, folder / "result.json", "--out", "results.json").status == 0
    results = json.loads(Path("results.json").read_bytes())
    best = next(result for result in results if result["image_id"] == 500)
    left, top, width, height = best["bbox"]
    box = {"box": [left / 3, top / 3, (left + width) / 3, (top + height) / 3]}
    assert (
        best["category_id"]
        == IDS[max(SAMPLE.images[0].annotations, key=lambda annotation: overlap(box, annotation.box)).label]
    )

    Image.new("RGB", (37, 53), (70, 70, 70)).save("图0.jpg")
    given = [folder / "图0.png", "图0.jpg", *(folder / f"图{number}.png" for number in range(1, 6))]
    assert cli("predict", run.path, *given, "--out", "drawn").status == 0
    assert [Image.open(f"drawn/{name}.jpg").size for name in ("图0", "图0-2")] == [(192, 192), (37, 53)]
    rows = list(csv.DictReader(Path("drawn/results.csv").read_text("utf-8-sig").splitlines()))
    assert list(dict.fromkeys(row["input"] for row in rows)) == list(map(str, given))
    assert {row["prediction"] for row in rows} == {"<script>圆", "'=1+1", "$x$", ""}
    assert "is taken" in cli("predict", run.path, *given, "--out", "drawn").error
    assert "a folder for the pictures" in cli("predict", run.path, *given, "--out", "one.png").error


def test_confidence_and_iou_can_be_chosen_after_training(run, cli):
    strict = cli("evaluate", run.path, "--set", "iou=0.95", "--json").json["metrics"]
    assert strict["map50"] == pytest.approx(run.metrics["map50"])
    assert strict["recall"] < run.metrics["recall"] / 2
    assert hornbook.load(run.path).adjust(confidence=1).predict(SAMPLE.images[0].source) == []


def test_a_comparison_shows_the_time_an_image():
    race = hornbook.compare(FEW["data"], "yolo", val=FEW["val"], steps=1, size="tiny", quiet=True)
    assert "ms an image" in (race.path / "results.csv").read_text("utf-8")


def test_the_report_shows_the_scores_and_the_labels(run):
    page = run.report.read_text("utf-8")
    assert all(title in page for title in ("Precision and recall", "The labels as read"))


def test_the_exported_file_stands_alone(run):
    import onnxruntime

    session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    least = json.loads(session.get_modelmeta().custom_metadata_map["confidence"])
    picture = np.asarray(Image.fromarray(SAMPLE.images[0].source).resize((150, 100)))
    boxes, scores, labels = session.run(None, {"pixels": picture, "confidence": np.array(least, np.float32)})
    expected = run.predict(picture)
    assert [classes[label] for label in labels] == [item["label"] for item in expected] != []
    np.testing.assert_allclose(boxes, [item["box"] for item in expected], atol=0.5)
    np.testing.assert_allclose(scores, [item["score"] for item in expected], atol=0.02)
    assert session.run(None, {"pixels": picture, "confidence": np.array(1, np.float32)})[0].shape == (0, 4)


@pytest.mark.parametrize("model", ["yolo", "yolov2"])
@pytest.mark.slow
def test_the_other_two_export_as_well(model):
    run = hornbook.train(model, size="tiny", steps=2, channels=1, aspect=1.5, stages=2, layers=0, **FEW)
    assert run.export("onnx", "model.onnx").stat().st_size > 4 * run.task.parameter_count() * 0.9  # it checks itself


def test_a_users_own_detector_trains(folder):
    class Mine(Detector):
        def __init__(self, classes):
            super().__init__()
            self.head = torch.nn.Linear(3, classes)

        def forward(self, images):
            scores = self.head(images.mean((2, 3))).sigmoid()[:, None]
            return torch.tensor([0.0, 0, 30, 30]).expand(len(images), 1, 4), scores

        def losses(self, images, targets):
            return {"doubt": (1 - self(images)[1]).mean()}

    run = hornbook.train(Mine, folder, task="detect", steps=2, quiet=True)
    assert {item["label"] for item in run.adjust(confidence=0).predict(folder / "图0.png")} == set(NAMES.values())
    with pytest.raises(HornbookError, match=r"must be a .*Detector"):
        hornbook.train(torch.nn.Linear(1, 1), task="detect", **FEW)


@given(st.integers(0, 10**6))
def test_boxes_and_masks_follow_their_pictures(seed):
    torch.manual_seed(seed)
    loader = DetectionLoader(
        FEW["data"].decoded(Frame(64, 64, 3)), list(KINDS), Normalise([0] * 3, [1] * 3), with_masks=True
    )
    augmentation = NO_AUGMENTATION.replace(shift=0.2, zoom=1.5, shrink=1.5, mirror=True, vertical_flip=True)
    batch = loader.batch(np.array([seed % 9, 0]), augmentation)
    for image, target in zip(batch.images, batch.targets, strict=True):
        for box, label, mask in zip(target.boxes, target.labels, target.masks, strict=True):
            assert image[:, mask].mean(1).argmax() == label  # red, green and blue
            edges = masks_to_boxes(mask[None])[0] + torch.tensor([0, 0, 1, 1])
            assert (edges[:2] >= box[:2] - 1).all() and (edges[2:] <= box[2:] + 1).all()


@given(st.lists(st.sampled_from(["a.jpg", "x/A.png", "a-2.jpg", "a-3.jpg"])))
def test_no_picture_is_written_over_another(names):
    assert len({stem.lower() for stem in unique_stems(names)}) == len(names)


def test_a_resumed_run_equals_an_unbroken_one(monkeypatch):
    options = FEW | {"steps": 4, "size": "tiny", "tint": 0.2, "zoom": 1.3, "width": 8, "neck": 16, "most_boxes": 4}
    whole, losses, calls = hornbook.train("yolov2", **options), YOLOv2.losses, iter(range(99))

    def failing(*arguments):
        return 1 / (next(calls) - 2) and losses(*arguments)

    monkeypatch.setattr(YOLOv2, "losses", failing)
    with pytest.raises(ZeroDivisionError):
        hornbook.train("yolov2", out="broken", **options)
    resumed = hornbook.resume("broken", data=FEW["data"], val=FEW["val"], quiet=True)
    np.testing.assert_equal(resumed.task.weights(), whole.task.weights())


@pytest.mark.parametrize("backbone", BackboneSettings.declared()["backbone"].choices)
def test_any_backbone_will_do(backbone):
    for model in ("yolo", "yolov2", "ssd"):
        candidate = Candidate(
            Choice.of(model, None),
            {
                "backbone": backbone,
                "size": "tiny",
                "image_size": 72,
                "mirror": True,
                "zoom": 1.0,
                "shrink": 1.0,
                "tint": 0.0,
            },
            {},
        )
        candidate.make_model(task := candidate.new_task(), (FEW["data"], FEW["val"]), Budget())
        assert type(task.model.backbone).__name__.lower() == backbone
        loader = task.loader(FEW["data"])
        assert sum(task.losses(loader.batch(np.arange(2)), loader).values()) > 0


def test_a_setting_of_another_backbone_is_refused():
    with pytest.raises(HornbookError, match="a darknet backbone has no groups"):
        hornbook.train("yolov2", groups=2, **FEW)


def test_a_classifier_lends_its_backbone_and_the_frozen_stages_stay():
    pictures = [image.source for image in FEW["data"].images]
    origin = hornbook.train("resnet", (pictures, list("abcabcabc")), size="tiny", steps=1, checks=1, quiet=True)
    run = hornbook.train("yolov2", weights=origin.path, steps=2, **FEW)
    ours, theirs = run.model.backbone.state_dict(), origin.model.state_dict()
    assert {name.split(".")[1] for name in ours if not ours[name].equal(theirs[name])} == {"2"}
    assert run.task.schema["mean"] == origin.task.schema["mean"]
    assert hornbook.load(run.path).evaluate(FEW["val"]) == run.metrics
    with pytest.raises(HornbookError, match="--weights fixes backbone at resnet"):
        hornbook.train("ssd", weights=origin, backbone="vgg", **FEW)


def test_a_detector_goes_on_from_its_own_run_and_keeps_its_head_only_for_the_same_classes(run, folder):
    same = hornbook.train("ssd", folder, weights=run, steps=1, lr=0, frozen=3, checks=1, quiet=True)
    other = hornbook.train("ssd", weights=run, steps=1, lr=0, **FEW)
    assert same.metrics["map50"] > 0.5
    assert same.model.head[0].weight.equal(run.model.head[0].weight)
    assert other.model.laterals[0].conv.weight.equal(run.model.laterals[0].conv.weight)
    assert not other.model.head[0].weight.equal(run.model.head[0].weight)


@pytest.mark.parametrize(("sizes", "side", "stride"), [((200, 250), 128, 16), ((8, 12), 512, 8)])
def test_the_frame_and_the_grid_follow_the_size_of_the_objects(sizes, side, stride):
    data, candidate = sample_shapes(4, 256, 5, sizes), Candidate(Choice.of("yolov2", None), {}, {})
    candidate.make_model(task := candidate.new_task(), (data, data), Budget())
    assert (task.frame.width, task.model.backbone.strides[-1]) == (side, stride)


def test_pictures_with_no_objects_at_all_are_refused():
    with pytest.raises(HornbookError, match="no objects to learn from"):
        hornbook.train("yolo", [(np.zeros((9, 9), np.uint8), {"boxes": [], "labels": []})] * 5, val=SAMPLE)


@pytest.mark.parametrize(
    ("model", "buffer"), [("yolov2", "priors"), ("faster-rcnn", "rpn.sizes")], ids=["yolov2", "faster-rcnn"]
)
def test_training_fits_the_anchors_to_the_boxes(model, buffer):
    pixels = np.zeros((64, 64, 3), np.uint8)
    target = {"boxes": [[0, 0, 10, 20], [20, 30, 60, 60]], "labels": ["a", "a"]}
    data = read_annotated([(pixels, target)] * 2)
    settings = {"size": "tiny", "image_size": 128, "mirror": False, "priors" if model == "yolov2" else "anchors": 2}
    candidate = Candidate(Choice.of(model, None), settings, {})
    task = candidate.new_task()
    candidate.make_model(task, (data, data), Budget(steps=1))
    assert task.model.get_buffer(buffer).tolist() == [[20, 40], [80, 60]]
