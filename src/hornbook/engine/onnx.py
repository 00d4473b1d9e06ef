"""Writing any network as an ONNX file, which is run and checked before it takes its name."""

import json
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hornbook.errors import HornbookError, require
from hornbook.files import replacing
from hornbook.i18n import tr

_OPSET = 18  # the first whose Resize can smooth as it shrinks

Session = Callable[..., list[NDArray[Any]]]
"""Runs the written file in onnxruntime: its inputs, in order, to its outputs."""


@dataclass(frozen=True)
class Input:
    """One input of the exported graph."""

    name: str
    example: Tensor
    """It must be at least 2 long on each free axis, or the exporter fixes that size."""
    free: Mapping[int, str]
    """The axes that may have any size, and their names."""


def write_onnx(
    path: Path,
    module: nn.Module,
    inputs: Sequence[Input],
    outputs: Sequence[str],
    metadata: Mapping[str, object],
    agrees: Callable[[Session], bool],
) -> None:
    """`module` is on the CPU. Each value of `metadata` is stored as JSON. Nothing is left unless the file `agrees`."""
    onnx, runtime, _ = (require(name, "onnx") for name in ("onnx", "onnxruntime", "onnxscript"))
    if path.is_dir():
        raise HornbookError(
            tr("{path} is a folder. Name a file, such as {other_path}.", path=path, other_path=path / "model.onnx")
        )
    model = _traced(module, inputs, outputs)
    onnx.helper.set_model_props(model, {key: json.dumps(value, ensure_ascii=False) for key, value in metadata.items()})
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with the paths of this computer
    with replacing(path) as partial:
        content = model.SerializeToString()
        partial.write_bytes(content)
        session = runtime.InferenceSession(content, providers=["CPUExecutionProvider"])
        names = [given.name for given in inputs]
        if not agrees(lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))):
            raise HornbookError(tr("The exported model does not give this run's predictions, so it was not written."))


def _traced(module: nn.Module, inputs: Sequence[Input], outputs: Sequence[str]) -> Any:
    try:
        with _quiet():
            program = torch.onnx.export(
                module.eval(),
                tuple(given.example for given in inputs),
                input_names=[given.name for given in inputs],
                output_names=list(outputs),
                dynamic_shapes=tuple(dict(given.free) for given in inputs),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise HornbookError(tr("This model cannot be written as ONNX: {cause}", cause=cause[:300])) from error
    assert program is not None
    return program.model_proto


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns at length of its own internals."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
