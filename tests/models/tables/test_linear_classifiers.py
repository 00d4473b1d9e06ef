import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

from hornbook.errors import HornbookError
from hornbook.models.tables.estimators.logistic import LogisticRegression
from hornbook.models.tables.estimators.perceptron import Perceptron
from hornbook.models.tables.estimators.svm import LinearSVC

CANCER, WINE, DIGITS = (load(return_X_y=True) for load in (load_breast_cancer, load_wine, load_digits))
WORDS = np.random.default_rng(0).poisson(0.015, (len(WINE[1]), 1300)).astype(float)
CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def penalised_entropy(model, X, y):
    return model.C * log_loss(y, model.predict_proba(X), normalize=False) + (model.coef_**2).sum() / 2


def penalised_hinge(model, X, y):
    weights = np.where(y, *np.array([(model.class_weight or {}).get(label, 1) for label in (1, 0)]))
    return model.C * weights @ np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0) + (model.coef_**2).sum() / 2


@pytest.mark.parametrize("data", [CANCER, WINE], ids=["sigmoid", "softmax"])
@pytest.mark.parametrize("options", [{}, {"C": 100}, {"fit_intercept": False}, {"class_weight": "balanced"}], ids=str)
def test_logistic_regression_equals_scikit_learns_on_raw_columns(data, options):
    ours = LogisticRegression(tol=1e-12, **options).fit(*data)
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12, **options).fit(*data)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    assert_allclose(ours.predict_proba(data[0]), theirs.predict_proba(data[0]), atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("data", [CANCER, WINE, (DIGITS[0][:150, ::2] / 16, DIGITS[1][:150])], ids=["2", "3", "10"])
def test_the_default_tolerance_comes_close_to_the_minimum(data, form):
    best = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(*data)
    ours = LogisticRegression().fit(form(data[0]), data[1])
    assert penalised_entropy(ours, *data) == pytest.approx(penalised_entropy(best, *data), rel=1e-3)
    assert ours.loss_curve_[-1] * len(data[1]) == pytest.approx(penalised_entropy(ours, *data))


@pytest.mark.parametrize("shape", [(52_000, 20), (60, 1250)], ids=["sampled Hessian", "diagonal Hessian"])
def test_large_tables(shape):
    data = make_classification(*shape, n_informative=6, n_classes=3, random_state=0)
    ours, best = LogisticRegression().fit(*data), linear_model.LogisticRegression(tol=1e-8, max_iter=999).fit(*data)
    assert penalised_entropy(ours, *data) == pytest.approx(penalised_entropy(best, *data), rel=1e-3)


def test_separable_classes_with_no_penalty_stay_finite():
    model = LogisticRegression(C=np.inf).fit(*WINE)
    assert np.isfinite(model.coef_).all()
    assert model.score(*WINE) == 1


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_running_out_of_steps_is_reported(kind):
    with pytest.warns(ConvergenceWarning):
        kind(max_iter=1).fit(*CANCER)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("options", [{"C": 0.01}, {}, {"C": 100}, {"class_weight": {0: 0.05, 1: 0.01}}], ids=str)
def test_the_svm_reaches_libsvms_minimum(options, form):
    X, y = scale(CANCER[0]), CANCER[1]
    ours, best = LinearSVC(**options).fit(form(X), y), svm.SVC(kernel="linear", tol=1e-6, **options).fit(X, y)
    assert penalised_hinge(ours, X, y) == pytest.approx(penalised_hinge(best, X, y), rel=3e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("options", [{"C": 0.01}, {}, {"class_weight": {0: 0.05, 1: 0.01}}], ids=str)
def test_the_dual_reaches_libsvms_minimum_on_a_wide_table(options, form):
    X, y = WORDS, (WORDS[:, :300].sum(1) > 5).astype(int)
    ours, best = LinearSVC(**options).fit(form(X), y), svm.SVC(kernel="linear", tol=1e-6, **options).fit(X, y)
    assert penalised_hinge(ours, X, y) == pytest.approx(penalised_hinge(best, X, y), rel=3e-3)


@pytest.mark.parametrize("X", [scale(WINE[0]), WORDS], ids=["primal", "dual"])
def test_the_squared_hinge_equals_liblinears(X):
    options = {"loss": "squared_hinge", "fit_intercept": False}
    ours, theirs = LinearSVC(tol=1e-12, **options), svm.LinearSVC(tol=1e-8, random_state=0, **options)
    assert_allclose(ours.fit(X, WINE[1]).coef_, theirs.fit(X, WINE[1]).coef_, atol=1e-5)


def test_the_margin_of_two_points():
    model = LinearSVC(C=100).fit([[1.0, 1.0], [3.0, 1.0]], [0, 1])
    assert_allclose(np.append(model.coef_, model.intercept_), [1, 0, -2], atol=5e-3)


def test_the_perceptron_learns_and_but_not_xor():
    both = Perceptron().fit(CORNERS, [0, 0, 0, 1])
    assert both.separated_
    assert both.predict(CORNERS).tolist() == [0, 0, 0, 1]
    assert not Perceptron().fit(CORNERS, [0, 1, 1, 0]).separated_


def test_the_perceptron_equals_scikit_learns():
    X, y = scale(WINE[0]), WINE[1]
    ours, theirs = Perceptron(shuffle=False).fit(X, y), linear_model.Perceptron(shuffle=False, tol=None).fit(X, y)
    assert ours.separated_
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)


@given(st.integers(0, 99), st.sampled_from([np.asarray, sparse.csr_array]))
def test_the_perceptron_separates_what_has_a_margin(seed, form):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 4))
    scores = X @ rng.normal(size=4)
    clear = np.abs(scores) > 0.3 * scores.std()
    X, y = form(X[clear] * [1e-6, 1, 1e6, 1] + [0, 0, 0, 1e6]), scores[clear] > 0
    model = Perceptron().fit(X, y)
    assert model.separated_
    assert model.score(X, y) == 1


def test_the_averaged_perceptron_is_good_on_noisy_classes():
    data = make_classification(1000, flip_y=0.1, random_state=0)
    assert Perceptron().fit(*data).score(*data) > LogisticRegression().fit(*data).score(*data) - 0.02


def test_one_class_is_refused_by_name():
    with pytest.raises(HornbookError, match="only one class, 'cat'"):
        LogisticRegression().fit(CORNERS, ["cat"] * 4)
