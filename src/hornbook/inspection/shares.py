"""Each feature's or word's share of the score of a linear model, or of naive Bayes. The shares add up to the score."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbook.i18n import tr
from hornbook.inspection.case import Case
from hornbook.inspection.rows import MOST_ROWS, features_of, own_values
from hornbook.inspection.tokens import classified_text
from hornbook.kernels.blocks import Array
from hornbook.lessons.steps import Part, Plot, Solution, Step, Table
from hornbook.tasks.tables.estimator import EstimatorRegression
from hornbook.tasks.text.bag_of_words import BagClassification

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class _Terms:
    """The terms whose sums are a model's scores.

    Attributes:
        names: That of each feature.
        values: Each feature as the user would write it.
        terms: (features, scores).
        constants: (scores,), the intercepts or the log priors.
    """

    names: Sequence[str]
    values: Sequence[object]
    terms: Array
    constants: Array


def view(case: Case) -> Solution:
    """The shares of a regression's prediction, or of the predicted class's lead over the next best class."""
    task = case.task
    is_bag = isinstance(task, BagClassification)
    model = task.model[1] if is_bag else task.model
    found = _of_words(case) if is_bag else _of_columns(case)
    is_bayes = hasattr(model, "class_log_prior_")
    compared = []
    if isinstance(task, EstimatorRegression):
        signs = np.ones(1)
        meaning = tr("The score is the prediction.")
    elif is_bag and task.classes.is_multi_label:
        best = np.argmax(found.terms.sum(0) + found.constants)
        signs = np.eye(len(found.constants))[best]
        compared = [task.classes.values[best]]
        meaning = tr('The score is the log odds of the likeliest label, "{best}".', best=compared[0])
    else:
        classes = (task.classes if is_bag else task.encoder.classes).values
        best, rival = np.argsort(-(found.terms.sum(0) + found.constants), kind="stable")[:2]
        signs = np.zeros(len(found.constants))
        signs[[best, rival]] = 1, -1
        compared = [classes[model.classes_[index]] for index in (best, rival)]
        meaning = tr(
            'The score is the lead of "{best}" over the next best class, "{rival}". A share above 0 favours "{best}".',
            best=compared[0],
            rival=compared[1],
        )
    shares = found.terms @ signs
    constant = float(found.constants @ signs)
    parts = [meaning, _rule(is_bayes, is_bag), *_table_and_plot(found, shares, constant, is_bayes)]
    result = {"features": found.names, "shares": shares, "constant": constant, "score": constant + shares.sum()}
    return Solution([Step(tr("Each feature's share of the score"), parts)], result | {"classes": compared})


def _rule(is_bayes: bool, is_bag: bool) -> str:
    if is_bayes:
        return tr("A share is the log of the ratio of the feature's likelihoods under the two classes.")
    if is_bag:
        return tr("A share is a weight times the value of a word or an n-gram. Those outside the vocabulary have none.")
    return tr("A share is a weight times the scaled feature. The table gives each value in its own unit.")


def _of_words(case: Case) -> _Terms:
    bag, model = case.task.model
    row = bag.transform(case.task.encoder.tokenize([classified_text(case)]))
    names = [bag.vocabulary_[index] for index in row.indices]
    if case.task.settings.tokens == "char":
        names = [name[::2] for name in names]  # without the blanks between an n-gram's characters
    weights, constants = _weights(model)
    return _Terms(names, row.data.tolist(), row.data[:, None] * weights[row.indices], constants)


def _of_columns(case: Case) -> _Terms:
    model = case.task.model
    encoder = case.task.encoder
    (features,) = features_of(case)
    values = own_values(encoder, features).tolist()
    names = encoder.feature_names
    if not hasattr(model, "theta_"):
        weights, constants = _weights(model)
        return _Terms(names, values, features[:, None] * weights, constants)

    # The one-hot features of a category have one likelihood together, which stands under the name of the one that is 1.
    sizes = dict(getattr(model, "categories", ()))
    inner = {first + offset for first, size in sizes.items() for offset in range(1, size)}
    groups = [slice(first, first + sizes.get(first, 1)) for first in range(len(names)) if first not in inner]
    terms = [_log_likelihood(model, features, group, group.start in sizes) for group in groups]
    chosen = [group.start + int(features[group].argmax()) for group in groups]
    return _Terms([names[at] for at in chosen], [values[at] for at in chosen], np.array(terms), model.class_log_prior_)


def _weights(model: Any) -> tuple[Array, Array]:
    """The weights (features, scores) and the constants (scores,) of a model that is linear in its features."""
    if hasattr(model, "feature_log_prob_"):
        return model.feature_log_prob_.T, model.class_log_prior_
    weights = np.atleast_2d(model.coef_).T
    intercepts = np.atleast_1d(model.intercept_)
    if len(getattr(model, "classes_", ())) == 2:  # two classes share one score, which favours the second
        return np.pad(weights, ((0, 0), (1, 0))), np.pad(intercepts, (1, 0))
    return weights, intercepts


def _log_likelihood(model: Any, features: Array, group: slice, is_category: bool) -> Array:
    """ln p(these features | class) for each class, from a copy of the model that knows only them."""
    part = copy.copy(model)
    part.theta_ = model.theta_[:, group]
    part.var_ = model.var_[:, group]
    part.n_features_in_ = group.stop - group.start
    part.categories = [(0, part.n_features_in_)] if is_category else []
    return part.predict_joint_log_proba(features[None, group])[0] - model.class_log_prior_


def _table_and_plot(found: _Terms, shares: Array, constant: float, is_bayes: bool) -> list[Part]:
    order = np.argsort(-np.abs(shares), kind="stable")
    order = order[shares[order] != 0]
    rows: list[list[Any]] = [[found.names[at], found.values[at], float(shares[at])] for at in order[:MOST_ROWS]]
    if len(rest := order[MOST_ROWS:]):
        rows.append([tr("({count} others)", count=len(rest)), None, float(shares[rest].sum())])
    rows.append([tr("(prior)") if is_bayes else tr("(intercept)"), None, constant])
    total = [tr("score"), None, constant + float(shares.sum())]
    table = Table([tr("feature"), tr("value"), tr("share of the score")], [*rows, total], marked=[len(rows)])
    return [table, signed_bars([name for name, _, _ in rows], [share for _, _, share in rows])]


def signed_bars(names: Sequence[str], lengths: Sequence[float]) -> Plot:
    """A bar for each name, from the top down. A positive one is blue, and a negative one red."""

    def draw(axes: "Axes") -> None:
        axes.barh(range(len(names)), lengths, color=["C0" if length > 0 else "C3" for length in lengths])
        axes.set_yticks(range(len(names)), names)
        axes.axvline(0, color="grey", linewidth=1)
        axes.invert_yaxis()

    return Plot(draw, height=0.8 + 0.25 * len(names), width=6)
