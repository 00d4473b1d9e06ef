"""What lets one definition compute on torch's tensors in training, and on NumPy's arrays in a lesson.

The two libraries share their operators and many functions, such as `exp`, `where`, `maximum` and `stack`. A module
that uses only those need not import torch, which takes seconds.
"""

import sys
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import Tensor

AnyArray = TypeVar("AnyArray", NDArray[Any], "Tensor")
"""A NumPy array or a tensor. A function returns the kind that it is given."""


def array_module(x: object) -> Any:
    """`numpy` for an array, and `torch` for a tensor. By the custom of the array API, the result is called `xp`."""
    return np if isinstance(x, np.ndarray | np.generic) else sys.modules["torch"]


def softmax(logits: AnyArray, axis: int = -1) -> AnyArray:
    """exp(z) / sum(exp(z)). Subtracting the largest logit changes nothing, and prevents overflow."""
    if not isinstance(logits, np.ndarray):
        return logits.softmax(axis)
    probabilities = np.exp(logits - logits.max(axis, keepdims=True))
    probabilities /= probabilities.sum(axis, keepdims=True)
    return probabilities


def sigmoid(z: AnyArray) -> AnyArray:
    """1 / (1 + exp(-z)), in a form that cannot overflow."""
    if not isinstance(z, np.ndarray | np.generic):
        return z.sigmoid()
    return np.exp(-np.logaddexp(0, -z))


def log_softmax(logits: AnyArray, axis: int = -1) -> AnyArray:
    """ln softmax(z), which stays finite where a probability would round to zero."""
    if not isinstance(logits, np.ndarray):
        return logits.log_softmax(axis)
    shifted = logits - logits.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
