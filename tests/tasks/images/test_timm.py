"""Any network of timm's serves as --weights. These are timm's own smallest models, with random weights."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

import hornbook
from hornbook.errors import HornbookError
from hornbook.models.images.timm_backbone import TimmBackbone
from hornbook.models.images.timm_networks import create_network

pytestmark = pytest.mark.usefixtures("blank_reports")

PREPROCESSING = {"mean": [0.4, 0.5, 0.6], "std": [0.2, 0.3, 0.25], "crop_pct": 0.9, "interpolation": "bicubic"}


def shaken(network):
    """Many blocks start as the identity, which would hide a block that was left out."""
    with torch.no_grad():
        for weight in network.parameters():
            weight.add_(0.05 * torch.randn_like(weight))
    return network.eval()


def publish(name, classes=7, **changes):
    torch.manual_seed(0)
    network = shaken(timm.create_model(name, num_classes=classes))
    preprocessing = PREPROCESSING | {"input_size": network.pretrained_cfg["input_size"]}
    config = {"architecture": name, "num_classes": classes, "pretrained_cfg": preprocessing}
    Path("hub").mkdir()
    Path("hub/config.json").write_text(json.dumps(config | changes))
    save_file(network.state_dict(), "hub/model.safetensors")
    return network


def pictures():
    labels = [0, 1] * 8
    noise = np.random.default_rng(0).integers(60, size=(16, 64, 64, 3))
    return (noise + np.array([[150, 0, 0], [0, 0, 150]])[labels, None, None]).astype(np.uint8), labels


@pytest.mark.parametrize("name", ["test_convnext", "test_efficientnet", "test_vit"])
def test_a_published_model_gives_timms_answer(name):
    theirs = publish(name)
    picture = pictures()[0][0, :50]
    image = timm.data.create_transform(160, **PREPROCESSING)(Image.fromarray(picture))
    probability, best = theirs(image[None])[0].softmax(0).max(0)
    columns = hornbook.load("hub").predictions([picture]).columns
    assert columns["prediction"] == [best.item()]
    assert columns["probability"] == pytest.approx([probability.item()], abs=1e-3)


@pytest.mark.parametrize(("name", "strides"), [("test_convnext", [4, 8, 16, 32]), ("test_resnet", [2, 4, 8, 16, 32])])
def test_the_stages_give_timms_feature_maps(name, strides):
    network = shaken(create_network(name))
    images = torch.randn(2, 3, 64, 96)
    expected = network.forward_intermediates(images, intermediates_only=True)
    backbone = TimmBackbone(network).eval()
    assert backbone.strides == strides
    torch.testing.assert_close(backbone.features(images), expected)


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_a_transformer_gives_its_patches_at_any_stride(stages):
    network = shaken(create_network("test_vit"))
    images = torch.randn(2, 3, 32, 48)
    patches = network.forward_features(images)[:, 1:].mT.unflatten(2, (2, 3))
    backbone = TimmBackbone(network, stages=stages).eval()
    maps = backbone.features(images)
    shapes = [(width, 32 // step, 48 // step) for width, step in zip(backbone.widths, backbone.strides, strict=True)]
    assert [each.shape[1:] for each in maps] == shapes
    torch.testing.assert_close(maps[-1], torch.nn.functional.interpolate(patches, shapes[-1][1:], mode="bilinear"))


@pytest.mark.parametrize(("name", "frozen"), [("test_convnext", {"frozen": 4}), ("test_vit", {})])
def test_a_run_names_its_network_and_stands_alone(name, frozen):
    theirs = publish(name, classes=0)
    run = hornbook.train("resnet", pictures(), weights="hub", steps=12, image_size=64, checks=1, quiet=True, **frozen)
    shutil.rmtree("hub")
    assert run.metrics["accuracy"] == 1
    assert run.record.settings["timm"] == name
    assert any(name in note for note in run.record.notes)
    loaded = hornbook.load(run.path)
    assert loaded.task.schema["mean"] == PREPROCESSING["mean"]
    if name == "test_vit":
        theirs.set_input_size(64)
        with pytest.raises(HornbookError, match="Grad-CAM needs"):
            hornbook.inspect(loaded, pictures()[0][0])
    images = torch.randn(2, 3, 64, 64)
    torch.testing.assert_close(loaded.model(images), loaded.model.head.linear(theirs(images)))

    record = json.loads((run.path / "run.json").read_text())
    record["settings"]["timm"] = f"local-dir:{run.path}"
    (run.path / "run.json").write_text(json.dumps(record))
    with pytest.raises(HornbookError, match="timm has no architecture"):
        hornbook.load(run.path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"architecture": "local-dir:hub"}, "timm has no architecture"),
        ({"architecture": "test_vit"}, "do not fit"),
        ({"model_args": {"checkpoint_path": "weights.pth"}}, "model_args"),
    ],
)
def test_a_configuration_can_only_name_an_architecture(changes, message):
    publish("test_convnext", **changes)
    with pytest.raises(HornbookError, match=message):
        hornbook.load("hub")


def test_what_cannot_be_done_is_refused_plainly(monkeypatch):
    publish("test_vit", classes=0)
    origin = hornbook.load("hub")
    with pytest.raises(HornbookError, match="can serve as --weights"):
        origin.predict(pictures()[0][0])
    with pytest.raises(HornbookError, match="train resnet"):
        hornbook.train("vgg", pictures(), weights=origin)
    with pytest.raises(HornbookError, match="cannot start from this run of test_vit"):
        hornbook.train("cyclegan", weights=origin)
    with pytest.raises(HornbookError, match="fixes depth"):
        hornbook.train("resnet", pictures(), weights=origin, depth=50)
    with pytest.raises(HornbookError, match="chosen by --weights"):
        hornbook.train("resnet", pictures(), timm="test_vit")
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(HornbookError, match=r'pip install .*"timm>='):
        hornbook.load("hub")
