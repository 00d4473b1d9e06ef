"""Language modelling by counting n-grams."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hornbook.data.language.arpa import read_arpa, write_arpa
from hornbook.data.language.corpus import Corpus
from hornbook.data.tokens.base import Ids
from hornbook.data.tokens.words import WordTokenizer
from hornbook.engine.learner import Arrays, Learner, Metrics, OneStep
from hornbook.errors import HornbookError
from hornbook.files import reading_saved
from hornbook.i18n import tr
from hornbook.kernels.hash_table import KeyTable
from hornbook.kernels.ngram_tables import Level
from hornbook.models.language.ngram import NGram
from hornbook.tasks.common.outputs import Predictions, Request, Text
from hornbook.tasks.common.task import Task
from hornbook.tasks.language import scoring
from hornbook.tasks.language.encoder import CorpusEncoder
from hornbook.tasks.language.generation import NextLogits, continue_prompt
from hornbook.tasks.language.scoring import Floats
from hornbook.tasks.language.settings import NGramSettings, TokenFacts

if TYPE_CHECKING:
    from hornbook.report.page import Section

_COSTLY_VOCABULARY = 100_000  # tokens, each of which is scored for every token that is generated


class NGramLanguageModelling(Task[Corpus, NGramSettings, CorpusEncoder]):
    """An n-gram model, which can also be read from and written as an ARPA file. This task needs no torch."""

    baseline_name = scoring.BASELINE_NAME
    model: NGram

    @property
    def ranking(self) -> str:
        return scoring.RANKING

    # Training

    def prepare(self, train: Corpus) -> TokenFacts:
        return self.encoder.fit(train)

    def build(self) -> None:
        if self.settings.k is not None and self.settings.smoothing != "add-k":
            raise HornbookError(tr("k belongs to add-k smoothing: add --set smoothing=add-k."))
        tokenizer = self.encoder.tokenizer
        self.model = self.construct(vocab_size=len(tokenizer), end=tokenizer.end)

    def describe(self) -> str:
        return tr(
            "a {order}-gram model (smoothing: {smoothing})", order=self.model.order, smoothing=self.model.smoothing
        )

    def learner(self, train: Corpus, val: Corpus) -> Learner:
        return OneStep(lambda: self.model.fit(self.encoder.encode(train)))

    # Use

    def log_probs(self, ids: Ids, starts: Ids) -> Floats:
        """ln P of every token. The starts are not needed, since no n-gram reaches across the end of a text."""
        return self.model.log_probs(ids)

    def new_decoder(self) -> NextLogits:
        """Start on a new text, for generation."""
        history: list[int] = []

        def next_logits(tokens: Sequence[int]) -> Floats:
            history.extend(tokens)
            return self.model.next_log_probs(history)

        return next_logits

    def generate(self, request: Request) -> Text:
        request.refuse(self.setup.model, "label")
        return continue_prompt(self.new_decoder, self.encoder.tokenizer, request)

    def evaluate(self, data: Corpus) -> Metrics:
        return scoring.corpus_metrics(self.log_probs, self.encoder, data)

    def baseline(self, train: Corpus, val: Corpus) -> Metrics:
        return scoring.unigram_baseline(self.encoder, train, val)

    def shared_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return scoring.shared_vocabulary(given)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        return scoring.score_texts(self.log_probs, self.encoder, inputs, encoding)

    def sections(self, train: Corpus, val: Corpus) -> "list[Section]":
        from hornbook.tasks.language.report import sections

        is_brief = len(self.encoder.tokenizer) >= _COSTLY_VOCABULARY
        return sections(self.log_probs, self.generate, self.encoder, val, is_brief)

    # Saving and loading

    def weights(self) -> Arrays:
        arrays: Arrays = {}
        for n, level in enumerate(self.model.levels, start=1):
            arrays[f"{n}/keys"] = level.grams.keys
            arrays[f"{n}/log_prob"] = level.log_prob
            arrays[f"{n}/log_backoff"] = level.log_backoff
        return arrays

    def load_weights(self, weights: Arrays) -> None:
        if len(weights["1/keys"]) != self.model.vocab_size:
            raise HornbookError(tr("The saved weights do not fit this run's vocabulary."))
        self.model.levels = [
            Level(KeyTable(weights[f"{n}/keys"]), weights[f"{n}/log_prob"], weights[f"{n}/log_backoff"])
            for n in range(1, self.model.order + 1)
        ]

    def open_published(self, path: Path) -> None:
        self.model, vocabulary = read_arpa(path)
        self.settings.order = self.model.order
        with reading_saved(path):
            self.encoder.use(WordTokenizer(vocabulary))

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return {"arpa": lambda path: write_arpa(self.model, self.encoder.tokenizer.vocabulary, path)}
