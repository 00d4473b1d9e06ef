"""WordPiece, BERT's tokenizer, by the tokenizers library: subwords, and each Chinese character on its own."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

from hornbook.data.language.corpus import Corpus
from hornbook.data.tokens.bpe import encode_each, training_sample, without_limits
from hornbook.errors import HornbookError
from hornbook.files import reading_saved
from hornbook.i18n import tr

SPECIAL = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
_SENTENCEPIECE = {"pad": "<pad>", "unk": "<unk>", "cls": "<s>", "sep": "</s>", "mask": "<mask>"}


class WordPieceTokenizer:
    """It cannot give a text back exactly, so it is not a `Tokenizer` of the kind that language models use.

    A multilingual BERT may have XLM-R's SentencePiece vocabulary instead. `spelling` has the special tokens by role.
    """

    def __init__(self, tokenizer: tokenizers.Tokenizer) -> None:
        self._tokenizer = without_limits(tokenizer)
        self._size = max(tokenizer.get_vocab().values()) + 1  # the ids may have gaps
        is_sentencepiece = all(tokenizer.token_to_id(token) is not None for token in _SENTENCEPIECE.values())
        self.spelling = _SENTENCEPIECE if is_sentencepiece and tokenizer.token_to_id("[CLS]") is None else SPECIAL
        ids = map(tokenizer.token_to_id, self.spelling.values())
        self.special: list[int] = [each for each in ids if each is not None]
        if len(self.special) < len(SPECIAL):
            raise HornbookError(
                tr("A BERT's tokenizer must have the tokens {values}.", values=", ".join(SPECIAL.values()))
            )
        self.pad, self.unknown, self.cls, self.sep, self.mask = self.special
        if self.spelling is _SENTENCEPIECE:  # so that an exported tokenizer joins two segments as Hornbook does
            self._tokenizer.post_processor = processors.BertProcessing(("</s>", self.sep), ("<s>", self.cls))

    @classmethod
    def fit(cls, corpus: Corpus, most: int, min_count: int) -> "WordPieceTokenizer":
        """Learn a lower-case vocabulary: every character, and merges of them up to `most` tokens."""

        def learn(size: int, first_tokens: list[str]) -> dict[str, int]:
            tokenizer = bert_tokenizer({})
            trainer = trainers.WordPieceTrainer(
                vocab_size=size, min_frequency=min_count, special_tokens=first_tokens, show_progress=False
            )
            tokenizer.train_from_iterator(training_sample(corpus), trainer)
            return tokenizer.get_vocab()

        # The library numbers the characters in a random order and breaks ties by number, so they are numbered here.
        characters = sorted(learn(0, []))
        tokenizer = bert_tokenizer(learn(most, [*SPECIAL.values(), *characters]))
        tokenizer.add_special_tokens(list(SPECIAL.values()))
        return cls(tokenizer)

    @classmethod
    def read(cls, path: Path, vocab_size: int) -> "WordPieceTokenizer":
        """Read the tokenizer.json of a model that has `vocab_size` embeddings."""
        with reading_saved(path):
            tokenizer = cls(tokenizers.Tokenizer.from_buffer(path.read_bytes()))
        tokenizer.check_size(path, vocab_size)
        return tokenizer

    def check_size(self, path: Path, vocab_size: int) -> None:
        """Refuse a tokenizer that has ids for which its model has no embedding."""
        if len(self) > vocab_size:
            raise HornbookError(tr("{path} has more tokens than its model. Restore it from a copy.", path=path))

    def to_json(self) -> str:
        """The content of its tokenizer.json."""
        return self._tokenizer.to_str()

    def encode_each(self, texts: Iterable[str]) -> list[list[int]]:
        """The token ids of each text, without the [CLS] before it and the [SEP] after it."""
        return encode_each(self._tokenizer, texts)

    def tokens(self, ids: Sequence[int]) -> list[str]:
        """The tokens as the vocabulary spells them. A subword that continues a word begins with ##."""
        return [self._tokenizer.id_to_token(int(number)) or self.spelling["unk"] for number in ids]

    def __len__(self) -> int:
        return self._size


def bert_tokenizer(vocabulary: dict[str, int]) -> tokenizers.Tokenizer:
    """Put together the steps of BERT's tokenizer around a vocabulary, which may still be empty."""
    tokenizer = tokenizers.Tokenizer(models.WordPiece(vocabulary, unk_token=SPECIAL["unk"]))
    tokenizer.normalizer = normalizers.BertNormalizer(strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    if vocabulary:
        sep = SPECIAL["sep"]
        cls = SPECIAL["cls"]
        tokenizer.post_processor = processors.BertProcessing((sep, vocabulary[sep]), (cls, vocabulary[cls]))
    return tokenizer
