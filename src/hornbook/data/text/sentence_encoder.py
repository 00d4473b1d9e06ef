"""What the folder of a sentence encoder adds to that of a BERT, in the layout of the sentence-transformers library."""

from pathlib import Path
from typing import TypedDict

from hornbook.data.hub import read_config, reading_published, size
from hornbook.files import parse_json, read_text
from hornbook.i18n import tr

_PIPELINES = (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
_POOLING = "1_Pooling"
_LIMITS = "sentence_bert_config.json"
_MODES = {"pooling_mode_cls_token": "cls", "pooling_mode_max_tokens": "max", "pooling_mode_mean_tokens": "mean"}


class Pooling(TypedDict):
    """How a text gets its one vector. These are arguments of `SentenceEncoder`."""

    pooling: str
    normalize: bool


def read_pooling(folder: Path) -> Pooling | None:
    """None for a plain BERT, and for an encoder that does more than pool and normalise, such as add a dense layer."""
    path = folder / "modules.json"
    if not path.exists():
        return None
    modules = parse_json(read_text(path, "utf-8"), path)
    with reading_published(folder, tr("a sentence encoder")):
        kinds = [module["type"].rpartition(".")[2] for module in modules]
        if kinds not in _PIPELINES or modules[1]["path"] != _POOLING:
            return None
    config = read_config(folder / _POOLING)
    flags = [_MODES.get(name) for name, is_on in config.items() if name.startswith("pooling_mode_") and is_on]
    modes = config.get("pooling_mode") or flags  # older releases have a flag for each mode
    mode = modes[0] if isinstance(modes, list) and len(modes) == 1 else modes
    if mode not in _MODES.values() or _limits(folder).get("do_lower_case"):
        return None
    return Pooling(pooling=str(mode), normalize="Normalize" in kinds)


def read_window(folder: Path, context: int) -> int:
    """The most tokens that the encoder is meant to read at once."""
    with reading_published(folder, tr("a sentence encoder")):
        return min(size("max_seq_length", _limits(folder).get("max_seq_length") or context, least=8), context)


def _limits(folder: Path) -> dict[str, object]:
    return read_config(folder, _LIMITS) if (folder / _LIMITS).exists() else {}
