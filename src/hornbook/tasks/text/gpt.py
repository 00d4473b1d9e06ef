"""Classifying texts by a GPT."""

from collections.abc import Callable
from pathlib import Path

from hornbook.data.hub import read_classes
from hornbook.data.language.gpt2 import read_gpt2, write_gpt2
from hornbook.data.text.texts import Texts
from hornbook.data.tokens.published import read_gpt2_tokenizer
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.language.gpt import GPTForClassification
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.language import fine_tuning
from hornbook.tasks.text.classification import TextClassification
from hornbook.tasks.text.evaluator import TransformerEvaluator
from hornbook.tasks.text.gpt_encoder import GPTTextEncoder
from hornbook.tasks.text.settings import GPTClassifySettings


class GPTClassification(TextClassification[GPTClassifySettings, GPTTextEncoder]):
    """It can be read from and written as transformers' GPT2ForSequenceClassification."""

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
        shape, weights = read_gpt2(path)
        if "head.weight" not in weights:
            raise HornbookError(
                tr("{path} is called a classifier in its config.json, but its weights have no head.", path=path)
            )
        self.encoder.use(read_gpt2_tokenizer(path))
        self.schema.update(pretrained=True, windows=True, classes=read_classes(path, len(weights["head.weight"])))
        self.settings.fill(**shape, window=shape["context"])
        self.build()
        fine_tuning.load_pretrained(self.model, weights)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        def export(folder: Path) -> None:
            tokenizer = self.encoder.tokenizer.to_json()
            write_gpt2(folder, self.settings.to_dict(), self.weights(), tokenizer, {}, labels=self.classes.names)

        return {"hf": export}
