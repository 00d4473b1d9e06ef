"""The report's sections on what an estimator has learnt: coefficients, likelihoods, centres and components."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hornbook.data.tables.table import Table
from hornbook.i18n import tr
from hornbook.kernels.moments import safe_sqrt
from hornbook.models.tables.estimators.gaussian import Gaussian
from hornbook.report import page
from hornbook.report.charts import curves
from hornbook.tasks.tables.encoder import Array, NumberTableEncoder, RowLabels, TableEncoder

_MOST_ROWS = 30
_MOST_COLUMNS = 8
_MOST_CENTRES = 100
_MOST_OUTLIERS = 10
_MOST_PATHS = 40
_MOST_NAMED_PATHS = 8
_ROWS_FOR_EACH_FEATURE = (2, 10, 100)  # in the samples on which a prior is tried


# Classification and regression


def of_parameters(model: Any, encoder: TableEncoder, classes: Sequence[str] = ()) -> list[page.Section]:
    """Whatever this estimator has to show. A regressor has no `classes`."""
    sections: list[page.Section] = []
    if hasattr(model, "coef_"):
        sections.append(_coefficients(model, encoder, classes))
    if hasattr(model, "class_prior_"):
        sections.append(_prior_and_likelihood(model, encoder, classes))
    if len(getattr(model, "cv_counts_", ())) > 1:
        sections.append(_errors_by_k(model, tr("share of mistakes") if classes else tr("mean squared error")))
    axis_labels = {"mistakes_": (tr("epoch"), tr("mistakes")), "loss_curve_": (tr("step"), tr("loss"))}
    for attribute, (x_label, y_label) in axis_labels.items():
        values = getattr(model, attribute, ())
        if len(values) > 1:
            steps = range(1, len(values) + 1)
            sections.append(page.Figure(tr("Learning"), curves({tr("training"): (steps, values)}, x_label, y_label)))
    return sections


def _coefficients(model: Any, encoder: TableEncoder, classes: Sequence[str]) -> page.Table:
    names = encoder.feature_names
    weights = np.atleast_2d(model.coef_)
    shown = _largest_first(np.abs(weights).max(0))
    caption = tr("Largest effect first.") + _features_shown(len(shown), encoder)
    if len(weights) > 1:
        rows = [[names[index], *weights[:_MOST_COLUMNS, index].tolist()] for index in shown]
        caption = tr("Of the scaled features. {caption}{classes}", caption=caption, classes=_classes_shown(classes))
        return page.Table(tr("Coefficients"), [tr("feature"), *classes[:_MOST_COLUMNS]], rows, caption=caption)

    scaled = weights[0]
    per_unit = scaled / encoder.scales
    offsets = encoder.in_own_units(np.zeros(len(names)))
    intercept = np.ravel(model.intercept_)[0] - per_unit @ offsets
    rows = [[names[index], float(per_unit[index]), float(scaled[index])] for index in shown]
    rows.append([tr("(intercept)"), float(intercept), None])
    if classes:
        caption += tr(" A positive one favours {label}.", label=classes[1])
    if zeros := np.count_nonzero(scaled == 0):
        caption += tr(" Exactly zero: {zeros} of {count}.", zeros=zeros, count=len(scaled))
    return page.Table(
        tr("Coefficients"), [tr("feature"), tr("for each unit"), tr("of the scaled feature")], rows, caption=caption
    )


def _prior_and_likelihood(model: Any, encoder: TableEncoder, classes: Sequence[str]) -> page.Table:
    if hasattr(model, "theta_"):
        values = encoder.in_own_units(model.theta_)
        differences = np.ptp(model.theta_, axis=0)
        caption = tr("Each feature's mean within each class.")
    else:
        values = np.exp(model.feature_log_prob_)
        differences = np.ptp(values, axis=0)
        caption = tr("Each feature's share of the counts within each class.")
    names = encoder.feature_names
    shown = _largest_first(differences)
    rows = [[tr("(prior)"), *model.class_prior_[:_MOST_COLUMNS].tolist()]]
    rows += [[names[index], *values[:_MOST_COLUMNS, index].tolist()] for index in shown]
    caption += _features_shown(len(shown), encoder) + _classes_shown(classes)
    return page.Table(tr("Prior and likelihood"), [tr("feature"), *classes[:_MOST_COLUMNS]], rows, caption=caption)


def _errors_by_k(model: Any, y_label: str) -> page.Figure:
    lines = {}
    for metric, errors in zip(model.cv_metrics_, model.cv_errors_, strict=True):
        lines[str(metric)] = (model.cv_counts_, errors)
    if model.cv is None:
        caption = tr("By leave-one-out cross-validation on the training rows.")
    else:
        caption = tr("By cross-validation on the training rows, in folds that keep related rows together.")
    return page.Figure(tr("Choosing k"), curves(lines, "k", y_label), caption=caption)


def regularization_path(model: Any, encoder: NumberTableEncoder, train: Table) -> page.Figure:
    """The lasso's coefficients as a function of alpha."""
    from hornbook.models.tables.estimators.lasso import lasso_path
    from hornbook.report.plots import drawn

    if hasattr(model, "coef_path_"):  # cross-validation has already computed it
        alpha = model.alpha_
        alphas = model.alphas_
        path = model.coef_path_
    else:
        alpha = model.alpha
        alphas, path = lasso_path(encoder.features(train), encoder.targets(train))
    shown = np.argsort(-np.abs(path).mean(1), kind="stable")[:_MOST_PATHS]
    named = shown[:_MOST_NAMED_PATHS]
    names = encoder.feature_names

    def draw(axes: Any) -> None:
        handles = axes.plot(alphas, path[named].T)
        for index in shown[_MOST_NAMED_PATHS:]:
            axes.plot(alphas, path[index], color="lightgrey", linewidth=1, zorder=1)
        axes.axvline(alpha, color="grey", linestyle="--", linewidth=1)
        axes.set(xscale="log", xlabel="alpha", ylabel=tr("coefficient"))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.legend(handles, [names[index] for index in named])

    caption = tr(
        "As the penalty grows, one coefficient after another becomes exactly zero. The dashed alpha is in use."
    )
    return page.Figure(tr("The lasso path"), drawn(draw), caption=caption)


# Unsupervised learning


def of_clustering(model: Any, encoder: TableEncoder, train: Table) -> list[page.Section]:
    """A plot of the clusters, and a table of their centres."""
    from hornbook.tasks.tables import plots

    centres = model.cluster_centers_
    clusters = RowLabels(model.labels_, [tr("cluster {number}", number=number) for number in range(len(centres))])
    return [
        plots.projection(tr("Clusters"), encoder, encoder.features(train), clusters, centres),
        _centres(encoder, centres, model.labels_, encoder.reference_labels(train)),
    ]


def _centres(encoder: TableEncoder, centres: Array, clusters: Array, labels: RowLabels | None) -> page.Table:
    names = encoder.feature_names
    shown = np.sort(_largest_first(centres.std(0))[:_MOST_COLUMNS])
    header = [tr("cluster"), tr("number of rows")]
    if labels:
        header.append(tr("commonest {target}", target=encoder.columns.target))
    header += [names[index] for index in shown]
    rows = []
    for number, centre in enumerate(encoder.in_own_units(centres[:_MOST_CENTRES])):
        is_member = clusters == number
        row: list[object] = [number, int(is_member.sum())]
        if labels:
            counts = np.bincount(labels.indices[is_member], minlength=1)
            row.append(f"{labels.names[counts.argmax()]} ({counts.max():,})")
        rows.append(row + centre[shown].tolist())
    caption = tr("In the columns' own units.") + _features_shown(len(shown), encoder)
    return page.Table(tr("Centres"), header, rows, caption=caption)


def of_components(model: Any, encoder: TableEncoder, train: Table) -> list[page.Section]:
    """The rows on the first two principal components, the explained variance, and the components themselves."""
    from hornbook.tasks.tables import plots

    explained = [0, *np.cumsum(model.explained_variance_ratio_)]
    variance_curve = curves(
        {tr("training rows"): (range(len(explained)), explained)}, tr("components"), tr("share of the variance")
    )
    components = model.components_[:_MOST_COLUMNS]
    names = encoder.feature_names
    shown = _largest_first(np.abs(components).max(0))
    header = [tr("feature"), *(f"pc{number}" for number in range(1, len(components) + 1))]
    rows = [[names[index], *components[:, index].tolist()] for index in shown]
    caption = tr("Directions among the scaled features.") + _features_shown(len(shown), encoder)
    labels = encoder.reference_labels(train)
    return [
        plots.projection(tr("The rows"), encoder, encoder.features(train), labels, always_pca=True),
        page.Figure(tr("Variance kept"), variance_curve),
        page.Table(tr("Components"), header, rows, caption=caption),
    ]


def of_density(model: Any, encoder: TableEncoder, val: Table, log_densities: Array) -> list[page.Section]:
    """A plot of the Gaussian, its means and standard deviations, and the least likely rows of `val`."""
    from hornbook.tasks.tables import plots

    names = encoder.feature_names[:_MOST_ROWS]
    means = encoder.in_own_units(model.mean_).tolist()
    stds = (encoder.scales * np.sqrt(np.diag(model.covariance_))).tolist()
    estimates = [[name, means[index], stds[index]] for index, name in enumerate(names)]
    least_likely = np.argsort(log_densities, kind="stable")[:_MOST_OUTLIERS]
    outliers = [[val.where(row), float(log_densities[row])] for row in least_likely]
    caption = _features_shown(len(names), encoder)
    return [
        plots.gaussian_density(encoder, encoder.features(val), model.mean_, model.covariance_),
        page.Table(tr("Estimates"), [tr("feature"), tr("mean"), tr("standard deviation")], estimates, caption=caption),
        page.Table(tr("Least likely rows"), [tr("row"), tr("log density")], outliers),
    ]


def of_prior(parameters: Mapping[str, Any], encoder: TableEncoder, train: Array, val: Array) -> list[page.Section]:
    """A Gaussian with these parameters of MAP beside that of maximum likelihood, on all the rows and on fewer."""
    count, width = train.shape
    order = np.random.default_rng(0).permutation(count)
    sizes = [each * width for each in _ROWS_FOR_EACH_FEATURE if each * width < count]
    log_scale = float(np.log(encoder.scales).sum())
    rows = []
    for sample in [*(train[order[:size]] for size in sizes), train]:
        ml = Gaussian("ml").fit(sample)
        posterior = Gaussian(**parameters).fit(sample)
        prior_weight = posterior.prior_strength / (posterior.prior_strength + len(sample))
        rows.append([len(sample), prior_weight, log_scale - ml.score(val), log_scale - posterior.score(val)])
    header = [tr("training rows"), tr("the prior's weight in the mean"), tr("loss of ML"), tr("loss of MAP")]
    caption = tr("Both are fitted to the same random rows, and scored on the validation set. A lower loss is better.")
    return [
        _both_estimates(ml, posterior, encoder),
        page.Table(tr("The prior as rows are added"), header, rows, caption=caption),
    ]


def _both_estimates(ml: Gaussian, posterior: Gaussian, encoder: TableEncoder) -> page.Table:
    names = encoder.feature_names[:_MOST_ROWS]
    means = [encoder.in_own_units(model.mean_) for model in (ml, posterior)]
    stds = [encoder.scales * np.sqrt(np.diag(model.covariance_)) for model in (ml, posterior)]
    header = [tr("feature"), tr("ML mean"), tr("MAP mean"), tr("ML standard deviation"), tr("MAP standard deviation")]
    rows = [[name, *(float(column[index]) for column in means + stds)] for index, name in enumerate(names)]
    if posterior.mean_prior is None:
        caption = tr("The prior is centred on these rows' own means and variances. To move it, set prior_mean.")
    else:
        caption = tr(
            "MAP pulls each mean towards prior_mean. A prior that is far from the rows also widens the density."
        )
    correlations = _correlations(ml)
    if correlations.any():
        strongest = np.abs(correlations).argmax()
        caption += tr(
            " The strongest correlation is {by_ml:.3f} by ML, and {by_map:.3f} by MAP.",
            by_ml=correlations[strongest],
            by_map=_correlations(posterior)[strongest],
        )
    caption += _features_shown(len(names), encoder)
    return page.Table(tr("Maximum likelihood (ML) and MAP"), header, rows, caption=caption)


def _correlations(model: Gaussian) -> Array:
    """Of each pair of features."""
    stds = safe_sqrt(np.diag(model.covariance_))
    return (model.covariance_ / np.outer(stds, stds))[np.triu_indices(len(stds), 1)]


def _largest_first(sizes: Array) -> Array:
    """The indices of as many of the largest as a table has room for."""
    return np.argsort(-sizes, kind="stable")[:_MOST_ROWS]


def _features_shown(shown: int, encoder: TableEncoder) -> str:
    """A sentence for a caption, if some features are left out."""
    count = len(encoder.feature_names)
    return tr(" {shown} of {count:,} features are shown.", shown=shown, count=count) if shown < count else ""


def _classes_shown(classes: Sequence[str]) -> str:
    """A sentence for a caption, if some classes are left out."""
    return (
        tr(" The first {most_columns} classes of {count:,}.", most_columns=_MOST_COLUMNS, count=len(classes))
        if len(classes) > _MOST_COLUMNS
        else ""
    )
