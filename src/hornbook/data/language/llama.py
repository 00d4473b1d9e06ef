"""Llama, Mistral, Qwen2 and Qwen3 in the layout of the transformers library, to and from Hornbook's `GPT`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hornbook.data.hub import Arrays, read_config, read_stored_tensors, reading_published, require_assumed, size
from hornbook.data.language.gpt2 import ACTIVATIONS, activation_named
from hornbook.i18n import tr

FAMILIES = {"llama": "Llama", "mistral": "Mistral", "qwen2": "Qwen2", "qwen3": "Qwen3"}
"""For each `model_type`, how the names of its classes begin."""

_LLAMA = {"positions": "rotary", "norm": "rms", "gated": True}
_LONGEST_CONTEXT = 1 << 16
_SIZES = {"layers": "num_hidden_layers", "heads": "num_attention_heads", "width": "hidden_size"}
_ASSUMED = {
    "use_sliding_window": False,
    "partial_rotary_factor": 1,
    "is_causal": True,
    "quantization_config": None,
    "auto_map": None,  # code of its own
}
_LLAMA3_ROPE = {"low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 8192}
_BLOCK = {
    "attention_norm": ["input_layernorm"],
    "attention.qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attention.q_norm": ["self_attn.q_norm"],
    "attention.k_norm": ["self_attn.k_norm"],
    "attention.out": ["self_attn.o_proj"],
    "feed_forward_norm": ["post_attention_layernorm"],
    "feed_forward.gate": ["mlp.gate_proj"],
    "feed_forward.linear1": ["mlp.up_proj"],
    "feed_forward.linear2": ["mlp.down_proj"],
}
_HEADS = {"output_tokens": ["lm_head"], "head": ["score"]}


def _modules(layers: int) -> dict[str, list[str]]:
    """For each of our modules that has weights, those of transformers that it joins, without their `model.`."""
    modules = {"tokens": ["embed_tokens"], "norm": ["norm"], **_HEADS}
    for n in range(layers):
        modules |= {f"blocks.{n}.{ours}": [f"layers.{n}.{name}" for name in names] for ours, names in _BLOCK.items()}
    return modules


def read_llama(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Read the arguments of `GPT`, and its weights in their stored type. A classifier's head is `head.weight`."""
    config = read_config(folder)
    require_assumed(folder, config, _ASSUMED)
    with reading_published(folder, tr("a Llama")):
        fixed = _rope(folder, config) | {"activation": activation_named(config.get("hidden_act", "silu"))}
    stored = {name.removeprefix("model."): tensor for name, tensor in read_stored_tensors(folder).items()}
    with reading_published(folder, tr("a Llama")):
        shape: dict[str, Any] = _shape(config, stored) | fixed
        weights = {}
        for ours, theirs in _modules(shape["layers"]).items():
            if not _has(ours, shape, is_classifier="score.weight" in stored):
                continue
            matrices = [stored[f"{name}.weight"] for name in theirs]
            weights[f"{ours}.weight"] = torch.cat(matrices) if len(matrices) > 1 else matrices[0]
            if _has_bias(ours, shape["bias"]):  # a Llama may have biases only in attention, or only in the rest
                zeros = [matrix.new_zeros(len(matrix)) for matrix in matrices]
                weights[f"{ours}.bias"] = torch.cat(list(map(stored.get, [f"{name}.bias" for name in theirs], zeros)))
    return shape, weights


def _shape(config: Mapping[str, Any], stored: Mapping[str, Tensor]) -> dict[str, Any]:
    """The sizes that the weights themselves show are taken from them."""
    kind = config["model_type"]
    shape: dict[str, Any] = {ours: size(theirs, config[theirs]) for ours, theirs in _SIZES.items()}
    embedding = stored["embed_tokens.weight"]
    head_width, rest = divmod(len(stored["layers.0.self_attn.q_proj.weight"]), shape["heads"])
    kv_heads = size("num_key_value_heads", config.get("num_key_value_heads") or shape["heads"])
    keys = len(stored["layers.0.self_attn.k_proj.weight"])
    if (
        rest
        or keys != kv_heads * head_width
        or embedding.shape[1:] != (shape["width"],)
        or shape["layers"] > len(stored)
    ):
        raise ValueError(tr("the sizes in config.json are not those of its weights"))

    context = min(size("max_position_embeddings", config.get("max_position_embeddings", 2048)), _LONGEST_CONTEXT)
    if kind == "mistral":  # a text no longer than the sliding window is read in the same way without it
        context = min(context, size("sliding_window", config.get("sliding_window", 4096) or context))
    has_biases = config.get("attention_bias") or config.get("mlp_bias")
    output = stored.get("lm_head.weight")
    says_tied = config.get("tie_word_embeddings", False) and (output is None or torch.equal(output, embedding))
    return shape | {
        **_LLAMA,
        "context": context,
        "kv_heads": kv_heads,
        "head_width": head_width,
        "d_ff": len(stored["layers.0.mlp.up_proj.weight"]),
        "bias": "qkv" if kind == "qwen2" else "all" if has_biases else "none",
        "qk_norm": kind == "qwen3",
        "tied": says_tied or "score.weight" in stored,
        "eps": float(config.get("rms_norm_eps", 1e-6)),
    }


def _rope(folder: Path, config: Mapping[str, Any]) -> dict[str, float]:
    """transformers 5 has these in `rope_parameters`, and earlier releases in `rope_theta` and `rope_scaling`."""
    rope = dict(config.get("rope_scaling") or config.get("rope_parameters") or {})
    rope.setdefault("rope_type", rope.get("type", "default"))
    is_llama3 = rope["rope_type"] == "llama3"
    require_assumed(folder, rope, _LLAMA3_ROPE if is_llama3 else {"rope_type": "default"})
    require_assumed(folder, rope, _ASSUMED)
    base = float(rope.get("rope_theta", config.get("rope_theta", 10_000)))
    return {"rope_base": base, "rope_factor": float(rope["factor"]) if is_llama3 else 1.0}


def _has(module: str, shape: Mapping[str, Any], is_classifier: bool) -> bool:
    if module.endswith(("q_norm", "k_norm")):
        return shape["qk_norm"]
    return {"output_tokens": not shape["tied"], "head": is_classifier}.get(module, True)


def _has_bias(module: str, bias: str) -> bool:
    is_linear = module.startswith("blocks.") and not module.endswith("norm")
    return {"all": is_linear, "qkv": module.endswith("qkv"), "none": False}[bias]


def family_of(settings: Mapping[str, Any]) -> str | None:
    """The `model_type` that has the architecture of a GPT with these settings, if one has."""
    if any(settings.get(name) != value for name, value in _LLAMA.items()):
        return None
    bias = settings.get("bias", "all")
    if settings.get("qk_norm"):
        return "qwen3" if bias == "none" else None
    return "qwen2" if bias == "qkv" else "llama"


def as_llama(settings: Mapping[str, Any], weights: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The config.json and the tensors of a GPT that has a `family_of`. With a `head.weight`, it is a classifier."""
    kind = family_of(settings)
    assert kind
    heads = settings["heads"]
    kv_heads = settings.get("kv_heads", heads)
    d = settings.get("head_width", settings["width"] // heads)
    is_classifier = "head.weight" in weights
    modules = _modules(settings["layers"])
    tensors: dict[str, Any] = {}
    for name, array in weights.items():
        module, _, suffix = name.rpartition(".")
        prefix = "" if module in _HEADS else "model."
        parts = np.split(array, [heads * d, (heads + kv_heads) * d]) if module.endswith("qkv") else [array]
        tensors |= {f"{prefix}{theirs}.{suffix}": part for theirs, part in zip(modules[module], parts, strict=True)}
    if is_classifier:
        tensors.pop("lm_head.weight", None)

    factor = settings.get("rope_factor", 1)
    has_biases = settings.get("bias", "all") == "all"
    config = {theirs: settings[ours] for ours, theirs in _SIZES.items()} | {
        "model_type": kind,
        "architectures": [FAMILIES[kind] + ("ForSequenceClassification" if is_classifier else "ForCausalLM")],
        "vocab_size": len(weights["tokens.weight"]),
        "max_position_embeddings": settings["context"],
        "num_key_value_heads": kv_heads,
        "head_dim": d,
        "intermediate_size": len(weights["blocks.0.feed_forward.linear1.weight"]),
        "hidden_act": ACTIVATIONS[settings["activation"]],
        "attention_bias": has_biases,
        "mlp_bias": has_biases,
        "tie_word_embeddings": settings.get("tied", True),
        "rms_norm_eps": settings.get("eps", 1e-5),
        "rope_theta": float(settings.get("rope_base", 10_000)),
        "rope_scaling": {"rope_type": "llama3", "factor": factor, **_LLAMA3_ROPE} if factor != 1 else None,
    }
    return config, tensors
