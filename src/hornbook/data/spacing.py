"""Taking a few items from all over a sequence, the same ones every time."""

import numpy as np
from numpy.typing import NDArray


def spaced_indices(count: int, most: int) -> NDArray[np.int64]:
    """At most `most` indices below `count`, from the first to the last, at even spacing that is rounded down."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)
