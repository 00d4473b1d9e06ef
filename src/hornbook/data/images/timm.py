"""Reading the models that the timm library publishes. ResNets and VGGs get the names of Hornbook's own layers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from hornbook.data.hub import read_config, read_tensors, reading_published, require_assumed, size
from hornbook.i18n import tr
from hornbook.models.images.timm_networks import require_architecture
from hornbook.models.images.vgg import CONVOLUTIONS

_OWN = re.compile(r"resnet(18|34|50|101|152)|vgg(11|13|16|19)")


@dataclass(frozen=True)
class TimmModel:
    """A published model, in the parts that a run is made of."""

    settings: dict[str, Any]
    schema: dict[str, Any]
    """Its classes and its preprocessing."""
    weights: dict[str, NDArray[Any]]


def read_timm(folder: Path) -> TimmModel:
    """Read a folder with `config.json` and the weights. Any other architecture is the setting `timm`."""
    config = read_config(folder)
    with reading_published(folder, tr("a timm model")):
        preprocessing = config["pretrained_cfg"]
        channels, side, _ = (size("input_size", value, most=1 << 12) for value in preprocessing["input_size"])
        crop = float(preprocessing.get("crop_pct", 0.875))
        if not 0.1 <= crop <= 2:
            raise ValueError(tr("crop_pct in config.json must be from 0.1 to 2"))
        settings: dict[str, Any] = {"channels": channels, "image_size": side, "crop": crop}
        schema: dict[str, Any] = {"classes": _classes(config), "resizing": _resizing(preprocessing) | {"exact": True}}
        schema |= {name: list(map(float, preprocessing[name])) for name in ("mean", "std")}
        if not _OWN.fullmatch(config["architecture"]):
            require_assumed(folder, {"model_args": config.get("model_args") or {}}, {"model_args": {}})
            require_architecture(config["architecture"])
            return TimmModel(settings | {"timm": config["architecture"]}, schema, read_tensors(folder))
        family, depth = re.findall(r"\d+|\D+", config["architecture"])
        settings["depth"] = int(depth)
        rename = _resnet_name if family == "resnet" else _vgg_names(int(depth))
        weights = {}
        for name, array in read_tensors(folder).items():
            if name.startswith("pre_logits") and array.ndim > 1:  # timm's fully connected layers are convolutions
                array = array.reshape(len(array), -1)
            weights[rename(name)] = array
    return TimmModel(settings, schema, weights)


def _resizing(preprocessing: dict[str, Any]) -> dict[str, Any]:
    """Where the configuration is silent, timm's default holds."""
    resizing = {}
    for name, known in (("interpolation", ("bicubic", "bilinear")), ("crop_mode", ("center", "squash"))):
        resizing[name] = preprocessing.get(name) or known[0]
        if resizing[name] not in known:
            raise ValueError(tr("{name} in config.json must be {known}", name=name, known=tr(" or ").join(known)))
    return resizing


def _classes(config: dict[str, Any]) -> list[Any]:
    """As timm does, take 1,000 unnamed classes for ImageNet's."""
    if "label_names" in config or config["num_classes"] != 1000:
        return list(config.get("label_names", range(size("num_classes", config["num_classes"], least=0))))
    return _imagenet_classes()


def _imagenet_classes() -> list[str]:
    """torchvision's list, run from its one small file, since importing the package takes over a second."""
    import importlib.metadata
    import runpy

    path = importlib.metadata.distribution("torchvision").locate_file("torchvision/models/_meta.py")
    return runpy.run_path(str(path))["_IMAGENET_CATEGORIES"]


def _resnet_name(theirs: str) -> str:
    layer, part = theirs.rsplit(".", 1)
    if match := re.fullmatch(r"layer(\d)\.(\d+)\.(conv|bn|downsample\.)(\d)", layer):
        stage = int(match[1])
        block = int(match[2])
        kind = match[3]
        number = int(match[4])
        unit = "shortcut" if kind == "downsample." else f"correction.{number - 1}"
        is_norm = kind == "bn" or (unit == "shortcut" and number == 1)
        position = block + 1 if stage == 1 else block  # that stage starts with its pooling
        return f"stages.{stage}.{position}.{unit}.{'norm' if is_norm else 'conv'}.{part}"
    return {"conv1": "stages.0.conv", "bn1": "stages.0.norm", "fc": "head.3"}[layer] + f".{part}"


def _vgg_names(depth: int) -> Callable[[str], str]:
    """timm numbers the convolutions, ReLUs and pooling layers in one sequence."""
    layers = {"pre_logits.fc1": "head.1.2", "pre_logits.fc2": "head.1.5", "head.fc": "head.1.8"}
    places = [(stage, unit) for stage, count in enumerate(CONVOLUTIONS[depth]) for unit in range(count)]
    for number, (stage, unit) in enumerate(places):
        position = unit + 1 if stage > 0 else unit  # those stages start with their pooling
        layers[f"features.{2 * number + stage}"] = f"stages.{stage}.{position}.conv"

    def rename(theirs: str) -> str:
        layer, part = theirs.rsplit(".", 1)
        return f"{layers[layer]}.{part}"

    return rename
