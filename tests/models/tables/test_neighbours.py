"""k-NN and k-means."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster, neighbors
from sklearn.datasets import load_diabetes, load_wine, make_blobs
from sklearn.model_selection import LeaveOneOut, cross_val_score

from hornbook.errors import HornbookError
from hornbook.kernels import neighbours
from hornbook.kernels.neighbours import METRICS, NeighbourIndex
from hornbook.models.tables.estimators.kmeans import KMeans
from hornbook.models.tables.estimators.knn import KNNClassifier, KNNRegressor

WINE, DIABETES = load_wine(return_X_y=True), load_diabetes(return_X_y=True)


def assert_exact(points, queries, count, metric="euclidean"):
    distances, found = NeighbourIndex(points, metric).nearest(queries, count)
    every = cdist(queries, points, metric.replace("manhattan", "cityblock"))
    assert_allclose(distances, np.sort(every)[:, :count], atol=1e-14 * (metric == "cosine"))
    assert_allclose(distances, np.take_along_axis(every, found, 1), atol=1e-14 * (metric == "cosine"))
    assert all(len(set(row)) == count for row in found)


@given(st.integers(1, 1500), st.sampled_from([2, 15, 16, 40]), st.sampled_from(METRICS), st.integers(1, 9))
def test_the_search_is_exact(count, width, metric, k):
    rng = np.random.default_rng(count)
    points = rng.integers(1, 4, (count, width)).astype(float)  # many ties
    assert_exact(points, rng.uniform(1, 3, (9, width)).round(count % 3), min(k, count), metric)


@pytest.mark.parametrize("shape", ["far", "unlike", "huge", "tiny", "two far groups"])
@pytest.mark.parametrize("width", [20, 130])
def test_rounding_never_hides_a_neighbour(shape, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2100, 5)) @ rng.normal(size=(5, width)) + 0.1 * rng.normal(size=(2100, width))
    X = {
        "far": X + 1e9,
        "unlike": X * np.logspace(-8, 8, width),
        "huge": X * 1e30,
        "tiny": X * 1e-30,
        "two far groups": X + 1e5 * (np.arange(len(X)) % 2)[:, None],
    }[shape]
    assert_exact(X[1000:], X[:1000], 3)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_large_job_gets_the_neighbours_of_small_ones_even_among_ties(metric, monkeypatch):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(4000, 9)), rng.normal(size=(1000, 9))
    points[:600] = points[-600:]
    monkeypatch.setattr(neighbours, "_LARGE_SEARCH", len(points) * len(queries))
    index = NeighbourIndex(points, metric)
    distances, found = index.nearest(queries, 5)
    assert "_full_bounds" in vars(index)  # it did not go by the tree
    few_distances, few_found = index.nearest(queries[:500], 5)
    assert_array_equal(np.sort(found[:500]), np.sort(few_found))
    assert_allclose(distances[:500], few_distances, rtol=1e-13)


def test_a_query_far_beyond_the_points():
    X = np.random.default_rng(0).normal(size=(50, 20))
    assert_exact(X, X[:4] * [[1], [1e10], [1e25], [1e60]], 3)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", METRICS)
def test_votes_equal_scikit_learns(weights, metric):
    options = {"weights": weights, "metric": metric}
    ours, theirs = (kind(**options).fit(*WINE) for kind in (KNNClassifier, neighbors.KNeighborsClassifier))
    queries = WINE[0] * np.random.default_rng(0).uniform(0.9, 1.1, WINE[0].shape)
    assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries), atol=1e-8)
    X, y = DIABETES
    ours, theirs = (kind(**options).fit(X[:300], y[:300]) for kind in (KNNRegressor, neighbors.KNeighborsRegressor))
    assert_allclose(ours.predict(X[300:]), theirs.predict(X[300:]))


def test_auto_equals_leave_one_out_by_refitting():
    X, y = DIABETES[0][:30], DIABETES[1][:30]
    model = KNNRegressor("auto", metric="auto").fit(X, y)
    chosen = neighbors.KNeighborsRegressor(model.n_neighbors_, metric=model.metric_)
    error = -cross_val_score(chosen, X, y, cv=LeaveOneOut(), scoring="neg_mean_squared_error").mean()
    assert model.cv_errors_.min() == pytest.approx(error)
    assert model.n_neighbors_ > 1


def test_more_neighbours_or_clusters_than_rows_are_refused():
    for model in KNNClassifier(5), KMeans(5):
        with pytest.raises(HornbookError, match="is 5, but there are fewer"):
            model.fit(np.eye(3), [0, 1, 1])


@given(st.sampled_from([1, 2, 9, 40, 110]), st.sampled_from([1, 2, 30, 50, 70]), st.integers(0, 99))
def test_kmeans_takes_lloyds_steps(clusters, width, seed):
    X = np.random.default_rng(seed).normal(size=(900, width)) / np.arange(1, width + 1)
    ours, theirs = (kind(clusters, init=X[:clusters], n_init=1, tol=0).fit(X) for kind in (KMeans, cluster.KMeans))
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert ours.inertia_ == pytest.approx(theirs.inertia_) == -ours.score(X)


def test_kmeans_finds_a_small_far_cluster_in_a_large_table():
    X, truth = make_blobs([40_000, 40_000, 3], centers=[[0, 0], [20, 0], [3000, 3000]], random_state=0)
    labels = KMeans(3, random_state=0).fit_predict(X)
    assert len(set(zip(labels, truth, strict=True))) == len(set(labels)) == 3


def test_kmeans_plus_plus_puts_one_first_centre_in_each_separate_cluster():
    """Most rows are in one cluster, so rows that are drawn uniformly would nearly all be in it too."""
    X, truth = make_blobs([300] + [3] * 7, centers=100 * np.eye(8), random_state=0)
    labels = KMeans(8, max_iter=1, random_state=0).fit_predict(X)
    assert len(set(zip(labels, truth, strict=True))) == len(set(labels)) == 8


def test_the_best_start_is_kept():
    draws = np.random.RandomState(1)
    alone = [KMeans(12, random_state=draws).fit(DIABETES[0]).inertia_ for _ in range(8)]
    assert KMeans(12, n_init=8, random_state=1).fit(DIABETES[0]).inertia_ == min(alone) < alone[0]


def test_an_empty_cluster_starts_again():
    X = np.array([[0.0], [1], [10], [11]])
    assert sorted(KMeans(2, init=[[5], [1000]]).fit(X).cluster_centers_[:, 0]) == [0.5, 10.5]


def test_fewer_distinct_rows_than_clusters():
    model = KMeans(4, random_state=0).fit([[1.0], [2.0]] * 5)
    assert model.inertia_ == 0
    assert model.n_iter_ < 5


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_sparse_rows_have_the_neighbours_of_dense_ones(metric):
    rows = sparse.random_array((200, 40), density=0.2, rng=0, data_sampler=np.random.default_rng(0).standard_normal)
    rows = rows.tocsr()
    dense = rows.toarray()
    y = np.arange(150) % 3
    model = KNNClassifier("auto", metric=metric, ties="shuffled").fit(rows[:150], y)
    distances, indices = model.kneighbors(rows[140:], 4)
    every = cdist(dense[140:], dense[:150], metric.replace("manhattan", "cityblock"))
    np.testing.assert_array_equal(indices, every.argsort(1)[:, :4])
    np.testing.assert_allclose(distances, np.sort(every, 1)[:, :4], atol=1e-12)


def test_sparse_rows_have_the_clusters_of_dense_ones():
    rows = sparse.random_array((300, 60), density=0.1, rng=0).tocsr()
    thin, dense = (KMeans(5, random_state=0).fit(X) for X in (rows, rows.toarray()))
    np.testing.assert_allclose(thin.cluster_centers_, dense.cluster_centers_, atol=1e-12)
    np.testing.assert_array_equal(thin.predict(rows), dense.labels_)
    assert thin.inertia_ == pytest.approx(dense.inertia_)


@pytest.mark.parametrize("width", [3, 20])
def test_shuffled_ties_favour_no_class_of_a_sorted_table(width):
    """The distances stay true, and the tree and the bounds choose the same rows."""
    y = np.arange(400) // 200
    model = KNNClassifier(60, ties="shuffled").fit(np.zeros((400, width)), y)
    distances, indices = model.kneighbors(np.zeros((1, width)))
    assert not distances.any()
    assert 0.3 < y[indices].mean() < 0.7
    np.testing.assert_array_equal(indices[0], np.random.default_rng(0).permutation(400).argsort()[:60])


@pytest.mark.parametrize(
    ("offset", "unit", "dtype"), [(1e9, 1, "f8"), (1e3, 1, "f4"), (0, 1e25, "f4"), (0, 1e-25, "f4")]
)
@pytest.mark.parametrize("queries", [5, 300])
def test_a_search_of_any_size_is_exact_at_any_scale(offset, unit, dtype, queries):
    rows = (offset + unit * np.random.default_rng(0).normal(size=(100 + queries, 20))).astype(dtype)
    _, indices = KNNClassifier(3).fit(rows[:100], np.arange(100) % 2).kneighbors(rows[100:])
    np.testing.assert_array_equal(indices, cdist(rows[100:], rows[:100]).argsort(1)[:, :3])


def test_a_unanimous_vote_has_no_probability_above_one():
    """scikit-learn's `log_loss` refuses one."""
    X, y = make_blobs(120, centers=[[0, 0], [50, 50]], random_state=0)
    for k in (9, 11, 18, 21):
        for weights in ("uniform", "distance"):
            assert KNNClassifier(k, weights=weights).fit(X, y).predict_proba(X + 0.1).max() == 1
