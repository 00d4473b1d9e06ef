"""The multilayer perceptron of an ensemble, whose weights are a moving average over the epochs.

Polyak and Juditsky, "Acceleration of Stochastic Approximation by Averaging", 1992.

At a constant learning rate the weights wander round a minimum, and their average lies nearer to it. Early stopping
watches the average, and keeps it. Without early stopping the run is too short to wander, and nothing is averaged.
"""

from time import perf_counter

from hornbook.kernels.blocks import Array
from hornbook.models.tables.estimators.mlp import _MLP, MLPClassifier, MLPRegressor, _Training

_DECAY = 0.8  # of the average, at each epoch


class _Averaged(_MLP):
    """Between epochs the network holds the average, and the optimizer's own weights are set aside."""

    _latest: Array

    def _epoch(self, training: _Training, rows: Array) -> float:
        parameters = training.network.parameters
        is_first = training.optimizer.steps == 0
        average = parameters.copy()
        if not is_first:
            parameters[:] = self._latest
        loss = super()._epoch(training, rows)
        self._latest = parameters.copy()
        if self.early_stopping and not is_first:
            parameters[:] = _DECAY * average + (1 - _DECAY) * parameters
        self.is_hurried_ = perf_counter() > training.deadline
        return loss


class AveragedMLPClassifier(MLPClassifier, _Averaged):
    """The parameters are those of `MLPClassifier`."""


class AveragedMLPRegressor(MLPRegressor, _Averaged):
    """The parameters are those of `MLPRegressor`."""
