"""Keeping Watson's index, its passages' vectors and its learnt weights in the cache, between one command and the next.

A source of documents has one file of each. The file begins with a checksum of its own body and of all that it was made
from. So a damaged file and an edited document are both seen, and the file is then overwritten. The body is
safetensors: arrays, and one piece of JSON.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from hornbook.data.cache import path_for, store

State = dict[str, Any]
"""Arrays, and values that JSON can hold, by name."""

_VERSION = 1
"""Raise this when the terms, the passages or the scores of the same documents change."""


def digest(*contents: object, files: Iterable[Path] = ()) -> str:
    """Return a hash of some plain data and some files, and of the versions of the code that turns them into terms."""
    versions = [_VERSION, *map(version, ("hornbook", "rjieba", "snowballstemmer"))]
    sha256 = hashlib.sha256(json.dumps([versions, contents]).encode())
    for file in files:
        sha256.update(file.read_bytes())
    return sha256.hexdigest()


def cached(source: str, kind: str, key: str, make: Callable[[], State]) -> State:
    """Return the "index", "vectors" or "weights" kept for a source under this key, or else make and keep them."""
    path = path_for("indexes", source, kind)
    with suppress(OSError):
        content = path.read_bytes()
        body = content[32:]
        if content[:32] == _checksum(key, body):
            arrays = load(body)
            return json.loads(arrays.pop("json").tobytes()) | arrays
    state = make()
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    text = json.dumps({name: value for name, value in state.items() if name not in arrays})
    body = save({**arrays, "json": np.frombuffer(text.encode(), np.uint8)})
    store(path, _checksum(key, body) + body)
    return state


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()
