"""The loss and the exact-match accuracy of GPTs of growing size, on one task."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from hornbook.i18n import tr, tr_noop
from hornbook.lessons import inputs
from hornbook.lessons.latex import factor, num, rounded
from hornbook.lessons.steps import Formula, Listing, Part, Plot, Solution, Step, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hornbook.lessons.transformers.small_gpts import Recall

_NEARLY_ZERO = 0.05


@dataclass(frozen=True)
class Inputs:
    """Every size of model gets the same data and the same steps."""

    digits: int = inputs.integer("6", tr_noop("the number of digits in an answer"), 1, 6)
    steps: int = inputs.integer("300", tr_noop("the training steps of each model"), 1, 400)
    seed: int = inputs.integer("0", tr_noop("the seed of the random numbers"), 0, 1_000_000)


def solve(given: Inputs) -> Solution:
    """Train the models, and measure each of them in two ways."""
    from hornbook.lessons.transformers.small_gpts import recall_by_width

    numbers, models = recall_by_width(given.digits, given.steps, given.seed)
    steps = [_task(numbers, given), _loss(models), _exact_match(models, given.digits)]
    return Solution(steps, {name: [getattr(model, name) for model in models] for name in models[0]._fields})


def _task(numbers: list[list[int]], given: Inputs) -> Step:
    lines = [
        tr("person {person} → {digits}", person=person, digits=" ".join(map(str, number)))
        for person, number in enumerate(numbers[:3], 1)
    ]
    parts: list[Part] = [
        tr("The data is generated: {count} people each have a random telephone number.", count=len(numbers)),
        Listing("\n".join(lines)),
        tr("A GPT reads a name, and must write the number. It is tested on the facts that it was trained on."),
        tr(
            "Each GPT has one layer and takes {steps} steps. A wider one has a lower learning rate.",
            steps=given.steps,
        ),
    ]
    return Step(tr("A task of recall"), parts)


def _loss(models: list["Recall"]) -> Step:
    losses = [model.loss for model in models]
    parts: list[Part] = [
        tr("The loss is the cross-entropy of one digit. To guess among ten digits gives ln 10 = 2.303."),
        Table([tr("width"), tr("parameters"), tr("loss")], [model[:3] for model in models]),
        Plot(partial(_draw, models=models, lines={tr("loss"): losses})),
    ]
    if all(larger < smaller for smaller, larger in pairwise(losses)):
        parts.append(tr("Each larger model has a lower loss."))
    elif all(larger < max(smaller, _NEARLY_ZERO) for smaller, larger in pairwise(losses)):
        parts.append(tr("Each larger model has a lower loss, until it is nearly 0 and little is left to learn."))
    else:
        parts.append(tr("Here a larger model does not always have a lower loss. Size is not all that matters."))
    parts += [
        tr("For large language models, the test loss is found to fall roughly as a power of the size N."),
        Formula(r"L(N) \propto N^{-\alpha}"),
        tr("These tiny models only memorise, so their curve is no measurement of that law."),
    ]
    return Step(tr("The loss as the model grows"), parts)


def _exact_match(models: list["Recall"], digits: int) -> Step:
    lines = {
        tr("accuracy of a digit, p"): [model.digit_accuracy for model in models],
        tr("exact match"): [model.exact_match for model in models],
        "pⁿ": [model.digit_accuracy**digits for model in models],
    }
    middle = min(models, key=lambda model: abs(model.digit_accuracy - 0.6))
    rows = [*zip([model.parameters for model in models], *lines.values(), strict=True)]
    parts: list[Part] = [
        tr("Exact match counts an answer only if all its n digits are right. If errors are independent, it is pⁿ."),
        Formula(f"p^n = {factor(middle.digit_accuracy)}^{{{digits}}} = {num(middle.digit_accuracy**digits)}"),
        Table([tr("parameters"), *lines], rows, marked=[models.index(middle)]),
        Plot(partial(_draw, models=models, lines=lines)),
        *_conclusion(models),
    ]
    return Step(tr("Exact match, and emergence"), parts)


def _conclusion(models: list["Recall"]) -> list[Part]:
    failing = [model for model in models if model.exact_match < 0.05]
    largest = models[-1]
    if largest.exact_match < 0.5:
        return [tr("Even the largest model gets fewer than half of the numbers right. Try more steps.")]
    if not failing:
        return [tr("Even the smallest model gets some answers right, so nothing seems to emerge.")]
    return [
        tr(
            "At {small} parameters, exact match is under 5%. At {large}, it is {exact}. The ability seems to emerge.",
            small=failing[-1].parameters,
            large=largest.parameters,
            exact=format(largest.exact_match, ".0%"),
        ),
        tr(
            "Yet the smaller model has p = {p}, where guessing gives 0.1. A strict metric can hide early progress.",
            p=rounded(failing[-1].digit_accuracy),
        ),
    ]


def _draw(axes: "Axes", models: list["Recall"], lines: dict[str, list[float]]) -> None:
    for (label, values), style in zip(lines.items(), ("o-", "s-", "--"), strict=False):
        axes.plot([model.parameters for model in models], values, style, label=label)
    axes.set(xscale="log", xlabel=tr("parameters"))
    axes.set_xticks([500, 1000, 2000, 4000], ["500", "1000", "2000", "4000"])
    axes.minorticks_off()
    axes.legend()
