"""The multilayer perceptron in NumPy, as a scikit-learn estimator.

Rumelhart, Hinton and Williams, "Learning Representations by Back-Propagating Errors", 1986.

`backprop.py` derives the gradients by hand, and `optimizers.py` has the update rules. This module is the training loop.
The features and any numeric targets are standardised inside the model, so their units do not matter.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from hornbook.errors import TrainingFailed
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array, block_rows, stack_blocks
from hornbook.kernels.mlp import FlatMLP, OutputLoss
from hornbook.kernels.moments import mean_and_scale
from hornbook.models.arrays import softmax
from hornbook.models.tables.backprop import ACTIVATIONS, cross_entropy, forward, squared_error
from hornbook.models.tables.estimators.base import Classifier, Estimator, Regressor
from hornbook.models.tables.estimators.checks import check_choice, check_count, check_number
from hornbook.models.tables.optimizers import DEFAULT_LEARNING_RATES, NumPyOptimizer

_AUTO_BATCH_SIZE = 200
_MICRO_BATCH_SIZE = 4096  # the gradient of a larger batch is accumulated from parts of this size


@dataclass(frozen=True)
class _Training:
    """What stays the same through one call of `fit`."""

    network: FlatMLP
    optimizer: NumPyOptimizer
    X: Array
    targets: Array
    loss: OutputLoss
    deadline: float


class _MLP(Estimator):
    """What the classifier and the regressor share. They differ only in their outputs and their loss."""

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 1e-4,
        l1: float = 0.0,
        dropout: float = 0.0,
        batch_size: int | str = "auto",
        learning_rate_init: float | None = None,
        momentum: float = 0.9,
        max_iter: int = 200,
        max_seconds: float | None = None,
        tol: float = 1e-4,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.l1 = l1
        self.dropout = dropout
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.max_iter = max_iter
        self.max_seconds = max_seconds
        self.tol = tol
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("solver", self.solver, DEFAULT_LEARNING_RATES)
        for size in np.ravel(self.hidden_layer_sizes).tolist():
            check_count(tr("Each of hidden_layer_sizes"), size)
        for name in ("max_iter", "n_iter_no_change"):
            check_count(name, getattr(self, name))
        if self.batch_size != "auto":
            check_count("batch_size", self.batch_size)
        for name in ("alpha", "l1", "tol"):
            check_number(name, getattr(self, name))
        for name in ("dropout", "momentum", "validation_fraction"):
            check_number(name, getattr(self, name), below=1)
        for name in ("learning_rate_init", "max_seconds"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), positive=True)

    def _fit(self, X: Array, targets: Array, outputs: int, loss: OutputLoss) -> None:
        self._check_parameters()
        deadline = time.perf_counter() + (self.max_seconds or math.inf)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self.mean_, self.scale_ = mean_and_scale(X)
        X = stack_blocks(lambda rows: self._standardised(X[rows]).astype(np.float32), len(X), block_rows(X.shape[1]))
        sizes = [X.shape[1], *np.ravel(self.hidden_layer_sizes).tolist(), outputs]
        network = FlatMLP(sizes, ACTIVATIONS[self.activation], np.float32, rng)
        learning_rate = self.learning_rate_init or DEFAULT_LEARNING_RATES[self.solver]
        optimizer = NumPyOptimizer(self.solver, network.parameters, float(learning_rate), float(self.momentum))
        self._train(_Training(network, optimizer, X, targets, loss, deadline), rng)
        self.coefs_ = [W.astype(np.float64) for W in network.weights]
        self.intercepts_ = [b.astype(np.float64) for b in network.biases]

    def _train(self, training: _Training, rng: np.random.Generator) -> None:
        """Run epochs until the loss stops falling. With early stopping, that is the loss on a validation set."""
        network = training.network
        count = len(training.X)
        held_out = min(math.ceil(self.validation_fraction * count), count - 1) if self.early_stopping else 0
        val, train = np.split(rng.permutation(count), [held_out])
        train_losses: list[float] = []
        val_losses: list[float] = []
        watched_losses = val_losses if held_out else train_losses
        best_loss = math.inf
        best_parameters = network.parameters.copy()
        epochs_without_improvement = 0
        while len(train_losses) < self.max_iter and epochs_without_improvement < self.n_iter_no_change:
            rng.shuffle(train)
            train_losses.append(self._epoch(training, train))
            if held_out:
                val_losses.append(self._validation_loss(training, val))
            latest = watched_losses[-1]
            epochs_without_improvement = 0 if latest < best_loss - self.tol else epochs_without_improvement + 1
            if latest < best_loss:
                best_loss = latest
                best_parameters[:] = network.parameters
            if time.perf_counter() > training.deadline:
                break
        if held_out:
            network.parameters[:] = best_parameters
        self.loss_curve_ = np.array(train_losses)
        self.validation_curve_ = np.array(val_losses)
        self.n_iter_ = len(train_losses)
        self.loss_ = train_losses[-1]

    @np.errstate(over="ignore", invalid="ignore")
    def _epoch(self, training: _Training, rows: Array) -> float:
        """Take one step on each batch of these rows, and return their mean loss."""
        network = training.network
        batch_size = _AUTO_BATCH_SIZE if self.batch_size == "auto" else int(self.batch_size)
        batches = 1 if self.solver == "gd" else math.ceil(len(rows) / batch_size)
        total = 0.0
        seen = 0
        for batch in np.array_split(rows, batches):
            loss = self._backpropagate(training, batch)
            loss += network.penalise(self.l1 / len(batch), self.alpha / len(batch))
            training.optimizer.step(network.gradient)
            total += loss * len(batch)
            seen += len(batch)
            if time.perf_counter() > training.deadline:
                break
        if not (math.isfinite(total) and np.isfinite(network.parameters).all()):
            learning_rate = training.optimizer.learning_rate
            raise TrainingFailed(
                tr(
                    "The loss is no longer a number. Try a learning rate below {learning_rate:g}.",
                    learning_rate=learning_rate,
                )
            )
        return total / seen

    def _backpropagate(self, training: _Training, batch: Array) -> float:
        """Return the loss on a batch of row indices, and leave its gradient in the network."""
        network = training.network
        if len(batch) <= _MICRO_BATCH_SIZE:
            x = training.X.take(batch, axis=0)
            return network.backpropagate(x, training.targets.take(batch, axis=0), training.loss, self.dropout)
        loss = 0.0
        gradient = np.zeros_like(network.gradient)
        for micro_batch in np.array_split(batch, math.ceil(len(batch) / _MICRO_BATCH_SIZE)):
            share = len(micro_batch) / len(batch)
            loss += self._backpropagate(training, micro_batch) * share
            gradient += network.gradient * share
        network.gradient[:] = gradient
        return loss

    def _validation_loss(self, training: _Training, val: Array) -> float:
        network = training.network
        outputs = self._forward(lambda rows: training.X[val[rows]], len(val), network.weights, network.biases)
        loss, _ = training.loss(outputs, training.targets[val])
        return loss

    def _outputs(self, X: Any) -> Array:
        X = self._validate_new(X)
        return self._forward(lambda rows: self._standardised(X[rows]), len(X), self.coefs_, self.intercepts_)

    def _forward(self, load: Callable[[slice], Array], count: int, weights: list[Array], biases: list[Array]) -> Array:
        """The network's outputs for `count` rows, of which `load` gives one standardised block at a time."""
        activation = ACTIVATIONS[self.activation]
        widest = max(map(len, weights))
        return stack_blocks(
            lambda rows: forward(load(rows), weights, biases, activation)[-1], count, block_rows(widest)
        )

    def _standardised(self, X: Array) -> Array:
        return (X - self.mean_) / self.scale_


class MLPClassifier(Classifier, _MLP):
    """A multilayer perceptron with a softmax over the classes, trained by cross-entropy.

    Args:
        hidden_layer_sizes: The number of units in each hidden layer.
        activation: "relu", "leaky-relu", "tanh", "sigmoid" or "identity".
        solver: The optimizer: "adam", "amsgrad", "adabound", "rmsprop", "adagrad", "sgd", or "gd" for full batches.
        alpha: The L2 penalty. As in scikit-learn, it is divided by the number of rows in a batch.
        l1: The L1 penalty, which is divided likewise.
        dropout: The probability of dropout after each hidden layer.
        batch_size: The rows in one step. "auto" means 200.
        learning_rate_init: The learning rate. None takes the usual one for the optimizer.
        momentum: The momentum of SGD, and Adam's beta1.
        max_iter: The most epochs.
        max_seconds: The most time for training.
        tol: A fall in the loss of less than this is no improvement.
        early_stopping: Whether to watch the loss on a validation set, and keep the best epoch's weights.
        validation_fraction: The share of the rows that early stopping holds out.
        n_iter_no_change: Training ends after so many epochs with no improvement.
        random_state: The seed of the first weights, the batches and dropout.

    Attributes:
        coefs_: Each layer's weights, as (inputs, outputs).
        loss_curve_: The training loss of each epoch.
        validation_curve_: With early stopping, the validation loss of each epoch.

    Example:
        >>> from hornbook.models import MLPClassifier
        >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> MLPClassifier(random_state=0).fit(X, [0, 1, 1, 0]).predict(X)  # XOR
        array([0, 1, 1, 0])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and the labels y (rows,). Return the model."""
        X, labels = self._validate_with_labels(X, y)
        self._fit(X, labels, len(self.classes_), cross_entropy)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (rows, classes) for X (rows, features)."""
        return softmax(self._outputs(X))

    def predict(self, X: Any) -> Array:
        """The most probable class (rows,) of each row of X (rows, features)."""
        best = self._outputs(X).argmax(1)
        return self.classes_[best]


class MLPRegressor(Regressor, _MLP):
    """A multilayer perceptron with linear outputs, trained by squared error. It has the attributes of `MLPClassifier`.

    Args:
        hidden_layer_sizes: The number of units in each hidden layer.
        activation: "relu", "leaky-relu", "tanh", "sigmoid" or "identity".
        solver: The optimizer: "adam", "amsgrad", "adabound", "rmsprop", "adagrad", "sgd", or "gd" for full batches.
        alpha: The L2 penalty. As in scikit-learn, it is divided by the number of rows in a batch.
        l1: The L1 penalty, which is divided likewise.
        dropout: The probability of dropout after each hidden layer.
        batch_size: The rows in one step. "auto" means 200.
        learning_rate_init: The learning rate. None takes the usual one for the optimizer.
        momentum: The momentum of SGD, and Adam's beta1.
        max_iter: The most epochs.
        max_seconds: The most time for training.
        tol: A fall in the loss of less than this is no improvement.
        early_stopping: Whether to watch the loss on a validation set, and keep the best epoch's weights.
        validation_fraction: The share of the rows that early stopping holds out.
        n_iter_no_change: Training ends after so many epochs with no improvement.
        random_state: The seed of the first weights, the batches and dropout.

    Example:
        >>> from hornbook.models import MLPRegressor
        >>> X = [[-2], [-1], [0], [1], [2]]
        >>> model = MLPRegressor(learning_rate_init=0.01, random_state=0).fit(X, [5, 2, 1, 2, 5])
        >>> model.predict(X).round()
        array([5., 2., 1., 2., 5.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and y, which is (rows,) or (rows, targets). Return the model."""
        X, y = self._validate_with_targets(X, y)
        Y = y.reshape(len(y), -1)
        mean, scale = mean_and_scale(Y)
        self._fit(X, ((Y - mean) / scale).astype(np.float32), Y.shape[1], squared_error)
        self.coefs_[-1] *= scale  # the last layer now gives the targets in their own units
        self.intercepts_[-1] = self.intercepts_[-1] * scale + mean
        return self

    def predict(self, X: Any) -> Array:
        """The predictions for X (rows, features), as (rows,) for one target, or else (rows, targets)."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
