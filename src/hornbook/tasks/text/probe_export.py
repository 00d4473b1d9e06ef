"""A linear head on a frozen BERT as an ONNX file. Its tokenizer goes beside it, for the `tokenizers` library."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
from torch import Tensor, nn

from hornbook.engine.onnx import Input, traced
from hornbook.engine.onnx_graph import OPSET, Graph, Session, save_checked
from hornbook.files import write
from hornbook.tasks.text import export
from hornbook.tasks.text.classification import TextClassification

_AXES = {0: "texts", 1: "tokens"}
_EXAMPLES = ("Not bad", "", "好")


class _Exported(nn.Module):
    def __init__(self, model: nn.Module, segments: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.model = model
        self.segments = segments

    def forward(self, ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.model(ids, attention_mask.sum(1), self.segments(ids))


def export_probe(task: TextClassification[Any, Any], segments: Callable[[Tensor], Tensor], path: Path) -> None:
    """The graph takes what the tokenizer gives for texts that fit in one window."""
    ours = task.encoder.tokenizer
    tokenizer = tokenizers.Tokenizer.from_str(ours.to_json())
    special = [(ours.spelling["sep"], ours.sep), (ours.spelling["cls"], ours.cls)]
    tokenizer.post_processor = tokenizers.processors.BertProcessing(*special)
    tokenizer.enable_padding(pad_id=ours.pad, pad_token=ours.spelling["pad"])
    window = task.settings.window
    examples = [text for text in _EXAMPLES if len(tokenizer.encode(text)) <= window]
    encodings = tokenizer.encode_batch(examples)

    inputs = [Input(name, torch.ones(2, 3, dtype=torch.long), _AXES) for name in ("input_ids", "attention_mask")]
    network = traced(_Exported(copy.deepcopy(task.model).cpu(), segments), inputs, ["logits"], OPSET)
    graph = Graph()
    ids, attention_mask = (graph.input(each.name, np.int64, list(_AXES.values())) for each in inputs)
    (logits,) = graph.include(network, export.at_most(ids, 1, window), attention_mask)
    export.add_outputs(logits.astype(np.float64), task.classes, "texts")

    def agrees(session: Session) -> bool:
        arrays = np.array([(each.ids, each.attention_mask) for each in encodings], np.int64)
        _, found = session(arrays[:, 0], arrays[:, 1])
        return np.allclose(found, task.probabilities(examples), rtol=0, atol=10 * export.TOLERANCE)

    beside = path.with_name(f"{path.stem}.tokenizer.json")
    form = f"what {beside.name} gives for texts in NFC, padded on the right: at most {window} tokens each"
    metadata = {"inputs": {each.name: form for each in inputs}} | export.metadata_of(task.classes)
    save_checked(path, graph.model(), metadata, agrees)
    write(beside, tokenizer.to_str())
