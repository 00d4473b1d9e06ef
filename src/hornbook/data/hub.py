"""Reading and writing a folder that is laid out as a model on the Hugging Face hub is. `hub_cache.py` finds one."""

import json
import pickle
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hornbook.errors import HornbookError
from hornbook.files import opening, parse_json, read_text, reading_saved, require_empty, write
from hornbook.i18n import tr

if TYPE_CHECKING:
    from torch import Tensor

Arrays = dict[str, NDArray[Any]]

WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
"""The forms that weights come in, the best first. An index names the shards of weights that are in several files."""

_SHARD = re.compile(r"\w[\w.-]*\.(safetensors|bin)", re.ASCII)
_BERT_KEYS = {"hidden_size", "intermediate_size", "num_attention_heads", "num_hidden_layers", "type_vocab_size"}
GPT_CLASSIFIERS = tuple(f"{name}ForSequenceClassification" for name in ("GPT2", "Llama", "Mistral", "Qwen2", "Qwen3"))
_CLASSIFIERS = ("BertForSequenceClassification", "BertForTokenClassification", *GPT_CLASSIFIERS)

PLAIN_TRANSFORMER = {
    "add_cross_attention": False,
    "is_encoder_decoder": False,
    "tie_word_embeddings": True,
    "quantization_config": None,
    "auto_map": None,  # code of its own
}
"""What the configuration of a BERT and of a GPT-2 must both agree with."""


class MissingWeights(HornbookError):
    """A model has no weights, or not all of its shards. So it is while a download has brought only the small files."""

    def __init__(self, model: object, files: str = "model.safetensors, pytorch_model.bin") -> None:
        super().__init__(tr("{model} has no weights that Hornbook can read ({files}).", model=model, files=files))


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    """Read one of a published model's JSON files."""
    path = folder / name
    config = parse_json(read_text(path, "utf-8"), path)
    if not isinstance(config, dict):
        raise HornbookError(tr("{path} is not the configuration of a model.", path=path))
    return config


def model_type(config: Mapping[str, Any]) -> str | None:
    """transformers' name for the architecture. The first BERTs lack that setting, and are known by their others."""
    if config.get("model_type"):
        return str(config["model_type"])
    is_albert = "embedding_size" in config
    return "bert" if config.keys() >= _BERT_KEYS and not is_albert else None


def require_assumed(folder: Path, config: Mapping[str, Any], assumed: Mapping[str, Any]) -> None:
    """Refuse a variant of an architecture that our model would compute wrongly."""
    for key, value in assumed.items():
        if config.get(key, value) != value:
            raise HornbookError(
                tr(
                    "{folder}: a model with {key} = {config} is not supported.",
                    folder=folder,
                    key=key,
                    config=str(config[key])[:60],
                )
            )


def require_tied(folder: Path, stored: Arrays, output: str, embedding: str) -> None:
    """Refuse a model whose output matrix is not tied to its token embedding, since ours use one matrix for both."""
    if output in stored and not np.array_equal(stored[output], stored.get(embedding, ())):
        raise HornbookError(
            tr(
                "{folder}: a model whose {output} differs from its token embedding is not supported.",
                folder=folder,
                output=output,
            )
        )


def classifier_of(config: Mapping[str, Any]) -> str | None:
    """The name of the model's class in transformers, if it has a head that classifies texts or tokens."""
    architectures = config.get("architectures")
    if not isinstance(architectures, list):
        return None
    return next((name for name in _CLASSIFIERS if name in architectures), None)


def unusable_head(config: Mapping[str, Any]) -> str | None:
    """The reason why Hornbook cannot predict with a classifier's head, or None if it can."""
    if not classifier_of(config):
        return None
    labels = config.get("id2label")
    if config.get("problem_type") == "regression" or (isinstance(labels, dict) and len(labels) == 1):
        return tr("This model gives a score to a text, and not a class. It can serve as --weights.")
    return None


def read_classes(folder: Path, count: int) -> list[str]:
    """The names of a head's `count` classes. Where there are none, transformers calls them LABEL_0 and so on."""
    labels = read_config(folder).get("id2label") or {str(number): f"LABEL_{number}" for number in range(count)}
    with reading_published(folder, tr("a classifier")):
        if len(labels) != count:
            raise ValueError(
                tr("id2label names {named} classes, and its weights have {count}", named=len(labels), count=count)
            )
        return [str(labels[str(number)]) for number in range(count)]


@contextmanager
def reading_published(folder: Path, kind: str) -> Iterator[None]:
    """Inside this, a missing or ill-typed value of a configuration becomes a message for the user."""
    try:
        yield
    except (LookupError, ValueError, TypeError, AttributeError, OverflowError) as error:
        fault = tr("{error} is missing or unsupported", error=error) if isinstance(error, KeyError) else str(error)
        raise HornbookError(
            tr("{folder} is not {kind} that Hornbook can read: {fault}.", folder=folder, kind=kind, fault=fault[:200])
        ) from error


def size(name: str, value: object, least: int = 1, most: int = 1 << 24) -> int:
    """Check a size from a configuration before anything of that size is built."""
    if type(value) is not int or not least <= value <= most:
        raise ValueError(
            tr(
                "{name} in config.json must be a whole number from {least} to {most:,}",
                name=name,
                least=least,
                most=most,
            )
        )
    return value


def read_tensors(folder: Path) -> Arrays:
    """Read the weights as float32. They go through torch, since NumPy has no bf16."""
    return {name: tensor.float().numpy() for name, tensor in read_stored_tensors(folder).items()}


def read_stored_tensors(folder: Path) -> "dict[str, Tensor]":
    """The weights in the type in which they are stored. Those of safetensors are mapped, and take no memory yet."""
    import safetensors.torch

    tensors: dict[str, Tensor] = {}
    for path in weight_files(folder):
        with reading_saved(path):
            tensors |= _unpickled(path) if path.suffix == ".bin" else safetensors.torch.load_file(opening(path))
    return tensors


def weight_files(folder: Path) -> list[Path]:
    """The one file of a model's weights, or all of its shards."""
    first = next((folder / name for name in WEIGHTS if (folder / name).exists()), None)
    if first is None:
        raise MissingWeights(folder)
    names = shard_names(first) if first.suffix == ".json" else [first.name]
    if absent := [name for name in names if not (folder / name).exists()]:
        raise MissingWeights(folder, absent[0])
    return [folder / name for name in names]


def shard_names(index: Path) -> list[str]:
    """The files that an index names. They must be in its own folder."""
    with reading_saved(index):
        names = sorted(set(read_config(index.parent, index.name)["weight_map"].values()))
        if not all(map(_SHARD.fullmatch, names)):
            raise ValueError(tr("it names a file that is not a shard of the model"))
    return names


def _unpickled(path: Path) -> "dict[str, Tensor]":
    """A pickle can name any function to call. With `weights_only`, torch builds only tensors and plain containers."""
    import torch

    try:
        with path.open("rb") as file:
            stored = torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:  # torch's own message advises to run the code
        raise HornbookError(
            tr("{path} is damaged, or holds more than tensors. Hornbook runs no code from a model.", path=path)
        ) from error
    return {name: value.detach() for name, value in stored.items() if isinstance(name, str) and torch.is_tensor(value)}


def write_published(
    folder: Path,
    config: dict[str, Any],
    tensors: Arrays,
    tokenizer: str,
    tokenizer_config: dict[str, Any],
    labels: Sequence[str] = (),
) -> None:
    """Write a folder that transformers loads. `labels` are the classes of a classifier."""
    import safetensors.numpy

    require_empty(folder)
    if labels:
        id2label = dict(enumerate(labels))
        config = config | {"id2label": id2label, "label2id": {name: number for number, name in id2label.items()}}
    tensors = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    write(folder / "model.safetensors", safetensors.numpy.save(tensors, metadata={"format": "pt"}))
    write(folder / "tokenizer.json", tokenizer)
    write(
        folder / "tokenizer_config.json", json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"} | tokenizer_config)
    )
    write(folder / "config.json", json.dumps(config, indent=2))


def is_from_timm(path: Path) -> bool:
    """Whether this is the folder of a model that the timm library saved."""
    return path.is_dir() and {"architecture", "pretrained_cfg"} <= read_config(path).keys()


def format_of(path: Path) -> str:
    """What kind of model this is: a file's suffix, or the architecture that a folder's config.json names."""
    if path.is_file():
        return path.suffix.lower()
    if not (path / "config.json").exists():
        raise HornbookError(
            tr("{path} is not a run: it has no run.json, and no config.json of a published model.", path=path)
        )
    config = read_config(path)
    classifier = classifier_of(config)
    if classifier and not unusable_head(config):
        return classifier
    return str(model_type(config) or config.get("architecture"))
