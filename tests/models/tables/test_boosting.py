import numpy as np
import pytest
from sklearn import ensemble
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from hornbook.kernels.trees import sum_trees
from hornbook.models.tables.boosting import boosted_scores
from hornbook.models.tables.estimators import boosting, stages
from hornbook.models.tables.estimators.boosting import BoostingClassifier, BoostingRegressor
from hornbook.models.tables.estimators.extra_trees import ExtraTreesClassifier, ExtraTreesRegressor

SMALL = {"max_iter": 8, "max_leaf_nodes": 6, "min_samples_leaf": 5, "max_features": 0.5, "random_state": 3}


def table(rows=300):
    X = np.random.default_rng(0).normal(size=(rows, 4))
    return X, X[:, 0] * X[:, 1] + X[:, 2]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_arrays_predict_as_scikit_learns_trees_do(classes):
    X, y = table()
    new = np.random.default_rng(1).normal(size=(1100, 4))
    if classes:
        y = np.digitize(y, [0, 1][: classes - 1])
        model = BoostingClassifier(**SMALL).fit(X, y)
        expected = HistGradientBoostingClassifier(**SMALL).fit(X, y).predict_proba(new)
        np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-12)
    else:
        model = BoostingRegressor(**SMALL).fit(X, y)
        expected = HistGradientBoostingRegressor(**SMALL).fit(X, y).predict(new)
        np.testing.assert_allclose(model.predict(new), expected, atol=1e-6)
    by_definition = [boosted_scores(model.trees, model.start_, row) for row in new[:20]]
    np.testing.assert_allclose(sum_trees(new[:20], *model.trees) + model.start_, by_definition, atol=1e-12)


def test_early_stopping_gives_noise_few_trees_and_a_pattern_many():
    X, y = table(600)
    noise = np.random.default_rng(1).normal(size=len(y))
    model = BoostingRegressor(max_leaf_nodes=4, learning_rate=0.3, cv=[(np.arange(400), np.arange(400, 600))])
    assert 5 * model.fit(X, noise).n_iter_ < model.fit(X, y).n_iter_


def test_the_targets_unit_changes_nothing():
    X, y = table()
    plain, huge = (BoostingRegressor(**SMALL).fit(X, y * unit).predict(X) / unit for unit in (1, 1e60))
    np.testing.assert_allclose(huge, plain, atol=1e-6)


def test_a_class_of_one_row_does_not_stop_the_trial():
    X, y = table(40)
    labels = np.r_[2, y[1:] > 0]
    assert BoostingClassifier(max_leaf_nodes=2).fit(X, labels).predict_proba(X).shape == (40, 3)


def test_a_large_category_is_learnt_from_its_mean_targets_and_noise_is_not():
    rng = np.random.default_rng(0)
    useful, noise = rng.integers([40, 300], size=(900, 2)).T
    X = np.hstack([np.eye(40)[useful], np.eye(300)[noise]])
    y = rng.normal(size=40)[useful] + rng.normal(0, 0.5, 900)
    model = BoostingRegressor(max_iter=30, max_leaf_nodes=4, categories=[(0, 40), (40, 300)]).fit(X[:700], y[:700])
    assert np.mean((model.predict(X[700:]) - y[700:]) ** 2) < 1.5 * 0.5**2
    assert np.mean(model.feature_[model.feature_ >= 0] == 1) < 0.2


def test_principal_components_let_a_split_be_oblique():
    rng = np.random.default_rng(0)
    along, across = rng.normal(size=(2, 600))
    X = np.column_stack([along + across / 20, 100 * (along - across / 20)])
    models = (BoostingRegressor(max_iter=8, learning_rate=0.5, max_leaf_nodes=4, n_components=n) for n in (0, 2))
    plain, oblique = (model.fit(X[:400], across[:400]).score(X[400:], across[400:]) for model in models)
    assert plain < 0.5 < 0.9 < oblique


def test_ample_time_changes_nothing():
    X, y = table()
    free, limited = (BoostingRegressor(**SMALL, max_seconds=seconds).fit(X, y) for seconds in (None, 1e6))
    assert not limited.is_hurried_
    np.testing.assert_array_equal(limited.predict(X), free.predict(X))


def test_short_time_is_kept_by_fewer_and_larger_steps(monkeypatch):
    """The clock counts the trees that have been grown."""
    from sklearn.ensemble._hist_gradient_boosting.grower import TreeGrower

    trees = []
    grow = TreeGrower.grow
    monkeypatch.setattr(TreeGrower, "grow", lambda grower: trees.append(grow(grower)))
    for module in (boosting, stages):
        monkeypatch.setattr(module, "perf_counter", lambda: len(trees))
    X, y = table(600)
    model = BoostingRegressor(max_leaf_nodes=8, learning_rate=0.02, max_seconds=60).fit(X[:500], y[:500])
    assert 45 <= len(trees) <= 60
    assert model.is_hurried_
    assert model.learning_rate_ > 0.1
    assert model.score(X[500:], y[500:]) > 0.7


def test_the_arrays_of_a_forest_predict_as_scikit_learns_trees_do():
    X, y = table()
    new = np.random.default_rng(1).normal(size=(1100, 4))
    small = {"n_estimators": 7, "min_samples_leaf": 2, "max_features": 0.5, "random_state": 3}
    labels = np.digitize(y, [0, 1])
    found = ExtraTreesClassifier(**small, max_seconds=1e6).fit(X, labels).predict_proba(new)
    np.testing.assert_allclose(found, ensemble.ExtraTreesClassifier(**small).fit(X, labels).predict_proba(new))
    found = ExtraTreesRegressor(**small).fit(X, y * 1e-20).predict(new) * 1e20
    assert np.corrcoef(found, ensemble.ExtraTreesRegressor(**small).fit(X, y).predict(new))[0, 1] > 0.999
    assert ExtraTreesRegressor(**small, max_seconds=1e-9).fit(X, y).is_hurried_
