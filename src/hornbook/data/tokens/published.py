"""The tokenizer of a published BERT or GPT-2, put together as the transformers library does it.

That library takes only the vocabulary from tokenizer.json, and the rules for cutting a text from tokenizer_config.json.
So where the two disagree, the second counts. A folder that has no such file is read by tokenizer.json alone.
A Llama's or a Qwen's is always read by tokenizer.json, which has all its rules.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers

from hornbook.data.hub import read_config, reading_published, require_assumed
from hornbook.data.tokens import Tokenizer, read_tokenizer
from hornbook.data.tokens.bpe import BPETokenizer
from hornbook.data.tokens.wordpiece import SPECIAL, WordPieceTokenizer, bert_tokenizer
from hornbook.errors import HornbookError
from hornbook.files import reading_saved
from hornbook.i18n import tr

Config = Mapping[str, Any]

_AS_SAVED = ("PreTrainedTokenizer", "TokenizersBackend")  # the classes that take all from tokenizer.json
_LIKE_BERT = ("BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer")
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def read_bert_tokenizer(folder: Path, vocab_size: int) -> WordPieceTokenizer:
    """Read the tokenizer of a BERT that has `vocab_size` embeddings."""
    config = _tokenizer_config(folder, _LIKE_BERT)
    if config is None:
        return WordPieceTokenizer.read(folder / "tokenizer.json", vocab_size)
    with reading_published(folder, tr("a BERT")):
        for role, token in SPECIAL.items():
            given = config.get(f"{role}_token") or token
            content = given if isinstance(given, str) else given["content"]
            if content != token:
                raise ValueError(tr("its {role}_token is not {token}", role=role, token=token))
        normalizer = normalizers.BertNormalizer(
            lowercase=config.get("do_lower_case", True),
            strip_accents=config.get("strip_accents"),  # None follows lowercase
            handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        )
    saved = _read_json(folder) if (folder / "tokenizer.json").exists() else None
    if not saved and not (folder / "vocab.txt").exists():
        raise HornbookError(tr("{folder} has no tokenizer: it needs tokenizer.json or vocab.txt.", folder=folder))
    with reading_saved(folder / ("tokenizer.json" if saved else "vocab.txt")) as path:
        vocabulary = saved.get_vocab(with_added_tokens=False) if saved else _read_vocabulary(path)
        tokenizer = bert_tokenizer(vocabulary)
        tokenizer.normalizer = normalizer
        tokenizer.add_tokens(_added_tokens(folder, config, saved))
        tokenizer.add_special_tokens([token for token in SPECIAL.values() if token in vocabulary])
        result = WordPieceTokenizer(tokenizer)
    result.check_size(path, vocab_size)
    return result


def read_gpt2_tokenizer(folder: Path) -> Tokenizer:
    """Read the tokenizer of a GPT-2. Texts are encoded in chunks, so one that adds tokens to each text is refused."""
    config = _tokenizer_config(folder, ("GPT2Tokenizer",))
    saved = _read_json(folder)
    with reading_published(folder, tr("a GPT-2")):
        if saved.post_processor and saved.post_processor.num_special_tokens_to_add(False):
            raise ValueError(tr("its tokenizer adds special tokens to each text"))
    if config is None:
        return read_tokenizer(folder / "tokenizer.json")
    require_assumed(folder, config, {"add_prefix_space": False})
    with reading_saved(folder / "tokenizer.json"):
        tokenizer = tokenizers.Tokenizer(saved.model)
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        tokenizer.add_tokens(_added_tokens(folder, config, saved))
        return BPETokenizer(tokenizer)


def read_llama_tokenizer(folder: Path, vocab_size: int) -> Tokenizer:
    """Read the tokenizer of a model that has `vocab_size` embeddings. Those that no token has get a placeholder."""
    has_config = (folder / "tokenizer_config.json").exists()
    config = read_config(folder, "tokenizer_config.json") if has_config else {}
    tokenizer = _read_json(folder)
    if isinstance(tokenizer.model, models.WordLevel):  # Hornbook's own, of characters or words
        return read_tokenizer(folder / "tokenizer.json")
    with reading_saved(folder / "tokenizer.json"):
        tokenizer.add_tokens(_added_tokens(folder, config, tokenizer))
        unused = range(tokenizer.get_vocab_size(), vocab_size)
        tokenizer.add_special_tokens([f"<|unused_{number}|>" for number in unused])
        if tokenizer.get_vocab_size() != vocab_size:
            raise ValueError(tr("it has more tokens than the model has embeddings"))
        return BPETokenizer(tokenizer)


def _tokenizer_config(folder: Path, classes: tuple[str, ...]) -> Config | None:
    """The config of a tokenizer of one of these classes, or None if tokenizer.json alone describes it."""
    has_config = (folder / "tokenizer_config.json").exists()
    config = read_config(folder, "tokenizer_config.json") if has_config else {}
    name = config.get("tokenizer_class") or read_config(folder).get("tokenizer_class")
    require_assumed(folder, config, {"split_special_tokens": False})
    if name and str(name).removesuffix("Fast") in _AS_SAVED:
        return None
    if name and str(name).removesuffix("Fast") not in classes:
        raise HornbookError(
            tr("{folder}: a model with tokenizer_class = {name} is not supported.", folder=folder, name=name)
        )
    return config if has_config or not (folder / "tokenizer.json").exists() else None


def _read_json(folder: Path) -> tokenizers.Tokenizer:
    with reading_saved(folder / "tokenizer.json") as path:
        return tokenizers.Tokenizer.from_buffer(path.read_bytes())


def _read_vocabulary(path: Path) -> dict[str, int]:
    """A token's id is the number of its line. Only a line feed ends a line: Chinese BERTs have U+2028 as a token."""
    with path.open(encoding="utf-8-sig", newline="\n") as lines:
        return {line.rstrip("\r\n"): number for number, line in enumerate(lines)}


def _added_tokens(folder: Path, config: Config, saved: tokenizers.Tokenizer | None) -> list[tokenizers.AddedToken]:
    """The tokens that are matched whole before a text is cut, in the order of their ids."""
    added: dict[int, tokenizers.AddedToken] = {}
    if "added_tokens_decoder" in config:
        for number, token in config["added_tokens_decoder"].items():
            flags = {flag: token[flag] for flag in _FLAGS if flag in token}
            added[int(number)] = tokenizers.AddedToken(token["content"], **flags)
    else:
        if (folder / "added_tokens.json").exists():
            listed = read_config(folder, "added_tokens.json")
            added = {number: tokenizers.AddedToken(token) for token, number in listed.items()}
        added |= saved.get_added_tokens_decoder() if saved else {}
    return [added[number] for number in sorted(added)]
