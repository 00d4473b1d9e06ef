"""What the user is told of how an estimator's fit went."""

from typing import Any

from hornbook.i18n import tr


def findings_of(model: Any) -> list[str]:
    """Such as what it chose for itself."""
    if getattr(model, "is_hurried_", False):
        return [
            tr("To keep to --time, the model was trained in fewer steps. With more time it may do a little better.")
        ]
    if hasattr(model, "alpha_"):
        return [tr("Cross-validation chose alpha = {alpha:.4g}.", alpha=model.alpha_)]
    if hasattr(model, "cv_errors_"):
        return [
            tr(
                "Cross-validation chose k = {n_neighbors} and the {metric} distance.",
                n_neighbors=model.n_neighbors_,
                metric=model.metric_,
            )
        ]
    if hasattr(model, "learning_rate_") and model.max_iter == "auto":
        return [tr("Early stopping chose {rounds:,} rounds of boosting.", rounds=model.n_iter_)]
    if not hasattr(model, "separated_"):
        return []
    if model.separated_:
        return [tr("The training rows are linearly separable: the perceptron ended with no mistakes on them.")]
    return [
        tr(
            "The perceptron did not separate the training rows in {n_iter:,} epochs. Perhaps no line can.",
            n_iter=model.n_iter_,
        )
    ]
