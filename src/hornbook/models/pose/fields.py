"""Part affinity fields: making them from limbs, and scoring a line between two joints by them. See `openpose.py`.

Coordinates are in cells, counted from the top left corner of the map.
"""

import numpy as np

from hornbook.models.arrays import AnyArray, array_module
from hornbook.models.layers.bilinear import read_bilinear

AFFINITY_THRESHOLD = 0.1
"""A line must score higher than this to count as a limb."""

_LIMB_RADIUS = 1.0  # A field covers this many cells on each side of its limb.
_SAMPLES_PER_LINE = 10


def lengths_and_directions(lines: AnyArray) -> tuple[AnyArray, AnyArray]:
    """The lengths (...) and the unit vectors (..., 2) of lines (..., 2). A line of no length has the vector 0."""
    lengths = array_module(lines).linalg.vector_norm(lines, axis=-1)
    return lengths, lines / lengths[..., None].clip(min=1e-12)


def affinity_fields(starts: AnyArray, ends: AnyArray, is_labelled: AnyArray, rows: int, columns: int) -> AnyArray:
    """Make the fields (batch, 2 * limbs, rows, columns) of the limbs from `starts` to `ends` (batch, people, limbs, 2).

    Where the limbs of several people cross, their vectors are averaged.
    """
    xp = array_module(starts)
    lengths, directions = lengths_and_directions(ends - starts)
    length = lengths[..., None, None]
    unit_x = directions[..., 0, None, None]
    unit_y = directions[..., 1, None, None]
    x = xp.arange(columns, device=starts.device) + 0.5 - starts[..., 0, None, None]
    y = xp.arange(rows, device=starts.device)[:, None] + 0.5 - starts[..., 1, None, None]

    # Each cell's distance from the middle of the limb: along the limb, and across it.
    along = (x * unit_x - length / 2) + y * unit_y
    across = x * unit_y - y * unit_x
    exists = is_labelled[..., None, None] & (length > 0)
    half_length = xp.where(exists, (length + _LIMB_RADIUS) / 2, -1)
    on_limb = xp.asarray((abs(along) <= half_length) & (abs(across) <= _LIMB_RADIUS), dtype=xp.float32)

    totals = xp.stack([(on_limb * unit_x).sum(1), (on_limb * unit_y).sum(1)], 2)  # (batch, limbs, 2, rows, columns)
    people = on_limb.sum(1).clip(min=1)[:, :, None]
    return (totals / people).reshape(len(starts), 2 * starts.shape[2], rows, columns)


def line_alignments(fields: AnyArray, starts: AnyArray, ends: AnyArray) -> AnyArray:
    """At evenly spread points of each line, the dot product of the field and the line's direction.

    Args:
        fields: (limbs, 2, rows, columns).
        starts: (limbs, starts, 2).
        ends: (limbs, ends, 2).

    Returns:
        (limbs, starts, ends, samples), for the line from each candidate start of a limb to each candidate end.
    """
    lines = ends[:, None] - starts[:, :, None]  # (limbs, starts, ends, 2)
    fractions = array_module(lines).linspace(0, 1, _SAMPLES_PER_LINE, device=lines.device)[:, None]
    points = starts[:, :, None, None] + fractions * lines[..., None, :]
    _, directions = lengths_and_directions(lines)
    return (_read(fields, points) * directions[..., None, :]).sum(4)


def affinity_scores(fields: AnyArray, starts: AnyArray, ends: AnyArray) -> AnyArray:
    """Return E (limbs, starts, ends), which is the mean of `line_alignments` along each line.

    As in the authors' code, a line scores 0 if more than a fifth of it lies outside the field. Two joints at the same
    place have no direction between them, so they get a low score that still counts.
    """
    alignments = line_alignments(fields, starts, ends)
    stays_in_field = (alignments > AFFINITY_THRESHOLD / 2).sum(3) >= 0.8 * _SAMPLES_PER_LINE
    scores = alignments.mean(3) * stays_in_field
    lengths, _ = lengths_and_directions(ends[:, None] - starts[:, :, None])
    return array_module(scores).where(lengths < 0.5, scores.clip(min=2 * AFFINITY_THRESHOLD), scores)


def _read(fields: AnyArray, points: AnyArray) -> AnyArray:
    """Each limb's field at its own points (limbs, starts, ends, samples, 2), by bilinear interpolation."""
    if isinstance(fields, np.ndarray):
        vectors = [[read_bilinear(part, own) for part in field] for field, own in zip(fields, points, strict=True)]
        return np.moveaxis(np.array(vectors), 1, -1)

    from torch.nn import functional as F

    rows, columns = fields.shape[2:]
    grid = 2 * (points / points.new_tensor([columns, rows])).flatten(1, 2) - 1
    samples = F.grid_sample(fields, grid, padding_mode="border", align_corners=False)
    return samples.movedim(1, 3).reshape(points.shape)
