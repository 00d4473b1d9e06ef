from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning

from hornbook.errors import HornbookError
from hornbook.models.tables.estimators.lasso import Lasso, LassoCV, lasso_path
from hornbook.models.tables.estimators.linear import LinearRegression
from hornbook.models.tables.estimators.ridge import Ridge, RidgeCV

DIABETES = load_diabetes(return_X_y=True, scaled=False)
shapes = st.tuples(st.integers(2, 40), st.integers(1, 30), st.integers(0, 99))


def generated(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=columns)
    return X, X[:, :3].sum(1) + 2 + rng.normal(size=rows)


def exact(X, y, alpha=0):
    """The intercept and the coefficients, in rational arithmetic."""
    A = np.array([[Fraction(value) for value in (1, *row, target)] for row, target in zip(X, y, strict=True)])
    system = A[:, :-1].T @ A  # the normal equations, with their right side as the last column
    for i in range(1, len(system)):
        system[i, i] += alpha
    for i in range(len(system)):  # Gauss-Jordan elimination
        pivot_row = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot_row)
        system[i] = pivot_row
    return system[:, -1].astype(float)


def fitted(model):
    return np.append(model.intercept_, model.coef_)


@given(shapes, st.booleans())
def test_least_squares_is_the_shortest_best_fit(shape, intercept):
    X, y = generated(*shape)
    model = LinearRegression(fit_intercept=intercept).fit(X, y)
    shortest = np.linalg.pinv(X - intercept * X.mean(0), rcond=1e-10) @ (y - intercept * y.mean())
    assert_allclose(model.coef_, shortest, atol=1e-8)
    assert model.intercept_ == pytest.approx(intercept * (y.mean() - X.mean(0) @ shortest), abs=1e-8)


@pytest.mark.parametrize(("degree", "digits"), [(2, 14), (5, 13), (10, 11)])
def test_a_polynomial_that_defeats_the_normal_equations(degree, digits):
    x = np.linspace(-9, -3, 60)
    X, y = x[:, None] ** np.arange(1, degree + 1), np.tanh(x + 6) + np.random.default_rng(0).normal(0, 0.003, 60)
    assert_allclose(fitted(LinearRegression().fit(X, y)), exact(X, y), rtol=10.0**-digits)


@pytest.mark.parametrize("twin", [False, True])
def test_ridge_is_exact_on_unlike_scales(twin):
    X, y = generated(30, 4)
    X[:, 3] = X[:, 0] + 1e-6 * X[:, 3] if twin else X[:, 3]
    X = X * [1e12, 1e-3, 1, 1e9] + [0, 0, 1e9, 0]
    for model in Ridge(1.0), RidgeCV([1.0]):
        assert_allclose(fitted(model.fit(X, y)), exact(X, y, alpha=1), rtol=1e-5)


@pytest.mark.parametrize("scale", [1, 1e12])
def test_dependent_and_constant_columns_change_no_prediction(scale):
    X, y = generated(200, 3)
    one_hot = np.eye(3)[np.arange(200) % 3]
    X = X * [scale, 1 / scale, 1]
    full = np.column_stack([X, one_hot, np.full(200, 0.1), X[:, 2] + 1e6])
    lean = np.column_stack([X, one_hot[:, 1:]])
    model = LinearRegression().fit(full, y)
    assert model.rank_ == 5
    assert_allclose(model.predict(full), LinearRegression().fit(lean, y).predict(lean), atol=1e-7)


@pytest.mark.parametrize("twin", [False, True])
def test_many_blocks_and_several_targets(twin):
    X, y = generated(40_000, 8)
    X[:, 7] = X[:, 0] + 1e-5 * X[:, 7] if twin else X[:, 7]
    Y = np.column_stack([y, y**2])
    expected = np.linalg.lstsq(X - X.mean(0), Y - Y.mean(0))[0].T
    assert_allclose(LinearRegression().fit(X, Y).coef_, expected, rtol=1e-6)


def test_gradient_descent_arrives_at_the_same_answer():
    model = LinearRegression(solver="gd").fit(*DIABETES)
    assert_allclose(fitted(model), fitted(LinearRegression().fit(*DIABETES)), rtol=1e-4)
    assert np.diff(model.loss_curve_).max() < 1e-9
    assert model.loss_curve_[-1] == pytest.approx(np.mean((model.predict(DIABETES[0]) - DIABETES[1]) ** 2))


def test_gradient_descent_says_when_it_cannot_arrive():
    with pytest.raises(HornbookError, match=r"learning_rate .* below 0\.49"):
        LinearRegression(solver="gd", learning_rate=1).fit(*DIABETES)
    with pytest.warns(ConvergenceWarning):
        LinearRegression(solver="gd", max_iter=3).fit(*DIABETES)


@given(shapes, st.sampled_from([1e-3, 1.0, 100.0]), st.booleans())
def test_ridge_equals_scikit_learns(shape, alpha, intercept):
    ours, theirs = (
        kind(alpha, fit_intercept=intercept).fit(*generated(*shape)) for kind in (Ridge, linear_model.Ridge)
    )
    assert_allclose(fitted(ours), fitted(theirs), atol=1e-8)


@pytest.mark.parametrize("shape", [(20, 4), (8, 20)])
def test_ridges_cross_validation_equals_refitting(shape):
    X, y = generated(*shape)
    model = RidgeCV([0.1, 1, 10]).fit(X, y)

    def error(alpha, row):
        return linear_model.Ridge(alpha).fit(np.delete(X, row, 0), np.delete(y, row)).predict(X[[row]])[0] - y[row]

    errors = [np.mean([error(alpha, row) ** 2 for row in range(len(X))]) for alpha in model.alphas]
    assert_allclose(model.mse_path_, errors)
    assert model.alpha_ == model.alphas[np.argmin(errors)]


@given(shapes, st.sampled_from([1e-3, 0.05, 0.5]))
def test_the_lasso_meets_the_conditions_for_a_minimum(shape, alpha):
    X, y = generated(*shape)
    model = Lasso(alpha).fit(X, y)
    correlations = X.T @ (y - model.predict(X)) / len(X)
    is_nonzero = model.coef_ != 0
    assert np.abs(correlations).max() <= alpha + 1e-5
    assert_allclose(correlations[is_nonzero], alpha * np.sign(model.coef_[is_nonzero]), atol=1e-5)


def test_the_lasso_path_equals_scikit_learns():
    X, y = DIABETES
    alphas, path = lasso_path(X, y, alphas=20)
    expected = linear_model.lasso_path(X - X.mean(0), y - y.mean(), alphas=20, tol=1e-12, max_iter=100_000)
    assert_allclose(alphas, expected[0])
    assert_allclose(path, expected[1], atol=1e-3)
    assert not path[:, 0].any()
    np.testing.assert_array_equal(path[:, 1:] == 0, expected[1][:, 1:] == 0)


@pytest.mark.parametrize("shape", [(100, 10), (30, 60)])
def test_the_lassos_cross_validation_equals_scikit_learns(shape):
    ours = LassoCV(alphas=15, eps=0.02).fit(*generated(*shape))
    theirs = linear_model.LassoCV(alphas=15, eps=0.02, tol=1e-10, max_iter=100_000).fit(*generated(*shape))
    assert_allclose(ours.mse_path_, theirs.mse_path_, rtol=1e-4)
    assert_allclose(fitted(ours), fitted(theirs), atol=1e-4)
