"""Classifying a text by a GPT."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hornbook.data.gpt2 import write_gpt2
from hornbook.data.texts.labelled import Texts
from hornbook.models.text.gpt import Classifier
from hornbook.tasks.gpt.base import GPTTask
from hornbook.tasks.labelling import TunedClassification


class GPTClassification(TunedClassification, GPTTask[Texts]):
    def rows(self, texts: Sequence[str]) -> list[list[int]]:
        return [ids or [self.tokenizer.end] for ids in self.encode_each(texts)]

    def build(self) -> None:
        body = self.build_body(len(self.tokenizer))
        self.model = Classifier(body, len(self.schema["classes"])).to(self.hardware.device)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        tokenizer, labels = self.tokenizer.to_json(), list(map(str, self.schema["classes"]))
        return {"hf": lambda folder: write_gpt2(folder, self.settings, self.weights(), tokenizer, {}, labels=labels)}
