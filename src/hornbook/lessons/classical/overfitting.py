"""Overfitting by too many parameters and by too many epochs, and three remedies."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial.legendre import legvander

from hornbook.i18n import tr, tr_noop
from hornbook.kernels.blocks import Array
from hornbook.kernels.mlp import FlatMLP
from hornbook.lessons import inputs
from hornbook.lessons.classical.data import two_moons
from hornbook.lessons.classical.drawing import draw_regions
from hornbook.lessons.latex import rounded
from hornbook.lessons.steps import Animation, Formula, Part, Plot, Solution, Step, Table
from hornbook.models.tables.backprop import ACTIVATIONS, cross_entropy, forward
from hornbook.models.tables.linear import loss, normal_equation
from hornbook.models.tables.optimizers import NumPyOptimizer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVE_ROWS = 12
_MOON_ROWS = 60
_HELD_OUT_ROWS = 300
_LAYERS = (2, 48, 48, 2)
_LEARNING_RATE = 0.01
_RELU = ACTIVATIONS["relu"]
_CLEAR_RISE = 1.1  # A validation loss that ends so many times above its least is called overfitting.

_Rows = tuple[Array, Array]
"""Features and targets."""


@dataclass(frozen=True)
class Inputs:
    """The generated data, and the remedies."""

    degree: int = inputs.integer("11", tr_noop("the highest degree of the polynomials"), 1, _CURVE_ROWS - 1)
    noise: float = inputs.number("0.3", tr_noop("the standard deviation of the noise in the generated data"), 0, 2)
    epochs: int = inputs.integer("300", tr_noop("how many epochs each network trains"), 1, 3000)
    dropout: float = inputs.number("0.5", tr_noop("the probability that dropout drops a hidden unit"), 0, 0.9)
    augmentation: float = inputs.number("0.2", tr_noop("the standard deviation of a training point's shifts"), 0, 2)
    seed: int = inputs.integer("0", tr_noop("the seed of the random choices"), 0, 1_000_000)


@dataclass(frozen=True)
class _Network:
    """A copy of a network's parameters after some epoch."""

    epoch: int
    weights: list[Array]
    biases: list[Array]

    def logits(self, X: Array) -> Array:
        return forward(X, self.weights, self.biases, _RELU)[-1]

    def loss(self, rows: _Rows) -> float:
        X, y = rows
        return cross_entropy(self.logits(X), y)[0]

    def error_rate(self, rows: _Rows) -> float:
        X, y = rows
        return float(np.mean(self.logits(X).argmax(axis=1) != y))


@dataclass(frozen=True)
class _Run:
    """The training and validation loss of each epoch, as (epochs, 2), and the best and the last network."""

    losses: Array
    best: _Network
    last: _Network


def solve(given: Inputs) -> Solution:
    """Fit polynomials of growing degree, and then train one network with and without each remedy."""
    rng = np.random.default_rng(given.seed)
    polynomials, errors = _polynomials(given, rng)
    train, val, test = (two_moons(count, given.noise, rng) for count in (_MOON_ROWS, _HELD_OUT_ROWS, _HELD_OUT_ROWS))
    runs = {
        "none": _train(given, train, val),
        "dropout": _train(given, train, val, dropout=given.dropout),
        "augmentation": _train(given, train, val, shift=given.augmentation),
    }
    networks = {name: run.last for name, run in runs.items()} | {"early_stopping": runs["none"].best}
    steps = [polynomials, _epochs(runs["none"], train), _remedies(given, runs), _test(networks, train, test)]
    result = {
        "training_error": errors[:, 0],
        "validation_error": errors[:, 1],
        "best_degree": int(errors[:, 1].argmin()),
        "best_epoch": runs["none"].best.epoch,
        "test_loss": {name: network.loss(test) for name, network in networks.items()},
    }
    return Solution(steps, result)


def _sine(x: Array, noise: float, rng: np.random.Generator) -> _Rows:
    return x, np.sin(np.pi * x) + rng.normal(0, noise, len(x))


def _polynomials(given: Inputs, rng: np.random.Generator) -> tuple[Step, Array]:
    """The step, and the training and validation error of each degree. Legendre's basis keeps the fits accurate."""
    train = _sine(np.linspace(-1, 1, _CURVE_ROWS), given.noise, rng)
    val = _sine(rng.uniform(-1, 1, _HELD_OUT_ROWS), given.noise, rng)
    degrees = range(given.degree + 1)
    fits = [normal_equation(legvander(train[0], degree), train[1]) for degree in degrees]
    errors = np.array([[2 * loss(legvander(x, len(w) - 1), y, w) for x, y in (train, val)] for w in fits]).round(12)
    best = int(errors[:, 1].argmin())
    frames = [[Plot(partial(_draw_fit, train=train, w=w), tr("Degree {degree}", degree=len(w) - 1))] for w in fits]
    parts: list[Part] = [
        tr(
            "The data is generated from sin(πx) with noise: {train} points to train on, and {val} for validation.",
            train=_CURVE_ROWS,
            val=_HELD_OUT_ROWS,
        ),
        Formula(r"\hat{y} = w_0 + w_1 x + \dots + w_d x^d, \quad E = \frac{1}{n} \sum_i (y_i - \hat{y}_i)^2"),
        Animation(frames),
        Table(
            [tr("degree"), tr("training error"), tr("validation error")],
            [[degree, *errors[degree]] for degree in degrees],
            marked=[best],
        ),
        tr(
            "A higher degree never raises the training error. The validation error is least at degree {best}.",
            best=best,
        ),
    ]
    if errors[-1, 1] > _CLEAR_RISE * errors[best, 1]:
        parts.append(
            tr("Degree {degree} fits the noise, and does worse on new points. It overfits.", degree=given.degree)
        )
    parts.append(Plot(partial(_draw_errors, errors=errors)))
    return Step(tr("Error against the degree"), parts), errors


def _train(given: Inputs, train: _Rows, val: _Rows, dropout: float = 0, shift: float = 0) -> _Run:
    """One epoch is one step on all the rows. The losses are measured with no dropout and no shifts."""
    rng = np.random.default_rng([given.seed, 1])
    network = FlatMLP(_LAYERS, _RELU, np.float64, rng)
    optimizer = NumPyOptimizer("adam", network.parameters, _LEARNING_RATE, momentum=0.9)
    X, y = train
    losses = []
    least = np.inf
    for epoch in range(1, given.epochs + 1):
        network.backpropagate(X + rng.normal(0, shift, X.shape), y, cross_entropy, dropout)
        optimizer.step(network.gradient)
        last = _Network(epoch, [W.copy() for W in network.weights], [b.copy() for b in network.biases])
        val_loss = last.loss(val)
        losses.append((last.loss(train), val_loss))
        if val_loss < least:
            least = val_loss
            best = last
    return _Run(np.array(losses), best, last)


def _names() -> dict[str, str]:
    return {
        "none": tr("no remedy"),
        "dropout": tr("with dropout"),
        "augmentation": tr("with augmentation"),
        "early_stopping": tr("with early stopping"),
    }


def _epochs(run: _Run, train: _Rows) -> Step:
    shown = sorted({run.best.epoch, *np.geomspace(1, run.last.epoch, 5).round().astype(int).tolist()})
    rows = [[epoch, *run.losses[epoch - 1]] for epoch in shown]
    if run.losses[-1, 1] > _CLEAR_RISE * run.losses[:, 1].min():
        verdict = tr(
            "The validation loss is least at epoch {epoch}, and then the network overfits.", epoch=run.best.epoch
        )
    else:
        verdict = tr("The validation loss ends near its least value, so this run shows little or no overfitting.")
    parts: list[Part] = [
        tr(
            "A network of {count} parameters now learns two classes from {rows} generated points, by cross-entropy.",
            count=sum(each.size for each in (*run.last.weights, *run.last.biases)),
            rows=len(train[1]),
        ),
        Table([tr("epoch"), tr("training loss"), tr("validation loss")], rows, marked=[shown.index(run.best.epoch)]),
        verdict,
        Plot(partial(_draw_losses, run=run, top=run.losses.max())),
    ]
    return Step(tr("Loss against the epoch"), parts)


def _remedies(given: Inputs, runs: dict[str, _Run]) -> Step:
    top = max(run.losses.max() for run in runs.values())
    parts: list[Part] = [
        tr("Early stopping keeps the weights of the epoch with the least validation loss."),
        tr("Dropout sets each hidden unit to 0 with probability {p}, in training only.", p=rounded(given.dropout)),
        tr(
            "Augmentation shifts each training point afresh in every epoch, by noise of standard deviation {size}.",
            size=rounded(given.augmentation),
        ),
        *(Plot(partial(_draw_losses, run=run, top=top), _names()[name], width=3.6) for name, run in runs.items()),
    ]
    return Step(tr("Three remedies"), parts)


def _test(networks: dict[str, _Network], train: _Rows, test: _Rows) -> Step:
    names = _names()
    rows = [
        [names[name], network.epoch, network.loss(train), network.loss(test), network.error_rate(test)]
        for name, network in networks.items()
    ]
    best = min(networks, key=lambda name: networks[name].loss(test))
    columns = ["", tr("epoch"), tr("training loss"), tr("test loss"), tr("test error rate")]
    parts: list[Part] = [
        tr("All start from the same weights. Early stopping has used the validation set, so a new test set judges."),
        Table(columns, rows, marked=[list(networks).index(best)]),
        tr("The least test loss is marked. This is one small data set, and another seed can change the order."),
    ]
    for name, network in networks.items():
        parts.append(Plot(partial(_draw_network, network=network, train=train), names[name], width=4))
    return Step(tr("The remedies on a test set"), parts)


def _draw_fit(axes: "Axes", train: _Rows, w: Array) -> None:
    x = np.linspace(-1, 1, 201)
    axes.plot(*train, "o", label=tr("training points"))
    axes.plot(x, legvander(x, len(w) - 1) @ w, label=tr("prediction"))
    axes.plot(x, np.sin(np.pi * x), "--", color="grey", label="sin(πx)")
    reach = np.abs(train[1]).max() + 1
    axes.set(xlabel="x", ylabel="y", ylim=(-reach, reach))
    axes.legend()


def _draw_errors(axes: "Axes", errors: Array) -> None:
    axes.plot(errors, ".-", label=[tr("training error"), tr("validation error")])
    axes.set(xlabel=tr("degree"), ylabel="E", ylim=(0, 1.3 * errors[0].max()), xticks=range(len(errors)))
    axes.legend()


def _draw_losses(axes: "Axes", run: _Run, top: float) -> None:
    epochs = np.arange(1, len(run.losses) + 1)
    axes.plot(epochs, run.losses, linewidth=1, label=[tr("training loss"), tr("validation loss")])
    axes.axvline(run.best.epoch, color="grey", linestyle="--", label=tr("best epoch"))
    axes.set(xlabel=tr("epoch"), ylabel=tr("loss"), ylim=(0, 1.05 * top))
    axes.legend()


def _draw_network(axes: "Axes", network: _Network, train: _Rows) -> None:
    draw_regions(axes, lambda point: float(network.logits(point).argmax()), *train)
