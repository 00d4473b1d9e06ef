import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hornbook.errors import HornbookError
from hornbook.models.information import entropy, kl_divergence, perplexity

counts = st.lists(st.integers(0, 9), min_size=4, max_size=4).filter(any)


@given(counts, counts)
def test_they_equal_scipys(p, q):
    assert entropy(p) == pytest.approx(stats.entropy(p))
    assert kl_divergence(p, q, base=2) == pytest.approx(stats.entropy(p, q, base=2))
    assert perplexity(p, q) == pytest.approx(math.exp(stats.entropy(p) + stats.entropy(p, q)))
    assert kl_divergence(p, q) >= kl_divergence(p, p) == 0


def test_known_values():
    assert entropy([[1, 1], [1, 0]], base=2).tolist() == [1, 0]
    assert perplexity(np.ones(6)) == pytest.approx(6)
    assert kl_divergence([1, 1], [1, 0]) == math.inf


@pytest.mark.parametrize("p", [[0, 0], [2, -1], [math.nan, 1], [], [1, 1, 1]])
def test_what_is_no_distribution_is_refused(p):
    with pytest.raises(HornbookError):
        kl_divergence(p, [1, 1])
