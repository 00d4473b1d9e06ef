"""The settings of the models that classify and tag text, and of BERT's pre-training."""

import math
from dataclasses import dataclass
from typing import Literal

from hornbook.engine.settings import DescentSettings
from hornbook.settings import same_as, setting
from hornbook.tasks.common.settings import (
    ColumnSplitSettings,
    CorpusSplitSettings,
    ItemSplitSettings,
    MultiLabelSettings,
)
from hornbook.tasks.language.settings import (
    FineTuningSettings,
    Gate,
    GPTFineTuningSettings,
    LSTMSettings,
    StackSettings,
    TextFacts,
    TransformerSettings,
)

Weighting = Literal["one-hot", "count", "tfidf", "ratio"]

# The data


class LabelledTextSettings(MultiLabelSettings, ColumnSplitSettings):
    """What a `LabelledTextReader` goes by."""

    text: str | None = setting("a table's column of texts, or several, written a+b; left out, the one with most words")
    target: str | None = setting("a table's column of labels, or several yes/no columns, written a+b")


class TaggedTextSettings(ItemSplitSettings):
    """What a `TaggedTextReader` goes by."""

    target: str | None = setting("the column of tags: its number, or its name in CoNLL-U or in JSON")


class WordSettings(LabelledTextSettings):
    """For a classifier that reads words or characters, with no subword tokenizer."""

    tokens: Literal["word", "char"] = setting("what a text is cut into; left out, Chinese goes by characters")


# Bags of words


class BagSettings(WordSettings):
    """The arguments of `BagOfWords`."""

    ngrams: int = setting(
        "the longest n-gram that is a feature; 1 is a plain bag of words", default=2, least=1, most=8, architecture=True
    )
    weighting: Weighting = setting(
        "of a feature: whether it occurs, how often, TF-IDF, or the log-count ratio between the classes",
        architecture=True,
    )
    min_count: int = setting("an n-gram that occurs less often than this is left out", least=1, architecture=True)
    max_vocab: int = setting("the most features in the vocabulary", least=2, architecture=True)


class LinearBagSettings(BagSettings):
    """For `bow`."""

    C: float = setting("the inverse of the strength of the L2 regularization", architecture=True)
    class_weight: Literal["balanced"] | None = setting(
        "`balanced` makes rare classes count for as much", architecture=True
    )


class NaiveBayesBagSettings(BagSettings):
    """For `naive-bayes`."""

    weighting: Weighting = same_as(BagSettings, "weighting", default="one-hot")
    smoothing: float = setting("added to each count; 1 is Laplace smoothing", default=1.0, architecture=True)


@dataclass(frozen=True)
class BagFacts:
    """The number of `classes`, and of `characters` in all the training texts, and whether a text has several labels."""

    classes: int
    characters: int
    is_multi_label: bool = False


# Recurrent networks


class RecurrentSettings(DescentSettings, StackSettings):
    """For a `RecurrentClassifier` and its lexicon."""

    dim: int = setting("the size of a word's embedding", least=1, most=1024, architecture=True)
    width: int = same_as(StackSettings, "width", help="the size of the hidden state, in each direction", most=math.inf)
    bidirectional: bool = setting("read backwards as well as forwards", default=True, architecture=True)
    word_dropout: float = setting(
        "the share of words known only by their spelling in training", most=1, architecture=True
    )
    min_count: int = setting("a word or a part of one that occurs less often than this is unknown", default=2, least=1)
    max_vocab: int = setting("the most embeddings in the vocabulary", default=50_000, least=2)


class RNNClassifySettings(WordSettings, RecurrentSettings):
    """For `rnn` as a classifier."""

    max_length: int = setting("the most tokens read at once; a longer text is read in parts", default=400, least=2)


class RNNTagSettings(TaggedTextSettings, RecurrentSettings):
    """For `rnn` as a tagger."""


class LSTMClassifySettings(RNNClassifySettings):
    """For `lstm` as a classifier."""

    gate: Gate = same_as(LSTMSettings, "gate")


class LSTMTagSettings(RNNTagSettings):
    """For `lstm` as a tagger."""

    gate: Gate = same_as(LSTMSettings, "gate")


# Transformers


class BERTSettings(FineTuningSettings):
    """For a BERT and its WordPiece tokenizer, at any task."""

    context: int = same_as(TransformerSettings, "context", least=8)
    d_ff: int | None = setting("the hidden width of each block's feed-forward network", least=1, architecture=True)
    max_vocab: int = setting("the most word pieces, though every character is kept", least=3)
    min_count: int | None = setting("word pieces that occur together less often than this are not merged", least=1)

    @property
    def block_parameters(self) -> int:
        d_ff = self.d_ff or 4 * self.width
        return self.layers * self.width * (4 * self.width + 2 * d_ff)


class BERTPretrainSettings(CorpusSplitSettings, BERTSettings):
    """For pre-training."""


class BERTClassifySettings(LabelledTextSettings, BERTSettings):
    """For `bert` as a classifier."""

    echo: float | None = setting(
        "with every layer frozen: how many times kept features are used for each text that is read", least=1
    )

    @property
    def is_probe(self) -> bool:
        """Whether every layer is frozen, so that only a linear head learns."""
        return self.is_set("layers") and self.frozen == self.layers

    @property
    def asks_for_fine_tuning(self) -> bool:
        """A user who chooses a learning rate or an optimizer has fine-tuning in mind, and not a linear head."""
        return self.is_set("lr") or self.is_set("optimizer")


@dataclass(frozen=True)
class BERTFacts(TextFacts):
    """With `has_head`, the model of --weights has been fine-tuned to classify already."""

    has_head: bool


class BERTTagSettings(TaggedTextSettings, BERTSettings):
    """For `bert` as a tagger."""


class GPTClassifySettings(LabelledTextSettings, GPTFineTuningSettings):
    """For `gpt` as a classifier."""
