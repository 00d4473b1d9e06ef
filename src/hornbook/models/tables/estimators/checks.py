"""Checking an estimator's parameters. As in scikit-learn, `fit` does this, and the constructor only stores them."""

import math
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from hornbook.errors import EstimatorError, unknown


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise EstimatorError(str(unknown(name, str(value), choices)))


def check_number(name: str, value: Any, *, positive: bool = False, below: float = math.inf) -> None:
    """Refuse a value that is not a number from 0 up to `below`. With `positive`, refuse 0 too."""
    is_in_range = isinstance(value, Real) and 0 <= float(value) < below
    if is_in_range and not (positive and value == 0):
        return
    bounds = "above 0" if positive else "0 or more"
    if below < math.inf:
        bounds += f" and below {below:g}"
    raise EstimatorError(f"{name} must be a number, {bounds}, not {value!r}.")


def check_count(name: str, value: Any) -> None:
    """Refuse a value that is not a whole number of 1 or more."""
    if not isinstance(value, Integral) or int(value) < 1:
        raise EstimatorError(f"{name} must be a whole number, 1 or more, not {value!r}.")


def warn_not_converged(model: Any) -> None:
    """Warn that an estimator has used all of its `max_iter` iterations."""
    message = f"{type(model).__name__} had not converged after max_iter={model.max_iter} iterations. Raise max_iter."
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
