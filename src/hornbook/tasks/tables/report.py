"""The report's sections on how well a model classifies or regresses the validation rows."""

from collections.abc import Callable

import numpy as np

from hornbook.data.spacing import spaced_indices
from hornbook.data.tables.table import Table
from hornbook.engine.learner import Arrays
from hornbook.i18n import tr
from hornbook.report import page
from hornbook.report.charts import bars, scatter
from hornbook.report.text import shown
from hornbook.tasks.common.classification import Decisions, classification_sections
from hornbook.tasks.tables.encoder import Array, ClassTableEncoder, NumberTableEncoder, TableEncoder
from hornbook.tasks.tables.importance import permutation_importance

_MOST_MISTAKES = 10
_MOST_POINTS = 1200
_MOST_BARS = 15
_FEWEST_SHUFFLED = 20  # rows
_BLUE = "#1f77b4"
_GREY = "#8c959f"


def of_classification(
    encoder: ClassTableEncoder, val: Table, own: Decisions, decide: Callable[[Array], Decisions], weights: Arrays
) -> list[page.Section]:
    """The confusion matrix, the reliability diagram, the columns that matter, and the most confident mistakes.

    `own` are the model's own decisions for the rows of `val`, and `decide` gives the final ones for any features.
    """
    labels = encoder.labels(val)
    true, names = labels
    decisions = encoder.decider.decide(own)
    predicted = decisions.predicted

    def probabilities(features: Array) -> Array:
        found = decide(features)
        return found.scores if found.are_probabilities else np.eye(len(encoder.classes))[found.predicted]

    sections = classification_sections(true, predicted, names)
    sections += encoder.decider.sections(own, true)
    sections += _importance(encoder, val, true, probabilities, weights, tr("the Brier score"))
    if len(encoder.feature_names) == 2:
        from hornbook.tasks.tables import plots

        sections.append(plots.decision_regions(encoder, encoder.features(val), labels, decide))
    wrong = np.flatnonzero(true != predicted)
    if decisions.are_probabilities and len(wrong):
        probability = decisions.scores[np.arange(len(true)), predicted]
        worst = wrong[np.argsort(-probability[wrong], kind="stable")[:_MOST_MISTAKES]]
        rows = [[val.where(row), names[true[row]], names[predicted[row]], float(probability[row])] for row in worst]
        header = [tr("row"), tr("true"), tr("predicted"), tr("probability")]
        caption = tr("A confident mistake is often a wrong label.")
        sections.append(page.Table(tr("Worst mistakes"), header, rows, caption=caption))
    return sections


def of_regression(
    encoder: NumberTableEncoder, val: Table, predicted: Array, predict: Callable[[Array], Array], weights: Arrays
) -> list[page.Section]:
    """The residuals, the fitted curve of one feature or the columns that matter, and the largest errors.

    `predicted` is for the rows of `val`, and `predict` gives it for any features.
    """
    true = encoder.targets(val)
    target = str(encoder.columns.target)
    sections: list[page.Section] = [_residuals(true, predicted, target)]
    if len(encoder.feature_names) == 1:
        from hornbook.tasks.tables import plots

        sections.append(plots.fitted_curve(encoder, encoder.features(val), true, predict))
    sections += _importance(
        encoder, val, true[:, None], lambda features: predict(features)[:, None], weights, tr("the mean squared error")
    )
    worst = np.argsort(-np.abs(true - predicted), kind="stable")[:_MOST_MISTAKES]
    rows = [[val.where(row), float(true[row]), float(predicted[row])] for row in worst]
    return [*sections, page.Table(tr("Worst mistakes"), [tr("row"), target, tr("predicted")], rows)]


def _residuals(true: Array, predicted: Array, target: str) -> page.Figure:
    """Each row's error against its prediction."""
    rows = spaced_indices(len(true), _MOST_POINTS)
    labels = tr("predicted {target}", target=target), tr("true − predicted")
    plot = scatter(predicted[rows].tolist(), (true - predicted)[rows].tolist(), *labels, level=0)
    caption = tr("Of the validation rows. A curve or a funnel is a pattern that the model has missed.")
    return page.Figure(tr("Residuals"), plot, caption=caption)


def _importance(
    encoder: TableEncoder, val: Table, targets: Array, predict: Callable[[Array], Array], weights: Arrays, loss: str
) -> list[page.Section]:
    total = len(encoder.columns.columns)
    if total < 2 or len(val) < _FEWEST_SHUFFLED:
        return []
    found, rows = permutation_importance(encoder.columns, encoder.features(val), targets, predict, weights)
    title = tr("Which columns matter")
    most = found[0].rise
    if not most > 0:
        return [page.Items(title, [tr("Shuffling a column did not raise {loss}, for any that was tried.", loss=loss)])]
    drawn = found[:_MOST_BARS]
    svg = bars(
        [each.column for each in drawn],
        [max(each.rise, 0) / most for each in drawn],
        [_BLUE if each.rise > 2 * each.error else _GREY for each in drawn],
        tr("relative importance"),
    )
    caption = tr(
        "Permutation importance: how much {loss} rises when a column is shuffled among {rows:,} validation rows. "
        "The longest bar is a rise of {rise}, and a grey one may be chance. Columns that say the same hide each other.",
        loss=loss,
        rows=rows,
        rise=shown(most),
    )
    if len(found) < total:
        caption += tr(
            " Of {total:,} columns, the {count} that go most with the predictions were tried.",
            total=total,
            count=len(found),
        )
    return [page.Figure(title, svg, caption=caption)]
