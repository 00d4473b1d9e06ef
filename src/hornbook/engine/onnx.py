"""Writing any network as an ONNX file, which is run and checked before it takes its name."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from hornbook.engine.onnx_graph import Session, save_checked
from hornbook.errors import HornbookError, require
from hornbook.i18n import tr

__all__ = ["Input", "Session", "traced", "write_onnx"]

_OPSET = 18  # the first whose Resize can smooth as it shrinks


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
    save_checked(path, traced(module, inputs, outputs), metadata, agrees)


def traced(module: nn.Module, inputs: Sequence[Input], outputs: Sequence[str], opset: int = _OPSET) -> Any:
    """A module on the CPU as an `onnx.ModelProto`."""
    for name in ("onnx", "onnxruntime", "onnxscript"):
        require(name, "onnx")
    try:
        with _quiet():
            program = torch.onnx.export(
                module.eval(),
                tuple(given.example for given in inputs),
                input_names=[given.name for given in inputs],
                output_names=list(outputs),
                dynamic_shapes=tuple(dict(given.free) for given in inputs),
                opset_version=opset,
                custom_translation_table=_translations(),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise HornbookError(tr("This model cannot be written as ONNX: {cause}", cause=cause[:300])) from error
    assert program is not None
    return program.model_proto


def _translations() -> dict[Any, Any]:
    """onnxscript's own translation of RoI pooling takes other arguments than torchvision's operator has."""
    import torchvision  # noqa: F401  (it registers the operator)
    from onnxscript import opset18

    def roi_pool(maps: Any, rois: Any, scale: float, height: int, width: int) -> tuple[Any, Any]:
        """The second output, the place of each maximum, serves only the gradient."""
        pooled = opset18.MaxRoiPool(maps, rois, pooled_shape=(height, width), spatial_scale=scale)
        return pooled, opset18.Constant(value_int=0)

    return {torch.ops.torchvision.roi_pool.default: roi_pool}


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
