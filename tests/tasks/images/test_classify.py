import csv
import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import timm
import torch
from PIL import Image
from torch import nn

import hornbook
from hornbook.engine.descent import Descent
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError
from hornbook.models.images.resnet import ResNet
from hornbook.tasks.images.inference import ClassifierInference

pytestmark = pytest.mark.usefixtures("blank_plots")

CLASSES = {"<script>": (200, 30, 30), "=1+1": (30, 200, 30), "猫": (30, 30, 200)}
QUICK = {"width": 8, "image_size": 16, "batch_size": 8, "checks": 2, "quiet": True}


def tinted(colour, seed, shape=(37, 53)):
    return np.clip(np.random.default_rng(seed).normal(colour, 25, (*shape, 3)), 0, 255).astype(np.uint8)


def write_photos(folder):
    for name, colour in CLASSES.items():
        (folder / name).mkdir(parents=True)
        for number in range(8):
            Image.fromarray(tinted(colour, number, (37 + number, 53))).save(folder / name / f"{number}.jpg")
    return folder


@pytest.fixture
def photos():
    return write_photos(Path("photos"))


@pytest.fixture(scope="module")
def run(tmp_path_factory, blank_plots):
    folder = tmp_path_factory.mktemp("classify")
    return hornbook.train("resnet", write_photos(folder / "photos"), steps=25, out=folder / "run", **QUICK)


def publish(model, architecture, side):
    """A folder laid out as on the hub."""
    Path("hub").mkdir()
    safetensors.torch.save_file(model.state_dict(), "hub/model.safetensors")
    usual = {"input_size": [3, side, side], "crop_pct": 1.0, "mean": [0.4, 0.5, 0.6], "std": [0.2, 0.3, 0.25]}
    Path("hub/config.json").write_text(
        json.dumps({"architecture": architecture, "num_classes": 1000, "pretrained_cfg": usual})
    )


def quick_vgg(architecture):
    """timm's model with He initialisation. Each layer repeats a few random numbers, since it has 133 million in all."""
    with torch.device("meta"):
        model = timm.create_model(architecture)
    weights = {}
    for name, weight in model.state_dict().items():
        values = torch.randn(10_007) * (2 / weight[0].numel()) ** 0.5
        weights[name] = values.repeat(weight.numel() // len(values) + 1)[: weight.numel()].view(weight.shape)
    model.load_state_dict(weights, assign=True)
    return model


def test_from_a_folder_to_a_spreadsheet(photos, cli):
    assert cli("train", "resnet", photos, "--steps", 25, "--set", "width=8", "--set", "image_size=16").status == 0
    assert cli("evaluate", "runs/resnet-1", "--json").json["metrics"]["accuracy"] == 1
    page = Path("runs/resnet-1/report.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("Confusion matrix", "First-layer filters", "Feature maps"))
    assert cli("predict", "runs/resnet-1", photos, "--out", "labels.csv").status == 0
    rows = list(csv.DictReader(Path("labels.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["prediction"] for row in rows] == ["<script>"] * 8 + ["'=1+1"] * 8 + ["猫"] * 8


def test_classes_match_by_name_and_a_strange_one_is_a_mistake(run, photos):
    shutil.copytree(photos / "猫", "other/猫")
    assert run.evaluate("other")["accuracy"] == 1
    shutil.copytree(photos / "猫", "other/0 new")
    assert run.evaluate("other")["accuracy"] == 0.5


@pytest.mark.parametrize("model", ["alexnet", "vgg", "resnet", "squeezenet", "mobilenet", "shufflenet"])
def test_nine_odd_pictures_at_a_batch_of_eight(model):
    pictures = np.stack([tinted(100, seed) for seed in range(9)])
    run = hornbook.train(model, (pictures, [7] * 8 + [90]), val=(pictures[:1], [7]), steps=2, batch_size=8, quiet=True)
    assert run.predict(pictures[0]) in (7, 90)
    assert len(run.predict(pictures)) == 9


def test_an_array_with_its_channels_reversed_is_scored_as_it_is():
    data = np.stack([tinted(100, seed, (16, 16)) for seed in range(4)])[..., ::-1], [0, 1] * 2
    run = hornbook.train("resnet", data, val=data, split="random", steps=1, **QUICK)
    assert run.metrics == run.evaluate((data[0].copy(), data[1]))


def test_what_cannot_work_is_refused(photos, cli):
    assert "depth must be one of" in cli("train", "resnet", photos, "--set", "depth=7").error
    assert "frozen must be at most" in cli("train", "resnet", photos, "--set", "frozen=9").error
    assert "image_size" in cli("train", "squeezenet", photos, "--size", "paper", "--set", "image_size=8").error
    assert "set frozen too" in cli("train", "resnet", photos, "--set", "views=2").error
    assert "leave echo out" in cli("train", "resnet", photos, "--set", "echo=2").error
    assert "no class folders" in cli("train", "resnet", photos / "猫").error
    shutil.copytree(photos / "猫", "one/猫")
    assert "two or more" in cli("train", "resnet", "one").error


@pytest.mark.parametrize(
    "options", [{"optimizer": "adamw", "shift": 0.1}, {"frozen": 2, "views": 2, "echo": 1.5, "zoom": 1.5}]
)
def test_a_resumed_run_equals_an_unbroken_one(photos, monkeypatch, options):
    unbroken, step = hornbook.train("resnet", photos, steps=6, **options, **QUICK), Descent.step

    def failing(self, number, progress):
        if number == 4:
            raise KeyboardInterrupt
        return step(self, number, progress)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Descent, "step", failing)
        hornbook.train("resnet", photos, steps=6, out="broken", **options, **QUICK)
    np.testing.assert_equal(hornbook.resume("broken", quiet=True).task.weights(), unbroken.task.weights())


def test_training_goes_on_from_an_earlier_run(run, photos):
    again = hornbook.train("resnet", photos, weights=run.path, steps=1, lr=0, quiet=True)
    np.testing.assert_equal(again.task.weights()["head.3.weight"], run.task.weights()["head.3.weight"])
    with pytest.raises(HornbookError, match="fixes width at 8"):
        hornbook.train("resnet", photos, weights=run, width=16)
    with pytest.raises(HornbookError, match="must be a vgg"):
        hornbook.train("vgg", photos, weights=run)


@pytest.mark.parametrize(
    ("architecture", "side"), [("resnet18", 96), ("resnet50", 64), pytest.param("vgg11", 224, marks=pytest.mark.slow)]
)
def test_a_timm_model_gives_timms_answer(architecture, side):
    torch.manual_seed(0)
    theirs = quick_vgg(architecture) if "vgg" in architecture else timm.create_model(architecture, zero_init_last=False)
    theirs.eval()
    publish(theirs, architecture, side)
    picture, run = tinted((90, 120, 200), 0, (side, side)), hornbook.load("hub")
    images = ((torch.tensor(picture) / 255 - torch.tensor([0.4, 0.5, 0.6])) / torch.tensor([0.2, 0.3, 0.25]))[None]
    with torch.no_grad():
        expected = theirs(images.permute(0, 3, 1, 2))
        torch.testing.assert_close(
            run.model(run.task.encoder.normalise.of(picture[None])), expected, rtol=1e-3, atol=1e-3
        )
    assert run.predict(picture) == run.task.schema["classes"][expected.argmax()]
    assert run.task.schema["classes"][1] == "goldfish"
    assert (run.task.frame.interpolation, run.task.frame.crop_mode) == ("bicubic", "center")
    shutil.rmtree("hub")


@pytest.mark.parametrize("views", [0, 2])
def test_fine_tuning_leaves_the_frozen_stages_alone(photos, views):
    theirs = timm.create_model("resnet18")
    publish(theirs, "resnet18", 96)
    run = hornbook.train("resnet", photos, weights="hub", steps=6, image_size=64, views=views, checks=1, quiet=True)
    ours = run.model.state_dict()
    assert torch.equal(ours["stages.3.0.shortcut.norm.running_mean"], theirs.layer3[0].downsample[1].running_mean)
    assert torch.equal(ours["stages.0.conv.weight"], theirs.conv1.weight)
    assert not torch.equal(ours["stages.4.0.shortcut.conv.weight"], theirs.layer4[0].downsample[0].weight)
    assert run.metrics["accuracy"] == 1


def test_a_head_learns_alone_and_scores_on_cached_features_as_on_the_pictures(photos):
    publish(theirs := timm.create_model("resnet18"), "resnet18", 96)
    run = hornbook.train("resnet", photos, weights="hub", frozen=5, image_size=64, steps=30, checks=1, quiet=True)
    assert torch.equal(run.model.stages[4][1].correction[0].conv.weight, theirs.layer4[1].conv1.weight)
    assert run.model.head[-1].in_features == 2 * 512
    assert run.metrics["accuracy"] == 1
    cached = run.task._logits
    assert run.task.evaluate(run.parts[1]) == run.metrics
    torch.testing.assert_close(cached, run.task._logits, rtol=0.05, atol=0.05)


class Own(nn.Module):
    def __init__(self, num_classes):
        super().__init__()
        self.conv, self.out = nn.Conv2d(3, 4, 5, 4), nn.Linear(36, num_classes)

    def forward(self, x):
        return self.out(self.conv(x).view(-1, 36))


def test_a_users_module_on_a_torchvision_dataset(photos):
    from torchvision.datasets import ImageFolder

    run = hornbook.train(Own, ImageFolder(photos), steps=20, image_size=16, quiet=True)
    assert hornbook.load(run.path, model=Own).predict(photos / "猫" / "0.jpg") == "猫"
    assert hornbook.explain(Own, task="classify", image_size=16, channels=3)["layers"][0]["receptive_field"] == 5
    with pytest.raises(HornbookError, match=r"to logits \(2, 3\)"):
        hornbook.train(Own(10), photos, task="classify", image_size=16)


def test_the_paper_size_is_explained_with_imagenets_classes(cli):
    facts = cli("explain", "squeezenet", "--size", "paper", "--json").json
    assert (facts["input"], facts["parameters"]) == ([1, 3, 224, 224], 1_248_424)


def test_bf16_changes_no_answer():
    torch.manual_seed(0)
    model, images = ResNet(50, width=8, stages=3, stride=1).eval(), torch.randn(300, 3, 8, 8)
    chosen = ClassifierInference(model, Hardware(torch.device("cpu"), bf16=True), len(images))(images).argmax(1)
    assert torch.equal(chosen, model(images).argmax(1))


@pytest.mark.parametrize("options", [pytest.param({}, marks=pytest.mark.slow), {"crop": 0.9, "channels": 1}])
def test_an_onnx_file_stands_alone(photos, cli, options):
    run = hornbook.train("resnet", photos, steps=25, **options, **QUICK)
    shutil.rmtree(photos)
    assert cli("export", run.path, "--format", "onnx", "--out", "model.onnx").status == 0
    session = onnxruntime.InferenceSession("model.onnx")
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    for shape in ((90, 61), (10, 12)):
        pictures = np.stack([tinted(colour, 99, shape) for colour in CLASSES.values()])
        (probabilities,) = session.run(None, {"pixels": pictures})
        assert [classes[index] for index in probabilities.argmax(1)] == run.predict(pictures)
    assert str(Path(hornbook.__file__).parent).encode() not in Path("model.onnx").read_bytes()


def test_a_resnet_without_shortcuts_learns_and_stays_plain_when_it_is_reused(photos):
    run = hornbook.train("resnet", photos, shortcuts=False, steps=20, **QUICK)
    assert run.metrics["accuracy"] == 1
    backbone = hornbook.train("fcn", weights=run.path, steps=1, checks=1, quiet=True).model.backbone
    assert not [name for name, _ in backbone.named_parameters() if "shortcut" in name]
