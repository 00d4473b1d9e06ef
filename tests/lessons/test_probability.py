import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hornbook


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
