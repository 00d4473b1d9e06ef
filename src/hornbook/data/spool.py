"""Joining arrays of unknown total size without holding them all in memory."""

import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

MAPPED_ABOVE = 64 << 20


def spool(parts: Iterable[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """One flat, read-only array: in memory up to MAPPED_ABOVE bytes, and mapped from a nameless file beyond that."""
    with tempfile.SpooledTemporaryFile(MAPPED_ABOVE) as file:
        for part in parts:
            file.write(np.ascontiguousarray(part, dtype).data)
        if file.tell() > MAPPED_ABOVE:
            file.flush()
            return np.memmap(file, dtype, mode="r")
        file.seek(0)
        return np.frombuffer(file.read(), dtype)
