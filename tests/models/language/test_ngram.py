import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook.kernels import ngram_tables
from hornbook.models import NGram
from hornbook.models.language.smoothing import add_k, discounts, kneser_ney, ngrams_of

V = 6
texts = st.lists(st.integers(0, V - 1), min_size=1, max_size=60)
orders = st.integers(1, 5)


def in_context(tokens, order):
    """Each token with its history, the textbook way: a line opens with <s>."""
    line = ["<s>"]
    for token in tokens:
        yield tuple(line[max(0, len(line) - order + 1) :]), token
        line = ["<s>"] if token == 0 else [*line, token]


def by_definition(train, test, order, vocab_size):
    """ln P of each token of `test`, by the plain definition."""
    probability = kneser_ney([(*history, token) for history, token in in_context(train, order)], vocab_size)
    return [math.log(probability(token, history)) for history, token in in_context(test, order)]


def test_kneser_ney_gives_a_worked_example():
    """Token 2 is as common as token 3, but follows only token 1, as "Francisco" follows only "San"."""
    bigrams = [(1, 2), (1, 2), (0, 3), (2, 3)]
    probability = kneser_ney(bigrams, vocab_size=4)
    # The continuation counts are 1 and 2, with the fixed discounts 0.5 and 1. That frees 1.5 of 3 for all four tokens.
    assert probability(2, ()) == pytest.approx((1 - 0.5) / 3 + 0.5 / 4)
    assert probability(3, ()) == pytest.approx((2 - 1) / 3 + 0.5 / 4)
    assert probability(2, (1,)) == pytest.approx((2 - 1) / 2 + 0.5 * probability(2, ()))
    assert probability(3, (3,)) == probability(3, ())


def test_discounts_are_those_of_chen_and_goodman():
    n1, n2, n3, n4 = 50, 20, 10, 5
    y = n1 / (n1 + 2 * n2)
    expected = [0, 1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3]
    np.testing.assert_allclose(discounts(np.repeat([1, 2, 3, 4, 9], [n1, n2, n3, n4, 7])), expected)


@given(texts, texts, orders)
def test_kneser_ney_equals_the_definition(train, test, order):
    expected = by_definition(train, test, order, V)
    np.testing.assert_allclose(NGram(V, order).fit(train).log_probs(test), expected, atol=1e-5)


def test_estimated_discounts_equal_the_definition_across_chunks(monkeypatch):
    monkeypatch.setattr(ngram_tables, "_CHUNK", 7)
    tokens = (np.random.default_rng(0).zipf(1.4, 3300) % 150).tolist()
    expected = by_definition(tokens[:3000], tokens[3000:], 3, 150)
    np.testing.assert_allclose(NGram(150, 3).fit(tokens[:3000]).log_probs(tokens[3000:]), expected, atol=1e-5)


@given(texts, texts, orders, st.sampled_from([0.0, 0.1, 1.0]))
def test_add_k_and_plain_counts_equal_their_formula(train, test, order, k):
    pairs = Counter(in_context(train, order))
    totals = Counter(history for history, _ in in_context(train, order))
    expected = [(pairs[h, w] + k) / (totals[h] + k * V) if totals[h] else 1 / V for h, w in in_context(test, order)]
    model = NGram(V, order, "add-k" if k else "none", k).fit(train)
    np.testing.assert_allclose(np.exp(model.log_probs(test)), expected, atol=1e-6)
    probability = add_k([(*history, token) for history, token in in_context(train, order)], V, k)
    np.testing.assert_allclose([probability(w, h) for h, w in in_context(test, order)], expected)


def test_a_history_stops_at_the_start_of_its_sentence():
    assert ngrams_of([4, 5, 0], order=3) == [(-1, 4), (-1, 4, 5), (4, 5, 0)]


@given(texts, texts, orders, st.sampled_from(["kneser-ney", "add-k", "none"]))
def test_the_next_token_distribution_sums_to_one_and_matches_scoring(train, line, order, smoothing):
    model = NGram(V, order, smoothing).fit(train)
    following = model.next_log_probs(line)
    assert np.exp(following).sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(following, [model.log_probs([*line, w])[-1] for w in range(V)], atol=1e-5)
