"""Each classical estimator gives the answer of the plain definition that opens its module. All data is generated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from hornbook import models
from hornbook.kernels.kmeans import greedy_kmeans_plus_plus
from hornbook.kernels.mlp import FlatMLP
from hornbook.models.tables import (
    backprop,
    gaussian,
    kmeans,
    knn,
    lasso,
    linear,
    logistic,
    naive_bayes,
    pca,
    perceptron,
    ridge,
    svm,
)


def generated(rows=60, features=4):
    """Standardised features, which are correlated, and a noisy linear target with a mean of zero."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1))
    X = (X - X.mean(0)) / X.std(0)
    y = 2 * X[:, 0] - X[:, 1] + rng.normal(size=rows)
    return X, y - y.mean()


X, Y = generated()
SIGNS = np.where(Y > 0.5, 1, -1)
CLASSES = np.digitize(Y, [-1, 0.5])


def weights_and_intercept(model):
    return np.append(model.coef_, model.intercept_)


def test_least_squares_solves_the_normal_equation():
    expected = linear.normal_equation(np.column_stack([X + 3, np.ones(len(X))]), Y)
    assert_allclose(weights_and_intercept(models.LinearRegression().fit(X + 3, Y)), expected)


def test_least_squares_by_gradient_descent_takes_the_plain_steps():
    with pytest.warns(ConvergenceWarning):
        model = models.LinearRegression(solver="gd", learning_rate=0.1, max_iter=7).fit(X, Y)
    assert_allclose(model.coef_, linear.gradient_descent(X, Y, learning_rate=0.1, steps=7))


@pytest.mark.parametrize("shape", [(20, 4), (8, 20)], ids=["tall", "wide"])
def test_ridge_and_its_leave_one_out_errors(shape):
    X, y = generated(*shape)
    model = models.RidgeCV([0.1, 1, 10]).fit(X + 3, y)
    assert_allclose(model.mse_path_, [ridge.leave_one_out_error(X + 3, y, alpha) for alpha in model.alphas])
    assert_allclose(weights_and_intercept(model), np.append(*ridge.ridge_regression(X + 3, y, model.alpha_)))


@pytest.mark.parametrize("shape", [(60, 6), (15, 25)], ids=["tall", "wide"])
def test_the_lasso_equals_plain_coordinate_descent(shape):
    X, y = generated(*shape)
    expected = lasso.coordinate_descent(X, y, alpha=0.2, sweeps=100)
    found = models.Lasso(0.2).fit(X, y).coef_
    assert_allclose(found, expected, atol=1e-5)
    assert_array_equal(found == 0, expected == 0)
    assert 0 < np.count_nonzero(found) < len(found)


def test_newtons_method_ends_where_gradient_descent_does():
    model = models.LogisticRegression(C=0.1, tol=1e-12)
    w, b = logistic.logistic_regression(X, SIGNS > 0, C=0.1, learning_rate=0.2, steps=300)
    assert_allclose(weights_and_intercept(model.fit(X, SIGNS)), np.append(w, b), atol=1e-6)
    W, b = logistic.softmax_regression(X, np.eye(3)[CLASSES], C=0.1, learning_rate=0.2, steps=300)
    assert_allclose(weights_and_intercept(model.fit(X, CLASSES)), np.append(W.T, b), atol=1e-6)


@pytest.mark.parametrize("features", [4, 1300], ids=["primal", "dual"])
def test_the_svm_ends_where_subgradient_descent_does(features):
    X, y = generated(30, features)
    X = X / np.sqrt(features)
    y = np.sign(y)
    model = models.LinearSVC(C=0.5, tol=1e-6).fit(X, y)
    w, b = svm.subgradient_descent(X, y, C=0.5, steps=1000)
    found = svm.svm_objective(model.coef_[0], model.intercept_[0], X, y, C=0.5)
    assert found == pytest.approx(svm.svm_objective(w, b, X, y, C=0.5), rel=1e-3)
    assert_allclose(model.coef_[0], w, atol=0.02)


def test_the_perceptron_follows_the_plain_rule():
    separable = np.where(X[:, 0] - X[:, 1] > 0.2, 1, -1)
    model = models.Perceptron(shuffle=False).fit(X, separable)
    assert model.separated_
    assert_allclose(weights_and_intercept(model), np.append(*perceptron.perceptron_rule(X, separable, model.n_iter_)))


def test_the_averaged_perceptron_is_the_mean_over_the_plain_rules_steps():
    model = models.Perceptron(shuffle=False, max_iter=1).fit(X, SIGNS)
    steps = [np.append(*perceptron.perceptron_rule(X[:seen], SIGNS[:seen], 1)) for seen in range(1, len(X) + 1)]
    assert not model.separated_
    assert_allclose(weights_and_intercept(model), np.mean(steps, axis=0))


@pytest.mark.parametrize("features", [4, 20], ids=["tree", "bounds"])
def test_knn_asks_the_plain_neighbours(features):
    rows, _ = generated(70, features)
    X, queries = np.split(rows, [60])
    classifier = models.KNNClassifier(5).fit(X, CLASSES)
    assert_array_equal(classifier.kneighbors(queries)[1], [knn.nearest_neighbours(X, query, 5) for query in queries])
    assert_array_equal(classifier.predict(queries), [knn.knn_classify(X, CLASSES, query, 5) for query in queries])
    expected = [knn.knn_regress(X, Y, query, 5) for query in queries]
    assert_allclose(models.KNNRegressor(5).fit(X, Y).predict(queries), expected)


@pytest.mark.parametrize("features", [4, 60], ids=["narrow", "wide"])
@pytest.mark.parametrize("steps", [1, 2, 30])
def test_kmeans_takes_the_plain_steps(features, steps):
    X, _ = generated(200, features)
    model = models.KMeans(6, init=X[:6], max_iter=steps, tol=0).fit(X)
    centres = kmeans.lloyd(X, X[:6], steps)
    assert_allclose(model.cluster_centers_, centres, atol=1e-12)
    assert_array_equal(model.labels_, kmeans.squared_distances(X, centres).argmin(1))


def test_greedy_seeding_with_one_trial_is_plain_kmeans_plus_plus():
    found = greedy_kmeans_plus_plus(X, X.mean(0), k=9, trials=1, rng=np.random.RandomState(0))
    assert_array_equal(found, kmeans.kmeans_plus_plus(X, 9, np.random.RandomState(0)))


@pytest.mark.parametrize("shape", [(60, 4), (8, 20)], ids=["tall", "wide"])
def test_pca_finds_the_eigenvectors_of_the_covariance(shape):
    X, _ = generated(*shape)
    model = models.PCA(3).fit(X + 3)
    components, variances = pca.principal_components(X + 3, 3)
    assert_allclose(np.abs(model.components_ @ components.T), np.eye(3), atol=1e-10)  # each has either sign
    assert_allclose(model.explained_variance_, variances)


def test_the_gaussian_has_the_plain_density():
    expected = [gaussian.log_density(x, *gaussian.maximum_likelihood(X + 3)) for x in X]
    assert_allclose(models.Gaussian(reg_covar=0).fit(X + 3).score_samples(X), expected)


@pytest.mark.parametrize(
    ("model", "likelihoods", "X"),
    [
        (models.GaussianNB(), naive_bayes.gaussian_likelihoods, X),
        (models.MultinomialNB(), naive_bayes.multinomial_likelihoods, np.abs(3 * X).round()),
    ],
    ids=["numbers", "counts"],
)
def test_naive_bayes_gives_the_plain_posterior(model, likelihoods, X):
    expected = [naive_bayes.posterior(X, CLASSES, query, likelihoods) for query in X[:10]]
    assert_allclose(model.fit(X, CLASSES).predict_proba(X[:10]), expected, rtol=1e-6)


@pytest.mark.parametrize("name", backprop.ACTIVATIONS)
def test_backpropagation_in_place_gives_the_plain_gradients(name):
    activation = backprop.ACTIVATIONS[name]
    network = FlatMLP([4, 6, 5, 3], activation, np.float64, np.random.default_rng(0))
    network.backpropagate(X, CLASSES, backprop.cross_entropy)
    h = backprop.forward(X, network.weights, network.biases, activation)
    of_weights, of_biases = backprop.backward(h, CLASSES, network.weights, activation, backprop.cross_entropy)
    assert_allclose(network.gradient, np.concatenate([each.ravel() for each in of_weights + of_biases]), atol=1e-14)
