"""Checking an estimator's parameters. As in scikit-learn, `fit` does this, and the constructor only stores them."""

import math
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from hornbook.errors import EstimatorError, unknown
from hornbook.i18n import tr


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise EstimatorError(str(unknown(name, str(value), choices)))


def check_number(name: str, value: Any, *, positive: bool = False, below: float = math.inf) -> None:
    """Refuse a value that is not a number from 0 up to `below`. With `positive`, refuse 0 too."""
    is_in_range = isinstance(value, Real) and 0 <= float(value) < below
    if is_in_range and not (positive and value == 0):
        return
    bounds = tr("above 0") if positive else tr("0 or more")
    if below < math.inf:
        bounds += tr(" and below {below:g}", below=below)
    raise EstimatorError(tr("{name} must be a number, {bounds}, not {value!r}.", name=name, bounds=bounds, value=value))


def check_count(name: str, value: Any) -> None:
    """Refuse a value that is not a whole number of 1 or more."""
    if not isinstance(value, Integral) or int(value) < 1:
        raise EstimatorError(tr("{name} must be a whole number, 1 or more, not {value!r}.", name=name, value=value))


def warn_not_converged(model: Any) -> None:
    """Warn that an estimator has used all of its `max_iter` iterations."""
    message = tr(
        "{name} had not converged after max_iter={max_iter} iterations. Raise max_iter.",
        name=type(model).__name__,
        max_iter=model.max_iter,
    )
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
