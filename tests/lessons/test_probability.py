import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.naive_bayes import BernoulliNB

import hornbook


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=2, max_size=6))
def test_the_posterior_is_each_hypothesis_share_of_the_cases_with_the_observation(cases):
    with_e, without_e = np.array(cases).T
    result = hornbook.show("bayes", prior=with_e + without_e, likelihood=with_e / (with_e + without_e)).result
    assert result["posterior"] == pytest.approx(with_e / with_e.sum())
    assert result["evidence"] == pytest.approx(with_e.sum() / np.sum(cases))


def test_repeated_observations_equal_scikit_learns_naive_bayes():
    X = np.repeat([[1], [1], [1], [0], [1], [0]], 3, axis=1)
    model = BernoulliNB(alpha=1e-12, class_prior=[0.2, 0.8]).fit(X, [0, 0, 0, 0, 1, 1])
    result = hornbook.show("bayes", prior=0.2, likelihood="3/4 1/2", repeats=3).result
    assert result["posterior_after_repeats"] == pytest.approx(model.predict_proba([[1, 1, 1]])[0])


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ({}, '"ill" has the highest likelihood, but its prior is smaller, and "healthy"'),
        ({"names": "雨，阴，晴"}, 'the most probable hypothesis is "雨"'),
        ({"prior": "1 3", "likelihood": "0.6 0.2"}, "no single hypothesis"),
    ],
)
def test_the_verdict_of_bayes_follows_the_numbers(values, verdict):
    assert verdict in hornbook.show("bayes", **values).text()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"prior": "1 1 1", "likelihood": "0.1 0.2"}, "prior 3, likelihood 2"),
        ({"likelihood": "2 0.5"}, "from 0 to 1"),
        ({"prior": "1", "likelihood": "0 1"}, "never happen"),
        ({"prior": "30"}, "first of two"),
        ({"names": "rain"}, "different names"),
    ],
)
def test_bayes_says_what_is_wrong(values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show("bayes", **values)


@pytest.mark.parametrize("seed", range(3))
def test_the_estimates_are_the_peaks_that_scipy_finds(seed):
    rng = np.random.default_rng(seed)
    data = rng.normal(3, 2, 5)
    sigma, prior_mean, prior_sigma = rng.uniform(0.5, 3, 3)
    result = hornbook.show("mle-map", data=data, sigma=sigma, prior_mean=prior_mean, prior_sigma=prior_sigma).result
    peak = optimize.minimize_scalar(
        lambda mu: -stats.norm.logpdf(data, mu, sigma).sum() - stats.norm.logpdf(mu, prior_mean, prior_sigma)
    )
    assert result["map"] == pytest.approx(peak.x)
    assert (result["mle"], math.sqrt(result["mle_variance"])) == pytest.approx(stats.norm.fit(data))


def test_map_is_said_to_equal_the_mle_only_when_it_does():
    assert "are equal" in hornbook.show("mle-map", prior_mean=7).text()
    assert "are equal" not in hornbook.show("mle-map").text()


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=1, max_size=8), st.sampled_from(["2", "e"]))
def test_entropy_equals_scipys(counts, base):
    p, q = zip((1, 1), *counts, strict=True)
    result = hornbook.show("entropy", p=p, q=q, base=base).result
    base = 2 if base == "2" else math.e
    assert result["entropy"] == pytest.approx(stats.entropy(p, base=base))
    assert result["kl"] == pytest.approx(stats.entropy(p, q, base=base), abs=1e-12)
    assert result["cross_entropy"] == pytest.approx(result["entropy"] + result["kl"])


def test_entropy_is_worked_with_the_numbers_in_the_formula():
    assert "H(P) = 0.5 × 1 + 0.25 × 2 + 0.25 × 2 = 1.5 bits" in hornbook.show("熵", p="1/2 1/4 1/4").text()


def test_a_model_that_rules_out_what_happens_is_infinitely_far():
    assert hornbook.show("entropy", p="1 1", q="1 0").result["kl"] == math.inf


@pytest.mark.parametrize(
    ("values", "message"),
    [({"p": "0.5 0.6"}, "add up to 1.1"), ({"p": "1 1", "q": "1 1 1"}, "same outcomes"), ({"p": "2 -1"}, "negative")],
)
def test_entropy_says_what_is_wrong_with_a_distribution(values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show("entropy", **values)
