"""Machine translation."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbook.data.notes import Notes
from hornbook.data.text.limits import note_count
from hornbook.data.text.lines import all_strings, gather
from hornbook.data.translation.pairs import Direction, Pairs, one_line, read_sources
from hornbook.data.translation.sentences import join_sentences, split_sentences
from hornbook.engine.learner import Metrics
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.translation.encoder import TextPairEncoder
from hornbook.tasks.translation.metrics import text_scores
from hornbook.tasks.translation.predictions import LinePredictions, skipping_blanks
from hornbook.tasks.translation.settings import TranslationSettings
from hornbook.tasks.translation.task import ConditionalGeneration

if TYPE_CHECKING:
    from hornbook.report.page import Section

_LEAST_CORRELATION = 0.5  # of their lengths, from which targets count as growing with their sources


class TranslationEncoder(TextPairEncoder[Pairs, TranslationSettings]):
    """If longer sources had longer targets in training, the schema holds `longest_source`, in tokens.

    A text beyond that length is translated sentence by sentence. If the lengths were unrelated, as they are for
    summaries, the outputs for its parts could not be joined, so it stays whole.
    """

    def source_texts(self, data: Pairs) -> list[str]:
        return data.sources

    def references(self, data: Pairs) -> list[list[str]]:
        return [[target] for target in data.targets]

    def fit(self, train: Pairs) -> TextFacts:
        self.settings.source, self.settings.target = train.sides
        facts = super().fit(train)
        examples = self.examples(train)
        sources = examples.source_lengths
        targets = examples.targets.lengths
        if np.ptp(sources) and np.ptp(targets) and np.corrcoef(sources, targets)[0, 1] > _LEAST_CORRELATION:
            self.schema["longest_source"] = int(np.quantile(sources, 0.999, method="higher"))  # ignoring outliers
        return facts

    def split_long_texts(self, texts: Sequence[str]) -> list[list[str]]:
        """The parts in which each text is translated."""
        if "longest_source" not in self.schema:
            return [[text] for text in texts]
        ids, starts = self.tokenizer.encode_lines(texts)
        lengths = np.diff(starts, append=len(ids))
        return [
            split_sentences(text, self._fits) if length > self.schema["longest_source"] else [text]
            for text, length in zip(texts, lengths, strict=True)
        ]

    def _fits(self, text: str) -> bool:
        return len(self.tokenizer.encode(text)) < self.settings.max_length


class Translation(ConditionalGeneration[Pairs, TranslationSettings, TranslationEncoder]):
    """It learns any mapping from one short text to another."""

    baseline_name = "the source, copied"

    def translate(self, texts: Sequence[str], notes: Notes) -> list[str]:
        """Translate texts, each of which is one line."""
        split_texts = self.encoder.split_long_texts(texts)
        count = sum(len(parts) > 1 for parts in split_texts)
        what = tr("sources are longer than those of training, so they are translated in parts.")
        note_count(notes, count, len(texts), what)
        sources = self.encoder.encode_sources([part for parts in split_texts for part in parts], notes)
        translations = iter(self.write(sources, notes))
        return [join_sentences(itertools.islice(translations, len(parts))) for parts in split_texts]

    def write_all(self, data: Pairs, notes: Notes) -> list[str]:
        return self.translate(data.sources, notes)

    def baseline(self, train: Pairs, val: Pairs) -> Metrics:
        return text_scores(val.sources, self.encoder.references(val))

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """A string is one text, and a Path holds many."""
        direction = Direction(self.settings.source, self.settings.target)
        texts = gather(inputs, encoding, lambda path, encoding: read_sources(path, direction, encoding))
        notes = Notes()
        translations = skipping_blanks(partial(self.translate, notes=notes), [one_line(text) for text in texts])
        return LinePredictions({"input": texts, "prediction": translations}, all_strings(inputs), notes)

    def sections(self, train: Pairs, val: Pairs) -> "list[Section]":
        from hornbook.tasks.translation.report import text_sections

        return text_sections(self.model, self.encoder, val, self.hypotheses)
