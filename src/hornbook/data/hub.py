"""Models published by others: a Hugging Face hub id, or a folder laid out like one."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data.folders import is_on_disk
from hornbook.errors import HornbookError
from hornbook.files import as_path, opening, parse_json, read_text, reading_saved, require_empty, write
from hornbook.i18n import tr

if TYPE_CHECKING:
    from torch import Tensor

Arrays = dict[str, NDArray[Any]]

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json", "vocab.txt", "added_tokens.json"]
_CHAT_FILES = ["generation_config.json", "special_tokens_map.json", "chat_template.jinja"]
_ENCODER_FILES = ["modules.json", "1_Pooling/config.json", "sentence_bert_config.json"]  # of a sentence encoder
_INDEX = "model.safetensors.index.json"  # of weights that are in several files
_SHARD = re.compile(r"model[\w.-]*\.safetensors", re.ASCII)
_SMALL_FILES = [*_TOKENIZER_FILES, *_CHAT_FILES, *_ENCODER_FILES, _INDEX]
_FILES = ["config.json", *_SMALL_FILES, "model.safetensors", "model*-of-*.safetensors"]  # no pickle and no Python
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


def locate(reference: str | Path) -> Path:
    """The local file or folder that a reference names, downloaded first if it is a hub id."""
    path = as_path(reference)
    if is_on_disk(path):
        return path
    # A mistyped run under an existing folder, such as runs/gpt-9, is not sent to the hub.
    if not isinstance(reference, str) or not _HUB_ID.fullmatch(reference) or is_on_disk(path.parent):
        raise HornbookError(tr("{reference}: no such run, file or folder.", reference=reference))

    for fetch in (_from_cache, _by_listing, _by_names):
        try:
            folder = fetch(reference)
        except Exception as error:  # the client raises its HTTP library's errors as well as its own
            reason = type(error).__name__
            continue
        if all(path.exists() for path in _weight_files(folder)) and (fetch is not _from_cache or _is_whole(folder)):
            return folder
        reason = tr("it has no model.safetensors")
    raise HornbookError(
        tr(
            "{reference} is not a folder here, and could not be fetched from the hub ({reason}).",
            reference=reference,
            reason=reason,
        )
    )


def is_cached(name: str) -> bool:
    """Whether `locate` would find all of this hub id on the disk, and so would not ask the network."""
    try:
        folder = _from_cache(name)
        return all(path.exists() for path in _weight_files(folder)) and _is_whole(folder)
    except (OSError, HornbookError):
        return False


def _from_cache(name: str) -> Path:
    return _by_listing(name, offline=True)


def _by_listing(name: str, offline: bool = False) -> Path:
    import huggingface_hub

    return Path(huggingface_hub.snapshot_download(name, allow_patterns=_FILES, local_files_only=offline))


def _by_names(name: str) -> Path:
    """A mirror may serve a model's files and not their list. The weights come last, as a sign that the rest is here."""
    from huggingface_hub import errors, hf_hub_download

    folder = Path(hf_hub_download(name, "config.json")).parent
    for file in _SMALL_FILES:
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(name, file)
    for path in _weight_files(folder):
        hf_hub_download(name, path.name)
    return folder


def _weight_files(folder: Path) -> list[Path]:
    """model.safetensors, or else the shards that the index names. They must be in the folder itself."""
    if (folder / "model.safetensors").exists() or not (folder / _INDEX).exists():
        return [folder / "model.safetensors"]
    with reading_saved(folder / _INDEX):
        names = sorted(set(read_config(folder, _INDEX)["weight_map"].values()))
        if not all(map(_SHARD.fullmatch, names)):
            raise ValueError(tr("it names a file that is not a shard of the model"))
    return [folder / name for name in names]


def _is_whole(folder: Path) -> bool:
    """Whether the cache has every file, which it may not after a broken download. timm's models have no tokenizer."""
    if not (folder / "config.json").exists():
        return False
    present = {name for name in _TOKENIZER_FILES if (folder / name).exists()}
    has_tokenizer = "tokenizer_config.json" in present and bool(present & {"tokenizer.json", "vocab.txt"})
    return has_tokenizer or "model_type" not in read_config(folder)


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    """Read one of a published model's JSON files."""
    path = folder / name
    config = parse_json(read_text(path, "utf-8"), path)
    if not isinstance(config, dict):
        raise HornbookError(tr("{path} is not the configuration of a model.", path=path))
    return config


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
    if config.get("problem_type") == "multi_label_classification":
        return tr("This model gives several labels to a text, and Hornbook gives one. It can serve as --weights.")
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
    """The weights in the type in which they are stored. They are mapped from their files, and take no memory yet."""
    import safetensors.torch

    tensors: dict[str, Tensor] = {}
    for path in _weight_files(folder):
        with reading_saved(path):
            tensors |= safetensors.torch.load_file(opening(path))
    return tensors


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
    return str(config.get("model_type") or config.get("architecture"))
