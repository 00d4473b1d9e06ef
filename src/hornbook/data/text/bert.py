"""BERT in the layout of the transformers library, to and from Hornbook's `BERT` and its heads."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.hub import (
    PLAIN_TRANSFORMER,
    Arrays,
    read_config,
    read_tensors,
    reading_published,
    require_assumed,
    require_tied,
    size,
    write_published,
)
from hornbook.data.tokens.wordpiece import WordPieceTokenizer
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_SIZES = {
    "context": "max_position_embeddings",
    "layers": "num_hidden_layers",
    "heads": "num_attention_heads",
    "width": "hidden_size",
    "d_ff": "intermediate_size",
}
_RANGES = {"context": (8, 1 << 16), "layers": (1, 256)}
_ASSUMED = {
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-12,
    "type_vocab_size": 2,
    "position_embedding_type": "absolute",
    "is_decoder": False,
    "is_causal": False,
    **PLAIN_TRANSFORMER,
}
_NAMES = {
    "body.tokens": "bert.embeddings.word_embeddings",
    "body.positions": "bert.embeddings.position_embeddings",
    "body.segments": "bert.embeddings.token_type_embeddings",
    "body.norm": "bert.embeddings.LayerNorm",
    "body.blocks": "bert.encoder.layer",
    "attention.out": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "feed_forward.linear1": "intermediate.dense",
    "feed_forward.linear2": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
    "pool.0": "bert.pooler.dense",
    "transform.0": "cls.predictions.transform.dense",
    "transform.2": "cls.predictions.transform.LayerNorm",
    "word_bias": "cls.predictions.bias",
    "next_head": "cls.seq_relationship",
    "head": "classifier",
}
_OURS = re.compile("|".join(map(re.escape, _NAMES)))


def _their_names(name: str) -> list[str]:
    """The names in transformers of one of our tensors. It has separate tensors for queries, keys and values."""
    name = _OURS.sub(lambda match: _NAMES[match[0]], name)
    return [name.replace("qkv", f"self.{part}") for part in ("query", "key", "value")] if "qkv" in name else [name]


def read_bert_sizes(folder: Path) -> dict[str, Any]:
    """Read the arguments of `BERT`."""
    config = read_config(folder)
    require_assumed(folder, config, _ASSUMED)
    with reading_published(folder, tr("a BERT")):
        sizes = _SIZES | {"vocab_size": "vocab_size"}
        return {ours: size(theirs, config[theirs], *_RANGES.get(ours, ())) for ours, theirs in sizes.items()}


def read_bert(folder: Path, names: Iterable[str]) -> Arrays:
    """Read those of the named tensors that the folder has. Many BERTs are published without a head or a pooler."""
    stored = {
        name.removeprefix("bert.").replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias"): array
        for name, array in read_tensors(folder).items()
    }
    require_tied(folder, stored, "cls.predictions.decoder.weight", "embeddings.word_embeddings.weight")
    weights = {}
    for name in names:
        parts = [part.removeprefix("bert.") for part in _their_names(name)]
        if all(part in stored for part in parts):
            weights[name] = stored[parts[0]] if len(parts) == 1 else np.concatenate([stored[part] for part in parts])
        elif name.startswith("body."):
            raise HornbookError(
                tr("{folder} is not a BERT that Hornbook can read: {parts} is missing.", folder=folder, parts=parts[0])
            )
    return weights


def write_bert(
    folder: Path,
    kind: str,
    settings: dict[str, Any],
    weights: Arrays,
    tokenizer: WordPieceTokenizer,
    labels: Sequence[str] = (),
) -> None:
    """Write a folder for transformers. `kind` is its class that takes these weights, such as BertForPreTraining."""
    config = {theirs: settings[ours] for ours, theirs in _SIZES.items()} | {
        "model_type": "bert",
        "architectures": [kind],
        "vocab_size": len(weights["body.tokens.weight"]),
        "pad_token_id": tokenizer.pad,
    }
    tensors: Arrays = {}
    for name, array in weights.items():
        parts = _their_names(name)
        tensors |= dict(zip(parts, np.split(array, len(parts)), strict=True))
    tokenizer_config: dict[str, Any] = {f"{role}_token": token for role, token in tokenizer.spelling.items()}
    tokenizer_config["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    tokenizer_config["model_max_length"] = settings["context"]
    write_published(folder, config, tensors, tokenizer.to_json(), tokenizer_config, labels)
