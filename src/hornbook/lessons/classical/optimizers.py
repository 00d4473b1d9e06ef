"""The update rules of the optimizers, on one narrow valley."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.kernels.blocks import Array
from hornbook.lessons import inputs
from hornbook.lessons.classical.drawing import draw_contours, draw_path, frame
from hornbook.lessons.latex import factor, num, product, rounded, vector
from hornbook.lessons.steps import Animation, Exercise, Formula, Part, Plot, Solution, Step, Table
from hornbook.models.tables.optimizers import BETA2, RMSPROP_DECAY, NumPyOptimizer, adabound_bounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS_BY_HAND = 2
_FRAMES = 7
_FARTHEST = 1e30  # A path ends beyond this, long before its loss could overflow.
_OTHER_RATES = (0.01, 0.03, 0.1, 0.3, 1, 3)
_SCALED_STEP = r"w \leftarrow w - \frac{\eta g}{\sqrt{v}}"


@dataclass(frozen=True)
class _Rule:
    """An optimizer's usual name, its idea, and its update in LaTeX."""

    title: str
    idea: str
    latex: str


_RULES = {
    "sgd": _Rule("SGD", tr_noop("SGD has one learning rate for all the weights."), r"w \leftarrow w - \eta g"),
    "momentum": _Rule(
        tr_noop("Momentum"),
        tr_noop("Momentum adds up past gradients, so it gains speed where they agree."),
        r"m \leftarrow \beta_1 m + g, \quad w \leftarrow w - \eta m",
    ),
    "adagrad": _Rule(
        "Adagrad",
        tr_noop("Adagrad gives each weight its own rate, which falls as its squared gradients add up."),
        rf"v \leftarrow v + g^2, \quad {_SCALED_STEP}",
    ),
    "rmsprop": _Rule(
        "RMSProp",
        tr_noop("RMSProp forgets old gradients, so a rate can rise again."),
        rf"v \leftarrow {RMSPROP_DECAY} v + {num(1 - RMSPROP_DECAY)} g^2, \quad {_SCALED_STEP}",
    ),
    "adam": _Rule(
        "Adam",
        tr_noop("Adam averages both the gradient and its square, and corrects each average for starting at 0."),
        r"m \leftarrow \beta_1 m + (1 - \beta_1) g, \quad v \leftarrow \beta_2 v + (1 - \beta_2) g^2, \quad "
        r"w \leftarrow w - \frac{\eta m / (1 - \beta_1^t)}{\sqrt{v / (1 - \beta_2^t)}}",
    ),
    "amsgrad": _Rule(
        "AMSGrad",
        tr_noop("AMSGrad is Adam with the largest v so far in the place of v."),
        r"v_{\text{max}} \leftarrow \max(v_{\text{max}}, v)",
    ),
    "adabound": _Rule(
        "AdaBound",
        tr_noop("AdaBound clips Adam's rate r between two bounds. They close in on one rate, as SGD has."),
        r"r = \frac{\eta / (1 - \beta_1^t)}{\sqrt{v / (1 - \beta_2^t)}}, \quad "
        r"w \leftarrow w - \operatorname{clip}(r, l_t, u_t) \, m",
    ),
}


@dataclass(frozen=True)
class Inputs:
    """The valley, and how to descend it."""

    optimizer: str = inputs.choice("adam", tr_noop("the optimizer whose first steps are worked"), tuple(_RULES))
    learning_rate: float = inputs.number("0.3", tr_noop("the learning rate η"), least=1e-12)
    momentum: float = inputs.number("0.9", tr_noop("β₁, for momentum and for Adam and its variants"), 0, 0.999)
    steps: int = inputs.integer("100", tr_noop("the number of steps"), 1, 300)
    start: Array = inputs.vector("-5 -2", tr_noop("the first w₁ and w₂"), least=2, most=2)
    coefficients: Array = inputs.vector("0.03 2", tr_noop("a and b of the loss a w₁² + b w₂²"), least=2, most=2)


def solve(given: Inputs) -> Solution:
    """Work one optimizer's first steps, and then run them all from the same start."""
    if (given.coefficients <= 0).any():
        raise HornbookError(tr("Both coefficients must be above 0, or the loss has no single minimum."))
    paths = {name: _path(given, name, given.learning_rate) for name in _RULES}
    steps = [_rules(given), _by_hand(given), _race(given, paths), _comparison(given, paths)]
    result = {
        "weights": {name: path[-1] for name, path in paths.items()},
        "loss": {name: _loss(given, path[-1]) for name, path in paths.items()},
    }
    return Solution(steps, result)


def exercise(rng: np.random.Generator) -> Exercise:
    """Two steps of one optimizer."""
    name = str(rng.choice(["momentum", "adagrad", "rmsprop", "adam"]))
    coefficients = rng.integers(1, 4, 2)
    start = rng.integers(2, 6, 2)
    question: list[Part] = [
        Formula(rf"{_loss_latex(coefficients)}, \quad w = {vector(start)}"),
        Formula(rf"\eta = 0.1, \quad \beta_1 = 0.9, \quad \beta_2 = {BETA2}"),
        Formula(_RULES[name].latex),
        tr("Find w₁ after two steps of {name}. g is the gradient, and m and v start at 0.", name=_title(name)),
    ]
    values = {"optimizer": name, "coefficients": coefficients, "start": start, "learning_rate": 0.1, "steps": 2}
    return Exercise(question, values, lambda result: {"w₁": result["weights"][name][0]})


def _loss(given: Inputs, w: Array) -> float:
    return float(given.coefficients @ w**2)


def _gradient(given: Inputs, w: Array) -> Array:
    return 2 * given.coefficients * w


def _loss_latex(coefficients: Array) -> str:
    return rf"L(w) = {num(coefficients[0])} w_1^2 + {num(coefficients[1])} w_2^2"


def _optimizer(given: Inputs, name: str, learning_rate: float | Array) -> NumPyOptimizer:
    """With a column of rates, it moves a row of weights for each."""
    rule = "sgd" if name == "momentum" else name
    start = given.start * np.ones_like(learning_rate)
    return NumPyOptimizer(rule, start, learning_rate, 0 if name == "sgd" else given.momentum)


def _path(given: Inputs, name: str, learning_rate: float) -> Array:
    optimizer = _optimizer(given, name, learning_rate)
    path = [given.start]
    while len(path) <= given.steps and np.abs(path[-1]).max() < _FARTHEST:
        optimizer.step(_gradient(given, optimizer.parameters))
        path.append(optimizer.parameters.copy())
    return np.array(path)


def _ends(given: Inputs, name: str, rates: Array) -> Array:
    """The last point of the `_path` of each rate. They are worked side by side, which is several times as fast."""
    optimizer = _optimizer(given, name, rates[:, None])
    ends = optimizer.parameters.copy()
    for _ in range(given.steps):
        optimizer.step(_gradient(given, ends))
        ends = np.where(np.abs(ends).max(1, keepdims=True) < _FARTHEST, optimizer.parameters, ends)
    return ends


def _rules(given: Inputs) -> Step:
    parts: list[Part] = [
        tr("g is a weight's gradient at step t. A tiny ε, which keeps a divisor above 0, is left out.")
    ]
    for rule in _RULES.values():
        parts += [tr(rule.idea), Formula(rule.latex)]
    settings = rf"\eta = {num(given.learning_rate)}, \quad \beta_1 = {num(given.momentum)}, \quad \beta_2 = {BETA2}"
    return Step(tr("The update rules"), [*parts, Formula(settings)])


def _by_hand(given: Inputs) -> Step:
    optimizer = _optimizer(given, given.optimizer, given.learning_rate)
    parts: list[Part] = [Formula(rf"{_loss_latex(given.coefficients)}, \quad w = {vector(given.start)}")]
    for step in range(1, min(_STEPS_BY_HAND, given.steps) + 1):
        before = deepcopy(optimizer)
        gradient = _gradient(given, optimizer.parameters)
        optimizer.step(gradient)
        w = before.parameters[0]
        g = gradient[0]
        lines = [
            f"g = {product(2, given.coefficients[0], w)} = {num(g)}",
            *_moments(given.optimizer, before, optimizer, g),
            f"w_1 = {num(w)} - {_change(given.optimizer, optimizer, g)} = {num(optimizer.parameters[0])}",
        ]
        parts += [tr("Update {number}", number=step), *map(Formula, lines)]
    return Step(tr("The first steps of {name}, for w₁", name=_title(given.optimizer)), parts)


def _moments(name: str, before: NumPyOptimizer, after: NumPyOptimizer, g: float) -> list[str]:
    """The updates of m and v for the first weight, with the numbers in them."""
    beta1 = after.momentum
    m = num(after.m[0])
    v = num(after.v[0])
    if name == "sgd":
        return []
    if name == "momentum":
        return [f"m = {product(beta1, before.m[0])} + {factor(g)} = {m}"]
    if name == "adagrad":
        return [f"v = {num(before.v[0])} + {factor(g)}^2 = {v}"]
    decay = RMSPROP_DECAY if name == "rmsprop" else BETA2
    lines = [f"v = {product(decay, before.v[0])} + {product(1 - decay, g)}^2 = {v}"]
    if name != "rmsprop":
        lines.insert(0, f"m = {product(beta1, before.m[0])} + {product(1 - beta1, g)} = {m}")
    if name == "amsgrad":
        lines.append(rf"v_{{\text{{max}}}} = \max({num(before.largest_v[0])}, {v}) = {num(after.largest_v[0])}")
    if name == "adabound":
        bounds = vector(adabound_bounds(after.steps))
        lines.append(rf"(l_t, u_t) = {bounds}, \quad \operatorname{{clip}}(r, l_t, u_t) = {num(after.adam_rates()[0])}")
    return lines


def _change(name: str, after: NumPyOptimizer, g: float) -> str:
    """What is subtracted from the first weight."""
    rate = after.learning_rate
    if name in ("sgd", "momentum"):
        return product(rate, after.m[0])
    if name in ("adagrad", "rmsprop"):
        return rf"\frac{{{product(rate, g)}}}{{\sqrt{{{num(after.v[0])}}}}}"
    if name == "adabound":
        return product(after.adam_rates()[0], after.m[0])
    v = after.largest_v[0] if name == "amsgrad" else after.v[0]
    top = f"{product(rate, after.m[0])} / {factor(1 - after.momentum**after.steps)}"
    return rf"\frac{{{top}}}{{\sqrt{{{num(v)} / {factor(1 - BETA2**after.steps)}}}}}"


def _race(given: Inputs, paths: dict[str, Array]) -> Step:
    shown = sorted(set(np.geomspace(1, given.steps, _FRAMES).round().astype(int).tolist()))
    frames: list[list[Part]] = [
        [
            tr("Update {number}", number=step),
            Plot(partial(_draw_paths, given=given, paths=paths, last=step), height=3.4),
        ]
        for step in shown
    ]
    parts: list[Part] = [
        tr("All start at the same point with the same η. The gradient is exact here, with no noise from mini-batches."),
        Animation(frames),
    ]
    for name in ("amsgrad", "adabound"):
        gap = np.abs(paths[name] - paths["adam"]).max()
        parts.append(
            tr(
                "The path of {name} is never more than {gap} from Adam's.",
                name=_title(name),
                gap=rounded(gap),
            )
        )
    for name, path in paths.items():
        draw = partial(_draw_paths, given=given, paths={name: path}, last=given.steps)
        parts.append(Plot(draw, _title(name), width=3.2, height=2.2))
    return Step(tr("The paths on one surface"), parts)


def _comparison(given: Inputs, paths: dict[str, Array]) -> Step:
    rows = []
    for name, path in paths.items():
        ends = _ends(given, name, np.array(_OTHER_RATES))
        tuned = min((_loss(given, end), rate) for end, rate in zip(ends, _OTHER_RATES, strict=True))
        rows.append([_title(name), *path[-1], _loss(given, path[-1]), *reversed(tuned)])
    parts: list[Part] = [
        tr(
            "One η does not suit them all. The last two columns give each its best η among {rates}.",
            rates=", ".join(map(rounded, _OTHER_RATES)),
        ),
        Table(["", "w₁", "w₂", tr("last loss"), tr("best η"), tr("its loss")], rows),
    ]
    risen = [_title(name) for name, path in paths.items() if _loss(given, path[-1]) > _loss(given, given.start)]
    if risen:
        parts.append(tr("η is too large for these, whose loss ends above its start: {names}.", names=", ".join(risen)))
    parts += [
        tr("These results hold for this surface only. On another loss, another optimizer can win."),
        Plot(partial(_draw_losses, given=given, paths=paths)),
    ]
    return Step(tr("The loss at the end"), parts)


def _title(name: str) -> str:
    return tr(_RULES[name].title)


def _colour(name: str) -> str:
    return f"C{list(_RULES).index(name)}"


def _draw_paths(axes: "Axes", given: Inputs, paths: dict[str, Array], last: int) -> None:
    frame(axes, np.array([given.start, -given.start * [0.5, 1]]))
    draw_contours(axes, partial(_loss, given))
    for name, path in paths.items():
        draw_path(axes, path[: last + 1], _colour(name), _title(name))
    axes.set(xlabel="w₁", ylabel="w₂")
    if len(paths) > 1:
        axes.legend()


def _draw_losses(axes: "Axes", given: Inputs, paths: dict[str, Array]) -> None:
    first = _loss(given, given.start) or 1
    for name, path in paths.items():
        losses = np.maximum([_loss(given, w) for w in path], first * 1e-12)
        axes.plot(np.log10(losses), color=_colour(name), linewidth=1, label=_title(name))
    axes.set(xlabel=tr("step"), ylabel="log₁₀ L", ylim=np.log10(first) + np.array([-10, 2]))
    axes.legend()
