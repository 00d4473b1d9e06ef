"""Each fitted estimator as a part of an ONNX graph. Its input x is the features (rows, features), in float64."""

from typing import Any

import numpy as np

from hornbook.engine.onnx_graph import ML, Value
from hornbook.kernels.moments import safe_sqrt
from hornbook.models.tables.boosting import Trees
from hornbook.models.tables.estimators.base import LinearClassifier
from hornbook.models.tables.estimators.mixed_bayes import MixedNB
from hornbook.models.tables.estimators.naive_bayes import GaussianNB, MultinomialNB, gaussian_terms
from hornbook.tasks.tables.encoder import Array


def class_scores(model: Any, x: Value) -> Value:
    """As `decisions_of`: the probabilities (rows, classes), or the scores of an estimator that gives none."""
    graph = x.graph
    if hasattr(model, "n_neighbors_"):
        indices, weights = _neighbours(model, x)
        votes = graph.constant(model.targets_).take(indices, 0).unsqueeze(2).equals(np.arange(len(model.classes_)))
        return (votes.astype(np.float64) * weights.unsqueeze(2)).sum(1) / weights.sum(1, keepdims=True)
    if hasattr(model, "leaves_"):
        return _forest(model, x)
    if hasattr(model, "coefs_"):
        return graph.op("Softmax", perceptron(model, x))
    if isinstance(model, GaussianNB | MultinomialNB):
        return graph.op("Softmax", _log_likelihood(model, x) + model.class_log_prior_)
    scores = x @ model.coef_.T + model.intercept_ if isinstance(model, LinearClassifier) else _boosted(model, x)
    has_probabilities = hasattr(model, "predict_proba")
    if len(model.classes_) == 2:  # they share one score
        scores *= [0, 1] if has_probabilities else [-1, 1]
    return graph.op("Softmax", scores) if has_probabilities else scores


def prediction(model: Any, x: Value) -> Value:
    """A regressor's numbers (rows,)."""
    if hasattr(model, "n_neighbors_"):
        indices, weights = _neighbours(model, x)
        return (x.graph.constant(model.targets_).take(indices, 0) * weights).sum(1) / weights.sum(1)
    if hasattr(model, "leaves_"):
        return _forest(model, x).take(0, 1)
    if hasattr(model, "coefs_"):
        return perceptron(model, x).take(0, 1)
    scores = _boosted(model, x) if hasattr(model, "roots_") else x @ model.coef_[:, None] + model.intercept_
    return scores.take(0, 1)


def nearest_centre(model: Any, x: Value) -> tuple[Value, Value]:
    """Of k-means: each row's cluster, and its distance from that centre."""
    closeness = _squared_distances(x, model.cluster_centers_) * -1
    return closeness.argmax(1), x.graph.op("Sqrt", closeness.max(1) * -1)


def components(model: Any, x: Value) -> Value:
    """Of PCA: the projections (rows, components)."""
    scale = safe_sqrt(model.explained_variance_) if model.whiten else 1.0
    return (x - model.mean_) @ (model.components_.T / scale)


def log_density(model: Any, x: Value) -> Value:
    """Of a Gaussian: ln p(x), as (rows,)."""
    whitening, log_normaliser = model.whitening()
    whitened = (x - model.mean_) @ whitening
    return (whitened * whitened).sum(1) * -0.5 - log_normaliser


def _squared_distances(x: Value, points: Array, factors: Array | float = 1.0) -> Value:
    """(rows, points). The squared difference in each feature is multiplied by the `factors`."""

    def of_row(row: Value) -> Value:
        differences = row - points
        return (differences * differences * factors).sum(1)

    return x.graph.map_rows(of_row, x, np.float64)


def perceptron(model: Any, x: Value) -> Value:
    """The outputs (rows, outputs) of an ensemble's multilayer perceptron, whose activation is the ReLU."""
    x = (x - model.mean_) / model.scale_
    for weights, biases in zip(model.coefs_[:-1], model.intercepts_[:-1], strict=True):
        x = x.graph.op("Max", x @ weights + biases, 0.0)
    return x @ model.coefs_[-1] + model.intercepts_[-1]


def _log_likelihood(model: Any, x: Value) -> Value:
    if isinstance(model, MultinomialNB):
        return x @ model.feature_log_prob_.T
    if not isinstance(model, MixedNB):
        return _gaussian_log_likelihood(x, model.theta_, model.var_)
    numbers, weights, intercepts = model.categorical_terms()
    total = x @ weights + intercepts
    if len(numbers):
        total += _gaussian_log_likelihood(x.take(numbers, 1), model.theta_[:, numbers], model.var_[:, numbers])
    return total


def _gaussian_log_likelihood(x: Value, means: Array, variances: Array) -> Value:
    half_precisions, log_normalisers = gaussian_terms(variances)
    return _squared_distances(x, means, -half_precisions) - log_normalisers


def _neighbours(model: Any, x: Value) -> tuple[Value, Value]:
    """The indices of each row's neighbours, and the weights of their votes. Each is (rows, k)."""
    graph = x.graph
    index = model.index()
    points = graph.constant(index.points).astype(np.float64)
    if model.metric_ == "cosine":
        norms = graph.op("Sqrt", (x * x).sum(1, keepdims=True))
        is_zero = norms.equals(0)
        x = graph.op("Concat", x / graph.where(is_zero, 1, norms), is_zero.astype(np.float64), axis=1)
    if index.breaks_ties:
        x = graph.op("Concat", x, x.take([0], 1) * 0, axis=1)

    def terms(differences: Value) -> Value:
        return graph.op("Abs", differences) if model.metric_ == "manhattan" else differences * differences

    def nearest(row: Value) -> Value:
        return graph.ops("TopK", 2, terms(points - row).sum(1), [model.n_neighbors_], largest=0)[1]

    indices = graph.map_rows(nearest, x, np.int64)
    if model.weights == "uniform":
        return indices, (indices >= 0).astype(np.float64)
    features = np.arange(index.points.shape[1] - index.breaks_ties)
    distances = terms(points.take(indices, 0) - x.unsqueeze(1)).take(features, 2).sum(2)
    if model.metric_ == "euclidean":
        distances = graph.op("Sqrt", distances)
    return indices, graph.where(distances.equals(0), 1, distances.take([0], 1) / distances)


def _boosted(model: Any, x: Value) -> Value:
    """The scores (rows, outputs). A tree adds to one of them."""
    if model.projection_.size:
        x = x.graph.op("Concat", x.take(model.kept_, 1), x @ model.projection_, axis=1)
    trees = model.trees
    leaves = np.flatnonzero(trees.feature < 0)
    outputs = trees.roots.shape[1]
    return _sum_of_trees(x, trees, leaves, _tree_of(trees)[leaves] % outputs, trees.value[leaves]) + model.start_


def _forest(model: Any, x: Value) -> Value:
    """The mean (rows, outputs) of the leaves. Those of a regressor are centred, so that float32 loses nothing."""
    trees = model.trees
    centre = model.leaves_.mean() if model.leaves_.shape[1] == 1 else 0.0
    is_listed = model.leaves_ != centre
    is_listed[0] = True  # so that every output is named
    rows, outputs = np.nonzero(is_listed)
    leaves = np.flatnonzero(trees.feature < 0)[rows]
    return _sum_of_trees(x, trees, leaves, outputs, model.leaves_[is_listed] - centre) / len(trees.roots) + centre


def _tree_of(trees: Trees) -> Array:
    """The number of each node's tree."""
    return np.searchsorted(trees.roots.ravel(), np.arange(len(trees.feature)), side="right") - 1


def _sum_of_trees(x: Value, trees: Trees, leaves: Array, outputs: Array, amounts: Array) -> Value:
    """Each of the `leaves` adds its amount to its output. The operator adds in float32, so it gets a unit near 1."""
    roots, feature, value, children = trees
    tree = _tree_of(trees)
    first = roots.ravel()[tree]
    nodes = np.arange(len(feature)) - first
    is_leaf = feature < 0
    left, right = np.where(is_leaf, 0, children.T - first).tolist()
    unit = np.abs(amounts).max() or 1.0
    sums = x.graph.op(
        "TreeEnsembleRegressor",
        x,
        domain=ML,
        n_targets=int(outputs.max()) + 1,
        nodes_treeids=tree.tolist(),
        nodes_nodeids=nodes.tolist(),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=feature.clip(0).tolist(),
        nodes_values_as_tensor=np.where(is_leaf, 0, value),
        nodes_truenodeids=left,
        nodes_falsenodeids=right,
        target_treeids=tree[leaves].tolist(),
        target_nodeids=nodes[leaves].tolist(),
        target_ids=outputs.tolist(),
        target_weights_as_tensor=amounts / unit,
    )
    return sums.astype(np.float64) * unit
