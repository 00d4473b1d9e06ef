"""PCA, the Gaussian and naive Bayes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn import decomposition, naive_bayes
from sklearn.datasets import load_digits, load_iris

from hornbook.errors import HornbookError
from hornbook.models.tables.estimators.gaussian import Gaussian
from hornbook.models.tables.estimators.naive_bayes import GaussianNB, MultinomialNB
from hornbook.models.tables.estimators.pca import PCA

IRIS, DIGITS = load_iris(return_X_y=True), load_digits(return_X_y=True)


@given(st.integers(4, 30), st.integers(3, 30), st.sampled_from([1, 2, 0.7]), st.booleans())
def test_pca_equals_scikit_learns(rows, columns, count, whiten):
    X = np.random.default_rng(rows).normal(3, size=(rows, columns))
    ours, theirs = PCA(count, whiten=whiten).fit(X), decomposition.PCA(count, whiten=whiten, svd_solver="full").fit(X)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    assert_allclose(ours.inverse_transform(ours.transform(X)), theirs.inverse_transform(theirs.transform(X)))


def test_pca_keeps_components_that_the_covariance_would_lose():
    X = IRIS[0] * [1e-9, 1e9, 1, 1e-4]
    white = PCA(whiten=True).fit_transform(X)
    assert_allclose(np.cov(white.T), np.eye(4), atol=1e-8)


def test_the_gaussians_density_equals_scipys():
    X = IRIS[0]
    expected = stats.multivariate_normal(X.mean(0), np.cov(X.T, bias=True)).logpdf(X)
    assert_allclose(Gaussian(reg_covar=0).fit(X).score_samples(X), expected)


def test_map_is_the_peak_of_prior_times_likelihood():
    X, centre, shape = IRIS[0][:6, :2], np.array([4.0, 2.0]), np.array([[1, 0.3], [0.3, 2]])
    model = Gaussian("map", prior_strength=3, mean_prior=centre, covariance_prior=shape).fit(X)

    def posterior(mean, covariance):
        prior = stats.invwishart(3 + 2, shape * (5 + 2 + 2)).logpdf(covariance)
        prior += stats.multivariate_normal(centre, covariance / 3).logpdf(mean)
        return prior + stats.multivariate_normal(mean, covariance).logpdf(X).sum()

    peak = posterior(model.mean_, model.covariance_)
    for nudge in np.random.default_rng(0).normal(0, 1e-3, (20, 3, 2)):
        assert posterior(model.mean_ + nudge[0], model.covariance_ + nudge[1:] + nudge[1:].T) < peak


def test_with_few_rows_map_predicts_better():
    X = np.random.default_rng(0).normal(size=(200, 8))
    assert Gaussian("map").fit(X[:9]).score(X[9:]) > Gaussian().fit(X[:9]).score(X[9:]) + 1


def test_samples_have_the_fitted_covariance():
    model = Gaussian().fit(IRIS[0])
    assert_allclose(np.cov(model.sample(20_000, random_state=0).T), model.covariance_, atol=0.05)


def test_dependent_columns_have_a_density_only_with_a_floor():
    X = np.array([[1.0, 1], [-1, -1]])
    assert np.isfinite(Gaussian().fit(X).score(X))
    with pytest.raises(HornbookError, match="reg_covar"):
        Gaussian(reg_covar=0).fit(X)


@pytest.mark.parametrize("priors", [None, [0.7, 0.2, 0.1]])
def test_gaussian_naive_bayes_equals_scikit_learns(priors):
    ours, theirs = (kind(priors=priors).fit(*IRIS) for kind in (GaussianNB, naive_bayes.GaussianNB))
    assert_allclose(ours.predict_log_proba(IRIS[0]), theirs.predict_log_proba(IRIS[0]), rtol=1e-5, atol=1e-6)


def test_a_constant_column_is_no_evidence():
    X, y = IRIS
    model = GaussianNB().fit(np.column_stack([X, np.ones(len(X))]), y)
    changed = np.column_stack([X, np.full(len(X), 1e12)])
    assert_allclose(model.predict_proba(changed), GaussianNB().fit(X, y).predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_multinomial_naive_bayes_equals_scikit_learns(form):
    X, y = form(DIGITS[0]), DIGITS[1]
    ours, theirs = (kind(alpha=0.5).fit(X, y) for kind in (MultinomialNB, naive_bayes.MultinomialNB))
    assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-9)
