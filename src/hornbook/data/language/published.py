"""A GPT as transformers saves it, whichever its family: the network, the tokenizer and the special tokens."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from hornbook.data.hub import Arrays, read_config, reading_published, write_published
from hornbook.data.language.gpt2 import as_gpt2, read_gpt2, unlike_gpt2
from hornbook.data.language.llama import FAMILIES, as_llama, family_of, read_llama
from hornbook.data.tokens import Tokenizer
from hornbook.data.tokens.published import read_gpt2_tokenizer, read_llama_tokenizer
from hornbook.errors import HornbookError
from hornbook.files import read_text
from hornbook.i18n import tr

_ROLES = ("bos_token", "eos_token", "pad_token", "unk_token")


class Special(TypedDict):
    """How a published model marks the parts of a text. A run keeps this in its schema."""

    tokens: dict[str, str]
    """By their roles, such as `eos_token`."""
    eos_ids: list[int]
    """The tokens at which generating stops."""
    chat_template: str | None


class PublishedGPT(NamedTuple):
    """`shape` has the arguments of `GPT`. A plain GPT-2 has nothing `special`."""

    shape: dict[str, Any]
    weights: dict[str, Any]
    tokenizer: Tokenizer
    special: Special | None


def read_gpt(folder: Path) -> PublishedGPT:
    """Read a language model or a classifier, whose head is among the weights as `head.weight`."""
    weights: dict[str, Any]
    is_llama = str(read_config(folder).get("model_type")) in FAMILIES
    if not (folder / "tokenizer.json").exists():
        raise HornbookError(tr("{folder} has no tokenizer.json, which Hornbook needs for a GPT.", folder=folder))
    if is_llama:
        shape, weights = read_llama(folder)
        tokenizer = read_llama_tokenizer(folder, len(weights["tokens.weight"]))
    else:
        tokenizer = read_gpt2_tokenizer(folder)
        shape, weights = read_gpt2(folder)
    with reading_published(folder, tr("a GPT")):
        special = _read_special(folder, tokenizer)
    has_own_format = tokenizer.kind == "bpe" and (special["chat_template"] or (is_llama and special["eos_ids"]))
    return PublishedGPT(shape, weights, tokenizer, special if has_own_format else None)


def _read_special(folder: Path, tokenizer: Tokenizer) -> Special:
    def optional(name: str) -> dict[str, Any]:
        return read_config(folder, name) if (folder / name).exists() else {}

    config = optional("tokenizer_config.json")
    named = optional("special_tokens_map.json") | {role: token for role, token in config.items() if token}
    given = {role: named[role] for role in _ROLES if named.get(role)}
    tokens = {role: token if isinstance(token, str) else str(token["content"]) for role, token in given.items()}

    listed = optional("generation_config.json").get("eos_token_id", read_config(folder).get("eos_token_id"))
    ids = listed if isinstance(listed, list) else [listed]
    if tokens.get("eos_token") in tokenizer.vocabulary:
        ids = [tokenizer.vocabulary.index(tokens["eos_token"]), *ids]
    eos_ids = [number for number in dict.fromkeys(ids) if type(number) is int and 0 <= number < len(tokenizer)]

    template = config.get("chat_template")
    if (folder / "chat_template.jinja").exists():
        template = read_text(folder / "chat_template.jinja", "utf-8")
    elif isinstance(template, list):
        template = {each["name"]: each["template"] for each in template}["default"]
    return {"tokens": tokens, "eos_ids": eos_ids, "chat_template": str(template) if template else None}


def write_gpt(
    folder: Path,
    settings: Mapping[str, Any],
    weights: Arrays,
    tokenizer: str,
    special: Special | None = None,
    bos_id: int | None = None,
    labels: Sequence[str] = (),
) -> None:
    """Write a language model, or with `labels` a classifier, as the class of transformers that has its architecture."""
    weights = {name.removeprefix("body."): array for name, array in weights.items()}
    if family_of(settings):
        config, tensors = as_llama(settings, weights)
    elif differences := unlike_gpt2(settings):
        raise HornbookError(
            tr(
                "Only a GPT-2, a Llama or a Qwen can be exported. This GPT is none of them, with {settings}.",
                settings=", ".join(differences),
            )
        )
    else:
        config, tensors = as_gpt2(settings, weights)
    eos_ids = special["eos_ids"] if special else []
    config |= {"bos_token_id": bos_id, "eos_token_id": eos_ids[0] if len(eos_ids) == 1 else eos_ids or None}
    tokenizer_config = dict(special["tokens"]) if special else {}
    if special and special["chat_template"]:
        tokenizer_config["chat_template"] = special["chat_template"]
    write_published(folder, config, tensors, tokenizer, tokenizer_config, labels)
