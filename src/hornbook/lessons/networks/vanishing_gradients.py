"""How a gradient shrinks or grows on its way back through layers and through time, and how it is clipped."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from hornbook.i18n import tr, tr_noop
from hornbook.kernels.blocks import Array
from hornbook.lessons import inputs
from hornbook.lessons.latex import factor, num, product, rounded, vector, word
from hornbook.lessons.networks.gradient_norms import WIDTH, Recurrent, through_layers
from hornbook.lessons.networks.notation import NAMES, derivative_at
from hornbook.lessons.steps import Exercise, Formula, Part, Plot, Result, Solution, Step, Table
from hornbook.models.tables.backprop import clip_by_norm

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEEPEST_AT = {"sigmoid": 0.0, "relu": 1.0}
_LARGE_CHANGE = 1000
_ROWS = 5


@dataclass(frozen=True)
class Inputs:
    """The chain that is worked by hand, the random networks, and a gradient to clip."""

    w: float = inputs.number("1", tr_noop("the weight of each link in the chain of single units"), -10, 10)
    depth: int = inputs.integer("20", tr_noop("the number of layers"), 2, 50)
    length: int = inputs.integer("50", tr_noop("the number of time steps"), 2, 80)
    gain: float = inputs.number("5", tr_noop("the factor on the weights of the second ReLU network and RNN"), 0.1, 8)
    forget_bias: float = inputs.number("3", tr_noop("the bias of the second LSTM's forget gate"), -3, 10)
    gradient: Array = inputs.vector("30 -40", tr_noop("a gradient to clip"), most=8)
    clip: float = inputs.number("5", tr_noop("the largest norm that clipping allows"), 0.001)
    seed: int = inputs.integer("0", tr_noop("the seed of the random weights and inputs"), 0, 10**6)


def solve(given: Inputs) -> Solution:
    """Work a chain by hand, measure random networks before any training, and clip one gradient."""
    derivatives = {name: derivative_at(name, np.array([z])).item() for name, z in _STEEPEST_AT.items()}
    chain = {name: (given.w * derivative) ** given.depth for name, derivative in derivatives.items()}
    by_layer = {
        "sigmoid": through_layers("sigmoid", 1, given.depth, given.seed),
        "tanh": through_layers("tanh", 1, given.depth, given.seed),
        "relu": through_layers("relu", 1, given.depth, given.seed),
        "relu_with_gain": through_layers("relu", given.gain, given.depth, given.seed),
    }
    by_time = {
        "rnn": _through_time(Recurrent.rnn, 1, given.length, given.seed),
        "rnn_with_gain": _through_time(Recurrent.rnn, given.gain, given.length, given.seed),
        "lstm": _through_time(Recurrent.lstm, 0, given.length, given.seed),
        "lstm_with_forget_bias": _through_time(Recurrent.lstm, given.forget_bias, given.length, given.seed),
    }
    clipped = clip_by_norm(given.gradient, given.clip)
    steps = [
        _chain(given, derivatives, chain),
        _layers(given, by_layer),
        _time(given, by_time),
        _clipping(given, clipped),
    ]
    return Solution(steps, {"chain": chain, "by_layer": by_layer, "by_time": by_time, "clipped": clipped})


def exercise(rng: np.random.Generator) -> Exercise:
    """Powers of two, and a gradient with a whole norm."""
    w = float(rng.choice([0.5, 1, 2]))
    depth = int(rng.integers(3, 7))
    gradient = rng.permutation([3, 4]) * rng.choice([-1, 1], 2) * rng.choice([2, 4, 10])
    clip = int(rng.choice([1, 2, 5]))
    question: list[Part] = [
        tr("A chain has {depth} layers of one unit each, and every weight is {w}.", depth=depth, w=rounded(w)),
        tr("By at most what factor does it multiply a gradient, with sigmoid and with ReLU?"),
        tr("Then clip the gradient g to a norm of at most {clip}.", clip=clip),
        Formula(f"g = {vector(gradient)}"),
    ]
    return Exercise(question, {"w": w, "depth": depth, "gradient": gradient, "clip": clip}, _answers)


def _answers(result: Result) -> Result:
    return {
        "sigmoid": result["chain"]["sigmoid"],
        "ReLU": result["chain"]["relu"],
        tr("clipped gradient"): result["clipped"],
    }


def _through_time(network: Callable[[float, int, int], Recurrent], setting: float, length: int, seed: int) -> Array:
    return _kept_norms(network, setting, length, seed).copy()


@lru_cache(16)
def _kept_norms(network: Callable[[float, int, int], Recurrent], setting: float, length: int, seed: int) -> Array:
    """They take most of the lesson's time, and most of its inputs leave them as they were."""
    return network(setting, length, seed).gradient_norms()


def _chain(given: Inputs, derivatives: Mapping[str, float], chain: Mapping[str, float]) -> Step:
    parts: list[Part] = [
        tr("In a chain of single units, each layer multiplies the gradient by its weight and by a derivative."),
        Formula(r"\frac{\partial a_n}{\partial a_0} = \prod_l w_l \times f'(z_l)"),
        tr("The derivative of sigmoid is at most 0.25, and that of ReLU at most 1. Take those largest values."),
    ]
    for name, derivative in derivatives.items():
        power = f"({product(given.w, derivative)})^{{{given.depth}}}"
        parts.append(Formula(rf"{word(NAMES[name] + ':')} \quad {power} = {num(chain[name])}"))
    parts.append(tr("Many factors smaller than 1 in size make the gradient vanish. Many larger ones make it explode."))
    return Step(tr("A product of many factors"), parts)


def _layers(given: Inputs, norms: Mapping[str, Array]) -> Step:
    names = [NAMES["sigmoid"], NAMES["tanh"], NAMES["relu"], f"ReLU, W × {rounded(given.gain)}"]
    parts: list[Part] = [
        tr(
            "These untrained networks have {width} units in each layer, and get the same generated inputs.", width=WIDTH
        ),
        tr("Sigmoid and tanh have Xavier's initialisation, and ReLU has He's. The table gives the norm of each δ."),
        *_comparison(tr("layer"), "‖δ‖", dict(zip(names, norms.values(), strict=True))),
    ]
    return Step(tr("Back through the layers"), parts)


def _time(given: Inputs, norms: Mapping[str, Array]) -> Step:
    names = ["RNN", f"RNN, U × {rounded(given.gain)}", "LSTM", f"LSTM, b_f = {rounded(given.forget_bias)}"]
    parts: list[Part] = [
        tr("An RNN multiplies the gradient by the same matrix U at every time step, and by the derivative of tanh."),
        tr("So its gradient survives only if U has just the right size."),
        tr("Along an LSTM's cell state the factor is only the forget gate. A large bias b_f keeps that gate near 1."),
        tr("With a bias near 0 the gate is about 1/2, and an untrained LSTM loses its gradient too."),
        Formula(r"h_t = \tanh(W x_t + U h_{t-1} + b), \quad c_t = f_t \odot c_{t-1} + i_t \odot g_t"),
        tr("These untrained networks have PyTorch's default weights, and read the same generated sequence."),
        tr("The table gives the norm of the last hidden state's derivative with respect to each input."),
        *_comparison(tr("time step"), "‖∂h / ∂x‖", dict(zip(names, norms.values(), strict=True))),
    ]
    return Step(tr("Back through time"), parts)


def _comparison(position: str, quantity: str, norms: Mapping[str, Array]) -> list[Part]:
    """A table from the last position back to the first, what became of each gradient, and a plot."""
    table = np.column_stack(list(norms.values()))
    shown = np.unique(np.linspace(0, len(table) - 1, _ROWS).round().astype(int))[::-1]
    rows: list[list[object]] = [[index + 1, *table[index]] for index in shown]
    rows.append(["", *map(_fate, norms.values())])
    return [
        Table([position, *norms], rows, marked=[len(rows) - 1]),
        tr(
            "Here a gradient vanishes or explodes if its norm changes by a factor of more than {factor}.",
            factor=_LARGE_CHANGE,
        ),
        Plot(partial(_draw_norms, position=position, quantity=quantity, norms=norms)),
    ]


def _fate(norms: Array) -> str:
    if norms[0] * _LARGE_CHANGE <= norms[-1]:
        return tr("vanishes")
    return tr("explodes") if norms[0] > norms[-1] * _LARGE_CHANGE else tr("survives")


def _clipping(given: Inputs, clipped: Array) -> Step:
    norm = np.linalg.norm(given.gradient)
    squares = " + ".join(f"{factor(value)}^2" for value in given.gradient)
    parts: list[Part] = [
        tr("Clipping scales a long gradient down to the norm θ, and keeps its direction."),
        tr("It guards against a gradient that explodes. It does nothing for one that vanishes."),
        Formula(r"g \leftarrow g \times \min\left(1, \frac{\theta}{\lVert g \rVert}\right)"),
        Formula(rf"{{\lVert g \rVert}} = \sqrt{{{squares}}} = {num(norm)}, \quad \theta = {num(given.clip)}"),
    ]
    if norm > given.clip:
        scaled = rf"{vector(given.gradient)} \times \frac{{{num(given.clip)}}}{{{num(norm)}}}"
        parts.append(Formula(rf"g \leftarrow {scaled} = {vector(clipped)}"))
    else:
        parts.append(tr("The norm is not above θ, so this gradient is left as it is."))
    if len(clipped) == 2:
        parts.append(Plot(partial(_draw_clipping, given=given, clipped=clipped), width=3.4, height=3.4))
    return Step(tr("Gradient clipping"), parts)


def _draw_norms(axes: "Axes", position: str, quantity: str, norms: Mapping[str, Array]) -> None:
    for name, values in norms.items():
        positions = np.flatnonzero(values)
        axes.plot(positions + 1, np.log10(values[positions]), label=name)
    axes.locator_params(integer=True)
    axes.yaxis.set_major_formatter("1e{x:g}")
    axes.set(xlabel=position, ylabel=quantity)
    axes.legend()


def _draw_clipping(axes: "Axes", given: Inputs, clipped: Array) -> None:
    angles = np.linspace(0, 2 * np.pi, 100)
    axes.plot(given.clip * np.cos(angles), given.clip * np.sin(angles), "--", color="grey", label="‖g‖ = θ")
    for (x, y), name, width in [(given.gradient, tr("before clipping"), 1.5), (clipped, tr("after clipping"), 3)]:
        axes.plot([0, x], [0, y], marker="o", markevery=[1], linewidth=width, label=name)
    axes.set(xlabel="g₁", ylabel="g₂")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend()
