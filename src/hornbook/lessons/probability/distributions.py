"""Reading a discrete distribution from the student's numbers."""

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.lessons.latex import rounded


def distribution(name: str, weights: Array) -> Array:
    """Counts are divided by their sum. Probabilities must add up to 1, apart from rounding such as 0.33 for 1/3."""
    total = weights.sum()
    if (weights < 0).any() or total == 0:
        raise HornbookError(tr("{name} is a distribution: no number may be negative, and not all 0.", name=name))
    if (weights % 1).any() and abs(total - 1) > 0.015:
        raise HornbookError(
            tr(
                "The probabilities of {name} add up to {total}, not 1. Mend them, or give whole counts.",
                name=name,
                total=rounded(total),
            )
        )
    return weights / total
