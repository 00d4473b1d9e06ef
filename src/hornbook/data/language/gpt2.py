"""GPT-2 in the layout of the transformers library, to and from Hornbook's `GPT`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from hornbook.data.hub import (
    PLAIN_TRANSFORMER,
    Arrays,
    read_config,
    read_tensors,
    reading_published,
    require_assumed,
    require_tied,
    size,
)
from hornbook.i18n import tr

_SIZES = {"context": "n_positions", "layers": "n_layer", "heads": "n_head", "width": "n_embd"}
ACTIVATIONS = {"gelu-tanh": "gelu_new", "gelu": "gelu", "relu": "relu", "silu": "silu"}
_SAME_ACTIVATIONS = {"gelu_pytorch_tanh": "gelu-tanh", "gelu_fast": "gelu-tanh"}
_ASSUMED = {
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "is_causal": True,
    **PLAIN_TRANSFORMER,
}
_FIXED = {
    "positions": "learned",
    "norm": "layer",
    "gated": False,
    "bias": "all",
    "qk_norm": False,
    "tied": True,
    "eps": 1e-5,
}
_BLOCK = {
    "attention_norm": "ln_1",
    "attention.qkv": "attn.c_attn",
    "attention.out": "attn.c_proj",
    "feed_forward_norm": "ln_2",
    "feed_forward.linear1": "mlp.c_fc",
    "feed_forward.linear2": "mlp.c_proj",
}


def _names(layers: int) -> dict[str, str]:
    """For each of our tensors, its name in transformers."""
    modules = {"norm": "ln_f"}
    for n in range(layers):
        modules |= {f"blocks.{n}.{ours}": f"h.{n}.{theirs}" for ours, theirs in _BLOCK.items()}
    names = {}
    for ours, theirs in modules.items():
        names[f"{ours}.weight"] = f"{theirs}.weight"
        names[f"{ours}.bias"] = f"{theirs}.bias"
    return names | {"tokens.weight": "wte.weight", "positions.weight": "wpe.weight"}


def activation_named(name: str) -> str:
    """Our name for one of transformers' activation functions."""
    return ({theirs: ours for ours, theirs in ACTIVATIONS.items()} | _SAME_ACTIVATIONS)[name]


def _transposed(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """transformers stores a block's matrices as (inputs, outputs), the transpose of torch's."""
    return array.T if name.startswith("blocks.") else array


def read_gpt2(folder: Path) -> tuple[dict[str, Any], Arrays]:
    """Read the arguments of `GPT`, and its weights. A classifier's head is among them, as `head.weight`."""
    config = read_config(folder)
    require_assumed(folder, config, _ASSUMED)
    with reading_published(folder, tr("a GPT-2")):
        sizes: dict[str, Any] = {ours: size(theirs, config[theirs]) for ours, theirs in _SIZES.items()}
        if sizes["width"] % sizes["heads"]:
            raise ValueError(tr("n_head in config.json does not divide n_embd"))
        if config.get("n_inner") not in (None, 4 * sizes["width"]):
            raise ValueError(tr("n_inner in config.json is not four times n_embd"))
        sizes["activation"] = activation_named(config.get("activation_function", "gelu_new"))
    stored = {name.removeprefix("transformer."): array for name, array in read_tensors(folder).items()}
    require_tied(folder, stored, "lm_head.weight", "wte.weight")
    with reading_published(folder, tr("a GPT-2")):
        if stored["wpe.weight"].shape != (sizes["context"], sizes["width"]) or sizes["layers"] > len(stored):
            raise ValueError(tr("the sizes in config.json are not those of its weights"))
        weights = {ours: _transposed(ours, stored[theirs]) for ours, theirs in _names(sizes["layers"]).items()}
    if "score.weight" in stored:
        weights["head.weight"] = stored["score.weight"]
    return sizes, weights


def unlike_gpt2(settings: Mapping[str, Any]) -> list[str]:
    """Those of a GPT's settings that GPT-2's layout cannot express, each as `name=value`."""
    width = settings["width"]
    fixed = _FIXED | {"kv_heads": settings["heads"], "d_ff": 4 * width, "head_width": width // settings["heads"]}
    return [f"{name}={settings[name]}" for name, value in fixed.items() if settings.get(name, value) != value]


def as_gpt2(settings: Mapping[str, Any], weights: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The config.json and the tensors of a GPT that is not `unlike_gpt2`. With a `head.weight`, it is a classifier."""
    config = {theirs: settings[ours] for ours, theirs in _SIZES.items()} | {
        "model_type": "gpt2",
        "architectures": ["GPT2ForSequenceClassification" if "head.weight" in weights else "GPT2LMHeadModel"],
        "vocab_size": len(weights["tokens.weight"]),
        "activation_function": ACTIVATIONS[settings["activation"]],
    }
    names = {ours: f"transformer.{theirs}" for ours, theirs in _names(settings["layers"]).items()}
    names["head.weight"] = "score.weight"
    return config, {names[name]: _transposed(name, array) for name, array in weights.items()}
