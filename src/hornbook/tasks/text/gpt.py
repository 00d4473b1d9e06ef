"""Classifying texts by a GPT."""

from collections.abc import Callable
from pathlib import Path

from hornbook.data.hub import read_classes
from hornbook.data.language.published import read_gpt
from hornbook.data.text.texts import Texts
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.language.gpt import GPTForClassification
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.language import fine_tuning
from hornbook.tasks.language.published import become, export_gpt
from hornbook.tasks.text.classes import read_problem_type, write_problem_type
from hornbook.tasks.text.classification import TextClassification
from hornbook.tasks.text.evaluator import TransformerEvaluator
from hornbook.tasks.text.gpt_encoder import GPTTextEncoder
from hornbook.tasks.text.settings import GPTClassifySettings


class GPTClassification(TextClassification[GPTClassifySettings, GPTTextEncoder]):
    """It can be read from and written as transformers' GPT2ForSequenceClassification, or Llama's or Qwen's."""

    evaluator_class = TransformerEvaluator

    def start_from(self, origin: AnyTask) -> None:
        fine_tuning.start_from(self, origin)

    def build(self) -> None:
        body = fine_tuning.build_body(self, len(self.encoder.tokenizer))
        self.model = GPTForClassification(body, len(self.classes)).to(self.hardware.device)

    def initialise(self, train: Texts, val: Texts) -> None:
        super().initialise(train, val)
        fine_tuning.load_origin(self, train.notes)

    def open_published(self, path: Path) -> None:
        published = read_gpt(path)
        if "head.weight" not in published.weights:
            raise HornbookError(
                tr("{path} is called a classifier in its config.json, but its weights have no head.", path=path)
            )
        self.schema.update(windows=True, classes=read_classes(path, len(published.weights["head.weight"])))
        read_problem_type(path, self.schema)
        become(self, published)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        def export(folder: Path) -> None:
            export_gpt(self, folder, labels=self.classes.names)
            write_problem_type(folder, self.classes)

        return {"hf": export}
