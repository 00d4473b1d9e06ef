"""From a run, a file, a folder or a Hugging Face hub id to its place on this computer."""

import re
from collections.abc import Callable
from pathlib import Path

from hornbook.data.folders import is_on_disk
from hornbook.data.hub import model_type, read_config, weight_files
from hornbook.errors import HornbookError, NotFound
from hornbook.files import as_path
from hornbook.i18n import tr

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def locate(reference: str | Path, open_model: Callable[[Path], object] | None = None) -> Path:
    """The local file or folder that a reference names, downloaded first if it is a hub id that is not cached.

    Args:
        reference: A path or a hub id.
        open_model: It is tried on a model's folder before the weights are fetched. If it raises a `HornbookError`
            other than `MissingWeights`, they are not.
    """
    path = as_path(reference)
    if is_on_disk(path):
        return path
    # A mistyped run under an existing folder, such as runs/gpt-9, is not sent to the hub.
    if not isinstance(reference, str) or not _is_hub_id(reference) or is_on_disk(path.parent):
        raise NotFound(tr("{reference}: no such run, file or folder.", reference=reference), reference)
    if folder := _cached(reference):
        return folder

    from hornbook.data.hub_client import fetch

    return fetch(reference, open_model)


def is_cached(name: str) -> bool:
    """Whether `locate` would find all of this hub id on the disk, and so would not ask the network."""
    return _cached(name) is not None


def _is_hub_id(name: str) -> bool:
    """The cache writes the slash of an id as two hyphens, so the hub allows none."""
    return bool(_HUB_ID.fullmatch(name)) and "--" not in name and ".." not in name


def _cached(name: str) -> Path | None:
    """The model's folder, unless a file is lacking. Another program may have fetched the weights alone."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
        weight_files(folder)
        if model_type(read_config(folder)) is None:  # timm's models have no tokenizer
            return folder
    except (OSError, ValueError, HornbookError):
        return None
    has_vocabulary = (folder / "tokenizer.json").exists() or (folder / "vocab.txt").exists()
    knows_rules = try_to_load_from_cache(name, "tokenizer_config.json") is not None  # it is there, or there is none
    return folder if has_vocabulary and knows_rules else None
