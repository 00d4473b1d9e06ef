import numpy as np
import pytest

from hornbook.kernels.word2vec import LINE_END
from hornbook.models.vectors.negative_sampling import cbow_step, skipgram_step
from hornbook.models.vectors.word2vec import CBOW, SkipGram


def windows(ids, radii):
    """Each position that has a context, with the words of that context."""
    line = np.cumsum(ids == LINE_END)
    words = np.flatnonzero(ids != LINE_END)
    for centre in words:
        context = [ids[at] for at in words if 0 < abs(at - centre) <= radii[centre] and line[at] == line[centre]]
        if context:
            yield centre, context


@pytest.mark.parametrize(("kind", "step"), [(CBOW, cbow_step), (SkipGram, skipgram_step)], ids=["cbow", "skipgram"])
def test_the_compiled_loop_equals_the_definition(kind, step):
    rng = np.random.default_rng(0)
    model = kind(list("abcdefghij"), dim=20)
    v, u = rng.normal(0, 0.4, (2, 10, 20))
    model.vectors[:] = v
    model.contexts[:] = u
    ids = np.array([0, 1, 2, 1, 3, LINE_END, 4, LINE_END, 5, 6, 7], np.int32)
    radii = rng.integers(1, 4, len(ids), np.int32)
    drawn = np.array([rng.permutation(10)[:3] for _ in ids], np.int32)

    loss = 0.0
    for centre, context in windows(ids, radii):
        negatives = [word for word in drawn[centre] if word != ids[centre]]
        loss += step(v, u, context, ids[centre], negatives, lr=0.1)
    assert np.abs(v - model.vectors).max() > 0.05

    totals = model.train_windows(ids, radii, drawn, lr=0.1)
    np.testing.assert_allclose(model.vectors, v, atol=1e-3)
    np.testing.assert_allclose(model.contexts, u, atol=1e-3)
    assert (totals.loss, totals.windows) == (pytest.approx(loss, rel=2e-3), 8)
