"""Building a model on a backbone, and starting it from trained weights.

A task calls `fix_backbone` in `start_from`, `build_on_backbone` in `build`, and `load_origin` in `initialise`. Its
model keeps the backbone as the attribute `backbone`. A user's own model, whose recipe has no `BackboneSettings`, gets
none.
"""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone
from hornbook.models.images.timm_backbone import TimmBackbone
from hornbook.models.images.timm_networks import create_network
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.transfer import copy_weights, fix_shape
from hornbook.tasks.images.backbone_settings import BackboneSettings
from hornbook.tasks.images.encoder import backbone_of, stages_of

_CLASSES = {
    name.lower(): f"hornbook.models.images.{name.lower()}:{name}"
    for name in ("AlexNet", "Darknet", "MobileNet", "ResNet", "ShuffleNet", "SqueezeNet", "VGG")
}
_SHAPE_SETTINGS = ("channels", "width", "stride", "depth", "blocks", "groups", "squeeze", "norm", "shortcuts")
_HEAD_ARGUMENTS = ("classes", "hidden", "grid")


def fix_backbone(task: AnyTask, origin: AnyTask) -> None:
    """Fix the backbone's settings at those of `origin`. A run of this model and task gives defaults for the rest."""
    if backbone_of(origin) is None:
        if continues(task):
            return
        raise HornbookError(
            tr("--weights must be a network for pictures, such as a resnet, not {model}.", model=origin.setup.model)
        )
    settings = task.settings
    theirs = {"backbone": origin.setup.model} | origin.settings.to_dict()
    stages = stages_of(origin, for_maps=True)
    if origin.settings.timm:
        shape = {"backbone": "timm", "width": stages[0].width, "stride": stages[0].stride}
        theirs |= dict.fromkeys(_SHAPE_SETTINGS) | shape | {"channels": theirs["channels"]}
    fix_shape(settings, theirs, ["backbone", "timm", *(name for name in _SHAPE_SETTINGS if name in theirs)])
    if settings.is_set("stages") and settings.stages > len(stages):
        raise HornbookError(tr("--weights has only {stages} stages: ask for no more.", stages=len(stages)))
    if continues(task):
        names = ("stages", "image_size", *settings.architecture_names())
        settings.fill(**{name: theirs[name] for name in names if name in theirs})


def continues(task: AnyTask) -> bool:
    """Whether --weights is a run of this very model and task."""
    origin = task.setup.origin
    return origin is not None and type(origin) is type(task) and origin.setup.model == task.setup.model


def build_on_backbone(task: NetworkTask[Any, Any, Any], **arguments: object) -> Any:
    """As `NetworkTask.construct`, with a new backbone among the `arguments`, and with the channels last in memory."""
    with task.building():
        if isinstance(task.settings, BackboneSettings):
            arguments["backbone"] = new_backbone(task.settings)
        model = task.setup.builder(**arguments, **task.settings.architecture())
        return model.to(task.hardware.device, memory_format=torch.channels_last)


def backbone_shape(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a run's settings that shape its backbone's stages, as arguments of that backbone's class."""
    return {name: settings[name] for name in (*_SHAPE_SETTINGS, "stages") if name in settings}


def new_backbone(settings: BackboneSettings) -> Backbone:
    """Make the backbone that the settings describe, with random weights and no head."""
    if settings.timm:
        network = create_network(settings.timm, settings.channels)
        return TimmBackbone(network, settings.channels, stages=settings.stages).freeze(settings.frozen)
    kind = pkgutil.resolve_name(_CLASSES[settings.backbone])
    parameters = inspect.signature(kind).parameters
    shape = backbone_shape(settings.to_dict())
    for name in shape:
        if name not in parameters:
            raise ValueError(tr("a {backbone} backbone has no {name}", backbone=settings.backbone, name=name))
    smallest_head = {name: 1 for name in _HEAD_ARGUMENTS if name in parameters}
    backbone = kind(**shape, **smallest_head)
    backbone.head = nn.Identity()
    return backbone.freeze(settings.frozen)


def load_origin(task: AnyTask) -> bool:
    """Copy in the backbone of --weights, and from a run of this model all else that fits.

    Layers whose names end in `head` are copied only if the schema's `classes` are the same.

    Returns:
        Whether that gave the model all its weights.
    """
    origin = task.setup.origin
    if origin is None:
        return False
    backbone = None if continues(task) else backbone_of(origin)
    theirs = origin.model.state_dict() if backbone is None else backbone.state_dict(prefix="backbone.")
    same_classes = origin.schema.get("classes") == task.schema.get("classes")
    heads = {name for name in theirs if "head." in name and not name.startswith("backbone.stages.")}
    return copy_weights(task.model, theirs, skip=lambda name: name in heads and not same_classes)
