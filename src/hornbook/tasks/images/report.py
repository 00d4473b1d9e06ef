"""A classifier's part of the report: its mistakes, its first filters and its feature maps."""

import io

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.data.images.decode import Pixels
from hornbook.data.images.pictures import Decoded
from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone
from hornbook.models.images.timm_backbone import TimmBackbone
from hornbook.report.page import Gallery, Section
from hornbook.report.text import shortened
from hornbook.tasks.common.classification import Classes, classification_sections
from hornbook.tasks.common.multi_label import Mistake, MultiLabel
from hornbook.tasks.images.inputs import Normalise

_MISTAKES_SHOWN = 18
_LABELS_SHOWN = 60  # characters
_FILTERS_SHOWN = 64
_MAPS_SHOWN = 4  # of each stage
_SIDE = 120  # pixels


def sections(model: nn.Module, normalise: Normalise, val: Decoded, logits: Tensor, classes: Classes) -> list[Section]:
    """All that can be shown of this model, from its `logits` on the validation images."""
    true, names = classes.targets(val.labels)
    if isinstance(classes, MultiLabel):
        probabilities = classes.probabilities(logits).numpy()
        mistakes = classes.mistakes(true, probabilities, names, _MISTAKES_SHOWN)
        parts = [classes.table(true, probabilities, names), *_wrongly_labelled(val, mistakes)]
    else:
        targets = torch.from_numpy(true)
        parts = [*classification_sections(targets, logits.argmax(1), names), *_mistakes(val, logits, targets, names)]
    first = next((layer for layer in model.modules() if isinstance(layer, nn.Conv2d)), None)
    if first is not None and first.weight.size(1) in (1, 3):
        parts.append(_filters(first.weight.detach()[:_FILTERS_SHOWN].cpu()))
    if isinstance(model, Backbone) and not (isinstance(model, TimmBackbone) and model.is_whole):
        parts.append(_feature_maps(model, normalise, val.pixels[:1]))
    return parts


def _mistakes(val: Decoded, logits: Tensor, targets: Tensor, names: list[str]) -> list[Section]:
    probabilities, predicted = logits.softmax(1).max(1)
    wrong = (predicted != targets).nonzero()[:, 0]
    surest_first = wrong[probabilities[wrong].argsort(descending=True)]
    pictures = []
    for item in surest_first[:_MISTAKES_SHOWN].tolist():
        true_name = shortened(names[targets[item]])
        predicted_name = shortened(names[predicted[item]])
        label = tr(
            "{true_name}\ntaken for {predicted_name} ({probability:.0%})\n{name}",
            true_name=true_name,
            predicted_name=predicted_name,
            probability=probabilities[item],
            name=val.names[item],
        )
        pictures.append((png(val.pixels[item], _SIDE, _SIDE), label))
    return _worst(pictures)


def _wrongly_labelled(val: Decoded, mistakes: list[Mistake]) -> list[Section]:
    pictures = []
    for item, missed, wrong in mistakes:
        lines = [tr("missed: {labels}", labels=shortened(str(missed), _LABELS_SHOWN))] if missed else []
        lines += [tr("wrong: {labels}", labels=shortened(str(wrong), _LABELS_SHOWN))] if wrong else []
        pictures.append((png(val.pixels[item], _SIDE, _SIDE), "\n".join([*lines, val.names[item]])))
    return _worst(pictures)


def _worst(pictures: list[tuple[bytes, str]]) -> list[Section]:
    caption = tr(
        "The wrong answers with the highest probability, as the model saw them. Wrong labels often turn up here."
    )
    return [Gallery(tr("Worst mistakes"), pictures, caption=caption)] if pictures else []


def _filters(weights: Tensor) -> Section:
    largest = weights.abs().amax((1, 2, 3), keepdim=True)
    grid = tiled(0.5 + weights / (2 * largest + 1e-12), columns=16)
    height, width = grid.shape[:2]
    zoom = max(768 // width, 1)
    caption = tr("The small patterns that the first convolution looks for. Grey is zero, and each has its own scale.")
    return Gallery(tr("First-layer filters"), [(png(grid, width * zoom, height * zoom), "")], caption=caption)


@torch.no_grad()
def _feature_maps(model: Backbone, normalise: Normalise, pixels: Pixels) -> Section:
    pictures = [(png(pixels[0], _SIDE, _SIDE), tr("input"))]
    for stage, (maps,) in enumerate(model.eval().features(normalise.of(pixels)), start=1):
        channels, rows, columns = maps.shape
        variances = maps.flatten(1).var(1, correction=0)
        shown = maps[variances.argsort(descending=True)[:_MAPS_SHOWN], None].cpu()
        tiles = F.interpolate(shown / (shown.amax((2, 3), keepdim=True) + 1e-12), _SIDE // 2 - 1)
        label = tr(
            "stage {stage}\n{channels} maps of {columns} x {rows}",
            stage=stage,
            channels=channels,
            columns=columns,
            rows=rows,
        )
        pictures.append((png(tiled(tiles, columns=2), _SIDE, _SIDE), label))
    caption = tr("One validation picture on its way through the network: the four maps of each stage that vary most.")
    return Gallery(tr("Feature maps by depth"), pictures, caption=caption)


def tiled(tiles: Tensor, columns: int) -> Pixels:
    """Lay out images (count, channels, height, width), whose values run from 0 to 1, in rows with white between."""
    blanks = -len(tiles) % columns  # which fill the last row
    tiles = F.pad(tiles, (0, 1, 0, 1, 0, 0, 0, blanks), value=1.0)
    grid = tiles.unflatten(0, (-1, columns)).permute(0, 3, 1, 4, 2)  # (rows, height, columns, width, channels)
    return grid.flatten(2, 3).flatten(0, 1).clamp(0, 1).mul(255).round().byte().numpy()


def png(pixels: Pixels, width: int, height: int) -> bytes:
    """Encode pixels (height, width, channels) as a PNG of this size. A small image is enlarged without blur."""
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    resampling = Image.Resampling.BILINEAR if image.width > width else Image.Resampling.NEAREST
    file = io.BytesIO()
    image.resize((width, height), resampling).save(file, "PNG", compress_level=3)
    return file.getvalue()
