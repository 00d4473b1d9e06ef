"""Building a network that the user has written, and checking that it suits the task."""

import inspect
from collections.abc import Callable

import torch
from torch import Tensor, nn

from hornbook.errors import HornbookError
from hornbook.i18n import tr


def accepted_arguments(constructor: Callable[..., object], **offered: int) -> dict[str, int]:
    """Those of the `offered` arguments that the constructor names."""
    parameters = inspect.signature(constructor).parameters
    return {name: value for name, value in offered.items() if name in parameters}


def check_output_shape(model: nn.Module, images: Tensor, expected: tuple[int, ...]) -> None:
    """Refuse a model that fails on these images, or whose logits have another shape."""
    try:
        with torch.no_grad():
            output = model.eval()(images)
        actual: object = tuple(getattr(output, "shape", ()))
    except (RuntimeError, ValueError) as error:
        actual = tr("an error ({error})", error=error)
    if actual != expected:
        raise HornbookError(
            tr(
                "The model must map pictures {shape} to logits {expected}, but gave {actual}. "
                "Set image_size and channels to suit it.",
                shape=tuple(images.shape),
                expected=expected,
                actual=actual,
            )
        )
