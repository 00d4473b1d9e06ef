"""What GPT and BERT share when they classify or tag: a window, and checks that suit a large model."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from hornbook.data.buckets import Ragged
from hornbook.data.dialogues import holds_dialogues
from hornbook.data.texts.labelled import Texts
from hornbook.engine.descent import Batches, Descent, Objective
from hornbook.engine.learner import Metrics
from hornbook.settings import Settings
from hornbook.tasks.task import Data
from hornbook.tasks.text.network import NeuralClassification, TextNetwork
from hornbook.tasks.tuning import Tuning

_FEWEST_CHECKED, _CHECKED_IN_FULL = 64, 5_000_000  # texts; parameters
_BF16_GAIN = 2


class TunedText(TextNetwork[Data], Tuning[Data]):
    scored_at_once = 1024

    def spread(self, count: int) -> range:
        """The larger the model, the fewer texts a check can afford."""
        wanted = max(_FEWEST_CHECKED, self.checked * min(1, _CHECKED_IN_FULL / self.parameter_count()))
        return range(0, count, max(1, round(count / wanted)))

    def descent(  # type: ignore[override]
        self, objectives: Sequence[Objective], batches: Batches, score: Callable[[], Metrics], share: float
    ) -> Descent:
        """A fine-tune keeps its last weights: it is too short to overfit, and its checks are too small to choose by.

        They only draw the curve, so they can take the training's precision.
        """
        if not self.schema.get("pretrained") or self.settings["patience"]:
            return super().descent(objectives, batches, score, share)
        share /= _BF16_GAIN if self.hardware.bf16 else 1
        return super().descent(objectives, batches, self.hardware.autocast()(score), share, keep_best=False)

    def initialise(self, train: Data, val: Data) -> None:
        super().initialise(train, val)
        Tuning.initialise(self, train, val)


class TunedClassification(TunedText[Texts], NeuralClassification):
    @abstractmethod
    def rows(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of each whole text; never none."""

    def shortened(self, row: list[int]) -> list[int]:
        return row[: self.settings["window"]]

    @classmethod
    def accepts(cls, source: object, settings: Settings) -> bool:
        return super().accepts(source, settings) and not holds_dialogues(source, settings.get("encoding"))

    def prepare(self, train: Texts) -> dict[str, Any]:
        facts = super().prepare(train)
        self.fit_tokenizer(train.texts)
        window, lengths = self.settle_window(), list(map(len, self.rows(train.texts)))
        if long := sum(length > window for length in lengths):
            train.notes.say(f"Of {long:,} long texts, only the first {window} tokens are read: see the setting window.")
        return facts | {"tokens": sum(min(length, window) for length in lengths), "vocab_size": len(self.tokenizer)}

    def encode(self, texts: Sequence[str]) -> Ragged:
        return Ragged.of(list(map(self.shortened, self.rows(texts))))
