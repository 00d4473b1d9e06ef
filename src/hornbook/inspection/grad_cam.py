"""An image classifier's feature maps, and Grad-CAM: where in the picture it finds the evidence for a class.

Selvaraju et al., "Grad-CAM: Visual Explanations from Deep Networks via Gradient-based Localization", 2017.
"""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from hornbook.data.images.unlabelled import Unlabelled
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.inspection.case import Case
from hornbook.inspection.feature_maps import input_pixels, maps_step, stages_of
from hornbook.inspection.recording import as_array, first_calls
from hornbook.kernels.blocks import Array
from hornbook.lessons.steps import Formula, Matrix, Part, Picture, Solution, Step, Table
from hornbook.models.images.timm_backbone import TimmBackbone
from hornbook.report.text import shortened

_MOST_CLASSES = 3
_WIDEST_MATRIX = 10
_LEVELS = [0, 1 / 3, 2 / 3, 1]
_COLOURS = np.array([[0, 0, 90], [0, 170, 220], [255, 230, 0], [220, 0, 0]])


def view(case: Case) -> Solution:
    """The likeliest classes, the feature maps, and Grad-CAM for each of those classes."""
    task = case.task
    if isinstance(task.model, TimmBackbone) and task.model.is_whole:
        raise HornbookError(tr("Grad-CAM needs stages of feature maps, which {name} lacks.", name=task.settings.timm))
    _, pixels = next(Unlabelled.find([case.input], case.encoding).batches(task.frame, 1))
    with torch.enable_grad(), first_calls(stages_of(task)) as calls:
        images = task.encoder.normalise.of(pixels).contiguous().requires_grad_()
        logits = task.model.eval()(images)[0].float()
        maps = [call.output for call in calls.values()]
        stage = _last_with_places(maps)
        likeliest = logits.argsort(descending=True, stable=True)[:_MOST_CLASSES].tolist()
        heat_maps = [as_array(grad_cam(logits[index], maps[stage])) for index in likeliest]

    names = [task.classes.names[index] for index in likeliest]
    probabilities = as_array(task.classes.probabilities(logits))[likeliest].tolist()
    picture = input_pixels(task, images)
    rows = list(zip(names, as_array(logits)[likeliest].tolist(), probabilities, strict=True))
    steps = [
        Step(tr("The likeliest classes"), [Table([tr("class"), "logit", tr("probability")], rows, marked=[0])]),
        maps_step(picture, [as_array(each[0]) for each in maps]),
        _grad_cam_step(picture, stage + 1, names, heat_maps),
    ]
    result = {"classes": names, "probabilities": probabilities, "grad_cam": heat_maps, "stage": stage + 1}
    return Solution(steps, result | {"shapes": [tuple(each.shape[1:]) for each in maps]})


def grad_cam(logit: Tensor, maps: Tensor) -> Tensor:
    """The heat map (rows, columns) of a logit that was computed from the feature maps (1, channels, rows, columns)."""
    (gradients,) = torch.autograd.grad(logit, maps, retain_graph=True)
    weights = gradients.mean((2, 3), keepdim=True)
    return (weights * maps).sum(1).relu()[0]


def _last_with_places(maps: list[Tensor]) -> int:
    """The index of the last stage that has more than one cell, since a single cell cannot say where anything is."""
    return max((index for index, each in enumerate(maps) if each[0, 0].numel() > 1), default=0)


def _grad_cam_step(picture: Array, stage: int, names: list[str], heat_maps: list[Array]) -> Step:
    parts: list[Part] = [
        tr(
            "Each map A of stage {stage} is weighted by the mean gradient of the class's logit y over its Z cells. "
            "Where the weighted sum is positive, the picture speaks for the class. The strongest place is red.",
            stage=stage,
        ),
        Formula(r"\alpha_k = \frac{1}{Z} \sum_{i,j} \frac{\partial y}{\partial A_{kij}}"),
        Formula(r"L = \max(0, \sum_k \alpha_k A_k)"),
        *(
            Picture(_overlaid(picture, heat), tr("class {n}", n=shortened(name, 60)))
            for name, heat in zip(names, heat_maps, strict=True)
        ),
    ]
    heat = heat_maps[0]
    if not heat.any():
        parts.append(tr("At this stage no place speaks for {name}: its heat map is zero everywhere.", name=names[0]))
    elif max(heat.shape) <= _WIDEST_MATRIX:
        title = tr("L for {name}, as a share of its largest value", name=shortened(names[0]))
        parts.append(Matrix(title, (heat / heat.max()).astype(float).round(2), shaded=True))
    return Step("Grad-CAM", parts)


def _overlaid(picture: Array, heat: Array) -> Array:
    height, width, _ = picture.shape
    levels = np.asarray(Image.fromarray(heat / (heat.max() or 1)).resize((width, height), Image.Resampling.BILINEAR))
    colours = np.stack([np.interp(levels, _LEVELS, channel) for channel in _COLOURS.T], axis=2)
    return ((picture + colours) / 2).astype(np.uint8)
