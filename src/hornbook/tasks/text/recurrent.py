"""Classifying and tagging by a recurrent network, which can start from word vectors or from an earlier run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from hornbook.data.notes import Notes
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Texts
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.text.recurrent_classifier import EMBEDDING_STD
from hornbook.models.vectors.word_vectors import WordVectors
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.transfer import copy_weights, fix_settings
from hornbook.tasks.text.classification import TextClassification
from hornbook.tasks.text.lexicon_encoder import LexiconEncoder, LexiconSentenceEncoder, LexiconTextEncoder
from hornbook.tasks.text.settings import RecurrentSettings, RNNClassifySettings, RNNTagSettings
from hornbook.tasks.text.tagging import Tagging

RecurrentTask = NetworkTask[Any, RecurrentSettings, LexiconEncoder[RecurrentSettings]]


class RecurrentClassification(TextClassification[RNNClassifySettings, LexiconTextEncoder]):
    """The model is a `RecurrentClassifier`."""

    def start_from(self, origin: AnyTask) -> None:
        _fix_architecture(self, origin)
        if origin.settings.is_set("tokens"):
            fix_settings(self.settings, origin.settings.to_dict(), ["tokens"])

    def build(self) -> None:
        self.model = self.construct(vocab_size=len(self.encoder.lexicon), classes=len(self.classes), each_word=False)

    def initialise(self, train: Texts, val: Texts) -> None:
        super().initialise(train, val)
        _load_origin(self, train.notes)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.text.recurrent_export import export_classifier

        return {"onnx": partial(export_classifier, self)}


class RecurrentTagging(Tagging[RNNTagSettings, LexiconSentenceEncoder]):
    """The model is a `RecurrentClassifier` that gives logits for each word."""

    def start_from(self, origin: AnyTask) -> None:
        _fix_architecture(self, origin)

    def build(self) -> None:
        self.model = self.construct(vocab_size=len(self.encoder.lexicon), classes=len(self.classes), each_word=True)

    def initialise(self, train: Tagged, val: Tagged) -> None:
        super().initialise(train, val)
        _load_origin(self, train.notes)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.text.recurrent_export import export_tagger

        return {"onnx": partial(export_tagger, self)}


def _fix_architecture(task: RecurrentTask, origin: AnyTask) -> None:
    if isinstance(origin.model, WordVectors):
        fixed = ["dim"]
    elif isinstance(origin.encoder, LexiconEncoder) and origin.setup.model == task.setup.model:
        shape = [name for name in task.settings.architecture_names() if name not in ("dropout", "word_dropout")]
        fixed = ["size", "min_count", "max_vocab", *shape]
    else:
        raise HornbookError(
            tr("--weights must be word vectors, or a run of {model} to classify or tag.", model=task.setup.model)
        )
    fix_settings(task.settings, origin.settings.to_dict(), fixed)


def _load_origin(task: RecurrentTask, notes: Notes) -> None:
    """Word vectors give the embeddings. An earlier run gives all its weights, but its head only for the same job."""
    origin = task.setup.origin
    if origin is None:
        return
    if isinstance(origin.model, WordVectors):
        count = _copy_embeddings(task, origin.model)
        notes.say(tr("--weights gave the first embeddings of {count:,} words.", count=count))
        notes.remarks += origin.findings()
    else:
        keeps_head = origin.schema["classes"] == task.schema["classes"] and type(origin) is type(task)
        copy_weights(
            task.model, origin.model.state_dict(), skip=lambda name: name.startswith("head.") and not keeps_head
        )


@torch.no_grad()
def _copy_embeddings(task: RecurrentTask, vectors: WordVectors) -> int:
    """Copy in the vectors, centred and scaled to the size of new embeddings. Return how many there were."""
    features = task.encoder.lexicon.features
    rows = [row for row, feature in enumerate(features) if feature in vectors]
    given = vectors.unit_vectors([features[row] for row in rows])
    if len(given) > 1:
        given -= given.mean(0)
    embeddings = task.model.tokens.weight
    embeddings.mul_(0.1)  # the other embeddings start small, so that they do not drown the given ones
    embeddings[rows] = torch.from_numpy(given * EMBEDDING_STD / (given.std() or 1)).to(embeddings)
    return len(rows)
