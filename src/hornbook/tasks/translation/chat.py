"""Replying to a conversation, as if translating it (Vinyals and Le, "A Neural Conversational Model", 2015)."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from hornbook.data.language.dialogues import Dialogues
from hornbook.data.notes import Notes
from hornbook.data.text.limits import note_count
from hornbook.data.text.lines import all_strings
from hornbook.data.tokens.base import END
from hornbook.data.translation.pairs import one_line
from hornbook.engine.learner import Metrics
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions, Request
from hornbook.tasks.language.reader import read_unanswered
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.translation.encoder import TextPairEncoder
from hornbook.tasks.translation.metrics import text_scores
from hornbook.tasks.translation.predictions import LinePredictions, skipping_blanks
from hornbook.tasks.translation.settings import Seq2SeqSettings
from hornbook.tasks.translation.task import ConditionalGeneration

if TYPE_CHECKING:
    from hornbook.report.page import Section


class ExchangeEncoder(TextPairEncoder[Dialogues, Seq2SeqSettings]):
    """Each reply is a target, and the turns before it are its source.

    The schema holds `turns`, the most that came before any reply in training. No more than so many are ever read.
    """

    keeps_end = True

    def fit(self, train: Dialogues) -> TextFacts:
        most_that_fit = (self.settings.max_length + 1) // 2  # a turn has at least one token and a line end
        self.schema["turns"] = min(max(map(len, train.conversations)) - 1, most_that_fit)
        return super().fit(train)

    def source_texts(self, data: Dialogues) -> list[str]:
        return [self.source_text(turns) for turns, _ in data.exchanges(self.schema["turns"])]

    def source_text(self, turns: Sequence[str]) -> str:
        """The latest turns, each on a line."""
        return END.join(map(one_line, turns[-self.schema["turns"] :]))

    def references(self, data: Dialogues) -> list[list[str]]:
        return [[one_line(reply)] for turns in data.conversations for reply in turns[1::2]]

    def note_unread_turns(self, history_lengths: Sequence[int], notes: Notes) -> None:
        """Count the replies whose history is too long. A length is the number of turns before one reply."""
        most = self.schema["turns"]
        what = tr("replies follow more turns than training showed, so only the last {most:,} are read.", most=most)
        note_count(notes, sum(length > most for length in history_lengths), len(history_lengths), what)


class Seq2SeqChat(ConditionalGeneration[Dialogues, Seq2SeqSettings, ExchangeEncoder]):
    """A chatbot whose reply is one line, found by beam search."""

    baseline_name = "the commonest reply"

    @property
    def ranking(self) -> str:
        return "bits_per_byte"  # unlike the loss, it does not depend on the tokenizer

    @property
    def monitor(self) -> str | None:
        """A small chatbot is useful for the replies that it has memorised, which validation cannot see."""
        return super().monitor if self.stops_early else None

    def _answer(self, source_texts: Sequence[str], notes: Notes) -> list[str]:
        return self.write(self.encoder.encode_sources(source_texts, notes), notes)

    def write_all(self, data: Dialogues, notes: Notes) -> list[str]:
        history_lengths = [length for turns in data.conversations for length in range(1, len(turns), 2)]
        self.encoder.note_unread_turns(history_lengths, notes)
        return self._answer(self.encoder.source_texts(data), notes)

    def evaluate(self, data: Dialogues) -> Metrics:
        metrics = super().evaluate(data)
        ids = self.encoder.examples(data).targets.values
        bits = metrics["loss"] * len(ids) / math.log(2)
        utf8 = self.encoder.tokenizer.decode(ids.tolist()).encode()
        return metrics | {"bits_per_byte": bits / len(utf8)}

    def baseline(self, train: Dialogues, val: Dialogues) -> Metrics:
        counts = Counter(reply for (reply,) in self.encoder.references(train))
        commonest, _ = counts.most_common(1)[0]
        references = self.encoder.references(val)
        return text_scores([commonest] * len(references), references)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """A string is one prompt, and a Path holds prompts or conversations."""
        notes = Notes()
        conversations = read_unanswered(inputs, encoding, notes)
        self.encoder.note_unread_turns([len(turns) for turns in conversations], notes)
        sources = [self.encoder.source_text(turns) for turns in conversations]
        replies = skipping_blanks(partial(self._answer, notes=notes), sources)
        prompts = [turns[-1] for turns in conversations]
        return LinePredictions({"input": prompts, "prediction": replies}, all_strings(inputs), notes)

    def reply(self, turns: Sequence[str], request: Request) -> Iterator[str]:
        """The reply comes all at once, since beam search is sure of no token before it ends."""
        request.refuse(self.setup.model, "temperature", "top_k", "top_p", "seed")
        sources = self.encoder.encode_sources([self.encoder.source_text(turns)], Notes())
        replies, _ = self.search(sources, request.n)
        return iter(replies)

    def sections(self, train: Dialogues, val: Dialogues) -> "list[Section]":
        from hornbook.tasks.translation.report import text_sections

        return text_sections(self.model, self.encoder, val, self.hypotheses)
