"""The report's sections on how well a model classifies or regresses the validation rows."""

from collections.abc import Callable

import numpy as np

from hornbook.data.tables.table import Table
from hornbook.i18n import tr
from hornbook.report import page
from hornbook.tasks.common.classification import Decisions, classification_sections
from hornbook.tasks.tables import plots
from hornbook.tasks.tables.encoder import Array, ClassTableEncoder, NumberTableEncoder

_MOST_MISTAKES = 10


def of_classification(
    encoder: ClassTableEncoder, val: Table, decisions: Decisions, decide: Callable[[Array], Decisions]
) -> list[page.Section]:
    """The confusion matrix, the decision regions of two features, and the most confident mistakes.

    `decisions` are for the rows of `val`, and `decide` gives them for any features.
    """
    labels = encoder.labels(val)
    true, names = labels
    predicted = decisions.predicted
    sections = classification_sections(true, predicted, names)
    if len(encoder.feature_names) == 2:
        sections.append(plots.decision_regions(encoder, encoder.features(val), labels, decide))
    wrong = np.flatnonzero(true != predicted)
    if decisions.are_probabilities and len(wrong):
        probability = decisions.scores.max(1)
        worst = wrong[np.argsort(-probability[wrong], kind="stable")[:_MOST_MISTAKES]]
        rows = [[val.where(row), names[true[row]], names[predicted[row]], float(probability[row])] for row in worst]
        header = [tr("row"), tr("true"), tr("predicted"), tr("probability")]
        caption = tr("A confident mistake is often a wrong label.")
        sections.append(page.Table(tr("Worst mistakes"), header, rows, caption=caption))
    return sections


def of_regression(
    encoder: NumberTableEncoder, val: Table, predicted: Array, predict: Callable[[Array], Array]
) -> list[page.Section]:
    """The residuals, the fitted curve of one feature, and the largest errors.

    `predicted` is for the rows of `val`, and `predict` gives it for any features.
    """
    true = encoder.targets(val)
    target = str(encoder.columns.target)
    sections: list[page.Section] = [plots.residuals(true, predicted, target)]
    if len(encoder.feature_names) == 1:
        sections.append(plots.fitted_curve(encoder, encoder.features(val), true, predict))
    worst = np.argsort(-np.abs(true - predicted), kind="stable")[:_MOST_MISTAKES]
    rows = [[val.where(row), float(true[row]), float(predicted[row])] for row in worst]
    return [*sections, page.Table(tr("Worst mistakes"), [tr("row"), target, tr("predicted")], rows)]
