"""The part of the report that shows a generative model's images and their scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from hornbook.data.images.decode import Pixels
from hornbook.data.images.pictures import Decoded
from hornbook.i18n import tr
from hornbook.report.page import Items, Section, Strips, Table
from hornbook.tasks.generative.scorer import SampleScorer
from hornbook.tasks.images.report import png, tiled

_COLUMNS = 12
_PAGE_WIDTH = 780  # pixels
_MOST_SNAPSHOTS = 7
_MOST_BYTES_SEARCHED = 200_000_000
_BYTES_SEARCHED_AT_ONCE = 2_000_000


def sections(
    scorer: SampleScorer, val: Any, galleries: Sequence[Section], snapshots: Mapping[int, Pixels]
) -> list[Section]:
    """Any warnings, the table of scores, the task's own `galleries`, and the progress of training."""
    rows = {tr("step {steps:,}", steps=steps): snapshots[steps] for steps in sorted(snapshots)[-_MOST_SNAPSHOTS:]}
    rows[tr("the saved weights")] = scorer.snapshot(val)
    found = [
        _score_table(scorer, val),
        *galleries,
        labelled_rows(tr("Over time"), rows, tr("Every row has the same inputs.")),
    ]
    if warnings := scorer.collapse_warnings():
        found.insert(0, Items(tr("Mode collapse"), warnings))
    return found


def _score_table(scorer: SampleScorer, val: Any) -> Section:
    real = scorer.real_features(scorer.encoder.domains(val)[0])
    caption = tr(
        "{count:,} pictures of each kind are compared with {val_count:,} validation pictures, in the "
        "features of {judge}. The distance is not FID, and can be compared only with others from this judge "
        "and these counts. Precision is the share of the samples that lie near a real picture, and recall is "
        "the reverse. Variety is how far apart the samples lie, with real pictures as 1.",
        count=len(scorer.samples[0]),
        val_count=len(real),
        judge=scorer.encoder.judge.config.name,
    )
    metrics = next(iter(scorer.table.values()))
    columns = [tr("pictures"), *(metric.replace("_", " ") for metric in metrics)]
    cells = [[tr(name), *scores.values()] for name, scores in scorer.table.items()]
    return Table(tr("Beside real pictures and noise"), columns, cells, caption=caption)


def rows(title: str, images: Sequence[Pixels], caption: str) -> Section:
    """Rows of images, which must be of equal length."""
    return Strips(title, [(_enlarged_png(images), "")], caption=caption)


def grid(title: str, domains: Sequence[Pixels], caption: str) -> Section:
    """Many images of each domain. The domains take turns, row by row."""
    starts = range(0, len(domains[0]), _COLUMNS)
    return rows(title, [images[start : start + _COLUMNS] for start in starts for images in domains], caption)


def labelled_rows(title: str, images: Mapping[str, Pixels], caption: str) -> Section:
    """Rows of images, each with a label."""
    return Strips(title, [(_enlarged_png([row]), label) for label, row in images.items()], caption=caption)


def nearest_images(samples: Sequence[Pixels], real: Sequence[Decoded]) -> Section:
    """Each domain's samples above their nearest training images. This shows whether the model has memorised them."""
    most = _MOST_BYTES_SEARCHED // samples[0][0].size
    among = tr(", among the first {most:,}", most=most) if any(len(images.labels) > most for images in real) else ""
    nearest = [_nearest(pixels, images, most) for pixels, images in zip(samples, real, strict=True)]
    caption = tr(
        "Under each sample is the closest training picture, pixel by pixel{among}. It should not be a copy.",
        among=among,
    )
    pairs = {tr("samples"): np.concatenate(samples), tr("nearest"): np.concatenate(nearest)}
    return labelled_rows(tr("Nearest training pictures"), pairs, caption)


def _nearest(samples: Pixels, real: Decoded, most: int) -> Pixels:
    queries = torch.tensor(samples).flatten(1).float()
    searched = min(len(real.labels), most)
    block_size = _BYTES_SEARCHED_AT_ONCE // samples[0].size
    distances = []
    for start in range(0, searched, block_size):
        block = np.ascontiguousarray(real.pixels[start : min(start + block_size, searched)], np.float32)
        distances.append(torch.cdist(queries, torch.from_numpy(block).flatten(1)))
    return real.pixels[torch.cat(distances, dim=1).argmin(1).numpy()]


def _enlarged_png(images: Sequence[Pixels]) -> bytes:
    """Tile the rows of images, and enlarge them by a whole factor to about the width of the page."""
    columns = len(images[0])
    tiles = torch.tensor(np.concatenate(images)).permute(0, 3, 1, 2) / 255
    pixels = tiled(tiles, columns)
    tile_width = tiles.size(3) + 1
    factor = max(_PAGE_WIDTH // (max(columns, 8) * tile_width), 1)
    return png(pixels, pixels.shape[1] * factor, pixels.shape[0] * factor)
