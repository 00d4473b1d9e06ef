"""A published sentence encoder as a function from texts to vectors."""

from collections.abc import Sequence

import numpy as np
import torch

from hornbook.activity import tracked
from hornbook.data.buckets import Ragged, by_length
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.text.sentence_encoder import SentenceEncoder
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.text.classes import Array
from hornbook.tasks.text.evaluator import TransformerEvaluator, as_tensors


class Embedder:
    """Maps texts to their vectors, (texts, dim). As in sentence-transformers, a text is cut off at the window."""

    def __init__(self, task: AnyTask) -> None:
        if not (isinstance(task, NetworkTask) and "sentence_encoder" in task.schema):
            raise HornbookError(
                tr(
                    "This model is not a sentence encoder that Hornbook can read: a BERT whose modules.json adds only "
                    "pooling and normalisation. One such is {name}.",
                    name="sentence-transformers/all-MiniLM-L6-v2",
                )
            )
        self.task = task
        self.model = SentenceEncoder(task.model.body, **task.schema["sentence_encoder"]).eval()

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Array:
        encoder = self.task.encoder
        room = self.task.schema["sentence_window"] - 2
        rows = Ragged.of([encoder.with_special_tokens(ids[:room]) for ids in encoder.tokenizer.encode_each(texts)])
        batches = list(by_length(rows.lengths, TransformerEvaluator.tokens_per_batch))
        vectors = np.zeros((len(texts), self.model.dim), np.float32)
        for items in tracked(batches, tr("Encoding the texts")):
            vectors[items] = self.model(*as_tensors(self.task, *rows.padded(items))).cpu().numpy()
        return vectors
